"""Data that is already in Python: Arrow tables and streams, pandas frames and Dask frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa

from lakegauge.errors import SourceError
from lakegauge.readers.columns import distinct_names
from lakegauge.readers.scan import BATCH_ROWS, Reader, Scan

_PARTITION_ROWS = 2 * BATCH_ROWS


@dataclass(frozen=True)
class TableReader(Reader):
    table: pa.Table

    @contextmanager
    def open(self) -> Iterator[Scan]:
        table = self.table.rename_columns(distinct_names(self.table.column_names))
        slices = [_Slice(table.slice(row, _PARTITION_ROWS)) for row in range(0, len(table), _PARTITION_ROWS)]
        yield Scan(table.schema, slices, rows=len(table))


@dataclass(frozen=True)
class _Slice:
    table: pa.Table

    def __call__(self) -> Iterator[pa.RecordBatch]:
        yield from self.table.to_batches(BATCH_ROWS)

    def __reduce__(self) -> tuple[object, ...]:
        # Pickled as it is, a slice would take its whole table along.
        return _Slice, (pa.Table.from_batches(map(_compact, self()), self.table.schema),)


def _compact(batch: pa.RecordBatch) -> pa.RecordBatch:
    return pa.concat_batches([batch, batch.slice(0, 0)])


class StreamReader(Reader):
    """Anything that exports an Arrow stream, such as a Polars frame or a DuckDB relation."""

    def __init__(self, source: object) -> None:
        self._source = source
        self._gave_rows = False

    @contextmanager
    def open(self) -> Iterator[Scan]:
        with _from_stream():
            stream = pa.RecordBatchReader.from_stream(self._source)
        names = distinct_names(stream.schema.names)
        schema = stream.schema.empty_table().rename_columns(names).schema
        yield Scan(schema, [partial(self._read, stream, names)], portable=False)

    def _read(self, stream: pa.RecordBatchReader, names: list[str]) -> Iterator[pa.RecordBatch]:
        gave_rows_before, self._gave_rows = self._gave_rows, False
        with _from_stream():
            for batch in stream:
                for row in range(0, len(batch), BATCH_ROWS):
                    self._gave_rows = True
                    yield batch.slice(row, BATCH_ROWS).rename_columns(names)
        if gave_rows_before and not self._gave_rows:
            raise SourceError("This needs a second pass, and the stream can be read once. Pass a table.")


@contextmanager
def _from_stream() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:  # whose text may quote a row
        raise SourceError(
            f"The Arrow stream failed with {type(error).__name__}. Call pyarrow.table() on it to see why."
        ) from None


@dataclass(frozen=True)
class DaskReader(Reader):
    frame: Any

    @contextmanager
    def open(self) -> Iterator[Scan]:
        parts = self.frame.to_delayed()
        # Dask's own idea of a column of objects is always text, so the first rows are asked instead.
        sample = from_pandas(parts[0].head(1_000).compute()).schema
        declared = from_pandas(self.frame._meta_nonempty).schema
        fields = [d if pa.types.is_null(s.type) else s for s, d in zip(sample, declared, strict=True)]
        schema = pa.schema(field.with_type(_roomy(field.type)) for field in fields)
        yield Scan(schema, [partial(_computed, part, schema) for part in parts])


def _roomy(kind: pa.DataType) -> pa.DataType:
    """A type that later partitions fit too: they may have longer decimals and other categories."""
    if pa.types.is_dictionary(kind):
        return kind.value_type
    return pa.decimal128(38, kind.scale) if pa.types.is_decimal128(kind) else kind


def _computed(part: Any, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    table = from_pandas(part.compute())
    try:
        yield from table.cast(schema).to_batches(BATCH_ROWS)
    except (pa.ArrowException, ValueError):
        raise SourceError(
            "The Dask frame's partitions differ in their types. Align them with astype()."
        ) from None


def from_polars(frame: Any) -> pa.Table:
    """Arrow has neither integers of 128 bits nor Python objects, so they become decimals and text."""
    import polars as pl

    columns = {}
    for series in frame.get_columns():
        try:
            if str(series.dtype) in ("Int128", "UInt128"):
                series = series.cast(pl.Decimal(38, 0))
            elif series.dtype == pl.Object:
                texts = [None if it is None else str(it) for it in series]
                series = pl.Series(series.name, texts, pl.String)
            columns[series.name] = pa.chunked_array(series)
        except (pa.ArrowException, pl.exceptions.PolarsError):
            raise SourceError(
                f"The column {series.name!r} is {series.dtype}, which Arrow cannot hold. Cast it to text."
            ) from None
    return pa.table(columns)


def from_pandas(frame: Any) -> pa.Table:
    """NaN is null, as it is to pandas. An index counts as data only if it has a name of its own."""
    indexed = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name).to_series()) for name in indexed]
    columns += frame.items()
    names = distinct_names(str(name) for name, _ in columns)
    return pa.table([_from_series(series) for _, series in columns], names=names)


def _from_series(series: Any) -> pa.Array:
    try:
        values = pa.array(series.sparse.to_dense() if hasattr(series, "sparse") else series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        values = None
    if values is None or isinstance(values.type, pa.ExtensionType):
        # Mixed objects, periods and intervals have no Arrow type of their own, but they all have a text.
        cells = zip(series, series.isna(), strict=True)
        return pa.array([None if is_null else str(value) for value, is_null in cells], pa.string())
    return values
