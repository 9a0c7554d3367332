"""Find the delimiter and the header in a file's first rows, or refuse it where they could be misread."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import contains

from lakegauge.errors import SourceError
from lakegauge.readers.text.survey import NULL_WORDS, PLACEHOLDERS
from lakegauge.readers.text.syntax import NO_DELIMITER, Row, Syntax
from lakegauge.spec.sources import FileOptions

Cells = Sequence[str]

_DELIMITERS = "\t;|,"  # on a tie the first wins, since a comma is the likeliest to be part of a value
_KINDS = {
    "date": re.compile(r"\d{1,4}[-/.](\d\d?|[A-Za-z]{3})[-/.]\d{1,4}([ T].*)?"),
    "number": re.compile(r"(?i)[-+(]?[$€£]?((\d[\d.,]*|\.\d+)(e[-+]?\d+)?|nan|inf)\)?"),
    "boolean": re.compile(r"(?i)true|false"),
    # An e-mail address, a URL or a UUID, none of which names a column.
    "identifier": re.compile(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+|[\dA-Fa-f]{8}-[\dA-Fa-f-]{27}"),
}
_DIGITS = re.compile(r"\d+")
_UNUSUAL_SHARE = 1 / 20
_YEAR = re.compile(r"(18|19|20|21)\d\d")
_SENTENCE = re.compile(r"(\S+ ){2,}\S+[.!:]|\w+: .+")
_UNIT = re.compile(
    r"[(\[].{1,14}[)\]]|[^/]{0,8}[%‰°µ$€£¥²³][^/]{0,8}|[^\W\d]{1,5}/\w{1,5}|USD|EUR|GBP|CHF|JPY"
    r"|[kMGmch]?(m|g|s|[lL]|W|Wh|V|Hz|Pa|B)|min|lbs?|pcs|(?i:unit|count|year|day|hour|minute|second)s?"
)

# Each note has a place for its count over all files.
TO_KEEP = " To keep them, set tidy to false."
_TITLES = "Lines left out above the table: {:,}. If they are data, set skip_lines."
_UNITS = "Rows of units left out: {:,}." + TO_KEEP
_NO_HEADER = "Files read with no header, since they begin with data: {:,}. If not, set header to true."
_TWO_HEADERS = "Files with words above numbers in a second row: {:,}. If that is the header, set skip_lines."
_HEADER_RECURS = "Files whose header recurs among their values: {:,}. If it is a row, set header to false."


@dataclass(frozen=True)
class Layout:
    syntax: Syntax
    header: tuple[str, ...]
    """As typed, with an empty name for each column that has none."""
    lines_before_rows: int
    notes: Counter[str]
    spare_columns: int = 0
    """Cells beyond the header's last, which some rows have and which must be empty."""
    is_header_unlike_rows: bool = False
    """If so, a row that repeats the header is not data."""


def find_layout(sample: str, options: FileOptions, url: str) -> Layout | None:
    """None if there is nothing but blank lines."""
    if excel_hint := re.match(r'(?i)"?sep=(.)"?\1*(?=[\r\n])', sample):
        sample = sample[excel_hint.end() :]
    given = options.delimiter or (excel_hint[1] if excel_hint else None)
    syntax = _find_syntax(sample, NO_DELIMITER if given == "none" else given, options)
    if not (rows := _rows_from(options.skip_lines or 0, syntax, sample)):
        return None
    start = _table_start(rows, url) if options.skip_lines is None else 0
    first, below = rows[start], [row.cells for row in rows[start + 1 :]]
    if not (given or options.header is not None) and _is_prose(first.cells, below):
        raise SourceError(f"{url} looks like prose, not a table. If it is one, set its delimiter.")
    if (has_header := _is_header(first.cells, below) if options.header is None else options.header) is None:
        raise SourceError(
            f"{url}, line {first.lines_before + 1} could be the header or a row. Set header to true or false."
        )
    widest = max(map(len, [first.cells, *below]))
    notes = Counter({_TITLES: first.lines_before if start else 0})
    if not has_header:
        notes[_NO_HEADER] = options.header is None
        return Layout(syntax, ("",) * widest, first.lines_before, notes)
    notes[_UNITS] = units = options.tidy and bool(below) and _is_units(below[0], below[1:])
    is_typed, header = bool(_typed_columns(below)), tuple(first.cells)
    is_unlike_rows = is_typed or (len(header) > 1 and bool(_unusual_words(header, below)))
    if options.header is None:
        notes[_TWO_HEADERS] = is_typed and _heads_values(below[units:]) and below[units] != first.cells
        notes[_HEADER_RECURS] = not is_unlike_rows and any(_is_repeat(header, row) for row in below)
    return Layout(syntax, header, rows[start + units].last_line, notes, widest - len(header), is_unlike_rows)


def as_repeated(header: Cells) -> list[Cells]:
    """What each name can look like where files were joined end to end.

    The later file keeps its byte order mark, and a quote that follows the mark is read as text.
    """
    first, *others = header
    return [(first, f"\ufeff{first}", f'\ufeff"{first}"'), *((name,) for name in others)]


def _find_syntax(sample: str, delimiter: str | None, options: FileOptions) -> Syntax:
    if delimiter:
        return Syntax.of(sample, delimiter, options.quoting)
    syntaxes = [Syntax.of(sample, mark, options.quoting) for mark in _DELIMITERS if mark in sample]
    tables = {syntax: _rows_from(options.skip_lines or 0, syntax, sample) for syntax in syntaxes}
    best = max(tables, key=lambda syntax: _commonest_width(tables[syntax])[0], default=None)
    return (
        best
        if best and not _is_one_column(tables[best])
        else Syntax.of(sample, NO_DELIMITER, options.quoting)
    )


def _rows_from(line: int, syntax: Syntax, sample: str) -> list[Row]:
    return [row for row in syntax.first_rows(sample) if row.lines_before >= line]


def _commonest_width(rows: Sequence[Row]) -> tuple[int, int]:
    """How many rows share the commonest width of several cells, and that width."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1 and not _is_comment(row.cells))
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _is_one_column(rows: Sequence[Row]) -> bool:
    """Whether the mark that splits some of the rows is only a part of their values."""
    table = [row.cells for row in rows]
    split = [index for index, cells in enumerate(table) if len(cells) > 1]
    if not split or split[0] == 0:
        return not split
    has_decimal_commas = all(re.fullmatch(r"-?[\d.]+(,\d+)?", ",".join(cells)) for cells in table[1:])
    unsplit_below = len(table) - split[0] - len(split)
    return has_decimal_commas or (unsplit_below > len(split) and not _heads_values(table[split[0] :]))


def _table_start(rows: Sequence[Row], url: str) -> int:
    """The index of the first row that is no title or comment. A row is skipped only on evidence."""
    table = [row.cells for row in rows]
    _, width = _commonest_width(rows)
    is_apart = [False, *(below.lines_before > above.last_line for above, below in pairwise(rows)), False]
    start = _first_full_row(table, width)
    above = [cells for cells in table[:start] if not _is_comment(cells)]
    if above and _is_header(table[start], table[start + 1 :]):
        is_padded = all(len(cells) == width for cells in above)  # as a spreadsheet saves a title
        if is_padded or is_apart[start] or _heads_values(table[start:]):
            return start
    if above and not any(above[0][1:]) and _kind(above[0][0]) == "text":
        raise SourceError(
            f"{url}, line {rows[0].lines_before + 1} could be a title or the header. Set skip_lines to the "
            "number of lines above the table, or set delimiter to none if there is only one column."
        )
    start = table.index(above[0]) if above else start
    # An export's details come as a key and a value, so they look like the rows of a table of two columns.
    for at in range(start + 1, min(len(table), start + 30) if width == 2 else 0):
        if is_apart[at] and not is_apart[at + 1] and table[at] != table[start] and _heads_values(table[at:]):
            raise SourceError(
                f"{url} could have its header on line {rows[start].last_line} or {rows[at].last_line}. "
                "Set skip_lines to the number of lines above it."
            )
    return start


def _first_full_row(table: Sequence[Cells], width: int) -> int:
    """The first that fills over half of the columns in use, as a title does not."""
    last_filled = [max(at for at, cell in enumerate(row, 1) if cell) for row in table if len(row) >= width]
    [(used, _)] = Counter(reversed(last_filled)).most_common(1)
    for at, cells in enumerate(table):
        # A header may begin with `# `. Its first cell may be empty, as it is above an index from pandas.
        is_comment = _is_comment(cells) and (len(cells) != width or _heads_values(table[at + 1 :]))
        if not is_comment and len(cells) >= used and 1 + sum(map(bool, cells[1:])) > used / 2:
            return at
    return 0


def _is_comment(cells: Cells) -> bool:
    return cells[0].startswith(("# ", "```"))


def _is_prose(first: Cells, below: Sequence[Cells]) -> bool:
    if len(first) == 1:
        return bool(_SENTENCE.fullmatch(first[0])) and not _typed_columns(below)
    is_ragged = sum(len(cells) <= len(first) / 2 for cells in below) > max(len(below) / 2, 1)
    return is_ragged and not _typed_columns(below)


def _kind(cell: str) -> str | None:
    if cell in NULL_WORDS or cell in PLACEHOLDERS:
        return None
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(cell)), "text")


def _typed_columns(rows: Sequence[Cells]) -> dict[int, str]:
    """The positions at which most cells are of one kind other than text, with that kind."""
    seen = Counter((at, kind) for cells in rows[:50] for at, kind in enumerate(map(_kind, cells)) if kind)
    filled = Counter(at for at, _ in seen.elements())
    return {
        at: kind for (at, kind), count in sorted(seen.items()) if kind != "text" and count > 0.6 * filled[at]
    }


def _heads_values(table: Sequence[Cells]) -> bool:
    """Whether the first row is all words, with numbers or dates below some of them."""
    first, typed = table[0] if table else (), _typed_columns(table[1:])
    return all(_kind(name) in ("text", None) for name in first) and any(
        _kind(first[at]) for at in typed if at < len(first)
    )


def _is_header(cells: Cells, below: Sequence[Cells]) -> bool | None:
    """A header has words above the numbers and dates, and a row has more of them. None if that is unclear."""
    typed = {at: kind for at, kind in _typed_columns(below).items() if at < len(cells) and _kind(cells[at])}
    if not typed:
        unusual = _unusual_words(cells, below)
        recurring = _recurring_words(cells, below) - unusual
        return None if recurring and len(recurring) >= len(unusual) else True
    alike = [at for at, kind in typed.items() if _kind(cells[at]) == kind]
    names = [cells[at] for at in alike]
    under = [row[at] for row in below[:5] for at in alike if at < len(row)]
    are_years = all(map(_YEAR.fullmatch, names)) and not all(map(_YEAR.fullmatch, under))
    if not alike or (are_years and len(set(names)) == len(names)):
        return True
    counting = [str(number) for number in range(len(names) + 1)]
    are_numbered = len(names) > 2 and names in (counting[:-1], counting[1:])
    return False if len(alike) > len(typed) / 2 and not are_numbered else None


def _recurring_words(cells: Cells, below: Sequence[Cells]) -> set[int]:
    """The positions of the words that are also values of their own columns.

    A whole row that comes again does not count, since joined files repeat their header.
    """
    others = [row for row in below if len(cells) == 1 or not _is_repeat(cells, row)]
    return {at for at, word, values in _words_above(cells, others) if word in values}


def _unusual_words(cells: Cells, below: Sequence[Cells]) -> set[int]:
    """The positions of the words that would be among the rarest of their columns' values, as names are."""
    unusual = set()
    for at, word, values in _words_above(cells, below):
        values[word] += 1
        as_rare = sum(count for count in values.values() if count <= values[word])
        if as_rare <= _UNUSUAL_SHARE * values.total():
            unusual.add(at)
    return unusual


def _words_above(cells: Cells, below: Sequence[Cells]) -> Iterator[tuple[int, str, Counter[str]]]:
    """Each word's position, the word, and the values below it. All digits are alike, so `A-1` is `A-27`."""
    for at, cell in enumerate(cells):
        if _kind(cell) == "text":
            values = (row[at] for row in below if at < len(row) and row[at])
            yield at, _DIGITS.sub("0", cell), Counter(_DIGITS.sub("0", value) for value in values)


def _is_repeat(header: Cells, row: Cells) -> bool:
    return len(row) >= len(header) and all(map(contains, as_repeated(header), row))


def _is_units(cells: Cells, below: Sequence[Cells]) -> bool:
    """Units above the numbers, and nothing but blanks or brackets elsewhere. Other words are data."""
    typed = _typed_columns(below)
    words = {at: cell for at, cell in enumerate(cells) if _kind(cell)}
    fit = (
        _kind(it) == "text" and _UNIT.fullmatch(it) and (at in typed or it[0] in "([")
        for at, it in words.items()
    )
    return len(cells) > 1 and bool(words.keys() & typed.keys()) and all(fit)
