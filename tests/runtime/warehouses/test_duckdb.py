import duckdb
import pytest

import lakegauge
from lakegauge.deadline import time_limit
from lakegauge.errors import DeadlineError, SpecError, WarehouseError
from lakegauge.readers import QueryReader, open_reader
from lakegauge.warehouses.duckdb import DuckDb


@pytest.fixture
def lake(tmp_path):
    path = str(tmp_path / "lake.duckdb")
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE numbers AS SELECT range AS n, 'x' AS label FROM range(10000)")
    return DuckDb("local", path)


def test_reading_creates_no_file(tmp_path):
    with pytest.raises(WarehouseError, match="no DuckDB file"):
        QueryReader(DuckDb("local", str(tmp_path / "typo.duckdb")), "SELECT 1").probe()
    assert not list(tmp_path.iterdir())


def test_a_file_that_this_process_is_writing_can_be_read(lake):
    with duckdb.connect(lake.path) as own:
        own.execute("INSERT INTO numbers VALUES (-5, 'y')")
        assert QueryReader.of_table(lake, "numbers").extent("n") == (-5, 9999)


def test_a_file_is_a_source_by_its_path(lake):
    assert open_reader(lake.path).extent("n") == (0, 9999)
    with duckdb.connect(lake.path) as own:
        own.execute('CREATE VIEW "odd.one" AS SELECT 7 AS n')
    with pytest.raises(SpecError, match=r'table=NAME.*numbers, "odd\.one"'):
        open_reader(lake.path)
    assert open_reader(f'{lake.path}?table="odd.one"').extent("n") == (7, 7)


def test_an_endless_query_is_cancelled_at_the_deadline(lake):
    endless = QueryReader(lake, "SELECT hash(range) AS h FROM range(9000000000000000000)")
    with pytest.raises(DeadlineError), time_limit(0.3):
        endless.extent("h")


def test_partitions_follow_their_size_unless_their_number_is_given(lake):
    def partitions(**options):
        with QueryReader(lake, "SELECT n FROM numbers", partition_by="n", **options).open() as scan:
            return len(scan.partitions), scan.snapshot

    assert partitions() == (1, True)
    assert partitions(partition_size=30_000) == (3, False)  # 10,000 values of 8 bytes
    assert partitions(partition_size=30_000, partitions=2) == (2, False)


def test_keys_that_are_not_finite_are_read_once(lake):
    sql = "SELECT unnest(['nan', 'nan', 'nan', 'inf', '-inf', '0.1', '0.2', NULL])::DOUBLE AS k"
    with QueryReader(lake, sql, partition_by="k", partitions=7).open() as scan:
        found = sorted(map(str, scan.to_table()["k"].to_pylist()))
    assert found == ["-inf", "0.1", "0.2", "None", "inf", "nan", "nan", "nan"]


@pytest.mark.parametrize(
    ("key", "message"), [("label", "numbers or times"), ("lable", "Did you mean 'label'")]
)
def test_a_wrong_key_is_refused(lake, key, message):
    with (
        pytest.raises(SpecError, match=message),
        QueryReader.of_table(lake, "numbers", partition_by=key).open(),
    ):
        pass


@pytest.mark.parametrize("engine", ["native", "warehouse"])
def test_a_check_reads_files_only_through_the_views_of_the_database(lake, tmp_path, monkeypatch, engine):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "private.csv").write_text("n\n1\n2\n")
    with duckdb.connect(lake.path) as own:
        own.execute(f"CREATE VIEW offered AS FROM '{file}'")
    refused = [
        {"holds": f"n IN (SELECT n FROM read_csv('{file}'))"},
        {"holds": "n IN (SELECT n FROM private.csv)"},
        {"holds": "n IN (SELECT n FROM query('FROM private.csv'))"},
        {"holds": "json_serialize_plan('FROM private.csv') IS NOT NULL"},
        {"rows": {"min": 0}, "where": f"n IN (SELECT n FROM '{file}')"},
        {"unique": "n", "where": f"n IN (SELECT n FROM '{file}')"},
        {"failing_rows": f"SELECT content FROM {{source}}, main.READ_TEXT('{file}')", "sample": 5},
        {"failing_rows": 'WITH "private.csv" AS (FROM "private.csv") SELECT * FROM {source}, "private.csv"'},
    ]
    allowed = [
        {"holds": "n NOT IN (SELECT n FROM main.offered) AND n >= :least"},
        {"failing_rows": "SELECT n FROM {source} JOIN offered USING (n), unnest([1, 2, 3]);"},
    ]
    source = QueryReader(lake, "FROM numbers, (SELECT MAX(n) AS m FROM 'private.csv')", {"least": 0})

    results = lakegauge.check(source, [*allowed, *refused], engine=engine).results

    assert [it.rows for it in results[:2]] == [2, 6]
    for result in results[2 : 2 + len(refused)]:
        assert (result.status, "a check may" in result.seen) == ("unknown", True)


def test_a_check_may_read_a_table_with_a_dot_in_its_name_and_is_told_how_to_pivot(lake):
    with duckdb.connect(lake.path) as own:
        own.execute("""CREATE SCHEMA "eu.west"; CREATE TABLE "eu.west"."sales.2024" AS SELECT 1 AS n""")
    checks = [
        {"holds": 'n NOT IN (SELECT n FROM "eu.west"."sales.2024")'},
        {"failing_rows": "SELECT * FROM (PIVOT {source} ON n IN (1, 2) USING COUNT(*))"},
        {"failing_rows": "SELECT * FROM (PIVOT {source} ON n USING COUNT(*))"},
        {"holds": 'n IN (SELECT n FROM "sales.csv?".x)'},
        {"holds": 'n IN (SELECT n FROM "sales.arrow")'},
    ]

    dotted, listed, unlisted, *files = lakegauge.check(
        QueryReader(lake, "FROM range(3) t(n)"), checks
    ).results

    assert (dotted.rows, listed.rows) == (1, 1)
    assert "must list its values" in unlisted.seen
    assert all("is named like one" in it.seen for it in files[:2])
