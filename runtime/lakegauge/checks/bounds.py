"""Claims that a profile alone can settle: bounds on its figures, types and freshness."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from lakegauge.checks import wording
from lakegauge.checks.claims import CannotTellError, Claim, limit_position, position
from lakegauge.checks.verdict import Finding
from lakegauge.metrics import Column, Profile
from lakegauge.metrics.distinct import DISTINCT_ERROR
from lakegauge.metrics.kinds import Kind
from lakegauge.spec.base import format_duration
from lakegauge.spec.checks import COLUMN_FIGURES, Bounds, Check

_COUNTS_OF_FAULTY_ROWS = {"nulls": "nulls", "null_share": "nulls", "nans": "nans", "infinities": "infinities"}
_DAY = timedelta(days=1)


def judge_bounds(check: Check, profile: Profile, now: datetime) -> Iterator[Finding]:
    if check.rows:
        yield judge_count(check, "rows", check.rows, profile.rows)
    if check.column is None:
        return
    column = profile.columns[check.column]
    for name, bounds in check.given(COLUMN_FIGURES).items():
        yield _bounded(check, name, bounds, column)
    for share, bounds in (check.quantiles or {}).items():
        yield _bounded(check, f"quantile {share:g}", bounds, column, share)
    if check.type:
        claim, kind = Claim(check, "type", check.type), column.type.kind
        yield (
            claim.undecided(_why_no_value(column))
            if kind == "null"
            else claim.decided(kind == check.type, kind)
        )
    if check.fresh_within:
        yield _fresh(check, check.fresh_within, column, now)


def judge_count(check: Check, name: str, bounds: Bounds, count: int) -> Finding:
    claim = Claim(check, name, _expected(name, bounds))
    try:
        return claim.decided(_within(bounds, "integer", count, count), f"{count:,}", value=count, rows=count)
    except CannotTellError as reason:
        return claim.undecided(reason)


def _bounded(check: Check, name: str, bounds: Bounds, column: Column, share: float | None = None) -> Finding:
    claim = Claim(check, name, _expected(name, bounds))
    value, least, most = _figure(name, column) if share is None else _quantile(share, column)
    if value is None:
        return claim.undecided(_why_no_value(column))
    in_column_units = share is not None or name in ("min", "max")
    try:
        holds = _within(bounds, column.type.kind if in_column_units else "float", least, most)
    except CannotTellError as reason:
        return claim.undecided(reason)
    seen = wording.shown(value)
    if name == "null_share":
        seen = f"{wording.percent(column.nulls / column.rows)} ({column.nulls:,} of {column.rows:,} rows)"
    elif seen in claim.expected.split() and not holds:
        seen = str(value)  # rounding hid the fault
    return claim.decided(
        holds,
        seen if least == most else f"about {seen}",
        value=float(value)
        if isinstance(value, Decimal)
        else value
        if isinstance(value, int | float)
        else None,
        rows=getattr(column, _COUNTS_OF_FAULTY_ROWS.get(name, "count")),
    )


def _figure(name: str, column: Column) -> tuple[object, object, object]:
    """A figure, and the least and the most that it can truly be."""
    value = getattr(column.moments if name in ("skewness", "kurtosis") else column, name, None)
    if name == "distinct" and value and not column.exact:
        return value, value * (1 - DISTINCT_ERROR), min(value * (1 + DISTINCT_ERROR), column.finite)
    if isinstance(value, float) and not math.isfinite(value):
        value = None
    return value, value, value


def _quantile(share: float, column: Column) -> tuple[object, object, object]:
    error = column.rank_error
    return column.quantile(share), column.quantile(share - error), column.quantile(share + error)


def _within(bounds: Bounds, kind: Kind, least: object, most: object) -> bool:
    low = -math.inf if bounds.min is None else limit_position(bounds.min, kind)
    high = math.inf if bounds.max is None else limit_position(bounds.max, kind)
    if low <= position(least) and position(most) <= high:
        return True
    if position(most) < low or high < position(least):
        return False
    estimate = wording.between(wording.shown(least), wording.shown(most))
    raise CannotTellError(f"too close to call, since the figure is an estimate ({estimate})")


def _expected(name: str, bounds: Bounds) -> str:
    def written(limit: object) -> str | None:
        if isinstance(limit, int | float):
            return f"{limit * 100:g}%" if name == "null_share" else f"{limit:,}"
        return None if limit is None else str(limit)

    return wording.between(written(bounds.min), written(bounds.max))


def _why_no_value(column: Column) -> str:
    if column.sensitive:
        return "a sensitive column keeps only counts"
    if not column.finite:
        return "the column has no values"
    if column.type.is_number:
        return "the figure is undefined for these values"
    return f"a column of type {column.type.kind} has no such figure"


def _fresh(check: Check, limit: timedelta, column: Column, now: datetime) -> Finding:
    claim = Claim(check, "fresh_within", f"at most {format_duration(limit)} old")
    if column.sensitive or not column.finite:
        return claim.undecided(_why_no_value(column))
    if column.type.kind not in ("date", "timestamp"):
        return claim.undecided(f"the column's type is {column.type.kind}, not date or timestamp")
    # A column with no zone is read on the same wall clock as `now`.
    present = position(now if column.type.zoned else now.replace(tzinfo=UTC))
    # One placeholder in the year 9999 must not keep a table fresh. A day allows for a wrong zone.
    times = [*column.distribution()[0].tolist(), float(position(column.max))]
    newest = max((each for each in times if each <= present + _DAY.total_seconds()), default=None)
    if newest is None:
        return claim.undecided("all of the column's values lie in the future")
    age = timedelta(seconds=float(present) - newest)
    age = max(
        age - _DAY if column.type.kind == "date" else age, timedelta()
    )  # a date lasts until its day ends
    seen = f"the newest value is {wording.span(age)} old"
    return claim.decided(age <= limit, seen, value=age.total_seconds(), rows=column.count)
