"""Where the table is in a delimited file, judged by its first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from lakegauge.readers.text.survey import NULL_WORDS, PLACEHOLDERS
from lakegauge.readers.text.syntax import Row, Syntax, find_syntax
from lakegauge.spec.sources import FileOptions

Cells = Sequence[str]

_LONGEST_PREAMBLE = 30
_NUMBER = re.compile(r"(?i)[-+(]?[$€£]?((\d[\d.,]*|\.\d+)(e[-+]?\d+)?|nan|inf)\)?")
_DATE = re.compile(r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{1,4}([ T].*)?")
_UNIT = re.compile(
    r"[(\[].{1,14}[)\]]|:?-{3,}:?|[^/]{0,8}[%‰°µ$€£¥²³][^/]{0,8}|[^\W\d]{1,5}/\w{1,5}"
    r"|[kMGmcn]?(m[23]?|g|s|[lL]|W|Wh|V|A|Hz|Pa|J|N|B|bar|mol)|hPa|[CFKthd]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD"
    r"|(?i:ppm|rpm|mph|psi|ft|lbs?|oz|pcs|min|sec|(unit|count|year|month|day|hour|minute|second|degree)s?)"
)


@dataclass(frozen=True)
class Layout:
    syntax: Syntax
    header: tuple[str, ...]
    """As typed, with an empty name for each column that has none."""
    lines_before_rows: int
    tidy: bool
    spare_columns: int = 0
    """Cells beyond the header's last, which some rows have and which must be empty."""
    header_is_unlike_data: bool = False
    remarks: tuple[str, ...] = ()


def find_layout(sample: str, options: FileOptions) -> Layout | None:
    """None if there is nothing but blank lines."""
    if excel_hint := re.match(r'(?i)"?sep=(.)"?\1*(?=[\r\n])', sample):
        sample = sample[excel_hint.end() :]
    syntax = find_syntax(sample, options.delimiter or (excel_hint[1] if excel_hint else None))
    rows = [row for row in syntax.first_rows(sample) if any(row.cells)]
    if not rows:
        return None
    start = _table_start(rows) if options.skip_lines is None else _row_after(options.skip_lines, rows)
    first, below = rows[start], [row.cells for row in rows[start + 1 :]]
    widest = max(len(cells) for cells in [first.cells, *below])
    remarks = []
    if start and options.skip_lines is None:
        remarks.append(f"the table begins on line {first.lines_before + 1}. If not, set skip_lines")
    if not (_is_header(first.cells, below) if options.header is None else options.header):
        if options.header is None:
            remarks.append(
                "its first row looks like data, so columns are numbered. If not, set header to true"
            )
        return Layout(syntax, ("",) * widest, first.lines_before, options.tidy, remarks=tuple(remarks))
    header, last_line = tuple(first.cells), first.last_line
    if len(below) > 1 and all(len(cells) == len(header) + 1 for cells in below) and _has_row_names(below):
        header = ("", *header)
    if below and options.tidy and _is_units(below[0], below[1:]):
        last_line = rows[start + 1].last_line
        remarks.append(f"line {last_line} holds units, and is left out. If not, set tidy to false")
    elif below and options.skip_lines is None and _heads_values(below, 0):
        remarks.append(
            f"line {rows[start + 1].last_line} has words above numbers, and is read as data. "
            "If it is the header, set skip_lines. If it holds units, put them in brackets"
        )
    unlike_data = any(_kind(header[at]) == "text" for at in _typed_columns(below) if at < len(header))
    spare = max(widest - len(header), 0)
    return Layout(syntax, header, last_line, options.tidy, spare, unlike_data, tuple(remarks))


def _row_after(lines: int, rows: Sequence[Row]) -> int:
    return next((index for index, row in enumerate(rows) if row.lines_before >= lines), len(rows) - 1)


def _table_start(rows: Sequence[Row]) -> int:
    """The first row that is no title, comment or heading over groups of columns."""
    table = [row.cells for row in rows]
    [(width, _)] = Counter(map(len, reversed(table))).most_common(1)
    [(reach, _)] = Counter(map(_reach, reversed(table))).most_common(1)
    is_full = [_filled(cells) > reach / 2 and not _is_comment(cells, width) for cells in table]
    start = is_full.index(True) if any(is_full) else 0
    # Export details come as a key and a value, so two cells alone do not show a header.
    is_headed = width > 2 and _filled(table[start]) == width and _heads_values(table, start)
    for index in range(start + 1, min(start + _LONGEST_PREAMBLE, len(rows) - 1)):
        if width > 2 and len(table[index]) == width == len(table[start]) and _is_data(table, start, index):
            break
        above, row, below = rows[index - 1 : index + 2]
        stands_out = (
            (not is_headed and _are_apart(above, row) and not _are_apart(row, below))
            or _filled(row.cells) > max(map(_filled, table[start:index]))
            or all(cells[0].startswith(("# ", "```")) for cells in table[start:index])
        )
        if stands_out and is_full[index] and table[index] != table[start] and _heads_values(table, index):
            return index
    if start and not _is_header(table[start], table[start + 1 :]):
        # What came before is then no title, but a header with gaps or the first rows of data.
        return next((index for index in range(start) if len(table[index]) == width > 1), start)
    return start


def _are_apart(above: Row, below: Row) -> bool:
    return below.lines_before > above.last_line


def _is_data(table: Sequence[Cells], header: int, index: int) -> bool:
    """Whether a row has several numbers or dates below words."""
    pairs = zip(table[header], table[index], strict=True)
    return sum(_kind(name) == "text" and _kind(cell) in ("number", "date") for name, cell in pairs) > 1


def _is_comment(cells: Cells, width: int) -> bool:
    return cells[0].startswith(("#", "```")) and (len(cells) != width or width == 1 != len(cells[0].split()))


def _reach(cells: Cells) -> int:
    return max(position for position, cell in enumerate(cells, 1) if cell)


def _filled(cells: Cells) -> int:
    """An empty first cell counts, since pandas and R leave it above their index."""
    return 1 + sum(map(bool, cells[1:]))


def _kind(cell: str) -> str | None:
    if cell in NULL_WORDS or cell in PLACEHOLDERS:
        return None
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else "text"


def _typed_columns(rows: Sequence[Cells]) -> dict[int, str]:
    """The columns in which most cells are numbers, or dates."""
    seen: dict[int, Counter[str]] = {}
    for cells in rows[:50]:
        for position, kind in enumerate(map(_kind, cells)):
            if kind is not None:
                seen.setdefault(position, Counter())[kind] += 1
    leading = {position: (*kinds.most_common(1)[0], kinds.total()) for position, kinds in seen.items()}
    return {
        at: kind for at, (kind, count, total) in leading.items() if kind != "text" and count > 0.6 * total
    }


def _heads_values(table: Sequence[Cells], index: int) -> bool:
    """Whether a row is all different words, with numbers or dates below some of them."""
    names = [cell for cell in table[index] if cell]
    are_names = len(set(names)) == len(names) and all(_kind(name) == "text" for name in names)
    typed = _typed_columns(table[index + 1 :])
    return are_names and any(table[index][at] for at in typed if at < len(table[index]))


def _is_header(cells: Cells, below: Sequence[Cells]) -> bool:
    """A first row is data only if it has numbers or dates wherever the rows below do."""
    typed = {at: kind for at, kind in _typed_columns(below).items() if at < len(cells) and _kind(cells[at])}
    if not typed or any(_kind(cells[at]) != kind for at, kind in typed.items()):
        return True
    if not all(re.fullmatch("[0-9]{1,4}", cells[at]) for at in typed):
        return False
    numbers = [int(cells[at]) for at in typed]
    are_years = all(_is_year(cells[at]) for at in typed) and len(set(numbers)) == len(numbers)
    if are_years and not all(_is_year(row[at]) for row in below[:5] for at in typed if at < len(row)):
        return True
    # Numbered columns, as pandas writes them or as a table by month has them.
    counts_up = len(numbers) > 1 and all(b == a + 1 for a, b in pairwise(numbers))
    return counts_up and (numbers[0] == 0 or (numbers[0] == 1 and len(cells) > len(numbers) > 2))


def _is_year(cell: str) -> bool:
    return bool(re.fullmatch("(18|19|20|21)[0-9][0-9]", cell))


def _has_row_names(rows: Sequence[Cells]) -> bool:
    """R starts each row with a name of its own, and writes no header above those."""
    return len({cells[0] for cells in rows}) == len(rows) and all(cells[-1] for cells in rows)


def _is_units(cells: Cells, below: Sequence[Cells]) -> bool:
    """Units above the numbers, and nothing but blanks or brackets elsewhere. Other words are data."""
    typed = _typed_columns(below)
    words = {position: cell for position, cell in enumerate(cells) if _kind(cell)}
    return (
        bool(words.keys() & typed.keys())
        and all(_kind(word) == "text" and _UNIT.fullmatch(word) for word in words.values())
        and all(position in typed or word[0] in "([" for position, word in words.items())
        and len(cells) > 1
    )
