"""Where the table is in a delimited file, and how its cells are set apart, judged by its first rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any, NamedTuple

from lakegauge.readers.text.survey import NULL_WORDS, PLACEHOLDERS
from lakegauge.spec.sources import FileOptions

_SAMPLE_ROWS = 500
_DELIMITERS = "\t;|,"  # on a tie, the first: a comma is the likeliest to be part of a value
_NUMBER = re.compile(r"[-+(]?[$€£]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?\)?")
_DATE = re.compile(r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{1,4}([ T].*)?")


@dataclass(frozen=True)
class Syntax:
    delimiter: str
    quoted: bool = True
    spaced: bool = False
    """Whether a space stands between a delimiter and a quote."""
    backslashes: bool = False

    def reader(self, lines: Iterator[str], *, strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2**24))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            escapechar="\\" if self.backslashes else None,
            strict=strict,
        )


@dataclass(frozen=True)
class Layout:
    syntax: Syntax
    header: tuple[str, ...]
    """As typed, with an empty name for each column that has none."""
    lines_before_rows: int
    spare_columns: int = 0
    """Cells beyond the header's last, which some rows have and which must be empty."""
    remarks: tuple[str, ...] = ()


class _Row(NamedTuple):
    cells: list[str]
    lines_before: int
    last_line: int


def find_layout(sample: str, options: FileOptions) -> Layout | None:
    """None if there is nothing but blank lines."""
    hint = re.match(r'"?sep=(.)"?\1*(?=[\r\n])', sample, re.IGNORECASE)
    if hint:
        sample = sample[hint.end() :]
    syntax = _syntax(sample, options.delimiter or (hint and hint[1]) or None)
    rows = [row for row in _rows(sample, syntax) if any(row.cells)]
    if not rows:
        return None
    start = _table_start(rows)
    first, below = rows[start], [row.cells for row in rows[start + 1 :]]
    widest = max(map(len, [first.cells, *below]))
    remarks = [f"the {first.lines_before} lines above the table are left out"] if start else []
    if not (_is_header(first.cells, below) if options.header is None else options.header):
        if options.header is None:
            remarks.append(
                "its first row looks like data, so columns are numbered. If not, set header to true"
            )
        return Layout(syntax, ("",) * widest, first.lines_before, remarks=tuple(remarks))
    header, last_line = tuple(first.cells), first.last_line
    if len(below) > 1 and all(len(cells) == len(header) + 1 and cells[-1] for cells in below):
        header = ("", *header)  # R writes no name above its row names
    if below and _is_units(below[0], below[1:]):
        last_line = rows[start + 1].last_line
        remarks.append(f"line {last_line} holds units, and is left out")
    return Layout(syntax, header, last_line, max(widest - len(header), 0), tuple(remarks))


def _rows(sample: str, syntax: Syntax, *, strict: bool = False) -> list[_Row]:
    reader, rows = syntax.reader(io.StringIO(sample, newline=""), strict=strict), list[_Row]()
    for cells in islice(reader, _SAMPLE_ROWS):
        rows.append(
            _Row([cell.strip() for cell in cells], rows[-1].last_line if rows else 0, reader.line_num)
        )
    return rows


def _syntax(sample: str, delimiter: str | None) -> Syntax:
    candidates = [_quoting(sample, mark) for mark in delimiter or _DELIMITERS if delimiter or mark in sample]
    scores = {syntax: _regularity(_rows(sample, syntax)) for syntax in candidates}
    return max(scores, key=scores.__getitem__) if delimiter or any(scores.values()) else _one_column(sample)


def _one_column(sample: str) -> Syntax:
    return Syntax(next((mark for mark in _DELIMITERS if mark not in sample), "\x1f"))


def _quoting(sample: str, delimiter: str) -> Syntax:
    """The first way of quoting under which the sample is well formed."""
    cells = (cell for row in _rows(sample, Syntax(delimiter)) for cell in row.cells)
    spaced = f'{delimiter} "' in sample and any(cell.startswith('"') for cell in cells)
    usual = Syntax(delimiter, spaced=spaced)
    candidates = [usual, replace(usual, backslashes=True)] if '\\"' in sample else [usual]
    for candidate in candidates:
        try:
            _rows(sample, candidate, strict=True)
        except csv.Error as error:
            if "end of data" in str(error) and delimiter != "\t":
                return candidate  # the sample may end inside a quoted cell
        else:
            return candidate
    # Tab-separated files often have no quoting at all, and quotes as plain characters.
    bare = Syntax(delimiter, quoted=False)
    is_bare = delimiter != "," and _regularity(_rows(sample, bare)) >= _regularity(_rows(sample, usual))
    return bare if is_bare else candidates[0]


def _regularity(rows: Sequence[_Row]) -> float:
    """How well rows agree on a width of several cells. Zero if they are rather a single column."""
    widths = [len(row.cells) for row in rows if any(row.cells)]
    split = Counter(width for width in widths if width > 1)
    if not split:
        return 0
    [(width, agreeing)] = split.most_common(1)
    if widths[0] == 1 and (agreeing < 2 or widths[widths.index(width) :].count(1) > agreeing / 2):
        return 0
    # A lone name above 1,5 and 2,5 heads a column of decimal commas.
    below = [row.cells for row in rows if any(row.cells)][1:]
    if (
        widths[0] == 1
        and width == 2
        and all(re.fullmatch(r"-?\d+", cell) for cells in below for cell in cells)
    ):
        return 0
    return agreeing / len(widths) * (1 - 1 / (4 * width))


def _table_start(rows: Sequence[_Row]) -> int:
    """The first row that is no title, comment or heading of a group of columns."""
    [(width, _)] = Counter(_reach(row.cells) for row in reversed(rows)).most_common(1)
    width = max(width, _reach(rows[0].cells) if len(rows) <= 2 else 0)
    is_full = [_filled(row.cells) > width / 2 and not row.cells[0].startswith("# ") for row in rows]
    # A header may begin with a hash too, if nothing else heads the table.
    start = is_full.index(True) if any(is_full) else 0
    for index in range(start + 1, min(start + 20, len(rows) - 1)):
        row, above = rows[index], rows[index - 1]
        set_apart = row.lines_before > above.last_line or _filled(row.cells) > _filled(above.cells)
        if (
            set_apart
            and is_full[index]
            and _heads_typed_columns(row.cells, [r.cells for r in rows[index + 1 :]])
        ):
            return index
    below = [row.cells for row in rows[start + 1 :]]
    if start and not _is_header(rows[start].cells, below):
        # Sparse first rows of data, or a header with gaps, rather than a title.
        return next((i for i in range(start) if _filled(rows[i].cells) > 1), start - (width == 1))
    return start


def _reach(cells: Sequence[str]) -> int:
    return max(position for position, cell in enumerate(cells, 1) if cell)


def _filled(cells: Sequence[str]) -> int:
    """An empty first cell counts, since pandas and R leave it above their index."""
    return 1 + sum(map(bool, cells[1:]))


def _kind(cell: str) -> str | None:
    if cell in NULL_WORDS or cell in PLACEHOLDERS:
        return None
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "text"


def _typed_columns(rows: Sequence[Sequence[str]]) -> dict[int, str]:
    """The columns in which nearly all cells are numbers, or dates."""
    seen: dict[int, Counter[str]] = {}
    for cells in rows[:50]:
        for position, kind in enumerate(map(_kind, cells)):
            if kind is not None:
                seen.setdefault(position, Counter())[kind] += 1
    leading = {position: (*kinds.most_common(1)[0], kinds.total()) for position, kinds in seen.items()}
    return {
        at: kind for at, (kind, count, total) in leading.items() if kind != "text" and count > 0.6 * total
    }


def _heads_typed_columns(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    typed = _typed_columns(below)
    return bool(typed) and all(_kind(cell) == "text" for cell in cells[1 : max(typed) + 1] or cells[:1])


def _is_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A first row is data only if it has numbers or dates wherever the rows below do."""
    typed = {at: kind for at, kind in _typed_columns(below).items() if at < len(cells) and _kind(cells[at])}
    if not typed or any(_kind(cells[at]) != kind for at, kind in typed.items()):
        return True
    if not all(cells[at].isdecimal() for at in typed) or len(typed) < 2:
        return False
    numbers = [int(cells[at][:9]) for at in typed]
    are_years = numbers[0] >= 1800 and numbers[-1] <= 2200 and all(a < b for a, b in pairwise(numbers))
    return are_years or numbers == list(range(len(cells)))


def _is_units(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Short words above the numbers, and nothing but blanks or brackets elsewhere."""
    typed = _typed_columns(below)
    words = {position: cell for position, cell in enumerate(cells) if _kind(cell)}
    return (
        bool(words.keys() & typed.keys())
        and all(_kind(word) == "text" and len(word) <= 16 for word in words.values())
        and all(position in typed or word[0] in "([" for position, word in words.items())
        and (len(cells) > len(typed) or len(typed) > 1)
    )
