"""What people should be told. Trouble that several datasets share is told once, by its cause."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from lakegauge.spec import Spec
from lakegauge.spec.properties import FRESHNESS
from lakegauge.status.current import STATES, freshness_of, own_status, why_late
from lakegauge.status.record import AlertContext, DatasetRecord, Record, WarehouseRecord
from lakegauge.status.words import PROPERTIES, word_for

DEFAULT_ROUTE = ""


class AlertCondition(NamedTuple):
    """One thing that people are told of when it goes bad, and again when it recovers."""

    value: str
    good: bool
    detail: str = ""


class Notice(NamedTuple):
    """How things stand for one route. What is left out of `conditions` is not settled, and alerts nobody."""

    route: str
    conditions: dict[str, AlertCondition]
    about: AlertContext


def route_of(spec: Spec, dataset: str) -> str:
    name = spec.datasets[dataset].owner or DEFAULT_ROUTE
    owner = spec.owners.get(name)
    return name if owner and (owner.notify or owner.email) else DEFAULT_ROUTE


def dataset_notice(spec: Spec, name: str, record: DatasetRecord, now: datetime) -> Notice:
    dataset, load = spec.datasets[name], record.loads.newest
    status, verdict = own_status(dataset, record, now), record.verdict(dataset.monitor_digest)
    details = {
        "refresh": load.reason if load else "",
        "availability": record.probe.note,
        "freshness": why_late(status),
        "quality": status.detail or "",
    }
    told_elsewhere = {
        "refresh": load and load.cause,
        "availability": record.probe.cause,
        "freshness": _has_cause(record) or spec.lineage.is_shared(dataset.feed),
        "quality": verdict and verdict.cause,
    }
    conditions = {}
    for aspect, states in STATES.items():
        state = getattr(status, aspect)
        if state is None or (state == "unknown" and not (aspect == "quality" and verdict)):
            continue
        is_good = state == states[0]
        if not (
            _awaits_verdict(record) if is_good else told_elsewhere[aspect] or _is_muted(record, aspect, now)
        ):
            conditions[PROPERTIES[aspect].name] = AlertCondition(
                word_for(status, aspect), is_good, details[aspect]
            )
    about = _about(spec, [name], load.run if load else None)
    return Notice(route_of(spec, name), conditions, replace(about, report=status.report))


def shared_notices(
    spec: Spec, subject: str, record: Record, known: Mapping[str, DatasetRecord], now: datetime
) -> list[Notice]:
    """Of a pipeline, cache, lake or warehouse, for each route. `known` has some of its datasets' records."""
    by_route: dict[str, list[str]] = {}
    for name in spec.lineage.followers.get(subject, ()):
        by_route.setdefault(route_of(spec, name), []).append(name)
    return [
        _shared_notice(
            spec, subject, record, route, {name: known.get(name, DatasetRecord()) for name in names}, now
        )
        for route, names in (by_route or {DEFAULT_ROUTE: []}).items()
    ]


def _shared_notice(
    spec: Spec, subject: str, record: Record, route: str, datasets: Mapping[str, DatasetRecord], now: datetime
) -> Notice:
    is_warehouse = isinstance(record, WarehouseRecord)
    title, good, bad = ("Connection", "Up", "Down") if is_warehouse else ("Last Run", "Succeeded", "Failed")
    blamed = [each for each in datasets.values() if subject in _causes(each)]
    listed = [name for name, each in datasets.items() if not _is_muted(each, None, now)]
    all_judged = not any(map(_awaits_verdict, datasets.values()))
    conditions = {}
    if (problem := _problem(subject, record, blamed)) is None and all_judged:
        conditions[title] = AlertCondition(good, True, _verdicts_in_short(datasets))
    elif problem and (listed or not datasets):
        conditions[title] = AlertCondition(bad, False, problem)

    if spec.lineage.is_shared(subject) and not is_warehouse:
        late = {
            name: each
            for name, each in datasets.items()
            if freshness_of(spec.datasets[name], each, now) == "late"
        }
        untold = [
            name for name, each in late.items() if not (_has_cause(each) or _is_muted(each, "freshness", now))
        ]
        if untold:
            conditions[FRESHNESS.name], listed = AlertCondition("Late", False, "A load is overdue."), untold
        elif not late and all_judged:
            conditions[FRESHNESS.name] = AlertCondition("On Time", True)

    loads = [each.loads.newest for each in blamed or datasets.values() if each.loads.newest]
    run = max(loads, key=lambda load: load.ended).run if loads else None
    return Notice(route, conditions, _about(spec, listed or list(datasets), run))


def _problem(subject: str, record: Record, blamed: list[DatasetRecord]) -> str | None:
    """None if nothing is wrong. Empty if something is, but its own cause tells of it."""
    if isinstance(record, WarehouseRecord) and record.refusal:
        return record.refusal.message
    if record.work and record.work.error:
        return "" if record.work.cause else record.work.error
    if record.result and record.result.status != "passed":
        return "" if record.result.cause else record.result.summary
    for each in blamed:
        load = each.loads.newest
        return load.reason if load and load.cause == subject else each.probe.note
    return None


def _causes(record: DatasetRecord) -> tuple[str | None, str | None]:
    return record.probe.cause, record.loads.newest.cause if record.loads.newest else None


def _has_cause(record: DatasetRecord) -> bool:
    return any(_causes(record))


def _awaits_verdict(record: DatasetRecord) -> bool:
    """Until a load is judged, nobody knows whether anything has recovered."""
    return record.work is not None and (record.result is None or record.result.given_up)


def _is_muted(record: DatasetRecord, aspect: str | None, now: datetime) -> bool:
    checks = {mute.check and mute.check.casefold() for mute in record.muted(now)}
    if None in checks or aspect in checks:
        return True
    if aspect != "quality" or not (checks and record.result and record.result.faults):
        return False
    return all(checks.intersection(names) for names in record.result.faults)


def _verdicts_in_short(records: Mapping[str, DatasetRecord]) -> str:
    verdicts = Counter(each.result.status for each in records.values() if each.result)
    return (
        f"Verdicts: {', '.join(f'{count} {status}' for status, count in verdicts.items())}."
        if verdicts
        else ""
    )


def _about(spec: Spec, names: list[str], run: str | None) -> AlertContext:
    datasets = [spec.datasets[name] for name in names]
    pipelines = {each.after.pipeline for each in datasets if each.after and each.after.pipeline}
    owners = {each.owner for each in datasets if each.owner}
    runbooks = {spec.owners[name].runbook or "" for name in owners & spec.owners.keys()}
    downstream = {
        each: None for name in names for each in spec.lineage.downstream_of(name) if each not in names
    }
    return AlertContext(
        datasets=tuple(names),
        pipeline=", ".join(sorted(pipelines)) or None,
        run=run,
        downstream=tuple(downstream),
        owner=", ".join(sorted(owners)) or None,
        runbook=" ".join(sorted(filter(None, runbooks))) or None,
    )
