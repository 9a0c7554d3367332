"""CSV and its kin, as people and spreadsheets save them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.errors import SourceError
from lakegauge.readers.columns import distinct_names
from lakegauge.readers.locations import File
from lakegauge.readers.scan import Scan
from lakegauge.readers.text.cells import read_cells, read_sample, require_well_formed
from lakegauge.readers.text.footer import TAIL_ROWS, find_footer
from lakegauge.readers.text.layout import Layout, find_layout
from lakegauge.readers.text.numbers import Numbers
from lakegauge.readers.text.survey import ColumnSurvey, Conversion, conclude, spellings_for, trimmed
from lakegauge.spec.sources import FileOptions

log = logging.getLogger(__name__)


def scan_delimited(files: Sequence[File], options: FileOptions) -> list[Scan]:
    """Each file has its own layout, but a column has one type, which fits its cells in all of them."""
    sheets = [_Sheet.of(file, options) for file in files]
    surveys = {
        name: ColumnSurvey(spellings_for(options), options.null_values)
        for sheet in sheets
        for name in sheet.names
        if not options.keeps_as_text(name)
    }
    row_counts = [sheet.survey(surveys) for sheet in sheets]
    # Semicolons are what spreadsheets write where the comma marks decimals.
    has_semicolons = any(sheet.layout.syntax.delimiter == ";" for sheet in sheets)
    conversions = conclude(surveys, usual=[] if has_semicolons else [Numbers(".")])
    as_typed = () if options.null_values is None else ("", *options.null_values)
    verbatim = Conversion(pa.string(), as_typed, verbatim=True)
    return [
        sheet.scan({name: conversions.get(name, verbatim) for name in sheet.names}, rows)
        for sheet, rows in zip(sheets, row_counts, strict=True)
    ]


@dataclass(frozen=True)
class _Sheet:
    file: File
    encoding: str
    layout: Layout

    @classmethod
    def of(cls, file: File, options: FileOptions) -> "_Sheet":
        layout = find_layout(read_sample(file, options.encoding), options)
        if layout is None:
            raise SourceError(f"{file.url} is empty: it has no rows and no header. Did its export fail?")
        return cls(file, options.encoding, layout)

    @property
    def names(self) -> list[str]:
        return distinct_names(self.layout.header)

    def survey(self, surveys: Mapping[str, ColumnSurvey]) -> int:
        """Show every cell to its column's survey, and count the table's rows."""
        rows = short_rows = 0
        suspect = False
        for batch in self._without_footer():
            rows += len(batch)
            short_rows += batch.column(len(self.layout.header) - 1).null_count
            suspect = suspect or self._is_suspect(batch)
            for name, cells in zip(self.names, batch.columns, strict=False):
                if name in surveys:
                    surveys[name].add(cells)
        if suspect:
            require_well_formed(self.file, self.encoding, self.layout)
        for remark in self.layout.remarks:
            self._remark(remark)
        if short_rows and self.layout.header[-1]:
            self._remark(f"{short_rows:,} of its rows end early, and their missing cells are null")
        return rows

    def scan(self, conversions: Mapping[str, Conversion], rows: int) -> Scan:
        # A column with neither a name nor a value is only a delimiter too many.
        kept = {
            name: conversion
            for (name, conversion), given in zip(conversions.items(), self.layout.header, strict=True)
            if given or not pa.types.is_null(conversion.type)
        }
        schema = pa.schema({name: conversion.type for name, conversion in kept.items()})
        return Scan(schema, [partial(self._read, kept, rows)] if rows else [], rows=rows)

    def _read(self, conversions: Mapping[str, Conversion], rows: int) -> Iterator[pa.RecordBatch]:
        for batch in self._rows():
            cells = dict(zip(self.names, batch[:rows].columns, strict=False))
            try:
                yield pa.record_batch({name: convert(cells[name]) for name, convert in conversions.items()})
            except pa.ArrowInvalid:
                break
            if (rows := rows - len(batch)) <= 0:
                return
        raise SourceError(f"{self.file.url} changed while it was being read. Read it when it is complete.")

    def _rows(self) -> Iterator[pa.RecordBatch]:
        """Without empty rows, and without the header again, as files have it that were joined end to end."""
        header = self.layout.header
        for batch in read_cells(self.file, self.encoding, self.layout):
            if len(header) > 1:
                batch = _without(_without(batch, [""] * batch.num_columns), header)
            if len(batch):
                yield batch

    def _without_footer(self) -> Iterator[pa.RecordBatch]:
        tail = None
        for batch in self._rows():
            batch = batch if tail is None else pa.concat_batches([tail, batch])
            cut = max(len(batch) - TAIL_ROWS, 0)
            tail = batch[cut:]
            yield batch[:cut]
        if tail is not None:
            length, remarks = find_footer(tail, self._rows)
            yield tail[: len(tail) - length]
            for remark in remarks:
                self._remark(remark)

    def _is_suspect(self, batch: pa.RecordBatch) -> bool:
        """A line break in a cell may be a quote left open, and a value in a spare cell a shifted row."""
        spare = batch.columns[len(self.layout.header) :]
        texts = (cells.buffers()[2].to_pybytes() for cells in batch.columns)
        return any(b"\n" in text or b"\r" in text for text in texts) or any(
            pc.not_equal(trimmed(cells), "").true_count for cells in spare
        )

    def _remark(self, remark: str) -> None:
        log.warning("%s: %s.", self.file.url, remark)


def _without(batch: pa.RecordBatch, row: Sequence[str]) -> pa.RecordBatch:
    same = None
    for cells, text in zip(batch.columns, row, strict=False):
        matches = pc.equal(trimmed(cells).fill_null(""), text)
        same = matches if same is None else pc.and_(same, matches)
        if not same.true_count:
            return batch
    return batch.filter(pc.invert(same))
