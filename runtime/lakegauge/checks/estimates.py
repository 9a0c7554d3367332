"""A column's figure with its precision, and how it compares with a declared limit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.verdict import CannotTellError
from lakegauge.metrics import Column, TypeKind
from lakegauge.metrics.distinct import DISTINCT_ERROR
from lakegauge.metrics.moments import Moments
from lakegauge.metrics.tally import Tally
from lakegauge.spec.checks import Bounds

NO_VALUES = "the column has no values"

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PARSERS: dict[TypeKind, Callable[[Any], object]] = {
    "date": datetime.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "time": time.fromisoformat,
}


@dataclass(frozen=True)
class Estimate:
    value: object
    kind: TypeKind = "float"
    """The type in which its limits are written."""
    range: tuple[object, object] | None = None
    """The least and the most that it can truly be, if it comes from a sketch."""
    rounding: float = 0
    """How far floats may have moved it from what the written values give. So near a limit, it is on it."""

    def is_within(self, bounds: Bounds) -> bool:
        limits = (None if it is None else limit_position(it, self.kind) for it in (bounds.min, bounds.max))
        return self.is_between(*limits)

    def is_between(self, lowest: Fraction | None, highest: Fraction | None) -> bool:
        low = -math.inf if lowest is None else lowest - Fraction(self.rounding)
        high = math.inf if highest is None else highest + Fraction(self.rounding)
        ends = self.range or (self.value, self.value)
        least, most = map(position, ends)
        if low <= least and most <= high:
            return True
        if most < low or high < least:
            return False
        span = wording.between(
            *(wording.shown(float(end) if isinstance(end, Fraction) else end) for end in ends)
        )
        raise CannotTellError(f"too close to call, since the figure is an estimate ({span})")


def estimate(column: Column, figure: str | float, float_bits: int) -> Estimate:
    if is_lost(column, figure):
        raise CannotTellError("a redacted profile has this figure only rounded")
    if isinstance(figure, str) and column.kept and figure in column.kept:
        return Estimate(column.kept[figure])
    if not isinstance(figure, str) or figure in ("min", "max"):
        return _quantile(column, float(figure == "max") if isinstance(figure, str) else figure, float_bits)
    value = getattr(column.moments if figure in ("skewness", "kurtosis") else column, figure, None)
    counts_odd_numbers = figure in ("nans", "infinities")
    if value is None or (counts_odd_numbers and column.count and not column.type.is_number):
        raise missing_figure(column)
    if figure == "distinct" and value and not column.distinct_is_exact:
        most = min(value * (1 + DISTINCT_ERROR), column.finite)
        return Estimate(value, range=(value * (1 - DISTINCT_ERROR), most))
    if column.type.kind == "float" and column.finite and figure in ("sum", "mean", "stddev"):
        return _of_floats(column, figure, value, float_bits)
    return Estimate(value)


def is_lost(column: Column, figure: str | float) -> bool:
    """Whether redaction has rounded it."""
    is_count = figure in ("count", "distinct", "zeros", "nans", "infinities")
    has_it = figure in (column.kept or ()) or (figure in ("sum", "mean") and column.sum is not None)
    return column.is_rounded and not is_count and not has_it


def missing_figure(column: Column) -> CannotTellError:
    if column.sensitive:
        return CannotTellError("a sensitive column keeps only counts")
    if not column.finite:
        return CannotTellError(
            "the column has no values but NaNs and infinities" if column.count else NO_VALUES
        )
    if column.type.is_number:
        return CannotTellError("the figure is undefined for these values")
    return CannotTellError(f"a column of type {column.type.kind} has no such figure")


def _quantile(column: Column, share: float, float_bits: int) -> Estimate:
    error = column.rank_error if 0 < share < 1 else 0
    value, least, most = (column.quantile(each) for each in (share, share - error, share + error))
    if value is None:
        raise missing_figure(column)
    if column.type.kind == "float":
        value, least, most = (float(_as_written(each, float_bits)) for each in (value, least, most))
    return Estimate(value, column.type.kind, None if least == most else (least, most))


def _of_floats(column: Column, figure: str, value: float, float_bits: int) -> Estimate:
    """A float is off the number that was written by up to half of its last bit, and those errors add up."""
    if column.exact and float_bits < 64:
        # So coarse an error could hide a cent, but all the values are at hand to add up as they were written.
        points, rows = column.distribution()
        written = np.array([float(_as_written(point, float_bits)) for point in points])
        column = replace(column, moments=Moments.of(Tally(written, rows), scale=0))
        value, float_bits = getattr(column, figure), 64
    # The root of the mean square is at least the mean size. Without negative values, the mean is just that.
    size = column.mean or 0
    if figure == "stddev" or position(column.min) < 0:
        size = math.hypot(size, column.stddev or 0)
    last_bit = float(np.finfo(f"float{float_bits}").eps)
    error = last_bit * size * {"sum": column.finite, "mean": 1, "stddev": 4}[figure]
    if float_bits < 64:
        return Estimate(value, range=(value - error, value + error))
    return Estimate(value, rounding=error)


def _as_written(number: object, float_bits: int) -> str:
    """0.1 in 32 bits is a little more than 0.1, but prints as it was written."""
    return str(np.dtype(f"float{float_bits}").type(number))


def position(value: object) -> Fraction:
    """A number or a time as an exact number. Times count seconds, and one with no zone is in UTC."""
    match value:
        case datetime():
            since = (value if value.tzinfo else value.replace(tzinfo=UTC)) - _EPOCH
            return Fraction(since // timedelta(microseconds=1), 10**6)
        case date():
            return position(datetime.combine(value, time()))
        case time():
            return position(datetime.combine(_EPOCH, value))
        case bool():
            return Fraction(value)
    return Fraction(str(value))  # by its digits, so that a limit of 0.1 equals a decimal 0.1


def limit_position(limit: object, kind: TypeKind) -> Fraction:
    """Where a declared limit lies among the values of a column of this kind."""
    if kind == "boolean" and str(limit).lower() in ("true", "false"):
        return Fraction(str(limit).lower() == "true")
    try:
        if kind in _PARSERS:
            return position(_PARSERS[kind](limit))
        return position(Decimal(limit) if isinstance(limit, str) else limit)
    except (ValueError, TypeError, ArithmeticError):
        form = "as true or false" if kind == "boolean" else "as numbers"
        form = "in ISO 8601, such as 2013-02-08 or 06:30" if kind in _PARSERS else form
        raise CannotTellError(f"the column's type is {kind}, so give its limits {form}") from None
