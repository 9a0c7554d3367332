"""From a run's measurements to the entries that it adds to the history."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from lakegauge.checks import Context, Measurements, PastLoad, Status, Verdict, judge
from lakegauge.checks.history import worth_reading
from lakegauge.checks.verdict import severity
from lakegauge.errors import FormatError
from lakegauge.metrics import Profile
from lakegauge.spec import InsightsMonitor, Monitor
from lakegauge.status.calendar import Calendar
from lakegauge.status.fingerprints import fingerprint
from lakegauge.status.history import Entry, History
from lakegauge.status.loads import Load
from lakegauge.status.record import Work
from lakegauge.status.windows import Reason, comparable, is_usually_empty


class JudgedLoad(NamedTuple):
    at: datetime
    verdict: Verdict
    entry: Entry | None
    """None if the history already says the same."""


@dataclass
class Judge:
    """Judges one run's loads, oldest first, so that each is compared with those before it."""

    monitor: Monitor | InsightsMonitor
    monitor_digest: str | None
    calendar: Calendar | None
    history: History
    """It grows with each load that is judged."""
    stored_profile: Callable[[Entry], Profile | None]
    key: bytes
    now: datetime
    work: Work | None = None
    """None in a backfill."""
    load: Load | None = None
    """The load that was reported, if this run judges one."""

    def __post_init__(self) -> None:
        self._loaded_at = self.load.ended if self.load else self.now
        self._is_first_run, self._has_counted = not self.history.standing, False
        self._profiles: dict[datetime, Profile | None] = {}

    @property
    def changes(self) -> set[bool | None]:
        """The `changed` of each entry that shows new rows. An earlier attempt may have made some of them.

        Rows that went from an old window are no sign of a load that nobody reported.
        """
        ours = (entry for entry in self.history.entries if self.work and entry.work == self.work.id)
        signs = (entry for entry in ours if self.load or not self.history.has_shrunk(entry.at))
        return {entry.changed for entry in signs if entry.changed is not False}

    def whole_table(self, measurements: Measurements) -> JudgedLoad:
        """A second look at the same rows is no new load, so it keeps the first one's time."""
        last, at = next(reversed(self.history.standing.values()), None), self._loaded_at
        if last and not self.load:
            is_ours = last.work == (self.work and self.work.id)
            if is_ours or last.fingerprint == fingerprint(measurements, self.key, last):
                at = last.at
        reason: Reason = "repeated" if at in self.history.standing else "new"
        return self._judge(measurements, Context(self._loaded_at, at=at), reason, before=last)

    def windows(
        self,
        calendar: Calendar,
        due: Mapping[datetime, Reason],
        measured: Mapping[datetime, Measurements],
        undated: Measurements | None,
        first: datetime,
    ) -> Iterator[JudgedLoad]:
        """`first` is the table's first window with rows. Rows with no time go with the newest window."""
        rows = {at: entry.rows for at, entry in self.history.standing.items()}
        rows |= {at: each.profile.rows for at, each in measured.items()}
        closed = {at: count for at, count in rows.items() if first <= at < calendar.start_of(self.now)}
        newest = max(due, key=lambda at: (rows.get(at) != 0, at))
        for start, measurements in measured.items():
            before, is_open = self.history.standing.get(start), self.now < calendar.end_of(start)
            is_expected = calendar.expects(start)
            if not rows[start] and not before and not (start in closed and is_expected):
                continue
            # An open window may still get more rows, unless it is all that a load brought.
            may_fill = is_open and (self._has_counted or not self.work or self.work.scheduled)
            context = Context(
                self._loaded_at if start == newest and self.work else min(calendar.end_of(start), self.now),
                at=start.astimezone(calendar.zone),
                partial=is_open,
                waive_minimums=may_fill or not is_expected,
                if_empty="failed" if rows[start] else self._if_empty(calendar, start, closed),
                undated=undated if start == newest else None,
            )
            yield self._judge(measurements, context, due[start], before)

    def empty_load(self, calendar: Calendar, start: datetime, measurements: Measurements) -> JudgedLoad:
        """A load reported success and changed nothing. `start` is the window that it should have filled."""
        newest, is_open = self.history.newest_with_rows or start, self.now < calendar.end_of(start)
        context = Context(self._loaded_at, at=start.astimezone(calendar.zone), partial=is_open)
        fault = f"The load succeeded, but brought no rows. The newest are of {calendar.label(newest)}"
        return self._judge(measurements, context, "new", self.history.standing.get(start), fault)

    def empty_table(self, measurements: Measurements, undated: Measurements | None) -> Verdict:
        """No window has rows, so there is none to add to the history."""
        return judge(self.monitor, measurements, Context(self.now, undated=undated, redact=True))

    def _if_empty(self, calendar: Calendar, start: datetime, closed: Mapping[datetime, int]) -> Status:
        for earlier in self.history.by_time.get(start, []):
            if earlier.rows or (earlier.status == "failed" and earlier.monitor == self.monitor_digest):
                return "failed"  # Its rows were deleted, or a load should have brought them.
        is_holiday = isinstance(self.monitor, Monitor) and self.monitor.is_holiday(
            start.astimezone(calendar.zone)
        )
        may_be_empty = is_holiday or is_usually_empty(calendar, closed, start) or not calendar.expects(start)
        return "passed" if may_be_empty else "warning"

    def _judge(
        self,
        measurements: Measurements,
        context: Context,
        reason: Reason,
        before: Entry | None,
        summary_of_fault: str = "",
    ) -> JudgedLoad:
        assert context.at
        at = context.at.astimezone(UTC)
        past, notes = self._past_loads(at)
        verdict = judge(self.monitor, measurements, replace(context, history=past, redact=True, key=self.key))
        verdict = replace(verdict, notes=(*verdict.notes, *notes))
        digest, accepted = fingerprint(measurements, self.key, before), verdict.accepted()
        # What a person decided holds for as long as the rows stay the same.
        decision = before.decision if before and before.fingerprint == digest else None
        verdict = accepted if decision and decision.kind == "accepted" else verdict
        entry = Entry(
            at,
            verdict.status,
            summary_of_fault if summary_of_fault and verdict.findings else verdict.summary,
            verdict.profile.rows,
            digest,
            calendar=self.calendar.name if self.calendar else None,
            partial=context.partial,
            judged_at=self.now,
            monitor=self.monitor_digest,
            revision=self.history.next_revision(at),
            if_accepted=None if accepted.summary == verdict.summary else (accepted.status, accepted.summary),
            decision=decision,
            at_fault=verdict.at_fault or None,
        )
        changed = self._changed(entry, before)
        worse = before is not None and severity(entry.status) > severity(before.status)
        is_late_data = changed and at >= next(iter(self.history.standing), at)
        if self.work and (reason != "rechecked" or worse or is_late_data):
            entry = replace(entry, work=self.work.id, changed=changed)
            self._has_counted = True
        if not (self.work and reason == "new") and before and _says_the_same(entry, before):
            return JudgedLoad(at, verdict, None)
        self.history, self._profiles[at] = self.history.appending([entry]), verdict.profile
        return JudgedLoad(at, verdict, entry)

    def _changed(self, entry: Entry, before: Entry | None) -> bool | None:
        if self._is_first_run:
            return None if entry.rows else False
        if not before:
            return entry.rows > 0
        if before.fingerprint != entry.fingerprint:
            return bool(entry.rows or before.rows)
        # If only a backfill has seen these rows, this load may be the one that brought them.
        seen_by_a_run = any(each.work for each in self.history.by_time[before.at])
        return False if seen_by_a_run or not entry.rows else None

    def _past_loads(self, at: datetime) -> tuple[list[PastLoad], list[str]]:
        """With a note for each profile that cannot be read. One that has expired is simply left out."""
        wanted = worth_reading(comparable(self.calendar, self.history, at))
        zone, past, notes = self.calendar.zone if self.calendar else UTC, [], []
        known, self._profiles = self._profiles, {}
        for entry in wanted:
            try:
                profile = known[entry.at] if entry.at in known else self.stored_profile(entry)
            except FormatError as error:
                notes.append(f"An earlier load was left out of the comparison. {error}")
                continue
            self._profiles[entry.at] = profile
            if profile is not None:
                when = entry.at.astimezone(zone)
                past.append(PastLoad(profile, when, entry.status, entry.accepted, entry.at_fault))
        return past, notes


def _says_the_same(entry: Entry, before: Entry) -> bool:
    """An empty window keeps its first summary, which may tell of the load that should have filled it."""

    def facts(of: Entry) -> tuple[object, ...]:
        return of.at, of.fingerprint, of.status, of.partial, of.monitor, of.rows and of.summary

    return facts(entry) == facts(before)
