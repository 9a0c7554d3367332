"""Doing a job's work under its lease. The command and the function both come through here."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from math import isinf
from typing import Any
from uuid import uuid4

from lakegauge.deadline import seconds_left, time_limit
from lakegauge.errors import LakegaugeError
from lakegauge.jobs.job import Attempt, Job, OvertakenError, Report
from lakegauge.log import about_run, describe_error, log
from lakegauge.status.record import Lease
from lakegauge.status.work import LONGEST_LEASE, R, abandoned, attempt_failed, claimed, is_held_by, leased

RENEWAL_SECONDS = 60
_OPEN_ENDED_LEASE = timedelta(minutes=10)
_WINDING_UP_SECONDS = 30


def start(job: Job[Any, Any]) -> None:
    if job.loop.detach:
        job.loop.detach({"job": job.kind, "name": job.name})
    else:
        work_on(job)


def start_if_new(job: Job[R, Any], record: R) -> None:
    """Work that has failed before is left to the sweep, by when its cause may have passed."""
    now = job.loop.now()
    has_failed = record.work and record.work.attempts and not record.is_loading(now)
    if job.needs_worker(record, now) and not has_failed:
        with job.loop.failures.isolated("start", job.stored.subject):
            start(job)


def restart(job: Job[R, Any]) -> None:
    """Ask for work whatever the schedule says, as when a deployment has changed a lake or its keys."""
    start_if_new(job, job.stored.change(partial(job.requested, id=uuid4().hex)))


def work_on(job: Job[R, Any]) -> None:
    """Make one attempt at the work that is waiting, unless someone else has it."""
    lease, subject = _new_lease(job), job.stored.subject
    if job.await_load(lease):  # A fresh call then does the work, so that it has all of its time.
        log("waited", subject=subject)
    elif is_held_by(record := job.stored.change(partial(claimed, lease=lease)), lease.holder):
        with about_run(job.task_run(record)), job.loop.failures.isolated("work", subject):
            try:
                _attempt(job, record, lease, last=False)
            except OvertakenError:
                log("overtaken", subject=subject)
    else:
        log("idle", subject=subject)
    _follow_up(job)


def run_now(job: Job[R, Report], id: str | None = None) -> Report:
    """Do the work for someone who is waiting: take over any lease, and try just once."""
    lease = _new_lease(job)

    def taken_over(record: R, now: datetime) -> R:
        if record.is_loading(now):
            raise LakegaugeError(f"A load of {job.name} is under way. It will be judged when it has ended.")
        return claimed(job.requested(replace(record, lease=None), now, id or lease.holder), now, lease=lease)

    record = job.stored.change(taken_over)
    try:
        report = _attempt(job, record, lease, last=True)
    except Exception:
        _follow_up(job)
        raise
    _follow_up(job)
    return report


def _attempt(job: Job[R, Report], record: R, lease: Lease, last: bool) -> Report:
    assert record.work
    attempt = Attempt(job.stored, record, record.work, lease.holder)
    try:
        with _renewing(job, lease.holder), time_limit(_working_seconds()):
            return job.run(attempt)
    except (OvertakenError, KeyboardInterrupt):
        job.stored.change(partial(abandoned, holder=lease.holder))
        raise
    except Exception as error:
        work = replace(record.work, error=describe_error(error))
        with job.loop.failures.isolated("record", job.stored.subject):
            work = replace(work, cause=job.failed(attempt, error))
        job.stored.change(partial(attempt_failed, work=work, holder=lease.holder, last=last))
        raise


def _follow_up(job: Job[R, Any]) -> None:
    start_if_new(job, job.stored.read())
    job.publish()


def _new_lease(job: Job[Any, Any]) -> Lease:
    """A function's lease ends with its call. A command has no time limit, so it renews a short one."""
    length = (
        _OPEN_ENDED_LEASE if isinf(left := seconds_left()) else min(timedelta(seconds=left), LONGEST_LEASE)
    )
    return Lease(uuid4().hex, job.loop.now() + length)


@contextmanager
def _renewing(job: Job[R, Any], holder: str) -> Iterator[None]:
    done = threading.Event()

    def extended(record: R, now: datetime) -> R:
        lease = Lease(holder, now + _OPEN_ENDED_LEASE)
        return leased(record, now, lease=lease) if is_held_by(record, holder) else record

    def renew() -> None:
        while not done.wait(RENEWAL_SECONDS):
            with suppress(LakegaugeError):  # The lease outlasts several renewals, so the next one will do.
                job.stored.change(extended)

    if isinf(seconds_left()):
        threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _working_seconds() -> float:
    """Enough is kept back to cancel a query and to record why."""
    return max(seconds_left() - _WINDING_UP_SECONDS, seconds_left() / 2)
