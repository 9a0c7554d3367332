"""What the contract suite does not show: limits on users' SQL, allowances, other sources' sizes and types."""

from datetime import date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import lakegauge
from lakegauge.gauging import local_sql
from lakegauge.readers import OtherSource, open_reader
from lakegauge.reports import junit
from lakegauge.spec import Monitor

TABLE = pa.table({"id": [1, 1, 2, 3], "shop": list("aabb"), "card": ["4111", "4222", "4333", "4444"]})


def first(table, check, other=None, **options):
    return lakegauge.check(
        table, [check], others=lambda _: OtherSource(open_reader(other)), **options
    ).results[0]


@pytest.mark.parametrize(
    "check",
    [
        {"holds": "id in (select id from read_csv('FILE'))"},
        {"failing_rows": "select * from {source}, read_text('FILE')"},
        {"failing_rows": "select * from {source}, 'FILE'"},
        {"failing_rows": "select * from {source} where id in (select id from TABLE_OF_PYTHON)"},
        {"holds": "error(card)"},
        {"failing_rows": "select * from {source} where card::date is null"},
    ],
)
def test_sql_on_a_frame_reaches_nothing_else_and_its_errors_quote_no_data(tmp_path, check):
    pyarrow.csv.write_csv(TABLE, tmp_path / "a.csv")
    TABLE_OF_PYTHON = TABLE  # noqa: N806, F841
    found = first(TABLE, {key: sql.replace("FILE", str(tmp_path / "a.csv")) for key, sql in check.items()})
    assert found.status == "unknown"
    assert "4111" not in found.seen


@pytest.mark.parametrize(
    "check",
    [
        {"unique": "id"},
        {"holds": "id < 3"},
        {"column": "id", "values_not_in": [3, "XX"]},
        {"failing_rows": "select id from {source} group by id having count(*) > 1"},
        {"column": "id", "references": {"dataset": "d", "column": "id"}},
    ],
)
def test_one_faulty_row_in_four_is_allowed_as_a_count_or_a_share(check):
    options = [{}, {"allow": 1}, {"allow": 0.25}, {"allow": 0.24, "severity": "warning"}]
    found = [first(TABLE, check | each, pa.table({"id": [1, 2]})) for each in options]
    assert [each.status for each in found] == ["failed", "passed", "passed", "warning"]
    assert {each.rows for each in found} == {1}


def test_names_show_and_neither_sql_nor_filters_reach_the_summary():
    checks = [
        {"name": "small ids", "holds": "id < 3 or shop = 'private'"},
        {
            "name": "two claims",
            "column": "id",
            "max": {"max": 0},
            "nulls": {"min": 1},
            "where": "shop <> 'private'",
        },
    ]
    verdict = lakegauge.check(TABLE, checks)
    assert [each.title for each in verdict.findings] == [
        "small ids",
        "two claims (id nulls)",
        "two claims (id max)",
    ]
    assert verdict.summary.startswith("small ids failed: broken by 1 of 4 rows (25%)")
    assert "private" not in verdict.summary
    assert 'name="small ids"' in junit.render(verdict)


def test_sql_shows_nothing_of_a_sensitive_column():
    checks = [
        {"holds": "card <> '4111'"},
        {"rows": {"max": 0}, "where": "CARD = '4111'"},
        {"failing_rows": "select card as shop from {source}"},
        {"failing_rows": "select *, t as everything from {source} t"},
        {"column": "id", "references": {"dataset": "d", "column": "id"}},
    ]
    others = lambda _: OtherSource(open_reader(pa.table({"id": [9]})))  # noqa: E731
    verdict = lakegauge.check(TABLE, checks, sensitive=["card"], sample=1, others=others)
    assert "4111" not in str(verdict.to_dict())
    assert [each.sample for each in verdict.findings] == [(), (), (), *[({"id": "1", "shop": "a"},)] * 2]


@pytest.mark.parametrize(
    "query",
    [
        "select t::text as shop from {source} t",
        "select * replace (t::text as shop) from {source} t",
        "select * from {source} t(a, b, c), {source} u(d, shop, e), {source} v(f, g, id)",
        "select shop from {source} where false union all select t::text from {source} t",
        "select columns('c.rd') || '' as shop from {source}",
    ],
)
def test_a_sensitive_value_does_not_pass_under_the_name_of_another_column(query):
    verdict = lakegauge.check(TABLE, {"failing_rows": query}, sensitive=["card"], sample=9)

    assert verdict.status == "failed"
    assert "4111" not in str(verdict.to_dict())


@pytest.mark.parametrize(
    ("children", "parents"),
    [
        ([5, 6], [Decimal("5.00"), Decimal("6.01")]),
        ([2**62, 2**62 + 1], pa.array([2**62], pa.decimal128(38, 0))),
        ([2e10, 3.0], ["20000000000"]),
        (pa.array(["a", "b"]).dictionary_encode(), pa.array(["a", "B"], pa.string_view())),
        ([date(2024, 1, 1), date(2024, 1, 2)], [datetime(2024, 1, 1), datetime(2024, 1, 2, 1)]),
        ([1, None], [None]),
    ],
)
def test_keys_are_compared_by_value_whatever_their_types(children, parents):
    check = {"column": "k", "references": {"dataset": "d", "column": "k"}}
    assert first(pa.table({"k": children}), check, pa.table({"k": parents})).rows == 1


def test_a_parent_that_does_not_fit_in_memory(monkeypatch, tmp_path):
    monkeypatch.setattr("lakegauge.gauging.buckets.BYTES_IN_MEMORY", 2**14)
    random = np.random.default_rng(0)
    children, parents = random.integers(0, 30_000, (2, 20_000))
    pq.write_table(pa.table({"id": parents}), tmp_path / "parents.parquet")
    check = {"column": "k", "references": {"source": {"path": str(tmp_path)}, "column": "id"}}
    assert (
        lakegauge.check(pa.table({"k": children}), [check]).findings[0].rows
        == np.isin(children, parents, invert=True).sum()
    )


@pytest.mark.parametrize(
    ("query", "is_split"),
    [
        ("select k from {source} where x > 0 group by K, y having count(*) > 1", True),
        ("select k, max(x) as most from {source} t group by 1 having min(x) < 3 order by 2", True),
        ("select y, k, count(*) from {source} group by all having count(*) > 1", True),
        ("select * from {source} qualify count(*) over (partition by y, k) > 1", True),
        ("select k from {source} group by k having count(*) > (select avg(x) from {source})", False),
        ("select k from {source} group by k qualify rank() over (order by k) < 9", False),
        ("select k from {source} group by rollup (k) having count(*) > 5", False),
        ("select k from {source} group by k limit 7", False),
        ("select distinct count(*) from {source} group by k", False),
        ("select k % 9 as k from {source} group by 1", False),
        ("select k from {source} t(x, k, y) group by k", False),
        ("select a.k from {source} a join {source} b on a.k = b.x group by a.k", False),
        ("select count(*) from {source}", False),
    ],
)
def test_a_query_that_groups_a_file_gets_its_rows_part_by_part_where_that_is_the_same(
    monkeypatch, query, is_split
):
    random, sizes, reader = np.random.default_rng(0), [], local_sql.local_reader
    keys = pa.array(random.integers(0, 900, 2_000), mask=random.random(2_000) < 0.01)
    table = pa.table({"k": keys, "x": random.integers(0, 5, 2_000), "y": random.integers(0, 3, 2_000)})

    def counting_reader(schema, tables):
        sizes.append(sum(map(len, tables())))
        return reader(schema, tables)

    monkeypatch.setattr("lakegauge.gauging.buckets.BYTES_IN_MEMORY", 2**14)
    monkeypatch.setattr(local_sql, "local_reader", counting_reader)
    found = first(table, {"failing_rows": query, "sample": 2})

    expected = len(duckdb.connect().register("rows", table).sql(query.format(source="rows")).fetchall())
    assert (found.rows, len(found.sample)) == (expected, min(expected, 2))
    assert (sum(sizes), max(sizes) < 1_000) == (2_000, is_split)


def test_reconcile_cuts_both_sides_by_the_local_day_and_names_the_days_that_differ():
    instants = pa.array([datetime(2024, 3, day, 3) for day in (2, 3, 4)], pa.timestamp("s", "UTC"))
    ours = pa.table({"ts": instants, "amount": [0.1 + 0.2, 100.0, 100.0]})
    days = [date(2024, 3, day) for day in (1, 2, 3, 4)]
    theirs = pa.table({"day": days, "total": [Decimal(it) for it in ("0.30", "100.05", "101.00", "7.00")]})
    reconcile = {
        "dataset": "d",
        "window": "day",
        "compare": [{"sum": "amount"}],
        "renamed": {"Amount": "total"},
    }

    def seen(within):
        window = {"column": "ts", "timezone": "America/New_York"}
        monitor = Monitor(window=window, checks=[{"reconcile": reconcile | {"within": within}}])
        return (
            lakegauge.check(ours, monitor, others=lambda _: OtherSource(open_reader(theirs))).findings[0].seen
        )

    assert seen(0.001) == "2024-03-03: 100 against 101.00; 2024-03-04: 0 against 7.00"
    assert seen(0).startswith("2024-03-02: 100 against 100.05; ")


def test_reconcile_counts_every_row_whose_time_python_cannot_hold():
    ours = pa.table({"day": pa.array([0, 2**31 - 1, 4_000_000, 5_000_000], pa.date32())})
    reconcile = {"dataset": "d", "window": "day", "compare": ["rows", {"max": "day"}]}
    monitor = Monitor(window={"column": "day"}, checks=[{"reconcile": reconcile}])

    verdict = lakegauge.check(ours, monitor, others=lambda _: OtherSource(open_reader(ours[:3])))

    assert [each.seen for each in verdict.findings] == ["9999-12-31: 3 against 2"]


def test_an_empty_load_does_not_reconcile_with_a_full_one():
    checks = [{"rows": {"min": 0}}, {"reconcile": {"dataset": "d"}}]
    verdict = lakegauge.check(TABLE[:0], checks, others=lambda _: OtherSource(open_reader(TABLE)))
    assert [(each.title, each.rows) for each in verdict.findings] == [("reconcile (rows)", 4)]


@pytest.mark.parametrize(
    ("rows", "check", "status"),
    [
        (3, {"rows": {"change": {"min": 0}}}, "failed"),
        (3, {"rows": {"change": {"min": "-25%"}}}, "passed"),
        (0, {"rows": {"min": 0, "change": {"min": -3}}}, "failed"),
        (3, {"column": "id", "sum": {"change": {"min": -2}}}, "failed"),
        (3, {"column": "id", "sum": {"change": {"min": -3, "max": -3}}}, "passed"),
        (3, {"column": "shop", "min": {"change": {"max": 0}}}, "unknown"),
    ],
)
def test_change_is_from_the_last_good_load_and_accepting_waives_it(rows, check, status):
    bad = lakegauge.check(TABLE[:1], [{"rows": {"min": 2}}])
    verdict = lakegauge.check(TABLE[:rows], [check], history=[lakegauge.profile(TABLE), bad])
    assert verdict.status == status
    assert status == "unknown" or verdict.accepted().status == "passed"


def test_an_expected_segment_must_have_rows_and_copies_are_counted_in_each():
    checks = [
        {"rows": {"min": 1}, "by": "shop", "expect": ["a", "c"]},
        {"rows": {"min": 1}, "by": "id", "expect": [1, 3.0, 4]},
        {"duplicate_rows": {"max": 0}, "by": "shop"},
    ]
    found = lakegauge.check(TABLE.drop_columns("card"), checks).findings
    assert [(each.check, each.segment) for each in found] == [
        ("rows", "shop is 'c'"),
        ("rows", "id is 4"),
        ("duplicate_rows", "shop is 'a'"),
    ]


def test_drift_within_segments_that_cancels_out_in_the_whole():
    values = np.random.default_rng(0).normal([[0], [5], [9]], 1, (3, 500)).ravel()
    before = pa.table({"shop": np.repeat(list("abc"), 500), "x": values})
    after = before.set_column(0, "shop", pa.array(np.repeat(list("bac"), 500)))
    checks = [{"column": "x", "drift": {}}, {"column": "x", "drift": {}, "by": "shop"}]
    found = lakegauge.check(after, checks, baseline=before).findings
    assert sorted(each.segment for each in found) == ["shop is 'a'", "shop is 'b'"]


def test_sql_reads_types_that_duckdb_lacks():
    wide = pa.array([Decimal(1), Decimal(3)], pa.decimal256(50, 0))
    assert first(pa.table({"half": np.ones(2, "f2"), "wide": wide}), {"holds": "half = wide"}).rows == 1


def test_a_stored_verdict_does_not_quote_the_extremes_that_were_reconciled():
    check = {"reconcile": {"dataset": "d", "compare": [{"max": "id"}]}}
    assert first(TABLE, check, TABLE[:3]).seen == "3 against 2"
    assert first(TABLE, check, TABLE[:3], redact=True).seen == "one value against another"
