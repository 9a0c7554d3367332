from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from lakegauge.status.events import arrivals_settled, load_began, load_ended, object_arrived
from lakegauge.status.loads import Load
from lakegauge.status.record import DatasetRecord, Lease, WorkResult
from lakegauge.status.runs import overlapped_if_loading, rows_found
from lakegauge.status.work import attempt_failed, claimed, finished, needs_worker, scheduled

NOW = datetime(2026, 3, 5, 12, tzinfo=UTC)
MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
LEASE = Lease("worker", NOW + HOUR)


def ended(record, minutes_ago, outcome="success", run=""):
    load = Load(f"{minutes_ago} {outcome}", NOW - minutes_ago * MINUTE, outcome)
    return load_ended(record, NOW, load=load, monitored=True, run=run)


def finish(record, work):
    return finished(
        record, NOW, work=work, holder=LEASE.holder, result=WorkResult(work.id, NOW, "passed", "")
    )


@given(
    st.lists(st.tuples(st.integers(0, 60), st.sampled_from(["success", "failure"])), min_size=1, max_size=80)
)
def test_the_order_and_number_of_deliveries_do_not_matter(news):
    record = DatasetRecord()
    for minutes_ago, outcome in news:
        record = ended(record, minutes_ago, outcome)

    minutes_ago, outcome = min(news)  # At one instant, "failure" sorts first.
    good = [NOW - ago * MINUTE for ago, outcome in news if outcome == "success"]
    assert (record.loads.newest.ended, record.loads.newest.outcome) == (NOW - minutes_ago * MINUTE, outcome)
    assert record.loads.refreshed_at == max(good, default=None)
    assert (record.work is not None) == (outcome == "success")


def test_times_that_a_wrong_clock_stored_freeze_nothing():
    future = NOW + timedelta(days=900)
    frozen = load_ended(DatasetRecord(), future, load=Load("wrong", future, "success"), monitored=True)
    frozen = replace(
        frozen,
        lease=Lease("gone", future),
        loads=replace(frozen.loads, running={"run": future}),
        last_scheduled=future,
    )

    record = ended(frozen, 5)

    assert (record.loads.newest.id, record.loads.refreshed_at) == ("5 success", NOW - 5 * MINUTE)
    assert needs_worker(record, NOW)
    assert scheduled(replace(frozen, work=None), NOW, every=HOUR).work


def test_each_run_is_under_way_until_its_own_end_or_for_six_hours():
    record = load_began(load_began(DatasetRecord(), NOW, run="a", at=NOW - HOUR), NOW, run="b", at=NOW - HOUR)

    record = ended(record, 1, run="b")

    assert record.is_loading(NOW)
    assert not record.is_loading(NOW + 6 * HOUR)
    assert not ended(record, 2, run="a").is_loading(NOW)


def test_a_beginning_that_arrives_after_its_end_is_no_news():
    record = ended(DatasetRecord(), 1, run="a")

    assert load_began(record, NOW, run="a", at=NOW - HOUR) == record


def test_a_verdict_is_dropped_if_a_load_ended_or_began_during_its_scan():
    scanning = claimed(ended(DatasetRecord(), 9), NOW, lease=LEASE)

    superseded = finish(ended(scanning, 1), scanning.work)
    overlapped = finish(load_began(scanning, NOW, run="a", at=NOW), scanning.work)
    overlapped = overlapped_if_loading(overlapped, NOW, work=scanning.work)

    assert finish(scanning, scanning.work).result.status == "passed"
    assert (superseded.result, superseded.work.id, needs_worker(superseded, NOW)) == (None, "1 success", True)
    assert (overlapped.result, overlapped.overlapped, overlapped.work.attempts) == (None, "9 success", ())


def test_a_worker_that_lost_its_lease_changes_nothing():
    first = claimed(ended(DatasetRecord(), 9), NOW, lease=LEASE)
    assert claimed(first, NOW, lease=Lease("second", NOW + HOUR)) == first

    second = claimed(first, NOW + HOUR, lease=Lease("second", NOW + 2 * HOUR))

    assert finish(second, first.work).result is None
    assert attempt_failed(second, NOW, work=first.work, holder="worker", last=True) == second


def test_hourly_work_is_not_skipped_by_a_sweep_that_comes_early():
    done = replace(scheduled(DatasetRecord(), NOW, every=HOUR), work=None)

    assert scheduled(done, NOW + 59 * MINUTE, every=HOUR).work
    assert not scheduled(done, NOW + 30 * MINUTE, every=HOUR).work


def test_what_a_failed_load_left_behind_is_no_refresh():
    record = scheduled(ended(DatasetRecord(), 9, "failure"), NOW, every=HOUR)

    assert (
        rows_found(
            record, NOW, work=record.work, first_sight=False, newest_window_end=None
        ).loads.refreshed_at
        is None
    )


def test_ten_thousand_arrivals_are_one_load_and_few_writes():
    record, writes = DatasetRecord(), 0
    for number in range(10_000):
        now = NOW + timedelta(seconds=number / 10)
        before, record = record, object_arrived(record, now, at=now, quiet=MINUTE)
        writes += record != before
        assert arrivals_settled(record, now + timedelta(seconds=59), quiet=MINUTE, monitored=True) == record

    settled = arrivals_settled(record, now + 2 * MINUTE, quiet=MINUTE, monitored=True)

    assert writes == 67  # One for each 15 of the 1,000 seconds.
    assert (len(settled.loads.recent), settled.loads.arrivals) == (1, None)
    assert object_arrived(settled, now + HOUR, at=NOW, quiet=MINUTE) == settled


def test_a_burst_that_is_delivered_at_once_and_then_again_is_one_load():
    times = [NOW - HOUR + timedelta(seconds=number / 10) for number in range(10_000)]
    record = DatasetRecord()
    for at in times:
        record = object_arrived(record, NOW, at=at, quiet=MINUTE)

    settled = arrivals_settled(record, NOW + 2 * MINUTE, quiet=MINUTE, monitored=True)

    assert times[-1] - settled.loads.refreshed_at <= MINUTE / 4
    assert all(object_arrived(settled, NOW + HOUR, at=at, quiet=MINUTE) == settled for at in times)
