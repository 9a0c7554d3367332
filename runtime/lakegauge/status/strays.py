"""Rows whose dates lie so far from the table's others that no run would ever judge their window."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from lakegauge.spec import Monitor
from lakegauge.spec.checks import CheckEntry

# What stands in for a missing date is earlier than this: 1970-01-01, 1900-01-01 or 0001-01-01.
_AFTER_PLACEHOLDERS = datetime(1971, 1, 1, tzinfo=UTC)
_DECADE_LATER = datetime(1981, 1, 1, tzinfo=UTC)
_SOON = timedelta(days=31)


class Fringes(NamedTuple):
    """How many rows lie in each range at the far ends of a table's time."""

    before_1971: int
    next_decade: int
    soon: int
    later: int

    @staticmethod
    def ranges(present_end: datetime) -> list[tuple[datetime | None, datetime | None]]:
        return [
            (None, _AFTER_PLACEHOLDERS),
            (_AFTER_PLACEHOLDERS, _DECADE_LATER),
            (present_end, present_end + _SOON),
            (present_end + _SOON, None),
        ]

    def strays(self, present_end: datetime) -> list[tuple[datetime | None, datetime | None]]:
        """The ranges that hold stray dates: none, those before a time, those from a time on, or both.

        Dates are stray only beyond a gap, since a table of bookings or old records has such dates by right.
        """
        early = [(None, _AFTER_PLACEHOLDERS + _SOON)] if self.before_1971 and not self.next_decade else []
        late = [(present_end + _SOON / 2, None)] if self.later and not self.soon else []
        return [*early, *late]


def with_stray_check(monitor: Monitor, strays: Sequence[tuple[datetime | None, datetime | None]]) -> Monitor:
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
