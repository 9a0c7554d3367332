"""The totals of both sides of a `reconcile`, each added up where it is cheapest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from lakegauge.checks.measurements import Unanswered
from lakegauge.checks.needs import Figures, Reconciled, Totals
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import SourceError, SpecError
from lakegauge.gauging.buckets import spilled_reader
from lakegauge.gauging.failing_rows import filtered
from lakegauge.gauging.source import Edges, MonitoredSource, blaming_the_other, blaming_the_sql
from lakegauge.gauging.sql.rows import SourceColumn, source_columns
from lakegauge.metrics import find_column
from lakegauge.readers import QueryReader, Reader
from lakegauge.readers.columns import as_bound
from lakegauge.readers.scan import in_python
from lakegauge.readers.spill import Spill
from lakegauge.spec.monitor import Window
from lakegauge.warehouses import Session
from lakegauge.warehouses.query import UNDATED, WINDOW, Query


def reconciled(source: MonitoredSource, need: Totals) -> dict[int, Reconciled | Unanswered]:
    """Under the number of each window. The totals of whole tables go with the rows that have no time."""
    try:
        ours, theirs = sides(source, need)
        with blaming_the_sql():
            our_totals = ours.totals(source.spill)
        with blaming_the_other(SourceError, SpecError):
            both = our_totals, theirs.totals(source.spill)
    except CannotTellError as reason:
        return dict.fromkeys(source.numbers, Unanswered(str(reason)))

    def part(side: Figures, number: int) -> Figures:
        if number == UNDATED:
            return {None: side[None]} if None in side else {}
        start = source.bounds[number][0].replace(tzinfo=None)
        return {start: side.get(start, ())} if ours.window else {}

    if not source.bounds:
        return {0: Reconciled(*both)}
    return {number: Reconciled(*(part(side, number) for side in both)) for number in source.numbers}


def sides(source: MonitoredSource, need: Totals) -> tuple["Side", "Side"]:
    """Ours and theirs. If both have a window, both are cut by ours, and read only within its bounds."""
    declared, other, window = need.other, source.other(need.other), source.monitor.window
    renamed = {name.casefold(): new_name for name, new_name in declared.renamed.items()}
    figures = [(name, column and renamed.get(column.casefold(), column)) for name, column in declared.figures]
    hidden = {name.casefold() for name in other.monitor.sensitive}
    if any(name in ("sum", "min", "max") and str(column).casefold() in hidden for name, column in figures):
        raise CannotTellError("a sensitive column keeps only counts")
    times = declared.window or (other.monitor.window and other.monitor.window.column)
    their_window = window.model_copy(update={"column": times}) if window and times else None
    return (
        Side(source.reader, declared.figures, need.filter, window if their_window else None, source.bounds),
        Side(other.reader, figures, declared.where, their_window, source.bounds),
    )


@dataclass(frozen=True)
class Side:
    reader: Reader
    figures: Sequence[tuple[str, str | None]]
    """Such as `("sum", "amount")`."""
    where: str | None
    window: Window | None
    bounds: Sequence[Edges]

    @property
    def in_warehouse(self) -> QueryReader | None:
        """Its totals, if a warehouse adds them up, as it does for a whole table or for given windows."""
        if not isinstance(rows := self.reader, QueryReader) or (self.window and not self.bounds):
            return None
        rows = rows.numbered(self.window.column, self.bounds, or_null=True) if self.window else rows
        return self._totals_of(filtered(rows, self.where), WINDOW if self.window else None)

    def totals(self, spill: Spill) -> Figures:
        if not (query := self.in_warehouse):
            rows = self._spilled_columns(spill)
            return self._read(self._totals_of(rows, _period(self.window, rows) if self.window else None))
        return {
            None if number in (None, UNDATED) else self.bounds[int(number)][0].replace(tzinfo=None): figures
            for number, figures in self._read(query).items()
        }

    def _spilled_columns(self, spill: Spill) -> QueryReader:
        reader, window = self.reader, self.window
        if window and self.bounds:
            reader = reader.within_any(window.column, self.bounds, or_null=True)
        if self.where:
            reader = filtered(
                reader if isinstance(reader, QueryReader) else _spilled(reader, spill), self.where
            )
        wanted = (*(column for _, column in self.figures), window and window.column)
        return _spilled(reader.select([name for name in wanted if name]), spill)

    def _totals_of(self, reader: QueryReader, group: str | None) -> QueryReader:
        """With `group`, there is a row for each value of it, which is the last column."""

        def step(rows: Query, session: Session) -> Query:
            columns = source_columns(rows, session)
            terms = [
                _total(figure, columns[find_column(name, columns)]) if name else "COUNT(*)"
                for figure, name in self.figures
            ]
            named = (f"{term} AS lg_{n}" for n, term in enumerate([*terms, group] if group else terms))
            return rows.select(", ".join(named), f"GROUP BY {group}" if group else "")

        return reader.then(step)

    def _read(self, result: QueryReader) -> dict[Any, tuple[object, ...]]:
        rows = zip(*(map(in_python, column) for column in result.table().columns), strict=True)
        return {row[-1] if self.window else None: row[: len(self.figures)] for row in rows}


def _total(figure: str, column: SourceColumn) -> str:
    """Written so that it comes out the same in every database."""
    match figure, column.type.kind:
        case "count", _:
            return f"COUNT({column.name})"
        case "nulls", _:
            return f"COUNT(*) - COUNT({column.name})"
        case "distinct", _:
            return f"COUNT(DISTINCT {column.key if column.is_comparable else column.name})"
        case _, "boolean":  # few databases order or add them
            value = f"CASE WHEN {column.name} THEN 1 WHEN NOT {column.name} THEN 0 END"
        case "sum", "float":  # PostgreSQL would add 32-bit floats in 32 bits, and lose the small ones
            value = f"CAST({column.name} AS {column.dialect.expressions.double})"
        case _:
            value = column.value if column.is_comparable else column.name
    return f"{figure.upper()}({value})"


def _spilled(reader: Reader, spill: Spill) -> QueryReader:
    with reader.open() as scan:
        return spilled_reader(spill, scan.schema, [spill.write(pa.table(batch)) for batch in scan.batches()])


def _period(window: Window, reader: QueryReader) -> str:
    """In DuckDB's SQL."""
    schema = reader.schema()
    field = schema.field(find_column(window.column, schema.names))
    dialect, time = reader.warehouse.dialect, reader.warehouse.dialect.quote(field.name)
    if not pa.types.is_null(field.type):
        as_bound(None, field)  # it refuses a column of other things than times
    if getattr(field.type, "tz", None):
        time = f"timezone({dialect.literal(window.timezone)}, {time})"
    # The times beyond Python's years, such as infinity, are added up in one window at each end.
    first, last, time = "TIMESTAMP '0001-01-01'", "TIMESTAMP '9999-12-31'", f"CAST({time} AS TIMESTAMP)"
    time = f"CASE WHEN {time} < {first} THEN {first} WHEN {time} > {last} THEN {last} ELSE {time} END"
    return f"date_trunc('{window.grain}', {time})"
