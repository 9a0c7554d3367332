"""Records and history as people read them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from lakegauge.errors import SpecError
from lakegauge.jobs.loop import Job, Loop
from lakegauge.jobs.publishing import Snapshot
from lakegauge.jobs.sweep import jobs_of
from lakegauge.spec.properties import (
    AVAILABILITY,
    FRESHNESS,
    NOT_KNOWN,
    QUALITY,
    QUALITY_DETAIL,
    REFRESH,
    REFRESHED_AT,
)
from lakegauge.status.alerts import job_conditions
from lakegauge.status.history import Entry
from lakegauge.status.labels import REPORT_LEAD, timestamp
from lakegauge.status.record import Record
from lakegauge.status.windows import Calendar

if TYPE_CHECKING:
    from lakegauge.metrics import Profile


def statuses(loop: Loop) -> dict[str, dict[str, dict[str, Any]]]:
    """What the catalog should show for each dataset, and how each cache and lake last ran."""
    snapshot = Snapshot(loop)
    found: dict[str, dict[str, dict[str, Any]]] = {"datasets": {}, "caches": {}, "lakes": {}}
    for job in jobs_of(loop):
        with loop.isolated("status", job):
            found[f"{job.kind}s"][job.name] = (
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


def windows_profile(loop: Loop, name: str, entries: Sequence[Entry]) -> Profile:
    """The profile of all the rows in these windows, without reading one."""
    calendar = Calendar.of(loop.dataset(name))
    if not calendar:
        raise SpecError(f"{name} has no windows to add up: each of its profiles is of the whole table.")
    if not (windows := [entry for entry in entries if entry.calendar == calendar.name]):
        raise SpecError(f"{name} has no windows to add up yet. Backfill some with `lakegauge run --from`.")
    return loop.archive(name).total(windows)


def _dataset(loop: Loop, name: str, snapshot: Snapshot) -> dict[str, Any]:
    record, shown = snapshot[name] or Record(), snapshot.labels(name)
    refreshed_at, detail = shown[REFRESHED_AT.name], shown[QUALITY_DETAIL.name]
    return {
        "catalog": loop.dataset(name).catalog,
        "not_published": record.catalog_note or None,
        "refresh": shown[REFRESH.name],
        "refreshed_at": None if refreshed_at == NOT_KNOWN else refreshed_at,
        "availability": shown[AVAILABILITY.name],
        "not_reachable": record.availability_note or None,
        "freshness": shown[FRESHNESS.name],
        "quality": shown[QUALITY.name],
        "detail": None if detail == NOT_KNOWN else detail.partition(REPORT_LEAD)[0],
        "report": detail.partition(REPORT_LEAD)[2] or None,
        "properties": {key: shown[key] for key in loop.spec.properties if key in shown},
    }


def _feed(loop: Loop, job: Job) -> dict[str, Any]:
    record = loop.read(job)
    last = job_conditions(record).get("Last Run")
    return {
        "last_run": last.value if last else NOT_KNOWN,
        "last_run_at": record.result and timestamp(record.result.at),
        "detail": last and last.detail,
        "waiting": record.work and (record.work.error or "to be done"),
    }
