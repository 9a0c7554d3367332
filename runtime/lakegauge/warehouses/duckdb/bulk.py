"""DuckDB's COPY and read_parquet. It reaches S3 through s3fs, so that it needs no extension."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from typing import ClassVar

from lakegauge.cloud.aws import keep_out_of_debug_logs, sharing_models
from lakegauge.errors import WarehouseError
from lakegauge.extras import needs_extra
from lakegauge.warehouses import Session
from lakegauge.warehouses.bulk.columns import (
    DOUBLE_BITS,
    MOST_DIGITS,
    SINGLE_BITS,
    SqlColumn,
    SqlType,
    in_microseconds,
)
from lakegauge.warehouses.bulk.loader import ANY_DECIMAL, STANDARD_TYPES, BulkLoader, RunFolder, Statement

with needs_extra("aws"):
    from aiobotocore.session import AioSession
    from s3fs import S3FileSystem

_NANOSECONDS = SqlColumn("", SqlType.TIMESTAMP, scale=9, years=(1677, 2262))
_COLUMNS = {
    "BOOLEAN": SqlColumn("", SqlType.BOOLEAN),
    **dict.fromkeys(["TINYINT", "UTINYINT", "SMALLINT", "USMALLINT"], SqlColumn("", SqlType.INTEGER, 5)),
    **dict.fromkeys(["INTEGER", "UINTEGER"], SqlColumn("", SqlType.INTEGER, 10)),
    "BIGINT": SqlColumn("", SqlType.INTEGER, 19),
    "DECIMAL": ANY_DECIMAL,
    "UBIGINT": SqlColumn("", SqlType.DECIMAL, 20),
    **dict.fromkeys(["HUGEINT", "UHUGEINT"], SqlColumn("", SqlType.DECIMAL, MOST_DIGITS, unbounded=True)),
    "FLOAT": SqlColumn("", SqlType.FLOAT, SINGLE_BITS),
    "DOUBLE": SqlColumn("", SqlType.FLOAT, DOUBLE_BITS),
    **dict.fromkeys(["VARCHAR", "UUID", "ENUM"], SqlColumn("", SqlType.TEXT)),
    "BLOB": SqlColumn("", SqlType.BINARY),
    "JSON": SqlColumn("", SqlType.JSON),
    "DATE": SqlColumn("", SqlType.DATE),
    "TIME": SqlColumn("", SqlType.TIME, scale=6),
    "TIMESTAMP_S": SqlColumn("", SqlType.TIMESTAMP),
    "TIMESTAMP_MS": SqlColumn("", SqlType.TIMESTAMP, scale=3),
    "TIMESTAMP": SqlColumn("", SqlType.TIMESTAMP, scale=6),
    "TIMESTAMP_NS": _NANOSECONDS,
    "TIMESTAMP WITH TIME ZONE": SqlColumn("", SqlType.ZONED, scale=6),
}
_DEFAULT_FILE_MB = 256
_RAISED_IN_PYTHON = "Error"


class DuckDbLoader(BulkLoader):
    known_columns = _COLUMNS
    types: ClassVar = STANDARD_TYPES | {
        SqlType.FLOAT: "DOUBLE",
        SqlType.TEXT: "VARCHAR",
        SqlType.BINARY: "BLOB",
        SqlType.JSON: "JSON",
    }
    encoders: ClassVar = {
        **dict.fromkeys(
            [SqlType.INTEGER, SqlType.DECIMAL, SqlType.TEXT, SqlType.JSON], "CAST({value} AS VARCHAR)"
        ),
        SqlType.FLOAT: "CAST(CAST({value} AS DOUBLE) AS VARCHAR)",
        SqlType.BINARY: "hex({value})",
        SqlType.DATE: "strftime({value}, '%Y-%m-%d')",
        SqlType.TIME: "strftime(DATE '2000-01-01' + {value}, '%H:%M:%S.%n')",
        SqlType.TIMESTAMP: "strftime({value}, '%Y-%m-%d %H:%M:%S.%n')",
        SqlType.ZONED: "strftime(make_timestamp(epoch_us({value})), '%Y-%m-%d %H:%M:%S.%n+00:00')",
    }
    decoders: ClassVar = {SqlType.BINARY: "unhex({text})"}
    byte_length = "strlen({text})"

    missing_table_code = "Catalog"
    busy_codes = frozenset({"TransactionContext"})

    def stored(self, column: SqlColumn) -> SqlColumn:
        """TIMESTAMP_NS cannot hold far dates, so it is used only for a column that is one already."""
        return column if replace(column, name="") == _NANOSECONDS else in_microseconds(column)

    def type_of(self, column: SqlColumn) -> str:
        return "TIMESTAMP_NS" if replace(column, name="") == _NANOSECONDS else super().type_of(column)

    def encoded(self, column: SqlColumn, value: str) -> str:
        """Left to itself, strftime takes seconds and milliseconds through nanoseconds, which end in 2262."""
        is_coarse = column.type is SqlType.TIMESTAMP and column.scale < 6
        return super().encoded(column, f"CAST({value} AS TIMESTAMP)" if is_coarse else value)

    def unload(self, query: str, folder: RunFolder) -> Statement:
        form = "csv, HEADER false, COMPRESSION gzip" if folder.as_csv else "parquet"
        size = ceil((folder.max_file_size or _DEFAULT_FILE_MB) * 2**20)
        options = f"FORMAT {form}, FILE_SIZE_BYTES {size}, OVERWRITE_OR_IGNORE"
        return Statement(f"COPY ({query})\nTO '{_url(folder).rstrip('/')}' ({options})")

    def load(self, table: Sequence[str], folder: RunFolder, files: Sequence[str]) -> list[Statement]:
        # With hive_partitioning, a folder named c1=9 would overwrite that column.
        listed = ", ".join(self.literal(_url(folder) + name) for name in files)
        rows = f"SELECT * FROM read_parquet([{listed}], hive_partitioning = false)"
        return [Statement(f"INSERT INTO {self.quote(*table)} {rows}")]

    @contextmanager
    def bucket_access(self, session: Session, folder: RunFolder) -> Iterator[None]:
        class RunFiles(S3FileSystem):  # type: ignore[misc]
            protocol = _protocol(folder)
            cachable = False

            def isdir(self, path: str) -> bool:
                """DuckDB looks for the folders above the run's own, which it has no right to list."""
                return f"{folder.bucket}/{folder.key}".startswith(self._strip_protocol(path))

        keep_out_of_debug_logs("aiobotocore", "botocore", "s3fs")
        access = {
            "client_kwargs": {"region_name": folder.region},
            **(self.keys.for_s3fs() if self.keys else {}),
        }
        session.connection.register_filesystem(RunFiles(session=sharing_models(AioSession()), **access))
        try:
            yield
        except WarehouseError as error:
            if error.code != _RAISED_IN_PYTHON:
                raise
            raise WarehouseError(
                f"Warehouse {self.warehouse.name!r} could not reach the files in {folder.url}. "
                "lakegauge's key needs s3:GetObject and s3:PutObject there."
            ) from None
        finally:
            session.connection.unregister_filesystem(_protocol(folder))


def _protocol(folder: RunFolder) -> str:
    """File systems are shared by all who have the database open, so each run registers its own."""
    return f"s3-{folder.run}"


def _url(folder: RunFolder) -> str:
    return f"{_protocol(folder)}://{folder.bucket}/{folder.key}"
