"""Reading the status of a whole project."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from lakegauge.errors import SpecError, did_you_mean
from lakegauge.jobs.history import DatasetHistory
from lakegauge.jobs.loop import Loop
from lakegauge.status.overview import JobStatus, ProjectStatus
from lakegauge.store.records import Snapshot, StoredRecord


def project_status(loop: Loop, datasets: Sequence[str], *, failing: bool, owner: str | None) -> ProjectStatus:
    declared = {name: loop.dataset(name) for name in datasets or loop.spec.datasets}
    owners = {each.owner for each in loop.spec.datasets.values() if each.owner} | set(loop.spec.owners)
    if owner and owner not in owners:
        raise SpecError(f"The spec has no owner named {owner!r}.{did_you_mean(owner, owners)}")
    snapshot, found = Snapshot(loop.records), ProjectStatus(loop.now())
    for name in (name for name, each in declared.items() if owner in (None, each.owner)):
        with loop.failures.isolated("status", name):
            record = snapshot[name]
            if record and record.result and not record.recap.recent:  # Version 1 kept no recap.
                stored = DatasetHistory(loop, name)
                snapshot[name] = replace(record, recap=stored.recap(stored.archive.history.read()))
            if (status := snapshot.status(name)).is_failing or not failing:
                found.datasets[name] = status
    if not (datasets or owner):
        found.caches.update(_job_statuses(loop, loop.spec.caches, loop.records.cache, failing=failing))
        found.lakes.update(_job_statuses(loop, loop.spec.lakes, loop.records.lake, failing=failing))
    for damage in snapshot.damage:
        loop.failures.add("status", None, damage)
    return found


def _job_statuses(
    loop: Loop, names: Iterable[str], stored: Callable[[str], StoredRecord[Any]], *, failing: bool
) -> dict[str, JobStatus]:
    statuses = {}
    for name in names:
        with loop.failures.isolated("status", stored(name).subject):
            statuses[name] = JobStatus.of(stored(name).read())
    return {name: each for name, each in statuses.items() if each.last_run == "failed" or not failing}
