"""Naming columns, widening their types, and comparing one with a time."""

from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import pyarrow as pa

from lakegauge.errors import SpecError

Spans = Sequence[tuple[datetime | None, datetime | None]]
"""Windows in order of time, each from its start up to, but without, its end. None leaves that side open."""

LARGEST_FLOAT_AMOUNT = 1e14
"""From here up, a float would drop the last digits of an amount, so text is read as a decimal."""

_CELLS = "\x1fcells of "


def cells_of(column: str) -> str:
    """The name of the extra column that holds a typed column's cells as they are written."""
    return _CELLS + column


def without_cells(batch: pa.Table) -> pa.Table:
    return batch.select([name for name in batch.column_names if not name.startswith(_CELLS)])


def distinct_names(names: Iterable[str]) -> list[str]:
    """Name the unnamed by position and number the repeats, so that no column hides another."""
    given = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    reserved = set(given)
    taken: dict[str, None] = {}
    for name in given:
        unused, repeat = name, 1
        while unused in taken or (repeat > 1 and unused in reserved):
            repeat += 1
            unused = f"{name}_{repeat}"
        taken[unused] = None
    return list(taken)


def widest(*kinds: pa.DataType) -> pa.DataType:
    """The type that holds the values of all. Arrow raises if there is none."""
    if len(set(kinds)) > 1:
        has_clock = any(map(pa.types.is_timestamp, kinds))
        kinds = tuple(_plainest(kind, has_clock) for kind in kinds)
    return pa.unify_schemas([pa.schema({"": kind}) for kind in kinds], promote_options="permissive")[0].type


def _plainest(kind: pa.DataType, has_clock: bool) -> pa.DataType:
    """Drop what only says how values are stored, as `ColumnType` does for profiles."""
    if pa.types.is_dictionary(kind):
        return _plainest(kind.value_type, has_clock)
    if pa.types.is_timestamp(kind) and kind.tz:
        return pa.timestamp(kind.unit, "UTC")
    if pa.types.is_date(kind):
        return pa.timestamp("s") if has_clock else pa.date32()
    return {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}.get(kind, kind)


def as_bound(moment: datetime | None, column: pa.Field) -> date | None:
    """A window's edge in a column's terms: an instant if it has a zone, else the edge's own wall clock."""
    if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        raise SpecError(f"A window needs dates or timestamps, and {column.name!r} holds {column.type}.")
    if moment is None:
        return None
    if pa.types.is_date(column.type):
        # A date stands for its midnight, so it is on the far side of an edge later in that day.
        return moment.date() + timedelta(days=moment.time() != time.min)
    if column.type.unit == "ns" and not 1677 < moment.year < 2262:  # about all that such a column can hold
        moment = datetime.fromisoformat("1677-09-21T00:13Z" if moment.year < 1678 else "2262-04-11T23:47Z")
    if column.type.tz is None:
        return moment.replace(tzinfo=None)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def as_ranges(bounds: Spans, column: pa.Field) -> list[tuple[Any, Any]]:
    """Windows in a column's terms. Those that touch become one."""
    ranges: list[tuple[Any, Any]] = []
    for start, end in ((as_bound(start, column), as_bound(end, column)) for start, end in bounds):
        ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, end))
    return ranges
