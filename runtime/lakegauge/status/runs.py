"""What a run, or a probe of the source, changes in a dataset's record."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from lakegauge.checks.verdict import Finding, Verdict, severity
from lakegauge.status.calendar import Calendar
from lakegauge.status.history import LISTED_INCIDENTS, Entry, History
from lakegauge.status.loads import Load
from lakegauge.status.record import BriefVerdict, DatasetRecord, Probe, Recap, Work, WorkResult

RECENT_VERDICTS = 30
_MOST_FAULTS = 50


def run_requested(record: DatasetRecord, id: str) -> DatasetRecord:
    """Ask for a run. If the last load has no verdict yet, the run is that load's."""
    load, unjudged = record.loads.newest, record.result is None or record.result.given_up
    return replace(record, work=Work(load.id if load and load.outcome == "success" and unjudged else id))


def reported_load(record: DatasetRecord, work: Work) -> Load | None:
    """The load that this work judges, if its pipeline said that it brought data."""
    load = record.loads.newest
    return load if load and load.id == work.id and load.brought_data else None


def rows_found(
    record: DatasetRecord, now: datetime, *, work: Work, first_sight: bool, newest_window_end: datetime | None
) -> DatasetRecord:
    """A run found rows that no run had seen. If nobody reported their load, this is the only sign of it."""
    if reported := reported_load(record, work):
        return replace(record, loads=replace(record.loads, rows_came_at=reported.ended))
    loads, load = replace(record.loads, rows_came_at=now), record.loads.newest
    # Rows may be what a failed load left behind. At first sight, they may have lain there for years.
    if (load and load.outcome == "failure") or (first_sight and (work.scheduled or loads.refreshed_at)):
        return replace(record, loads=loads)
    at = load.ended if load and load.id == work.id else now
    if newest_window_end and not record.loads.rows_came_at:
        at = min(at, newest_window_end)
    return replace(record, loads=loads.refreshed(at, now))


def overlapped_if_loading(record: DatasetRecord, now: datetime, *, work: Work) -> DatasetRecord:
    """If a load began during this work, the next run withdraws what it added to the history."""
    return replace(record, overlapped=work.id) if record.is_loading(now) else record


def probed(record: DatasetRecord, now: datetime, *, probe: Probe) -> DatasetRecord:
    """When a source comes back, a run that was given up for want of it starts again."""
    given_up = record.result and record.result.given_up and not record.work
    if probe.available and not record.probe.available and given_up:
        record = run_requested(record, f"recovery {now.isoformat()}")
    return replace(record, probe=probe)


def summed_up(
    history: History, calendar: Calendar | None, work: str, now: datetime, report: Callable[[Entry], str]
) -> WorkResult:
    """The dataset's verdict: the worst of the entries that make it up, and of equals the newest."""
    entries = history.last_verdict
    worst = worst_entry(entries)
    window = f"{calendar.label(worst.at)}: " if calendar and len(entries) > 1 else ""
    rows = sum(entry.rows for entry in entries)
    return WorkResult(work, now, worst.status, window + worst.summary, rows, report(worst))


def faults_in(verdicts: Iterable[Verdict]) -> tuple[tuple[str, ...], ...]:
    """The names under which each finding can be muted. None are given if there are too many to mute."""
    faults = {_names_of(finding) for verdict in verdicts for finding in verdict.findings}
    return tuple(sorted(faults)) if len(faults) <= _MOST_FAULTS else ()


def _names_of(finding: Finding) -> tuple[str, ...]:
    names = finding.title, finding.title.partition(" (")[0], finding.check.partition(" (")[0], finding.column
    return tuple(dict.fromkeys(name.casefold() for name in names if name))


def worst_entry(entries: Sequence[Entry]) -> Entry:
    return max(reversed(entries), key=lambda entry: severity(entry.status))


def recap_of(history: History, brief: Callable[[Entry], BriefVerdict]) -> Recap:
    recent, incidents = list(history.standing.values())[-RECENT_VERDICTS:], history.incidents
    return Recap(
        tuple(replace(brief(entry), summary="") for entry in recent),
        tuple(map(brief, incidents[-LISTED_INCIDENTS:])),
        len(incidents),
    )
