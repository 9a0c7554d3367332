"""How work is asked for, leased, finished and given up.

A write that timed out may have taken effect, so each of these changes nothing the second time.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from lakegauge.status.loads import CLOCK_SKEW, believed, is_loading, loads_under_way, refreshed
from lakegauge.status.record import Lease, Record, Result, Work

MOST_ATTEMPTS = 3
LONGEST_LEASE = timedelta(hours=1)
SWEEP_JITTER = timedelta(minutes=10)
"""Sweeps are not exactly an hour apart, and hourly work must not skip every other one."""


def is_leased(record: Record, now: datetime) -> bool:
    return record.lease is not None and now < record.lease.until <= now + LONGEST_LEASE + CLOCK_SKEW


def needs_worker(record: Record, now: datetime) -> bool:
    can_go_on = record.arrivals or (record.work and not is_loading(record, now))
    return bool(can_go_on) and not is_leased(record, now)


def is_held_by(record: Record, holder: str) -> bool:
    return record.lease is not None and record.lease.holder == holder


def is_current(record: Record, now: datetime, *, work: Work, holder: str) -> bool:
    """Whether what this attempt has read still describes the data."""
    wanted = record.work is not None and record.work.id == work.id
    return wanted and is_held_by(record, holder) and not is_loading(record, now)


def scheduled(record: Record, now: datetime, *, every: timedelta) -> Record:
    last = believed(record.last_scheduled, now)
    if record.work or (last and now - last < every - SWEEP_JITTER):
        return record
    return replace(record, work=Work(f"schedule {now.isoformat()}", scheduled=True), last_scheduled=now)


def requested(record: Record, now: datetime, *, id: str) -> Record:
    """Work that starts afresh. If the last load has no verdict yet, it is that load's work."""
    unjudged = record.result is None or record.result.given_up
    if record.load and record.load.outcome == "success" and unjudged:
        return replace(record, work=Work(record.load.id))
    return replace(record, work=Work(id))


def claimed(record: Record, now: datetime, *, lease: Lease) -> Record:
    """Take the lease, if there is work that no one else holds."""
    if not needs_worker(record, now):
        return record
    if record.arrivals or not record.work:  # Waiting for quiet is no attempt.
        return replace(record, lease=lease)
    if len(record.work.attempts) >= MOST_ATTEMPTS:
        return given_up(record, now)
    work = replace(record.work, attempts=(*record.work.attempts, lease.holder), error=None)
    return replace(record, work=work, lease=lease, running=loads_under_way(record, now))


def released(record: Record, holder: str) -> Record:
    return replace(record, lease=None) if is_held_by(record, holder) else record


def abandoned(record: Record, now: datetime, *, holder: str) -> Record:
    """Stop through no fault of the work, so the attempt does not count."""
    if record.work:
        attempts = tuple(each for each in record.work.attempts if each != holder)
        record = replace(record, work=replace(record.work, attempts=attempts))
    return released(record, holder)


def finished(record: Record, now: datetime, *, work: Work, holder: str, result: Result) -> Record:
    if is_current(record, now, work=work, holder=holder):
        return replace(record, work=None, lease=None, result=result, overlapped=None)
    if is_held_by(record, holder) and is_loading(record, now):
        record = replace(record, overlapped=work.id)
    return abandoned(record, now, holder=holder)


def data_changed(record: Record, now: datetime, *, work: Work, first_sight: bool) -> Record:
    """A scan found other data than the last one did, which shows a load that no one reported."""
    load = record.load
    if load and load.outcome == "failure":  # It may be what the failed load left behind.
        return record
    if first_sight and (work.scheduled or record.refreshed_at):  # It may have lain there for years.
        return record
    return refreshed(record, now, at=load.ended if load and load.id == work.id else now)


def attempt_failed(
    record: Record, now: datetime, *, work: Work, holder: str, error: str, last: bool
) -> Record:
    if not is_current(record, now, work=work, holder=holder):
        return released(record, holder)
    record = replace(record, work=replace(work, error=error), lease=None)
    return given_up(record, now) if last or len(work.attempts) >= MOST_ATTEMPTS else record


def given_up(record: Record, now: datetime) -> Record:
    if not record.work:
        return record
    attempts = len(record.work.attempts)
    error = record.work.error or "The call died. It may have run out of time or memory."
    summary = f"Given up after {attempts} attempts. {error}" if attempts > 1 else error
    result = Result(record.work.id, now, "unknown", summary, given_up=True)
    return replace(record, work=None, lease=None, result=result)


def probed(record: Record, now: datetime, *, available: bool | None, note: str = "") -> Record:
    """When a source comes back, work that was given up for want of it starts again."""
    if available and not record.available and not record.work and record.result and record.result.given_up:
        record = requested(record, now, id=f"recovery {now.isoformat()}")
    return replace(record, available=available, availability_note=note)
