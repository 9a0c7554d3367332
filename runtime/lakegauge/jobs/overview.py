"""Records and history as people read them."""

from typing import Any

from lakegauge.jobs.loop import Job, Loop
from lakegauge.jobs.publishing import Snapshot
from lakegauge.jobs.sweep import jobs_of
from lakegauge.status.alerts import job_conditions
from lakegauge.status.history import Entry
from lakegauge.status.labels import timestamp
from lakegauge.status.windows import Calendar


def statuses(loop: Loop) -> dict[str, dict[str, Any]]:
    """What the catalog should show for each dataset, and how each cache and lake last ran."""
    snapshot, found = Snapshot(loop), {}
    for job in jobs_of(loop):
        with loop.isolated("status", job):
            found[str(job)] = (
                _dataset(loop, job.name, snapshot) if job.kind == "dataset" else _feed(loop, job)
            )
    loop.failures += snapshot.damage.values()
    return found


def described(loop: Loop, name: str, entry: Entry) -> dict[str, Any]:
    calendar, archive = Calendar.of(loop.dataset(name)), loop.archive(name)
    return {
        "at": calendar.label(entry.at)
        if calendar and entry.calendar == calendar.name
        else timestamp(entry.at),
        "status": entry.status,
        "rows": entry.rows,
        "summary": entry.summary,
        "accepted": entry.accepted,
        "profile": archive.profile_address(entry),
        "report": archive.report_address(entry),
    }


def _dataset(loop: Loop, name: str, snapshot: Snapshot) -> dict[str, Any]:
    record = snapshot[name]
    return {
        "Catalog": loop.dataset(name).catalog,
        "Not Published": (record and record.catalog_note) or None,
        **snapshot.labels(name),
        "Not Reachable": (record and record.availability_note) or None,
    }


def _feed(loop: Loop, job: Job) -> dict[str, Any]:
    record = loop.read(job)
    last = job_conditions(record).get("Last Run")
    return {
        "Last Run": last.value if last else "Not Known",
        "Last Run At": record.result and timestamp(record.result.at),
        "Detail": last and last.detail,
        "Waiting": record.work and (record.work.error or "to be done"),
    }
