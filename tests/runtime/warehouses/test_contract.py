"""What every warehouse must do, through its real driver."""

import json
import pickle
import signal
import threading
import traceback
from datetime import UTC, date, datetime, timedelta
from datetime import time as clock
from decimal import Decimal
from itertools import count
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest

import lakegauge
from lakegauge.deadline import ThreadPool, time_limit
from lakegauge.errors import DeadlineError, SpecError, WarehouseError
from lakegauge.readers import QueryReader
from lakegauge.warehouses.duckdb import DuckDb

TABLE_NUMBERS = count()


@pytest.fixture(scope="module", params=["duckdb", "adw", "postgres", "redshift", "snowflake"])
def warehouse(request, tmp_path_factory):
    if request.param == "duckdb":
        return DuckDb("local", str(tmp_path_factory.mktemp("duckdb") / "lake.duckdb"))
    return request.getfixturevalue(request.param).warehouse()


@pytest.fixture
def table(warehouse):
    """Makes a table from its columns and its rows, both written in SQL, and gives its name."""

    def make(columns, *rows):
        name = f"t{next(TABLE_NUMBERS)}"
        with warehouse.connect() as session:
            session.execute(f"CREATE TABLE {name} ({columns})")
            if rows:
                session.execute(f"INSERT INTO {name} VALUES {', '.join(f'({row})' for row in rows)}")
            session.commit()
        return name

    return make


def instant(warehouse, text):
    return f"TIMESTAMP '{text}'" if warehouse.dialect.name == "oracle" else f"'{text.replace(' +', '+')}'"


def columns(reader):
    with reader.open() as scan:
        return [column.to_pylist() for column in scan.to_table().columns]


def test_values_arrive_exact(warehouse, table):
    name = table(
        "whole DECIMAL(38, 0), amount DECIMAL(38, 10), note VARCHAR(20), seen TIMESTAMP",
        "9007199254740993, 1234567890123456789012345678.0123456789, 'Zoë',"
        " TIMESTAMP '9999-12-31 23:59:59.999999'",
        "NULL, NULL, NULL, NULL",
    )
    assert columns(QueryReader(warehouse, f"SELECT * FROM {name} ORDER BY 1")) == [
        [9007199254740993, None],
        [Decimal("1234567890123456789012345678.0123456789"), None],
        ["Zoë", None],
        [datetime(9999, 12, 31, 23, 59, 59, 999999), None],
    ]


def test_zoned_timestamps_are_instants(warehouse, table):
    noons = [instant(warehouse, f"2024-03-01 12:00:00 {zone}") for zone in ("+05:30", "+00:00")]
    reader = QueryReader.of_table(warehouse, table("seen TIMESTAMP WITH TIME ZONE", *noons))
    expected = (datetime(2024, 3, 1, 6, 30, tzinfo=UTC), datetime(2024, 3, 1, 12, tzinfo=UTC))
    assert tuple(sorted(columns(reader)[0])) == reader.extent("SEEN") == expected


def test_batches_keep_to_their_size_and_their_schema(warehouse, table):
    name = table("id DECIMAL(9, 0), late DECIMAL(9, 0)", *(f"{n}, 1" for n in range(9)), "9, NULL")
    with QueryReader.of_table(warehouse, name, batch_rows=4).open() as scan:
        batches = list(scan.batches())
    assert [len(batch) for batch in batches] == [4, 4, 2]
    assert {batch.schema for batch in batches} == {scan.schema}
    assert scan.snapshot


def test_no_rows_still_have_a_schema(warehouse, table):
    reader = QueryReader.of_table(warehouse, table("id DECIMAL(9, 0), seen TIMESTAMP"), partition_by="id")
    with reader.open() as scan:
        assert [name.lower() for name in scan.schema.names] == ["id", "seen"]
        assert pa.types.is_timestamp(scan.schema[1].type)
        assert len(scan.to_table()) == 0
    assert reader.extent("seen") is None


def test_binds_are_values_and_may_repeat_or_go_unused(warehouse, table):
    name = table("note VARCHAR(40)", "'x'' OR 1=1 --'", "':note 100%'", "'other'")
    sql = f"SELECT note FROM {name} WHERE note IN (:note, :NOTE, ':note 100%') ORDER BY 1; -- the :end"
    assert columns(QueryReader(warehouse, sql, {"note": "x' OR 1=1 --", "unused": 1})) == [
        [":note 100%", "x' OR 1=1 --"]
    ]


def test_a_name_stays_a_name(warehouse, table):
    odd = "sum; drop -- it's 100%"
    reader = QueryReader.of_table(warehouse, table(f"{warehouse.dialect.quote(odd)} DECIMAL(9, 0)", 1, 1, 2))
    assert reader.extent(odd) == (1, 2)


def test_a_reader_runs_only_one_query(warehouse, table):
    name = table("id DECIMAL(9, 0)", 1)
    with pytest.raises(SpecError, match="several statements"):
        columns(QueryReader(warehouse, f"SELECT * FROM {name}; DROP TABLE {name}"))
    with pytest.raises(WarehouseError):
        columns(QueryReader(warehouse, f"DROP TABLE {name}"))
    assert columns(QueryReader.of_table(warehouse, name)) == [[1]]


@pytest.mark.parametrize(
    ("kind", "keys", "parts"),
    [
        pytest.param("DECIMAL(9, 0)", [1, 2, 3, 4, 5, 6, None, None], [4, 2, 2], id="nulls"),
        pytest.param("DECIMAL(9, 0)", [None] * 3, [3], id="all null"),
        pytest.param("DECIMAL(9, 0)", [7] * 6, [6], id="constant"),
        pytest.param("DECIMAL(12, 0)", [*range(8), 10**9], [3, 3, 3], id="skewed"),
        pytest.param("DECIMAL(37, 0)", [10**30 + n for n in range(6)], [2, 2, 2], id="huge"),
        pytest.param(
            "DECIMAL(9, 4)", [Decimal(n - 3) / 10_000 for n in range(6)], [2, 2, 2], id="fractional"
        ),
    ],
)
def test_partitions_hold_every_row_once(warehouse, table, kind, keys, parts):
    name = table(f"k {kind}", *("NULL" if key is None else key for key in keys))
    with QueryReader.of_table(warehouse, name, partition_by="K", partitions=3).open() as scan:
        shipped = pickle.loads(pickle.dumps(scan.partitions))
        found = [[key for batch in partition() for key in batch[0].to_pylist()] for partition in shipped]
    is_read_whole = warehouse.dialect.name == "snowflake"
    assert [len(part) for part in found] == ([len(keys)] if is_read_whole else parts)
    assert sorted((key for part in found for key in part), key=lambda key: (key is None, key)) == keys
    assert (scan.rows, scan.max_concurrency) == (None if is_read_whole else len(keys), 8)


def test_a_window_is_a_local_day_across_a_clock_change(warehouse, table):
    hours = ["03-10 04:59:59.999999", "03-10 05:00:00", "03-11 03:59:59.999999", "03-11 04:00:00"]
    rows = [f"{n}, {instant(warehouse, f'2024-{hour} +00:00')}" for n, hour in enumerate(hours)]
    reader = QueryReader.of_table(warehouse, table("id DECIMAL(9, 0), seen TIMESTAMP WITH TIME ZONE", *rows))
    start = datetime(2024, 3, 10, tzinfo=ZoneInfo("America/New_York"))
    assert sorted(columns(reader.within("seen", start, start + timedelta(days=1)))[0]) == [1, 2]


def test_a_window_over_dates_follows_the_wall_clock(warehouse, table):
    name = table("id DECIMAL(9, 0), d DATE", "1, DATE '2024-03-09'", "2, DATE '2024-03-10'", "3, NULL")
    start = datetime(2024, 3, 10, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert columns(QueryReader.of_table(warehouse, name).within("d", start, None))[0] == [2]


def test_only_what_is_committed_lasts(warehouse, table):
    name = table("id DECIMAL(9, 0)", 1, 2, 3)
    with warehouse.connect() as session, warehouse.connect() as other:
        assert session.execute(f"DELETE FROM {name} WHERE id < :n", {"n": 3}) == 2
        assert other.rows(f"SELECT COUNT(*) FROM {name}") == [(3,)]
        session.rollback()
        session.execute(f"DELETE FROM {name} WHERE id = 1")
        session.commit()
        session.execute(f"DELETE FROM {name}")
    assert sorted(columns(QueryReader.of_table(warehouse, name))[0]) == [2, 3]


def test_a_missing_table_is_named(warehouse):
    with pytest.raises(WarehouseError, match=r"(?i)nowhere") as raised:
        QueryReader.of_table(warehouse, "nowhere").probe()
    assert raised.value.code


def test_an_error_quotes_no_data(warehouse, table):
    private = "4111-" + "private"
    name = table("card VARCHAR(20)", f"'{private}'")
    with pytest.raises(WarehouseError) as raised:
        columns(QueryReader(warehouse, f"SELECT CAST(card AS DECIMAL(9, 0)) AS n FROM {name}"))
    assert private not in "".join(traceback.format_exception(raised.value))


def test_nothing_is_read_after_the_deadline(warehouse, table):
    reader = QueryReader.of_table(warehouse, table("id DECIMAL(9, 0)", 1))
    with time_limit(3600):
        assert columns(reader) == [[1]]
    with pytest.raises(DeadlineError), time_limit(0):
        columns(reader)


def test_one_session_streams_queries_of_different_shapes(warehouse, table):
    name = table("id DECIMAL(9, 0), note VARCHAR(9)", "1, 'a'")
    with warehouse.connect() as session:
        found = [pa.Table.from_batches(session.batches(f"SELECT {c} FROM {name}")) for c in ("id", "note")]
    assert [batch[0].to_pylist() for batch in found] == [[1], ["a"]]


def test_no_error_of_a_driver_or_of_arrow_gets_through(warehouse, table):
    name = table("id DECIMAL(9, 0)", 1)
    with warehouse.connect() as session, pytest.raises(WarehouseError):
        session.rows(f"SELECT id FROM {name} WHERE id = :id", {"id": object()})


ENDLESS = {
    "duckdb": "SELECT SUM(hash(range) % 7) AS n FROM range(9000000000000000000)",
    "postgres": "SELECT 1 AS n FROM pg_sleep(600)",
    "redshift": "SELECT 1 AS n FROM pg_sleep(600)",
    "snowflake": "SELECT SUM(hash(range) % 7) AS n FROM range(9000000000000000000)",
}


@pytest.mark.timeout(30)
@pytest.mark.parametrize("in_a_pool", [False, True])
def test_ctrl_c_cancels_the_running_query(warehouse, in_a_pool):
    """The session answers again afterwards, which it would not while the query ran."""
    if warehouse.dialect.name not in ENDLESS:
        pytest.skip("The ADW stand-in cannot be interrupted in a statement.")

    def read():
        list(session.batches(ENDLESS[warehouse.dialect.name], schema=pa.schema({"n": pa.int64()})))

    def interrupt(*_):
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGUSR1, interrupt)
    with warehouse.connect() as session:
        threading.Timer(0.4, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1]).start()
        with pytest.raises(KeyboardInterrupt), ThreadPool() as pool:
            pool.submit(read).result() if in_a_pool else read()
        signal.signal(signal.SIGUSR1, before)
        session.rollback()
        assert session.rows("SELECT 1") == [(1,)]


def test_redshift_keeps_old_dates_and_microseconds(redshift):
    sql = "SELECT DATE '1066-10-14' AS d, TIME '23:59:59.000007' AS t"
    assert columns(QueryReader(redshift.warehouse(), sql)) == [[date(1066, 10, 14)], [clock(23, 59, 59, 7)]]


@pytest.mark.parametrize("value", ["DATE '0044-03-15 BC'", "DATE '10000-01-01'", "TIMESTAMPTZ 'infinity'"])
def test_redshift_refuses_a_time_that_its_driver_would_move_into_range(redshift, value):
    with pytest.raises(WarehouseError, match="beyond the range"):
        columns(QueryReader(redshift.warehouse(), f"SELECT {value} AS t"))


def test_redshift_fills_a_batch_from_fetches_that_a_single_node_allows(redshift):
    reader = QueryReader(redshift.warehouse(), "SELECT generate_series(1, 2600) AS n", batch_rows=2500)
    with reader.open() as scan:
        assert [len(batch) for batch in scan.batches()] == [2500, 100]


def test_snowflake_keeps_the_fraction_of_a_decfloat_and_reads_a_vector_as_text(snowflake):
    snowflake.administer("CREATE TABLE unusual (d DECFLOAT, v VECTOR(FLOAT, 2))")
    snowflake.administer("INSERT INTO unusual SELECT 2.25, [0.5, 1.5]")
    fractions, [vector] = columns(QueryReader.of_table(snowflake.warehouse(), "unusual"))
    assert (fractions, json.loads(vector)) == ([2.25], [0.5, 1.5])


def test_snowflake_runs_a_partitioned_query_once(snowflake):
    snowflake.administer("CREATE TABLE costly AS SELECT n::NUMBER(9) AS n FROM VALUES (1), (2), (3) AS v (n)")
    reader = QueryReader.of_table(snowflake.warehouse(), "costly", partition_by="n", partitions=3)
    assert columns(reader) == [[1, 2, 3]]
    assert sum("COSTLY" in sql for sql in snowflake.queries) == 1


@pytest.mark.parametrize("engine", ["native", "warehouse"])
@pytest.mark.parametrize("warehouse", ["adw", "postgres", "redshift"], indirect=True)
def test_padding_is_no_part_of_a_value(warehouse, table, engine):
    name = table("code CHAR(5), word VARCHAR(5)", "'US   ', 'US'", "' US  ', 'US '", "'USA  ', 'USA'")
    checks = [
        {"column": "code", "values_in": ["US", "USA"]},
        {"column": "code", "matches": " ?[A-Z]{2,3}"},
        {"column": "word", "values_in": ["US", "USA"]},
    ]

    verdict = lakegauge.check(QueryReader.of_table(warehouse, name), checks, engine=engine)

    assert [it.rows or 0 for it in verdict.results[:3]] == [1, 0, 1]
    lengths = next(iter(verdict.profile.columns.values())).lengths
    assert (lengths.min, lengths.max) == (2, 3)
