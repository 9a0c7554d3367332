"""What is particular to PostgreSQL, on a real server."""

import json
import math
from decimal import Decimal

import pytest
from typer.testing import CliRunner

import lakegauge
from lakegauge.cli.app import app
from lakegauge.errors import LoginRefusedError, SpecError, WarehouseError
from lakegauge.readers import QueryReader
from lakegauge.warehouses.postgres import Postgres
from lakegauge_sandbox.given_secrets import GivenSecrets


def execute(postgres, *statements):
    with postgres.warehouse().connect() as session:
        for sql in statements:
            session.execute(sql)
        session.commit()


def spec(postgres, source, *checks, **monitor):
    return {
        "warehouses": {"pg": postgres.spec.model_dump(exclude_none=True)},
        "datasets": {
            "sales": {"monitor": {"source": {"warehouse": "pg", **source}, "checks": checks, **monitor}}
        },
    }


def test_other_types_are_read_and_measured_as_the_text_that_it_prints(postgres):
    cells = {
        "'{1,2}'::int[]": "{1,2}",
        """'{"a":  1}'::json""": '{"a":  1}',
        "'ab'::char(4)": "ab",
        "'1 day'::interval": "1 day",
        "'10.0.0.1'::inet": "10.0.0.1",
        "ROW(1, NULL)": "(1,)",
        r"'100% \ $1 :x'": r"100% \ $1 :x",
        "1.250::numeric": Decimal("1.250"),
        "1e50::numeric + 1": Decimal(10**50 + 1),
    }
    selected = ", ".join(f"{sql} AS c{place}" for place, sql in enumerate(cells))
    reader = QueryReader(postgres.warehouse(), f"SELECT {selected} WHERE :x = 1", {"x": 1})

    assert [column[0].as_py() for column in reader.table().columns] == list(cells.values())
    profile = lakegauge.check(reader, engine="warehouse").profile
    assert [column.value_counts() for column in profile.columns.values()] == [
        {it: 1} for it in cells.values()
    ]


def test_a_bare_numeric_that_holds_nan_is_a_float(postgres):
    reader = QueryReader(postgres.warehouse(), "SELECT unnest('{1.5,NaN}'::numeric[]) AS x")
    first, second = reader.table()[0].to_pylist()
    assert (first, math.isnan(second)) == (1.5, True)
    column = lakegauge.check(reader, engine="warehouse").profile.column("x")
    assert (column.nans, column.sum) == (1, 1.5)


def test_a_reading_session_is_tagged_and_changes_nothing(postgres):
    execute(postgres, "CREATE SEQUENCE tickets")
    with postgres.warehouse().connect(read_only=True) as session:
        assert session.rows("SHOW application_name") == [("lakegauge",)]
        with pytest.raises(WarehouseError, match="read-only transaction"):
            session.rows("SELECT nextval('tickets')")


def test_a_wrong_password_is_a_refusal_that_does_not_show_it(postgres):
    execute(postgres, "CREATE USER gauge PASSWORD 'right'")
    declared = postgres.spec.model_copy(update={"user": "gauge"})

    def user(password):
        with Postgres("pg", declared, GivenSecrets({"pg": {"password": password}})).connect() as session:
            return session.rows("SELECT current_user")

    assert user("right") == [("gauge",)]
    with pytest.raises(LoginRefusedError, match="authentication failed") as refusal:
        user("hunter2")
    assert "hunter2" not in str(refusal.value)


def test_a_login_in_the_clear_is_for_this_machine_only():
    declared = {
        "kind": "postgres",
        "host": "db.example.com",
        "database": "d",
        "user": "u",
        "sslmode": "prefer",
    }
    with pytest.raises(SpecError, match="localhost only"):
        lakegauge.Project({"warehouses": {"pg": declared}})


def test_a_million_rows_are_profiled_where_they_are(postgres, tmp_path, monkeypatch):
    """Python has no infinite date, so this run would fail if it read the rows."""
    monkeypatch.chdir(tmp_path)
    source = {
        "query": "SELECT CASE WHEN n = 1 THEN 'infinity' ELSE DATE '2024-01-01' END AS day, n % 2 AS odd"
    }
    source["query"] += " FROM generate_series(1, 1000000) n"

    verdict = lakegauge.Project(
        spec(postgres, source, {"column": "odd", "between": [0, 0]}, sensitive=["day"])
    ).run("sales")

    assert [(it.check, it.rows) for it in verdict.findings] == [("between", 500_000)]
    assert (verdict.profile.rows, verdict.profile.column("day").distinct) == (1_000_000, 2)


def test_a_dry_run_prints_statements_that_work_and_runs_none(postgres, tmp_path):
    execute(postgres, "CREATE VIEW traps AS SELECT n, 1 / (n - 2) AS x FROM generate_series(1, 3) n")
    checks = [{"column": "n", "between": [2, 9]}, {"failing_rows": "select * from {source} where x > 0"}]
    checks.append({"reconcile": {"source": {"warehouse": "pg", "query": "SELECT 1 AS n"}}})
    path = tmp_path / "spec.yaml"
    path.write_text(json.dumps(spec(postgres, {"table": "traps"}, *checks)))

    done = CliRunner().invoke(app, ["run", "sales", "--spec", str(path), "--dry-run"])

    assert done.exit_code == 0, done.output
    statements = done.output.split("\n;")[:-1]
    assert len(statements) == 7  # the rules, the query, both totals, the duplicate rows, and each column
    with postgres.warehouse().connect(read_only=True) as session:
        assert session.rows(statements[0]) == [(3, 3, 1)]
        assert [session.rows(each) for each in statements[2:4]] == [[(3,)], [(1,)]]
    assert lakegauge.Project(path).history("sales") == []
