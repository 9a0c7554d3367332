import pickle
from datetime import UTC, date, datetime
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lakegauge.errors import SourceError
from lakegauge.readers import open_reader
from tests.runtime.readers.helpers import read


def test_row_groups_become_partitions_and_small_ones_go_together(tmp_path):
    pq.write_table(pa.table({"n": np.arange(300_000)}), tmp_path / "a.parquet", row_group_size=50_000)
    with open_reader(tmp_path / "a.parquet").open() as scan:
        parts = [pa.Table.from_batches(part())["n"] for part in pickle.loads(pickle.dumps(scan.partitions))]
    assert [(part[0].as_py(), len(part)) for part in parts] == [(0, 150_000), (150_000, 150_000)]


@pytest.mark.parametrize("zone", [None, UTC])
@pytest.mark.parametrize("column", ["seen", "day"])
def test_a_window_opens_only_the_files_that_can_hold_it(tmp_path, column, zone):
    for day in (1, 2, 3):
        (folder := tmp_path / f"day=2024-01-0{day}").mkdir()
        hours = [datetime(2024, 1, day, hour, tzinfo=zone) for hour in (0, 23)]
        pq.write_table(pa.table({"n": [day, -day], "seen": hours}), folder / "a.parquet")
    reader = open_reader(tmp_path)
    with reader.within(column, datetime(2024, 1, 2), datetime(2024, 1, 3)).open() as scan:
        assert (len(scan.partitions), scan.to_table()["n"].to_pylist()) == (1, [2, -2])
    assert reader.extent("seen") == (datetime(2024, 1, 1, tzinfo=zone), datetime(2024, 1, 3, 23, tzinfo=zone))


def test_windows_far_apart_open_no_file_between_them(tmp_path):
    for day in (1, 2, 3, 4):
        pq.write_table(pa.table({"day": [date(2024, 1, day)]}), tmp_path / f"{day}.parquet")
    pq.write_table(pa.table({"day": [date(2024, 1, 2), None]}), tmp_path / "5.parquet")
    spans = [(None, datetime(2024, 1, 2)), (datetime(2024, 1, 4), None)]
    with open_reader(tmp_path).within_any("day", spans, or_null=True).open() as scan:
        assert len(scan.partitions) == 3
        assert scan.to_table()["day"].to_pylist() == [date(2024, 1, 1), date(2024, 1, 4), None]


def test_dates_among_timestamps_have_windows_and_an_extent(tmp_path):
    noon = datetime(2024, 1, 2, 12)
    (tmp_path / "at=2024-01-03").mkdir()
    pq.write_table(pa.table({"at": [date(2024, 1, 1)], "n": [1]}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"at": [noon], "n": [2]}), tmp_path / "b.parquet")
    pq.write_table(pa.table({"n": [3]}), tmp_path / "at=2024-01-03/c.parquet")
    reader = open_reader(tmp_path)
    assert reader.extent("at") == (datetime(2024, 1, 1), datetime(2024, 1, 3))
    assert read(reader.within("at", noon, None))["n"].to_pylist() == [3, 2]


def test_a_window_may_reach_past_the_years_of_nanoseconds():
    times = pa.array([datetime(2024, 1, 2)], pa.timestamp("ns"))
    reader = open_reader(pa.table({"at": times}))
    assert len(read(reader.within("at", datetime(1, 1, 2), datetime(9999, 1, 1)))) == 1
    assert len(read(reader.within("at", datetime(9999, 1, 1), None))) == 0


def test_a_large_row_group_is_never_held_whole(tmp_path):
    rows = 4_000_000
    numbers = pa.table({"n": np.arange(rows)})
    pq.write_table(
        numbers, tmp_path / "a.parquet", row_group_size=rows, compression=None, use_dictionary=False
    )
    before = pa.total_allocated_bytes()
    with open_reader(tmp_path / "a.parquet").open() as scan:
        held = [pa.total_allocated_bytes() - before for _ in scan.batches()]
    assert 0 < max(held) < numbers.nbytes / 3


def test_int96_keeps_far_years(tmp_path):
    times = [datetime(1, 1, 1), datetime.max, None]
    pq.write_table(
        pa.table({"at": times, "AT": list("abc")}),
        tmp_path / "a.parquet",
        use_deprecated_int96_timestamps=True,
    )
    assert read(tmp_path / "a.parquet")["at"].to_pylist() == times


def test_int96_as_spark_wrote_it(reference_data):
    micros = read(reference_data / "parquet-testing/int96_from_spark.parquet")[0].cast(pa.int64()).to_pylist()
    assert micros[2:] == [253402225200000000, 1735599600000000, None, 9089380393200000000]


def test_the_files_of_other_writers(reference_data):
    paths = [path for path in reference_data.glob("parquet-testing/*.parquet") if "int96" not in path.name]
    assert len(paths) == 25
    for path in paths:
        expected = pq.ParquetFile(path, coerce_int96_timestamp_unit="us").read()
        assert repr(read(path).to_pydict()) == repr(expected.to_pydict()), path.name  # NaN is not NaN


def test_files_may_add_columns_and_widen_types(tmp_path):
    pq.write_table(
        pa.table({"n": pa.array([1], pa.int8()), "c": pa.array(["a"]).dictionary_encode()}), tmp_path / "1.pq"
    )
    pq.write_table(pa.table({"new": [True], "c": ["b"], "n": [2**40]}), tmp_path / "2.pq")
    assert read(tmp_path).to_pydict() == {"n": [1, 2**40], "c": ["a", "b"], "new": [None, True]}


@pytest.mark.parametrize(("other", "message"), [("x", r"string in .*2\.pq"), (0.5, "do not fit")])
def test_files_that_disagree_are_refused(tmp_path, other, message):
    pq.write_table(pa.table({"n": [2**53 + 1]}), tmp_path / "1.pq")
    pq.write_table(pa.table({"n": [other]}), tmp_path / "2.pq")
    with pytest.raises(SourceError, match=message):
        read(tmp_path)


def test_a_file_cut_short_is_refused(tmp_path):
    path = tmp_path / "a.parquet"
    pq.write_table(pa.table({"n": [1]}), path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(SourceError, match="cut short"):
        read(path)


@pytest.mark.parametrize("nested", [False, True])
def test_long_text_that_repeats_is_read_in_batches_of_bounded_size(tmp_path, nested):
    picks = pa.array([None] * 1_000 + [0] * 999 + [1] * 8_001, pa.int32())
    texts = pa.DictionaryArray.from_arrays(picks, ["short", "x" * 50_000])
    column = pa.ListArray.from_arrays(range(10_001), texts) if nested else texts
    pq.write_table(pa.table({"terms": column}), tmp_path / "a.parquet", store_schema=False)
    with open_reader(tmp_path / "a.parquet").open() as scan:
        assert max(batch.nbytes for batch in islice(scan.batches(), 3)) < 70e6  # of 400 MB in all
