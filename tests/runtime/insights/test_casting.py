from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from lakegauge.insights.casting import cast
from lakegauge.insights.schema import DataType, TimeFormat

NOON = datetime(2024, 2, 1, 12)


@pytest.mark.parametrize(
    ("data_type", "cells", "expected"),
    [
        ("INTEGER", ["007", " +5 ", "-3", "1.0", "1e3", None], [7, 5, -3, 1, 1000, None]),
        ("INTEGER", ["2.5", "0x1F", "", "1_000", "1e30", "9" * 50], [None] * 6),
        ("INTEGER", [str(2**63 - 1), str(-(2**63)), str(2**63)], [2**63 - 1, -(2**63), None]),
        ("INTEGER", [Decimal("9007199254740993.00"), Decimal("0.50"), Decimal("0.00")], [2**53 + 1, None, 0]),
        ("INTEGER", pa.array([0, 7], pa.int64()).cast(pa.decimal128(38, 10)), [0, 7]),
        ("INTEGER", [2.0, 2.5, 1e300], [2, None, None]),
        ("INTEGER", pa.array([2**64 - 1, 3], pa.uint64()), [None, 3]),
        ("INTEGER", [True, False], [1, 0]),
        ("FLOAT", ["1.5", "+.5e1", "1.", "one", "inf", "1e999"], [1.5, 5, 1, None, None, None]),
        ("FLOAT", [Decimal("0.1"), None], [0.1, None]),
        ("BOOLEAN", ["TRUE", "no", "1", "0", "maybe", None], [True, False, True, False, None, None]),
        ("BOOLEAN", [1, 0, 2], [True, False, None]),
        ("STRING", [7, None], ["7", None]),
        ("STRING", [True], ["True"]),
        ("STRING", [b"\xff"], ["ff"]),
        ("OBJECT", [{"a": [1]}], ['{"a": [1]}']),
        (
            "DATETIME",
            ["2024-02-01 12:00:00", "2024-02-01T13:00+01:00", "2024-02-30", "12", None],
            [NOON, NOON, None, None, None],
        ),
        ("DATETIME", ["9999-12-31 00:00:00"], [datetime(9999, 12, 31)]),
        ("DATETIME", [date(2024, 2, 1)], [datetime(2024, 2, 1)]),
        ("TIMESTAMP", [1706788800, None, 10**15], [NOON, None, None]),
        ("TIMESTAMP", pa.array([1706788800], pa.timestamp("s", "Asia/Tokyo")), [NOON]),
    ],
)
def test_a_cell_becomes_its_declared_type_or_null(data_type, cells, expected):
    assert cast(pa.array(cells), DataType(data_type)).to_pylist() == expected


@pytest.mark.parametrize(
    ("data_type", "cell", "form"),
    [
        ("DATETIME", "01/02/2024 12h", {"date_format": "%d/%m/%Y %Hh"}),
        ("TIMESTAMP", "1706788800000", {"unit": "ms"}),
        ("TIMESTAMP", 31.5, {"unit": "D", "origin": "2024-01-01"}),
    ],
)
def test_times_follow_the_declared_format(data_type, cell, form):
    assert cast(pa.array([cell]), DataType(data_type), TimeFormat(**form)).to_pylist() == [NOON]


@pytest.mark.parametrize("data_type", DataType)
def test_a_column_of_nulls_takes_the_same_type_as_any_other(data_type):
    assert cast(pa.nulls(2), data_type).type == cast(pa.array(["1"]), data_type).type
