"""Split a delimited file into batches of text cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from typing import TextIO

import pyarrow as pa
import pyarrow.csv

from lakegauge.errors import SourceError
from lakegauge.readers.locations import File
from lakegauge.readers.scan import joined
from lakegauge.readers.text.layout import Layout
from lakegauge.readers.text.syntax import LONGEST_ROW
from lakegauge.spec.sources import FileOptions

_SAMPLE_CHARACTERS = 2**18
_BYTES_PER_COLUMN, _LARGEST_BATCH = 2**19, 2**26
_PYTHON_BATCH_CELLS = 2**21
_MOST_PADDED_COLUMNS = 64  # in a wider file, a block of short rows could be padded out to gigabytes


def read_sample(file: File, encoding: str) -> str:
    with file.open_text(encoding) as text:
        sample = text.read(_SAMPLE_CHARACTERS) + text.readline(LONGEST_ROW)
        if sample.count("\0") > len(sample) / 3:  # UTF-16, which also happens to be valid UTF-8
            raise UnicodeError
    if len(sample) >= _SAMPLE_CHARACTERS + LONGEST_ROW:
        raise _too_long(file)
    return sample


def read_cells(file: File, options: FileOptions, layout: Layout) -> Iterator[pa.RecordBatch]:
    """The rows below the header. A cell is null only where its row ends early."""
    names = [str(position) for position in range(len(layout.header) + layout.spare_columns)]
    done = 0
    if not layout.syntax.spaced:  # Arrow takes a quote for a plain character once a space has come before it
        with suppress(pa.ArrowInvalid, UnicodeError):
            for batch in _split_in_arrow(file, options, layout, names):
                done += len(batch)
                yield batch
            return
    # Python takes over where Arrow cannot go on, and finds the line if the file is at fault.
    with file.open_text(options.encoding) as text, suppress(csv.Error):
        rows = layout.syntax.reader(islice(_lines(file, text), layout.lines_before_rows, None))
        rows = islice((row for row in rows if row or (len(names) == 1 and options.tidy)), done, None)
        while part := list(islice(rows, _PYTHON_BATCH_CELLS // len(names) + 1)):
            if max(map(len, part)) > len(names):
                break
            columns = zip(*(row + [None] * (len(names) - len(row)) for row in part), strict=True)
            yield pa.record_batch([pa.array(cells, pa.string()) for cells in columns], names)
        else:
            return
    require_well_formed(file, options, layout)
    raise SourceError(f"{file.url} has a row with a stray quote and too many cells. Check its quoting.")


def _lines(file: File, text: TextIO) -> Iterator[str]:
    while line := text.readline(LONGEST_ROW + 1):
        if len(line) > LONGEST_ROW:
            raise _too_long(file)
        yield line


def _split_in_arrow(
    file: File, options: FileOptions, layout: Layout, names: list[str]
) -> Iterator[pa.RecordBatch]:
    reading = pyarrow.csv.ReadOptions(
        column_names=names,
        skip_rows=layout.lines_before_rows,
        block_size=LONGEST_ROW,
        use_threads=False,
        encoding=options.encoding,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=layout.syntax.delimiter,
        quote_char=False if layout.syntax.quoting == "none" else '"',
        escape_char="\\" if layout.syntax.quoting == "backslash" else False,
        newlines_in_values=True,
        ignore_empty_lines=len(names) > 1 or not options.tidy,
        pad_short_rows=len(names) <= _MOST_PADDED_COLUMNS,
    )
    converting = pyarrow.csv.ConvertOptions(default_column_type=pa.string())
    with file.open() as stream, closing(pyarrow.csv.open_csv(stream, reading, parsing, converting)) as blocks:
        yield from joined(blocks, min(len(names) * _BYTES_PER_COLUMN, _LARGEST_BATCH))


def require_well_formed(file: File, options: FileOptions, layout: Layout) -> None:
    """Refuse the first line that would shift cells or swallow rows. This is slow, so it runs on suspicion."""
    named = len(layout.header)
    with file.open_text(options.encoding) as text:
        rows = layout.syntax.reader(_lines(file, text), strict=True)
        while True:
            line = rows.line_num + 1
            try:
                cells = next(rows)
            except StopIteration:
                return
            except csv.Error as error:
                if rows.line_num == line and not re.search("end of data|limit", str(error)):
                    continue  # a stray quote that keeps to its own line
                raise SourceError(
                    f'{file.url}, line {line}: a quote is never closed. Close it, or write it as "". '
                    "If the file quotes in another way, set quoting to backslash or none."
                ) from None
            is_long = len(cells) > named + layout.spare_columns or "".join(cells[named:]).strip()
            if is_long and line > layout.lines_before_rows:
                raise SourceError(
                    f"{file.url}, line {line}: the row has {len(cells)} cells, and the header {named}. "
                    f"Quote the cells that hold {layout.syntax.delimiter!r}, or name every column. "
                    "If the header is further down, set skip_lines."
                )


def _too_long(file: File) -> SourceError:
    return SourceError(f"{file.url} has a row of more than {LONGEST_ROW // 2**20} MiB, which is the limit.")
