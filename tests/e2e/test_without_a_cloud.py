"""The same commands on files, with no Pulumi project, no sandbox, and no cloud library to import."""

import json
import subprocess
import sys
from datetime import date

import duckdb
import pytest

from lakegauge_sandbox.flights import flights

WITH_THE_BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["boto3", "dask", "lakegauge_sandbox", "oci", "oracledb", "pulumi"]))
from lakegauge.cli import main
main()
"""
MONITOR = {"checks": [{"column": "dep_time", "null_share": {"max": 0.2}}]}
SOURCES = {
    "csv": {"path": "flights.csv"},
    "parquet": {"path": "flights.parquet"},
    "duckdb": {"warehouse": "local", "table": "flights"},
}


@pytest.fixture
def lakegauge(tmp_path):
    def run(*words, code=0):
        command = [sys.executable, "-c", WITH_THE_BASE_INSTALL, *words, "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stdout + done.stderr
        return json.loads(done.stdout)

    return run


def load(folder, day):
    with duckdb.connect(folder / "lake.duckdb") as lake:
        lake.register("day", flights(day, day).drop_columns("time_hour"))
        lake.execute("CREATE OR REPLACE TABLE flights AS FROM day")
        for kind in ("csv", "parquet"):
            lake.execute(f"COPY flights TO '{folder}/flights.{kind}'")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_file_is_profiled_and_checked(tmp_path, lakegauge, kind):
    load(tmp_path, date(2013, 2, 8))
    (tmp_path / "monitor.yaml").write_text(json.dumps(MONITOR | {"source": SOURCES[kind]}))

    profile = lakegauge("profile", f"flights.{kind}")

    assert (profile["rows"], profile["columns"]["dep_time"]["nulls"]) == (930, 472)
    assert lakegauge("check", "monitor.yaml", code=1)["status"] == "failed"


@pytest.mark.parametrize("kind", SOURCES)
def test_runs_keep_their_status_and_history_in_a_folder(tmp_path, lakegauge, kind):
    spec = {
        "warehouses": {"local": {"kind": "duckdb", "path": "lake.duckdb"}},
        "datasets": {"flights": {"monitor": MONITOR | {"source": SOURCES[kind]}}},
    }
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))

    for day, code in [(7, 0), (8, 1)]:
        load(tmp_path, date(2013, 2, day))
        lakegauge("run", "flights", "--spec", "spec.yaml", code=code)

    assert lakegauge("status", "--spec", "spec.yaml")["datasets"]["flights"]["quality"] == "Failed"
    history = lakegauge("history", "flights", "--spec", "spec.yaml")
    assert [(each["status"], each["rows"]) for each in history] == [("passed", 932), ("failed", 930)]
