"""Splitting a delimited file into batches of text cells."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import dropwhile, islice

import pyarrow as pa
import pyarrow.csv

from lakegauge.errors import SourceError
from lakegauge.readers.locations import File
from lakegauge.readers.text.layout import Layout
from lakegauge.readers.text.syntax import LONGEST_ROW

_SAMPLE_CHARACTERS = 2**18
_BYTES_PER_COLUMN, _LARGEST_BATCH = 2**16, 2**26
_SLOW_BATCH_ROWS = 10_000


@contextmanager
def open_text(file: File, encoding: str) -> Iterator[io.TextIOWrapper]:
    with file.open() as stream:
        try:
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            yield io.TextIOWrapper(io.BufferedReader(stream), codec, newline="")
        except UnicodeError:
            raise _not_text(file, encoding) from None
        except csv.Error:
            raise _too_long(file) from None


def read_sample(file: File, encoding: str) -> str:
    with open_text(file, encoding) as text:
        sample = text.read(_SAMPLE_CHARACTERS) + text.readline(LONGEST_ROW)
    if len(sample) >= _SAMPLE_CHARACTERS + LONGEST_ROW:
        raise _too_long(file)
    if sample.count("\0") > len(sample) / 3:
        raise _not_text(file, encoding)
    return sample


def read_cells(file: File, encoding: str, layout: Layout) -> Iterator[pa.RecordBatch]:
    """The rows below the header. A cell is null only where its row ends early."""
    names = [str(position) for position in range(len(layout.header) + layout.spare_columns)]
    split = _split_in_python if layout.syntax.spaced else _split_in_arrow
    try:
        yield from split(file, encoding, layout, names)
    except pa.ArrowInvalid:
        # Arrow's own message quotes the row, and knows no line number.
        require_well_formed(file, encoding, layout)
        yield from _no_rows_or_too_long(file, encoding, layout)


def _no_rows_or_too_long(file: File, encoding: str, layout: Layout) -> tuple[()]:
    with open_text(file, encoding) as text:
        if any(line.strip() for line in islice(text, layout.lines_before_rows, None)):
            raise _too_long(file)
    return ()


def _split_in_arrow(file: File, encoding: str, layout: Layout, names: list[str]) -> Iterator[pa.RecordBatch]:
    syntax = layout.syntax
    reading = pyarrow.csv.ReadOptions(
        column_names=names, skip_rows=layout.lines_before_rows, block_size=LONGEST_ROW, encoding=encoding
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=syntax.delimiter,
        quote_char='"' if syntax.quoted else False,
        escape_char="\\" if syntax.backslashes else False,
        newlines_in_values=True,
        ignore_empty_lines=len(names) > 1 or not layout.tidy,
        pad_short_rows=True,
    )
    converting = pyarrow.csv.ConvertOptions(default_column_type=pa.string())
    try:
        with (
            file.open() as stream,
            closing(pyarrow.csv.open_csv(stream, reading, parsing, converting)) as rows,
        ):
            yield from _gathered(rows, min(len(names) * _BYTES_PER_COLUMN, _LARGEST_BATCH))
    except UnicodeError:
        raise _not_text(file, encoding) from None


def _gathered(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """A block of a wide file has few rows, and each column of a batch has a fixed cost."""
    held, total = [], 0
    for batch in batches:
        held.append(batch)
        total += batch.get_total_buffer_size()
        if total >= size:
            yield pa.concat_batches(held)
            held, total = [], 0
    if held:
        yield pa.concat_batches(held)


def _split_in_python(file: File, encoding: str, layout: Layout, names: list[str]) -> Iterator[pa.RecordBatch]:
    """Arrow takes a quote for a plain character once a space has come before it."""
    with open_text(file, encoding) as text:
        rows = filter(None, layout.syntax.reader(islice(text, layout.lines_before_rows, None)))
        while batch := list(islice(rows, _SLOW_BATCH_ROWS)):
            if max(map(len, batch)) > len(names):
                require_well_formed(file, encoding, layout)
            columns = zip(*(row + [None] * (len(names) - len(row)) for row in batch), strict=True)
            yield pa.record_batch([pa.array(cells, pa.string()) for cells in columns], names)


def quotes_are_text(file: File, encoding: str, layout: Layout) -> bool:
    """Whether cells that begin with a quote turn out not to be quoted, as in `"Dune" is a novel`."""
    marker = f'{layout.syntax.delimiter}"'
    with open_text(file, encoding) as text:
        lines = dropwhile(lambda line: marker not in line and not line.startswith('"'), text)
        try:
            deque(islice(layout.syntax.reader(lines, strict=True), _SLOW_BATCH_ROWS), maxlen=0)
        except csv.Error:
            return True
    return False


def require_well_formed(file: File, encoding: str, layout: Layout) -> None:
    """Name the first line that would shift cells or swallow rows. This is slow, so it runs on suspicion."""
    named = len(layout.header)
    with open_text(file, encoding) as text:
        rows = layout.syntax.reader(text, strict=True)
        while True:
            first = rows.line_num + 1
            where = f"{file.url}, line {first}"
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error as error:
                if rows.line_num == first and not re.search("end of data|limit", str(error)):
                    continue  # a stray quote that keeps to its own line
                raise SourceError(f'{where}: a quote is never closed. Close it, or write it as "".') from None
            is_long = len(cells) > named + layout.spare_columns or "".join(cells[named:]).strip()
            if is_long and first > layout.lines_before_rows:
                raise SourceError(
                    f"{where}: the row has {len(cells)} cells, and the header {named}. "
                    f"Quote the cells that hold {layout.syntax.delimiter!r}, or name the other columns."
                )


def _not_text(file: File, encoding: str) -> SourceError:
    return SourceError(
        f"{file.url} is not {encoding} text. Save it as UTF-8, or set its encoding, "
        f"as in '{file.url}?encoding=cp1252' (Excel's CSV) or encoding=utf-16 (its Unicode Text)."
    )


def _too_long(file: File) -> SourceError:
    return SourceError(f"{file.url} has a row of more than {LONGEST_ROW // 2**20} MiB, which is the limit.")
