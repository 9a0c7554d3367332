"""Amazon Redshift as a warehouse."""

import os
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from itertools import chain
from typing import Any
from uuid import uuid4

import pyarrow as pa

from lakegauge.cloud.aws import keep_out_of_debug_logs
from lakegauge.errors import WarehouseError
from lakegauge.extras import needs_extra
from lakegauge.spec.warehouses import RedshiftWarehouse
from lakegauge.warehouses.contract import LOGIN_SECONDS, Binds, DeclaredWarehouse, ResultColumn, Session
from lakegauge.warehouses.dialect import Dialect
from lakegauge.warehouses.expressions import DISGUISED, Expressions
from lakegauge.warehouses.postgres_family import KEYS_SQL, OUT_OF_RANGE, as_batches, explain_sqlstate

with needs_extra("aws"):
    import redshift_connector
    from redshift_connector.utils.oids import RedshiftOID
    from redshift_connector.utils.type_utils import FC_TEXT, text_recv

SERIALIZATION_FAILURE = "1023"

_LARGEST_FETCH = 1_000  # on a cluster of one node
_ARROW_TYPES = {
    "BOOLEAN": pa.bool_(),
    "SMALLINT": pa.int16(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "REAL": pa.float32(),
    "FLOAT": pa.float64(),
    "DATE": pa.date32(),
    "TIME": pa.time64("us"),
    "TIMESTAMP": pa.timestamp("us"),
    "TIMESTAMPTZ": pa.timestamp("us", "UTC"),
    "VARBYTE": pa.binary(),
}
_EXPRESSIONS = Expressions(
    values={
        **dict.fromkeys([*_ARROW_TYPES, "NUMERIC"], DISGUISED),
        **dict.fromkeys(["STRING", "VARCHAR", "TEXT"], "COLLATE({0}, 'case_sensitive')"),
        "BPCHAR": "RTRIM(COLLATE({0}, 'case_sensitive'))",
    },
    pads_text=True,
)
_TYPE_NAMES = {number.value: number.name for number in RedshiftOID}

# The driver's own parsers would turn a year BC or infinity into the nearest time that Python has.
_PARSERS: dict[int, Callable[[str], object]] = {
    RedshiftOID.DATE: date.fromisoformat,
    RedshiftOID.TIMESTAMP: datetime.fromisoformat,
    RedshiftOID.TIMESTAMPTZ: datetime.fromisoformat,
    RedshiftOID.TIMETZ: str,
    RedshiftOID.BPCHAR: lambda padded: padded.rstrip(" "),
    RedshiftOID.VARBYTE: bytes.fromhex,
}

_ABOUT_S3 = re.compile(r"S3ServiceException:[\w ]+|.*\bIAM [Rr]ole\b.*")


class Redshift(DeclaredWarehouse[RedshiftWarehouse]):
    dialect = Dialect(
        "redshift", fold=str.lower, ignores_case=True, backslash_escapes=True, expressions=_EXPRESSIONS
    )
    refusal_codes = ("28000", "28P01")
    cancellation_codes = ("57014",)

    def _log_in(self, read_only: bool) -> "RedshiftSession":
        if (password := self.secrets.get(self.name, "password")) is None:
            where = self.secrets.where(self.name, "password")
            raise WarehouseError(f"Warehouse {self.name!r} has no password. Give it in {where}.")
        keep_out_of_debug_logs("redshift_connector")
        with self._guarded(self.spec.user, password):
            return RedshiftSession(self, self.call_driver(lambda: self._open(password.decode())))

    def _open(self, password: str) -> Any:
        connection = redshift_connector.connect(
            **self.spec.model_dump(include={"host", "database", "user"}),
            port=int(os.environ.get("LAKEGAUGE_REDSHIFT_PORT", self.spec.port)),
            password=password,
            ssl=self.spec.sslmode != "disable",
            sslmode="verify-ca" if self.spec.sslmode == "verify-ca" else "verify-full",
            timeout=LOGIN_SECONDS,
            application_name="lakegauge",
            # In its binary protocol the driver rounds decimals, moves old dates and misreads times.
            client_protocol_version=0,
        )
        connection._usock.settimeout(None)  # the driver would end every long statement at the login's limit
        for type_, parse in _PARSERS.items():
            connection.redshift_types[type_] = FC_TEXT, lambda *field, parse=parse: parse(text_recv(*field))
        return connection

    def _explain(self, error: Exception) -> tuple[str, str | None] | None:
        if isinstance(error, redshift_connector.Error) and isinstance(fields := error.args[0], dict):
            return _explain_answer(fields["C"], fields["M"])
        if isinstance(error, redshift_connector.Error | OSError | struct.error):
            failure = f"the connection failed ({error.args[-1]})"
            return f"{failure}. Check the host, the port and the network.", None
        return (OUT_OF_RANGE, None) if isinstance(error, OverflowError | ValueError) else None


class RedshiftSession(Session):
    # Its information schema leaves out external tables.
    tables_sql = Session.tables_sql.replace("information_schema.tables", "svv_tables")
    keys_sql = KEYS_SQL

    def __init__(self, warehouse: Redshift, connection: Any) -> None:
        super().__init__(warehouse, connection)
        self._process = None
        self.execute("SET timezone TO 'UTC'")
        [(self._process,)] = self.rows("SELECT pg_backend_pid()")
        self.commit()

    def describe(self, sql: str, binds: Binds = None) -> list[ResultColumn]:
        cursor = self._call(lambda: self._execute(self.dialect.select(sql, rest="LIMIT 0"), binds))
        return list(map(_result_column, cursor.ps["row_desc"]))

    def _field(self, column: ResultColumn, figures: Sequence[Any] = ()) -> pa.Field:
        if column.type == "NUMERIC":
            return pa.field(column.name, pa.decimal128(column.precision, column.scale))
        return pa.field(column.name, _ARROW_TYPES.get(column.type, pa.string()))

    def begin_reading(self) -> None:
        super().begin_reading()
        self.connection.autocommit = True  # or the driver would first begin a transaction of its own
        try:
            self.execute("BEGIN READ ONLY")
        finally:
            self.connection.autocommit = False

    def _execute(self, sql: str, binds: Binds, lead_in: str = "") -> Any:
        statement, used = self.dialect.with_placeholders(sql, binds, lambda name: f":{name}")
        cursor = self.connection.cursor()
        cursor.paramstyle = "named"
        return cursor.execute(lead_in + statement, binds if used else None)

    def _stream(self, sql: str, binds: Binds, size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        """Through a cursor in the database, since the driver would hold the whole result."""
        # The driver remembers a FETCH's columns by its text, so each cursor needs a name of its own.
        cursor = f"lakegauge_{uuid4().hex}"
        self._execute(self.dialect.subquery(sql), binds, lead_in=f"DECLARE {cursor} CURSOR FOR ")
        fetch = f"FETCH FORWARD {min(size, _LARGEST_FETCH)} FROM {cursor}"
        rows = chain.from_iterable(iter(lambda: list(self._execute(fetch, None).fetchall()), []))
        yield from as_batches(rows, size, schema)
        self._execute(f"CLOSE {cursor}", None)

    def _cancel(self) -> None:
        if self._process:
            with self.warehouse.connect() as other:
                other.rows(f"SELECT pg_cancel_backend({self._process})")


def _result_column(field: dict[str, Any]) -> ResultColumn:
    name, type_name = field["label"].decode(), _TYPE_NAMES.get(field["type_oid"], "UNKNOWN")
    modifier = field["type_modifier"] - 4  # below zero where the type has no size
    if type_name == "NUMERIC":
        return ResultColumn(name, type_name, *(divmod(modifier, 2**16) if modifier > 0 else (38, 18)))
    return ResultColumn(name, type_name, width=modifier if modifier > 0 else None)


def _explain_answer(code: str, message: str) -> tuple[str, str]:
    if message.startswith(SERIALIZATION_FAILURE) or code == "40001":
        return "the transaction lost to another one (1023). Try again.", SERIALIZATION_FAILURE
    if about_s3 := _ABOUT_S3.search(message):
        return f"{about_s3[0]} ({code}). Check its role or keys, and the bucket's region.", code
    return explain_sqlstate(code, message, "SYS_QUERY_HISTORY")
