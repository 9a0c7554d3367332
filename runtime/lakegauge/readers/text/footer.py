"""What people put below a table: notes, and a row of totals."""

import math
import re
from collections.abc import Callable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.text.numbers import Numbers
from lakegauge.readers.text.survey import NULL_WORDS, PLACEHOLDERS, nulled, trimmed

TAIL_ROWS = 50

_TOTAL = re.compile(
    r"(?i)(grand )?(totals?|totale|totaal|sum|summe|gesamt|somme|suma|合计|合計|итого)\b.{0,20}"
)
_NOTE = re.compile(r"(?i)(\*+ |(sources?|notes?) ?: ).*")
_LONE_NOTE = re.compile(r"```|\x1a|\(.*\)|\S+( \S+){2,}")

Batches = Callable[[], Iterator[pa.RecordBatch]]


def find_footer(tail: pa.RecordBatch, whole: Batches) -> tuple[int, list[str]]:
    """How many of a table's last rows are not data, and what to tell the user about them."""
    rows = [list(row.values()) for row in tail.to_pylist()]
    if tail.num_columns == 1:
        return _count_last(rows, lambda row: row[0] is None or row[0].strip() in ("", "```")), []
    length = _count_last(rows, _is_note)
    remarks = ["the notes below the table are left out"] if length else []
    last = [(cell or "").strip() for cell in rows[-length - 1]] if length < len(rows) else []
    if _TOTAL.fullmatch(next(filter(None, last), "")):
        if any(_is_sum(cell, position, whole) for position, cell in enumerate(last) if cell):
            return length + 1, [*remarks, "its last row holds totals, and is left out"]
        remarks.append("its last row is labelled as a total but does not add up, so it is read as data")
    return length, remarks


def _count_last(rows: list[list[str]], matches: Callable[[list[str]], bool]) -> int:
    return next((count for count, row in enumerate(reversed(rows)) if not matches(row)), len(rows))


def _is_note(row: list[str]) -> bool:
    """One cell, which either looks like a note or is a sentence on a line with no delimiter."""
    first, *rest = row
    if any(rest):
        return False
    return bool(_NOTE.fullmatch(first.strip()) or (rest[0] is None and _LONE_NOTE.fullmatch(first.strip())))


def _is_sum(cell: str, position: int, whole: Batches) -> bool:
    for spelling in (Numbers("."), Numbers(",")):
        if spelling.examine(pa.array([cell])) is not None:
            [total] = spelling.parse(pa.array([cell]), pa.float64()).to_pylist()
            with_total = sum(_sum(spelling, batch.column(position)) for batch in whole())
            if total and math.isclose(with_total, 2 * total, rel_tol=1e-4):
                return True
    return False


def _sum(spelling: Numbers, cells: pa.Array) -> float:
    values = nulled(trimmed(cells), (*NULL_WORDS, *PLACEHOLDERS))
    values = values.filter(pc.invert(pc.match_substring_regex(values, r"\pL\pL")))  # notes
    if not len(values):
        return 0
    return pc.sum(spelling.parse(values, pa.float64())).as_py() if spelling.examine(values) else math.nan
