"""Snowflake as a warehouse."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa

from lakegauge.cloud.aws import keep_out_of_debug_logs
from lakegauge.errors import WarehouseError
from lakegauge.extras import needs_extra
from lakegauge.spec.warehouses import SnowflakeWarehouse
from lakegauge.warehouses.contract import (
    LOGIN_SECONDS,
    TEXT_LEFT_OUT,
    Binds,
    DeclaredWarehouse,
    ResultColumn,
    Session,
)
from lakegauge.warehouses.dialect import Dialect
from lakegauge.warehouses.expressions import DISGUISED, Expressions

with needs_extra("snowflake"):
    import snowflake.connector
    from cryptography.hazmat.primitives.serialization import load_pem_private_key
    from snowflake.connector.constants import FIELD_ID_TO_NAME

_SESSION = {"CLIENT_TELEMETRY_ENABLED": False, "QUERY_TAG": "lakegauge", "TIMEZONE": "UTC"}
_ARROW_TYPES = {
    "BOOLEAN": pa.bool_(),
    "REAL": pa.float64(),
    "DECFLOAT": pa.float64(),
    "BINARY": pa.binary(),
    "DATE": pa.date32(),
    "TIME": pa.time64("ns"),
    # In nanoseconds, Arrow cannot hold the year 9999.
    "TIMESTAMP_NTZ": pa.timestamp("us"),
    "TIMESTAMP_LTZ": pa.timestamp("us", "UTC"),
    "TIMESTAMP_TZ": pa.timestamp("us", "UTC"),
}
_CONVERTED_IN_SQL = {
    "DECFLOAT": "CAST({} AS DOUBLE)",  # each value has a scale of its own, which no Arrow decimal allows
    "VECTOR": "TO_JSON(CAST({} AS ARRAY))",
    **dict.fromkeys(["INTERVAL_YEAR_MONTH", "INTERVAL_DAY_TIME"], "TO_VARCHAR({})"),
}
_EXPRESSIONS = Expressions(
    values={
        **dict.fromkeys([*_ARROW_TYPES.keys() - {"DECFLOAT"}, "FIXED"], DISGUISED),
        "TEXT": "COLLATE({0}, '')",
    },
    is_infinite="ABS({0}) = CAST('inf' AS DOUBLE)",
    contains="REGEXP_COUNT({0}, {1}) > 0",
)
_INT64_DIGITS = 18
_MAY_QUOTE_DATA = range(100_000, 200_000)  # the errors of running a statement, not of compiling it
_ABOUT_S3 = {100089, 100112}
_NEEDS_MFA = "MFA"


class Snowflake(DeclaredWarehouse[SnowflakeWarehouse]):
    dialect = Dialect(
        "snowflake", fold=str.upper, backslash_escapes=True, has_colon_paths=True, expressions=_EXPRESSIONS
    )
    # A wrong or expired password, a disabled or locked user, and the ways in which a key can be refused.
    refusal_codes = (_NEEDS_MFA, *map(str, [390100, 390101, 390102, 390106, 390144, *range(394300, 394307)]))
    cancellation_codes = ("000604", "000630")
    has_snapshots = False
    splits_results = True

    def _log_in(self, read_only: bool) -> "SnowflakeSession":
        # Otherwise the connector calls on several clouds' metadata addresses at each login.
        os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
        keep_out_of_debug_logs("snowflake.connector")
        if secret := self.secrets.get(self.name, "private_key"):
            proof = {"private_key": self._private_key(secret)}
        elif secret := self.secrets.get(self.name, "password"):
            proof = {"password": secret.decode()}
        else:
            places = " or ".join(self.secrets.where(self.name, key) for key in self.spec.login_secrets)
            raise WarehouseError(f"Warehouse {self.name!r} has no key or password. Give {places}.")
        with self._guarded(self.spec.user, secret):
            return SnowflakeSession(self, self.call_driver(lambda: self._open(proof)))

    def _open(self, proof: dict[str, Any]) -> Any:
        address = {"account", "user", "database", "warehouse", "role", "host", "protocol"}
        connection = snowflake.connector.connect(
            **self.spec.model_dump(include=address, exclude_none=True),
            **proof,
            port=int(os.environ.get("LAKEGAUGE_SNOWFLAKE_PORT", self.spec.port)),
            login_timeout=LOGIN_SECONDS,
            autocommit=False,
            paramstyle="qmark",
            arrow_number_to_decimal=True,
            session_parameters=dict(_SESSION),
        )
        connection.telemetry_enabled = False
        return connection

    def _private_key(self, pem: bytes) -> object:
        password = self.secrets.get(self.name, "private_key_password")
        try:
            return load_pem_private_key(pem, password, unsafe_skip_rsa_key_validation=True)  # our own key
        except (TypeError, ValueError):
            raise WarehouseError(
                f"Warehouse {self.name!r}: its private key cannot be read. Give the key itself as PEM "
                f"and, only if it is encrypted, {self.secrets.where(self.name, 'private_key_password')}."
            ) from None

    def _explain(self, error: Exception) -> tuple[str, str | None] | None:
        if isinstance(error, pa.ArrowInvalid):
            return "a value no longer fits its column. Read again.", None
        if not isinstance(error, snowflake.connector.Error):
            return None
        code, text = f"{error.errno:06}", " ".join(error.raw_msg.split())
        if error.errno in _MAY_QUOTE_DATA and error.errno not in _ABOUT_S3:
            return f"error {code}. {TEXT_LEFT_OUT}: see the query {error.sfqid}.", code
        if re.match(r"(?i)Failed to connect.*(multi-factor|\bMFA\b)", text):
            where = self.secrets.where(self.name, "private_key")
            return f"a password alone is not accepted. Give the user a key pair, and set {where}.", _NEEDS_MFA
        return f"{text} ({code})", code


class SnowflakeSession(Session):
    fitting_figures = ("MIN({0})", "MAX({0})")

    def describe(self, sql: str, binds: Binds = None) -> list[ResultColumn]:
        bound = self._bound(self.dialect.select(sql), binds)
        return list(map(_result_column, self._call(lambda: self.connection.cursor().describe(*bound))))

    def _field(self, column: ResultColumn, figures: Sequence[Any] = ()) -> pa.Field:
        """Snowflake declares every integer with 38 digits. Those that 64 bits hold are read as such."""
        if column.type != "FIXED":
            return pa.field(column.name, _ARROW_TYPES.get(column.type, pa.string()))
        fits = all(-(2**63) <= (end or 0) < 2**63 for end in figures) if figures else not column.needs_fitting
        is_int64 = fits and not column.scale
        return pa.field(
            column.name, pa.int64() if is_int64 else pa.decimal128(column.precision, column.scale)
        )

    def key_columns(self) -> Iterator[tuple[Any, ...]]:
        """Its information schema does not name a key's columns. SHOW's results are in a fixed order."""
        for kind, word in (("p", "PRIMARY"), ("u", "UNIQUE")):
            for _, _, schema, table, column, position, name, *_ in self.rows(f"SHOW {word} KEYS IN DATABASE"):
                yield schema, table, name, position, kind, column, None, None, None
        for row in self.rows("SHOW IMPORTED KEYS IN DATABASE"):
            (schema, table, column, position), parent, name = row[6:10], row[2:5], row[12]
            yield schema, table, name, position, "f", column, *parent

    def _disconnect(self) -> None:
        try:
            self.connection.rollback()  # hanging up would leave the transaction holding its locks
        finally:
            self.connection.close()

    def _execute(self, sql: str, binds: Binds) -> Any:
        return self.connection.cursor().execute(*self._bound(sql, binds))

    def _stream(self, sql: str, binds: Binds, size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        found = self.describe(sql, binds)
        if any(column.type in _CONVERTED_IN_SQL for column in found):
            selected = (_CONVERTED_IN_SQL.get(c.type, "{}").format(self.dialect.quote(c.name)) for c in found)
            sql = self.dialect.select(sql, ", ".join(selected))
        for chunk in self._execute(sql, binds).fetch_arrow_batches(force_microsecond_precision=True):
            yield from pa.table(list(map(_cast, chunk.columns, schema.types)), schema=schema).to_batches(size)

    def _cancel(self) -> None:
        self._execute(f"SELECT SYSTEM$CANCEL_ALL_QUERIES({self.connection.session_id})", None)

    def _bound(self, sql: str, binds: Binds) -> tuple[str, list[object] | None]:
        statement, used = self.dialect.with_placeholders(sql, binds, lambda _: "?")
        return statement, [_with_its_zone(binds[name]) for name in used] if binds and used else None


def _with_its_zone(value: object) -> object:
    """Left to itself, the connector drops the zone of a datetime."""
    return ("TIMESTAMP_TZ", value) if isinstance(value, datetime) and value.tzinfo else value


def _result_column(found: Any) -> ResultColumn:
    type_name = FIELD_ID_TO_NAME[found.type_code]
    if type_name == "FIXED" and found.scale is None:  # the connector has no name for this type
        type_name = "DECFLOAT"
    precision, scale = found.precision or 0, found.scale or 0
    is_wide = type_name == "FIXED" and not scale and precision > _INT64_DIGITS
    return ResultColumn(found.name, type_name, precision, scale, needs_fitting=is_wide)


def _cast(values: pa.ChunkedArray, type_: pa.DataType) -> pa.ChunkedArray:
    """Each chunk comes in the narrowest type that holds its own values."""
    if pa.types.is_integer(values.type) and pa.types.is_decimal(type_):
        values = values.cast(pa.decimal128(38))
    return values.cast(type_)
