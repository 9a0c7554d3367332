"""Count the rows in many ranges of time, which costs far less than measuring them."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial

import numpy as np
import pyarrow as pa

from lakegauge.checks.estimates import position
from lakegauge.engines import run_folds
from lakegauge.metrics import ColumnType
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.cells import plain, raw_values
from lakegauge.readers import QueryReader, Reader
from lakegauge.readers.columns import as_bound
from lakegauge.warehouses.query import WINDOW

Ranges = Sequence[tuple[datetime | None, datetime | None]]
"""In order, each from its start up to, but without, its end. None leaves the first or the last one open."""


def count_rows(reader: Reader, column: str, ranges: Ranges) -> list[int]:
    """Only that column is read, and a warehouse counts it itself."""
    if isinstance(reader, QueryReader):
        return _count_in_sql(reader, column, ranges)
    with reader.within_any(column, ranges).select([column]).open() as scan:
        field = scan.schema.field(0)
        if pa.types.is_null(field.type):
            return [0] * len(ranges)
        edges = [as_bound(edge, field) for pair in ranges for edge in pair][1:-1]
        cuts = np.array([int(ColumnType.of(field.type).raw(position(edge))) for edge in edges], np.int64)
        [counts] = run_folds(scan, [partial(_count_between, cuts)], "native")
    return [int(count) for count in counts[::2]]  # The others lie between two ranges.


def _count_between(cuts: Array, batch: pa.Table) -> Array:
    times = plain(batch[0])
    places = np.searchsorted(cuts, raw_values(times, ColumnType.of(times.type)), side="right")
    return np.bincount(places, minlength=len(cuts) + 1)


def _count_in_sql(reader: QueryReader, column: str, ranges: Ranges) -> list[int]:
    with reader.warehouse.connect(read_only=True) as session:
        numbered = reader.numbered(column, ranges).query(session)
        query = numbered.select(f"{WINDOW}, COUNT(*) AS lg_rows", f"GROUP BY {WINDOW}")
        counts = {int(number): int(count) for number, count in session.rows(query.sql, query.binds)}
    return [counts.get(number, 0) for number in range(len(ranges))]
