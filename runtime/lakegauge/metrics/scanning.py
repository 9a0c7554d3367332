"""Make a column's state from one batch: sort or encode once, and read everything from the runs."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from lakegauge.metrics.arrays import Array
from lakegauge.metrics.cells import abbreviated, cell_hashes, plain, raw_values, with_nulls, without_nulls
from lakegauge.metrics.column import Column
from lakegauge.metrics.hashing import hash_text, hash_values, text_buffers
from lakegauge.metrics.kinds import ColumnType
from lakegauge.metrics.moments import Moments
from lakegauge.metrics.shapes import Shapes, lengths_and_shapes
from lakegauge.metrics.tally import Tally
from lakegauge.metrics.values import Values


def scan_column(cells: pa.Array | pa.ChunkedArray) -> tuple[Column, Array]:
    """The state of the cells, and the hash of each, which goes into its row's hash."""
    array = plain(cells)
    present = without_nulls(array)
    counts = Column(ColumnType.of(cells.type), len(array), len(array) - len(present))
    if not len(present) or counts.type.kind == "nested":
        return _with_tally(counts, Tally.of(np.zeros(0, np.int64))), cell_hashes(array)
    column, hashes = (_scan_text if counts.type.is_text else _scan_fixed_width)(counts, present)
    return column, with_nulls(hashes, array)


def _scan_fixed_width(column: Column, present: pa.Array) -> tuple[Column, Array]:
    raw = raw_values(present, column.type)
    if column.type.kind != "float" or (is_finite := np.isfinite(raw)).all():
        hashes = hash_values(raw, column.type)
        return _with_tally(column, Tally.of(raw), hashes), hashes
    finite, nans = raw[is_finite], int(np.isnan(raw).sum())
    column = replace(column, nans=nans, infinities=len(raw) - len(finite) - nans)
    return _with_tally(column, Tally.of(finite)), cell_hashes(present)


def _with_tally(column: Column, tally: Tally, hashes: Array | None = None) -> Column:
    if len(tally.values):
        column = replace(column, values=Values.of(column.type, tally, hashes))
    if not column.type.is_number:
        return column
    zeros = tally.counts[np.searchsorted(tally.values, 0) : np.searchsorted(tally.values, 0, side="right")]
    return replace(column, moments=Moments.of(tally, column.type.scale), zeros=int(zeros.sum()))


def _scan_text(column: Column, present: pa.LargeBinaryArray) -> tuple[Column, Array]:
    encoded = present.dictionary_encode()
    codes = encoded.indices.to_numpy().astype(np.intp)
    counts = np.bincount(codes)
    short = abbreviated(encoded.dictionary)
    hashes = hash_text(short)
    # Tallied by code first, so that only the values that are kept become Python objects.
    values = Values.of(column.type, Tally(np.arange(len(counts)), counts), hashes)
    values = replace(values, tally=values.tally.renamed(np.asarray(short.take(values.tally.values))))
    return _with_looks(replace(column, values=values), encoded.dictionary, counts), hashes[codes]


def _with_looks(column: Column, text: pa.LargeBinaryArray, counts: Array) -> Column:
    if column.type.kind == "string":
        lengths, shapes = lengths_and_shapes(text)
        column = replace(column, shapes=Shapes.of(shapes, counts))
    else:
        lengths = np.diff(text_buffers(text)[0])
    tally = Tally(lengths, counts).renamed(lengths)
    return replace(column, lengths=_with_tally(Column(ColumnType("integer"), column.count, 0), tally))
