"""Queries derived from a user's query, whose own text is never rewritten. Every database takes them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from lakegauge.warehouses.dialect import Dialect

WINDOW = "lg_window"
UNDATED = -1
"""The number of the window whose rows are null in the window's column."""


@dataclass(frozen=True)
class Query:
    dialect: Dialect
    sql: str
    binds: Mapping[str, object] = field(default_factory=dict, repr=False)

    def count(self) -> "Query":
        return self.select("COUNT(*)")

    def first(self, rows: int) -> "Query":
        return self.select("*", self.dialect.limit.format(rows=rows))

    def extent(self, column: str) -> "Query":
        quoted = self.dialect.quote(column)
        return self.select(f"MIN({quoted}) AS lowest, MAX({quoted}) AS highest")

    def tiles(self, column: str, count: int) -> "Query":
        """The least key and the size of so many equally full tiles. Rows with no key are spread over them."""
        key = self.dialect.quote(column)
        order = f"PARTITION BY CASE WHEN {key} IS NULL THEN 0 ELSE 1 END ORDER BY {key}"
        tiled = self.select(f"{key} AS lg_key, NTILE({count}) OVER ({order}) AS lg_tile")
        return tiled.select('MIN(lg_key) AS "start", COUNT(*) AS "size"', "GROUP BY lg_tile")

    def within(
        self, column: str, ranges: Sequence[tuple[object, object]], *, or_null: bool = False
    ) -> "Query":
        """The rows in any range, from its start up to, but without, its end. None leaves that side open."""
        key, binds, conditions = self.dialect.quote(column), dict(self.binds), []
        for start, end in ranges:
            edges = ((">=", start), ("<", end))
            tests = [f"{key} {sign} {_bind(edge, binds)}" for sign, edge in edges if edge is not None]
            conditions.append(" AND ".join(tests) or f"{key} IS NOT NULL")
        where = " OR ".join(conditions + [f"{key} IS NULL"] * or_null) or "1 = 0"
        return self.select("*", f"WHERE {where}").with_binds(binds)

    def numbered(self, column: str, starts: Sequence[object]) -> "Query":
        """With a column `WINDOW`: the place of the last of these starts that the row has reached."""
        key, binds = self.dialect.quote(column), dict(self.binds)

        def search(first: int, end: int) -> str:
            if (middle := (first + end) // 2) == first:
                return str(first)
            test = f"{key} < {_bind(starts[middle], binds)}"
            return f"CASE WHEN {test} THEN {search(first, middle)} ELSE {search(middle, end)} END"

        number = f"CASE WHEN {key} IS NULL THEN {UNDATED} ELSE {search(0, len(starts))} END"
        return self.select(f"q.*, {number} AS {WINDOW}").with_binds(binds)

    def with_binds(self, binds: Mapping[str, object]) -> "Query":
        return replace(self, binds={**self.binds, **binds})

    def cut(self, column: str, cuts: Sequence[object]) -> list["Query"]:
        """Parts that hold each row once: the outer ranges are open, and the first takes the NULLs."""
        if not cuts:
            return [self]
        edges = pairwise([None, *cuts, None])
        return [self.within(column, [(start, end)], or_null=start is None) for start, end in edges]

    def select(self, columns: str, rest: str = "") -> "Query":
        return Query(self.dialect, self.dialect.select(self.sql, columns, rest), self.binds)


def _bind(edge: object, binds: dict[str, object]) -> str:
    name = f"lg_edge_{len(binds)}"
    binds[name] = edge
    return f":{name}"
