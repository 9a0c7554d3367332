"""Group rows by a column's value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.errors import SpecError
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.cells import plain, raw_values, unviewed, without_nulls
from lakegauge.metrics.kinds import ColumnType

SEGMENT_LIMIT = 200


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
    values, codes = categories(batch[by])
    refuse_too_many_segments(len(values), by)
    order, start = np.argsort(codes, kind="stable"), 0
    in_order = pa.table([_takeable(cells).take(order) for cells in batch.columns], batch.column_names)
    for value, size in zip([None, *values], np.bincount(codes + 1, minlength=1).tolist(), strict=True):
        if size:
            yield value, in_order.slice(start, size)
        start += size


def refuse_too_many_segments(count: int, by: str) -> None:
    if count > SEGMENT_LIMIT:
        raise SpecError(
            f"The column {by!r} has more than {SEGMENT_LIMIT} values, which is too many segments. "
            "Segment by a coarser column."
        )


def _takeable(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return unviewed(pc.run_end_decode(cells) if pa.types.is_run_end_encoded(cells.type) else cells)
