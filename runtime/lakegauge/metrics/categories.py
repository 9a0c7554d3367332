"""Group rows by a column's value."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.errors import SpecError
from lakegauge.metrics.arrays import Array, run_starts
from lakegauge.metrics.cells import plain, raw_values, unviewed, without_nulls
from lakegauge.metrics.kinds import ColumnType

SEGMENT_LIMIT = 200


@dataclass(frozen=True)
class Groups:
    """A state for each group of rows."""

    states: dict[Any, Any]
    by: str | None = None
    """The column whose raw values name the groups, if they are segments."""

    def __add__(self, other: "Groups") -> "Groups":
        if not isinstance(other, Groups):
            return NotImplemented
        states = self.states | other.states
        if self.by is not None:
            refuse_too_many_segments(len(states.keys() - {None}), self.by)
        for key in self.states.keys() & other.states.keys():
            states[key] = self.states[key] + other.states[key]
        return Groups(states, self.by)


def categories(cells: pa.ChunkedArray) -> tuple[list[Any], Array]:
    """The distinct raw values, and each row's place among them: -1 for a null, a NaN or an infinity."""
    array, type = plain(cells), ColumnType.of(cells.type)
    codes = np.full(len(array), -1)
    present = without_nulls(array)
    if not len(present):
        return [], codes
    rows = np.flatnonzero(array.is_valid())
    if type.is_text:
        encoded = present.dictionary_encode()
        values, codes[rows] = raw_values(encoded.dictionary, type), encoded.indices
    else:
        raw = raw_values(present, type)
        usable = np.isfinite(raw) if type.kind == "float" else slice(None)
        values, codes[rows[usable]] = np.unique(raw[usable], return_inverse=True)
    return values.tolist(), codes


def segments(batch: pa.Table, by: str) -> Iterator[tuple[Any, pa.Table]]:
    """Each raw value of a column with its rows. Rows that have no value come under None."""
    refuse_nested_segments(batch[by].type, by)
    values, codes = categories(batch[by])
    refuse_too_many_segments(len(values), by)
    for code, rows in grouped_rows(batch, codes):
        yield None if code < 0 else values[code], rows


def refuse_nested_segments(type: pa.DataType, by: str) -> None:
    if ColumnType.of(type).kind == "nested":
        raise SpecError(f"The column {by!r} is nested. Segment by a column of plain values.")


def grouped_rows(batch: pa.Table, codes: Array) -> Iterator[tuple[int, pa.Table]]:
    """Each code, the lowest first, with the rows that have it."""
    if (codes[1:] < codes[:-1]).any():
        order = np.argsort(codes, kind="stable")
        batch, codes = take_rows(batch, order), codes[order]
    for start, end in pairwise([*run_starts(codes).tolist(), len(codes)]):
        yield int(codes[start]), batch.slice(start, end - start)


def take_rows(batch: pa.Table, rows: Array) -> pa.Table:
    columns = (pc.run_end_decode(it) if pa.types.is_run_end_encoded(it.type) else it for it in batch.columns)
    return pa.table([unviewed(cells).take(rows) for cells in columns], batch.column_names)


def refuse_too_many_segments(count: int, by: str) -> None:
    if count > SEGMENT_LIMIT:
        raise SpecError(
            f"The column {by!r} has more than {SEGMENT_LIMIT} values, which is too many segments. "
            "Segment by a coarser column."
        )
