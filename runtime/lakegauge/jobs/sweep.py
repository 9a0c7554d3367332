"""The hourly sweep: start what is due or has died, probe each source, and publish whatever was missed."""

from collections import defaultdict
from functools import partial
from itertools import chain
from typing import Any

from lakegauge.deadline import ThreadPool
from lakegauge.jobs.datasets import DatasetJob
from lakegauge.jobs.feeds import CacheJob, LakeJob
from lakegauge.jobs.job import Job
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.worker import start, start_if_new
from lakegauge.log import log
from lakegauge.status.record import Probe
from lakegauge.status.runs import probed

JOB_TYPES: dict[str, type[Job[Any, Any]]] = {each.kind: each for each in (DatasetJob, CacheJob, LakeJob)}

_PROBES_AT_ONCE = 8


def sweep(loop: Loop) -> None:
    """Records come first, so that a publisher that is down delays no work."""
    for kind, job_type in JOB_TYPES.items():
        for job in (job_type(loop, name) for name in getattr(loop.spec, f"{kind}s")):
            with loop.failures.isolated("sweep", job.stored.subject):
                if job.needs_worker(job.stored.change(job.swept), loop.now()):
                    start(job)
    loop.review(f"pipeline {name}" for name in loop.spec.pipelines)
    loop.review(f"warehouse {name}" for name in loop.spec.warehouses)
    for publisher in loop.publishers:
        with loop.failures.isolated("publish"):
            publisher.sweep()
    log("swept", datasets=len(loop.spec.datasets), failures=len(loop.failures))


def probe_sources(loop: Loop) -> None:
    queues = _probe_queues(loop)
    changed = []
    with loop.warehouses.reusing_sessions(), ThreadPool(_PROBES_AT_ONCE) as pool:
        for job, probe in chain.from_iterable(pool.map(_probe_in_turn, queues)):
            with loop.failures.isolated("probe", job.name):
                if job.stored.read().probe != probe:
                    start_if_new(job, job.stored.change(partial(probed, probe=probe)))
                    log("probed", subject=job.name, available=probe.available, reason=probe.note)
                    changed.append(job.name)
    loop.review(loop.dataset(name).source_subject for name in changed)
    loop.publish(changed)


def _probe_queues(loop: Loop) -> list[list[DatasetJob]]:
    """The datasets of one warehouse share a queue, and so a login."""
    queues: dict[tuple[str, str], list[DatasetJob]] = defaultdict(list)
    now = loop.now()
    for name, dataset in loop.spec.datasets.items():
        warehouse = dataset.source_warehouse
        if dataset.monitor and (not warehouse or loop.spec.warehouses[warehouse].is_probed_at(now)):
            queues[("warehouse", warehouse) if warehouse else ("dataset", name)].append(
                DatasetJob(loop, name)
            )
    return list(queues.values())


def _probe_in_turn(queue: list[DatasetJob]) -> list[tuple[DatasetJob, Probe]]:
    """Once the warehouse itself is at fault, the other datasets need not wait to hear the same."""
    probes: list[Probe] = []
    for job in queue:
        probes.append(probes[-1] if probes and probes[-1].cause else job.probe())
    return list(zip(queue, probes, strict=True))


def renew_profiles(loop: Loop) -> None:
    """Once a day, since it reads them all."""
    if loop.now().hour == 0:
        for name in loop.spec.datasets:
            with loop.failures.isolated("renew", name):
                loop.archive(name).renew()
