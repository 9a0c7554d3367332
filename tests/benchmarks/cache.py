"""A cache load beside fetching and inserting, from the Redshift stand-in to itself.

    python -m tests.benchmarks.cache [ROWS]

Each contender runs in a process of its own, so that its peak memory is the client's alone, and first copies
a few rows untimed, so that no time is that of imports. `executemany` makes a round trip for each row, so it
is timed on a twentieth of them and compared by rows a second. The times measure stand-ins on one machine:
they show the round trips saved, and nothing of a real cluster.
"""

import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from uuid import uuid4

import redshift_connector

BATCH = 5_000
WARM_UP = 10
COLUMNS = "id BIGINT, customer VARCHAR(40), amount DECIMAL(12, 2), placed_at TIMESTAMP, score FLOAT8"
ORDERS = """
SELECT n, CASE WHEN n % 10 > 0 THEN md5(n::text) END, n % 99991 / 100.0,
       TIMESTAMP '2024-01-01' + n * INTERVAL '1.000001 second', sqrt(n)
FROM generate_series(1, {rows}) n
"""


def cache_load(login, source, target):
    from lakegauge import cache

    cache.load(
        data_source_name="mart",
        view_name=source,
        invalidate_before_loading=True,
        bucket_name="staging",
        aws_access_key_id=os.environ["AWS_ACCESS_KEY_ID"],
        aws_secret_access_key=os.environ["AWS_SECRET_ACCESS_KEY"],
        cache=f"mart.{target}",
        spec={"warehouses": {"mart": login}},
    )


def executemany(login, source, target):
    with connect(login) as connection:
        for rows in batches(login, source):
            connection.cursor().executemany(f"INSERT INTO {target} VALUES (%s, %s, %s, %s, %s)", rows)
        connection.commit()


def multi_row_insert(login, source, target):
    with connect(login) as connection:
        for rows in batches(login, source):
            places = ", ".join(["(%s, %s, %s, %s, %s)"] * len(rows))
            connection.cursor().execute(
                f"INSERT INTO {target} VALUES {places}", [v for row in rows for v in row]
            )
        connection.commit()


def batches(login, source):
    with connect(login) as connection, connection.cursor() as cursor:
        cursor.execute(f"DECLARE reading CURSOR FOR SELECT * FROM {source}")
        while rows := cursor.execute(f"FETCH {BATCH} FROM reading").fetchall():
            yield rows


def connect(login):
    address = {key: login[key] for key in ("host", "port", "database", "user")}
    return redshift_connector.connect(**address, password=os.environ["LAKEGAUGE_MART_PASSWORD"], ssl=False)


def measured(contender, login, warm_up, tables):
    """Seconds, and the peak in MB. getrusage would count the parent's memory before the exec."""
    contender(login, *warm_up)
    start = time.monotonic()
    contender(login, *tables)
    seconds = time.monotonic() - start
    return seconds, int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024


def make_tables(session, rows):
    """A filled source and an empty target."""
    source, target = f"cache.orders_{rows}", f"cache.copy_{uuid4().hex}"
    for table in (source, target):
        session.execute(f"CREATE TABLE IF NOT EXISTS {table} ({COLUMNS})")
    if not session.rows(f"SELECT 1 FROM {source} LIMIT 1"):
        session.execute(f"INSERT INTO {source} {ORDERS.format(rows=rows)}")
        session.execute(f"ANALYZE {source}")
    session.commit()
    return source, target


def race(redshift, contender, rows):
    """Returns rows a second."""
    with redshift.warehouse().connect() as session:
        warm_up, tables = make_tables(session, WARM_UP), make_tables(session, rows)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, peak = pool.submit(measured, contender, redshift.declaration, warm_up, tables).result()
        sent, arrived = (session.rows(f"SELECT COUNT(*), SUM(hashtext(t::text)) FROM {t} t") for t in tables)
        assert arrived == sent, "the copy differs"
    print(f"{contender.__name__:18}{rows:>10,} rows {seconds:8.1f} s {peak:6.0f} MB", flush=True)
    return rows / seconds


def main(rows):
    from lakegauge_sandbox.aws import AwsStandIn
    from lakegauge_sandbox.redshift import RedshiftStandIn

    with AwsStandIn() as aws, RedshiftStandIn(aws) as redshift:
        aws.add_bucket("staging")
        os.environ.update(aws.environment(), LAKEGAUGE_MART_PASSWORD=redshift.password)
        race(redshift, cache_load, rows // 10)
        ours = race(redshift, cache_load, rows)
        for peer, its_rows in [(multi_row_insert, rows), (executemany, rows // 20)]:
            print(f"{'':18}the cache load is {ours / race(redshift, peer, its_rows):.1f} times as fast")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
