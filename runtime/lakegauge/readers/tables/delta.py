"""A Delta table, read by deltalake at one version."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError

from lakegauge.cloud.aws import AwsKeys, ambient_keys, bucket_region, s3_endpoint
from lakegauge.errors import SourceError
from lakegauge.metrics import find_column
from lakegauge.readers.columns import Spans, as_ranges
from lakegauge.readers.locations import StorageOptions, reaching
from lakegauge.readers.scan import Reader, Scan, chosen_columns, joined, keep_columns, keep_windows

_BATCH_BYTES = 8 * 2**20
_MARGIN = timedelta(days=2)  # It covers any difference of zones. The exact edges are applied afterwards.


def delta_reader(location: str, region: str | None, storage_options: StorageOptions) -> Reader:
    return _DeltaReader(location, cache(partial(_newest_version, location, region, storage_options)))


@dataclass(frozen=True)
class _DeltaReader(Reader):
    """Its windows and its columns go to the library, which skips files by them."""

    location: str
    table: Callable[[], DeltaTable]
    """The same version at each call, also for the readers that are made from this one."""
    windows: tuple[tuple[str, Spans, bool], ...] = ()
    columns: tuple[str, ...] = ()

    @contextmanager
    def open(self) -> Iterator[Scan]:
        wanted = self.columns or self._schema.names
        names = dict.fromkeys([*wanted, *(column for column, _, _ in self.windows)])
        schema = pa.schema(map(self._schema.field, names))
        scan = Scan(schema, [partial(self._read, schema)], portable=False)
        for window in self.windows:
            scan = keep_windows(*window, scan)
        yield keep_columns(wanted, scan)

    def within_any(self, column: str, bounds: Spans, *, or_null: bool = False) -> Self:
        return replace(
            self, windows=(*self.windows, (find_column(column, self._schema.names), bounds, or_null))
        )

    def extent(self, column: str) -> tuple[Any, Any] | None:
        return Reader.extent(self.select([column]), column)

    def select(self, columns: Sequence[str], *, distinct: bool = False) -> Self:
        return replace(self, columns=tuple(chosen_columns(columns, self.columns or self._schema.names)))

    @cached_property
    def _schema(self) -> pa.Schema:
        with _reading(self.location):
            return pa.schema((it.name, it.type) for it in pa.schema(self.table().schema().to_arrow()))

    def _read(self, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        condition = " AND ".join(
            _roughly(schema.field(name), spans, nulls) for name, spans, nulls in self.windows
        )
        with _reading(self.location):
            batches = pa.RecordBatchReader.from_stream(self.table().scan(schema.names, condition or None))
            yield from joined((batch.cast(schema) for batch in batches), _BATCH_BYTES)


def _roughly(column: pa.Field, bounds: Spans, or_null: bool) -> str:
    """In the library's SQL."""
    name = '"' + column.name.replace('"', '""') + '"'
    conditions = [f"{name} IS NULL" if or_null else "FALSE"]
    for start, end in as_ranges(bounds, column):
        edges = [(">=", start, -_MARGIN), ("<", end, _MARGIN)]
        near = [
            f"{name} {sign} '{at + by:%Y-%m-%d}'" for sign, at, by in edges if at and 1700 < at.year < 2200
        ]
        conditions.append(" AND ".join(near) or "TRUE")
    return f"({' OR '.join(conditions)})"


def _newest_version(location: str, region: str | None, storage_options: StorageOptions) -> DeltaTable:
    if location.startswith("s3://"):
        # Given in full, so that the library looks for no credentials of its own.
        keys, endpoint = AwsKeys.from_s3fs(storage_options) or ambient_keys(), s3_endpoint()
        access = {
            "aws_access_key_id": keys.access_key_id,
            "aws_secret_access_key": keys.secret_access_key,
            "aws_session_token": keys.session_token,
            "aws_region": region or bucket_region(location.split("/")[2], keys),
            "aws_endpoint_url": endpoint,
            "aws_allow_http": "true" if str(endpoint).startswith("http://") else None,
        }
        return DeltaTable(location, storage_options={key: value for key, value in access.items() if value})
    path = unquote(location.removeprefix("file://")) if location.startswith("file://") else location
    if "://" in path:
        raise SourceError(f"{location}: a Delta table is read from a folder or from s3:// only.")
    if not (folder := Path(path).expanduser()).is_dir():
        raise SourceError(f"There is no folder at {location}.")  # deltalake would make one
    return DeltaTable(folder)


@contextmanager
def _reading(location: str) -> Iterator[None]:
    with reaching(location):
        try:
            yield
        except TableNotFoundError:
            raise SourceError(f"{location} is no Delta table: it has no _delta_log with a commit.") from None
        except (DeltaError, pa.ArrowException, OSError) as error:
            reason = " ".join(re.sub(r"\x1b\[[\d;]*m", "", str(error)).split())
            raise SourceError(f"The Delta table {location} cannot be read: {reason}") from None
