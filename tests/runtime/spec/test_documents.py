import jsonschema
import pytest

from lakegauge.errors import SpecError
from lakegauge.spec import Spec, load_spec, parse_spec
from lakegauge.spec.documents import parse_yaml
from lakegauge.spec.schemas import json_schema

ADW = {"kind": "adw", "user": "GAUGE", "wallet": "Wallet.zip"}
LAKE = {"warehouse": "adw", "region": "us-west-2", "tables": {"parq": ["store"]}}


def with_lake(**changes):
    return {"warehouses": {"adw": ADW}, "lakes": {"tpcds": LAKE | changes}}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"dataset": {}}, "spec: dataset: unknown key. Did you mean 'datasets'?"),
        (
            {"warehouses": {"adw": ADW | {"usr": "x"}}},
            "warehouses.adw.usr: unknown key. Did you mean 'user'?",
        ),
        ({"warehouses": {"adw": {"kind": "oracle"}}}, "warehouses.adw: 'kind' must be one of"),
        ({"warehouses": {"lake": {"kind": "duckdb"}}}, "warehouses.lake.path: this is required."),
        ({"datasets": {"a b": {}}}, "datasets.a b: a name starts with a letter"),
        ({"datasets": {"a": {"every": 6}}}, "datasets.a.every: give a duration with its unit"),
        ({"datasets": {"a": {}, "A": {}}}, "datasets.A: this name is too like datasets.a"),
        (with_lake(warehouse="awd"), "lakes.tpcds.warehouse: 'awd' is not among the warehouses."),
        (with_lake(catalog_id=123456789012), "lakes.tpcds.catalog_id: give this as text, in quotes."),
        (with_lake(role="arn:aws:iam::1:role/r"), "lakes.tpcds: ADW takes no role for Glue"),
        (with_lake(readers=["A; DROP"]), "lakes.tpcds.readers[0]: give the plain name"),
        (with_lake(tables={"*": ["*"]}), "lakes.tpcds.tables.*: a Glue database is named in full"),
        (with_lake(every="1h", repeat_interval="FREQ=DAILY"), "give at most one of every, repeat_interval."),
    ],
)
def test_a_fault_is_named_by_its_path(document, message):
    with pytest.raises(SpecError) as refusal:
        parse_spec(document)
    assert message in str(refusal.value)


def test_a_password_in_the_spec_is_refused_and_not_repeated():
    with pytest.raises(SpecError, match="never in the spec") as refusal:
        parse_spec({"warehouses": {"adw": ADW | {"password": "marker"}}})
    assert "marker" not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_yaml_keeps_codes_and_dates_as_text():
    values = parse_yaml("[NO, on, 007, 2013-02-08, 12:30, 0E0, 1e3, 1.5, -7, true, null]", "spec")
    assert values == ["NO", "on", "007", "2013-02-08", "12:30", "0E0", 1000.0, 1.5, -7, True, None]


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 28))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "line 3: this is not valid YAML: the key 'a' is repeated"),
        ("a: [1", "line 1: this is not valid YAML"),
        ("[" * 100_000 + "]" * 100_000, "nested more than 32 levels"),
        ("&a [*a]", "nested more than 32 levels"),
        (LAUGHS, "more than 500,000 values"),
        ("[" + "1," * 500_001 + "]", "more than 500,000 values"),
    ],
    ids=["repeated key", "syntax", "deep", "endless", "huge", "long"],
)
def test_unsound_yaml_is_refused(text, message):
    with pytest.raises(SpecError, match=message):
        parse_yaml(text, "spec")


def test_paths_start_from_the_file_that_gives_them_and_monitors_are_inlined(tmp_path):
    (tmp_path / "monitors").mkdir()
    (tmp_path / "monitors/a.yaml").write_text("source: {path: a.csv}")
    (tmp_path / "spec.yaml").write_text(
        "datasets: {a: {every: 1d12h, monitor: monitors/a.yaml}}", "utf-8-sig"
    )
    spec = load_spec(tmp_path / "spec.yaml")
    assert spec.datasets["a"].monitor.source.path == str(tmp_path / "monitors/a.csv")
    assert spec.datasets["a"].every.total_seconds() == 36 * 3600
    assert Spec.model_validate_json(spec.model_dump_json()) == spec


@pytest.mark.parametrize(("upstream", "is_valid"), [("b", True), (["b"], True), (3, False)])
def test_editors_accept_one_text_for_a_list(upstream, is_valid):
    monitor = {"source": {"path": "a.csv"}, "sensitive": upstream, "checks": [{"unique": upstream}]}
    document = {"datasets": {"a": {"upstream": upstream, "monitor": monitor}}}
    assert jsonschema.Draft202012Validator(json_schema("spec")).is_valid(document) == is_valid
