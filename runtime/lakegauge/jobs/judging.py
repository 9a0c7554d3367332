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

NOTHING_NEW = "The load succeeded, but brought no rows"


def judge(attempt: Attempt) -> Verdict:
    """Gives the gravest verdict that this attempt reached."""
    loop, work = attempt.loop, attempt.work
    gauge = Gauge(loop, attempt.job.name)
    if overlapped := attempt.record.overlapped:
        gauge.history = gauge.archive.history.update(lambda history: history.without(overlapped))
    verdict = _judge_windows(attempt, gauge, gauge.calendar) if gauge.calendar else _judge_all(attempt, gauge)

    # An earlier attempt may have judged some of the windows, so the history has the last word.
    judged = [entry for entry in gauge.entries if entry.work == work.id]
    if judged:
        result = _result(attempt, gauge, judged)
    else:  # No window has a row.
        result = Result(work.id, loop.now(), verdict.status, verdict.summary, rows=0)
    changes = {entry.changed for entry in judged}

    def consequence(record: Record, now: datetime) -> Record:
        if changes - {False} and not _reported_load(attempt):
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
    windows, decisive = plan(calendar, known, _newest_window(gauge, calendar), after_load=bool(load))
    oldest = known[0].at if known else windows[-1]

    verdicts = []
    for start in windows:
        as_of = now if start == windows[-1] else calendar.end_of(start)
        verdict, entry = gauge.judge_window(calendar, start, as_of)
        before = gauge.entry_at(start)
        if not before and not entry.rows:  # A gap is for freshness to report, and is nothing to learn from.
            continue
        changed = _changed(attempt, entry, before) if known else None
        worse = before is not None and gravity(entry.status) > gravity(before.status)
        if start in decisive or worse or (changed and start >= oldest):
            entry = replace(entry, work=attempt.work.id, changed=changed)
            verdicts.append(verdict)
        elif before and before.partial == entry.partial:
            continue
        attempt.ensure_current()
        gauge.keep(entry, verdict)
    return max(reversed(verdicts), key=lambda each: gravity(each.status), default=verdict)


def _newest_window(gauge: Gauge, calendar: Calendar) -> datetime:
    """Rows dated in the future wait for their time, or one mistyped year would end all judging."""
    column, current = calendar.window.column, calendar.start_of(gauge.loop.now())
    last = gauge.entries[-1].at if gauge.entries else None
    unread = gauge.reader.within(column, last and calendar.bounds(last)[1], calendar.bounds(current)[1])
    extent = unread.extent(column)
    return calendar.start_of(extent[1]) if extent else last or current


def _changed(attempt: Attempt, entry: Entry, before: Entry | None) -> bool | None:
    if before and before.fingerprint == entry.fingerprint:
        return before.changed if before.work == attempt.work.id else False
    return True


def _reported_load(attempt: Attempt) -> Load | None:
    """The load under judgement, if someone said that it brought data."""
    load = attempt.record.load
    return load if load and load.id == attempt.work.id and load.brought_data else None


def _result(attempt: Attempt, gauge: Gauge, judged: list[Entry]) -> Result:
    gravest = max(reversed(judged), key=lambda entry: gravity(entry.status))
    status, summary, rows = gravest.status, gravest.summary, sum(entry.rows for entry in judged)
    if gauge.calendar and len(judged) > 1:
        summary = f"{gauge.calendar.label(gravest.at)}: {summary}"
    if status == "passed" and _brought_nothing(attempt, gauge.calendar, judged):
        status, summary, rows = "warning", NOTHING_NEW, 0
    report = gauge.archive.report_address(gravest)
    return Result(attempt.work.id, attempt.loop.now(), status, summary, rows, report)


def _brought_nothing(attempt: Attempt, calendar: Calendar | None, judged: list[Entry]) -> bool:
    """An empty load must not pass on the last window's merits. A rerun within one window may."""
    load, previous = _reported_load(attempt), attempt.work.previous_refresh
    if not (calendar and load and previous) or any(entry.changed is not False for entry in judged):
        return False
    return calendar.start_of(previous) < calendar.start_of(load.ended)
