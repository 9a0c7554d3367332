import json
import shutil
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import duckdb
import jsonschema
import pyarrow as pa
import pyarrow.csv
import pytest
import yaml

import lakegauge
from lakegauge.errors import SpecError
from lakegauge.spec import load_monitor

CONTRACT = Path(__file__).with_name("shop.odcs.yaml")
NOW = datetime.now(UTC).replace(microsecond=0, tzinfo=None)
GOOD = {
    "order_no": ["1", "2", "3", "4"],
    "customer": [1, 1, 2, 2],
    "voucher": ["ab", None, None, "abc"],
    "status": ["new", "paid", "?", "new"],
    "email": pa.nulls(4, pa.string()),
    "amount": [0.5, 100, 10, 10],
    "placed_at": [NOW - timedelta(hours=35)] * 4,
}
FAULTS = {
    "none": ({}, set()),
    "key": ({"order_no": ["1", "1", "3", None]}, {"unique (order_no)", "order_no nulls"}),
    "orphan": ({"customer": [1, 1, 2, 7]}, {"customer references"}),
    "twice": ({"voucher": ["ab", "ab", None, None]}, {"unique (voucher)"}),
    "lengths": ({"voucher": ["a", "abcd", None, None]}, {"voucher minLength", "voucher maxLength"}),
    "invalid": ({"status": ["new", "lost", "lost", "new"]}, {"known_status"}),
    "half blank": ({"status": ["new", "?", None, "new"]}, {"few_blanks"}),
    "anywhere": ({"email": ["a@shop.io", None, None, None]}, set()),
    "pattern": ({"email": ["a@x.io", None, None, None]}, {"email pattern"}),
    "ends": ({"amount": [0, 100.5, 10, 10]}, {"amount exclusiveMinimum", "amount maximum"}),
    "open range": ({"amount": [20.0, 10, 10, 10]}, {"total"}),
    "late": ({"placed_at": [NOW - timedelta(hours=37)] * 4}, {"latency"}),
    "type": ({"customer": [1, 1, 2, 2.5]}, {"customer type", "customer references"}),
}


def broken(verdict):
    return {
        (each.name or each.title).partition(" (amount")[0].partition(" where")[0] for each in verdict.findings
    }


def write_files(folder, orders):
    pa.csv.write_csv(pa.table({"id": [1, 2]}), folder / "customers.csv")
    pa.csv.write_csv(orders, folder / "orders.csv")
    return shutil.copy(CONTRACT, folder)


def test_the_example_is_valid_by_the_standards_own_schema():
    schema = json.loads((files("open_data_contract_standard") / "schema.json").read_text())
    assert (
        list(jsonschema.Draft201909Validator(schema).iter_errors(yaml.safe_load(CONTRACT.read_text()))) == []
    )


@pytest.mark.parametrize("fault", FAULTS)
def test_a_contract_finds_each_fault_in_files_and_in_a_warehouse(fault, tmp_path):
    changes, expected = FAULTS[fault]
    orders = pa.table(GOOD | changes)
    contract = write_files(tmp_path, orders)
    with duckdb.connect(tmp_path / "shop.duckdb") as database:
        database.register("given", orders).execute(
            "create schema sales; create table sales.orders as from given;"
            "create table sales.customers as from (values (1), (2)) rows(id)"
        )
    spec = {
        "warehouses": {"shop": {"kind": "duckdb", "path": "shop.duckdb"}},
        "datasets": {"orders": {"warehouse": "shop", "monitor": "shop.odcs.yaml#orders"}},
    }
    (tmp_path / "spec.yaml").write_text(json.dumps(spec))

    assert broken(lakegauge.check(f"{contract}#Orders")) == expected
    assert broken(lakegauge.Project(tmp_path / "spec.yaml").run("orders")) == expected


def test_digits_in_a_given_file_are_the_text_that_the_contract_promises(tmp_path):
    contract = write_files(tmp_path, pa.table(GOOD))
    (tmp_path / "new.csv").write_text((tmp_path / "orders.csv").read_text().replace('"', ""))
    assert lakegauge.check(tmp_path / "new.csv", f"{contract}#orders").status == "passed"


def test_what_is_not_enforced_is_listed_and_personal_columns_are_sensitive():
    monitor = load_monitor(f"{CONTRACT}#orders")
    assert monitor.not_enforced == (
        "email format: lakegauge has no check for this option",
        "amount audited: it is prose",
        "service level retention: only latency is measured",
    )
    assert monitor.sensitive == ("email",)


@pytest.mark.parametrize(
    ("rule", "passing", "failing"),
    [
        ({"mustBe": 2}, [2], [1, 3]),
        ({"mustNotBe": 2}, [1, 3], [2]),
        ({"mustBeGreaterThan": 1}, [2], [1]),
        ({"mustBeGreaterOrEqualTo": 1.5}, [2], [1]),
        ({"mustBeLessThan": 2}, [1], [2]),
        ({"mustBeLessOrEqualTo": 2}, [2], [3]),
        ({"mustBeBetween": [1, 3]}, [2], [1, 3]),
        ({"mustNotBeBetween": [1, 3]}, [1, 3], [2]),
        ({"mustBeLessOrEqualTo": 20, "unit": "percent"}, [2], [3]),
    ],
)
@pytest.mark.parametrize("metric", ["nullValues", "duplicateValues"])
def test_each_operator_holds_just_where_the_standard_says(rule, passing, failing, metric, tmp_path):
    table = {"name": "t", "properties": [{"name": "select", "quality": [{"metric": metric, **rule}]}]}
    contract = tmp_path / "t.json"
    contract.write_text(json.dumps({"kind": "DataContract", "apiVersion": "v3.1.0", "schema": [table]}))

    def status(count):
        values = [*range(10 - count), *[None if metric == "nullValues" else 0] * count]
        return lakegauge.check(pa.table({"select": values}), contract).status

    assert list(map(status, passing + failing)) == ["passed"] * len(passing) + ["failed"] * len(failing)


def test_version_3_0_has_its_own_words(tmp_path):
    options = {"minimum": 0, "exclusiveMinimum": True}
    rules = [{"rule": "duplicateCount", "mustBeLessThan": 1}, {"rule": "validValues", "validValues": [0, 1]}]
    table = {"name": "t", "properties": [{"name": "n", "logicalTypeOptions": options, "quality": rules}]}
    contract = tmp_path / "t.yaml"
    contract.write_text(json.dumps({"kind": "DataContract", "apiVersion": "v3.0.2", "schema": [table]}))
    verdict = lakegauge.check(pa.table({"n": [0, 0, 2]}), contract)
    assert {each.check for each in verdict.findings} == {"values_not_in", "unique (n)", "values_in"}


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ("", r"has several tables\. Name one after a #"),
        ("#ordrs", "has no table 'ordrs'. Did you mean 'Orders'"),
        ("#orders@export", "has no server of files named 'export'. Did you mean 'exports'"),
    ],
)
def test_a_wrong_choice_is_named(choice, message):
    with pytest.raises(SpecError, match=message):
        load_monitor(f"{CONTRACT}{choice}")


def judged(folder, data, *properties, server=(), **table):
    contract = {
        "kind": "DataContract",
        "apiVersion": "v3.2.0",
        "servers": [{"server": "files", "type": "local", "path": "t.csv", **dict(server)}],
        "schema": [{"name": "t", "properties": list(properties), **table}],
    }
    (folder / "t.odcs.yaml").write_text(yaml.safe_dump(contract))
    pa.csv.write_csv(pa.table(data), folder / "t.csv")
    return lakegauge.check(folder / "t.csv", folder / "t.odcs.yaml")


@pytest.mark.parametrize(
    "rule", [{"metric": "rowCount"}, {"type": "sql", "query": "select count(*) from ${object}"}]
)
def test_all_operators_of_a_rule_must_hold(rule, tmp_path):
    quality = [rule | {"mustBeGreaterOrEqualTo": 2, "mustBeLessThan": 4, "mustBeLessOrEqualTo": 9}]
    statuses = [
        judged(tmp_path, {"n": range(rows)}, {"name": "n"}, quality=quality).status for rows in (1, 2, 3, 4)
    ]
    assert statuses == ["failed", "passed", "passed", "failed"]


def test_formulas_other_relationships_and_variables_are_listed_and_fail_nothing(tmp_path):
    verdict = judged(
        tmp_path,
        {"id": [1, 2], "boss": [7, 8]},
        {"name": "id", "classification": None, "quality": None},
        {"name": "boss", "relationships": [{"to": "t.id", "type": "hierarchy"}]},
        {"name": "total", "semanticType": "measure", "transformLogic": "SUM(id)"},
        quality=[
            {"type": "sql", "query": "select count(*) from {object} where 'x' = '${SINCE}'", "mustBe": 2}
        ],
    )
    assert verdict.status == "passed"
    assert set(verdict.notes) == {
        "Not enforced: total: it is a formula, and no column.",
        "Not enforced: boss relationship: its type is hierarchy, and only a foreignKey is checked.",
        "Not enforced: sql rule: lakegauge fills in no variable, such as ${SINCE}.",
    }


@pytest.mark.parametrize(
    ("kind", "values", "marker"),
    [
        ("date", ["2024-03-01", "1900-01-01"], "1900-01-01"),
        ("integer", [3, -1], "-1"),
        ("boolean", [True, None], None),
    ],
)
def test_missing_values_are_counted_in_a_column_that_is_not_text(kind, values, marker, tmp_path):
    rule = {"metric": "missingValues", "arguments": {"missingValues": ["", "N/A", marker]}, "mustBe": 1}
    column = {"name": "c", "logicalType": kind, "quality": [rule]}
    assert judged(tmp_path, {"n": [1, 2], "c": values}, column).status == "passed"


@pytest.mark.parametrize(("value", "status"), [('{"a": 1}', "passed"), (7, "failed")])
def test_an_object_may_be_stored_as_json(value, status, tmp_path):
    assert judged(tmp_path, {"c": [value]}, {"name": "c", "logicalType": "object"}).status == status


@pytest.mark.parametrize(("unit", "seconds"), [("ms", 3), ("s", 3_000), ("Mins", 180_000), ("months", None)])
def test_a_latency_is_read_in_its_own_unit(unit, seconds, tmp_path):
    contract = {
        "kind": "DataContract",
        "apiVersion": "v3.1.0",
        "schema": [{"name": "t", "properties": [{"name": "at"}]}],
        "slaProperties": [{"property": "latency", "value": 3_000, "unit": unit, "element": "t.at"}],
    }
    (tmp_path / "t.json").write_text(json.dumps(contract))
    limits = [each.fresh_within for each in load_monitor(tmp_path / "t.json").checks if each.fresh_within]
    assert limits == ([timedelta(seconds=seconds)] if seconds else [])
