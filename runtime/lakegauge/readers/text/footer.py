"""Find what people put below a table: notes, and a row of totals."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import takewhile

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.text.conversions import trimmed
from lakegauge.readers.text.numbers import Numbers

TAIL_ROWS = 50

_TOTAL = re.compile(r"(?i)\b(totals?|totale|totaal|sum|summe|gesamt|somme|suma|合计|合計|итого)\b")
_NOTE = re.compile(r"(?i)(\*+ |(sources?|notes?) ?: ).*")
_LONE_NOTE = re.compile(r"```|\x1a|\(.*\)|\S+( \S+){2,}")

Batches = Callable[[], Iterator[pa.RecordBatch]]


def find_footer(tail: pa.RecordBatch, whole: Batches) -> tuple[int, bool | None]:
    """How many of the last rows are notes, and whether a row of totals above them adds up. None if none."""
    rows = [list(row.values()) for row in reversed(tail.to_pylist())]
    notes = len(list(takewhile(_is_note, rows)))
    last = [(cell or "").strip() for cell in rows[notes]] if notes < len(rows) else []
    if len(last) < 2 or not _TOTAL.search(next(filter(None, last), "")):
        return notes, None
    return notes, any(_is_sum(cell, position, whole) for position, cell in enumerate(last) if cell)


def _is_note(row: list[str]) -> bool:
    """One cell, which either looks like a note or is a sentence on a line with no delimiter."""
    first, rest = (row[0] or "").strip(), row[1:]
    if not rest:
        return first in ("", "```")
    return not any(rest) and bool(_NOTE.fullmatch(first) or (rest[0] is None and _LONE_NOTE.fullmatch(first)))


def _is_sum(cell: str, position: int, whole: Batches) -> bool:
    for point in ".,":
        if (total := _sum(point, pa.array([cell]))) and not math.isnan(total):
            with_total = sum(_sum(point, batch.column(position)) for batch in whole())
            if math.isclose(with_total, 2 * total, rel_tol=1e-4):  # the rows may be rounded
                return True
    return False


def _sum(point: str, cells: pa.Array) -> float:
    """Of the cells that have digits and no letter. NaN unless they are all numbers."""
    spelling = Numbers(point)
    numbers = trimmed(cells.filter(pc.match_substring_regex(cells, r"^\PL*\d\PL*$")))
    if not len(numbers):
        return 0
    if not spelling.examine(numbers) or spelling.type is None:
        return math.nan
    return float(pc.sum(spelling.parse(numbers).cast(pa.float64(), safe=False)).as_py())
