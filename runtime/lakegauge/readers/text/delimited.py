"""Read CSV and its kin in two passes: one finds each column's type, and the other converts its cells."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.deadline import ThreadPool, require_time_left
from lakegauge.metrics import common_names
from lakegauge.readers.columns import distinct_names
from lakegauge.readers.locations import File
from lakegauge.readers.scan import Scan, Step
from lakegauge.readers.text.cells import read_cells, read_sample, require_well_formed
from lakegauge.readers.text.conversions import text_scan, trimmed
from lakegauge.readers.text.footer import TAIL_ROWS, find_footer
from lakegauge.readers.text.layout import TO_KEEP, Layout, as_repeated, find_layout
from lakegauge.readers.text.spellings import stored_bytes
from lakegauge.readers.text.survey import ColumnSurvey, conclude, spellings_for
from lakegauge.spec.sources import FileOptions

_SHORT_ROWS = "Rows that end early, and are filled with nulls: {:,}."
_FALSE_TOTALS = "Rows labelled as totals that do not add up, and are read as data: {:,}."


def scan_delimited(files: Sequence[File], options: FileOptions) -> list[Scan]:
    """Each file has its own layout, but a column has one type, which fits its cells in all of them."""
    layouts = {
        file.url: find_layout(read_sample(file, options.encoding), options, file.url) for file in files
    }
    sheets = [_Sheet(it, options, at, distinct_names(at.header)) for it in files if (at := layouts[it.url])]
    names = common_names(sheet.names for sheet in sheets)
    sheets = [replace(sheet, names=[names[name] for name in sheet.names]) for sheet in sheets]
    surveys = {
        name: ColumnSurvey(
            [] if options.is_text(name) else spellings_for(options),
            options.null_values,
            options.na_may_be_a_place,
            options.keeps_as_text(name),
        )
        for name in names.values()
    }
    # Each key is a note, with a place for its count.
    tidied = Counter({"Files that are blank: {:,}.": len(files) - len(sheets)})
    with ThreadPool(pa.cpu_count()) as pool:
        row_counts = [sheet.survey(surveys, tidied, pool) for sheet in sheets]
    # Semicolons are what spreadsheets write where the comma marks decimals.
    has_semicolons = any(sheet.layout.syntax.delimiter == ";" for sheet in sheets)
    conversions, column_notes = conclude(surveys, usual_point=None if has_semicolons else ".")
    notes = (*(note.format(count) for note, count in tidied.items() if count), *column_notes)
    scans = {}
    for sheet, rows in zip(sheets, row_counts, strict=True):
        own = {name: conversions[name] for name in sheet.names}
        # A column with neither a name nor a value is only a delimiter too many.
        named = {name for name, given in zip(sheet.names, sheet.layout.header, strict=True) if given}
        kept = {name: it for name, it in own.items() if name in named or not pa.types.is_null(it.type)}
        scans[sheet.file.url] = text_scan(partial(sheet.first_rows, rows), kept, rows, notes)
    return [scans.get(file.url, Scan(pa.schema([]), [])) for file in files]


@dataclass(frozen=True)
class _Sheet:
    file: File
    options: FileOptions
    layout: Layout
    names: list[str]

    def survey(self, surveys: Mapping[str, ColumnSurvey], tidied: Counter[str], pool: Executor) -> int:
        """Show every cell to its column's survey, count what is tidied, and return the number of rows."""
        layout, rows = self.layout, 0
        tidied.update(layout.notes)
        is_suspect = any("\n" in name for name in layout.header)
        for batch in self._without_footer(tidied) if self.options.tidy else self._rows(tidied):
            rows += len(batch)
            last = batch.column(len(self.names) - 1)
            short = last.null_count if len(self.names) > 1 else pc.equal(trimmed(last), "").true_count
            tidied[_SHORT_ROWS] += short if layout.header[-1] else 0
            is_suspect = is_suspect or self._is_suspect(batch)
            list(pool.map(ColumnSurvey.add, [surveys[name] for name in self.names], batch.columns))
        if is_suspect:
            require_well_formed(self.file, self.options, layout)
        return rows

    def first_rows(self, rows: int) -> Iterator[dict[str, pa.Array]]:
        """The survey counted the table's rows, so this stops short of the footer."""
        for batch in self._rows(Counter()):
            yield dict(zip(self.names, batch[:rows].columns, strict=False))
            if (rows := rows - len(batch)) <= 0:
                return

    def _rows(self, tidied: Counter[str]) -> Iterator[pa.RecordBatch]:
        """Less empty rows, comments, and the header again, as it comes in files joined end to end."""
        steps: dict[str, Step] = {}
        if self.options.tidy and len(self.names) > 1:
            steps["Empty rows"] = partial(_without, [[""]] * (len(self.names) + self.layout.spare_columns))
            steps["Comments"] = _without_comments
        if self.options.tidy and self.layout.is_header_unlike_rows:
            steps["Repeated headers"] = partial(_without, as_repeated(self.layout.header))
        for batch in read_cells(self.file, self.options, self.layout):
            require_time_left()
            for what, step in steps.items():
                before, batch = len(batch), step(batch)
                tidied[f"{what} left out: {{:,}}.{TO_KEEP}"] += before - len(batch)
            if len(batch):
                yield batch

    def _without_footer(self, tidied: Counter[str]) -> Iterator[pa.RecordBatch]:
        tail = None
        for batch in self._rows(tidied):
            batch = batch if tail is None else pa.concat_batches([tail, batch])
            cut = max(len(batch) - TAIL_ROWS, 0)
            tail = batch[cut:]
            yield batch[:cut]
        if tail is not None:
            notes, adds_up = find_footer(tail, partial(self._rows, Counter()))
            tidied["Lines left out below the table: {:,}." + TO_KEEP] += notes
            tidied["Rows of totals left out: {:,}." + TO_KEEP] += adds_up is True
            tidied[_FALSE_TOTALS] += adds_up is False
            yield tail[: len(tail) - notes - bool(adds_up)]

    def _is_suspect(self, batch: pa.RecordBatch) -> bool:
        """A line break in a cell may be a quote left open, and a value in a spare cell a shifted row."""
        spare = batch.columns[len(self.names) :]
        return any(b"\n" in text or b"\r" in text for text in map(stored_bytes, batch.columns)) or any(
            pc.not_equal(trimmed(cells), "").true_count for cells in spare
        )


def _without(texts: Sequence[Sequence[str]], batch: pa.RecordBatch) -> pa.RecordBatch:
    """Less the rows in which every cell is one of the texts for its column."""
    same = None
    for cells, own in zip(batch.columns, texts, strict=False):
        cleaned = trimmed(cells).fill_null("")
        matches = reduce(pc.or_, (pc.equal(cleaned, text) for text in own))
        same = matches if same is None else pc.and_(same, matches)
        if not same.true_count:
            return batch
    return batch.filter(pc.invert(same))


def _without_comments(batch: pa.RecordBatch) -> pa.RecordBatch:
    first, second = batch.columns[:2]
    if not second.null_count:
        return batch
    return batch.filter(pc.invert(pc.and_(second.is_null(), pc.starts_with(first, "# "))))
