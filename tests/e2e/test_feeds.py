"""The stack with a cache and a Glue lake, deployed once by the real CLI and served by its own ZIP."""

import json
import shutil
from pathlib import Path

import oracledb
import pytest

from lakegauge_sandbox.clouds import PASSWORD, WALLET_PASSWORD
from tests.sandbox.projects import running_sandbox

pytestmark = pytest.mark.skipif(
    not (shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))),
    reason="the Redshift stand-in needs PostgreSQL",
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with running_sandbox(tmp_path_factory.mktemp("feeds")) as project:
        project.pulumi("up", "--yes", "--skip-preview", "--stack", "feeds", "--policy-pack", "policies")
        calls = project.clouds.settle()
        assert {call["status"] for call in calls} == {200}, calls
        yield project


def history(project, dataset):
    done = project.sandbox("exec", "--stack", "feeds", "--", "lakegauge", "history", dataset, "--json")
    return [(each["status"], each["rows"]) for each in json.loads(done.stdout)]


def test_deploying_is_enough_for_an_analyst_to_query_the_lake(project):
    wallet = str(project.root / ".sandbox/run/adw/wallet")
    login = {"user": "ANALYST", "password": PASSWORD, "wallet_password": WALLET_PASSWORD}

    with oracledb.connect(dsn="lake_low", config_dir=wallet, wallet_location=wallet, **login) as connection:
        query = "SELECT s_state FROM GLUE$TPCDS_PARQ_TPCDS_ORACLE_PARQ.STORE ORDER BY s_store_sk"
        assert connection.cursor().execute(query).fetchall() == [("TN",), ("SD",), ("TN",)]


def test_the_lakes_dataset_is_checked_and_published(project):
    shown = project.catalog()["Glue/parq/store"]

    assert (shown["feeds/Data Refresh"], shown["feeds/Data Quality"]) == ("Last Update Available", "Passed")
    assert history(project, "stores") == [("passed", 3)]


def test_the_sweep_fills_the_cache_and_publishes_its_dataset(project):
    project.sandbox("tick")

    shown = project.catalog()["Mart/cache/orders"]
    assert (shown["feeds/Data Refresh"], shown["feeds/Data Quality"]) == ("Last Update Available", "Passed")
    assert history(project, "orders") == [("passed", 997)]
