from datetime import UTC, datetime, timedelta

import pytest

from lakegauge.spec import Dataset, Spec
from lakegauge.status.current import children, freshness_of, status_of
from lakegauge.status.loads import Load, Loads
from lakegauge.status.record import DatasetRecord, WorkResult
from lakegauge.status.words import catalog_values

NOW = datetime(2026, 3, 5, 12, tzinfo=UTC)
MONITOR = {"source": {"path": "any.csv"}}


def labels(name, datasets, read, now):
    return catalog_values(status_of(name, Spec(datasets=datasets), read, now))


def judged(status, hours_ago=1):
    at = NOW - timedelta(hours=hours_ago)
    return DatasetRecord(
        loads=Loads(Load("id", at, "success"), refreshed_at=at),
        result=WorkResult("id", at, status, f"it {status}"),
    )


@pytest.mark.parametrize(
    ("statuses", "shown"),
    [
        (("passed", "passed"), "Passed"),
        (("passed", "unknown"), "Not Known"),
        (("unknown", "warning"), "Warning"),
        (("warning", "failed"), "Failed"),
    ],
)
def test_a_folder_shows_its_worst_child_and_its_oldest_load(statuses, shown):
    datasets = {"folder": Dataset(catalog="A/F")} | {
        name: Dataset(catalog=f"a/f/{name}", monitor=MONITOR) for name in "xy"
    }
    records = {"folder": DatasetRecord(), "x": judged(statuses[0], hours_ago=5), "y": judged(statuses[1])}

    folder = labels("folder", datasets, records.get, NOW)

    assert (folder["Data Quality"], folder["Data Refreshed At"]) == (shown, "2026-03-05T07:00:00Z")
    assert folder["Data Quality Detail"].endswith(f": it {statuses[1]}.")


def test_a_child_that_nothing_checks_keeps_its_folder_from_passing():
    datasets = {
        "f": Dataset(catalog="A/F"),
        "x": Dataset(catalog="A/F/X", monitor=MONITOR),
        "y": Dataset(catalog="A/F/Y"),
    }

    folder = labels("f", datasets, lambda name: DatasetRecord() if name == "f" else judged("passed"), NOW)

    assert (folder["Data Quality"], folder["Data Quality Detail"]) == ("Not Known", "y: Not checked.")


def test_a_declared_folder_stands_for_its_entities():
    paths = {
        "asset": "A",
        "f": "A/F",
        "in_f": "A/F/X",
        "in_g": "A/FG/X",
        "file": "A/F/X/1.csv",
        "other": "AB",
    }
    datasets = {name: Dataset(catalog=path) for name, path in paths.items()}

    assert children("asset", datasets) == ["f", "in_g"]
    assert children("f", datasets) == ["in_f", "file"]
    assert children("in_f", datasets) == []


@pytest.mark.parametrize(
    ("loaded", "now", "on_time"),
    [
        ("2026-03-27T04:00Z", "2026-03-29T20:00Z", True),  # Friday's load serves the weekend.
        ("2026-03-27T04:00Z", "2026-03-30T03:59Z", True),  # Rome's clocks went forward on Sunday,
        ("2026-03-27T04:00Z", "2026-03-30T04:01Z", False),  # so Monday's six o'clock is 04:00 UTC.
        ("2026-03-30T03:00Z", "2026-03-30T04:01Z", True),
        ("2026-03-30T09:00Z", "2026-03-30T09:01Z", True),
    ],
)
def test_a_load_is_due_by_each_cron_time_of_its_zone(loaded, now, on_time):
    dataset = Dataset(due={"cron": "0 6 * * 1-5", "timezone": "Europe/Rome"})
    record = DatasetRecord(loads=Loads(refreshed_at=datetime.fromisoformat(loaded)))

    assert freshness_of(dataset, record, datetime.fromisoformat(now)) == ("on time" if on_time else "late")


def test_a_dataset_that_never_loads_becomes_late():
    dataset, record = Dataset(fresh_within="26h"), DatasetRecord(watched_since=NOW)

    assert freshness_of(dataset, record, NOW + timedelta(hours=25)) == "unknown"
    assert freshness_of(dataset, record, NOW + timedelta(hours=27)) == "late"
