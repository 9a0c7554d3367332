"""Bounds on a figure of the table, or of one column."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from decimal import Decimal

from lakegauge.checks import wording
from lakegauge.checks.check import CannotTellError, Check, Context, Finding, Measurements, Schema
from lakegauge.checks.estimates import Estimate
from lakegauge.checks.needs import Figure, Need, NullCount, RepeatedKeys, RowCount
from lakegauge.spec.checks import Bounds, Value
from lakegauge.spec.sql import mentioned

GROWS_WITH_THE_LOAD = ("rows", "count", "distinct")
_COUNTS = ("count", "distinct", "zeros", "nans", "infinities")
_OF_FAULTY_ROWS = ("duplicate_rows", "nulls", "zeros", "nans", "infinities")
_NEVER_NEGATIVE = (*_COUNTS, "duplicate_rows", "nulls", "null_share", "stddev")


class Bounded(Check[Bounds]):
    @property
    def expected(self) -> str:
        return wording.between(self._written(self.declared.min), self._written(self.declared.max))

    @property
    def loophole(self) -> str | None:
        low, high = self.declared.min, self.declared.max
        is_open_below = low is None or (not isinstance(low, str) and low <= 0)
        is_open_above = high is None or (self.key == "null_share" and high == 1)
        if self.key in _NEVER_NEGATIVE and is_open_below and is_open_above:
            return "its limits allow every value"
        return None

    def compare(self, figure: Estimate, context: Context, seen: str | None = None) -> Finding:
        if context.waive_minimums and self.key in GROWS_WITH_THE_LOAD and self.declared.min:
            waived = type(self)(self.key, Bounds(min=0, max=self.declared.max), self.entry)
            return waived.compare(figure, context, seen)
        holds, value = figure.is_within(self.declared), figure.value
        seen = seen or (wording.shown(value) if holds else wording.outside(value, self.declared))
        value = float(value) if isinstance(value, Decimal) else value
        number = value if isinstance(value, int | float) else None
        rows = number if self.key in _OF_FAULTY_ROWS else None
        return self.decided(holds, f"about {seen}" if figure.range else seen, value=number, rows=rows)

    def _written(self, limit: Value | None) -> str | None:
        if isinstance(limit, int | float):
            return f"{limit * 100:g}%" if self.key == "null_share" else f"{limit:,}"
        return limit


class RowCounts(Bounded):
    keys = ("rows", "duplicate_rows")

    @property
    def loophole(self) -> str | None:
        if self.key == "rows" and self.by and self.declared.max is None and self.declared.min in (0, 1):
            return "a value with no rows has no segment, unless expect lists it"
        return super().loophole

    @property
    def judges_empty_loads(self) -> bool:
        return self.key == "rows" and (self.by is None or bool(self.declared.min))

    @property
    def counts_undated_rows(self) -> bool:
        """To allow no row that meets `where` is a rule on each row."""
        return bool(self.key == "rows" and self.declared.max == 0 and self.entry.where)

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        return mentioned(self.entry.where, columns) if self.counts_undated_rows else []

    def needs(self, schema: Schema) -> list[Need[int]]:
        return [RowCount() if self.key == "rows" else RepeatedKeys(None)]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        [count] = (measurements[need] for need in self.needs(measurements.schema))
        yield self.compare(Estimate(count), context)


class Nulls(Bounded):
    keys = ("nulls", "null_share")
    counts_undated_rows = True

    def needs(self, schema: Schema) -> list[NullCount]:
        return [NullCount(self.column)]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        count = measurements[NullCount(self.column)]
        nulls, rows = count.broken, count.examined
        if self.key == "nulls":
            yield self.compare(Estimate(nulls), context)
        else:
            share = nulls / max(rows, 1)
            seen = f"{wording.percent(share)} ({nulls:,} of {rows:,} rows)"
            yield replace(self.compare(Estimate(share), context, seen), rows=nulls)


class ColumnFigure(Bounded):
    keys = (*_COUNTS, "min", "max", "sum", "mean", "stddev", "skewness", "kurtosis")

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        inner_limit = {"min": self.declared.max, "max": self.declared.min}
        return [self.column] if self.key in inner_limit and inner_limit[self.key] is None else []

    def needs(self, schema: Schema) -> list[Figure]:
        return [Figure(self.column, self.key)]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        yield self.compare(measurements[Figure(self.column, self.key)], context)


class Quantiles(Check[dict[float, Bounds]]):
    keys = ("quantiles",)
    expected = "each within its limits"

    def needs(self, schema: Schema) -> list[Figure]:
        return [Figure(self.column, share) for share in self.declared]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        for share, bounds in self.declared.items():
            one = ColumnFigure(f"quantile {share:g}", bounds, self.entry)
            try:
                yield one.compare(measurements[Figure(self.column, share)], context)
            except CannotTellError as reason:
                yield one.unless_optional(reason, measurements)
