"""Files, frames and queries, all as partitions of Arrow batches."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from lakegauge.cloud.aws import stored_keys
from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import SpecError, did_you_mean
from lakegauge.readers.addresses import reader_at
from lakegauge.readers.files import FileReader
from lakegauge.readers.frames import DaskReader, StreamReader, TableReader, from_pandas, from_polars
from lakegauge.readers.queries import QueryReader
from lakegauge.readers.scan import Partition, Reader, Scan
from lakegauge.spec import Monitor
from lakegauge.spec.checks import Other
from lakegauge.spec.sources import IN_AWS, PARTITION_SIZE, FileOptions, Source
from lakegauge.warehouses import Warehouse

__all__ = [
    "Data",
    "FileReader",
    "Lookup",
    "OtherSource",
    "Partition",
    "QueryReader",
    "Reader",
    "Scan",
    "declared_reader",
    "files_only",
    "open_reader",
]


class ArrowStream(Protocol):
    """Such as an Arrow table, a pandas or Polars frame, or a DuckDB relation."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


class DaskFrame(Protocol):
    def to_delayed(self) -> Any: ...


Data = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | ArrowStream | DaskFrame | Reader


class OtherSource(NamedTuple):
    """What a check compares a load with."""

    reader: Reader
    monitor: Monitor = Monitor.model_construct()
    """Its own, if it is a dataset."""


Lookup = Callable[[Other], OtherSource]


def open_reader(source: Data, text_columns: Sequence[str] = ()) -> Reader:
    """A reader for a path, glob, folder or URL (or a list of them), a frame, or an Arrow table or stream."""
    if isinstance(source, Reader):
        return source
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, list | tuple) and all(isinstance(item, str | os.PathLike) for item in source):
        return reader_at([os.fspath(item) for item in source], FileOptions(text_columns=tuple(text_columns)))
    if isinstance(source, pa.Table | pa.RecordBatch):
        return TableReader(pa.table(source))
    if _is(source, "polars", "DataFrame"):
        return TableReader(from_polars(source))
    if _is(source, "pandas", "DataFrame"):
        return TableReader(from_pandas(source))
    if _is(source, "dask.dataframe", "DataFrame"):
        return DaskReader(source)
    is_one_column = isinstance(source, pa.ChunkedArray) or _is(source, "pandas", "Series")
    if hasattr(source, "__arrow_c_stream__") and not is_one_column:
        return StreamReader(source)
    raise SpecError(
        f"A {type(source).__name__} cannot be read. Give a path, a URL, a pandas, Polars or Dask frame, "
        "or an Arrow table or stream."
    )


def declared_reader(
    source: Source, warehouses: Mapping[str, Warehouse], secrets: Secrets | None = None
) -> Reader:
    """The reader that a monitor's `source` describes. AWS keys in `secrets` win over the ambient ones."""
    if source.path is not None:
        keys = stored_keys(secrets, "aws") if secrets and source.path.startswith(IN_AWS) else None
        return reader_at([source.path], source, keys.for_s3fs() if keys else None, secrets)
    if source.warehouse is None:
        raise SpecError(f"The table {source.table} needs a warehouse. Name one in the monitor's source.")
    if source.warehouse not in warehouses:
        hint = did_you_mean(source.warehouse, warehouses) or " Declare it in a spec, under warehouses."
        raise SpecError(f"There is no warehouse {source.warehouse!r}.{hint}")
    warehouse = warehouses[source.warehouse]
    return QueryReader(
        warehouse,
        source.query or f"SELECT * FROM {warehouse.dialect.table(source.table or '')}",
        source.binds,
        partition_by=source.partition_by,
        partitions=source.partitions,
        partition_size=source.partition_size or PARTITION_SIZE,
    )


def files_only(other: Other) -> OtherSource:
    """The lookup where there is no spec."""
    if other.source is None or other.source.path is None:
        raise SpecError("A check names a dataset or a warehouse. Run it with the spec that declares that.")
    return OtherSource(declared_reader(other.source, {}))


def _is(source: object, module: str, name: str) -> bool:
    """Like isinstance, for a library that need not be installed and is slow to import."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))
