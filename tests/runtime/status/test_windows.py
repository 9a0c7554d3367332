from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lakegauge.spec.monitor import Window
from lakegauge.status.calendar import Calendar
from lakegauge.status.history import Entry, History
from lakegauge.status.windows import comparable, due_windows, is_usually_empty, windows_to_recount

ZONES = [
    "UTC",
    "America/New_York",
    "America/Sao_Paulo",
    "Asia/Kathmandu",
    "Australia/Lord_Howe",
    "Pacific/Apia",
]


def calendar(grain="day", zone="UTC", lookback=0):
    return Calendar(Window(column="t", grain=grain, timezone=zone, lookback=lookback))


def day(number):
    return datetime(2013, 2, number, tzinfo=UTC)


def entry(number, work="w", rows=1, seen=None, **more):
    """By default a run judged it on the morning after."""
    return Entry(
        day(number),
        "passed",
        "",
        rows,
        "",
        calendar().name,
        work=work,
        judged_at=day(seen or number + 1),
        **more,
    )


@pytest.mark.parametrize(
    ("grain", "zone", "inside", "start", "hours"),
    [
        ("day", "America/New_York", date(2013, 3, 10), "2013-03-10T05:00Z", 23),
        ("day", "America/New_York", date(2013, 11, 3), "2013-11-03T04:00Z", 25),
        ("day", "America/New_York", datetime(2013, 2, 9, 3, tzinfo=UTC), "2013-02-08T05:00Z", 24),
        ("day", "America/Sao_Paulo", date(2013, 10, 20), "2013-10-20T03:00Z", 23),  # It had no midnight.
        ("hour", "Asia/Kathmandu", datetime(2013, 2, 8, 10, 30), "2013-02-08T04:15Z", 1),
        ("week", "UTC", date(2013, 2, 10), "2013-02-04T00:00Z", 168),
        ("month", "UTC", date(2012, 2, 29), "2012-02-01T00:00Z", 29 * 24),
    ],
)
def test_windows_follow_the_zone_s_clock(grain, zone, inside, start, hours):
    windows = calendar(grain, zone)

    found = windows.start_of(inside)

    assert (found, windows.end_of(found) - found) == (datetime.fromisoformat(start), timedelta(hours=hours))


@given(
    st.sampled_from(["hour", "day", "week", "month"]),
    st.sampled_from(ZONES),
    st.datetimes(datetime(2010, 1, 1), datetime(2030, 1, 1), timezones=st.just(UTC)),
)
@example("hour", "America/New_York", datetime(2013, 11, 3, 4, 30, tzinfo=UTC))
@example("hour", "Australia/Lord_Howe", datetime(2013, 4, 6, 13, tzinfo=UTC))
@example("hour", "Australia/Lord_Howe", datetime(2013, 10, 5, 14, tzinfo=UTC))
@example("day", "Pacific/Apia", datetime(2011, 12, 28, tzinfo=UTC))
def test_windows_leave_no_gap_and_do_not_overlap(grain, zone, moment):
    windows = calendar(grain, zone)
    start = windows.start_of(moment)
    assert start <= moment < windows.end_of(start)

    for _ in range(5):
        end = windows.end_of(start)
        assert (windows.start_of(end), windows.before(end, 1)) == (end, start)
        start = end


RULES = {
    # the rule: (history, the newest day with new rows, today, options, what is read)
    "a first run takes the newest window": ([], 9, 20, {}, "9 new"),
    "and, if that is open, the one before": ([], 9, 9, {"lookback": 1}, "7 rechecked, 8 new, 9 new"),
    "a table with no rows has no window": ([], None, 9, {}, ""),
    "a later run takes all since the last rows": ([entry(6)], 9, 10, {}, "7 new, 8 new, 9 new"),
    "even if they were seen empty": ([entry(6), entry(7, rows=0)], 8, 9, {}, "7 new, 8 new"),
    "the lookback is read again": ([entry(8)], 9, 10, {"lookback": 2}, "7 rechecked, 8 rechecked, 9 new"),
    "so is a window that was open": ([entry(8, partial=True)], 9, 10, {}, "8 rechecked, 9 new"),
    "with no new rows, the last verdict is repeated": ([entry(7, "v"), entry(8)], None, 9, {}, "8 repeated"),
    "all of it": ([entry(7), entry(8)], None, 9, {}, "7 repeated, 8 repeated"),
    "though a later run saw only a part change": (
        [entry(7), entry(8), entry(8, "x", rows=2)],
        *(None, 9, {}, "7 repeated, 8 repeated"),
    ),
    "a backfill's newest window is new to a run": ([entry(7, None), entry(8, None)], None, 9, {}, "8 new"),
    "a window is overdue as the clock moves on": ([entry(6)], None, 9, {}, "6 repeated, 7 new, 8 new"),
    "a schedule waits one window longer": ([entry(6)], None, 9, {"scheduled": True}, "6 repeated, 7 new"),
    "data may always run behind": ([entry(6, seen=19)], None, 20, {}, "6 repeated, 7 new"),
    "a window that gained rows is read again": (
        *([entry(5), entry(6), entry(8)], 9, 10),
        *({"counts": {5: 2, 6: 1, 7: 1, 8: 1}}, "5 rechecked, 7 rechecked, 9 new"),
    ),
    "so is one that lost rows, unless it is the oldest": (
        *([entry(5, rows=2), entry(6, rows=2), entry(8)], 9, 10),
        *({"counts": {5: 1, 6: 1, 8: 1}}, "6 rechecked, 9 new"),
    ),
    "an open window is never overdue": ([entry(6, seen=6)], None, 8, {}, "6 repeated, 7 new"),
}


@pytest.mark.parametrize(("entries", "new_rows", "today", "options", "read"), RULES.values(), ids=RULES)
def test_the_windows_that_a_run_reads(entries, new_rows, today, options, read):
    due = due_windows(
        calendar(lookback=options.get("lookback", 0)),
        History(tuple(entries)),
        day(today) + timedelta(hours=2),
        new_rows=new_rows and day(new_rows),
        counts={day(number): rows for number, rows in options.get("counts", {}).items()},
        scheduled=options.get("scheduled", False),
    )

    assert ", ".join(f"{start.day} {reason}" for start, reason in due.items()) == read


@pytest.mark.parametrize(("rows", "recounted"), [(1, 200), (400_000, 50), (10**9, 30)])
def test_a_run_recounts_20_million_rows_of_its_history_and_at_least_30_windows(rows, recounted):
    days = [day(1) + timedelta(days=number) for number in range(200)]
    history = History(tuple(replace(entry(1, rows=rows), at=at) for at in days))

    assert windows_to_recount(calendar(), history) == days[-recounted:]


def test_old_windows_may_lose_rows_to_an_archive_but_not_gain_any_unseen():
    days = [day(1) + timedelta(days=number) for number in range(100)]
    history = History(tuple(replace(entry(1, work=str(at), rows=9), at=at) for at in days))
    counts = dict.fromkeys(days[:60], 1) | dict.fromkeys(days[60:], 9) | {days[5]: 10}

    due = due_windows(calendar(), history, day(2), new_rows=None, counts=counts, scheduled=False)

    assert list(due) == [days[5], days[-1]]


@pytest.mark.parametrize(
    ("empty", "usual"),
    [
        ({2, 9, 16}, True),  # Every Saturday.
        ({9, 16}, True),
        ({16}, False),
        ({3, 10, 17}, False),  # Every Sunday.
        (set(range(5, 23)), False),  # An outage.
    ],
)
def test_a_saturday_is_usually_empty_if_others_were_in_weeks_with_rows(empty, usual):
    rows = {day(number): 0 if number in empty else 10 for number in range(1, 23)}

    assert is_usually_empty(calendar(), rows, day(23)) is usual


def test_an_hour_is_compared_with_the_same_hour_of_earlier_days():
    entries = [replace(entry(1), at=day(1) + timedelta(hours=hours)) for hours in range(96)]

    earlier = comparable(calendar("hour"), History(tuple(entries)), day(3) + timedelta(hours=5))

    assert [(each.at.day, each.at.hour) for each in earlier] == [(1, 5), (2, 5)]


def test_a_history_drops_only_its_oldest_windows_and_oldest_replaced_entries():
    days = [replace(entry(1), at=day(1) + timedelta(days=number)) for number in range(1001)]
    again = [replace(days[-1], revision=number) for number in range(1, 1200)]

    history = History().appending(days).appending(again)

    assert list(history.standing.values()) == [*days[1:-1], again[-1]]
    assert len(history.entries) == 2000
