"""An Iceberg table at one snapshot. pyiceberg plans the read, but would hold each whole file in memory."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.io import FileIO, InputFile
from pyiceberg.io.fsspec import FsspecInputFile
from pyiceberg.io.pyarrow import pyarrow_to_schema, schema_to_pyarrow
from pyiceberg.manifest import FileFormat
from pyiceberg.table import DataScan, FileScanTask
from pyiceberg.table.deletion_vector import deletion_vectors_from_puffin_file
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.table.puffin import PuffinFile
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import ListType, MapType, StructType

from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import LakegaugeError, SourceError
from lakegauge.readers.locations import File, StorageOptions, filesystem_for, reaching
from lakegauge.readers.parquet import Parquet
from lakegauge.readers.scan import Range, Reader, Scan
from lakegauge.readers.tables.iceberg_catalogs import current_metadata

_arrow_type = partial(schema_to_pyarrow, include_field_ids=False)


@dataclass(frozen=True)
class IcebergReader(Reader):
    location: str
    options: Mapping[str, str]
    storage_options: StorageOptions = field(repr=False)
    secrets: Secrets = field(repr=False)

    @contextmanager
    def open(self) -> Iterator[Scan]:
        yield self._snapshot

    @cached_property
    def _snapshot(self) -> Scan:
        files = _Files(self.storage_options)
        with _reading(self.location):
            table = current_metadata(self.location, self.options, files, self.storage_options, self.secrets)
            tasks = list(DataScan(table, files).plan_files())
            schema = pa.schema((it.name, _arrow_type(it.field_type)) for it in table.schema().fields)
        formats = {file.file_format for task in tasks for file in (task.file, *task.delete_files)}
        for other in formats - {FileFormat.PARQUET, FileFormat.PUFFIN}:
            raise SourceError(f"{self.location} has {other.name} files. Only Parquet ones can be read.")
        return Scan(
            schema,
            [partial(self._read, table, files, task) for task in tasks],
            portable=False,
            ranges=lambda name: [_time_range(table, task, schema.field(name)) for task in tasks],
        )

    def _read(self, table: TableMetadata, files: "_Files", task: FileScanTask) -> Iterator[pa.RecordBatch]:
        with _reading(self.location):
            parquet, version = Parquet.of(files.file(task.file.file_path)), table.format_version
            stored = pyarrow_to_schema(parquet.schema, table.name_mapping(), version < 3, version).as_struct()
            # A file that was taken over from Hive lacks the columns by which it is partitioned.
            constants = {
                key.source_id: task.file.partition[at]
                for at, key in enumerate(table.specs()[task.file.spec_id].fields)
                if isinstance(key.transform, IdentityTransform)
            }
            is_deleted = np.zeros(parquet.footer.num_rows, bool)
            for positions in _deleted_positions(files, task):
                is_deleted[positions.to_numpy()] = True
            for batch in parquet.scan(parquet.schema.names).batches():
                rows = _evolved(batch.to_struct_array(), stored, table.schema().as_struct(), constants)
                dropped, is_deleted = np.split(is_deleted, [len(batch)])
                batch = pa.record_batch(rows.flatten(), rows.type.names)
                yield batch.filter(~dropped) if task.delete_files else batch


def _deleted_positions(files: "_Files", task: FileScanTask) -> Iterator[pa.ChunkedArray]:
    path = task.file.file_path
    for deletes in task.delete_files:
        with files.file(deletes.file_path).open(unpack=False) as stream:
            if deletes.file_format == FileFormat.PUFFIN:
                vectors = deletion_vectors_from_puffin_file(PuffinFile(stream.read()))
                yield from (vector.to_vector() for vector in vectors if vector.referenced_data_file == path)
            else:
                yield pq.read_table(stream, columns=["pos"], filters=[("file_path", "=", path)])["pos"]


def _evolved(values: pa.Array, stored: Any, wanted: Any, constants: Mapping[int, object]) -> pa.Array:
    """Values of a file in the table's present type. Fields match by id, since names may have changed."""
    kind = _arrow_type(wanted)
    if isinstance(wanted, StructType):
        places = {it.field_id: at for at, it in enumerate(stored.fields)}
        children = [
            _evolved(values.field(at), stored.fields[at].field_type, it.field_type, constants)
            if (at := places.get(it.field_id)) is not None
            else pa.repeat(pa.scalar(constants.get(it.field_id, it.initial_default), own.type), len(values))
            for it, own in zip(wanted.fields, kind, strict=True)
        ]
        return pa.StructArray.from_arrays(children, fields=list(kind), mask=values.is_null())
    if isinstance(wanted, ListType) and stored != wanted:
        items = _evolved(values.values, stored.element_type, wanted.element_type, constants)
        return pa.LargeListArray.from_arrays(values.offsets, items, kind, mask=values.is_null())
    if isinstance(wanted, MapType) and stored != wanted:
        keys = _evolved(values.keys, stored.key_type, wanted.key_type, constants)
        items = _evolved(values.items, stored.value_type, wanted.value_type, constants)
        return pa.MapArray.from_arrays(values.offsets, keys, items, kind, mask=values.is_null())
    return values.cast(options=pc.CastOptions(kind, allow_time_truncate=True))


def _time_range(table: TableMetadata, task: FileScanTask, column: pa.Field) -> Range | None:
    file, number, kind = task.file, table.schema().find_field(column.name).field_id, column.type
    if task.delete_files or not (pa.types.is_date(kind) or pa.types.is_timestamp(kind)):
        return None  # a file's bounds may be those of rows that were since deleted
    bounds = [(each or {}).get(number, b"") for each in (file.lower_bounds, file.upper_bounds)]
    if any(len(each) != kind.byte_width for each in bounds):
        return None
    try:
        least, greatest = pa.array(
            [int.from_bytes(it, "little", signed=True) for it in bounds], kind
        ).tolist()
    except (OverflowError, ValueError):  # beyond Python's years or its microseconds
        return None
    return Range(least, greatest, (file.null_value_counts or {}).get(number) != 0)


class _Files(FileIO):
    """lakegauge's own file access. The library's would obey the table's properties, which can name code."""

    def __init__(self, storage_options: StorageOptions) -> None:
        super().__init__()
        self._storage_options = storage_options

    def file(self, location: str) -> File:
        """Hadoop has spellings of its own: `s3a://bucket` and `file:/path`."""
        url = re.sub(r"^s3[an]:", "s3:", re.sub(r"^file:(//)?", "", location))
        return File(url, storage_options=self._storage_options if url.startswith("s3://") else None)

    def new_input(self, location: str) -> InputFile:
        file = self.file(location)
        filesystem, path = filesystem_for(file.url, file.storage_options)
        return FsspecInputFile(path, filesystem)

    def new_output(self, location: str) -> Any:
        raise PermissionError("lakegauge only reads a table.")

    def delete(self, location: Any) -> None:
        raise PermissionError("lakegauge only reads a table.")


@contextmanager
def _reading(location: str) -> Iterator[None]:
    try:
        with reaching(location):
            yield
    except LakegaugeError:
        raise
    except Exception as error:  # pyiceberg's errors have no common class
        if "equality" in str(error).lower():
            raise SourceError(
                f"{location} has equality deletes, which pyiceberg cannot apply. Compact the table."
            ) from None
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise SourceError(f"The Iceberg table {location} cannot be read: {reason}") from None
