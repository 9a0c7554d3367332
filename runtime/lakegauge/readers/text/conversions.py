"""Turn cells of text into values, once the survey has found their type."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.columns import cells_of
from lakegauge.readers.scan import Scan
from lakegauge.readers.text.spellings import Spelling, stored_bytes

Columns = Callable[[], Iterator[Mapping[str, pa.Array]]]


@dataclass(frozen=True)
class Conversion:
    type: pa.DataType
    null_words: tuple[str, ...] = ()
    spelling: Spelling | None = None
    placeholders: tuple[str, ...] = ()
    """Words that are null only because the column is not text."""
    verbatim: bool = False

    def __call__(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_null(self.type):
            return pa.nulls(len(cells))
        if cells.type != pa.string():  # JSON's own numbers, booleans and nested values
            return cells
        cells = nulled(cells if self.verbatim else trimmed(cells), (*self.null_words, *self.placeholders))
        if self.spelling is None:
            return cells if self.verbatim else normalized(cells)
        return self.spelling.parse(cells)


def text_scan(
    read: Columns,
    conversions: Mapping[str, Conversion],
    rows: int,
    notes: tuple[str, ...],
    written: Sequence[str] = (),
) -> Scan:
    """The scan of one file. The columns in `written` come twice: as values, and as text."""
    outputs = {name: (name, conversion) for name, conversion in conversions.items()}
    for name in written:
        if name in conversions and conversions[name].spelling:
            outputs[cells_of(name)] = (name, Conversion(pa.string(), conversions[name].null_words))
    schema = pa.schema({name: conversion.type for name, (_, conversion) in outputs.items()})
    partitions = [partial(_converted, read, outputs)] if rows else []
    add_cells = partial(text_scan, read, conversions, rows, notes)
    return Scan(schema, partitions, rows=rows, notes=notes, add_cells=add_cells)


def _converted(read: Columns, outputs: Mapping[str, tuple[str, Conversion]]) -> Iterator[pa.RecordBatch]:
    for columns in read():
        yield pa.record_batch({name: convert(columns[source]) for name, (source, convert) in outputs.items()})


def trimmed(cells: pa.Array) -> pa.Array:
    if not (text := stored_bytes(cells)).isascii():
        return pc.utf8_trim_whitespace(cells)
    return pc.ascii_trim_whitespace(cells) if any(space in text for space in b" \t\r\n") else cells


def nulled(cells: pa.Array, words: Sequence[str]) -> pa.Array:
    # Hashing every cell is slow, and in most columns a glance rules out every word.
    text, shortest = stored_bytes(cells), pc.min(pc.binary_length(cells)).as_py() or 0
    if not any(len(word) >= shortest and word[:1] in text for word in map(str.encode, words)):
        return cells
    is_null = pc.is_in(cells, pa.array(words, pa.string()))
    return pc.if_else(is_null, None, cells) if is_null.true_count else cells


def normalized(cells: pa.Array) -> pa.Array:
    """Text that looks the same is the same: macOS stores accents apart, and web pages use no-break spaces."""
    if (
        stored_bytes(cells).isascii()
        or not pc.match_substring_regex(cells, r"[\pM\x{a0}\x{1160}-\x{11ff}]").true_count
    ):
        return cells
    texts = pc.replace_substring(cells, "\xa0", " ").to_pylist()
    return pa.array([text and unicodedata.normalize("NFC", text) for text in texts], pa.string())
