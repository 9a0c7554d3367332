"""The rows to measure, as SQL: their columns, and the windows and segments into which they fall."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from lakegauge.checks.predicates import Condition
from lakegauge.metrics import ColumnType, ProfileFold
from lakegauge.metrics.categories import categories, grouped_rows, refuse_too_many_segments
from lakegauge.warehouses import Dialect, Session, check_sql
from lakegauge.warehouses.contract import ResultColumn
from lakegauge.warehouses.query import WINDOW, Query

SEGMENT = "lg_segment"
PAD = "."
"""Ends each text that is compared, in a database that would ignore trailing spaces."""

Run = Callable[[Query, pa.Schema], pa.Table]
"""Gives the result of a statement, with these types."""


class NotInSqlError(Exception):
    """This warehouse cannot give the very answer that the rows would, so they must be read."""


class Group(NamedTuple):
    window: int = 0
    segment: Any = None
    """A raw value."""


@dataclass(frozen=True)
class SourceColumn:
    field: pa.Field
    declared: ResultColumn
    dialect: Dialect

    @cached_property
    def type(self) -> ColumnType:
        return ColumnType.of(self.field.type)

    @property
    def name(self) -> str:
        return self.dialect.quote(self.field.name)

    @property
    def arrow_type(self) -> pa.DataType:
        return pa.large_string() if self.type.kind == "string" else self.field.type

    @property
    def is_comparable(self) -> bool:
        return bool(self._template) and self.type.kind not in ("binary", "nested", "null")

    @property
    def value(self) -> str:
        if not (self._template and self.is_comparable):
            raise NotInSqlError
        return f"({self._template.format(self.name)})"

    @property
    def is_padded(self) -> bool:
        return self.type.is_text and self.dialect.expressions.pads_text

    @property
    def key(self) -> str:
        """Equal just where the values are."""
        return self.key_of(self.value)

    def key_of(self, value: str) -> str:
        return f"CASE WHEN {value} IS NOT NULL THEN {value} || '{PAD}' END" if self.is_padded else value

    @property
    def is_nan(self) -> str:
        return self.dialect.expressions.is_nan.format(self.value)

    @property
    def is_infinite(self) -> str:
        return self.dialect.expressions.is_infinite.format(self.value)

    @property
    def finite(self) -> str:
        """The value, or null for a NaN or an infinity."""
        if self.type.kind != "float":
            return self.value
        return f"CASE WHEN NOT ({self.is_nan} OR {self.is_infinite}) THEN {self.value} END"

    @property
    def _template(self) -> str | None:
        return self.dialect.expressions.values.get(self.declared.type, self.dialect.expressions.other_values)


def source_columns(query: Query, session: Session, *, fitted: bool = False) -> dict[str, SourceColumn]:
    schema = (session.fitted_schema if fitted else session.schema)(query.sql, query.binds)
    ProfileFold.of(schema)  # it refuses two columns of one name
    both = zip(schema, session.describe(query.sql, query.binds), strict=True)
    return {field.name: SourceColumn(field, declared, query.dialect) for field, declared in both}


@dataclass(frozen=True)
class Rows:
    query: Query
    columns: Mapping[str, SourceColumn]
    run: Run
    windows: int = 0
    """How many values the column `WINDOW` can have, if the query has it."""
    by: SourceColumn | None = None

    def flagged(self, conditions: Iterable[Condition]) -> Self:
        """With a column for each. It may hold a subquery, which not every database takes within COUNT."""
        flags = {each.column: each.sql for each in conditions}
        return replace(self, query=check_sql.flagged(self.query, flags)) if flags else self

    def flag(self, condition: Condition) -> str:
        """The column that is 1 where it holds, 0 where it does not, and else null."""
        return self.query.dialect.quote(condition.column)

    def meets(self, condition: Condition) -> str:
        return f"{self.flag(condition)} = 1"

    def where(self, test: str) -> Self:
        return replace(self, query=check_sql.filtered(self.query, test))

    def segmented(self, by: str | None) -> Self:
        if by is None:
            return self
        column = self.columns[by]
        labels = f"{column.finite} AS {SEGMENT}, {column.key_of(column.finite)} AS {SEGMENT}_key"
        return replace(self, query=self.query.select(f"q.*, {labels}"), by=column)

    @property
    def labels(self) -> list[str]:
        """The columns that tell a row's group."""
        return [WINDOW] * bool(self.windows) + [SEGMENT, f"{SEGMENT}_key"] * bool(self.by)

    def select(self, source: Query, terms: Sequence[str], rest: str = "") -> Query:
        return source.select(", ".join([*self.labels, *terms]), rest)

    def aggregate(self, source: Query, terms: Sequence[str], by: Sequence[str] = (), rest: str = "") -> Query:
        keys = ", ".join([*self.labels, *by])
        return self.select(source, terms, f"GROUP BY {keys} {rest}" if keys else rest)

    def results(self, result: Query, types: Mapping[str, pa.DataType]) -> Iterator[tuple[Group, pa.Table]]:
        """Run a query that has the labels and these columns, and give each group's part of the result."""
        labels = {WINDOW: pa.int64()} if self.windows else {}
        labels |= {SEGMENT: self.by.arrow_type} if self.by else {}
        schema = pa.schema({**labels, **types})
        named = ", ".join(f"{name} AS {result.dialect.quote(name)}" for name in schema.names)
        found = self.run(result.select(named), schema)
        windows = found[WINDOW].to_numpy() if self.windows else np.zeros(len(found), np.int64)
        for window, part in grouped_rows(found, windows):
            if not self.by:
                yield Group(window), part
                continue
            raws, codes = categories(part[SEGMENT])
            refuse_too_many_segments(len(raws), self.by.field.name)
            for code, rows in grouped_rows(part, codes):
                yield Group(window, None if code < 0 else raws[code]), rows
