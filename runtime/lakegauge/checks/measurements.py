"""What a measurer found out about a load."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

from lakegauge.checks import wording
from lakegauge.checks.estimates import limit_position
from lakegauge.checks.needs import NEEDS_ROWS, Answer, Need, Scope
from lakegauge.checks.predicates import as_text
from lakegauge.checks.verdict import CannotTellError, Finding
from lakegauge.metrics import Column, Profile, Schema
from lakegauge.metrics.merging import merged
from lakegauge.metrics.redaction import redacted
from lakegauge.metrics.value_keys import value_key
from lakegauge.spec.checks import Value


@dataclass(frozen=True)
class Unanswered:
    """Takes the place of an answer, so that one need that cannot be met spoils no other."""

    reason: str

    def __add__(self, other: object) -> "Unanswered":
        return self

    __radd__ = __add__


@dataclass(frozen=True)
class Measurements:
    """`Measurements(profile)` is enough to judge a saved profile, by the checks that need no rows."""

    profile: Profile
    answers: Mapping[Need[Any], Any] = field(default_factory=dict)
    """The answer to a need with `by` is `Groups` of answers."""
    notes: tuple[str, ...] = ()
    """What the reader has to say about the source."""
    findings: tuple[Finding, ...] = ()
    """What the measurer settled itself, as an ML Insights config does with its tests."""
    reference: Profile | None = None
    """What those findings compared the load with."""
    segment_columns: Mapping[str, Column] = field(default_factory=dict)
    """What labels the segments, where the answers cover more rows than the profile does."""
    redact: bool = False
    """Whether segments are labelled only with values that may be stored."""
    is_profiled_in_sql: bool = False

    @cached_property
    def schema(self) -> Schema:
        return {name: column.type for name, column in self.profile.columns.items()}

    def __getitem__(self, need: Need[Answer]) -> Answer:
        if need not in self.answers:
            return need.read(self.profile)
        if isinstance(answer := self.answers[need], Unanswered):
            raise CannotTellError(answer.reason)
        return cast(Answer, answer)

    def including(self, outside: "Measurements") -> "Measurements":
        """With the rows that are in no window counted in, for each need whose scope takes them."""
        answers = {
            need: answer if need.scope is Scope.TABLE else self.answers[need] + answer
            for need, answer in outside.answers.items()
            if need.scope is not Scope.WINDOW
        }
        mine, theirs = self.profile.columns, outside.profile.columns
        columns = {need.by: merged(need.by, mine[need.by], theirs[need.by]) for need in answers if need.by}
        return replace(self, answers={**self.answers, **answers}, segment_columns=columns)

    def narrowed(self, needs: Mapping[Need[Any], Need[Any]]) -> "Measurements":
        """With each key answered by its value: the same need with a filter or a grouping."""
        asked = {plain: full for plain, full in needs.items() if plain != full}
        answers = {
            plain: self.answers.get(full, Unanswered(NEEDS_ROWS))
            for plain, full in asked.items()
            if full in self.answers or full.where or full.by  # a saved profile is of a whole table
        }
        return replace(self, answers={**self.answers, **answers}) if asked else self

    def segments(self, needs: Sequence[Need[Any]], by: str) -> Iterator[tuple[Any, str, "Measurements"]]:
        """The raw value, a label and the answers for each value of `by`, where these needs have groups."""
        groups = {need: self[need].states for need in needs}
        raws = {raw for states in groups.values() for raw in states}
        column = self.segment_columns.get(by, self.profile.columns[by])
        column = redacted(column, keep_sum=False) if self.redact else column
        labels = {raw: f"{by} is {_label(raw, column)}" for raw in raws}
        for raw in sorted(raws, key=lambda raw: (labels[raw], repr(raw))):
            answers = {need: states[raw] for need, states in groups.items()}
            yield raw, labels[raw], replace(self, answers=answers)

    def raw(self, value: Value, column: str) -> Any:
        """A listed value as the column would hold it. One that it cannot hold stays as it is."""
        type = self.schema[column]
        if type.is_text:
            return as_text(value).encode()
        with suppress(CannotTellError):
            raw = type.raw(limit_position(value, type.kind))
            return float(raw) if type.kind == "float" else raw
        return value


def _label(raw: Any, column: Column) -> str:
    if raw is None or not column.is_redacted:
        return wording.shown(None if raw is None else column.type.value(raw))
    value = column.spell(value_key(raw, column.type))
    return wording.RARE if value is None else wording.shown(value)
