"""How work is asked for, leased, finished and given up.

A write that timed out may have taken effect, so each of these changes nothing the second time.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import TypeVar

from lakegauge.status.record import Lease, Record, Work, WorkResult
from lakegauge.status.times import CLOCK_SKEW, plausible

R = TypeVar("R", bound=Record)

MOST_ATTEMPTS = 3
LONGEST_LEASE = timedelta(hours=1)
SWEEP_JITTER = timedelta(minutes=10)
"""Sweeps are not exactly an hour apart, and hourly work must not skip every other one."""


def is_leased(record: Record, now: datetime) -> bool:
    return record.lease is not None and now < record.lease.until <= now + LONGEST_LEASE + CLOCK_SKEW


def is_held_by(record: Record, holder: str) -> bool:
    return record.lease is not None and record.lease.holder == holder


def needs_worker(record: Record, now: datetime) -> bool:
    return bool(record.work) and not record.is_loading(now) and not is_leased(record, now)


def is_current(record: Record, now: datetime, *, work: Work, holder: str) -> bool:
    """Whether what this attempt has read still describes the data."""
    wanted = record.work is not None and record.work.id == work.id
    return wanted and is_held_by(record, holder) and not record.is_loading(now)


def scheduled(record: R, now: datetime, *, every: timedelta | None) -> R:
    last = plausible(record.last_scheduled, now)
    if every is None or record.work or (last and now - last < every - SWEEP_JITTER):
        return record
    return replace(record, work=Work(f"schedule {now.isoformat()}", scheduled=True), last_scheduled=now)


def requested(record: R, id: str) -> R:
    return replace(record, work=Work(id))


def leased(record: R, now: datetime, *, lease: Lease) -> R:
    """Take the lease if it is free, or extend it if it is ours."""
    is_ours_to_take = is_held_by(record, lease.holder) or not is_leased(record, now)
    return replace(record, lease=lease) if is_ours_to_take else record


def claimed(record: R, now: datetime, *, lease: Lease) -> R:
    """Begin an attempt, if there is work that no one else holds."""
    if not (record.work and needs_worker(record, now)):
        return record
    if len(record.work.attempts) >= MOST_ATTEMPTS:
        return _given_up(record, now, record.work)
    work = replace(record.work, attempts=(*record.work.attempts, lease.holder), error=None, cause=None)
    return replace(record, work=work, lease=lease)


def released(record: R, now: datetime, *, holder: str) -> R:
    return replace(record, lease=None) if is_held_by(record, holder) else record


def abandoned(record: R, now: datetime, *, holder: str) -> R:
    """Stop through no fault of the work, so the attempt does not count."""
    if record.work:
        attempts = tuple(each for each in record.work.attempts if each != holder)
        record = replace(record, work=replace(record.work, attempts=attempts))
    return released(record, now, holder=holder)


def finished(record: R, now: datetime, *, work: Work, holder: str, result: WorkResult) -> R:
    if is_current(record, now, work=work, holder=holder):
        return replace(record, work=None, lease=None, result=result)
    return abandoned(record, now, holder=holder)


def attempt_failed(record: R, now: datetime, *, work: Work, holder: str, last: bool) -> R:
    """`work` has the error. It is given up after its `last` attempt, or after too many."""
    if not is_current(record, now, work=work, holder=holder):
        return released(record, now, holder=holder)
    if last or len(work.attempts) >= MOST_ATTEMPTS:
        return _given_up(record, now, work)
    return replace(record, work=work, lease=None)


def _given_up(record: R, now: datetime, work: Work) -> R:
    error = work.error or "The call died. It may have run out of time or memory."
    summary = f"Given up after {len(work.attempts)} attempts. {error}" if len(work.attempts) > 1 else error
    result = WorkResult(work.id, now, "unknown", summary, given_up=True, cause=work.cause)
    return replace(record, work=None, lease=None, result=result)
