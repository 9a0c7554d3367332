import json
import pickle
import subprocess
import sys

import pyarrow as pa
import pytest

import lakegauge
from lakegauge.checks import PastLoad, VerdictError
from lakegauge.checks.declared import classes_by_key
from lakegauge.checks.declared.rules import Rule
from lakegauge.errors import SpecError
from lakegauge.spec.checks import CheckEntry, Subject
from tests.runtime.checks.helpers import profile_of, titles

TABLE = pa.table({"id": [1, 1]})
BY_STATUS = {
    "passed": [],
    "warning": [{"unique": "id", "severity": "warning"}],
    "unknown": [{"column": "id", "fresh_within": "1d"}],
    "failed": [{"unique": "id"}],
}


def test_every_key_of_an_entry_has_a_class_and_every_class_a_key():
    keys = {field.alias or name for name, field in CheckEntry.model_fields.items()}
    options = {"name", "column", "where", "by", "expect", "scope", "severity", "allow", "optional", "sample"}
    assert keys - options | {"change"} == classes_by_key().keys()


def test_every_key_that_takes_allow_and_sample_has_a_class_that_applies_them():
    counted = {name for name, field in CheckEntry.model_fields.items() if Subject.COUNTED in field.metadata}
    assert counted == {key for key, kind in classes_by_key().items() if issubclass(kind, Rule)}


@pytest.mark.parametrize("status", ["passed", "warning"])
def test_a_usable_load_is_true_and_raises_nothing(status):
    verdict = lakegauge.check(TABLE, BY_STATUS[status])
    assert verdict
    assert verdict.raise_for_status().status == status


@pytest.mark.parametrize("status", ["unknown", "failed"])
def test_any_other_is_false_and_raises_with_its_verdict(status):
    assert not lakegauge.check(TABLE, BY_STATUS[status])
    with pytest.raises(VerdictError, match=f"The verdict is {status}: .*id") as raised:
        lakegauge.check(TABLE, BY_STATUS[status]).raise_for_status()
    assert pickle.loads(pickle.dumps(raised.value)).verdict.status == status


def test_accepting_overrules_comparisons_and_nothing_else():
    history = [profile_of(x=range(200), gone=range(200))] * 7
    load, checks = pa.table({"x": range(1_000, 1_020)}), [{"drift": {}}, {"column": "x", "max": {"max": 500}}]
    verdict = lakegauge.check(load, checks, history=history)
    assert {"x drift", "x max", "gone schema", "rows"} <= set(titles(verdict))
    assert titles(verdict.accepted()) == ["x max"]

    history.append(PastLoad(verdict.profile, status="failed", accepted=True))
    again = lakegauge.check(load, checks, history=history)
    assert [each.title for each in again.findings if not each.learned] == ["x max"]


@pytest.mark.parametrize("name", ["monitor.yaml", "monitor.YML", "monitor.json"])
def test_a_monitors_file_is_run_and_not_profiled(tmp_path, name):
    (tmp_path / "d.csv").write_text("id\n1\n1\n")
    monitor = tmp_path / name
    monitor.write_text(json.dumps({"source": {"path": "d.csv"}, "checks": [{"unique": "id"}]}))
    assert titles(lakegauge.check(monitor)) == ["unique (id)"]
    assert lakegauge.check(pa.table({"id": [1, 2]}), str(monitor)).status == "passed"
    with pytest.raises(SpecError, match="has its own checks"):
        lakegauge.check(monitor, [{"rows": {"min": 1}}])


def test_json_that_is_data_stays_data(tmp_path):
    (tmp_path / "d.json").write_text('{"checks": 3, "shop": "a"}\n')
    assert lakegauge.check(tmp_path / "d.json").profile.column("checks").max == 3


def test_a_plain_import_reaches_the_documented_names_and_the_spec_stays_light():
    script = """
import sys, lakegauge, lakegauge.spec
lakegauge.spec.Monitor(checks=[{"rows": {"min": 1}}]), lakegauge.checks.PastLoad
assert not {"numpy", "pyarrow"} & sys.modules.keys()
from lakegauge.metrics import Profile
assert "<iframe" in Profile.load("tests/runtime/metrics/stored/exact.v1.profile")._repr_html_()
assert lakegauge.reports.html.render
"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
