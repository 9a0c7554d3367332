"""Real dbt builds and tests a project. Its own results are what lakegauge must give."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from lakegauge import Project
from lakegauge.errors import SpecError
from lakegauge.spec import load_spec

DBT_PYTHON = Path(sys.prefix, "dbt", "bin", "python")
RUN_DBT = """
from dbt.cli.main import dbtRunner
for command in ("run", "test", "source freshness"):
    if error := dbtRunner().invoke(command.split()).exception:
        raise error
"""
STATUS = {"pass": "passed", "warn": "warning", "fail": "failed", "error": "failed"}
NOT_ENFORCED = {
    "by_variable": "its argument max_value is Jinja",
    "is_even_orders_id": "lakegauge does not know the test shop.is_even",
    "no_free_orders": "it is a singular test. Declare it with failing_rows",
    "not_null_staged_orders_id": "its model is ephemeral, so there is no table to read",
    "odd_threshold": "its threshold '=1' is not of the form > N",
    "own_count": "it has a fail_calc of its own",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    if not DBT_PYTHON.exists():
        pytest.skip("`make test` installs dbt, in an environment of its own")
    folder = shutil.copytree(Path(__file__).with_name("dbt_project"), tmp_path_factory.mktemp("dbt") / "shop")
    with duckdb.connect(folder / "shop.duckdb") as database:
        database.execute((folder / "raw.sql").read_text())
    environment = os.environ | {"DO_NOT_TRACK": "1", "DBT_VERSION_CHECK": "false", "TZ": "UTC"}
    done = subprocess.run([DBT_PYTHON, "-c", RUN_DBT], cwd=folder, env=environment, capture_output=True)
    assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()
    return folder


def spec_file(folder, dbt=(), **sections):
    warehouses = {"shop": {"kind": "duckdb", "path": "shop.duckdb"}}
    document = {"warehouses": warehouses, "dbt": {"warehouse": "shop", **dict(dbt)}, **sections}
    (folder / "spec.yaml").write_text(yaml.safe_dump(document))
    return folder / "spec.yaml"


def results(folder, file):
    return json.loads((folder / "target" / file).read_text())["results"]


@pytest.fixture(scope="module")
def verdicts(folder):
    return Project(spec_file(folder)).run_all()


def worst(findings):
    return max((each.status for each in findings), key=["passed", "warning", "failed", "unknown"].index)


def test_each_test_passes_warns_and_fails_as_in_dbt(folder, verdicts):
    theirs = {each["unique_id"].split(".")[2]: each["status"] for each in results(folder, "run_results.json")}
    findings = [finding for verdict in verdicts.values() for finding in verdict.results if finding.name]
    carried = theirs.keys() - NOT_ENFORCED.keys()

    ours = {name: worst(it for it in findings if it.name.split(" (")[0] == name) for name in carried}

    assert ours == {name: STATUS[theirs[name]] for name in carried}
    assert {theirs[name] for name in carried} == {"pass", "warn", "fail"}
    assert len(carried) > 45


def test_sources_are_as_fresh_as_dbt_says(folder, verdicts):
    theirs = {each["unique_id"].split(".")[-1]: each["status"] for each in results(folder, "sources.json")}
    assert theirs == {"orders": "warn", "events": "pass", "legacy": "error"}
    for table, status in theirs.items():
        findings = [it for it in verdicts[f"raw_{table}"].results if str(it.name).startswith("freshness")]
        assert worst(findings) == STATUS[status]


def test_what_is_not_carried_over_is_listed_by_the_verdict_and_the_doctor(folder, verdicts):
    expected = {f"Not enforced: {name}: {reason}." for name, reason in NOT_ENFORCED.items()}
    assert {note for note in verdicts["orders"].notes if "enforced" in note} == expected
    exams = Project(spec_file(folder)).doctor()
    assert {each.advice for each in exams if each.status != "ok"} == expected


def test_lineage_passes_through_an_ephemeral_model_and_owners_come_along(folder):
    datasets = load_spec(spec_file(folder, {"catalog": "Shop"})).datasets
    assert {name: (each.upstream, each.owner) for name, each in datasets.items() if "raw" not in name} == {
        "orders": (("raw_orders",), "finance"),
        "customers": (("raw_customers",), None),
    }
    assert datasets["raw_orders"].owner == "Data_Platform"
    assert datasets["raw_orders"].catalog == "Shop/raw/orders"


def test_a_dataset_of_the_same_name_adds_to_dbts(folder):
    before = load_spec(spec_file(folder)).datasets["orders"]
    (folder / "own.yaml").write_text("sensitive: amount\nchecks: [{rows: {min: 5}}]")
    own = {"orders": {"monitor": "own.yaml", "upstream": "customers", "owner": "sales"}}

    after = load_spec(spec_file(folder, datasets=own, defaults={"every": "1h"})).datasets["orders"]

    assert after.monitor.checks[1:] == before.monitor.checks
    assert (after.monitor.checks[0].rows.min, after.monitor.sensitive) == (5, ("amount",))
    assert (after.upstream, after.owner, after.every.seconds) == (("customers", "raw_orders"), "sales", 3600)


def test_what_dbt_says_wins_over_the_defaults_of_any_file(folder):
    (folder / "team.yaml").write_text("defaults: {owner: data, every: 1h}\ndatasets: {orders: {}}")
    orders = load_spec(spec_file(folder, include="team.yaml")).datasets["orders"]
    assert (orders.owner, orders.every.seconds) == ("finance", 3600)


def test_a_parent_that_is_not_selected_is_still_read(folder):
    project = Project(spec_file(folder, {"select": ["tag:daily", "raw_*"], "exclude": "raw_[celo]*"}))
    assert list(project.spec.datasets) == ["orders"]
    [orphans] = (it for it in project.run("orders").results if it.name == "three_orphans")
    assert orphans.rows == 3


def test_a_stack_can_override_the_manifest_and_a_dataset_from_it(folder):
    overrides = {"dbt": {"manifest": "target/manifest.json"}, "datasets": {"orders": {"owner": "sales"}}}
    spec = load_spec(spec_file(folder, {"manifest": "elsewhere.json"}), overrides, folder)
    assert spec.datasets["orders"].owner == "sales"


@pytest.mark.parametrize(
    ("dbt", "message"),
    [
        ({"manifest": "none.json"}, "cannot read .*none.json.*Run `dbt parse`"),
        ({"manifest": "target/run_results.json"}, "is not a dbt manifest"),
        ({"select": "tag:weekly"}, "nothing in .* matches 'tag:weekly'"),
        ({"warehouse": "shpo"}, "'shpo' is not among the warehouses. Did you mean 'shop'"),
    ],
)
def test_a_slip_in_the_section_is_named(folder, dbt, message):
    with pytest.raises(SpecError, match=message):
        load_spec(spec_file(folder, dbt))


def edited(folder, tmp_path, change):
    manifest = json.loads((folder / "target" / "manifest.json").read_text())
    change(manifest["nodes"])
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    return load_spec(spec_file(folder, {"manifest": str(tmp_path / "manifest.json")})).datasets


def test_version_zero_is_a_version(folder, tmp_path):
    def change(nodes):
        nodes["model.shop.customers"].update(version=0, latest_version=0)

    assert "customers_v0" in edited(folder, tmp_path, change)


@pytest.mark.parametrize(("limit", "is_enforced"), [(0, False), (5, False), (6, True)])
def test_a_limit_matters_only_if_it_keeps_a_test_from_failing(limit, is_enforced, folder, tmp_path):
    def change(nodes):
        [test] = (each for each in nodes.values() if each["name"] == "three_orphans")
        test["config"].update(limit=limit, severity="warn", warn_if=">5")

    checks = edited(folder, tmp_path, change)["orders"].monitor.checks
    assert ("three_orphans" in [each.name for each in checks]) == is_enforced


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        *(
            ({"values": each}, "values does not fit. Input should be a valid list")
            for each in (None, "new", 7)
        ),
        ({}, "values does not fit. Missing required argument"),
        ({"values": [1], "quoted": False}, "quoted does not fit. Unexpected keyword argument"),
    ],
)
def test_a_wrong_argument_is_listed_and_stops_nothing_else(arguments, reason, folder, tmp_path):
    def change(nodes):
        test = next(each for each in nodes.values() if each["name"] == "three_orphans")
        test["test_metadata"].update(name="accepted_values", kwargs={"column_name": "id", **arguments})
        test["depends_on"]["macros"] = ["macro.dbt.test_accepted_values"]

    listed = edited(folder, tmp_path, change)["orders"].monitor.not_enforced
    assert f"three_orphans: its argument {reason}" in listed
