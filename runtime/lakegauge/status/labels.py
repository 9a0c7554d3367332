"""What the catalog should show: a record in the words of the catalog's properties."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime

from lakegauge.spec import Dataset
from lakegauge.spec.properties import (
    AVAILABILITY,
    FRESHNESS,
    NOT_KNOWN,
    NOTHING_KNOWN,
    QUALITY,
    QUALITY_DETAIL,
    REFRESH,
    REFRESHED_AT,
    Property,
)
from lakegauge.status.freshness import is_on_time
from lakegauge.status.loads import believed, is_loading
from lakegauge.status.record import Record

Labels = dict[str, str]

LONGEST_SUMMARY = 600
REPORT_LEAD = " Report: "
_QUALITY = {"passed": "Passed", "unknown": NOT_KNOWN, "warning": "Warning", "failed": "Failed"}
_UNREADABLE = NOTHING_KNOWN | {QUALITY_DETAIL.name: "Its status record cannot be read."}


def labels(
    name: str, datasets: Mapping[str, Dataset], read: Callable[[str], Record | None], now: datetime
) -> Labels:
    """The worst of a dataset's own status and its children's. `read` gives None for a damaged record."""
    dataset, record = datasets[name], read(name)
    own = own_labels(dataset, record, now) if record else _UNREADABLE
    below = [_as_child(child, labels(child, datasets, read, now)) for child in children(name, datasets)]
    shown = NOTHING_KNOWN | _worst([own, *below])
    return shown | dataset.properties | (record.properties if record else {})


def own_labels(dataset: Dataset, record: Record, now: datetime) -> Labels:
    """Only what the dataset is declared to measure, so that a bare folder shows just its children."""
    own = {}
    if dataset.after or dataset.every or record.load or record.refreshed_at:
        refreshed_at = believed(record.refreshed_at, now)
        own[REFRESH.name] = _of_three(REFRESH, _last_load_succeeded(record))
        own[REFRESHED_AT.name] = timestamp(refreshed_at) if refreshed_at else NOT_KNOWN
    if dataset.fresh_within or dataset.due:
        own[FRESHNESS.name] = _of_three(FRESHNESS, is_on_time(dataset, record, now))
    if dataset.monitor:
        own[AVAILABILITY.name] = _of_three(AVAILABILITY, record.available)
    if dataset.monitor or _last_load_succeeded(record) is False:
        result = record.result if dataset.monitor else None
        own[QUALITY.name] = _QUALITY[result.status] if result else NOT_KNOWN
        own[QUALITY_DETAIL.name] = _detail(record, now)
    return own


def timestamp(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def ancestors(name: str, datasets: Mapping[str, Dataset]) -> list[str]:
    return [other for other in datasets if _contains(datasets[other], datasets[name])]


def children(name: str, datasets: Mapping[str, Dataset]) -> list[str]:
    """The declared datasets below this one, but not those that a declared folder stands for."""
    below = [other for other in datasets if _contains(datasets[name], datasets[other])]
    folders = [datasets[other] for other in below if str(datasets[other].catalog).count("/") == 1]
    return [other for other in below if not any(_contains(folder, datasets[other]) for folder in folders)]


def _contains(outer: Dataset, inner: Dataset) -> bool:
    if not outer.catalog or not inner.catalog or outer.catalog.count("/") > 1:
        return False
    return inner.catalog.lower().startswith(f"{outer.catalog.lower()}/")


def _of_three(of: Property, good: bool | None) -> str:
    best, unknown, worst = of.values
    return unknown if good is None else best if good else worst


def _last_load_succeeded(record: Record) -> bool | None:
    if not record.load:
        return True if record.refreshed_at else None
    return {"success": True, "failure": False}.get(record.load.outcome)


def _detail(record: Record, now: datetime) -> str:
    if record.result:
        report = REPORT_LEAD + record.result.report if record.result.report else ""
        return _one_line(record.result.summary) + report
    if record.work and record.work.error:
        return _one_line(f"Not checked yet. {record.work.error}")
    if record.load and record.load.outcome == "failure":
        return _one_line(f"The last load failed, and was not checked. {record.load.reason}")
    return "A load is under way." if is_loading(record, now) else "Not checked yet."


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > LONGEST_SUMMARY:
        return line[:LONGEST_SUMMARY] + "…"
    return line if line.endswith((".", "?")) else f"{line}."


def _as_child(name: str, shown: Labels) -> Labels:
    detail = shown[QUALITY_DETAIL.name]
    return shown | {QUALITY_DETAIL.name: f"{name}: {'Not checked.' if detail == NOT_KNOWN else detail}"}


def _worst(members: list[Labels]) -> Labels:
    worst = {}
    for ranked in (REFRESH, AVAILABILITY, FRESHNESS, QUALITY):
        if measured := [member for member in members if ranked.name in member]:
            ranks = [ranked.values.index(member[ranked.name]) for member in measured]
            worst[ranked.name] = ranked.values[max(ranks)]
            if ranked is QUALITY:
                worst[QUALITY_DETAIL.name] = measured[ranks.index(max(ranks))][QUALITY_DETAIL.name]
    if times := {member.get(REFRESHED_AT.name, NOT_KNOWN) for member in members} - {NOT_KNOWN}:
        worst[REFRESHED_AT.name] = min(times)
    return worst
