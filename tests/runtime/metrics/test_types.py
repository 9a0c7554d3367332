import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from tests.runtime.metrics.helpers import column_of, figures_of, profile_of

WHOLE = [3, None, 0, 100, 3, 7]
WORDS = ["b", None, "", "Ünï", "b", " a1"]
TIMES = [datetime(2024, 2, 29, 1, 2, 3), None, datetime(1969, 12, 31), datetime(2024, 2, 29, 1, 2, 3)]
CENTS = [Decimal("1.25"), None, Decimal("-2.50"), Decimal("1.25")]
WIDTHS = {
    "integer": (WHOLE, [pa.int64(), pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint32(), pa.uint64()]),
    "float": (
        [0.5, None, -0.0, 0.0, float("nan"), float("-inf")],
        [pa.float64(), pa.float32(), pa.float16()],
    ),
    "decimal": (CENTS, [pa.decimal128(38, 2), pa.decimal32(5, 2), pa.decimal64(12, 2), pa.decimal256(60, 2)]),
    "string": (WORDS, [pa.string(), pa.large_string(), pa.string_view()]),
    "binary": ([b"\xff\0", None, b"ab"], [pa.binary(), pa.large_binary(), pa.binary_view(), pa.binary(2)]),
    "boolean": ([True, None, False, True], [pa.bool_()]),
    "date": ([date(2024, 2, 29), None, date(1, 1, 1)], [pa.date32(), pa.date64()]),
    "timestamp": (TIMES, [pa.timestamp(unit) for unit in ("us", "s", "ms", "ns")]),
    "time": (
        [time(23, 59, 59), None, time(0)],
        [pa.time64("us"), pa.time32("s"), pa.time32("ms"), pa.time64("ns")],
    ),
}


def layouts(values, type):
    """The same cells, as they may lie in Arrow's memory."""
    array = pa.array(values, type)
    yield array
    yield pa.array([values[0], None, *values, values[0]], type)[2:-1]
    yield pa.chunked_array([array[:1], array[:0], array[1:]])
    # A dictionary may hold nulls, repeats and entries that no row uses.
    places = np.arange(len(array))
    yield pa.DictionaryArray.from_arrays(
        pa.array(places + places % 2 * len(array), pa.int8()), pa.concat_arrays([array] * 3)
    )
    if type in (pa.int32(), pa.string(), pa.float64()):
        yield pc.run_end_encode(array)


@pytest.mark.parametrize("kind", WIDTHS)
def test_width_and_layout_change_no_figure(kind):
    values, types = WIDTHS[kind]
    expected = figures_of(pa.array(values, types[0]))

    assert (expected["type"], expected["count"], expected["nulls"]) == (kind, len(values) - 1, 1)
    for type in types:
        for cells in layouts(values, type):
            assert figures_of(cells) == expected, cells.type


@pytest.mark.parametrize(
    "types",
    [
        [pa.int64(), pa.int32(), pa.uint64()],
        [pa.float64(), pa.float32()],
        [pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())],
    ],
    ids=["integers", "floats", "strings"],
)
def test_width_changes_no_sketched_figure(types):
    numbers = pa.array(np.random.default_rng(0).zipf(1.1, 60_000) % 10**6)
    first, *others = (numbers.cast(types[0]).cast(type) for type in types)

    expected = figures_of(first)

    assert not expected["exact"]
    assert all(figures_of(cells) == expected for cells in others)


@pytest.mark.parametrize("kind", WIDTHS)
@pytest.mark.parametrize("rows", [0, 4])
def test_a_column_with_no_values_has_no_made_up_figures(kind, rows):
    found = figures_of(pa.nulls(rows, WIDTHS[kind][1][0]))

    assert (found["type"], found["count"], found["nulls"], found["distinct"]) == (kind, 0, rows, 0)
    assert found["null_share"] == (1.0 if rows else None)
    assert found["top"] == []
    assert all(found.get(name) is None for name in ("min", "max", "mean", "stddev", "skewness", "length"))


def test_a_column_of_the_null_type_is_counted():
    expected = {"count": 0, "nulls": 3, "null_share": 1.0, "distinct": 0, "top": [], "exact": True}
    assert figures_of(pa.nulls(3)) == {"type": "null", **expected}


def test_dates_and_timestamps_span_the_years_1_to_9999():
    stamps = figures_of(pa.array([datetime.max, datetime.min], pa.timestamp("us")))
    dates = figures_of([date.max, date.min])

    assert (stamps["min"], stamps["max"]) == ("0001-01-01T00:00:00", "9999-12-31T23:59:59.999999")
    assert (dates["min"], dates["max"]) == ("0001-01-01", "9999-12-31")
    assert column_of(pa.array([datetime.max], pa.timestamp("us"))).max == datetime.max


def test_nanoseconds_are_kept():
    found = figures_of(pa.array([1, 2, -1], pa.timestamp("ns")))

    assert (found["min"], found["max"]) == ("1969-12-31T23:59:59.999999999", "1970-01-01T00:00:00.000000002")
    assert figures_of(pa.array([86_399_000_000_001], pa.time64("ns")))["max"] == "23:59:59.000000001"


def test_seconds_too_many_to_count_in_microseconds_do_not_wrap():
    assert figures_of(pa.array([0, 10**13], pa.timestamp("s")))["max"] == str(np.datetime64(10**13, "s"))


def test_zoned_timestamps_are_instants():
    noon_in_rome = pa.array([datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Rome"))])

    assert figures_of(noon_in_rome)["min"] == "2024-07-01T10:00:00+00:00"
    assert column_of(noon_in_rome).min == datetime(2024, 7, 1, 10, tzinfo=UTC)


def test_durations_are_seconds():
    found = figures_of([timedelta(minutes=1), timedelta(milliseconds=500)])

    assert (found["type"], found["sum"], found["mean"]) == ("decimal", "60.500000", 30.25)


def test_extension_types_are_profiled_as_what_they_store():
    ids = pa.array([uuid.UUID(int=255).bytes] * 2, pa.uuid())

    assert figures_of(ids)["top"] == [{"value": "0" * 30 + "ff", "count": 2}]


@pytest.mark.parametrize(
    ("same", "other", "type"),
    [
        ([1, 2], [2, 1], pa.list_(pa.int8())),
        ([None], [], pa.large_list(pa.string())),
        ([1, 2], [1, None], pa.list_(pa.int8(), 2)),
        ([1, 2], [1], pa.list_view(pa.int8())),
        ([[1], []], [[], [1]], pa.list_(pa.list_(pa.int8()))),
        ({"a": 1, "b": 2}, {"a": 2, "b": 1}, pa.struct({"a": pa.int8(), "b": pa.int8()})),
        ([("k", 1)], [("k", 2)], pa.map_(pa.string(), pa.int8())),
        (["a"], ["b"], pa.large_list(pa.string_view())),
        ([b"a"], [b"b"], pa.list_(pa.binary_view(), 1)),
        ({"a": ["x"]}, {"a": []}, pa.struct({"a": pa.list_(pa.string_view())})),
        ([("k", "v")], [("k", "w")], pa.map_(pa.string_view(), pa.string_view())),
        ((1, 2, 3), (1, 2, 4), pa.month_day_nano_interval()),
    ],
    ids=str,
)
@pytest.mark.parametrize("cuts", [(), (1, 3)])
def test_nested_cells_are_counted_and_tell_rows_apart(same, other, type, cuts):
    profile = profile_of({"x": pa.array([same, None, other, same], type)}, cuts)
    found = profile.to_dict()["columns"]["x"]

    assert (found["type"], found["count"], found["nulls"], found["distinct"]) == ("nested", 3, 1, None)
    assert profile.duplicates.rows == 1


def test_a_union_is_counted():
    cells = pa.UnionArray.from_sparse(
        pa.array([0, 1, 0], pa.int8()), [pa.array([1, 1, 1]), pa.array(["1"] * 3)]
    )

    profile = profile_of({"x": cells})

    assert (profile.columns["x"].count, profile.duplicates.rows) == (3, 1)


def test_a_struct_with_no_fields_is_counted():
    assert figures_of(pa.array([{}, None, {}], pa.struct([])))["count"] == 2
