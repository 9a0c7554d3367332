import time
from datetime import UTC, datetime
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from lakegauge.deadline import time_limit
from lakegauge.errors import DeadlineError, WarehouseError
from lakegauge.readers import QueryReader
from lakegauge.warehouses.adw.columns import fitted_field


def run(adw, *statements):
    with adw.warehouse().connect() as session:
        for statement in statements:
            session.execute(statement)
        session.commit()


def read(adw, sql, **options):
    with QueryReader(adw.warehouse(), sql, **options).open() as scan:
        return scan.to_table()


@pytest.mark.parametrize(
    ("declared", "values", "kind"),
    [
        ("INTEGER", [2**53, 2**53 + 1], pa.int64()),
        ("INTEGER", [-(10**30), 1], pa.decimal128(38, 0)),
        ("NUMBER", [2**53, 2**53 + 1], pa.int64()),
        ("NUMBER", [Decimal("-0.25"), 2**53 + 1], pa.decimal128(38, 2)),
        ("NUMBER(19)", [2**63 - 1, 2**63], pa.decimal128(38, 0)),
        ("NUMBER(12, 2)", [Decimal("1.23")] * 4, pa.decimal128(12, 2)),
        ("BINARY_DOUBLE", [0.1, 2.5], pa.float64()),
    ],
)
def test_numbers_arrive_exact(adw, declared, values, kind):
    rows = ", ".join(f"({value})" for value in values)
    run(adw, "DROP TABLE IF EXISTS n", f"CREATE TABLE n (x {declared})", f"INSERT INTO n VALUES {rows}")
    column = read(adw, "SELECT x FROM n", batch_rows=1)["X"]
    assert (column.type, column.to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    ("largest", "scale", "kind"),
    [
        (None, None, pa.int64()),
        (Decimal("0.333"), 99, pa.float64()),
        (10**40, 0, pa.float64()),
        (2**53 + 1, 99, pa.decimal128(38, 21)),
    ],
)
def test_numbers_of_more_than_38_digits_keep_their_whole_parts_if_they_can(largest, scale, kind):
    assert fitted_field("X", largest, scale).type == kind


def test_an_expression_keeps_its_fraction_and_a_null_its_rows(adw):
    adw.load("ones", pa.table({"n": [1] * 5}))
    assert read(adw, "SELECT n / 4, NULL AS note FROM ones").to_pydict() == {
        "N/4": [Decimal("0.25")] * 5,
        "NOTE": [None] * 5,
    }


def test_a_fraction_that_appears_during_a_read_is_not_dropped(adw):
    run(adw, "CREATE TABLE growing (x NUMBER)", "INSERT INTO growing VALUES (1)")
    with QueryReader.of_table(adw.warehouse(), "growing").open() as scan:
        run(adw, "INSERT INTO growing VALUES (2.7)")
        with pytest.raises(WarehouseError, match="Read it again"):
            scan.to_table()


def test_lobs_json_and_far_dates_are_read(adw):
    run(adw, "CREATE TABLE documents (body CLOB, facts JSON, due DATE)")
    with adw.warehouse().connect() as session:
        values = {"body": "é" * 9000, "facts": '{"a":[1]}', "due": datetime(9999, 12, 31, 23, 59, 59)}
        session.execute("INSERT INTO documents VALUES (:body, :facts, :due)", values)
        session.commit()
    assert read(adw, "SELECT * FROM documents").to_pylist() == [{k.upper(): v for k, v in values.items()}]


def test_binds_keep_microseconds_zones_and_digits(adw):
    at = datetime(2024, 1, 1, 0, 0, 0, 5)
    adw.load("moments", pa.table({"n": [2**53 + 1], "plain": [at], "zoned": [at.replace(tzinfo=UTC)]}))
    binds = {
        "n": np.int64(2**53 + 1),
        "plain": at,
        "zoned": datetime.fromisoformat("2024-01-01 02:00:00.000005+02"),
    }
    sql = "SELECT n FROM moments WHERE n = :n AND plain = :plain AND zoned = :zoned"
    assert len(read(adw, sql, binds=binds)) == 1


def test_a_running_statement_is_cancelled_at_the_deadline(adw):
    deadline = time.monotonic() + 0.8

    def outlasting(session):
        time.sleep(max(deadline - time.monotonic() + 0.3, 0))
        return pa.table({"N": [1]})

    adw.add_view("SLOW", outlasting)
    with pytest.raises(DeadlineError), time_limit(0.8), adw.warehouse().connect() as session:
        session.rows("SELECT n FROM slow")


def test_repeated_column_names_are_explained(adw):
    with pytest.raises(WarehouseError, match=r"ORA-00918.*name of its own"):
        read(adw, "SELECT dummy, dummy FROM dual")


@pytest.mark.parametrize(
    ("table", "grants", "is_snapshot", "keys"),
    [
        ("ADMIN.SHARED", ["EXECUTE ON DBMS_FLASHBACK"], True, [0, 1, 2, 3]),
        ("ADMIN.UNSHARED", [], False, [0, 1, 2, 3, 9]),
        ("GLUE$LAKE.EXTERNAL", ["EXECUTE ON DBMS_FLASHBACK"], False, [0, 1, 2, 3, 9]),
    ],
)
def test_partitions_share_a_snapshot_where_they_can_and_say_so(adw, table, grants, is_snapshot, keys):
    user = table.partition(".")[2]
    adw.create_user(user, "Reader-1", [f"READ ON {table}", *grants])
    adw.load(table, pa.table({"k": range(4)}))
    with QueryReader.of_table(adw.warehouse(user), table, partition_by="k", partitions=2).open() as scan:
        first = list(scan.partitions[0]())
        run(adw, f"UPDATE {table} SET k = 9 WHERE k = 0")
        both = pa.Table.from_batches([*first, *scan.partitions[1]()])
    assert (scan.snapshot, sorted(both["K"].to_pylist())) == (is_snapshot, keys)


def test_partitions_may_be_cut_at_times_in_a_named_zone(adw, monkeypatch):
    hours = [datetime(2024, 3, 10, hour, tzinfo=UTC) for hour in range(4)]
    adw.load("zoned", pa.table({"seen": hours}))
    monkeypatch.setattr(adw, "names_zones", True)
    with adw.warehouse().connect() as session, pytest.raises(WarehouseError, match="DPY-3022"):
        session.rows("SELECT seen FROM zoned")
    adw.statements.clear()
    assert read(adw, "SELECT * FROM zoned", partition_by="seen", partitions=2)["SEEN"].to_pylist() == hours
    assert sum("FROM zoned" in sql for _, sql in adw.statements) == 3  # the cuts, and two parts


def test_more_figures_can_be_measured_than_one_select_may_have(adw):
    """Fitting takes two for each bare NUMBER, so 501 such columns need this."""
    figures = [f"MAX({number})" for number in range(1002)]
    with adw.warehouse().connect() as session:
        assert session.aggregates(figures, "dual") == list(range(1002))
        with pytest.raises(WarehouseError, match="at most 1,000 columns"):
            session.rows(f"SELECT {', '.join(figures)} FROM dual")


def test_partitions_by_size_cost_one_statement_besides_their_own(adw):
    adw.load("sized", pa.table({"k": [float(n) for n in range(30)]}))
    adw.statements.clear()
    assert len(read(adw, "SELECT * FROM sized", partition_by="k", partition_size=80)) == 30
    assert sum("FROM sized" in sql for _, sql in adw.statements) == 1 + 3  # 30 values of 8 bytes
