"""`lakegauge check config.json`."""

import json
from pathlib import Path

import pytest

from tests.runtime.insights.helpers import csv_reader, schema


@pytest.fixture
def check(lakegauge):
    def check(rows, tests, *options, **sections):
        Path("data.csv").write_text(rows)
        config = {
            "reader": {"type": "CSVNativeDataReader", "params": {"file_path": "data.csv"}},
            "input_schema": schema(x="float", code="string"),
            "test_config": {"feature_metric_tests": [{"feature_name": "x", "tests": tests}]},
        }
        Path("config.json").write_text(json.dumps(config | sections))
        code, verdict = lakegauge("check", "config.json", *options)
        return code, [(each["status"], each["column"], each["check"]) for each in verdict["findings"]]

    return check


def mean_below(bound=None):
    return [{"test_name": "TestLessThan", "metric_key": "Mean", "threshold_value": bound}]


@pytest.mark.parametrize(
    ("rows", "tests", "expected"),
    [
        ("x,code\n1,a\n", mean_below(2), (0, [])),
        ("x,code\n3,a\n", mean_below(2), (1, [("failed", "x", "TestLessThan on Mean")])),
        ("x,code\n1,a\n", mean_below(), (2, [("unknown", "x", "TestLessThan on Mean")])),
        ("x,code\n1,a\noops,b\n", mean_below(2), (0, [("warning", "x", "data_type")])),
        ("x,other\n1,a\n", mean_below(2), (1, [("failed", "code", "input_schema")])),
        ("x,code\n", [], (1, [("failed", None, "empty load")])),
    ],
)
def test_the_verdict_and_the_exit_code(check, rows, tests, expected):
    assert check(rows, tests) == expected


def test_another_source_and_baseline(check):
    writer = {"type": "LocalWriterPostProcessor", "params": {"file_location": ".", "file_name": "five.bin"}}
    assert check("x,code\n5,a\n", [], post_processors=[writer]) == (0, [])
    Path("two.csv").write_text("x,code\n2,a\n")
    assert check("x,code\n3,a\n", mean_below(), "--baseline", "five.bin")[0] == 0
    assert check("x,code\n3,a\n", mean_below(), "--baseline", "two.csv", "--html", "report.html")[0] == 1
    assert check("x,code\n3,a\n", mean_below(2.5), "--source", "two.csv")[0] == 0


def test_doctor_finds_a_mistyped_metric(lakegauge, tmp_path):
    monitor = {
        "input_schema": schema(x="float"),
        "reader": csv_reader(tmp_path, "x\n1\n"),
        "feature_metrics": {"x": [{"type": "Meen"}]},
    }
    (tmp_path / "spec.json").write_text(json.dumps({"datasets": {"sizes": {"monitor": monitor}}}))
    code, exams = lakegauge("doctor", "--spec", "spec.json")
    assert code
    assert "Did you mean 'Mean'?" in str(exams)
