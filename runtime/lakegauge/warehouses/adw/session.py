"""One connection to ADW."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import oracledb
import pyarrow as pa

from lakegauge.deadline import Result
from lakegauge.errors import WarehouseError
from lakegauge.warehouses.adw import columns
from lakegauge.warehouses.contract import TEXT_LEFT_OUT, Binds, ResultColumn, Session
from lakegauge.warehouses.dialect import Dialect
from lakegauge.warehouses.expressions import Expressions

_NUMBERS = ["NUMBER", "BINARY_DOUBLE", "BINARY_FLOAT"]
_TIMES = ["DATE", "TIMESTAMP", "TIMESTAMP_TZ", "TIMESTAMP_LTZ"]
ORACLE = Dialect(
    "oracle",
    fold=str.upper,
    limit="FETCH FIRST {rows} ROWS ONLY",
    names_may_hold_quotes=False,
    own_literal=r"(?is)(?<![\w'])n?q'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|([^\w\s',]).*?\1)'",
    expressions=Expressions(
        values={
            **dict.fromkeys([*_NUMBERS, *_TIMES, "BOOLEAN"], "{0}"),
            "VARCHAR": "{0} COLLATE BINARY",
            "CHAR": f"{columns.UNPADDED} COLLATE BINARY",
        },
        pads_text=True,
        double="BINARY_DOUBLE",
        is_nan="{0} = CAST('NaN' AS BINARY_DOUBLE)",
        is_infinite="ABS({0}) = CAST('INF' AS BINARY_DOUBLE)",
        bytes="LENGTHB({0})",
        contains="REGEXP_LIKE({0}, {1}, 'c')",
    ),
)

# These speak of the statement, the grants or the connection. Any other error may quote a row.
_TELLS_NO_DATA = re.compile(
    r"ORA-(009\d\d|010\d\d|0?4\d{3}|0?6550|081\d\d|20\d{3}|00054|00060)|DPY-(1|2|40[0-2]|6)\d+"
)
_ADVICE = {
    "ORA-00918": "Give each column of the query a name of its own.",
    "ORA-00942": "Check the name, and that this user may read it.",
    "ORA-01476": "The query divides by zero.",
    "ORA-01555": "The read outlasted the database's undo. Read less at once, with a window.",
    "ORA-01722": "Some text is not a number.",
    "ORA-01792": "Oracle takes at most 1,000 columns, and a cache needs one for itself.",
    "ORA-12899": "A value is too long for its column.",
    "DPY-4011": "The database or the network closed the connection.",
    "DPY-4042": "A number has more digits than its column had a moment ago. Read it again.",
}
_NO_FLASHBACK = {"ORA-00904", "ORA-01031", "ORA-01466", "ORA-06550", "ORA-08180", "ORA-08188", "ORA-41900"}


class AdwSession(Session):
    tables_sql = """
        SELECT t.owner, t.table_name FROM all_tab_comments t JOIN all_users u ON u.username = t.owner
        WHERE (u.oracle_maintained = 'N' OR u.username = USER) AND t.table_name NOT LIKE 'BIN$%'"""
    keys_sql = """
        SELECT k.owner, k.table_name, k.constraint_name, c.position,
          CASE k.constraint_type WHEN 'R' THEN 'f' ELSE LOWER(k.constraint_type) END, c.column_name,
          p.owner, p.table_name, p.column_name
        FROM all_constraints k
        JOIN all_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
        LEFT JOIN all_cons_columns p
          ON p.owner = k.r_owner AND p.constraint_name = k.r_constraint_name AND p.position = c.position
        WHERE k.constraint_type IN ('P', 'U', 'R')"""
    fitting_figures = columns.FITTING_FIGURES

    _in_snapshot = False

    def describe(self, sql: str, binds: Binds = None) -> list[ResultColumn]:
        cursor = self.connection.cursor()
        # Wrapped, because parsing a statement that is DDL would run it.
        self._call(lambda: cursor.parse(ORACLE.select(sql)))
        return list(map(_result_column, cursor.description))

    def _field(self, column: ResultColumn, figures: Sequence[Any] = ()) -> pa.Field:
        if figures:
            return columns.fitted_field(column.name, *figures)
        return pa.field(column.name, columns.declared_type(column))

    def rows(self, sql: str, binds: Binds = None) -> list[tuple[Any, ...]]:
        return [tuple(map(_int_if_whole, row)) for row in super().rows(sql, binds)]

    def records(self, sql: str, binds: Binds = None) -> list[dict[str, Any]]:
        """Rows by column name, for views whose columns differ between releases."""
        cursor = self._call(lambda: self._execute(sql, binds))
        names = [column.name for column in cursor.description]
        return [dict(zip(names, map(_int_if_whole, row), strict=True)) for row in self._call(cursor.fetchall)]

    def call(self, procedure: str, arguments: Mapping[str, object]) -> None:
        """Call a procedure with named, bound arguments."""
        self._call(lambda: self.connection.cursor().callproc(procedure, keyword_parameters=dict(arguments)))

    def begin_reading(self) -> None:
        super().begin_reading()
        self.execute("SET TRANSACTION READ ONLY")

    def in_snapshot(self, read: Callable[[], Result]) -> tuple[Result, int | None]:
        """It takes EXECUTE on DBMS_FLASHBACK, and a query that reads no external table."""
        try:
            [(point,)] = self.rows("SELECT DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER FROM DUAL")
            self.use_snapshot(point)
            return read(), point
        except WarehouseError as refusal:
            if refusal.code not in _NO_FLASHBACK:
                raise
        self._end_snapshot()
        return read(), None

    def use_snapshot(self, point: int) -> None:
        self.call("DBMS_FLASHBACK.ENABLE_AT_SYSTEM_CHANGE_NUMBER", {"query_scn": point})
        self._in_snapshot = True

    def _end_snapshot(self) -> None:
        if self._in_snapshot:
            self.call("DBMS_FLASHBACK.DISABLE", {})
            self._in_snapshot = False

    def _execute(self, sql: str, binds: Binds) -> Any:
        cursor = self.connection.cursor()
        cursor.arraysize = 5_000
        cursor.execute(sql, _bound(cursor, sql, binds), fetch_lobs=False, fetch_decimals=True)
        return cursor

    def _stream(self, sql: str, binds: Binds, size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        found = self.describe(sql)
        if [column.name for column in found] != schema.names:
            raise WarehouseError(
                f"The columns in {self.warehouse.name!r} changed during the read. Read again."
            )
        selected = map(str.format, map(columns.selection, found, schema), map(ORACLE.quote, schema.names))
        statement = ORACLE.select(sql, ", ".join(selected))
        requested = pa.schema(map(columns.requested, found, schema))
        values = _bound(self.connection.cursor(), statement, binds)
        for frame in self.connection.fetch_df_batches(statement, values, size, requested_schema=requested):
            for batch in pa.table(frame).to_batches():
                batch.validate()
                yield batch.cast(schema)

    def _cancel(self) -> None:
        self.connection.cancel()


def explain(error: Exception) -> tuple[str, str | None] | None:
    if isinstance(error, pa.ArrowInvalid):
        return _ADVICE["DPY-4042"], None
    if not isinstance(error, oracledb.Error):
        return None
    code, text = error.args[0].full_code, " ".join(str(error).partition("\nHelp: ")[0].split())
    if _TELLS_NO_DATA.fullmatch(code):
        return f"{text.removesuffix('.')}. {_ADVICE.get(code, '')}".strip(), code
    return f"{code}. {_ADVICE.get(code, f'{TEXT_LEFT_OUT}.')}", code


def _result_column(found: oracledb.FetchInfo) -> ResultColumn:
    type_name = found.type_code.name.removeprefix("DB_TYPE_")
    precision, scale = found.precision or 0, found.scale or 0
    if type_name == "NUMBER":
        # NUMBER(5,-2) has seven whole digits, and NUMBER(2,5) five decimals. A bare NUMBER gets no precision.
        digits = max(precision - min(scale, 0), scale)
        precision, scale = (digits, max(scale, 0)) if precision and digits <= 38 else (0, 0)
    needs_fitting = type_name == "NUMBER" and not scale and not 0 < precision <= 18
    return ResultColumn(found.name, type_name, precision, scale, found.display_size, needs_fitting)


def _int_if_whole(value: object) -> object:
    return int(value) if isinstance(value, Decimal) and value == value.to_integral_value() else value


def _bound(cursor: oracledb.Cursor, sql: str, binds: Binds) -> dict[str, object]:
    """Only the binds that the statement has, since the driver refuses others."""
    cursor.prepare(sql)
    wanted = cursor.bindnames()
    return {name: _exactly(cursor, value) for name, value in (binds or {}).items() if name.upper() in wanted}


def _exactly(cursor: oracledb.Cursor, value: object) -> object:
    """The driver binds a datetime as a DATE, which has neither a zone nor parts of a second."""
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, datetime) or not (value.tzinfo or value.microsecond):
        return value
    variable = cursor.var(oracledb.DB_TYPE_TIMESTAMP_TZ if value.tzinfo else oracledb.DB_TYPE_TIMESTAMP)
    variable.setvalue(0, value.astimezone(UTC) if value.tzinfo else value)
    return variable
