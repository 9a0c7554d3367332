"""Which character sets a file's cells apart, and how they are quoted.

The sniffers of Python and DuckDB guess quoting and types at once, and are led astray by a title or one
ragged row. This only parses a sample in each plausible way, and keeps the most regular outcome.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

LONGEST_ROW = 4 * 2**20

_SAMPLE_ROWS = 500
_DELIMITERS = "\t;|,"  # on a tie, the first: a comma is the likeliest to be part of a value
_RARE_IN_TEXT = "\t|"  # so files with these often have no quoting, and quotes as plain characters


class Row(NamedTuple):
    cells: list[str]
    lines_before: int
    last_line: int


@dataclass(frozen=True)
class Syntax:
    delimiter: str
    quoted: bool = True
    spaced: bool = False
    """Whether spaces after a delimiter belong to it, so that a quote may follow them."""
    backslashes: bool = False
    may_be_unquoted: bool = False
    """Whether the sample leaves open if the file has any quoting at all."""

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_ROW))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            escapechar="\\" if self.backslashes else None,
            strict=strict,
        )

    def first_rows(self, sample: str, *, strict: bool = False) -> list[Row]:
        reader, rows = self.reader(io.StringIO(sample, newline=""), strict=strict), list[Row]()
        for cells in islice(reader, _SAMPLE_ROWS):
            rows.append(
                Row([cell.strip() for cell in cells], rows[-1].last_line if rows else 0, reader.line_num)
            )
        return rows


def find_syntax(sample: str, delimiter: str | None) -> Syntax:
    if delimiter:
        return _quoting(sample, delimiter)
    candidates = [_quoting(sample, mark) for mark in _DELIMITERS if mark in sample]
    scores = {syntax: _regularity(syntax, sample) for syntax in candidates}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return Syntax("\x1f")  # one column, in which any of the marks is plain text


def _quoting(sample: str, delimiter: str) -> Syntax:
    """The first way of quoting under which the sample is well formed."""
    if delimiter in _RARE_IN_TEXT and not re.search(rf'(?m)(^|{re.escape(delimiter)}) *"', sample):
        return Syntax(delimiter, may_be_unquoted=True)
    cells = (cell for row in Syntax(delimiter).first_rows(sample) for cell in row.cells)
    quotes_after_spaces = f'{delimiter} "' in sample and any(cell.startswith('"') for cell in cells)
    usual = Syntax(delimiter, spaced=delimiter == " " or quotes_after_spaces)
    candidates = [usual, replace(usual, backslashes=True)] if '\\"' in sample else [usual]
    for candidate in candidates:
        try:
            candidate.first_rows(sample, strict=True)
        except csv.Error as error:
            if "end of data" in str(error) and delimiter != "\t":
                return candidate  # the sample may end inside a quoted cell
        else:
            return candidate
    bare = Syntax(delimiter, quoted=False)
    return (
        bare
        if delimiter in _RARE_IN_TEXT and _regularity(bare, sample) >= _regularity(usual, sample)
        else usual
    )


def _regularity(syntax: Syntax, sample: str) -> float:
    """How well rows agree on a width of several cells. Zero if they are rather a single column."""
    rows = [row.cells for row in syntax.first_rows(sample) if any(row.cells)]
    rows = [cells for cells in rows if not cells[0].startswith("# ")] or rows
    widths = [len(cells) for cells in rows]
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0
    [(width, agreeing)] = split.most_common(1)
    if widths[0] == 1:
        table = rows[widths.index(width) :]
        is_decimal_commas = all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(cells)) for cells in rows[1:])
        is_ragged = agreeing < 2 or sum(len(cells) == 1 for cells in table) > agreeing / 2
        if is_ragged or is_decimal_commas or _is_named_column(*rows):
            return 0
    is_flawless = agreeing == len(widths)  # so the header agrees too, which marks within values never do
    return is_flawless + agreeing / len(widths) * (1 - 1 / (4 * width))


def _is_named_column(first: list[str], second: list[str], *rest: list[str]) -> bool:
    """Whether a lone first cell is a name above texts that hold the mark, and no title above a header."""
    values = {cell for cells in rest if cells != second for cell in cells if cell}
    if len(second) == 1 or any(cell[:1].isdigit() for cell in values):
        return False
    return bool(re.fullmatch(r"[a-z_]\w*", first[0]) or "://" in second[0] or values.intersection(second))
