import json
from datetime import timedelta
from pathlib import Path

import pytest
import yaml

from lakegauge.errors import SpecError
from lakegauge.spec import load_spec, parse_spec
from lakegauge.spec.differences import differences

FILES = {
    "spec.yaml": """\
include: [teams/**/*.yaml]
defaults: {fresh_within: 26h, owner: data, every: 6h}
datasets:
  folder: {catalog: ADW}
""",
    "teams/shop.yaml": """\
defaults: {owner: shop}
warehouses:
  lake: {kind: duckdb, path: ../lake.duckdb}
datasets:
  orders:
    due: {cron: "0 6 * * *"}
    monitor: ../monitors/orders.yaml
""",
    "teams/web/clicks.yaml": """\
datasets:
  clicks:
    fresh_within: null
    monitor: {source: {path: clicks/*.csv}}
""",
    "monitors/orders.yaml": "source: {path: orders.csv}\nchecks: [{unique: [id]}]\n",
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def loading(more=None, **options):
        for name, text in (FILES | (more or {})).items():
            (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "p" / name).write_text(text)
        return load_spec("p/spec.yaml", **options)

    return loading


def test_each_file_s_paths_start_from_that_file(load):
    spec = load()

    assert spec.warehouses["lake"].path == "p/teams/../lake.duckdb"
    assert spec.datasets["orders"].monitor.source.path == "p/teams/../monitors/orders.csv"
    assert spec.datasets["clicks"].monitor.source.path == "p/teams/web/clicks/*.csv"


def test_a_default_gives_way_to_what_a_dataset_or_a_nearer_file_says(load):
    found = {name: (each.owner, each.fresh_within, each.every) for name, each in load().datasets.items()}

    assert found == {
        "folder": ("data", timedelta(hours=26), None),
        "orders": ("shop", None, timedelta(hours=6)),
        "clicks": ("data", None, timedelta(hours=6)),
    }


def test_overrides_merge_replace_and_remove_even_within_a_monitor_s_file(load):
    datasets = {"clicks": None, "orders": {"monitor": {"source": {"path": "dev.csv"}}}}

    spec = load(overrides={"datasets": datasets, "defaults": {"every": "1d"}}, overrides_folder="stacks")

    orders = spec.datasets["orders"]
    assert (list(spec.datasets), orders.every) == (["folder", "orders"], timedelta(1))
    assert (orders.monitor.source.path, len(orders.monitor.checks)) == ("stacks/dev.csv", 1)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (
            "teams/z.yaml",
            "\ndatasets:\n  orders: {}",
            "z.yaml, line 3: datasets.orders is also declared in p/teams/shop.yaml, line 5",
        ),
        (
            "teams/z.yaml",
            "datasets:\n  z:\n    evry: 1h",
            r"p/teams/z.yaml, line 3: datasets.z.evry: unknown key",
        ),
        (
            "teams/z.yaml",
            "datasets:\n  z:\n    upstream: [ordres]",
            r"z.yaml, line 3: datasets.z.upstream: 'ordres'",
        ),
        ("teams/z.yaml", "include: [gone/*.yaml]", "z.yaml, line 1: include: no file matches gone/"),
        (
            "teams/z.yaml",
            "defaults: {catalog: A}",
            "z.yaml, line 1: defaults.catalog: .* cannot have a default",
        ),
        ("teams/z.yaml", "defaults:\n  every: soon", "z.yaml, line 2: defaults.every: give a duration"),
        ("spec.yaml", "\ndefaults: {every: soon}", "spec.yaml, line 2: defaults.every: give a duration"),
        ("spec.yaml", "defaults: [every]", "spec.yaml, line 1: defaults: give a mapping"),
        ("teams/z.yaml", "\ndatasets: [z]", "z.yaml, line 2: datasets: give a mapping"),
        (
            "monitors/orders.yaml",
            "",
            "shop.yaml, line 7: datasets.orders.monitor: .*orders.yaml: give a mapping",
        ),
        (
            "monitors/orders.yaml",
            "checks:\n  - {unique: [id]}\n  - {rows: 3}",
            r"orders.yaml, line 3: checks\[1\].rows",
        ),
    ],
)
def test_a_mistake_is_given_with_its_file_and_line(load, file, text, message):
    with pytest.raises(SpecError, match=message):
        load({file: text})


@pytest.mark.parametrize("file", ["spec.yaml", "teams/z.yaml"])
@pytest.mark.parametrize(
    ("default", "message"),
    [
        ("after: {bucket: a/b}", "after.bucket: give the bucket's name alone"),
        ("after: {pipeline: load}", "after.pipeline: 'load' is not among the pipelines"),
        ("due: {cron: soon}", "due.cron: give five cron fields"),
        ("due: {timezone: UTC}", "due.cron: this is required"),
        ("properties: {Tier: 1}", "properties.Tier: give this as text"),
        ("properties: {Tier: Gold}", "properties.Tier: 'Tier' is not among the properties"),
        ("monitor: {lern: false}", "monitor.lern: unknown key. Did you mean 'learn'"),
        ("monitor: {checks: [{rows: 3}]}", r"monitor.checks\[0\].rows: give a mapping"),
        ("monitor: {checks: [{nulls: {max: 0}}]}", r"monitor.checks\[0\]: nulls needs a column"),
        ("monitor: {sensitive: {email: true}}", "monitor.sensitive: give a list"),
    ],
)
def test_a_wrong_default_is_blamed_on_its_own_line(load, file, default, message):
    dataset = "datasets: {z: {monitor: {source: {path: z.csv}, sensitive: ssn, checks: [{unique: id}]}}}\n"
    files = {"spec.yaml": "\ninclude: teams/z.yaml\n", "teams/z.yaml": f"\n{dataset}"}
    files[file] += f"defaults:\n  {default}"

    with pytest.raises(SpecError, match=f"^p/{file}, line 4: defaults.{message}"):
        load(files)


@pytest.mark.parametrize("name", ["tags", "properties", "audit", "path"])
def test_only_a_path_is_moved_whatever_users_call_their_things(load, name):
    team = {
        "warehouses": {"adw": {"kind": "adw", "user": "GAUGE", "wallet": "w.zip"}},
        "lakes": {"glue": {"warehouse": "adw", "region": "us-west-2", "tables": {name: ["events"]}}},
        "datasets": {name: {"monitor": {"source": {"path": "z.csv"}}}},
    }

    spec = load({"teams/z.yaml": json.dumps(team)})

    assert spec.datasets[name].monitor.source.path == "p/teams/z.csv"
    assert (spec.lakes["glue"].tables, spec.warehouses["adw"].wallet) == (
        {name: ("events",)},
        "p/teams/w.zip",
    )


def test_a_default_monitor_may_be_a_file_and_yields_to_what_a_monitor_s_file_spells_out(load):
    monitor = (
        load(
            {
                "spec.yaml": "include: teams/*.yaml\ndefaults: {monitor: shared.yaml}",
                "shared.yaml": "sensitive: email\nlearn: false",
                "monitors/orders.yaml": "source: {path: orders.csv}\nlearn: true",
            }
        )
        .datasets["orders"]
        .monitor
    )

    assert (monitor.sensitive, bool(monitor.learn)) == (("email",), True)


@pytest.mark.parametrize("monitor", ["p/dev.yaml", {"sensitive": ["ssn"], "checks": [{"rows": {"min": 1}}]}])
def test_an_override_replaces_the_spec_s_lists_and_keeps_the_defaults(load, monitor):
    files = {
        "teams/shop.yaml": FILES["teams/shop.yaml"].replace("owner: shop", "monitor: {sensitive: email}"),
        "dev.yaml": "source: {path: dev.csv}\nsensitive: ssn\nchecks: [{rows: {min: 1}}]",
    }

    found = load(files, overrides={"datasets": {"orders": {"monitor": monitor}}}).datasets["orders"].monitor

    assert (found.sensitive, [each.rows.min for each in found.checks]) == (("ssn", "email"), [1])


@pytest.mark.parametrize(
    ("default", "own", "expected"),
    [
        ({"after": {"bucket": "a", "marker": "m"}}, {"after": {"pipeline": "p"}}, None),
        (
            {"after": {"bucket": "a", "marker": "m"}},
            {"after": {"quiet": "5m"}},
            {"after": {"bucket": "a", "quiet": "5m"}},
        ),
        ({"monitor": {"source": {"warehouse": "w"}}}, {"monitor": {"source": {"path": "a.csv"}}}, None),
        ({"properties": {"Tier": "Gold"}}, {"properties": None}, {}),
        ({"properties": {"Tier": "Gold"}}, {"properties": {"Tier": None}}, {}),
    ],
)
def test_a_default_never_contradicts_a_dataset(default, own, expected):
    spec = parse_spec(
        {
            "pipelines": {"p": {"workspace": "ocid1.disworkspace.oc1..a", "task": "t"}},
            "defaults": default,
            "datasets": {"d": own},
        }
    )

    assert spec.datasets["d"].model_dump(exclude_defaults=True) == (own if expected is None else expected)


def test_an_override_hides_what_cannot_go_with_it(load):
    source = {"warehouse": "lake", "table": "orders"}
    overrides = {"datasets": {"orders": {"fresh_within": "1d", "monitor": {"source": source}}}}

    orders = load(overrides=overrides).datasets["orders"]

    assert (orders.due, orders.monitor.source.model_dump(exclude_defaults=True)) == (None, source)


def test_a_config_keeps_its_own_folder_and_takes_no_default_monitor(load):
    config = {"input_schema": {"path": {}}, "reader": {"params": {"file_path": "z.csv"}}}
    team = {"defaults": {"monitor": {"learn": False}}, "datasets": {"z": {"monitor": config}}}

    kept = load({"teams/z.yaml": json.dumps(team)}).datasets["z"].monitor.insights

    assert yaml.safe_load(yaml.safe_dump(kept)) == config | {
        "reader": {"params": {"file_path": "p/teams/z.csv"}}
    }


@pytest.mark.parametrize(
    ("monitor", "patch", "fault"),
    [
        ({"input_schema": {"a": {}}}, {"source": {"path": "z.csv"}}, "source: an ML Insights config has no"),
        ({"source": {"path": "z.csv"}}, {"reader": {}}, "reader: a monitor has no"),
    ],
)
def test_an_override_does_not_drop_a_monitor_by_giving_a_key_of_the_other_kind(load, monitor, patch, fault):
    team = {"teams/z.yaml": json.dumps({"datasets": {"z": {"monitor": monitor}}})}

    with pytest.raises(SpecError, match=f"lakegauge:overrides: datasets.z.monitor.{fault}"):
        load(team, overrides={"datasets": {"z": {"monitor": patch}}})


def test_a_mistake_in_an_audit_s_file_is_given_with_its_line(load):
    cache = "caches: {c: {source: lake.a.b, target: lake.a.c, audit: ../audit.yaml}}"
    with pytest.raises(SpecError, match=r"caches.c.audit: .*audit.yaml, line 2: checks\[0\].rows: give a"):
        load({"teams/z.yaml": cache, "audit.yaml": "checks:\n  - {rows: 3}"})


def test_a_file_that_is_included_twice_counts_once(load):
    assert len(load({"teams/z.yaml": "include: [../spec.yaml, shop.yaml]"}).datasets) == 3


def test_a_heading_with_nothing_under_it_hides_no_included_dataset(load):
    assert len(load({"spec.yaml": "include: teams/*.yaml\ndatasets:\n"}).datasets) == 1


def test_a_default_monitor_adds_to_every_monitor_whether_inline_or_in_a_file(load):
    spec = load(
        {
            "spec.yaml": "include: teams/*.yaml\n"
            "defaults: {monitor: {sensitive: [email], checks: [{rows: {min: 1}}]}}",
            "teams/z.yaml": "datasets: {z: {monitor: {source: {path: z.csv}, sensitive: ssn}}}",
        }
    )

    orders, z = spec.datasets["orders"].monitor, spec.datasets["z"].monitor
    assert (orders.sensitive, z.sensitive) == (("email",), ("ssn", "email"))
    assert [list(each.model_dump(exclude_defaults=True)) for each in orders.checks] == [["unique"], ["rows"]]
    assert Path(orders.source.path).resolve() == Path("p/monitors/orders.csv").resolve()


@pytest.mark.parametrize("null", [None, ""])
def test_a_null_override_turns_a_default_off(load, null):
    spec = load(overrides={"datasets": {"folder": {"fresh_within": null}, "orders": {"owner": null}}})

    assert (spec.datasets["folder"].fresh_within, spec.datasets["orders"].owner) == (None, None)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"datasets": {"orders": {"du": None}}}, "datasets.orders.du: .* no such key to remove. .*'due'"),
        ({"warehouse": None}, "warehouse: the spec has no such key to remove. .*'warehouses'"),
        ({"defaults": {"evry": None}}, "defaults.evry: .* no such key to remove. .*'every'"),
        ({"datasets": {"orders": {"monitor": {"check": None}}}}, "datasets.orders.monitor.check: .*'checks'"),
        ({"include": ["more.yaml"]}, "include: this cannot be overridden"),
        ({"defaults": {"every": "soon"}}, "defaults.every: give a duration"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(load, overrides, message):
    with pytest.raises(SpecError, match=f"lakegauge:overrides: {message}"):
        load(overrides=overrides)


def changes(old, new):
    return differences(
        *(parse_spec(each).model_dump(mode="json", exclude_defaults=True) for each in (old, new))
    )


def table(name, *checks, **more):
    return {"monitor": {"source": {"path": f"{name}.csv"}, "checks": [*checks]}, **more}


def test_changes_are_told_in_the_user_s_terms():
    unique, some_nulls = {"unique": ["id"]}, {"column": "a", "nulls": {"max": 5}}
    old = {"orders": table("o", unique, some_nulls), "t01": table("t"), "a": table("a"), "b": table("b")}
    new = {
        "orders": table("o", some_nulls | {"nulls": {"max": 0}}),
        "a2": table("a"),
        "b2": table("b", stored_as="b"),
    }

    assert changes({"datasets": old}, {"datasets": new, "owners": {"shop": {}}}) == [
        "t01 removed; its history is kept under that name",
        "a removed; its history is kept under that name",
        "a2 added",
        "a2 looks like a renamed. To keep its history, give it `stored_as: a`",
        "b renamed to b2, with its history",
        "orders: check unique removed",
        "orders: check a nulls: nulls.max changed from 5 to 0",
        "owner shop added",
    ]


def test_a_changed_default_is_one_line_however_many_datasets_it_reaches():
    datasets = {f"t{number}": table(number) for number in range(500)}

    assert changes(
        *({"datasets": datasets, "defaults": {"fresh_within": each}} for each in ("26h", "2d"))
    ) == ["t0, t1, t2, t3, t4 and 495 more: fresh_within changed from 26h to 2d"]


def test_a_change_far_into_a_long_value_is_shown():
    def spec(values, last):
        checks = {"column": "a", "values_in": values}, {"rows": {"min": 1}, "where": "a > 0 and " * 20 + last}
        return {"datasets": {"t": table("t", *checks)}}

    assert changes(spec([*range(100)], "b > 1"), spec([*range(1, 101)], "b > 2")) == [
        "t: check a values_in: values_in gains [100] and loses [0]",
        "t: check rows: where changed from …0 and a > 0 and b > 1 to …0 and a > 0 and b > 2",
    ]


def test_of_two_checks_with_one_title_the_removed_one_is_named():
    first, second = {"unique": ["a"]}, {"unique": ["b"]}

    assert changes(
        {"datasets": {"t": table("t", first, second)}}, {"datasets": {"t": table("t", first)}}
    ) == ['t: check {"unique": ["b"]} removed']
