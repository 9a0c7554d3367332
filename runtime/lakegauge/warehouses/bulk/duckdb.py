"""DuckDB's COPY and read_parquet. It reaches S3 through s3fs, so that it needs no extension."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import ceil
from typing import ClassVar

from lakegauge.cloud.aws import keep_out_of_debug_logs, sharing_models
from lakegauge.extras import needs_extra
from lakegauge.warehouses import WarehouseError
from lakegauge.warehouses.bulk.columns import DOUBLE_BITS, MOST_DIGITS, SINGLE_BITS, TIMED, Column, Kind
from lakegauge.warehouses.bulk.mover import Mover, Place, Statement
from lakegauge.warehouses.duckdb import DuckDbSession

with needs_extra("aws"):
    from aiobotocore.session import AioSession
    from s3fs import S3FileSystem

_NANOSECONDS = Column("", Kind.TIMESTAMP, scale=9, years=(1677, 2262))
_COLUMNS = {
    "BOOLEAN": Column("", Kind.BOOLEAN),
    **dict.fromkeys(["TINYINT", "UTINYINT", "SMALLINT", "USMALLINT"], Column("", Kind.INTEGER, 5)),
    **dict.fromkeys(["INTEGER", "UINTEGER"], Column("", Kind.INTEGER, 10)),
    "BIGINT": Column("", Kind.INTEGER, 19),
    "UBIGINT": Column("", Kind.DECIMAL, 20),
    **dict.fromkeys(["HUGEINT", "UHUGEINT"], Column("", Kind.DECIMAL, MOST_DIGITS, unbounded=True)),
    "FLOAT": Column("", Kind.FLOAT, SINGLE_BITS),
    "DOUBLE": Column("", Kind.FLOAT, DOUBLE_BITS),
    **dict.fromkeys(["VARCHAR", "UUID", "ENUM"], Column("", Kind.TEXT)),
    "BLOB": Column("", Kind.BINARY),
    "JSON": Column("", Kind.JSON),
    "DATE": Column("", Kind.DATE),
    "TIME": Column("", Kind.TIME, scale=6),
    "TIMESTAMP_S": Column("", Kind.TIMESTAMP),
    "TIMESTAMP_MS": Column("", Kind.TIMESTAMP, scale=3),
    "TIMESTAMP": Column("", Kind.TIMESTAMP, scale=6),
    "TIMESTAMP_NS": _NANOSECONDS,
    "TIMESTAMP WITH TIME ZONE": Column("", Kind.ZONED, scale=6),
}
_DEFAULT_FILE_MB = 256
_RAISED_IN_PYTHON = "Error"


class DuckdbMover(Mover):
    types: ClassVar = {
        Kind.BOOLEAN: "BOOLEAN",
        Kind.INTEGER: "BIGINT",
        Kind.DECIMAL: "DECIMAL({precision},{scale})",
        Kind.FLOAT: "DOUBLE",
        Kind.TEXT: "VARCHAR",
        Kind.BINARY: "BLOB",
        Kind.JSON: "JSON",
        Kind.DATE: "DATE",
        Kind.TIME: "TIME",
        Kind.TIMESTAMP: "TIMESTAMP",
        Kind.ZONED: "TIMESTAMPTZ",
    }
    encoders: ClassVar = {
        **dict.fromkeys([Kind.INTEGER, Kind.DECIMAL, Kind.TEXT, Kind.JSON], "CAST({value} AS VARCHAR)"),
        Kind.BOOLEAN: "CASE WHEN {value} THEN '1' ELSE '0' END",
        Kind.FLOAT: "CAST(CAST({value} AS DOUBLE) AS VARCHAR)",
        Kind.BINARY: "hex({value})",
        Kind.DATE: "strftime({value}, '%Y-%m-%d')",
        Kind.TIME: "strftime(DATE '2000-01-01' + {value}, '%H:%M:%S.%n')",
        Kind.TIMESTAMP: "strftime({value}, '%Y-%m-%d %H:%M:%S.%n')",
        Kind.ZONED: "strftime(make_timestamp(epoch_us({value})), '%Y-%m-%d %H:%M:%S.%n+00:00')",
    }
    decoders: ClassVar = {Kind.BINARY: "unhex({text})"}
    byte_length = "strlen({text})"

    ignores_case = True
    missing_table_code = "Catalog"
    busy_codes = frozenset({"TransactionContext"})

    def columns(self, session: DuckDbSession, query: str) -> list[Column]:
        return [self._column(name, type_) for name, type_, *_ in session.rows(f"DESCRIBE {query}")]

    def stored(self, column: Column) -> Column:
        """Nanoseconds and far dates exclude each other. Far dates win, unless the source has none."""
        if replace(column, name="") == _NANOSECONDS:
            return column
        return Column(column.name, column.kind, column.precision, 6 if column.kind in TIMED else column.scale)

    def type_of(self, column: Column) -> str:
        return "TIMESTAMP_NS" if replace(column, name="") == _NANOSECONDS else super().type_of(column)

    def encoded(self, column: Column, value: str) -> str:
        """Left to itself, strftime takes seconds and milliseconds through nanoseconds, which end in 2262."""
        is_coarse = column.kind is Kind.TIMESTAMP and column.scale < 6
        return super().encoded(column, f"CAST({value} AS TIMESTAMP)" if is_coarse else value)

    def unload(self, query: str, place: Place) -> Statement:
        form = "csv, HEADER false, COMPRESSION gzip" if place.as_csv else "parquet"
        size = ceil((place.max_file_size or _DEFAULT_FILE_MB) * 2**20)
        options = f"FORMAT {form}, FILE_SIZE_BYTES {size}, OVERWRITE_OR_IGNORE"
        return Statement(f"COPY ({query})\nTO '{_url(place).rstrip('/')}' ({options})")

    def run_unload(self, session: DuckDbSession, query: str, place: Place) -> int:
        with self._reaching(session, place):
            return int(session.rows(self.unload(query, place).sql)[0][0])

    def load(self, table: Sequence[str], place: Place, files: Sequence[str]) -> list[Statement]:
        # With hive_partitioning, a folder named c1=9 would overwrite that column.
        listed = ", ".join(self.literal(_url(place) + name) for name in files)
        rows = f"SELECT * FROM read_parquet([{listed}], hive_partitioning = false)"
        return [Statement(f"INSERT INTO {self.quote(*table)} {rows}")]

    def run_load(
        self, session: DuckDbSession, table: Sequence[str], place: Place, files: Sequence[str]
    ) -> None:
        with self._reaching(session, place):
            super().run_load(session, table, place, files)

    @contextmanager
    def _reaching(self, session: DuckDbSession, place: Place) -> Iterator[None]:
        class RunFiles(S3FileSystem):  # type: ignore[misc]
            protocol = _protocol(place)
            cachable = False

            def isdir(self, path: str) -> bool:
                """S3 has no folders. To find or make those above its own, a run lacks the rights."""
                return f"{place.bucket}/{place.folder}".startswith(self._strip_protocol(path))

        keep_out_of_debug_logs("aiobotocore", "botocore", "s3fs")
        session.connection.register_filesystem(
            RunFiles(
                key=self.keys and self.keys.access_key_id,
                secret=self.keys and self.keys.secret_access_key,
                token=self.keys and self.keys.session_token,
                client_kwargs={"region_name": place.region},
                session=sharing_models(AioSession()),
            )
        )
        try:
            yield
        except WarehouseError as error:
            if error.code != _RAISED_IN_PYTHON:
                raise
            raise WarehouseError(
                f"Warehouse {self.warehouse.name!r} could not reach the files in {place.url}. "
                "lakegauge's key needs s3:GetObject and s3:PutObject there."
            ) from None
        finally:
            session.connection.unregister_filesystem(_protocol(place))

    def _column(self, name: str, type_name: str) -> Column:
        if digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", type_name):
            return Column(name, Kind.DECIMAL, int(digits[1]), int(digits[2]))
        if not (known := _COLUMNS.get(re.sub(r"(?s)^ENUM\(.*\)$", "ENUM", type_name))):
            raise self.refuse_type(name, type_name)
        return replace(known, name=name)


def _protocol(place: Place) -> str:
    """File systems are shared by all who have the database open, so each run registers its own."""
    return f"s3-{place.run}"


def _url(place: Place) -> str:
    return f"{_protocol(place)}://{place.bucket}/{place.folder}"
