"""What measuring inside a warehouse costs: bytes from PostgreSQL, and CPU beside hand-written SQL.

python -m tests.benchmarks.warehouses
"""

import contextlib
import socket
import statistics
import tempfile
import threading
import time
from pathlib import Path

import duckdb
import psycopg

import lakegauge
from lakegauge.gauging import MonitoredSource
from lakegauge.gauging.measuring import answer_alone
from lakegauge.readers import QueryReader
from lakegauge.spec import Monitor
from lakegauge.warehouses.duckdb import DuckDb
from lakegauge_sandbox.redshift.postgres import SUPERUSER, running_postgres

ORDERS = """
    CREATE TABLE orders AS SELECT
        n AS id,
        CAST(n * 7919 % 200003 AS INTEGER) AS customer,
        CASE n % 4 WHEN 0 THEN 'open' WHEN 1 THEN 'paid' ELSE 'shipped' END AS status,
        CAST(n * 104729 % 99991 / 100.0 AS DECIMAL(9, 2)) AS amount,
        CASE WHEN n % 50 > 0 THEN 'user' || n * 31 % 500009 || '@example.com' END AS email,
        TIMESTAMP '2024-01-01' + n * INTERVAL '1 second' AS ordered_at
    FROM generate_series(CAST(1 AS BIGINT), {rows}) AS numbers (n)
"""
CHECKS = [
    {"rows": {"min": 1}},
    {"column": "id", "nulls": {"max": 0}},
    {"column": "email", "null_share": {"max": 0.05}, "matches": r"[a-z0-9]+@[a-z]+\.com"},
    {"column": "amount", "between": [0, 1000]},
    {"column": "status", "values_in": ["open", "paid", "shipped"]},
    {"holds": "amount < 990 or customer > 0"},
    {"unique": "id"},
]
BY_HAND = r"""
    SELECT count(*), count(*) - count(id), count(*) - count(email),
        count_if(NOT regexp_full_match(email, '[a-z0-9]+@[a-z]+\.com')),
        count_if(amount NOT BETWEEN 0 AND 1000),
        count_if(status NOT IN ('open', 'paid', 'shipped')),
        count_if(NOT (amount < 990 or customer > 0)),
        count(*) - count(DISTINCT id)
    FROM orders
"""


@contextlib.contextmanager
def counting_proxy(server_socket):
    """Yields a port on this machine, and a list that gets the size of all that the server sends."""
    sizes = []

    def pass_on(source, target, seen):
        with source, contextlib.suppress(OSError):
            while data := source.recv(2**16):
                seen.append(len(data))
                target.sendall(data)

    def serve():
        with contextlib.suppress(OSError):
            while True:
                client, server = listener.accept()[0], socket.socket(socket.AF_UNIX)
                server.connect(str(server_socket))
                for way in ((client, server, []), (server, client, sizes)):
                    threading.Thread(target=pass_on, args=way, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], sizes


def postgres_bytes(rows):
    """The megabytes and seconds of one run with default settings, and the megabytes of the rows."""
    with (
        running_postgres() as folder,
        counting_proxy(folder / ".s.PGSQL.5432") as (port, sizes),
        tempfile.TemporaryDirectory() as home,
        contextlib.chdir(home),
        psycopg.connect(host=str(folder), dbname="postgres", user=SUPERUSER, autocommit=True) as owner,
    ):
        owner.execute(ORDERS.format(rows=rows))
        owner.execute("ANALYZE")
        [(copied,)] = owner.execute("SELECT sum(octet_length(orders::text)) FROM orders")
        pg = {
            "kind": "postgres",
            "host": "127.0.0.1",
            "port": port,
            "database": "postgres",
            "user": SUPERUSER,
        }
        monitor = {"source": {"warehouse": "pg", "table": "orders"}, "checks": CHECKS}
        project = lakegauge.Project({"warehouses": {"pg": pg}, "datasets": {"orders": {"monitor": monitor}}})
        start = time.perf_counter()
        assert project.run("orders").profile.rows == rows
        return sum(sizes) / 1e6, time.perf_counter() - start, copied / 1e6


def duckdb_seconds(rows, rounds):
    """The median CPU seconds of the declared checks, of the same by hand, and of the checks and profile."""
    monitor = Monitor.model_validate({"checks": CHECKS})

    def declared():
        source = MonitoredSource(monitor, reader)
        answer_alone(source, source.needs(reader.schema()))

    def by_hand():
        with duckdb.connect(path, read_only=True) as database:
            database.execute("SET enable_progress_bar = false").execute(BY_HAND).fetchall()

    def cpu_seconds(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "shop.duckdb"))
        with duckdb.connect(path) as database:
            database.execute("SET enable_progress_bar = false").execute(ORDERS.format(rows=rows))
        reader = QueryReader.of_table(DuckDb("shop", path), "orders")
        contestants = (declared, by_hand, lambda: lakegauge.check(reader, monitor))
        runs = [list(map(cpu_seconds, contestants)) for _ in range(rounds)]
    return [statistics.median(each) for each in zip(*runs, strict=True)]


def tables(rounds=3):
    declared, by_hand, whole = duckdb_seconds(10_000_000, rounds)
    yield [
        ["DuckDB, 10,000,000 rows × 6 columns", "CPU seconds"],
        ["**lakegauge**, 8 declared checks", f"{declared:.2f} ({declared / by_hand:.2f} ×)"],
        ["the same checks as one hand-written statement", f"{by_hand:.2f}"],
        ["lakegauge, the checks and a full profile", f"{whole:.2f} ({whole / by_hand:.1f} ×)"],
    ]
    costs = {rows: postgres_bytes(rows) for rows in (1_000_000, 4_500_000)}
    yield [
        ["PostgreSQL, 6 columns", "MB that one run reads", "seconds", "MB of the rows as text"],
        *([f"{rows:,} rows", f"{a:.2f}", f"{b:.0f}", f"{c:.0f}"] for rows, (a, b, c) in costs.items()),
    ]


if __name__ == "__main__":
    from tests.benchmarks.speed import print_warehouses

    print_warehouses()
