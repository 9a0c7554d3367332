"""The contract between a source and an engine: a schema, and partitions that stream Arrow batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.deadline import require_time_left
from lakegauge.metrics import find_column
from lakegauge.metrics.cells import unviewed
from lakegauge.readers.columns import Spans, as_ranges, cells_of

BATCH_ROWS = 131_072

Partition = Callable[[], Iterator[pa.RecordBatch]]
Step = Callable[[pa.RecordBatch], pa.RecordBatch]


class Range(NamedTuple):
    least: Any
    greatest: Any
    has_nulls: bool = False

    def overlaps(self, start: Any, end: Any) -> bool:
        return (start is None or self.greatest >= start) and (end is None or self.least < end)


@dataclass(frozen=True)
class Scan:
    """One reading of a source. Every row is in exactly one partition, and every batch has the schema."""

    schema: pa.Schema
    partitions: Sequence[Partition]
    snapshot: bool | None = None
    """Whether all partitions see a database at one moment. None where there is no database."""
    max_concurrency: int | None = None
    """How many partitions may be read at once."""
    rows: int | None = None
    """The number of rows, if it is known before reading."""
    portable: bool = True
    """Whether partitions can be pickled and read in another process."""
    ranges: Callable[[str], Sequence[Range | None]] | None = None
    """A column's least and greatest time in each partition, where that is known without reading it."""
    notes: tuple[str, ...] = ()
    """What a person should know of how the source was read. They reach the verdict, so they hold no value."""

    add_cells: Callable[[Sequence[str]], "Scan"] | None = None
    """Set for text files. It gives the same scan, with these columns' cells as they are written too."""

    def with_cells(self, columns: Sequence[str]) -> "Scan":
        """Add `cells_of(column)` for each of these columns that was text until the reader typed it."""
        return self.add_cells(columns) if self.add_cells and columns else self

    def adjusted(self, adjust: Callable[["Scan"], "Scan"]) -> "Scan":
        """`adjust(self)`, which can still be asked for cells."""
        return replace(adjust(self), add_cells=lambda columns: adjust(self.with_cells(columns)))

    def batches(self) -> Iterator[pa.RecordBatch]:
        for partition in self.partitions:
            yield from _in_time(partition)

    def to_table(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)

    def map(self, step: Step, schema: pa.Schema | None = None) -> "Scan":
        """Pass each batch through a picklable step, which may drop rows or give another schema."""
        partitions = [partial(_stepped, partition, step) for partition in self.partitions]
        schema = self.schema if schema is None else schema
        return replace(self, schema=schema, partitions=partitions, rows=None, ranges=None, add_cells=None)

    def ranges_of(self, column: str) -> Sequence[Range | None]:
        return self.ranges(column) if self.ranges else [None] * len(self.partitions)


class Reader(ABC):
    """A source of rows. A subclass must write `open`, and may override the rest with faster ways."""

    @abstractmethod
    def open(self) -> AbstractContextManager[Scan]: ...

    def probe(self) -> None:
        """Raise a SourceError if the source cannot be reached. No rows are read where that can be avoided."""
        with self.open():
            pass

    def within(
        self, column: str, start: datetime | None, end: datetime | None, *, or_null: bool = False
    ) -> "Reader":
        """The rows from `start` up to, but without, `end`. `or_null` keeps the rows with no time too."""
        return self.within_any(column, [(start, end)], or_null=or_null)

    def within_any(self, column: str, bounds: Spans, *, or_null: bool = False) -> "Reader":
        """The rows of these windows, and none of those between them."""
        return _Adjusted(self, partial(keep_windows, column, bounds, or_null))

    def extent(self, column: str) -> tuple[Any, Any] | None:
        """A column's least and greatest value, if it has any."""
        with self.open() as scan:
            name = find_column(column, scan.schema.names)
            ranges = zip(scan.partitions, scan.ranges_of(name), strict=True)
            ends = [
                end for partition, known in ranges for end in (known[:2] if known else _ends(partition, name))
            ]
        return (min(ends), max(ends)) if ends else None

    def select(self, columns: Sequence[str], *, distinct: bool = False) -> "Reader":
        """These columns, or any one if only the rows count. `distinct` lets it leave out repeated rows."""
        return _Adjusted(self, partial(keep_columns, columns))


@dataclass(frozen=True)
class _Adjusted(Reader):
    reader: Reader
    adjust: Callable[[Scan], Scan]

    @contextmanager
    def open(self) -> Iterator[Scan]:
        with self.reader.open() as scan:
            yield scan.adjusted(self.adjust)

    def probe(self) -> None:
        self.reader.probe()


def joined(batches: Iterable[pa.RecordBatch], enough_bytes: int) -> Iterator[pa.RecordBatch]:
    """Small batches as larger ones, since an engine has a fixed cost for each column of each batch."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if (size := size + batch.nbytes) >= enough_bytes:
            yield pa.concat_batches(held)
            held, size = [], 0
    if held:
        yield pa.concat_batches(held)


def _in_time(partition: Partition) -> Iterator[pa.RecordBatch]:
    for batch in partition():
        require_time_left()
        yield batch


def _stepped(partition: Partition, step: Step) -> Iterator[pa.RecordBatch]:
    yield from map(step, partition())


def _ends(partition: Partition, column: str) -> Iterator[Any]:
    for batch in _in_time(partition):
        yield from (in_python(end) for end in pc.min_max(batch[column]).values() if end.is_valid)


def in_python(value: pa.Scalar) -> Any:
    """A time that Python cannot hold, such as infinity, is given as one near that end of its years."""
    try:
        return value.as_py()
    except OverflowError:
        nearest = datetime.fromisoformat("0001-01-02" if value.value < 0 else "9999-12-30")
        return pa.scalar(nearest).cast(value.type).as_py()


def keep_columns(columns: Sequence[str], scan: Scan) -> Scan:
    names = chosen_columns(columns, scan.schema.names)
    names += [cells for cells in map(cells_of, names) if cells in scan.schema.names]
    return scan.map(methodcaller("select", names), pa.schema(map(scan.schema.field, names)))


def chosen_columns(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(find_column(name, names) for name in columns or names[:1]))


def keep_windows(column: str, bounds: Spans, or_null: bool, scan: Scan) -> Scan:
    field = scan.schema.field(find_column(column, scan.schema.names))
    if pa.types.is_null(field.type):
        return scan if or_null else replace(scan, partitions=[], rows=0, ranges=None)
    wanted = as_ranges(bounds, field)
    overlapping = [
        partition
        for partition, known in zip(scan.partitions, scan.ranges_of(field.name), strict=True)
        if known is None or (or_null and known.has_nulls) or any(known.overlaps(*each) for each in wanted)
    ]
    keep = partial(_rows_within, field.name, wanted, or_null)
    no_rows = pa.record_batch([pa.nulls(0, type) for type in scan.schema.types], scan.schema.names)
    return replace(scan, partitions=overlapping).map(keep, keep(no_rows).schema)


def _rows_within(
    name: str, ranges: Sequence[tuple[Any, Any]], or_null: bool, batch: pa.RecordBatch
) -> pa.RecordBatch:
    times = batch[name]
    if getattr(times.type, "tz", None):  # Arrow compares instants of different units only within one zone
        times = times.view(pa.timestamp(times.type.unit, "UTC"))
    keep = pc.and_(times.is_null(), or_null)
    for start, end in ranges:
        inside = times.is_valid() if start is None else pc.greater_equal(times, start)
        keep = pc.or_kleene(keep, inside if end is None else pc.and_(inside, pc.less(times, end)))
    return pa.record_batch(list(map(unviewed, batch.columns)), batch.column_names).filter(keep)
