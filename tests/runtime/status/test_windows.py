from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lakegauge.spec.monitor import Window
from lakegauge.status.history import Entry
from lakegauge.status.windows import Calendar, comparable, plan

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


def entry(at, **more):
    return Entry(at, "passed", "", 1, "", **more)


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


@pytest.mark.parametrize(
    ("entries", "newest", "lookback", "is_open", "windows", "decisive"),
    [
        ([], 9, 0, False, [9], [9]),
        ([], 9, 1, True, [7, 8, 9], [8, 9]),
        ([entry(day(8))], 9, 0, True, [9], [9]),
        ([entry(day(6))], 9, 0, False, [7, 8, 9], [7, 8, 9]),
        ([entry(day(8))], 9, 2, False, [7, 8, 9], [9]),
        ([entry(day(8), partial=True)], 9, 0, False, [8, 9], [9]),
        ([entry(day(7), work="v"), entry(day(8), work="w")], 8, 0, False, [8], [8]),
        ([entry(day(7), work="w"), entry(day(8), work="w")], 8, 0, False, [7, 8], [7, 8]),
        ([entry(day(7)), entry(day(8))], 8, 0, False, [8], [8]),
    ],
)
def test_a_run_reads_only_what_it_must(entries, newest, lookback, is_open, windows, decisive):
    planned = plan(calendar(lookback=lookback), entries, day(newest), is_open=is_open)

    assert planned == ([day(each) for each in windows], {day(each) for each in decisive})


def test_an_hour_is_compared_with_the_same_hour_of_earlier_days():
    entries = [entry(day(1) + timedelta(hours=hours)) for hours in range(96)]

    earlier = comparable(calendar("hour"), entries, day(3) + timedelta(hours=5))

    assert [(each.at.day, each.at.hour) for each in earlier] == [(1, 5), (2, 5)]
