"""Parquet, streamed by row group."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from lakegauge.errors import SourceError
from lakegauge.metrics import ColumnType, batch_rows, common_names
from lakegauge.readers.columns import distinct_names
from lakegauge.readers.locations import File
from lakegauge.readers.scan import BATCH_ROWS, Range, Scan
from lakegauge.spec.sources import FileOptions

_TIMES = ("DATE", "TIMESTAMP")
_BATCH_BYTES = 64 * 2**20
_PROBE_ROWS = 512
_MOST_PARTITIONS_PER_FILE = 64  # each carries the file's footer to its worker

# Spark's INT96 overflows past the year 287,000, and writes a negative day and time of day. Arrow takes both
# for unsigned, which moves such a value by a fixed amount, into one band of years before 220,000 BC.
_SPARK_SHIFT = (2**32 * 86_400_000_000 + 2**64 // 1000) % 2**64
_SPARK_BAND_END = _SPARK_SHIFT - 2**63


def scan_parquet(files: Sequence[File], options: FileOptions) -> list[Scan]:
    with ThreadPoolExecutor(8) as pool:
        parquets = list(pool.map(Parquet.of, files))
    common = common_names(distinct_names(it.schema.names) for it in parquets)
    return [it.scan([common[name] for name in distinct_names(it.schema.names)]) for it in parquets]


@dataclass(frozen=True)
class Parquet:
    """A file whose footer has been read."""

    file: File
    footer: pq.FileMetaData
    schema: pa.Schema

    @classmethod
    def of(cls, file: File) -> Self:
        with _opened(file) as open_reader:
            reader = open_reader()
            return cls(file, reader.metadata, reader.schema_arrow)

    def scan(self, names: list[str]) -> Scan:
        """With these names for its columns."""
        schema = pa.schema(zip(names, self.schema.types, strict=True))
        stored_names, runs = dict(zip(names, self.schema.names, strict=True)), list(self._runs_of_groups())
        return Scan(
            schema,
            [partial(self._read, groups, schema) for groups in runs],
            rows=self.footer.num_rows,
            ranges=lambda column: [self._time_range(groups, stored_names.get(column)) for groups in runs],
        )

    def _runs_of_groups(self) -> Iterator[list[int]]:
        """Small row groups go together, since an engine has a fixed cost for each batch."""
        enough = max(BATCH_ROWS, self.footer.num_rows // _MOST_PARTITIONS_PER_FILE)
        run, rows = [], 0
        for index in range(self.footer.num_row_groups):
            run.append(index)
            rows += self.footer.row_group(index).num_rows
            if rows >= enough:
                yield run
                run, rows = [], 0
        if rows:
            yield run

    def _time_range(self, groups: list[int], name: str | None) -> Range | None:
        index = next((at for at, leaf in enumerate(self.footer.schema) if leaf.path == name), None)
        if index is None or self.footer.schema[index].logical_type.type not in _TIMES:
            return None
        noted = [self.footer.row_group(group).column(index).statistics for group in groups]
        if not all(statistics and statistics.has_min_max for statistics in noted):
            return None
        try:
            has_nulls = any(each.null_count != 0 for each in noted)  # None where they were not counted
            return Range(min(each.min for each in noted), max(each.max for each in noted), has_nulls)
        except (OverflowError, ValueError):  # beyond Python's years or its microseconds
            return None

    def _read(self, groups: list[int], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        int96 = {leaf.path for leaf in self.footer.schema if leaf.physical_type == "INT96"}
        texts = [leaf.path for leaf in self.footer.schema if leaf.physical_type == "BYTE_ARRAY"]

        def as_declared(batch: pa.RecordBatch) -> pa.RecordBatch:
            stored = zip(batch.schema.names, batch.columns, strict=True)
            return pa.record_batch(
                [_as_spark_meant(v) if it in int96 else v for it, v in stored], schema.names
            )

        with _opened(self.file, self.footer) as open_reader:
            reader, encoded = open_reader(), open_reader(read_dictionary=texts)
            row_bytes = 1 + max(_row_bytes(reader, encoded, group) for group in groups)
            if _suits_reading_by_column(list(map(self.footer.row_group, groups)), schema, row_bytes):
                # No loop variable, which would keep one row group alive while the next is read.
                batches = chain.from_iterable(map(partial(_column_by_column, reader), groups))
            else:
                rows = min(batch_rows(schema), _BATCH_BYTES // row_bytes + 1)
                batches = reader.iter_batches(rows, groups, use_threads=False)
            yield from map(as_declared, batches)


def _row_bytes(plain: pq.ParquetFile, encoded: pq.ParquetFile, number: int) -> int:
    """About how large a row is once decoded. Text that repeats is stored once, so the footer cannot say."""
    group, size = plain.metadata.row_group(number), 0
    for index, leaf in enumerate(plain.schema):
        chunk, value_bytes = group.column(index), max(leaf.length, 8)
        if chunk.physical_type == "BYTE_ARRAY" and "DELTA_BYTE_ARRAY" in chunk.encodings:
            value_bytes = _longest_text(plain, number, index)
        elif chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
            value_bytes = _longest_text(encoded, number, index)
        size += max(chunk.total_uncompressed_size, chunk.num_values * value_bytes)
    return int(size // max(group.num_rows, 1))


def _longest_text(parquet: pq.ParquetFile, group: int, column: int) -> int:
    """Among the first rows that have any. Rows that are read as a dictionary bring all of its entries."""
    for batch in parquet.reader.iter_batches(_PROBE_ROWS, [group], [column], use_threads=False):
        values = batch.column(0)
        while pa.types.is_nested(values.type):
            values = values.field(0) if pa.types.is_struct(values.type) else values.values
        texts = values.dictionary if pa.types.is_dictionary(values.type) else values
        if texts.null_count < len(texts):
            is_text = ColumnType.of(texts.type).is_text  # and not a decimal, which may be stored as bytes too
            return int(pc.max(pc.binary_length(texts.cast(pa.large_binary()))).as_py()) if is_text else 16
    return 0


def _suits_reading_by_column(groups: list[pq.RowGroupMetaData], schema: pa.Schema, row_bytes: int) -> bool:
    """Flat row groups that are small enough to hold whole, and not so tiny as to need joining."""
    are_small = all(g.num_rows <= 2**18 and g.num_rows * row_bytes <= 2**22 * len(schema) for g in groups)
    are_tiny = sum(group.num_rows for group in groups) < 2**13 * len(groups)
    return are_small and not are_tiny and not any(map(pa.types.is_nested, schema.types))


def _column_by_column(parquet: pq.ParquetFile, group: int) -> list[pa.RecordBatch]:
    """Streaming keeps a decoder's buffers for each column, which in a wide table outweigh the rows."""
    columns = []
    for index in range(parquet.metadata.num_columns):
        [read] = parquet.reader.read_row_group(group, [index], use_threads=False).columns
        # The copy sheds the decoder's spare capacity, which Arrow's own allocator would keep resident.
        copies = [pa.concat_arrays([chunk], pa.system_memory_pool()) for chunk in read.chunks]
        columns.append(pa.chunked_array(copies, read.type))
    return list(pa.table(columns, parquet.schema_arrow.names).to_batches())


def _as_spark_meant(times: pa.Array) -> pa.Array:
    micros = times.view(pa.int64())
    moved = pc.less(micros, _SPARK_BAND_END)
    return pc.if_else(moved, pc.subtract(micros, _SPARK_SHIFT), micros).view(times.type)


@contextmanager
def _opened(file: File, footer: pq.FileMetaData | None = None) -> Iterator[partial[Any]]:
    """Gives a function that makes a reader of the open file."""
    with file.open(unpack=False) as stream:
        try:
            yield partial(
                pq.ParquetFile,
                stream,
                metadata=footer,
                # On a disk, page by page, so that a huge row group is never held whole.
                buffer_size=2**18 if file.is_local else 2**22,
                pre_buffer=False,
                # In nanoseconds, the default, the year 9999 would wrap round to 1816.
                coerce_int96_timestamp_unit="us",
                arrow_extensions_enabled=False,
                page_checksum_verification=True,
            )
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError, UnicodeError):
            raise SourceError(
                f"{file.url} is not Parquet, or is damaged or cut short. Write it again."
            ) from None
