"""Which windows a run reads, and what it expects of them."""

from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate, islice
from typing import Literal

from lakegauge.errors import SpecError
from lakegauge.status.calendar import Calendar
from lakegauge.status.history import LISTED_INCIDENTS, LONGEST_HISTORY, Entry, History

_WEEKS_THAT_MAKE_A_HABIT = 8
_NEARBY = timedelta(days=3)
_RECENT_WINDOWS = 30
_MOST_ROWS_RECOUNTED = 20_000_000

Reason = Literal["new", "repeated", "rechecked"]
"""Why a window is read. The run's verdict is the worst of the `new` and the `repeated` ones, and of those
`rechecked` ones that turn out to have changed or got worse."""


def due_windows(
    calendar: Calendar,
    whole_history: History,
    now: datetime,
    *,
    new_rows: datetime | None,
    counts: Mapping[datetime, int],
    scheduled: bool,
) -> dict[datetime, Reason]:
    """Oldest first.

    Args:
        whole_history: With the entries of any calendar that the monitor had before.
        new_rows: The newest window that has rows, if the history does not know of them.
        counts: How many rows each of the `windows_to_recount` has now.
        scheduled: Whether a schedule asked for the run.
    """
    history = whole_history.of(calendar.name)
    known, repeated = history.newest_with_rows, []
    if new_rows and known:
        new = list(calendar.between(calendar.end_of(known), new_rows))
    elif new_rows:  # An open window says little yet, so a first run also takes the one before it.
        new = [calendar.before(new_rows, 1), new_rows] if now < calendar.end_of(new_rows) else [new_rows]
    else:
        new = [known, *_overdue(calendar, history, known, now, grace=int(scheduled))] if known else []
        repeated = [entry.at.astimezone(UTC) for entry in history.last_verdict]
    if not (counted := new + repeated):
        return {}
    rechecked = [
        *calendar.between(calendar.before(min(counted), calendar.window.lookback), max(counted)),
        *(at for at, entry in history.standing.items() if entry.partial),
        *(entry.at.astimezone(UTC) for entry in history.incidents[-LISTED_INCIDENTS:]),
        *_with_other_counts(history, counts),
        *_carried_over(calendar, whole_history, max(counted)),
    ]
    due: dict[datetime, Reason] = {
        **dict.fromkeys(rechecked, "rechecked"),
        **dict.fromkeys(new, "new"),
        **dict.fromkeys(repeated, "repeated"),
    }
    return dict(sorted(due.items())[-LONGEST_HISTORY:])


def windows_to_backfill(calendar: Calendar, first: date, last: date | None, now: datetime) -> list[datetime]:
    present = calendar.start_of(now)
    end = min(calendar.last_start_of(last), present) if last else present
    windows = list(islice(calendar.between(calendar.start_of(first), end), LONGEST_HISTORY + 1))
    if not windows:
        raise SpecError("--from is later than --to, or in the future.")
    if len(windows) > LONGEST_HISTORY:
        raise SpecError(f"A history holds {LONGEST_HISTORY:,} windows. Give a shorter stretch with --to.")
    return windows


def windows_to_recount(calendar: Calendar, history: History) -> list[datetime]:
    """The windows whose number of rows is known, as far back as counting them stays cheap.

    One with no verdict had no rows, unless it lies before the first run.
    """
    if not (newest := history.newest_with_rows):
        return []
    first_run = min((entry.at for entry in history.entries if entry.work), default=newest)
    oldest, earlier = next(iter(history.standing)), range(LONGEST_HISTORY - 1)
    windows, total = [], 0
    for place, at in enumerate(accumulate(earlier, lambda at, _: calendar.before(at, 1), initial=newest)):
        total += entry.rows if (entry := history.standing.get(at)) else 0
        if at < oldest or (place >= _RECENT_WINDOWS and total > _MOST_ROWS_RECOUNTED):
            break
        if entry or at > first_run:
            windows.append(at)
    return windows[::-1]


def _with_other_counts(history: History, counts: Mapping[datetime, int]) -> list[datetime]:
    """The windows that have gained or lost rows since their verdict.

    Many tables drop or archive their old rows. So a loss counts only in a recent window, and only after one
    that still has rows.
    """
    judged = {at: entry.rows for at, entry in history.standing.items()}
    oldest_kept = min((at for at, count in counts.items() if count), default=None)
    should_keep = [at for at in sorted(counts)[-_RECENT_WINDOWS:] if oldest_kept and at > oldest_kept]
    gained = [at for at, count in counts.items() if count > judged.get(at, 0)]
    return gained + [at for at in should_keep if counts[at] < judged.get(at, 0)]


def _carried_over(calendar: Calendar, history: History, last: datetime) -> list[datetime]:
    """After a change of calendar, the windows to read so that the old one's open incidents are not lost."""
    ran_with = next((entry.calendar for entry in reversed(history.entries) if entry.work), None)
    incidents = history.of(ran_with).incidents if ran_with not in (None, calendar.name) else []
    return list(calendar.between(calendar.start_of(incidents[0].at), last)) if incidents else []


def _overdue(
    calendar: Calendar, history: History, known: datetime, now: datetime, grace: int
) -> list[datetime]:
    """The closed windows after `known` that should have rows by now.

    Data may always run some windows behind the clock. So one more window is expected for each that the
    clock has moved on since the rows of `known` were first seen. A scheduled run allows one window of
    `grace`, because it may come just before the load.
    """
    first_seen = next(entry for entry in history.by_time[known] if entry.rows).judged_at or now
    current = calendar.start_of(now)
    passed = islice(
        calendar.between(calendar.end_of(calendar.start_of(first_seen)), current), LONGEST_HISTORY
    )
    closed = calendar.between(calendar.end_of(known), calendar.before(current, 1))
    return list(islice(closed, max(0, len(list(passed)) - grace)))


def unfilled_window(
    calendar: Calendar, history: History, loaded_at: datetime, rows_came_at: datetime | None
) -> datetime | None:
    """The window that a load should have filled, if it reported success and changed nothing.

    There is none if rows came earlier in the same window of the clock, as when a good load is repeated.
    Nor is there after a day that is not expected to have rows, or usually has none.
    """
    known, current = history.newest_with_rows, calendar.start_of(loaded_at)
    if not (known and rows_came_at) or calendar.start_of(rows_came_at) >= current:
        return None
    rows = {at: entry.rows for at, entry in history.standing.items()}

    def should_have_rows(start: datetime) -> bool:
        return calendar.expects(start) and not is_usually_empty(calendar, rows, start)

    if (last_closed := calendar.before(current, 1)) > known and not should_have_rows(last_closed):
        return None
    return next(filter(should_have_rows, calendar.between(calendar.end_of(known), current)), None)


def is_usually_empty(calendar: Calendar, rows: Mapping[datetime, int], start: datetime) -> bool:
    """Whether this weekday, or this hour of it, had no rows at least twice and at least half of the time.

    `rows` are those of the other closed windows that are known. A gap with no rows in the days on both
    sides of it is an outage, and teaches nothing.
    """
    filled = [at for at, count in rows.items() if count]
    nearest = sorted(rows.keys() - {start}, key=lambda at: abs(at - start))
    for place in calendar.place_in_week, calendar.place_in_day:
        alike = [at for at in nearest if place(at) == place(start)][:_WEEKS_THAT_MAKE_A_HABIT]
        gaps = [at for at in alike if not rows[at] and _is_between_loads(at, filled)]
        if len(alike) >= 2:
            return len(gaps) >= max(2, len(alike) / 2)
    return False


def _is_between_loads(at: datetime, filled: list[datetime]) -> bool:
    return any(each > at for each in filled) and any(abs(each - at) <= _NEARBY for each in filled)


def comparable(calendar: Calendar | None, history: History, start: datetime) -> list[Entry]:
    """The earlier loads to learn from. Night is not like noon, so an hour has only those of the same hour."""
    earlier = [
        entry for at, entry in history.standing.items() if at < start and entry.rows and not entry.dismissed
    ]
    if not calendar or calendar.window.grain != "hour":
        return earlier
    return [entry for entry in earlier if calendar.place_in_day(entry.at) == calendar.place_in_day(start)]
