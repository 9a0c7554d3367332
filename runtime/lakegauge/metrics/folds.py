"""A fold turns a batch of rows into a state, and states add up. Engines run any fold."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pyarrow as pa

from lakegauge.errors import SourceError, SpecError
from lakegauge.metrics.categories import refuse_nested_segments, segments
from lakegauge.metrics.duplicates import RowSample
from lakegauge.metrics.hashing import mixed
from lakegauge.metrics.names import find_column
from lakegauge.metrics.pairs import Pair
from lakegauge.metrics.profile import Profile
from lakegauge.metrics.scanning import scan_column
from lakegauge.metrics.value_keys import digest, segment_key

MOST_BATCH_ROWS = 2**18

Fold = Callable[[pa.Table], Any]
"""Picklable and safe in threads. `fold(a) + fold(b)` is the state of both, and a batch may be empty."""

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@runtime_checkable
class DivisibleFold(Protocol):
    """A fold that can share one batch's work among threads, given their `map`."""

    def divided(self, batch: pa.Table, map: Map) -> Any: ...


def batch_rows(schema: pa.Schema) -> int:
    """How many rows to fold at once: enough to make Python's share small, and fewer in a wide table."""
    return max(2**15, min(MOST_BATCH_ROWS, 2**23 // max(len(schema), 1)))


@dataclass(frozen=True)
class ProfileFold:
    pairs: tuple[Pair, ...] = ()
    by: str | None = None

    @classmethod
    def of(
        cls, schema: pa.Schema, pairs: Iterable[Sequence[str]] = (), by: str | None = None
    ) -> "ProfileFold":
        """Check what was asked for against the schema, before any row is read."""
        for name, count in Counter(schema.names).items():
            if count > 1:
                raise SourceError(f"{count} columns are named {name!r}. Give each a name of its own.")
        by = None if by is None else find_column(by, schema.names)
        if by is not None:
            refuse_nested_segments(schema.field(by).type, by)
        return cls(tuple(dict.fromkeys(_pair(schema, asked) for asked in pairs)), by)

    def __call__(self, batch: pa.Table) -> Profile:
        return self.divided(batch, map)

    def divided(self, batch: pa.Table, map: Map) -> Profile:
        columns, row_hashes = {}, np.zeros(len(batch), np.uint64)
        for name, (column, hashes) in zip(batch.column_names, map(scan_column, batch.columns), strict=True):
            columns[name] = column
            # A sum, so that neither the order of the columns nor a column of nulls changes a row's hash.
            hashes *= np.uint64(2 * digest(name.encode()) + 1)
            row_hashes += hashes
        associations = tuple(zip(self.pairs, map(lambda pair: pair(batch), self.pairs), strict=True))
        whole = Profile(len(batch), columns, RowSample.of(mixed(row_hashes)), associations)
        if self.by is None:
            return whole
        type = columns[self.by].type
        parts = {segment_key(raw, type): rows for raw, rows in segments(batch, self.by)}
        keys = sorted(parts)
        profiles = map(ProfileFold(self.pairs), [parts[key] for key in keys])
        return replace(whole, by=self.by, by_key=dict(zip(keys, profiles, strict=True)))


def _pair(schema: pa.Schema, asked: Sequence[str]) -> Pair:
    if isinstance(asked, str) or len(asked) not in (2, 3):
        raise SpecError(f"A pair is two column names and perhaps a measure, not {asked!r}.")
    left, right, *measure = asked
    return Pair.of(schema, find_column(left, schema.names), find_column(right, schema.names), *measure)
