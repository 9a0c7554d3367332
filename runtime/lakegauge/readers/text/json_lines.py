"""Read JSON records in two passes, as CSV is read. Text that is all dates or all numbers is read as such."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from shutil import disk_usage
from tempfile import gettempdir

import pyarrow as pa

from lakegauge.errors import SourceError
from lakegauge.readers.json_records import Parser
from lakegauge.readers.locations import File
from lakegauge.readers.scan import Scan
from lakegauge.readers.spill import Spill, SpillError
from lakegauge.readers.text.conversions import Conversion, normalized, text_scan
from lakegauge.readers.text.numbers import Numbers
from lakegauge.readers.text.survey import ColumnSurvey, conclude, spellings_for
from lakegauge.readers.text.times import Times
from lakegauge.spec.sources import FileOptions

_KEPT_IN_MEMORY = 2**27
_DISK_LEFT_FREE = 2**30  # for the checks, which cannot do without it. A function has less than this in all.


def scan_json_lines(files: Sequence[File], options: FileOptions) -> list[Scan]:
    parser = Parser(options)
    while True:
        surveys: dict[str, ColumnSurvey] = {}
        known_as_text, sources, store = set(parser.as_text), [_Records(parser, it) for it in files], _Store()
        for records in sources:
            records.survey(surveys, store)
        if not parser.unite_names() and known_as_text == parser.as_text:
            break  # else some blocks were surveyed under a name or a type that has changed since
    if sum(it.rows for it in sources) == 1 and options.format is None and files[0].extension == ".json":
        _refuse_wrapped_records(files[0], pa.schema(parser.types))
    typed = {name: conversion for name, conversion in conclude(surveys)[0].items() if conversion.spelling}
    conversions = {name: Conversion(kind, verbatim=True) for name, kind in parser.types.items()} | typed
    reasons = {name: survey.why_text() for name, survey in surveys.items()}
    reasons |= dict.fromkeys(sorted(parser.as_text), "its values are of several JSON types.")
    notes = tuple(
        f"The column {it!r} is read as text: {why}" for it, why in reasons.items() if why and it not in typed
    )
    return [text_scan(records, conversions, records.rows, notes) for records in sources]


def _refuse_wrapped_records(file: File, schema: pa.Schema) -> None:
    for column in schema:
        if str(column.type).startswith(("list<item: struct", "list<item: null")):
            raise SourceError(
                f"{file.url} is one object, with its records nested under {column.name!r}. Save them as an "
                "array, or one object a line. To read the object as one row, set format to jsonl."
            )


class _Store:
    """Parsing is most of the work, so its result is kept for the second pass: in memory, then on the disk."""

    def __init__(self) -> None:
        self._spill, self._size = Spill(compression=None), 0

    def keep(self, table: pa.Table) -> Callable[[], pa.Table] | None:
        """How to get it back. None if that would take over half of the room that the disk can spare."""
        self._size += table.nbytes
        if self._size <= _KEPT_IN_MEMORY:
            return lambda: table
        with suppress(OSError, SpillError):
            if self._size - _KEPT_IN_MEMORY < disk_usage(gettempdir()).free - _DISK_LEFT_FREE:
                return partial(self._spill.read, self._spill.write(table))
        return None


@dataclass
class _Records:
    parser: Parser
    file: File
    rows: int = 0
    kept: list[Callable[[], pa.Table]] | None = None

    def survey(self, surveys: dict[str, ColumnSurvey], store: _Store) -> None:
        """Show all text to its column's survey."""
        options, self.kept = self.parser.options, []
        for table in self.parser.tables(self.file):
            self.rows += len(table)
            self.kept = [*self.kept, get] if self.kept is not None and (get := store.keep(table)) else None
            for name, values in zip(table.column_names, table.columns, strict=True):
                if values.type == pa.string() and not options.is_text(name):
                    if name not in surveys:
                        times = [it for it in spellings_for(options) if isinstance(it, Times)]
                        surveys[name] = ColumnSurvey([Numbers(options.decimal or "."), *times], null_words=())
                    surveys[name].add(values.combine_chunks())

    def __call__(self) -> Iterator[dict[str, pa.Array]]:
        for table in (get() for get in self.kept) if self.kept else self.parser.tables(self.file):
            found = {name: table[name].combine_chunks() for name in table.column_names}
            arrays = {
                it: found.get(it, pa.nulls(len(table))).cast(kind) for it, kind in self.parser.types.items()
            }
            yield {name: normalized(it) if it.type == pa.string() else it for name, it in arrays.items()}

    def __reduce__(self) -> tuple[object, ...]:
        return _Records, (self.parser, self.file)  # a Dask worker reads the file itself
