import json
import math
from collections import Counter
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakegauge
from lakegauge.errors import SpecError


def test_the_flights_have_their_published_figures(reference_data):
    found = lakegauge.profile(reference_data / "nycflights13/flights.parquet").to_dict()
    columns, delay = found["columns"], found["columns"]["dep_delay"]

    assert (found["rows"], found["duplicate_rows"]) == (336_776, 0)
    assert [columns[name]["nulls"] for name in ("dep_time", "air_time", "tailnum")] == [8_255, 9_430, 2_512]
    assert [columns[name]["distinct"] for name in ("tailnum", "dest", "carrier")] == [4_043, 105, 16]
    assert (delay["min"], delay["max"]) == (-43, 1_301)
    assert (delay["mean"], delay["stddev"]) == pytest.approx((12.639070257, 40.210060892), abs=1e-9)


def test_parquet_from_many_writers_agrees_with_plain_python(reference_data):
    paths = [
        path for path in (reference_data / "parquet-testing").glob("*.parquet") if "int96" not in path.name
    ]

    assert len(paths) == 25
    for path in paths:
        profile = lakegauge.Profile.from_bytes(lakegauge.profile(path).to_bytes())
        json.dumps(profile.to_dict(), allow_nan=False)
        table = pq.read_table(path, coerce_int96_timestamp_unit="us")
        distinct_rows = {repr(row).replace("-0.0}", "0.0}") for row in table.to_pylist()}
        assert profile.duplicates.rows == len(table) - len(distinct_rows), path
        for cells, column in zip(table.columns, profile.columns.values(), strict=True):
            present = [cell for cell in cells.to_pylist() if cell is not None]
            assert (column.count, column.nulls) == (len(present), len(cells) - len(present)), path
            finite = [cell for cell in present if not isinstance(cell, float) or math.isfinite(cell)]
            if column.type.kind != "nested" and column.exact:
                assert column.value_counts() == Counter(finite), path
            if column.type.is_ordered and finite:
                assert (column.min, column.max) == (min(finite), max(finite)), path
            if column.type.kind in ("integer", "decimal"):
                assert column.sum == sum(finite, Decimal(0)), path


def test_sparks_far_timestamps_do_not_wrap(reference_data):
    [found] = (
        lakegauge.profile(reference_data / "parquet-testing/int96_from_spark.parquet")
        .to_dict()["columns"]
        .values()
    )

    assert (found["count"], found["min"]) == (5, "2024-01-01T01:00:00")
    assert found["quantiles"]["0.8"].startswith("9999-12-31")
    assert found["max"].startswith("290000-")


PEOPLE = pa.table({"Name": ["Ada", "Bo"], "age": [36, 41]})


@pytest.mark.parametrize("sensitive", [["name"], "NAME"])
def test_a_sensitive_column_keeps_only_counts(sensitive):
    found = lakegauge.profile(PEOPLE, sensitive=sensitive).to_dict()

    assert "Ada" not in str(found)
    assert (found["columns"]["Name"]["distinct"], found["columns"]["age"]["max"]) == (2, 41)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitive": ["nmae"]}, "There is no column 'nmae'. Did you mean 'Name'"),
        ({"sensitive": ["name"], "by": "Name"}, "'Name' is sensitive"),
        ({"sensitive": ["age"], "pairs": [("name", "age")]}, "'age' is sensitive"),
    ],
)
def test_options_that_would_leak_are_refused(options, message):
    with pytest.raises(SpecError, match=message):
        lakegauge.profile(PEOPLE, **options)
