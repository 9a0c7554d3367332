"""PostgreSQL as a warehouse."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from tempfile import NamedTemporaryFile
from typing import Any

import pyarrow as pa

from lakegauge.extras import needs_extra
from lakegauge.spec.warehouses import PostgresWarehouse
from lakegauge.warehouses.contract import LOGIN_SECONDS, Binds, DeclaredWarehouse, ResultColumn, Session
from lakegauge.warehouses.dialect import Dialect
from lakegauge.warehouses.expressions import Expressions
from lakegauge.warehouses.postgres_family import KEYS_SQL, OUT_OF_RANGE, as_batches, explain_sqlstate

with needs_extra("postgres"):
    import certifi
    import psycopg
    from psycopg.types.string import TextLoader

_ARROW_TYPES = {
    "BOOL": pa.bool_(),
    "INT2": pa.int16(),
    "INT4": pa.int32(),
    "INT8": pa.int64(),
    "FLOAT4": pa.float32(),
    "FLOAT8": pa.float64(),
    "DATE": pa.date32(),
    "TIME": pa.time64("us"),
    "TIMESTAMP": pa.timestamp("us"),
    "TIMESTAMPTZ": pa.timestamp("us", "UTC"),
    "BYTEA": pa.binary(),
}
"""Besides these and NUMERIC, every type is read as the text that PostgreSQL prints for it."""
_MOST_DIGITS = 76
_SETTINGS = (
    "SET timezone TO 'UTC'; SET datestyle TO ISO; SET extra_float_digits TO 3; "
    "SET standard_conforming_strings TO on"
)
_WRONG_PASSWORD = "28P01"

_EXPRESSIONS = Expressions(
    values={
        **dict.fromkeys([*_ARROW_TYPES, "NUMERIC"], "{0}"),
        **dict.fromkeys(["TEXT", "VARCHAR"], '{0} COLLATE "C"'),
        "BPCHAR": 'CAST({0} AS TEXT) COLLATE "C"',  # which drops the padding
    },
    other_values='CASE WHEN num_nulls({0}) = 0 THEN concat({0}) END COLLATE "C"',
    cased='{0} COLLATE "und-x-icu"',
    patterns="posix",
    decimals_hold_nan=True,
)


class Postgres(DeclaredWarehouse[PostgresWarehouse]):
    dialect = Dialect("postgres", fold=str.lower, expressions=_EXPRESSIONS)
    refusal_codes = (_WRONG_PASSWORD,)
    cancellation_codes = ("57014",)

    def _log_in(self, read_only: bool) -> "PostgresSession":
        password, authority = (self.secrets.get(self.name, key) for key in ("password", "ca_certificate"))
        with self._guarded(self.spec.user, password):
            return PostgresSession(self, self.call_driver(lambda: self._open(password, authority, read_only)))

    def _open(self, password: bytes | None, authority: bytes | None, read_only: bool) -> Any:
        sslmode = self.spec.sslmode or ("prefer" if self.spec.is_on_this_machine else "verify-full")
        with NamedTemporaryFile(buffering=0) as trusted:  # libpq takes certificates only from a file
            trusted.write(authority or certifi.contents().encode())
            connection = psycopg.connect(
                **self.spec.model_dump(include={"host", "port", "user"}),
                dbname=self.spec.database,
                password=password.decode() if password else None,
                sslmode=sslmode,
                sslrootcert=trusted.name if sslmode.startswith("verify") else None,
                connect_timeout=LOGIN_SECONDS,
                application_name="lakegauge",
                client_encoding="UTF8",
                cursor_factory=psycopg.RawCursor,
                prepare_threshold=None,
            )
        connection.execute(_SETTINGS)
        connection.commit()
        connection.read_only, connection.isolation_level = read_only, psycopg.IsolationLevel.REPEATABLE_READ
        for known in connection.adapters.types:
            connection.adapters.register_loader(known.array_oid, TextLoader)
            if known.name.upper() not in (*_ARROW_TYPES, "NUMERIC"):
                connection.adapters.register_loader(known.oid, TextLoader)
        connection.adapters.register_loader("bpchar", _UnpaddedLoader)
        return connection

    def _explain(self, error: Exception) -> tuple[str, str | None] | None:
        if isinstance(error, psycopg.Error) and error.sqlstate:
            return explain_sqlstate(error.sqlstate, error.diag.message_primary, "the server's log")
        if isinstance(error, psycopg.OperationalError):
            # libpq gives no code for a login that fails.
            text = str(error).partition("\n")[0].rpartition("failed: ")[2]
            if "certificate verify failed" in text:
                where = self.secrets.where(self.name, "ca_certificate")
                return f"its certificate is not trusted. Give that of its authority in {where}.", None
            if "password authentication failed" in text or "no password supplied" in text:
                where = self.secrets.where(self.name, "password")
                return f"{text}. Give the password in {where}.", _WRONG_PASSWORD
            return f"the connection failed ({text}). Check its entry in the spec.", None
        if isinstance(error, psycopg.DataError | OverflowError | TypeError | ValueError):
            return OUT_OF_RANGE, None
        return None


class PostgresSession(Session):
    keys_sql = KEYS_SQL
    fitting_figures = ("MAX(ABS({0}))", "MAX(SCALE({0}))")

    def describe(self, sql: str, binds: Binds = None) -> list[ResultColumn]:
        cursor = self._call(lambda: self._execute(self.dialect.select(sql, rest="LIMIT 0"), binds))
        return list(map(_result_column, cursor.description))

    def _field(self, column: ResultColumn, figures: Sequence[Any] = ()) -> pa.Field:
        if column.type != "NUMERIC":
            return pa.field(column.name, _ARROW_TYPES.get(column.type, pa.string()))
        precision, scale = _digits(*figures) if figures else (column.precision, column.scale)
        decimal = pa.decimal128 if precision <= 38 else pa.decimal256
        return pa.field(
            column.name, decimal(precision, scale) if 0 < precision <= _MOST_DIGITS else pa.float64()
        )

    def _execute(self, sql: str, binds: Binds) -> Any:
        return self.connection.cursor().execute(*self._bound(sql, binds))

    def _stream(self, sql: str, binds: Binds, size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """A cursor in the database would also bound memory, but PostgreSQL runs none in parallel."""
        chunk = size if psycopg.capabilities.has_stream_chunked() else 1
        statement, values = self._bound(self.dialect.select(sql), binds)
        with closing(self.connection.cursor().stream(statement, values, size=chunk)) as rows:
            yield from as_batches(rows, size, schema)

    def _cancel(self) -> None:
        self.connection.cancel_safe(timeout=LOGIN_SECONDS)

    def _bound(self, sql: str, binds: Binds) -> tuple[str, list[object]]:
        numbers: dict[str, int] = {}
        statement, _ = self.dialect.with_placeholders(
            sql, binds, lambda name: f"${numbers.setdefault(name, len(numbers) + 1)}"
        )
        return statement, [(binds or {})[name] for name in numbers]


class _UnpaddedLoader(psycopg.adapt.Loader):
    def load(self, data: psycopg.abc.Buffer) -> str:
        return str(data, "utf-8").rstrip(" ")


def _result_column(found: psycopg.Column) -> ResultColumn:
    known = psycopg.adapters.types.get(found.type_code)
    type_name = known.name.upper() if known and known.oid == found.type_code else "OTHER"
    precision, scale = found.precision or 0, found.scale or 0
    if type_name == "NUMERIC" and precision and 0 <= scale <= precision <= _MOST_DIGITS:
        return ResultColumn(found.name, type_name, precision, scale)
    return ResultColumn(found.name, type_name, needs_fitting=type_name == "NUMERIC")


def _digits(largest: Decimal | None, scale: int | None) -> tuple[int, int]:
    """A precision and a scale. No decimal holds NaN, which PostgreSQL takes for the largest number."""
    if largest is not None and not largest.is_finite():
        return 0, 0
    whole_digits = max(largest.adjusted(), 0) + 1 if largest else 1
    return max(whole_digits + (scale or 0), 38), scale or 0
