import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
import yaml

import lakegauge
from lakegauge.checks.causes import common_traits, moved_segments
from lakegauge.errors import SpecError

CHANNELS = ["web", "=ios", "kiosk"]
CHECKS = [
    {"name": "paid in full", "holds": "paid >= price"},
    {"name": "known shop", "column": "shop", "references": {"dataset": "shops", "column": "id"}},
    {"name": "one order", "unique": "id", "scope": "table"},
    {
        "name": "debts",
        "failing_rows": "select channel, count(*) as n from {source} where paid < price group by 1",
    },
    {"name": "has a buyer", "column": "buyer", "matches": "buyer-1.*"},
]


def load(day):
    place = np.arange(600)
    return {
        "day": np.full(600, np.datetime64("2013-02-01") + day),
        "id": place + 600 * day,
        "channel": np.array(CHANNELS * 200),
        "shop": place % 5,
        "price": np.full(600, 9),
        "paid": np.full(600, 9),
        "note": np.array(["fine"] * 600, object),
        "buyer": np.array([f"buyer-1{each}" for each in place]),
    }


@pytest.fixture(params=["files", "warehouse"])
def shop(request, project):
    bad = load(8)
    bad["paid"][2:101:3] = 0  # 33 at the kiosk
    bad["note"][bad["shop"] == 4] = None
    bad["shop"][[0, 5]] = 77
    bad["id"][3] = 3  # an order of the first day
    bad["buyer"][0] = "buyer-secret"
    last = pa.table(bad)
    rows = pa.concat_tables(
        [*(pa.table(load(day)) for day in range(8)), last.filter(bad["channel"] != "=ios")]
    )
    pq.write_table(rows, project.folder / "orders.parquet")
    project.sql("CREATE TABLE orders AS FROM new_rows; CREATE TABLE shops AS FROM range(5) t(id)", rows)
    source = (
        {"path": "orders.parquet"} if request.param == "files" else {"warehouse": "lake", "table": "orders"}
    )
    orders = {"source": source, "window": {"column": "day"}, "sensitive": ["buyer"], "checks": CHECKS}
    datasets = {
        "orders": {"monitor": orders},
        "shops": {"monitor": {"source": {"warehouse": "lake", "table": "shops"}}},
    }
    project.spec.write_text(
        yaml.safe_dump(
            {"warehouses": {"lake": {"kind": "duckdb", "path": "lake.duckdb"}}, "datasets": datasets}
        )
    )
    project.after(9).backfill("orders", rows["day"][0].as_py())
    return project


def stored(shop):
    return {path: path.read_bytes() for path in (shop.folder / ".lakegauge").rglob("*") if path.is_file()}


def test_explain_finds_the_rows_and_their_causes_and_stores_nothing(shop):
    before, saved = stored(shop), shop.folder / "rows.parquet"

    explanation = shop.after(9).explain("orders", rows=saved)

    found = {each.finding.title: each for each in explanation.findings}
    assert (explanation.at, explanation.status, explanation.notes) == ("2013-02-09", "failed", ())
    assert found["paid in full"].causes[0].startswith("all 33 have id from 4,802 to 4,898")
    assert "all 33 have channel = 'kiosk', which is 50% of the load" in found["paid in full"].causes
    assert (found["known shop"].rows, found["known shop"].causes) == (2, ())
    assert [(row["id"], row["day"]) for row in found["one order"].sample] == [
        ("3", "2013-02-01"),
        ("3", "2013-02-09"),
    ]
    assert found["debts"].sample == ({"channel": "kiosk"},)
    assert (found["has a buyer"].rows, found["has a buyer"].sample) == (1, ())
    assert found["note null_share"].causes == ("all 80 have shop = 4, which is 20% of the load",)
    assert found["rows"].causes == (
        "channel = '=ios' went from 200 to 0 rows, and all others from 400 to 400",
    )
    rows = pq.read_table(saved)
    assert "buyer" not in rows.column_names
    assert rows["lakegauge_check"].to_pylist().count("paid in full") == 33
    assert "buyer-" not in str(explanation.to_dict())
    assert stored(shop) == before
    code, text = shop("explain", "orders", "--window", "2013-02-03")
    assert (code, text) == (0, "orders, 2013-02-03: passed\n")


def test_the_command_saves_csv_that_no_spreadsheet_runs_and_spares_the_source(project):
    source, saved = project.folder / "data" / "a.csv", project.folder / "bad.csv"
    source.parent.mkdir()
    source.write_text("x,text\n-1,=1+1\n2,b\n")
    monitor = {"source": {"path": "data"}, "checks": [{"holds": "x > 0"}]}
    project.spec.write_text(yaml.safe_dump({"datasets": {"d": {"monitor": monitor}}}))
    assert "First run" in project("explain", "d")[1]
    project("run", "d")
    source.write_text("x,text\n-1,=1+1\n-2,b\n")

    code, text = project("explain", "d", "--rows", str(saved))

    assert code == 0
    assert all(words in text for words in ("2 rows at fault", "x=-1, text==1+1", "have changed"))
    assert pyarrow.csv.read_csv(saved).to_pydict() == {
        "lakegauge_check": ["holds"] * 2,
        "x": [-1, -2],
        "text": ["'=1+1", "b"],
    }
    for unfit, why in {
        source.with_name("b.csv"): "part of the dataset's source",
        "a.xlsx": "Parquet or CSV",
    }.items():
        with pytest.raises(SpecError, match=why):
            project.after(1).explain("d", rows=unfit)


def test_a_files_cells_are_explained_as_they_are_written(project):
    (project.folder / "a.csv").write_text("id,price\n1,$5.50\n2,$7.00\n")
    monitor = {"source": {"path": "a.csv"}, "checks": [{"column": "price", "matches": r"\$5.*"}]}
    project.spec.write_text(yaml.safe_dump({"datasets": {"d": {"monitor": monitor}}}))
    project.after(1).run("d")
    [found] = project.after(1).explain("d").findings
    assert (found.rows, found.sample) == (1, ({"price": "$7.00", "id": "2"},))


def test_a_table_without_windows_is_compared_with_its_last_good_counts(project):
    project.declare(checks=[{"name": "never shrinks", "rows": {"change": {"min": 0}}}])
    project.sql("INSERT INTO sales SELECT now(), i, ['web', 'ios', 'kiosk'][i % 3 + 1] FROM range(900) t(i)")
    assert project.after(1).run("sales").status == "passed"
    project.sql("DELETE FROM sales WHERE buyer = 'ios' AND amount > 30")

    assert project.after(2).run("sales").summary.startswith("never shrinks failed: from 900 to 610")
    [found] = project.after(2).explain("sales").findings
    assert found.causes == ("buyer = 'ios' went from 300 to 10 rows, and all others from 600 to 600",)
    assert [each.status for each in project.after(2).accept("sales")] == ["passed"]


def test_faults_and_losses_at_random_are_given_no_cause():
    random = np.random.default_rng(0)
    columns = {f"c{size}": random.zipf(1.5, 2000) % size for size in (2, 3, 5, 20, 150, 1000)}
    table = pa.table(
        columns
        | {"x": random.normal(size=2000), "gap": pa.array(np.ones(2000), mask=random.random(2000) < 0.4)}
    )
    whole = lakegauge.profile(table)
    for size in [1, 2, 3, 5, 8, 13, 33, 100, 600, 1500] * 8:
        some = lakegauge.profile(table.take(random.choice(2000, size, replace=False)))
        assert common_traits(some, whole) == moved_segments(some, whole) == []


def declare_orders(project, form, rows, checks):
    pq.write_table(rows, project.folder / "orders.parquet")
    project.sql("CREATE TABLE orders AS FROM new_rows", rows)
    source = {"path": "orders.parquet"} if form == "files" else {"warehouse": "lake", "table": "orders"}
    datasets = {"orders": {"monitor": {"source": source, "window": {"column": "day"}, "checks": checks}}}
    lake = {"kind": "duckdb", "path": "lake.duckdb"}
    project.spec.write_text(yaml.safe_dump({"warehouses": {"lake": lake}, "datasets": datasets}))


@pytest.mark.parametrize("form", ["files", "warehouse"])
def test_a_key_twice_among_rows_with_no_time_is_explained(project, form):
    days = np.array(["2013-02-01"] * 3 + ["NaT"] * 3, "datetime64[D]")
    declare_orders(project, form, pa.table({"day": days, "id": [1, 2, 2, 1, 7, 7]}), [{"unique": "id"}])
    assert project.after(1).run("orders").findings[0].rows == 2

    repeats, undated = project.after(1).explain("orders").findings

    assert (repeats.rows, [row["id"] for row in repeats.sample]) == (2, ["2", "2", "7", "7"])
    assert (undated.finding.title, undated.rows) == ("day nulls", 3)


@pytest.mark.parametrize("form", ["files", "warehouse"])
def test_a_rule_on_the_date_and_another_column_sees_stray_rows_and_no_old_window(project, form):
    orders = {
        "1900-01-01": "2013-02-01",
        "2012-06-01": "2012-05-01",  # at fault, but in a window of its own
        "2013-02-01": "2013-02-02",
        "9999-01-01": "2013-02-02",
    }
    days, shipped = (np.array(list(each), "datetime64[D]") for each in (orders, orders.values()))
    checks = [
        {"holds": "shipped between day and day + 90"},
        {"failing_rows": "select * from {source} where shipped < day"},
        {"rows": {"max": 0}, "where": "shipped > day + 90"},
    ]
    declare_orders(project, form, pa.table({"day": days, "shipped": shipped}), checks)

    failed = [each for each in project.after(1).run("orders").findings if each.status == "failed"]

    assert [each.seen for each in failed] == ["broken by 2 of 3 rows (66.7%)", "its query gives 1 row", "1"]
    holds, query, *_ = project.after(1).explain("orders").findings
    assert [row["day"] for row in (*holds.sample, *query.sample)] == ["1900-01-01", *["9999-01-01"] * 2]


def test_drift_is_explained_by_the_values_that_are_unlike_the_last_good_loads(project):
    days = np.repeat(np.array(["2013-02-01", "2013-02-02"], "datetime64[D]"), 500)
    amounts = np.tile(np.arange(100, 600), 2)
    amounts[500:540] *= -1
    checks = [{"column": "amount", "drift": {}}]
    declare_orders(project, "files", pa.table({"day": days, "amount": amounts}), checks)
    project.after(2).backfill("orders", days[0].item())

    [found] = project.after(2).explain("orders").findings

    assert found.finding.change == "8% of the rows lie far below the baseline's values"
    assert (found.rows, found.sample[0]["amount"]) == (40, "-100")
