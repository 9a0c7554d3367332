"""Alerts are raised in the same write as the change that they tell of, and wait there until sent."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from lakegauge.spec import Dataset
from lakegauge.spec.properties import AVAILABILITY, FRESHNESS, NOT_KNOWN, QUALITY, QUALITY_DETAIL, REFRESH
from lakegauge.status.labels import own_labels, timestamp
from lakegauge.status.record import Alert, Record

LONGEST_OUTBOX = 20


class Condition(NamedTuple):
    value: str
    good: bool
    detail: str = ""


def dataset_conditions(dataset: Dataset, record: Record, now: datetime) -> dict[str, Condition]:
    """What is settled. The Not Known between a load and its verdict is neither trouble nor recovery."""
    own = own_labels(dataset, record, now)
    details = {
        REFRESH: record.load.reason if record.load else "",
        AVAILABILITY: record.availability_note,
        FRESHNESS: f"The last good load ended at {timestamp(record.refreshed_at)}."
        if record.refreshed_at
        else "No load has come yet.",
        QUALITY: own.get(QUALITY_DETAIL.name, ""),
    }
    return {
        of.name: Condition(own[of.name], own[of.name] == of.values[0], detail)
        for of, detail in details.items()
        if of.name in own and (own[of.name] != NOT_KNOWN or (of is QUALITY and record.result))
    }


def job_conditions(record: Record) -> dict[str, Condition]:
    """Of a cache's load or a lake's sync."""
    if not record.result:
        return {}
    good = record.result.status == "passed"
    return {"Last Run": Condition("Succeeded" if good else "Failed", good, record.result.summary)}


def alerted(record: Record, now: datetime, *, subject: str, conditions: Mapping[str, Condition]) -> Record:
    """One alert for all that changed since people were last told, and none for what stays as it was."""
    changed = {
        name: condition
        for name, condition in conditions.items()
        if record.troubles.get(name) != (None if condition.good else condition.value)
    }
    if not changed:
        return record
    bad = {name: condition.value for name, condition in changed.items() if not condition.good}
    troubles = {name: value for name, value in record.troubles.items() if name not in changed} | bad
    headline = ", ".join(f"{name} is {changed[name].value}" for name in bad or changed)
    alert = Alert(
        key=f"{subject}/{timestamp(now)}/{record.alerts_raised + 1}",
        title=f"{subject}: {headline}" if bad else f"{subject} recovered: {headline}",
        changes=tuple(f"{name}: {each.value}. {each.detail}".strip() for name, each in changed.items()),
    )
    outbox = (*record.outbox, alert)[-LONGEST_OUTBOX:]
    return replace(record, troubles=troubles, alerts_raised=record.alerts_raised + 1, outbox=outbox)


def sent(record: Record, alerts: tuple[Alert, ...]) -> Record:
    return replace(record, outbox=tuple(alert for alert in record.outbox if alert not in alerts))
