"""Recording that loads began or ended. This is the quick path: it reads no data."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import partial

from lakegauge.jobs.datasets import DatasetJob
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.worker import start_if_new
from lakegauge.log import log
from lakegauge.spec.datasets import DEFAULT_QUIET, After
from lakegauge.status.events import load_began, load_ended, object_arrived, part_arrived
from lakegauge.status.loads import UNNAMED_RUN, Load
from lakegauge.status.record import DatasetRecord
from lakegauge.store.records import Transition


def datasets_after(loop: Loop, trigger: str, name: str) -> list[str]:
    datasets = loop.spec.datasets.items()
    return [dataset for dataset, declared in datasets if getattr(declared.after, trigger, None) == name]


def record_loads(loop: Loop, loads: Mapping[str, Load], run: str = UNNAMED_RUN) -> bool:
    """Record the end of each dataset's load, and tell whether every record has it."""
    unrecorded = set(loads)
    for name, load in loads.items():
        with loop.failures.isolated("record", name):
            monitored = bool(loop.dataset(name).monitor)
            newest = _change(
                loop, name, partial(load_ended, load=load, run=run, monitored=monitored)
            ).loads.newest
            unrecorded.remove(name)
            outcome = "recorded" if newest and newest.id == load.id else "outdated"
            log(outcome, subject=name, load=load.id, load_outcome=load.outcome)
    loop.review(feed for name in loads if (feed := loop.dataset(name).feed) and feed.startswith("pipeline "))
    loop.publish(loads)
    return not unrecorded


def record_beginning(loop: Loop, names: Iterable[str], run: str, at: datetime) -> None:
    monitored = [name for name in names if loop.dataset(name).monitor]
    for name in monitored:
        with loop.failures.isolated("record", name):
            _change(loop, name, partial(load_began, run=run, at=at))
            log("loading", subject=name)
    loop.publish(monitored)


def record_arrival(loop: Loop, name: str, after: After, at: datetime) -> None:
    """Record an object that is no marker. Most events of a burst end here after one read."""
    arrived = part_arrived if after.marker else partial(object_arrived, quiet=after.quiet or DEFAULT_QUIET)
    with loop.failures.isolated("record", name):
        record = loop.records.dataset(name).read()
        if arrived(record, loop.now(), at=at) != record:
            is_withdrawn = _change(loop, name, partial(arrived, at=at)).result != record.result
            log("arriving", subject=name)
            loop.publish([name] if is_withdrawn else [])


def _change(loop: Loop, name: str, transition: Transition[DatasetRecord]) -> DatasetRecord:
    job = DatasetJob(loop, name)
    record = job.stored.change(transition)
    start_if_new(job, record)
    return record
