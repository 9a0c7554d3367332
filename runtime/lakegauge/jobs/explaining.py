"""Judge a window again, and find the rows behind each finding. Nothing is stored."""

from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from lakegauge.checks import Status
from lakegauge.checks.history import is_good
from lakegauge.errors import SpecError
from lakegauge.gauging import MonitoredSource
from lakegauge.gauging.explaining import Explained, Explainer
from lakegauge.gauging.profiling import profile
from lakegauge.gauging.saving import is_csv
from lakegauge.jobs.history import DatasetHistory
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.runs import judge_for
from lakegauge.jobs.sources import DatasetSource
from lakegauge.metrics import Profile
from lakegauge.spec import Monitor
from lakegauge.status.fingerprints import fingerprint
from lakegauge.status.windows import comparable


@dataclass(frozen=True)
class Explanation:
    at: str
    """The window's date or hour or, without windows, the load's time."""
    status: Status
    """Of the rows as they are now."""
    findings: tuple[Explained, ...]
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"findings": [each.to_dict() for each in self.findings]}


def explain(loop: Loop, name: str, window: date | None, rows: Path | None) -> Explanation:
    stored = DatasetHistory(loop, name)
    if not isinstance(stored.dataset.monitor, Monitor):
        raise SpecError(f"explain needs a monitor with checks, and {name} has none.")
    if rows:
        _refuse_unfit_file(rows, stored.dataset.monitor)
    calendar, history = stored.calendar, stored.comparable(stored.read())
    entry = stored.at_fault(history, window)
    is_newest = entry.at == (history.newest_with_rows or entry.at)
    source = DatasetSource(loop, name)
    if calendar and is_newest:
        source.include_outside_rows(calendar, loop.now())
    judge, monitor = judge_for(stored, history, source), source.monitor
    assert isinstance(monitor, Monitor)
    if calendar:
        windows, undated = source.measure_windows(calendar, [entry.at])
        measured, first = windows[entry.at], next(iter(history.standing))
        [judged] = judge.windows(calendar, {entry.at: "rechecked"}, windows, undated, first)
    else:
        measured = source.measure()
        judged = judge.whole_table(measured)

    def last_good() -> Profile | None:
        """A table without windows no longer has those rows, so only its stored counts can tell of them."""
        good = [each for each in comparable(calendar, history, judged.at) if is_good(each)]
        if not (good and calendar):
            return stored.archive.profile(good[-1]) if good else None
        earlier = source.reader.within(calendar.window.column, *calendar.bounds(good[-1].at))
        return profile(earlier, sensitive=monitor.sensitive, engine=source.engine)

    bounds = [calendar.bounds(entry.at)] if calendar else []
    with MonitoredSource(monitor, source.reader, source.others, bounds, source.strays) as monitored:
        explainer = Explainer(monitored, is_newest, measured.profile, last_good)
        found = tuple(map(explainer.explain, judged.verdict.findings))
        if rows:
            explainer.save(rows)
    has_changed = fingerprint(measured, judge.key, entry) != entry.fingerprint
    notes = ("The rows have changed since they were judged. These findings are of the present ones.",)
    return Explanation(stored.label(entry), judged.verdict.status, found, notes if has_changed else ())


def _refuse_unfit_file(path: Path, monitor: Monitor) -> None:
    is_csv(path)
    if monitor.source and monitor.source.path:
        source, target = Path(monitor.source.path).resolve(), path.expanduser().resolve()
        if target.is_relative_to(source) or fnmatch(str(target), str(source)):
            raise SpecError(f"{path} is, or would become, a part of the dataset's source. Give another file.")
