"""A dataset's run or backfill: find the windows that are due, measure and judge them, keep the result."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import partial

from lakegauge.checks import Measurements, Verdict
from lakegauge.checks.storable import storable
from lakegauge.errors import LakegaugeError, SpecError
from lakegauge.gauging import MonitoredSource
from lakegauge.gauging.dry_run import script
from lakegauge.jobs.history import DatasetHistory, PastVerdict
from lakegauge.jobs.job import Attempt, OvertakenError
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.sources import DatasetSource
from lakegauge.reports import html
from lakegauge.spec import Monitor
from lakegauge.status.calendar import EARLIEST, Calendar
from lakegauge.status.history import History
from lakegauge.status.loads import Load
from lakegauge.status.record import DatasetRecord, Probe, Work, WorkResult
from lakegauge.status.runs import (
    faults_in,
    overlapped_if_loading,
    probed,
    reported_load,
    rows_found,
    summed_up,
    worst_entry,
)
from lakegauge.status.strays import AFTER_PLACEHOLDERS
from lakegauge.status.verdicts import Judge, JudgedLoad
from lakegauge.status.windows import (
    Reason,
    due_windows,
    unfilled_window,
    windows_to_backfill,
    windows_to_recount,
)

WINDOWS_PER_PASS = 128
"""Their profiles are all in memory at once."""


def run_dataset(loop: Loop, name: str, attempt: Attempt[DatasetRecord]) -> Verdict:
    """Gives the worst of the verdicts that make up the dataset's."""
    record, work, stored = attempt.record, attempt.work, DatasetHistory(loop, name)
    if overlapped := record.overlapped:
        stored.archive.history.update(lambda history: history.withdrawing(overlapped, loop.now()))
    source = DatasetSource(loop, name)
    if calendar := stored.calendar:
        source.include_outside_rows(calendar, loop.now())
    run = _Run(stored, source, attempt.ensure_current, work, reported_load(record, work))
    worst, verdicts = run.due_windows(calendar, record.loads.rows_came_at) if calendar else run.whole_table()

    history, changes = run.judge.history, run.judge.changes
    if history.last_verdict:
        result = summed_up(history, calendar, work.id, loop.now(), stored.archive.report_address)
        result = replace(result, faults=faults_in(verdicts))
    else:  # The table has no rows in any window.
        result = WorkResult(work.id, loop.now(), worst.status, worst.summary, rows=0)

    def consequence(record: DatasetRecord, now: datetime) -> DatasetRecord:
        if changes:
            newest, first_sight = history.newest_with_rows, True not in changes
            end = calendar.end_of(newest) if calendar and newest else None
            record = rows_found(record, now, work=work, first_sight=first_sight, newest_window_end=end)
        return probed(replace(record, overlapped=None, recap=stored.recap(history)), now, probe=Probe(True))

    try:
        attempt.finish(result, consequence)
    except OvertakenError:
        attempt.stored.change(partial(overlapped_if_loading, work=work))
        raise
    return worst


def backfill(loop: Loop, name: str, first: date, last: date | None) -> list[PastVerdict]:
    """Judge the windows from the one that holds `first` to the one that holds `last`, or to the present."""
    stored, record = DatasetHistory(loop, name), loop.records.dataset(name)
    if not (calendar := stored.calendar):
        raise SpecError(f"{name} has no windows to backfill. Give its monitor a `window`.")
    windows, newest_load = windows_to_backfill(calendar, first, last, loop.now()), record.read().loads.newest

    def ensure_no_load() -> None:
        if (latest := record.read()).loads.newest != newest_load or latest.is_loading(loop.now()):
            raise LakegaugeError(
                f"A load of {name} overlapped the backfill. Run it again when that has ended."
            )

    source, present_end = DatasetSource(loop, name), calendar.end_of(calendar.start_of(loop.now()))
    _, newest = source.windows_with_rows(calendar, windows[0], present_end)
    if newest in windows:
        source.include_outside_rows(calendar, loop.now())
    run = _Run(stored, source, ensure_no_load)
    judged = [each.at for each in run.windows(calendar, dict.fromkeys(windows, "rechecked"))]
    if not judged:
        raise LakegaugeError(f"{name} has no rows in that stretch. Check the dates, and the window's column.")
    stored.update_record(run.judge.history, verdict_too=False)
    return [stored.describe(run.judge.history.standing[start]) for start in judged]


def dry_run(loop: Loop, name: str) -> str:
    """The SQL that would measure the whole source, or its current window."""
    dataset = loop.dataset(name)
    if not isinstance(dataset.monitor, Monitor):
        return "-- It has no monitor with checks."
    source, calendar = DatasetSource(loop, name), Calendar.of(dataset)
    bounds = [calendar.bounds(calendar.start_of(loop.now()))] if calendar else []
    return script(MonitoredSource(dataset.monitor, source.reader, source.others, bounds), source.engine)


class _Run:
    """The steps of a run that do I/O. `status.windows` says what to read, and a `Judge` what follows."""

    def __init__(
        self,
        stored: DatasetHistory,
        source: DatasetSource,
        ensure_current: Callable[[], None],
        work: Work | None = None,
        load: Load | None = None,
    ) -> None:
        """`ensure_current` raises if a load has changed the data since it was read."""
        self.stored, self.loop, self.ensure_current = stored, stored.loop, ensure_current
        self.source, self.whole_history = source, stored.read()
        self.judge = judge_for(stored, self.whole_history, self.source, work, load)
        self.first_with_rows = next((at for at, it in self.judge.history.standing.items() if it.rows), None)

    def whole_table(self) -> tuple[Verdict, list[Verdict]]:
        measurements = self.source.measure()
        self.ensure_current()
        [judged] = self._keep([self.judge.whole_table(measurements)])
        return judged.verdict, [judged.verdict]

    def due_windows(self, calendar: Calendar, rows_came_at: datetime | None) -> tuple[Verdict, list[Verdict]]:
        """The worst of the verdicts that count, and all of them."""
        judge, source, known = self.judge, self.source, self.judge.history.newest_with_rows
        present = calendar.start_of(judge.now)
        # Rows dated in the future wait for their time, or one mistyped year would end all judging.
        first, newest = source.windows_with_rows(
            calendar, calendar.end_of(known) if known else EARLIEST, calendar.end_of(present)
        )
        if first and first < AFTER_PLACEHOLDERS:
            first = self._first_before(calendar, present)
        self.first_with_rows = self.first_with_rows or first
        counts = source.count_windows(calendar, windows_to_recount(calendar, judge.history))
        scheduled = bool(judge.work and judge.work.scheduled)
        due = due_windows(
            calendar, self.whole_history, judge.now, new_rows=newest, counts=counts, scheduled=scheduled
        )
        if not due:
            measured, undated = self._measure(calendar, [present])
            return judge.empty_table(measured[present], undated), []

        verdicts = {judged.at: judged.verdict for judged in self.windows(calendar, due)}
        empty_load = judge.load if not judge.changes else None
        if empty_load and (start := unfilled_window(calendar, judge.history, empty_load.ended, rows_came_at)):
            measured, _ = self._measure(calendar, [start])
            verdicts[start] = self._keep([judge.empty_load(calendar, start, measured[start])])[0].verdict

        entries = judge.history.last_verdict
        worst = worst_entry(entries).at
        note = f"This is the window {calendar.label(worst)}"
        note += f". {len(entries)} windows were judged, and none did worse." if len(entries) > 1 else "."
        note += "" if known else " To judge earlier ones, run with --from."
        waiting = (
            [f"Rows dated in the future, not judged yet: {source.future_rows:,}."]
            if source.future_rows
            else []
        )
        counted = [verdicts[entry.at] for entry in entries if entry.at in verdicts]
        return replace(verdicts[worst], notes=(note, *waiting, *verdicts[worst].notes)), counted

    def windows(self, calendar: Calendar, due: Mapping[datetime, Reason]) -> Iterator[JudgedLoad]:
        starts = list(due)
        for place in range(0, len(starts), WINDOWS_PER_PASS):
            measured, undated = self._measure(calendar, starts[place : place + WINDOWS_PER_PASS])
            first = self._first_window(calendar, measured)
            yield from self._keep(self.judge.windows(calendar, due, measured, undated, first))

    def _measure(
        self, calendar: Calendar, starts: list[datetime]
    ) -> tuple[dict[datetime, Measurements], Measurements | None]:
        ends = dict.fromkeys(map(calendar.label, (starts[0], starts[-1])))
        self.loop.progress(f"Reading {' to '.join(ends)}")
        measured = self.source.measure_windows(calendar, starts)
        self.ensure_current()
        return measured

    def _first_window(self, calendar: Calendar, measured: Mapping[datetime, Measurements]) -> datetime:
        """A window before the table's first rows is not missing: the table did not exist yet."""
        start = next(iter(measured))
        known = [self.first_with_rows, *(at for at, each in measured.items() if each.profile.rows)]
        first = min(filter(None, known), default=None)
        if not self.judge.work and (not first or first > start):
            first = self._first_before(calendar, start) or first
        self.first_with_rows = first
        return first or self.judge.now

    def _first_before(self, calendar: Calendar, end: datetime) -> datetime | None:
        """A row dated 1900 or 1970 does not show that the table existed then."""
        return self.source.windows_with_rows(calendar, min(AFTER_PLACEHOLDERS, end), end)[0]

    def _keep(self, loads: Iterable[JudgedLoad]) -> list[JudgedLoad]:
        stored, kept = self.stored, list(loads)
        for _, verdict, entry in kept:
            if entry:
                report = html.render(storable(verdict), f"{stored.name}, {stored.label(entry)}")
                stored.archive.write(entry, verdict.profile, report)
        stored.archive.append([each.entry for each in kept if each.entry])
        if lineage := self.loop.lineage:
            verdicts = [(each.verdict, stored.bounds(each.at)) for each in kept]
            lineage.add(stored.name, verdicts, self.loop.now())
        return kept


def judge_for(
    stored: DatasetHistory,
    history: History,
    source: DatasetSource,
    work: Work | None = None,
    load: Load | None = None,
) -> Judge:
    archive, digest, now = stored.archive, stored.dataset.monitor_digest, stored.loop.now()
    ours = stored.comparable(history)
    return Judge(
        source.monitor, digest, stored.calendar, ours, archive.profile, archive.key(), now, work, load
    )
