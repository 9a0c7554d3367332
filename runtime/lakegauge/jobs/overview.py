"""Reading the status of a whole project."""

from collections.abc import Sequence
from dataclasses import replace

from lakegauge.errors import SpecError, did_you_mean
from lakegauge.jobs.history import DatasetHistory
from lakegauge.jobs.loop import Loop
from lakegauge.status.overview import JobStatus, ProjectStatus
from lakegauge.store.records import Snapshot


def project_status(loop: Loop, datasets: Sequence[str], *, failing: bool, owner: str | None) -> ProjectStatus:
    declared = {name: loop.dataset(name) for name in datasets or loop.spec.datasets}
    owners = {each.owner for each in loop.spec.datasets.values() if each.owner} | set(loop.spec.owners)
    if owner and owner not in owners:
        raise SpecError(f"The spec has no owner named {owner!r}.{did_you_mean(owner, owners)}")
    snapshot, found = Snapshot(loop.records), ProjectStatus(loop.now())
    for name in (name for name, each in declared.items() if owner in (None, each.owner)):
        with loop.failures.isolated("status", name):
            if (
                (record := snapshot[name]) and record.result and not record.recap.recent
            ):  # As version 1 left it.
                past = DatasetHistory(loop, name)
                snapshot[name] = replace(record, recap=past.recap(past.archive.history.read()))
            if (status := snapshot.status(name)).is_failing or not failing:
                found.datasets[name] = status
    feeds = {} if datasets or owner else {"cache": found.caches, "lake": found.lakes}
    for kind, statuses in feeds.items():
        for name in getattr(loop.spec, f"{kind}s"):
            with loop.failures.isolated("status", f"{kind} {name}"):
                if (
                    job := JobStatus.of(getattr(loop.records, kind)(name).read())
                ).last_run == "failed" or not failing:
                    statuses[name] = job
    for damage in snapshot.damage:
        loop.failures.add("status", None, damage)
    return found
