"""Every check gives the same answer on every source. The expected counts are worked out by hand."""

from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import lakegauge
from lakegauge.checks import Context, judge
from lakegauge.gauging import measure_windows
from lakegauge.gauging.counting import count_rows
from lakegauge.readers import OtherSource, QueryReader, open_reader
from lakegauge.spec import Monitor
from lakegauge.warehouses.duckdb import DuckDb
from tests.runtime.warehouses.conftest import adw, aws, postgres, redshift, snowflake  # noqa: F401

COLUMNS = (
    "id INTEGER, customer INTEGER, status VARCHAR(9), amount DECIMAL(9, 2), paid DECIMAL(9, 2), ts TIMESTAMP"
)
ROWS = [
    (1, 10, "open", "5.00", None, "2024-03-01"),
    (2, 11, "shipped", "7.50", "7.50", "2024-03-01"),
    (1, 99, "shipped", "-2.00", None, "2024-03-02"),
    (4, None, "secret", "4.00", "9.00", "2024-03-02"),
    (5, 99, "open", "1.00", "1.00", "2024-03-02"),
    (2, 10, "open", "3.00", "4.00", "9999-01-01"),
]
ORDERS = pa.Table.from_pylist(
    [
        {"id": id, "customer": customer, "status": status, "amount": Decimal(amount)}
        | {"paid": paid and Decimal(paid), "ts": datetime.fromisoformat(ts)}
        for id, customer, status, amount, paid, ts in ROWS
    ]
)
OTHERS = {
    "customers": OtherSource(open_reader(pa.table({"ID": [10.0, 11.0, None]}))),
    "codes": OtherSource(open_reader(pa.table({"id": ["10", "11", "x"], "state": ["open", "open", None]}))),
    "raw": OtherSource(
        open_reader(ORDERS.take([0, 1, 2, 3, 5])), Monitor.model_validate({"window": {"column": "ts"}})
    ),
    "total": OtherSource(open_reader(ORDERS.slice(1))),
}
# A name, the check, and its faulty rows in the whole table and on 2 March.
CASES = [
    ("holds", {"holds": "paid <= amount -- null breaks nothing"}, 2, 1),
    ("filtered", {"column": "paid", "nulls": {"max": 0}, "where": "status = 'shipped'"}, 1, 1),
    ("no rows to judge", {"column": "paid", "between": [99, None], "where": "status = 'lost'"}, 0, 0),
    ("forbidden", {"column": "status", "values_not_in": ["open", "XX"]}, 3, 1),
    ("orphans", {"column": "customer", "references": {"dataset": "customers", "column": "id"}}, 2, 2),
    (
        "orphans of two columns",
        {"references": {"dataset": "codes", "from": ["customer", "status"], "column": ["id", "state"]}},
        3,
        2,
    ),
    ("query", {"failing_rows": "select * from {source} where amount < 0;"}, 1, 1),
    (
        "query of groups",
        {
            "failing_rows": "with n as (select s.status, count(*) as c from {source} s group by s.status) "
            "select n.status from n join {source} on {source}.status = n.status where c > 1"
        },
        5,
        0,
    ),
    ("filtered key", {"unique": "status", "where": "amount > 0"}, 2, 0),
    ("key of the table", {"unique": "id", "scope": "table"}, 2, 2),
    ("date", {"column": "ts", "between": ["2000-01-01", "2100-01-01"]}, 1, 1),
    ("date in SQL", {"holds": "ts < TIMESTAMP '2100-01-01 00:00:00'"}, 1, 1),
    ("by window", {"reconcile": {"dataset": "raw"}}, 1, 1),
    ("as a whole", {"reconcile": {"dataset": "total", "where": "id > 1"}, "where": "amount > 0"}, 1, 1),
]
MISTAKES = [
    {"name": "no such column", "holds": "amont > 0"},
    {"name": "bad cast", "where": "CAST(status AS INTEGER) > 0", "rows": {"min": 1}},
    {"name": "bad query", "failing_rows": "select * from {source} where CAST(status AS INTEGER) > 0"},
    {"name": "no such key", "column": "id", "references": {"dataset": "customers", "column": "nope"}},
]
LOCAL = ["frame", "csv", "parquet", "duckdb"]
UNKNOWN = {each["name"]: ("unknown", None) for each in MISTAKES}
DAYS = list(pairwise(datetime(2024, 3, day, tzinfo=UTC) for day in (1, 2, 3)))


def others(other):
    return OTHERS[other.dataset]


def monitor(checks):
    return Monitor.model_validate({"window": {"column": "ts"}, "checks": checks})


@pytest.fixture(scope="module")
def reader(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("orders") / f"orders.{request.param}"
    if request.param in ("frame", "csv", "parquet"):
        (pyarrow.csv.write_csv if request.param == "csv" else pq.write_table)(ORDERS, path)
        return open_reader(ORDERS if request.param == "frame" else path)
    is_file = request.param == "duckdb"
    warehouse = DuckDb("shop", str(path)) if is_file else request.getfixturevalue(request.param).warehouse()
    with warehouse.connect() as session:
        session.execute(f"CREATE TABLE shop_orders ({COLUMNS})")
        for id, customer, status, amount, paid, ts in ROWS:
            cells = f"{id}, {customer or 'NULL'}, '{status}', {amount}, {paid or 'NULL'}"
            session.execute(f"INSERT INTO shop_orders VALUES ({cells}, TIMESTAMP '{ts} 00:00:00')")
        session.commit()
    return QueryReader.of_table(warehouse, "shop_orders")


def outcomes(verdict):
    return {each.name: (each.status, each.rows) for each in verdict.results if each.name}


@pytest.mark.parametrize("reader", LOCAL, indirect=True)
def test_the_whole_source_beside_checks_with_mistakes(reader):
    declared = monitor([{"name": name, **check} for name, check, _, _ in CASES] + MISTAKES)

    verdict = lakegauge.check(reader, declared, others=others)

    expected = {name: ("failed" if rows else "passed", rows) for name, _, rows, _ in CASES}
    assert outcomes(verdict) == expected | UNKNOWN
    assert len(verdict.profile.columns) == 6
    seen = {each.name: each.seen for each in verdict.results}
    assert seen["by window"] == "2024-03-02: 3 against 2"
    assert not any(value in text for value in ("'open'", "secret", "shipped") for text in seen.values())


@pytest.mark.parametrize("reader", [*LOCAL, "adw", "postgres", "redshift", "snowflake"], indirect=True)
def test_the_newest_window(reader):
    declared = monitor([{"name": name, **check} for name, check, _, _ in CASES] + MISTAKES)

    (first, newest), undated = measure_windows(declared, reader, DAYS, others=others)

    verdict = judge(declared, newest, Context(DAYS[1][1], undated=undated))
    assert (
        outcomes(verdict)
        == {name: ("failed" if rows else "passed", rows) for name, _, _, rows in CASES} | UNKNOWN
    )
    assert "secret" not in str([each.seen for each in verdict.results])
    earlier = judge(declared, first, Context(DAYS[1][1]))
    assert [each.title for each in earlier.findings if each.status == "failed"] == [
        "forbidden",
        "orphans of two columns",
    ]


@pytest.mark.parametrize("reader", [*LOCAL, "adw", "postgres", "redshift", "snowflake"], indirect=True)
def test_rows_are_counted_by_window(reader):
    ahead = (DAYS[1][1], datetime(2124, 1, 1, tzinfo=UTC))

    assert count_rows(reader, "ts", [*DAYS, ahead]) == [2, 3, 0]
    assert count_rows(reader, "ts", [(None, DAYS[0][1]), (DAYS[0][1], None)]) == [2, 4]
