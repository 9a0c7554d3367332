"""A dataset's work: judge what is new, add it to the history, and record the verdict."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from lakegauge.checks import PastLoad, Verdict
from lakegauge.checks.verdict import gravity
from lakegauge.jobs.attempt import Attempt
from lakegauge.jobs.gauge import Gauge, entry_for, fingerprint
from lakegauge.metrics import Profile
from lakegauge.status.history import Entry
from lakegauge.status.record import Load, Record, Result
from lakegauge.status.windows import Calendar, plan
from lakegauge.status.work import data_changed, probed


def judge(attempt: Attempt) -> Verdict:
    """Gives the gravest verdict that this attempt reached."""
    work, load = attempt.work, _reported_load(attempt)
    gauge = Gauge(attempt.loop, attempt.job.name)
    if overlapped := attempt.record.overlapped:
        gauge.history = gauge.archive.history.update(lambda history: history.without(overlapped))
    verdict = _judge_windows(attempt, gauge, gauge.calendar) if gauge.calendar else _judge_all(attempt, gauge)

    # An earlier attempt may have judged some of the windows, so the history has the last word.
    judged = [entry for entry in gauge.entries if entry.work == work.id]
    changes = {entry.changed for entry in judged} - {False}
    result = _result(attempt, gauge, judged, verdict)
    if judged and not changes and (empty := _judge_empty_load(attempt, gauge, result)):
        verdict, result = empty

    def consequence(record: Record, now: datetime) -> Record:
        if changes:
            record = replace(record, rows_came_at=load.ended if load else now)
        if changes and not load:
            record = data_changed(record, now, work=work, first_sight=True not in changes)
        return probed(record, now, available=True)

    attempt.finish(result, consequence)
    return verdict


def _judge_all(attempt: Attempt, gauge: Gauge) -> Verdict:
    load = _reported_load(attempt)
    now = load.ended if load else attempt.loop.now()
    last = gauge.entries[-1] if gauge.entries else None

    def place_of(profile: Profile) -> datetime:
        """A retry, or a second look at the same data, takes the first one's place in the history."""
        if last and not load and (last.work == attempt.work.id or last.fingerprint == fingerprint(profile)):
            return last.at
        return now

    def past(profile: Profile) -> tuple[Sequence[PastLoad], datetime]:
        at = place_of(profile)
        return gauge.archive.past_loads([entry for entry in gauge.entries if entry.at < at]), at

    verdict = gauge.judge_all(past, now)
    entry = entry_for(verdict, place_of(verdict.profile))
    attempt.ensure_current()
    changed = _changed(attempt, entry, last) if last else None
    gauge.keep(replace(entry, work=attempt.work.id, changed=changed), verdict)
    return verdict


def _judge_windows(attempt: Attempt, gauge: Gauge, calendar: Calendar) -> Verdict:
    load, known = _reported_load(attempt), gauge.entries
    now = load.ended if load else attempt.loop.now()
    newest = _newest_window(gauge, calendar)
    is_open = attempt.loop.now() < calendar.end_of(newest)
    windows, decisive = plan(calendar, known, newest, is_open=is_open)
    oldest = known[0].at if known else windows[-1]

    verdicts: dict[str, Verdict] = {}
    for start in windows:
        as_of = now if start == windows[-1] else calendar.end_of(start)
        is_the_whole_load = not verdicts and not attempt.work.scheduled
        verdict, entry = gauge.judge_window(calendar, start, as_of, must_be_full=is_the_whole_load)
        before = gauge.entry_at(start)
        if not before and not entry.rows:  # A gap is for freshness to report, and is nothing to learn from.
            continue
        changed = _changed(attempt, entry, before) if known else None
        worse = before is not None and gravity(entry.status) > gravity(before.status)
        if start in decisive or worse or (changed and start >= oldest):
            entry = replace(entry, work=attempt.work.id, changed=changed)
            verdicts[calendar.label(start)] = verdict
        elif before and before.partial == entry.partial:
            continue
        attempt.ensure_current()
        gauge.keep(entry, verdict)
    return _gravest(verdicts, first_run=not known) if verdicts else verdict


def _gravest(verdicts: dict[str, Verdict], *, first_run: bool) -> Verdict:
    label = max(reversed(verdicts), key=lambda label: gravity(verdicts[label].status))
    among = f", the worst of {len(verdicts)} that were judged" if len(verdicts) > 1 else ""
    advice = " To judge earlier ones, run with --from." if first_run else ""
    return replace(
        verdicts[label], notes=(f"This is the window {label}{among}.{advice}", *verdicts[label].notes)
    )


def _newest_window(gauge: Gauge, calendar: Calendar) -> datetime:
    """Rows dated in the future wait for their time, or one mistyped year would end all judging."""
    column, current = calendar.window.column, calendar.start_of(gauge.loop.now())
    last = gauge.entries[-1].at if gauge.entries else None
    unread = gauge.reader.within(column, last and calendar.bounds(last)[1], calendar.bounds(current)[1])
    extent = unread.extent(column)
    return calendar.start_of(extent[1]) if extent else last or current


def _changed(attempt: Attempt, entry: Entry, before: Entry | None) -> bool | None:
    if not before or before.fingerprint != entry.fingerprint:
        return True
    if not before.work:  # Only a backfill has seen these rows, so this load may have brought them.
        return None
    return before.changed if before.work == attempt.work.id else False


def _reported_load(attempt: Attempt) -> Load | None:
    """The load under judgement, if someone said that it brought data."""
    load = attempt.record.load
    return load if load and load.id == attempt.work.id and load.brought_data else None


def _result(attempt: Attempt, gauge: Gauge, judged: list[Entry], verdict: Verdict) -> Result:
    work, now = attempt.work.id, attempt.loop.now()
    if not judged:  # No window has a row.
        return Result(work, now, verdict.status, verdict.summary, rows=0)
    gravest = max(reversed(judged), key=lambda entry: gravity(entry.status))
    summary, rows = gravest.summary, sum(entry.rows for entry in judged)
    if gauge.calendar and len(judged) > 1:
        summary = f"{gauge.calendar.label(gravest.at)}: {summary}"
    return Result(work, now, gravest.status, summary, rows, gauge.archive.report_address(gravest))


def _judge_empty_load(attempt: Attempt, gauge: Gauge, so_far: Result) -> tuple[Verdict, Result] | None:
    """A load that changed nothing is judged by the window that it left empty, if that is worse.

    It is spared if rows came within the same window of the clock, as when a good load is repeated.
    """
    calendar, load, came_at = gauge.calendar, _reported_load(attempt), attempt.record.rows_came_at
    if not (calendar and load and came_at) or calendar.start_of(came_at) >= calendar.start_of(load.ended):
        return None
    last = gauge.entries[-1].at
    verdict, _ = gauge.judge_window(calendar, calendar.end_of(last), load.ended, must_be_full=True)
    if gravity(verdict.status) <= gravity(so_far.status):
        return None
    summary = f"The load succeeded, but brought no rows. The newest are of {calendar.label(last)}"
    return verdict, Result(so_far.work, so_far.at, verdict.status, summary, rows=0)
