from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from lakegauge.checks import Context, judge
from lakegauge.gauging import measure_windows
from lakegauge.readers import Reader, open_reader
from lakegauge.spec import Monitor

NEW_YORK = ZoneInfo("America/New_York")
NOW = datetime(2024, 3, 9, tzinfo=UTC)
DAYS = list(pairwise(datetime(2024, 3, day, tzinfo=UTC) for day in range(2, 6)))
TABLE = pa.table(
    {
        "ts": [datetime(2024, 3, day, 12) if day else None for day in (4, 1, 2, None, 4, 5, 2, 4, None)],
        "id": [1, 1, 1, 7, 1, 1, 2, 3, -8],
        "shop": list("aaabaaaac"),
    }
)


def monitor(*checks, **window):
    return Monitor.model_validate({"window": {"column": "TS", **window}, "checks": checks})


def verdict(*checks, window=-1, table=TABLE, **context):
    declared = monitor(*checks)
    windows, undated = measure_windows(declared, open_reader(table), DAYS)
    return judge(declared, windows[window], Context(NOW, **{"undated": undated} | context))


def faults(verdict):
    return [(each.title, each.status, each.rows) for each in verdict.findings]


@dataclass
class Counting(Reader):
    reader: Reader
    batches: list = field(default_factory=list)

    @contextmanager
    def open(self):
        with self.reader.open() as scan:
            yield scan.map(lambda batch: self.batches.append(len(batch)) or batch)


@pytest.mark.parametrize("form", ["table", "parquet", "csv", "duckdb"])
def test_each_window_gets_its_own_rows_and_keys(tmp_path, form):
    source = {"table": TABLE, "duckdb": f"{tmp_path}/a.duckdb?table=t"}.get(form, tmp_path / f"a.{form}")
    pq.write_table(TABLE, tmp_path / "a.parquet")
    pyarrow.csv.write_csv(TABLE, tmp_path / "a.csv")
    with duckdb.connect(tmp_path / "a.duckdb") as connection:
        connection.from_arrow(TABLE).create("t")
    declared = monitor({"unique": "id"})

    windows, undated = measure_windows(declared, open_reader(source), DAYS)

    assert [each.profile.rows for each in (*windows, undated)] == [2, 0, 3, 2]
    assert [each.profile.columns["id"].sum for each in (windows[0], windows[2], undated)] == [3, 5, -1]
    assert [faults(judge(declared, windows[day], Context(NOW))) for day in (0, 2)] == [
        [],
        [("unique (id)", "failed", 1)],
    ]


def test_a_thousand_windows_take_one_pass_and_rows_in_a_gap_are_dropped():
    hours = [datetime(2024, 3, 1, tzinfo=UTC) + timedelta(hours=hour) for hour in range(2001)]
    reader = Counting(open_reader(TABLE))
    windows, _ = measure_windows(monitor({"unique": "id"}), reader, list(pairwise(hours))[::2])
    assert (len(windows), sum(each.profile.rows for each in windows), reader.batches) == (1000, 7, [9])
    windows, _ = measure_windows(monitor(), reader, list(pairwise(hours))[1:200:2])
    assert not any(each.profile.rows for each in windows)


def test_parquet_is_read_only_where_it_has_rows_in_range_or_with_no_time(tmp_path):
    for name, days in {"old": [1, 1], "undated": [1, None], "new": [2, 2]}.items():
        pq.write_table(
            pa.table({"ts": [day and date(2024, 3, day) for day in days]}), tmp_path / f"{name}.pq"
        )
    with open_reader(tmp_path).within("ts", *DAYS[0], or_null=True).open() as scan:
        assert (len(scan.partitions), len(scan.to_table())) == (2, 3)


@pytest.mark.parametrize(
    ("times", "rows"),
    [
        ([datetime(2024, 11, 3, hour, 30, tzinfo=UTC) for hour in (4, 5, 6, 6)], [1, 1, 2]),
        ([datetime(2024, 11, 3, hour, 30) for hour in (0, 1, 2)], [1, 0, 1]),
        ([date(2024, 11, 3), date(2024, 11, 4)], [1, 0, 0]),
        (pa.array([datetime(2024, 11, 3, 5, tzinfo=UTC)], pa.timestamp("ns", "Europe/Rome")), [0, 1, 0]),
        (pa.array([datetime(2024, 11, 3, 6, tzinfo=UTC)], pa.timestamp("s", "+05:30")), [0, 0, 1]),
        ([None], [0, 0, 0]),
    ],
)
def test_hours_on_the_night_that_clocks_go_back(times, rows):
    edges = [datetime(2024, 11, 3, hour, tzinfo=UTC).astimezone(NEW_YORK) for hour in range(4, 8)]
    windows, _ = measure_windows(monitor(), open_reader(pa.table({"ts": times})), list(pairwise(edges)))
    assert [each.profile.rows for each in windows] == rows


def test_rows_with_no_time_warn_unless_a_check_bounds_them():
    assert faults(verdict()) == [("ts nulls", "warning", 2)]
    assert faults(verdict({"column": "ts", "nulls": {"max": 0}})) == [("ts nulls", "failed", 2)]
    assert faults(verdict({"column": "ts", "null_share": {"max": 0.4}})) == []
    assert faults(verdict({"column": "ts", "null_share": {"max": 0.39}})) == [("ts null_share", "failed", 2)]
    assert faults(verdict(table=TABLE.drop_null())) == []


def test_a_null_in_a_row_with_no_time_counts():
    table = TABLE.set_column(1, "id", pa.array([1, 2, 3, None, 4, 5, 6, 7, 8]))
    found = verdict({"column": "id", "nulls": {"max": 0}}, table=table)
    assert faults(found) == [("id nulls", "failed", 1), ("ts nulls", "warning", 2)]


@pytest.mark.parametrize("window", [1, 2], ids=["empty", "full"])
def test_a_key_twice_among_rows_with_no_time_fails(window):
    table = TABLE.set_column(1, "id", pa.array([1, 2, 3, 7, 4, 5, 6, 8, 7]))
    checks = {"unique": "id"}, {"column": "ts", "nulls": {"max": 2}}
    found = verdict(*checks, table=table, window=window, if_empty="passed")
    assert faults(found) == [("unique (id)", "failed", 1)]


@pytest.mark.parametrize("window", [1, 2], ids=["empty", "full"])
def test_row_rules_judge_rows_with_no_time_in_every_segment(window):
    checks = {"column": "id", "between": [0, None]}, {"column": "ts", "nulls": {"max": 0}, "by": "shop"}
    found = verdict(*checks, window=window, if_empty="passed").findings
    assert [(each.check, each.segment, each.rows) for each in found] == [
        ("between", None, 1),
        ("nulls", "shop is 'b'", 1),
        ("nulls", "shop is 'c'", 1),
    ]


@pytest.mark.parametrize(
    ("checks", "context", "status"),
    [
        ([], {}, "failed"),
        ([{"rows": {"max": 9}}], {"if_empty": "warning"}, "warning"),
        ([], {"if_empty": "passed"}, "passed"),
        ([{"rows": {"min": 1}}], {"if_empty": "passed"}, "failed"),
        ([{"rows": {"min": 2}, "by": "shop"}], {"if_empty": "passed"}, "failed"),
        ([{"rows": {"min": 0}}], {}, "passed"),
        ([{"rows": {"min": 1}}], {"waive_minimums": True}, "passed"),
    ],
)
def test_an_empty_window(checks, context, status):
    assert verdict(*checks, window=1, undated=None, **context).status == status


def test_in_an_open_window_only_the_least_counts_wait():
    checks = {"rows": {"min": 9}}, {"column": "id", "count": {"min": 9}, "distinct": {"min": 1, "max": 1}}
    found = verdict(*checks, {"column": "id", "mean": {"min": 9}}, undated=None, waive_minimums=True)
    assert [each.title for each in found.findings] == ["id distinct", "id mean"]


def test_days_are_read_in_any_spelling():
    window = monitor(days=["Mon", "TUESDAY", "thurs"]).window
    assert window.days == ("mon", "tue", "thu")
    assert [window.expects(date(2024, 3, day)) for day in (4, 5, 6)] == [True, True, False]
    for wrong in ({"days": ["mo"]}, {"days": []}, {"days": ["mon"], "grain": "week"}):
        with pytest.raises(ValueError, match="days"):
            monitor(**wrong)


def test_rows_with_no_time_help_no_window_to_its_minimum():
    found = verdict(
        {"unique": "shop", "allow": 0.9}, {"rows": {"min": 4}}, {"column": "ts", "nulls": {"max": 2}}
    )
    assert [(each.title, each.seen) for each in found.findings] == [("rows", "3")]


@pytest.mark.parametrize("window", [1, 2], ids=["empty", "full"])
def test_to_allow_no_row_that_meets_a_condition_is_a_rule_on_each_row(window):
    checks = {"rows": {"max": 0}, "where": "id < 0"}, {"rows": {"max": 0}, "where": "ts < '2024-03-02'"}
    found = verdict(*checks, {"column": "ts", "nulls": {"max": 2}}, window=window, if_empty="passed")
    assert [(each.segment, each.seen) for each in found.findings] == [
        ("id < 0", "1"),
        ("ts < '2024-03-02'", "1"),
    ]


def test_sql_that_fails_only_on_a_row_with_no_time_makes_its_check_unknown(tmp_path):
    for name, time, code in [("dated", datetime(2024, 3, 4), "1"), ("undated", None, "x")]:
        rows = {"ts": pa.array([time], pa.timestamp("us")), "code": [code], "shop": ["a"]}
        pq.write_table(pa.table(rows), tmp_path / f"{name}.parquet")
    found = verdict({"holds": "code::int > 0", "by": "shop"}, table=tmp_path)
    assert faults(found) == [("holds", "unknown", None), ("ts nulls", "warning", 1)]


@pytest.mark.parametrize(
    "query",
    [
        "select 3 except select id from {source}",
        "select 1 where not exists (select 1 from {source} where id = 3)",
    ],
)
def test_a_query_for_what_is_missing_is_not_asked_of_the_rows_with_no_time(query):
    assert faults(verdict({"failing_rows": query})) == [("ts nulls", "warning", 2)]
    assert faults(verdict({"failing_rows": query}, window=0))[0] == ("failing_rows", "failed", 1)
