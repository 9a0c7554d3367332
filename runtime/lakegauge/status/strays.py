"""Rows whose dates lie so far from the table's others that no run would ever judge their window."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from lakegauge.spec import Monitor
from lakegauge.spec.checks import CheckEntry

Span = tuple[datetime | None, datetime | None]

# What stands in for a missing date is earlier than this: 1970-01-01, 1900-01-01 or 0001-01-01.
AFTER_PLACEHOLDERS = datetime(1971, 1, 1, tzinfo=UTC)
_DECADE_LATER = datetime(1981, 1, 1, tzinfo=UTC)
_MONTH, _CENTURY = timedelta(days=31), timedelta(days=36_525)


class Fringes(NamedTuple):
    """How many rows lie in each span at the far ends of a table's time."""

    before_1971: int
    next_decade: int
    coming_month: int
    coming_century: int
    later: int

    @staticmethod
    def spans(present_end: datetime) -> list[Span]:
        return [
            (None, AFTER_PLACEHOLDERS),
            (AFTER_PLACEHOLDERS, _DECADE_LATER),
            (present_end, present_end + _MONTH),
            (present_end + _MONTH, present_end + _CENTURY),
            (present_end + _CENTURY, None),
        ]

    @property
    def in_the_future(self) -> int:
        return self.coming_month + self.coming_century + self.later

    def strays(self, present_end: datetime) -> list[Span]:
        """The spans that hold stray dates: none, those before a time, those from a time on, or both.

        A table of bookings or old records has far dates by right, so they are stray only beyond a gap, or
        a century ahead. A span ends well inside its gap, where no time zone can move a row across its end.
        """
        strays: list[Span] = []
        if self.before_1971 and not self.next_decade:
            strays.append((None, AFTER_PLACEHOLDERS + _MONTH))
        if self.in_the_future and not self.coming_month:
            strays.append((present_end + _MONTH / 2, None))
        elif self.later:
            strays.append((present_end + _CENTURY, None))
        return strays


def with_stray_check(monitor: Monitor, strays: Sequence[Span]) -> Monitor:
    """The monitor, with a check that warns of stray dates if the table has any.

    A monitor with its own `between` on the window's column has already said which dates are right.
    """
    assert monitor.window
    column = monitor.window.column
    declared = {entry.column.casefold() for entry in monitor.checks if entry.between and entry.column}
    if not strays or column.casefold() in declared:
        return monitor
    limits = [edge and edge.date() for edge in (strays[0][1], strays[-1][0])]
    check = {"name": "stray dates", "column": column, "between": limits, "severity": "warning"}
    return monitor.model_copy(update={"checks": (*monitor.checks, CheckEntry.model_validate(check))})
