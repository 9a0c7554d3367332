"""A check's SQL conditions become further columns of the scan, which say of each row whether they hold."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from lakegauge.checks.predicates import Condition
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import LoginRefusedError, WarehouseError
from lakegauge.gauging.source import blaming_the_sql
from lakegauge.readers import QueryReader, Reader, Scan
from lakegauge.readers.columns import without_cells
from lakegauge.spec.sql import mentioned
from lakegauge.warehouses import check_sql

Result = TypeVar("Result")
Faults = Mapping[Condition, str]
"""Why each of these conditions has no column."""

FAILED = -1
"""Fills a condition's column in a batch where it raised an error."""
FAILED_ON_A_ROW = "its SQL fails on a value, as a bad cast does. The error may quote data, so it is left out"
_FLAG, _PLACE = "lg_flag", "lg_place"


def with_conditions(
    reader: Reader,
    conditions: Collection[Condition],
    read: Callable[[Scan, Faults], Result],
    columns: Sequence[str] | None = None,
) -> Result:
    """`columns` are all that `read` needs, besides the conditions' own. It may be given more."""
    if not (conditions and isinstance(reader, QueryReader)):
        with (reader if conditions or columns is None else reader.select(columns)).open() as scan:
            faults = _faults(conditions, lambda each: _truths(each, pa.Table.from_batches([], scan.schema)))
            sound = tuple(each for each in conditions if each not in faults)
            return read(scan.adjusted(_AddFlags(sound).to) if sound else scan, faults)

    def attempt(faults: Faults) -> Result:
        flags = {each.column: each.sql for each in conditions if each not in faults}
        flagged = reader.derived(lambda rows: check_sql.flagged(rows, flags))
        with (flagged if columns is None else flagged.select([*columns, *flags])).open() as scan:
            return read(scan, faults)

    def try_alone(condition: Condition) -> None:
        flagged = reader.derived(lambda rows: check_sql.flagged(rows, {_FLAG: condition.sql}))
        flagged.derived(lambda rows: rows.select(f"SUM({rows.dialect.quote(_FLAG)}) AS lg_sum")).table()

    try:
        return attempt({})
    except LoginRefusedError:
        raise
    except WarehouseError:
        # One faulty condition fails the whole statement, so find it, and read again without it.
        if not (faults := _faults(conditions, try_alone)):
            raise
    return attempt(faults)


def _faults(conditions: Collection[Condition], attempt: Callable[[Condition], object]) -> Faults:
    faults = {}
    for condition in conditions:
        try:
            with blaming_the_sql():
                attempt(condition)
        except CannotTellError as reason:
            faults[condition] = str(reason)
    return faults


@dataclass(frozen=True)
class _AddFlags:
    conditions: tuple[Condition, ...]

    def to(self, scan: Scan) -> Scan:
        flags = (pa.field(each.column, pa.int8()) for each in self.conditions)
        return scan.map(self, pa.schema([*scan.schema, *flags]))

    def __call__(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        rows = without_cells(pa.table(batch))
        for condition in self.conditions:
            flags = pa.array(np.full(len(batch), FAILED, np.int8))
            with suppress(WarehouseError):
                flags = _truths(condition, rows)
            batch = batch.append_column(condition.column, flags)
        return batch


def _truths(condition: Condition, rows: pa.Table) -> pa.Array:
    # A function that reads only warehouses has no DuckDB.
    from lakegauge.gauging.local_sql import local_reader

    # A name with a quote in it, or one that COLUMNS() picks, is not found in the text.
    names = mentioned(condition.sql, rows.column_names) if '"' not in condition.sql else []
    rows = rows.select(names) if names and not mentioned(condition.sql, ["columns"]) else rows
    rows = rows.append_column(_PLACE, pa.array(np.arange(len(rows))))
    reader = local_reader(rows.schema, lambda: [rows])
    sql = reader.warehouse.dialect.select(reader.sql, check_sql.truth(condition.sql), f"ORDER BY {_PLACE}")
    return replace(reader, sql=sql).table()[0].cast(pa.int8()).combine_chunks()
