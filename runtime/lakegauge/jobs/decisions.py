"""What people decide about a dataset: to accept or dismiss a load, and to mute its alerts."""

from dataclasses import replace
from datetime import date, datetime

from lakegauge.errors import LakegaugeError, SpecError, did_you_mean
from lakegauge.jobs.history import DatasetHistory, PastVerdict
from lakegauge.status.history import LONGEST_HISTORY, Decision, Entry, History
from lakegauge.status.record import DatasetRecord


def decide(stored: DatasetHistory, decision: Decision, window: date | None) -> list[PastVerdict]:
    """Accept or dismiss: by default what is wrong with the last verdict, or else the newest incident."""
    history = stored.comparable(stored.read())
    undecided = [each for each in history.last_verdict if not (each.accepted or each.dismissed)]
    at_fault = [each for each in undecided if each.status != "passed"] or history.incidents[-1:]
    verb = decision.kind.removesuffix("ed")
    chosen = at_fault if at_fault and window is None else stored.find(history, window, verb)
    return _append(stored, [history.decided(entry.at, decision) for entry in chosen], decision)


def undo(stored: DatasetHistory, kind: str, undoing: Decision, window: date | None) -> list[PastVerdict]:
    """By default, the latest decision of that kind, on all the windows that it covered."""
    history = stored.comparable(stored.read())
    among = history.standing.values() if window is None else stored.find(history, window, "undo")
    decided = {entry.at: it for entry in among if (it := entry.decision) and it.kind == kind}
    if not decided:
        raise LakegaugeError(f"{stored.name} has no such load that is {kind}, so there is nothing to undo.")
    latest = max(decided.values(), key=lambda it: it.at.timestamp() if it.at else 0)
    undone = [history.decided(at, undoing) for at, it in decided.items() if window or it == latest]
    return _append(stored, undone, undoing)


def mute(stored: DatasetHistory, decision: Decision) -> None:
    """Muting replaces an earlier one of the same check. Unmuting with no check ends them all."""
    is_muting, check = decision.kind == "muted", (decision.check or "").casefold()
    if is_muting and decision.check:
        _refuse_misspelled_check(stored, decision.check)

    def muted(record: DatasetRecord, now: datetime) -> DatasetRecord:
        others = tuple(each for each in record.muted(now) if (each.check or "").casefold() != check)
        return replace(record, mutes=(*others, decision) if is_muting else others if check else ())

    def logged(history: History) -> History:
        return replace(history, mutes=tuple(dict.fromkeys((*history.mutes, decision)))[-LONGEST_HISTORY:])

    stored.archive.history.update(logged)
    stored.loop.records.dataset(stored.name).change(muted)
    stored.loop.announce(stored.name)


def _refuse_misspelled_check(stored: DatasetHistory, check: str) -> None:
    """Any column may be muted, so only a name that is almost a known one is taken for a mistake."""
    result = stored.loop.records.dataset(stored.name).read().result
    entries = getattr(stored.dataset.monitor, "checks", ())
    names = [name for each in entries for name in (each.name, each.column, *each.claims()) if name]
    names += ["freshness", *(name for fault in (result.faults if result else ()) for name in fault)]
    known = set(map(str.casefold, names))
    if check.casefold() not in known and (advice := did_you_mean(check.casefold(), known, cutoff=0.8)):
        raise SpecError(f"{stored.name} has no check {check!r}.{advice}")


def _append(stored: DatasetHistory, entries: list[Entry], decision: Decision) -> list[PastVerdict]:
    stored.update_record(stored.archive.append(entries), verdict_too=True)
    return [replace(stored.describe(entry), decisions=(decision,)) for entry in entries]
