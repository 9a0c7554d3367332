"""Recording what was heard about loads. This is the quick path: it reads no data."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import partial

from lakegauge.jobs.loop import Job, Loop, Transition
from lakegauge.jobs.publishing import publish
from lakegauge.publish.log import log
from lakegauge.spec.datasets import DEFAULT_QUIET, After
from lakegauge.status.loads import UNNAMED_RUN, load_began, load_ended, object_arrived, part_arrived
from lakegauge.status.record import Load, Record
from lakegauge.status.work import needs_worker


def datasets_after(loop: Loop, trigger: str, name: str) -> list[str]:
    return [
        dataset
        for dataset, declared in loop.spec.datasets.items()
        if declared.after and getattr(declared.after, trigger) == name
    ]


def record_loads(loop: Loop, loads: Mapping[str, Load], run: str = UNNAMED_RUN) -> bool:
    """The end of a load, by dataset. Tells whether every record has it."""
    unrecorded = set(loads)
    for name, load in loads.items():
        with loop.isolated("record", name):
            ended = partial(load_ended, load=load, run=run, judge=bool(loop.dataset(name).monitor))
            record = _change(loop, name, ended)
            unrecorded.remove(name)
            newest = record.load and record.load.id == load.id
            log("recorded" if newest else "outdated", subject=name, load=load.id, load_outcome=load.outcome)
    publish(loop, loads)
    return not unrecorded


def record_beginning(loop: Loop, names: Iterable[str], run: str, at: datetime) -> None:
    gauged = [name for name in names if loop.dataset(name).monitor]
    for name in gauged:
        with loop.isolated("record", name):
            _change(loop, name, partial(load_began, run=run, at=at))
            log("loading", subject=name, run=run)
    publish(loop, gauged)


def record_arrival(loop: Loop, name: str, after: After, at: datetime) -> None:
    """Of an object that is no marker. Most events of a burst end here after one read."""
    arrived = part_arrived if after.marker else partial(object_arrived, quiet=after.quiet or DEFAULT_QUIET)
    with loop.isolated("record", name):
        record = loop.read(Job("dataset", name))
        if arrived(record, loop.now(), at=at) != record:
            withdrawn = _change(loop, name, partial(arrived, at=at)).result != record.result
            log("arriving", subject=name)
            if withdrawn:
                publish(loop, [name])


def start_if_new(loop: Loop, job: Job, record: Record) -> None:
    """Work that has been tried before is left to the sweep, by when its cause may have passed."""
    tried = record.work and record.work.attempts and not record.arrivals
    if needs_worker(record, loop.now()) and not tried:
        with loop.isolated("start", job):
            loop.start(loop, job)


def _change(loop: Loop, name: str, transition: Transition) -> Record:
    job = Job("dataset", name)
    record = loop.change(job, transition)
    start_if_new(loop, job, record)
    return record
