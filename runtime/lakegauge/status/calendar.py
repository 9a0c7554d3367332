"""Hours, days, weeks and months of a time zone."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Self
from zoneinfo import ZoneInfo

from lakegauge.spec import Dataset
from lakegauge.spec.monitor import Monitor, Window

EARLIEST, _LATEST = datetime(1000, 1, 2, tzinfo=UTC), datetime(9000, 1, 2, tzinfo=UTC)
"""No window lies beyond these, since Python cannot put the years 1 and 9999 on every zone's clock."""

_PAST_THE_END = {
    "hour": timedelta(hours=1),
    "day": timedelta(hours=36),
    "week": timedelta(days=8),
    "month": timedelta(days=32),
}


@dataclass(frozen=True)
class Calendar:
    """A window is known by its start, in UTC: Python compares two local times by the clock alone."""

    window: Window

    @classmethod
    def of(cls, dataset: Dataset) -> Self | None:
        monitor = dataset.monitor
        return cls(monitor.window) if isinstance(monitor, Monitor) and monitor.window else None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.window.timezone)

    @property
    def name(self) -> str:
        return f"{self.window.grain} of {self.window.column.lower()} in {self.window.timezone}"

    def start_of(self, moment: date) -> datetime:
        """A date, or a time with no zone, is read on this zone's clock."""
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        if not EARLIEST.year <= moment.year <= _LATEST.year:
            moment = EARLIEST if moment.year < EARLIEST.year else _LATEST
        if not moment.tzinfo:  # When clocks go back, both hours of one name count as the second.
            moment = max(moment.replace(tzinfo=self.zone, fold=fold).astimezone(UTC) for fold in (0, 1))
        local = moment.astimezone(self.zone)
        if self.window.grain == "hour":
            return local.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
        days_in = {"day": 0, "week": local.weekday(), "month": local.day - 1}[self.window.grain]
        return datetime.combine(local.date() - timedelta(days_in), time(), self.zone).astimezone(UTC)

    def last_start_of(self, moment: date) -> datetime:
        """Unlike a time, a date may hold several windows."""
        return self.start_of(moment if isinstance(moment, datetime) else datetime.combine(moment, time.max))

    def end_of(self, start: datetime) -> datetime:
        end = self.start_of(start + _PAST_THE_END[self.window.grain])
        # Where clocks go back by half an hour, one hour is longer than the others.
        return end if end > start else self.start_of(start + timedelta(minutes=90))

    def before(self, start: datetime, windows: int) -> datetime:
        for _ in range(windows):
            start = self.start_of(start - timedelta(seconds=1))
        return start

    def between(self, first: datetime, last: datetime) -> Iterator[datetime]:
        """Both are included."""
        while first <= last:
            yield first
            first = self.end_of(first)

    def place_in_day(self, start: datetime) -> int:
        return start.astimezone(self.zone).hour

    def place_in_week(self, start: datetime) -> tuple[int, int]:
        return start.astimezone(self.zone).weekday(), self.place_in_day(start)

    def expects(self, start: datetime) -> bool:
        """Whether this window is on one of the `days` on which rows should come."""
        return self.window.expects(start.astimezone(self.zone).date())

    def label(self, start: datetime) -> str:
        local = start.astimezone(self.zone)
        return local.isoformat(timespec="minutes") if self.window.grain == "hour" else str(local.date())

    def bounds(self, start: datetime) -> tuple[datetime, datetime]:
        """On the zone's own clock, by which a reader compares columns that have no zone."""
        return start.astimezone(self.zone), self.end_of(start).astimezone(self.zone)
