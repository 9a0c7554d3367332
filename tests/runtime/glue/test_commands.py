import json
import sys

import pyarrow as pa
import pytest

from lakegauge import glue
from lakegauge.cli import main
from lakegauge_sandbox.dcat.example import REGION, put_table
from tests.runtime.glue.test_sync import ONE_ROW, SCHEMA


@pytest.fixture
def lakegauge(monkeypatch, capsys):
    def run(*words, code=0):
        monkeypatch.setattr(sys, "argv", ["lakegauge", *words])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        assert stop.value.code == code, printed.err
        return printed.out if code == 0 else printed.err

    return run


def test_a_dry_run_shows_the_calls_without_secrets_and_changes_nothing(lake, lakegauge):
    script = lakegauge("glue", "sync", "tpcds", "--dry-run", "--error-semantics", "stop_on_error")
    assert "password => :password" in script
    assert '"table_list": ["store", "item"]' in script
    assert "error_semantics => 'STOP_ON_ERROR'" in script
    assert "AKIA" not in script
    assert lake.dcat.connections == {}
    assert "is not connected" in lakegauge("glue", "list", "tpcds", code=2)


def test_sync_list_status_and_disconnect(lake, lakegauge):
    put_table(lake.aws, "[bold]", ONE_ROW)
    assert f"{SCHEMA}.STORE" in lakegauge("glue", "sync", "tpcds")
    listed = json.loads(lakegauge("glue", "list", "tpcds", "--json"))
    assert listed == {"parq": {"[bold]": False, "item": True, "store": True}}
    assert "[bold]" in lakegauge("glue", "list", "tpcds")
    status = json.loads(lakegauge("glue", "status", "tpcds", "--json"))
    assert status["tables"]["parq.item"] == {"schema": SCHEMA, "table": "ITEM", "in_glue": True}
    assert [sync["status"] for sync in status["syncs"]] == ["COMPLETED"]

    assert "drops its 2 external tables" in lakegauge("glue", "disconnect", "tpcds", code=2)
    assert len(glue.status("tpcds").synced) == 2
    lakegauge("glue", "disconnect", "tpcds", "--yes")
    assert lake.dcat.connections == {}


def test_a_lake_whose_key_is_dead_can_be_disconnected(lake, lakegauge):
    glue.sync("tpcds")
    lake.delete_key("reader")
    assert "drops all its external tables" in lakegauge("glue", "disconnect", "tpcds", code=2)
    lakegauge("glue", "disconnect", "tpcds", "--yes")
    assert lake.dcat.connections == {}


def test_a_dataset_after_a_lake_is_refreshed_only_when_its_data_changed(lake, lakegauge):
    def sync(code=0):
        lakegauge("glue", "sync", "tpcds", code=code)
        return json.loads(lakegauge("status", "--json"))["datasets"]["stores"]

    monitor = {"source": {"warehouse": "gauge", "table": "parq.store"}, "checks": [{"rows": {"min": 2}}]}
    lake.declare(
        tables={"PARQ": ["Store"]}, datasets={"stores": {"after": {"lake": "tpcds"}, "monitor": monitor}}
    )
    first = sync()
    assert (first["refresh"], first["quality"]) == ("Last Update Available", "Passed")
    assert sync()["refreshed_at"] == first["refreshed_at"]

    put_table(lake.aws, "store", pa.table({"s_store_sk": [1], "s_state": ["TN"]}))
    shrunk = sync()
    assert shrunk["refreshed_at"] > first["refreshed_at"]
    assert shrunk["quality"] == "Failed"

    put_table(lake.aws, "store", ONE_ROW, kind="xml")
    skipped = sync(code=2)
    assert (skipped["refresh"], skipped["quality"]) == ("Last Update Not Available", "Not Known")
    assert "format xml is not supported" in skipped["detail"]

    lake.aws.client("glue", REGION).delete_table(DatabaseName="parq", Name="store")
    lost = sync()
    assert lost["refresh"] == "Last Update Not Available"
    assert "The sync dropped parq.store" in lost["detail"]


def test_looking_at_a_lake_tries_a_refused_password_only_once(lake, lakegauge, monkeypatch):
    monkeypatch.setenv("LAKEGAUGE_GAUGE_PASSWORD", "Wrong-password-1")

    for command in (["list"], ["status"], ["sync", "--dry-run"], ["disconnect", "--yes"]):
        assert "ORA-01017" in lakegauge("glue", *command, "tpcds", code=2)

    assert lake.adw.refused_logins == ["GAUGE"]
