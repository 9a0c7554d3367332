"""A dataset's stored history, as people read it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from lakegauge.checks import Status
from lakegauge.errors import LakegaugeError, SpecError
from lakegauge.jobs.loop import Loop
from lakegauge.status.calendar import Calendar
from lakegauge.status.history import Decision, Entry, History
from lakegauge.status.record import BriefVerdict, DatasetRecord, Recap
from lakegauge.status.runs import recap_of, summed_up, worst_entry
from lakegauge.status.times import timestamp
from lakegauge.status.words import decision_as_json

if TYPE_CHECKING:
    from lakegauge.metrics import Profile


@dataclass(frozen=True)
class PastVerdict:
    at: str
    """The window's date or hour or, without windows, the load's time."""
    status: Status
    rows: int
    summary: str
    accepted: bool
    dismissed: bool
    replaced: bool
    """Whether a later verdict on the same window has taken its place."""
    profile: str | None
    report: str
    decisions: tuple[Decision, ...] = ()
    """What people decided on this window, and any muting while it was the newest."""

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"decisions": list(map(decision_as_json, self.decisions))}


class StoredReport(NamedTuple):
    address: str
    html: str


class DatasetHistory:
    def __init__(self, loop: Loop, name: str) -> None:
        self.loop, self.name, self.dataset = loop, name, loop.dataset(name)
        self.archive, self.calendar = loop.archive(name), Calendar.of(self.dataset)

    def read(self) -> History:
        """Before anything stored is used, it is cleared of columns that have become sensitive."""
        return self.archive.withholding(getattr(self.dataset.monitor, "sensitive", ()))

    def comparable(self, history: History) -> History:
        return history.of(self.calendar.name if self.calendar else None)

    def bounds(self, at: datetime) -> tuple[datetime, datetime] | None:
        return self.calendar.bounds(at) if self.calendar else None

    def label(self, entry: Entry) -> str:
        is_window = self.calendar and entry.calendar == self.calendar.name
        return self.calendar.label(entry.at) if self.calendar and is_window else timestamp(entry.at)

    def describe(self, entry: Entry, replaced: bool = False) -> PastVerdict:
        return PastVerdict(
            self.label(entry),
            entry.status,
            entry.rows,
            entry.summary,
            entry.accepted,
            entry.dismissed,
            replaced,
            None if replaced else self.archive.profile_address(entry),
            self.archive.report_address(entry),
        )

    def verdicts(self, last: int) -> list[PastVerdict]:
        """The verdicts on the `last` windows. One that was replaced is listed if its status was another."""
        history, listed = self.read(), []
        mutes = list(history.mutes)
        for entries in reversed(list(history.by_time.values())[-last:]):
            first_judged = entries[0].judged_at
            since = [each for each in mutes if not (first_judged and each.at and each.at < first_judged)]
            mutes = mutes[: len(mutes) - len(since)]
            decisions = dict.fromkeys(entry.decision for entry in entries if entry.decision)
            listed.append(replace(self.describe(entries[-1]), decisions=(*decisions, *since)))
            changes = [entry for entry, following in pairwise(entries) if following.status != entry.status]
            listed += [self.describe(entry, replaced=True) for entry in reversed(changes)]
        return listed[::-1]

    def report(self, window: date | None) -> StoredReport:
        history = self.comparable(self.read())
        latest = history.last_verdict if window is None else []
        entry = worst_entry(latest or self.find(history, window, "report on"))
        return StoredReport(self.archive.report_address(entry), self.archive.report(entry))

    def at_fault(self, history: History, window: date | None) -> Entry:
        """By default the worst window of the last verdict or, if that passed, the newest incident."""
        failing = [each for each in history.last_verdict if each.status != "passed"] or history.incidents[-1:]
        return worst_entry(failing if failing and window is None else self.find(history, window, "explain"))

    def total(self, last: int) -> Profile:
        """The profile of all the rows in the `last` windows, without reading one."""
        if not self.calendar:
            raise SpecError(
                f"{self.name} has no windows to add up: each of its profiles is of the whole table."
            )
        if not (windows := list(self.comparable(self.read()).standing.values())[-last:]):
            raise SpecError(
                f"{self.name} has no windows to add up yet. Backfill some with `lakegauge run --from`."
            )
        return self.archive.total([entry for entry in windows if entry.rows] or windows)

    def recap(self, history: History) -> Recap:
        def brief(entry: Entry) -> BriefVerdict:
            return BriefVerdict(
                self.label(entry), entry.status, self.archive.report_address(entry), entry.summary
            )

        return recap_of(self.comparable(history), brief)

    def update_record(self, history: History, *, verdict_too: bool) -> None:
        """Sum up the history again. A verdict that a newer load has taken away stays away."""
        history = self.comparable(history)

        def updated(record: DatasetRecord, now: datetime) -> DatasetRecord:
            if verdict_too and (old := record.result) and old.report and history.last_verdict:
                new = summed_up(history, self.calendar, old.work, old.at, self.archive.report_address)
                record = replace(record, result=replace(new, monitor=old.monitor, faults=old.faults))
            return replace(record, recap=self.recap(history))

        self.loop.records.dataset(self.name).change(updated)
        self.loop.announce(self.name)

    def find(self, history: History, window: date | None, verb: str) -> list[Entry]:
        """The windows that hold this date or time or, with none, the newest."""
        standing = list(history.standing.values())
        if not standing:
            raise LakegaugeError(f"{self.name} has no load to {verb}. First run `lakegauge run {self.name}`.")
        if window is None:
            return standing[-1:]
        if self.calendar:
            first, last = self.calendar.start_of(window), self.calendar.last_start_of(window)
            found = [entry for entry in standing if first <= entry.at <= last]
        else:
            asked = (
                timestamp(window) if isinstance(window, datetime) and window.tzinfo else window.isoformat()
            )
            found = [entry for entry in standing if timestamp(entry.at).startswith(asked)][-1:]
        if not found:
            raise SpecError(
                f"{self.name} has no verdict on {window}. `lakegauge history {self.name}` lists them."
            )
        return found
