"""What all declared checks share: how a claim ends, and how its limits are read."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from lakegauge.checks.verdict import Finding, Status
from lakegauge.metrics.kinds import Kind
from lakegauge.spec.checks import Check

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PARSERS: dict[Kind, Callable[[Any], object]] = {
    "date": datetime.fromisoformat,
    "timestamp": datetime.fromisoformat,
    "time": time.fromisoformat,
}


class CannotTellError(Exception):
    """A claim can be neither confirmed nor refuted. The message says why, and holds no data."""


@dataclass(frozen=True)
class Claim:
    """One thing that a check says, waiting for its outcome."""

    check: Check
    name: str
    expected: str

    def decided(self, holds: bool, seen: str, **details: Any) -> Finding:
        broken: Status = "warning" if self.check.severity == "warning" else "failed"
        return self._finding("passed" if holds else broken, seen, **details)

    def undecided(self, reason: object) -> Finding:
        return self._finding("unknown", f"not evaluated: {reason}")

    def _finding(self, status: Status, seen: str, **details: Any) -> Finding:
        return Finding(self.name, status, self.expected, seen, self.check.column, **details)


def position(value: object) -> Fraction:
    """A number or a time, exactly, on one line. Times count seconds, and one with no zone is in UTC."""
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


def limit_position(limit: object, kind: Kind) -> Fraction:
    """Where a declared limit lies among the values of a column of this kind."""
    try:
        if kind in _PARSERS:
            return position(_PARSERS[kind](limit))
        return position(Decimal(limit) if isinstance(limit, str) else limit)
    except (ValueError, TypeError, ArithmeticError):
        form = "as true or false, unquoted" if kind == "boolean" else "as numbers"
        form = "in ISO 8601, such as 2013-02-08 or 06:30" if kind in _PARSERS else form
        raise CannotTellError(f"the column's type is {kind}, so give its limits {form}") from None
