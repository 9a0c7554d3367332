"""A check with `by` must hold for each value of that column."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from lakegauge.checks import wording
from lakegauge.metrics import Column, Fold, Hidden, Profile, ProfileFold
from lakegauge.metrics.categories import refuse_too_many_segments, segments
from lakegauge.metrics.labels import fingerprint


@dataclass(frozen=True)
class Segments:
    by: str
    states: dict[Any, Any]
    """By the segment's raw value."""

    def __add__(self, other: "Segments") -> "Segments":
        states = self.states | other.states
        refuse_too_many_segments(len(states.keys() - {None}), self.by)
        for raw in self.states.keys() & other.states.keys():
            states[raw] = self.states[raw] + other.states[raw]
        return Segments(self.by, states)

    def labelled(self, column: Column) -> list[tuple[str, Any]]:
        """Each state under a label that spells out no more than the profile's own column does."""

        def label(raw: Any) -> str:
            key = None if raw is None else fingerprint(raw, column.type)
            value = column.spell(key) if isinstance(key, Hidden) else key
            return f"{self.by} is {wording.shown(value)}"

        return sorted(((label(raw), state) for raw, state in self.states.items()), key=lambda pair: pair[0])


@dataclass(frozen=True)
class PerSegment:
    by: str
    fold: Fold

    def __call__(self, batch: pa.Table) -> Segments:
        return Segments(self.by, {raw: self.fold(rows) for raw, rows in segments(batch, self.by)})


@dataclass(frozen=True)
class ProfileOf:
    column: str

    def __call__(self, batch: pa.Table) -> Profile:
        return ProfileFold()(batch.select([self.column]))
