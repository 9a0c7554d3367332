"""Hours, days, weeks and months of a time zone, and which of them a run reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

from lakegauge.spec import Dataset
from lakegauge.spec.monitor import Monitor, Window
from lakegauge.status.history import LONGEST_HISTORY, Entry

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
        """Windows of different calendars are never compared."""
        return f"{self.window.grain} of {self.window.column.lower()} in {self.window.timezone}"

    def start_of(self, moment: date) -> datetime:
        """A date, or a time with no zone, is read on this zone's clock."""
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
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

    def label(self, start: datetime) -> str:
        local = start.astimezone(self.zone)
        return local.isoformat(timespec="minutes") if self.window.grain == "hour" else str(local.date())

    def bounds(self, start: datetime) -> tuple[datetime, datetime]:
        """On the zone's own clock, by which a reader compares columns that have no zone."""
        return start.astimezone(self.zone), self.end_of(start).astimezone(self.zone)


class Plan(NamedTuple):
    windows: list[datetime]
    decisive: set[datetime]
    """These count towards the verdict. The others count only if they turn out to have changed."""


def plan(calendar: Calendar, entries: Sequence[Entry], newest: datetime, *, is_open: bool) -> Plan:
    """The new windows up to `newest`, one that was still open at the last run, and the lookback.

    A first run judges the newest window and, if that one `is_open`, the one before.
    With no new window, all that the last run judged is judged again, so that no repeat hides a failure.
    """
    if not entries:
        decisive = {calendar.before(newest, 1), newest} if is_open else {newest}
        first = calendar.before(min(decisive), calendar.window.lookback)
        return Plan(list(calendar.between(first, newest)), decisive)
    last = entries[-1]
    decisive = set(calendar.between(calendar.end_of(last.at), newest))
    if not decisive:
        again = [each for each in entries if each.work == last.work] if last.work else [last]
        decisive = {each.at.astimezone(UTC) for each in again}
    first = calendar.before(min(decisive), calendar.window.lookback)
    if last.partial:
        first = min(first, last.at.astimezone(UTC))
    return Plan(list(calendar.between(first, max(decisive)))[-LONGEST_HISTORY:], decisive)


def comparable(calendar: Calendar, entries: Sequence[Entry], start: datetime) -> list[Entry]:
    """A window's history: the earlier ones and, as night is not like noon, for an hour the same hour."""
    earlier = [entry for entry in entries if entry.at < start]
    if calendar.window.grain != "hour":
        return earlier
    hour = start.astimezone(calendar.zone).hour
    return [entry for entry in earlier if entry.at.astimezone(calendar.zone).hour == hour]
