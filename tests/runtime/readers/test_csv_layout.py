"""A table gives the same rows however it was saved, or a message that names the cause."""

import csv
import io
import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lakegauge.errors import SourceError
from tests.runtime.readers.helpers import notes, read

HEADER, ANN, BOB, ZOE = (
    "id,name,pay,hired",
    '1,"Lee, Ann",1200.5,2020-01-31',
    "2,Bob,-80,2021-02-01",
    "3,Zoë,,2022-03-15",
)
CLEAN = f"{HEADER}\n{ANN}\n{BOB}\n{ZOE}\n"
TABLE = {
    "id": [1, 2, 3],
    "name": ["Lee, Ann", "Bob", "Zoë"],
    "pay": [1200.5, -80, None],
    "hired": [date(2020, 1, 31), date(2021, 2, 1), date(2022, 3, 15)],
}


def rewritten(**dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(csv.reader(CLEAN.splitlines()))
    return text.getvalue()


SAVED_AS = {
    "clean": CLEAN,
    "byte order mark": "\ufeff" + CLEAN,
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons and decimal commas": rewritten(delimiter=";").replace("1200.5", "1.200,5"),
    "tabs": rewritten(delimiter="\t"),
    "pipes": rewritten(delimiter="|"),
    "all quoted": rewritten(quoting=csv.QUOTE_ALL),
    "spaces before quotes": CLEAN.replace(",", ", ").replace(",  ", ", "),
    "Excel's hint": "sep=;\r\n" + rewritten(delimiter=";"),
    "a title": f"Staff, 2024\n\n{CLEAN}",
    "many empty rows first": ",,,\n" * 600 + CLEAN,
    "a padded title": f"Staff,,,\n,,,\n{CLEAN}",
    "export details": f"Exported,2024-01-01\nRows,3\n{CLEAN}",
    "comments": f"# by: a, b, c, d\n{HEADER}\n{ANN}\n# checked\n{BOB}\n{ZOE}\n",
    "headings over groups": f"Who,,What,\n{CLEAN}",
    "units": f"{HEADER}\n,,EUR,\n{ANN}\n{BOB}\n{ZOE}\n",
    "empty rows": f"\n{HEADER}\n\n{ANN}\n,,,\n  \n{BOB}\n{ZOE}\n,,,\n\n",
    "a delimiter after each row": CLEAN.replace("\n", ",\n"),
    "a delimiter after the data rows": f"{HEADER}\n{ANN},\n{BOB},\n{ZOE},\n",
    "the header again": f"{HEADER}\n{ANN}\n\n{HEADER}\n{BOB}\n{ZOE}\n",
    "totals and a note": f"{CLEAN}Total,,1120.5,\n\nSource: payroll,,,\n",
    "a count of rows": f"{CLEAN}(3 rows)\n",
    "a code fence": f"```csv\n{CLEAN}```\n",
    "accents apart": CLEAN.replace("ë", "e\u0308").replace("Lee, ", "Lee,\u00a0"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_the_same_table_however_it_is_saved(saved, way):
    assert read(saved(SAVED_AS[way])).to_pydict() == TABLE


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("a,a,,A\n1,2,3,4\n", {"a": [1], "a_2": [2], "column_3": [3], "A": [4]}),
        (",x\n0,a\n1,b\n", {"column_1": [0, 1], "x": ["a", "b"]}),
        ("Ann,31\nBob,42\n", {"column_1": ["Ann", "Bob"], "column_2": [31, 42]}),
        ("Ann,true\nBob,false\n", {"column_1": ["Ann", "Bob"], "column_2": [True, False]}),
        ("land,2019,2020\nPeru,5,6\n", {"land": ["Peru"], "2019": [5], "2020": [6]}),
        ("# id,name\nx,y\nz,w\n", {"# id": ["x", "z"], "name": ["y", "w"]}),
        ("a,b,c\n1,2\n3,4,5\n", {"a": [1, 3], "b": [2, 4], "c": [None, 5]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b", {"a": [], "b": []}),
        ("n\n1\n\n3\n\n", {"n": [1, None, 3]}),
        ("n\n1,5\n2,25\n", {"n": [1.5, 2.25]}),
        ("name\nLee, Ann\nBob\nCy\n", {"name": ["Lee, Ann", "Bob", "Cy"]}),
        ('a,b\n"say \\"hi\\", ok",1\n', {"a": ['say "hi", ok'], "b": [1]}),
        ('a,b\n5" disk,C:\\\n', {"a": ['5" disk'], "b": ["C:\\"]}),
        ('a\tb\n"Dune" II\t1\nEmma\t2\n', {"a": ['"Dune" II', "Emma"], "b": [1, 2]}),
        ("My staff\n\nname;city\nAnn;Rome\n", {"name": ["Ann"], "city": ["Rome"]}),
        ("k,v\na,1\nb,2\nAccount Total,3\n", {"k": ["a", "b"], "v": [1, 2]}),
    ],
)
def test_unusual_shapes(saved, text, columns):
    assert read(saved(text)).to_pydict() == columns


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        pytest.param("firm,wells\nShell,5\nEni,7\nTotal,9\n", 3, id="a firm named Total"),
        pytest.param("A,B\nA,B\nB,A\n", 2, id="values like the names"),
        pytest.param("x,y\nNaN,NaN\n1,2\n3,4\n", 3, id="not units"),
        pytest.param("x,y\nbad,worse\n1,2\n3,4\n", 3, id="words that are no units"),
        pytest.param("x,y\n,oops\nb,2\nc,4\n", 3, id="a word that is no unit"),
        pytest.param("k,v\nAnn,\nBob,oops\nCy,3\nDi,4\nEd,5\n", 5, id="words below a sparse row"),
        pytest.param("k,j,v\nAnn,a,1\n\nBob,b,oops\nCy,c,3\nDi,d,4\n", 4, id="words below a blank line"),
        pytest.param("k,v\n\nBob,oops\n\nCy,3\n\nDi,4\n\nEd,5\n", 4, id="words in a double-spaced file"),
        pytest.param("k,v\n" + "a;b;c;d,1\n" * 600, 600, id="another delimiter within each row"),
        pytest.param("k,v\n# x,1\nBob,oops\nCy,3\nDi,4\n", 4, id="words below a hash"),
        pytest.param("k,v\na,1\n(none),\n", 2, id="not a note"),
        pytest.param("1,,,\n2,5,6,7\n3,5,6,7\n", 3, id="not a title"),
        pytest.param("id,n,m\n1,2,\n2,3,4\n\nx,y,z\n4,5,6\n5,6,7\n6,7,8\n", 6, id="not a header"),
    ],
)
def test_data_is_not_taken_for_decoration(saved, text, rows):
    assert len(read(saved(text))) == rows


def test_what_is_tidied_is_counted_over_all_files_without_a_value(saved, tmp_path):
    for name in ("a.csv", "b.csv"):
        saved(f"Secret title\n{CLEAN},,,\n{HEADER}\n4, Secret ,#REF!\nTotal,,1120.5,\nSource: Secret\n", name)
    said = notes(tmp_path)
    counted = (
        "above the table",
        "Empty rows left out",
        "headers left out",
        "totals left out",
        "spaces",
        "'pay'",
    )
    for what in (*counted, "below the table", "filled with nulls"):
        assert f"{what}: 2." in said
    assert "Secret" not in said
    assert notes(saved(CLEAN)) == ""


def test_a_second_row_of_words_is_kept_and_pointed_out(saved):
    path = saved("Details,Values\ncity,people\nRome,5\nOslo,7\n")
    assert len(read(path)) == 3
    assert "If that is the header, set skip_lines" in notes(path)


@pytest.mark.parametrize(
    ("text", "option", "names", "rows"),
    [
        ("genres\nDrama\nDrama|Crime\nAction|Comedy\n", "delimiter=none", ["genres"], 3),
        ("My staff\nname;city\nAnn;Rome\n", "skip_lines=1", ["name", "city"], 1),
        ("Orders for March\nid,date,amount\n", "skip_lines=1", ["id", "date", "amount"], 0),
        ("Orders\nMarch\nAll shops\nid,amount\n", "skip_lines=3", ["id", "amount"], 0),
        ("Report,Sales\nYear,2024\n\nid,n\n1,2\n3,4\n", "skip_lines=3", ["id", "n"], 2),
        ("22Y|400\n15|1500\n16|300\n", "header=false", ["column_1", "column_2"], 3),
        ("Ann,Rome\nBob,Oslo\nCy,Rome\n", "header=false", ["column_1", "column_2"], 3),
        ("Ann,,Rome\nBob,5,Rome\n", "header=false", ["column_1", "column_2", "column_3"], 2),
        ("red\nblue\nred\n", "header=false", ["column_1"], 3),
        ("SKU-9,Lamp\nSKU-10,Desk\n", "header=false", ["column_1", "column_2"], 2),
        ("name,type\nname,text\nage,whole\n", "header=true", ["name", "type"], 2),
        ('a\tb\n"Dune\t1\nEmma\t2\n', "quoting=none", ["a", "b"], 2),
        (
            "The export failed, sorry.\nTry again.\nOr call us.\n",
            "delimiter=none",
            ["The export failed, sorry."],
            2,
        ),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_option_that_reads_it(saved, text, option, names, rows):
    with pytest.raises(SourceError, match=option.partition("=")[0]):
        read(path := saved(text))
    table = read(f"{path}?{option}")
    assert (table.column_names, len(table)) == (names, rows)


TICKETS = "".join(f"T-{number},{('open', 'closed')[number % 2]}\n" for number in range(60))


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        (f"ticket,status\n{TICKETS}T-60,status\n", ["ticket", "status"], 61),
        ("status\n" + "open\nclosed\n" * 30 + "status\n", ["status"], 61),
        ("kind,state,v1\n" + "api,open,v2\nweb,closed,v3\n" * 15, ["kind", "state", "v1"], 30),
    ],
)
def test_a_name_may_also_be_a_value_if_the_header_stands_out(saved, text, names, rows):
    table = read(saved(text))
    assert (table.column_names, len(table)) == (names, rows)


@pytest.mark.parametrize("first", ["T-99,open", "T-99,lost", "Aachen,open"])
def test_one_rare_value_does_not_make_a_row_the_header(saved, first):
    with pytest.raises(SourceError, match="Set header"):
        read(saved(f"{first}\n{TICKETS}"))


@pytest.mark.parametrize("header", ["ticket,status\n", "\ufeffticket,status\n", '\ufeff"ticket","status"\n'])
@pytest.mark.parametrize(("rows", "values"), [(TICKETS, {"open", "closed"}), ("a,1\nb,2\n", {1, 2})])
def test_exports_joined_end_to_end_have_one_header(saved, header, rows, values):
    table = read(saved((header + rows) * 2))
    assert (len(table), set(table["status"].to_pylist())) == (2 * rows.count("\n"), values)


def test_a_header_that_may_be_a_row_is_pointed_out(saved):
    assert "set header to false" in notes(saved("Ann,Rome\nBob,Oslo\nAnn,Rome\n"))
    assert "set header to true" in notes(saved("C1|80031|22Y|400\nC1|79031|15|1500\nC2|79032|15|300\n"))


def test_decimal_commas_do_not_outvote_semicolons(saved):
    assert read(saved("1,5;2,5\n3,5;4,5\n")).to_pydict() == {"column_1": [1.5, 3.5], "column_2": [2.5, 4.5]}


def test_a_late_short_row_of_a_wide_file_loses_and_repeats_no_row(saved):
    rest = "," + "x" * 1_000
    rows = "".join(f"{number}{rest * 64}\n\n" for number in range(600))  # more than one batch
    table = read(saved(",".join(f"c{at}" for at in range(65)) + f"\n{rows}600,x\n"))
    assert (table["c0"].to_pylist(), table["c64"].null_count) == (list(range(601)), 1)


def test_every_row_can_be_kept(saved):
    path = saved("k,v\n,kg\na,1\n,\n\nk,v\nTotal,1\nNote: x,\n")
    assert read(f"{path}?tidy=false")["k"].to_pylist() == [None, "a", None, "k", "Total", "Note: x"]


def test_options_overrule_what_is_worked_out(saved):
    path = saved("x y\n7  8\n1 2\n")
    assert read(f"{path}?delimiter=%20&skip_lines=1&header=true").to_pydict() == {"7": [1], "8": [2]}


FILLER = "id,note\n" + "1,x\n" * 70_000  # beyond the sample


@pytest.mark.parametrize(
    ("content", "message"),
    [
        pytest.param("a,b\n1,2\n3,private,4\n", "line 3: the row has 3 cells", id="a cell too many"),
        pytest.param("a,b\n1,2,private\n3,4,x\n", "line 2: the row has 3 cells", id="a name too few"),
        pytest.param(f"{FILLER}2,private,y\n", "line 70002: the row has 3 cells", id="a late cell too many"),
        pytest.param('a,b\n1,"private\n2,y\n3,z\n', "line 2: a quote is never closed", id="an open quote"),
        pytest.param(f'{FILLER}2,"private\n3,"y"\n', "line 70002: a quote is never", id="a late open quote"),
        pytest.param("a\nprivaté\n".encode("cp1252"), r"not utf-8.*\?encoding=cp1252", id="Latin"),
        pytest.param(f"{FILLER}2,privaté\n".encode("cp1252"), "not utf-8", id="late Latin"),
        pytest.param(CLEAN.encode("utf-16-le"), "encoding=utf-16", id="UTF-16"),
        pytest.param(b"PK\x03\x04private", "spreadsheet", id="a workbook"),
        pytest.param("a\n" + "x" * 9 * 2**20, "more than 4 MiB", id="an endless row"),
        pytest.param(
            'a,"private\n1,2\n', "line 1: a quote is never closed", id="an open quote in the header"
        ),
        pytest.param("", "is empty", id="nothing"),
        pytest.param("\n \n", "is empty", id="blank"),
    ],
)
def test_what_cannot_be_read_is_refused_by_its_cause(saved, content, message):
    with pytest.raises(SourceError, match=message) as raised:
        read(saved(content))
    assert "privat" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_named_encoding_is_read(saved, encoding):
    assert read(f"{saved(CLEAN.encode(encoding))}?encoding={encoding}").to_pydict() == TABLE


CELL = st.text(st.sampled_from('ab ,;\t|"\n\\é#'), max_size=6)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_whatever_pythons_writer_wrote_is_read_back(tmp_path_factory, cells, delimiter):
    rows = [[str(number), *pair] for number, pair in enumerate(cells, 10)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([["id", "left", "right"], *rows])
    assert [list(row.values()) for row in read(f"{path}?as_text=true").to_pylist()] == rows


def test_the_csv_spectrum(reference_data):
    paths = sorted(reference_data.glob("csv-spectrum/*.csv"))
    found = [read(f"{path}?as_text=true").to_pylist() for path in paths]
    assert len(found) == 11
    assert found == [json.loads(path.with_suffix(".json").read_bytes()) for path in paths]


def test_everyday_files(reference_data):
    names = ("penguins-raw", "planes", "airports")
    penguins, planes, airports = (read(reference_data / f"messy/{name}.csv") for name in names)
    assert [table.shape for table in (penguins, planes, airports)] == [(344, 17), (3322, 9), (3376, 7)]
    assert [penguins[name].null_count for name in ("Sex", "Comments", "Body Mass (g)")] == [11, 290, 2]
    assert (planes["speed"].type, planes["speed"].null_count, planes["year"].null_count) == (
        "int64",
        3299,
        70,
    )
    assert {"0E0", "0E8"} <= set(airports["iata"].to_pylist())


@pytest.mark.parametrize(
    "cell", ["user{}@example.com", "https://example.com/{}", "123e4567-e89b-12d3-a456-42661417400{}"]
)
@pytest.mark.parametrize("header", ["", "name,contact\n"])
def test_identifiers_tell_a_first_row_from_a_header(saved, cell, header):
    rows = "".join(f"{name},{cell.format(at)}\n" for at, name in enumerate(["Ann", "Bob", "Zoë"]))

    assert read(saved(header + rows)).column(0).to_pylist() == ["Ann", "Bob", "Zoë"]
