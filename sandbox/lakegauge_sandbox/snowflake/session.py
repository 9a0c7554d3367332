"""One session's SQL, run by fakesnow.

It keeps microseconds and instants, not nanoseconds and offsets, and NUMBER(38,0) in 64 bits.
"""

import warnings
from typing import Any, ClassVar
from uuid import uuid4

import duckdb
import pyarrow as pa
import sqlglot
from fakesnow.cursor import FakeSnowflakeCursor
from fakesnow.rowtype import describe_as_rowtype
from snowflake.connector.errors import Error as ConnectorError
from sqlglot import exp

warnings.filterwarnings("ignore", "Arrow output on a DB-API result", module="fakesnow")

Columns = list[dict[str, Any]]

# fakesnow drops TO_VARCHAR's format, and parses through a type that ends in the year 2262.
_PRINTED_AS = {
    "YYYY-MM-DD": "strftime(:value, '%Y-%m-%d')",
    "HH24:MI:SS.FF9": "strftime(DATE '2000-01-01' + :value, '%H:%M:%S.%f000')",
    "YYYY-MM-DD HH24:MI:SS.FF9": "strftime(:value, '%Y-%m-%d %H:%M:%S.%f000')",
    "YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM": "strftime(:value, '%Y-%m-%d %H:%M:%S.%f000+00:00')",
    "TME": "CAST(:value AS TEXT)",
}
_PARSED_AS = {
    "%H:%M:%S.%f_nine": "TIME",
    "%Y-%m-%d %H:%M:%S.%f_nine": "TIMESTAMP",
    "%Y-%m-%d %H:%M:%S.%f_nine%:z": "TIMESTAMPTZ",
}


class SnowflakeError(Exception):
    def __init__(self, message: str, code: int = 1003, state: str = "42000") -> None:
        super().__init__(message)
        self.code, self.state = code, state


class Session:
    def __init__(self, connection: Any) -> None:
        self._connection = connection
        self._duckdb: duckdb.DuckDBPyConnection = connection._duck_conn

    def run(self, sql: str, binds: tuple[Any, ...] | None = None) -> tuple[Columns, pa.Table]:
        cursor = _Cursor(self._connection, self._duckdb)
        try:
            rows = cursor.execute(sql, binding_params=binds, server=True)._arrow_table
            return describe_as_rowtype(cursor._describe_last_sql()), rows
        except ConnectorError as error:
            raise SnowflakeError(error.raw_msg, error.errno, error.sqlstate) from None
        except duckdb.InterruptException:
            raise SnowflakeError("SQL execution canceled", 604, "57014") from None
        except duckdb.TransactionException:
            raise SnowflakeError("The statement was aborted: the table is locked", 625, "57014") from None
        except duckdb.Error as error:
            raise SnowflakeError(str(error), 100038, "22000") from None

    def insert(self, table: str, rows: pa.Table) -> None:
        name = f"ARRIVING_{uuid4().hex.upper()}"
        self._duckdb.register(name, rows)
        try:
            self.run(f"INSERT INTO {table} SELECT * FROM {name}")
        finally:
            self._duckdb.unregister(name)

    def interrupt(self) -> None:
        self._duckdb.interrupt()

    def close(self) -> None:
        self._connection.close()


class _Cursor(FakeSnowflakeCursor):  # type: ignore[misc]
    _translations: ClassVar[dict[str, exp.Expr]] = {}

    def _inline_variables(self, sql: str) -> str:
        """fakesnow would take a `$` inside a string for a session variable."""
        return sql

    def _transform(self, expression: exp.Expr, params: Any) -> Any:
        """Translating takes most of a statement's time, and for these kinds it depends on the text alone."""
        sql = expression.sql("snowflake")
        is_plain = isinstance(expression, exp.Select | exp.DML | exp.Commit | exp.Rollback)
        if not is_plain or "IDENTIFIER(" in sql:
            return self._translated(expression, params)
        if sql not in self._translations:
            self._translations[sql] = self._translated(expression, params)
        return self._translations[sql]

    def _translated(self, expression: exp.Expr, params: Any) -> Any:
        for transient in list(expression.find_all(exp.TransientProperty)):
            transient.pop()
        for node in reversed(list(expression.walk())):
            if (mended := _mended(node)) is not None:
                node.replace(mended)
        return super()._transform(expression, params)


def _mended(node: exp.Expr) -> exp.Expr | None:
    form = node.text("format")
    if isinstance(node, exp.ByteLength):
        return exp.Anonymous(this="strlen", expressions=[node.this])
    if isinstance(node, exp.StrToTime | exp.TsOrDsToTime) and form in _PARSED_AS:
        return exp.cast(node.this, _PARSED_AS[form])
    if isinstance(node, exp.ToChar) and form:
        if form not in _PRINTED_AS:
            raise SnowflakeError(f"The stand-in does not print in the format {form}.")
        return exp.replace_placeholders(sqlglot.parse_one(_PRINTED_AS[form]), value=node.this)
    return None
