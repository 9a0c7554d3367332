"""The hourly sweep: it starts what is due or has died, and publishes whatever the catalog lacks."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from uuid import uuid4

from lakegauge.jobs.loop import Job, Loop
from lakegauge.jobs.news import start_if_new
from lakegauge.jobs.publishing import post_metrics, publish
from lakegauge.publish.log import log
from lakegauge.publish.metrics import Reading
from lakegauge.spec import Lake
from lakegauge.spec.wiring import SWEEP_METRIC
from lakegauge.status.record import Record, Work
from lakegauge.status.work import needs_worker, scheduled

_EACH_SWEEP = timedelta(0)


def sweep(loop: Loop) -> None:
    """Records come first, so that a catalog that is down delays no work and no alert."""
    records = {}
    for job in jobs_of(loop):
        with loop.isolated("sweep", job):
            record = loop.change(job, partial(_brought_up_to_date, loop=loop, job=job))
            if job.kind == "dataset":
                records[job.name] = record
            if needs_worker(record, loop.now()):
                loop.start(loop, job)
    post_metrics(loop, records, Reading(SWEEP_METRIC, 1))
    republish(loop)
    log("swept", datasets=len(records), failures=len(loop.failures))


def republish(loop: Loop) -> None:
    """Names are looked up afresh, since a harvest may have added, replaced or doubled objects."""
    if loop.services.catalog:
        loop.services.catalog.forget()
    publish(loop, loop.spec.datasets)


def renew_profiles(loop: Loop) -> None:
    """Once a day, since it reads them all."""
    if loop.now().hour == 0:
        for name in loop.spec.datasets:
            with loop.isolated("renew", name):
                loop.archive(name).renew()


def restart(loop: Loop, job: Job) -> None:
    """Whatever the schedule says, as when a deployment has changed a lake or its keys."""
    work = Work(uuid4().hex)
    start_if_new(loop, job, loop.change(loop.declared(job), lambda record, now: replace(record, work=work)))


def jobs_of(loop: Loop) -> Iterator[Job]:
    yield from (Job("dataset", name) for name in loop.spec.datasets)
    yield from (Job("cache", name) for name in loop.spec.caches)
    yield from (Job("lake", name) for name in loop.spec.lakes)


def _brought_up_to_date(record: Record, now: datetime, *, loop: Loop, job: Job) -> Record:
    declared = getattr(loop.spec, f"{job.kind}s")[job.name]
    if job.kind == "dataset" and not declared.monitor:
        return replace(record, work=None, result=None)
    every = declared.every
    if isinstance(declared, Lake):
        # ADW's own syncs are picked up, and a new key or grant is tried until it works.
        in_order = record.result and record.result.status == "passed"
        every = _EACH_SWEEP if declared.repeat_interval or not in_order else every
    return record if every is None else scheduled(record, now, every=every)
