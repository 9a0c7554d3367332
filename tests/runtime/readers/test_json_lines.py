import pickle
import tempfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from lakegauge.errors import SourceError
from lakegauge.readers import open_reader
from lakegauge.readers.text import json_lines
from tests.runtime.readers.helpers import read

ONE, TWO = '{"id": 1, "day": "2024-01-31", "tags": ["a"]}', '{"tags": [], "id": 2, "code": "007"}'


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", f"{ONE}\n{TWO}\n"),
        ("a.NDJSON", f"\ufeff\r\n{ONE}\r\n  \r\n{TWO}"),
        ("a.json", f"[\n{ONE},\n{TWO}\n]"),
        ("part-0000", f"{ONE}\r{TWO}\r"),
    ],
)
def test_records_are_rows_and_a_missing_key_is_null(saved, name, text):
    assert read(saved(text, name)).to_pydict() == {
        "id": [1, 2],
        "day": [date(2024, 1, 31), None],
        "tags": [["a"], []],
        "code": [None, "007"],
    }


@pytest.mark.parametrize(
    ("first", "second", "kind", "values"),
    [
        ("1", "2.5", "double", [1, 2.5]),
        ("1", str(2**64 + 1), pa.decimal128(38, 0), [1, 2**64 + 1]),
        ("12345678901234567.89", "1.5", pa.decimal128(38, 2), [Decimal("12345678901234567.89"), 1.5]),
        (str(2**53 + 1), "0.5", pa.decimal128(38, 1), [2**53 + 1, 0.5]),
        ("0.5", str(2**53 + 1), pa.decimal128(38, 1), [0.5, 2**53 + 1]),
        ("1", '"n/a"', "string", ["1", "n/a"]),
        ("true", "0", "string", ["true", "0"]),
        ('"1.5"', '"2"', "double", [1.5, 2]),
        ('"NA"', '""', "string", ["NA", ""]),
        ("null", '{"a": 1}', pa.struct({"a": pa.int64()}), [None, {"a": 1}]),
        ("[1]", '["é"]', "string", ["[1]", '["é"]']),
    ],
)
@pytest.mark.parametrize("apart", [False, True], ids=["one file", "two files"])
def test_a_column_holds_the_values_of_all_records(saved, first, second, kind, values, apart):
    lines = [f'{{"x": {value}}}\n' for value in (first, second)]
    parts = lines if apart else ["".join(lines)]
    column = read([saved(part, f"{number}.jsonl") for number, part in enumerate(parts)])["x"]
    assert (column.type, column.to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{ONE}\n\n{{"private": 1,}}\n', "line 3 is not valid JSON"),
        (f"{ONE}\n7\n", "must hold objects"),
        ('{"a": ' + "[" * 100_000, "nested too deeply"),
        ("[]", "is empty"),
    ],
    ids=["syntax", "scalar", "deep", "empty"],
)
def test_what_cannot_be_read_is_refused_by_its_cause(saved, text, message):
    with pytest.raises(SourceError, match=message) as raised:
        read(saved(text, "a.jsonl"))
    assert "private" not in str(raised.value)


def test_a_worker_parses_the_same_rows_as_were_kept_here(saved):
    path = saved(f"{ONE}\n" * 5_000 + '{"id": 0.5, "new": true}\n{}\n', "a.jsonl")  # several blocks
    with open_reader(path).open() as scan:
        sent = pickle.dumps(scan.partitions[0])
        table = pa.Table.from_batches(pickle.loads(sent)())
        assert (table, len(sent) < 20_000) == (scan.to_table(), True)
    assert table.select(["id", "new"])[-3:].to_pydict() == {"id": [1, 0.5, None], "new": [None, True, None]}


@pytest.mark.parametrize("disk", ["large", "small", "absent"])
def test_records_beyond_the_memory_are_parsed_again_unless_the_disk_has_room(saved, monkeypatch, disk):
    monkeypatch.setattr(json_lines, "_DISK_LEFT_FREE", 2**60 if disk == "small" else 0)
    monkeypatch.setattr(json_lines, "_KEPT_IN_MEMORY", 60_000)  # of three blocks, the first
    path = saved("".join(f'{{"id": {number}}}\n' for number in range(800_000)), "a.jsonl")
    if disk == "absent":
        monkeypatch.setattr(tempfile, "tempdir", f"{path}.absent")
    with open_reader(path).open() as scan:
        [partition] = scan.partitions
    Path(path).write_text('{"id": -1}')

    found = pa.Table.from_batches(partition())["id"]

    assert found.to_pylist() == (list(range(800_000)) if disk == "large" else [-1])
