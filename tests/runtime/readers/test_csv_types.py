import math
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from lakegauge.readers import open_reader
from tests.runtime.readers.helpers import notes, read


@pytest.fixture
def column(saved):
    def read_cells(*cells, options="", delimiter=","):
        rows = "".join(f'k{delimiter}"{cell}"\n' for cell in cells)
        return read(saved(f"key{delimiter}x\n{rows}") + "?header=true" + options)["x"]

    return read_cells


@pytest.fixture
def said(tmp_path):
    """The notes on the file that was last saved."""
    return lambda: notes(f"{tmp_path}/table.csv?header=true")


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", " -2 ", "+3", "NA", "-", "#DIV/0!"], "int64", [1, -2, 3, None, None, None]),
        (["9223372036854775807", "9007199254740993"], "int64", [2**63 - 1, 2**53 + 1]),
        (["9223372036854775808", "1"], pa.decimal128(38, 0), [2**63, 1]),
        (["12345678901234567.89", "1"], pa.decimal128(38, 2), [Decimal("12345678901234567.89"), 1]),
        (["1.5", ".5", "2", "1e-3", "2.5E3", "-Inf"], "double", [1.5, 0.5, 2, 0.001, 2500, -math.inf]),
        (["1.5", "2E3", "10e3"], "double", [1.5, 2000, 10_000]),
        (["1e300", "1"], "double", [1e300, 1]),
        (["1,234,567", "12,34,567", "1'000", "1\u00a0000"], "int64", [1234567, 1234567, 1000, 1000]),
        (["1.234,5", "0,25"], "double", [1234.5, 0.25]),
        (["(1,200.50)", "5-", "−7", "$3", "-$4"], "double", [-1200.5, -5, -7, 3, -4]),
        (["TRUE", "false", ""], "bool", [True, False, None]),
        (
            ["2024-02-29", "2024/3/1", "2.3.2024"],
            "date32",
            [date(2024, 2, 29), date(2024, 3, 1), date(2024, 3, 2)],
        ),
        (["31-JAN-24", "Jan 31, 2024", "31 January 2024"], "date32", [date(2024, 1, 31)] * 3),
        (["13/01/2024", "02/01/2024"], "date32", [date(2024, 1, 13), date(2024, 1, 2)]),
        (["1/13/99", "2/1/24"], "date32", [date(1999, 1, 13), date(2024, 2, 1)]),
        (
            ["9999-12-31 23:59:59.9999999", "2024-01-02", "1/13/2024 12:05 AM", "1/13/2024 1:05:09 pm"],
            "timestamp[us]",
            [
                datetime.max,
                datetime(2024, 1, 2),
                datetime(2024, 1, 13, 0, 5),
                datetime(2024, 1, 13, 13, 5, 9),
            ],
        ),
        (
            ["2024-01-01T12:00:00+05:30", "2024-01-01 06:30:00 UTC", "2024-01-01 07:30:00+01"],
            pa.timestamp("us", "UTC"),
            [datetime(2024, 1, 1, 6, 30, tzinfo=UTC)] * 3,
        ),
        (["09:30:00", "23:59:59.5"], "time64[us]", [time(9, 30), time(23, 59, 59, 500_000)]),
        (["", "NULL"], "null", [None, None]),
        (["None", "-", "N/A", "nil"], "string", ["None", "-", None, "nil"]),
    ],
)
def test_a_column_gets_the_type_that_holds_its_cells(column, cells, kind, values):
    found = column(*cells)
    assert (found.type, found.to_pylist()) == (kind, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["0E0", "0E8", "1E5"],
        ["1E5", "12e3", "12"],
        ["0E0", "1.5"],
        ["0x1F", "12"],
        ["+447700900123"],
        ["555 010 999"],
        ["1" * 40],
        ["$5", "€5"],
        ["1.5", "1,5"],
        ["1\x1f2", "3"],
        ["2023-02-29"],
        ["13/01/2024", "01/13/2024"],
        ["2024-01-01 10:00:00Z", "2024-01-01 10:00:00"],
    ],
)
def test_codes_and_contradictions_stay_text(column, cells):
    assert column(*cells).to_pylist() == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["1 299,99", "5,00"],
        ["12%", "7.5%"],
        ["$5", "€5"],
        ["22.02.18", "23.02.18"],
        ["16/06/2015"] * 9 + ["42172"],
        ["3 mars 2024", "4 avril 2024"],
        ["2024-01-01 10:00:00Z", "2024-01-01 10:00:00"],
        ["unknown"] + ["1.5"] * 5_000,
    ],
)
def test_numbers_and_times_that_stay_text_say_why(column, said, cells):
    assert column(*cells).type == "string"
    assert "The column 'x' is read as text: " in said()


@pytest.mark.parametrize(
    ("cell", "option", "value"),
    [
        ("1 299,99", "decimal=,", 1299.99),
        ("1 299.99 €", "decimal=.", 1299.99),
        ("22.02.18", "day_first=true", date(2018, 2, 22)),
        ("22-02-18", "day_first=true", date(2018, 2, 22)),
        ("01.02.2018", "day_first=false", date(2018, 1, 2)),
    ],
)
def test_a_given_convention_reads_more_spellings(column, cell, option, value):
    assert column(cell, options=f"&{option}").to_pylist() == [value]


def test_nan_is_a_value_and_nanoseconds_are_kept(column):
    assert math.isnan(column("NaN", "1")[0].as_py())
    assert column("1970-01-01 00:00:00.000000001")[0].value == 1


@pytest.mark.parametrize(
    ("cell", "option", "value"),
    [
        ("01/02/2024", "day_first=true", date(2024, 2, 1)),
        ("01/02/2024", "day_first=false", date(2024, 1, 2)),
        ("1.234", "decimal=,", 1234),
        ("1.234", "decimal=.", 1.234),
    ],
)
def test_what_reads_in_two_ways_is_not_guessed(column, said, cell, option, value):
    assert column(cell, delimiter=";").to_pylist() == [cell]
    assert f"Set {option.partition('=')[0]}" in said()
    assert column(cell, delimiter=";", options=f"&{option}").to_pylist() == [value]


def test_a_neighbouring_column_settles_the_convention(saved):
    table = read(saved("a;b;c;d\n01/02/2024;31/01/2024;1.234;0,5\n"))
    assert (table["a"].to_pylist(), table["c"].to_pylist()) == ([date(2024, 2, 1)], [1234])


def test_a_late_value_changes_the_type_and_loses_no_row(saved, said):
    rows = 700_000  # more than one block
    table = read(saved("word,half,blank\n" + "10,10,\n" * rows + "ten,0.5,7\n"))
    assert table.schema.types == ["string", "double", "int64"]
    assert (len(table), table[-1:].to_pylist()) == (rows + 1, [{"word": "ten", "half": 0.5, "blank": 7}])
    assert "'word' is read as text" in said()


@pytest.mark.parametrize(
    ("others", "options", "value"),
    [
        ("US FR ZA", "", "NA"),
        ("EMEA APAC", "", "NA"),
        ("US FR ZA", "&null_values=NA,N/A", None),
        ("CA NY TX GA", "", None),
        ("MALE FEMALE", "", None),
    ],
)
def test_na_is_a_place_among_places(column, others, options, value):
    assert column("NA", "N/A", *others.split(), options=options)[:2].to_pylist() == [value, None]


def test_null_words_can_be_replaced_and_columns_kept_as_typed(column):
    assert column("NA", "-99", "", options="&null_values=-99").to_pylist() == ["NA", None, None]
    assert column(" 1", "NA", "", options="&as_text=X").to_pylist() == [" 1", "NA", ""]


@pytest.mark.parametrize("cells", [["1/13/55", "2/1/99"], ["13-JAN-55", "01-FEB-99"]])
def test_a_short_year_that_could_be_of_either_century_is_not_guessed(column, said, cells):
    assert column(*cells).to_pylist() == cells
    assert "could be 19xx or 20xx. Set years_from" in said()
    assert column(*cells, options="&years_from=1930").to_pylist() == [date(1955, 1, 13), date(1999, 2, 1)]
    assert column(*cells, options="&years_from=2000").to_pylist() == [date(2055, 1, 13), date(2099, 2, 1)]


@pytest.mark.parametrize(
    ("text", "least"),
    [("0000-01-01", date(1, 1, 2)), ("0001-01-01T00:00+05:00", datetime(1, 1, 2, tzinfo=UTC))],
)
def test_a_time_before_pythons_first_still_has_an_extent(saved, text, least):
    assert open_reader(saved(f"at\n{text}\n")).extent("at") == (least, least)
