"""A DuckDB file as a warehouse."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import duckdb
import pyarrow as pa

from lakegauge.cloud.secrets import Secrets
from lakegauge.errors import WarehouseError
from lakegauge.spec.warehouses import DuckdbWarehouse
from lakegauge.warehouses.contract import TEXT_LEFT_OUT, Binds, ResultColumn, Session, Warehouse
from lakegauge.warehouses.dialect import Dialect
from lakegauge.warehouses.duckdb.confinement import require_confined
from lakegauge.warehouses.expressions import Expressions

_SETTINGS = """
    SET autoinstall_known_extensions = false; SET python_enable_replacements = false;
    SET TimeZone = 'UTC'; SET enable_progress_bar = false
"""

# These speak of the statement or the file. Any other kind of error may quote a row.
_TELLS_NO_DATA = {"Binder", "Catalog", "Connection", "IO", "Parser", "Permission", "TransactionContext"}

_INTEGERS = [f"{sign}{size}" for sign in ("", "U") for size in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")]
_TIMES = ["DATE", "TIME", *(f"TIMESTAMP{form}" for form in ("", "_S", "_MS", "_NS", " WITH TIME ZONE"))]
_EXPRESSIONS = Expressions(
    values={
        **dict.fromkeys([*_INTEGERS, *_TIMES, "BOOLEAN", "DECIMAL", "DOUBLE", "FLOAT"], "{0}"),
        **dict.fromkeys(["ENUM", "UUID", "JSON"], "CAST({0} AS VARCHAR)"),
        "VARCHAR": '{0} COLLATE "binary"',
    },
    is_nan="isnan({0})",
    is_infinite="isinf({0})",
    bytes="strlen({0})",
    contains="regexp_matches({0}, {1})",
    patterns="re2",
)


@dataclass(frozen=True)
class DuckDb(Warehouse):
    path: str

    dialect = Dialect(
        "duckdb", fold=str, ignores_case=True, expressions=_EXPRESSIONS, require_confined=require_confined
    )
    is_in_process = True

    @classmethod
    def declared(cls, name: str, spec: DuckdbWarehouse, secrets: Secrets) -> Self:
        return cls(name, spec.path)

    def _log_in(self, read_only: bool) -> "DuckDbSession":
        if read_only and not Path(self.path).is_file():
            raise WarehouseError(f"Warehouse {self.name!r}: there is no DuckDB file at {self.path}.")
        return DuckDbSession(self, self.call_driver(lambda: self._open(read_only)))

    def _open(self, read_only: bool) -> duckdb.DuckDBPyConnection:
        try:
            connection = duckdb.connect(self.path, read_only=read_only)
        except duckdb.ConnectionException:
            # A process opens a file in one mode only, and this one is already writing to it.
            connection = duckdb.connect(self.path)
        return connection.execute(_SETTINGS).begin()

    def _explain(self, error: Exception) -> tuple[str, str]:
        # A stream's errors come through Arrow, so their kind is read from their text.
        kind = re.match(r"([\w ]+?) Error: ", str(error))
        code = kind[1] if kind else type(error).__name__
        if code in _TELLS_NO_DATA:
            return " ".join(str(error).partition("\n\nLINE ")[0].split()), code
        return f"{code} Error. {TEXT_LEFT_OUT}: run the query to see it.", code


class DuckDbSession(Session):
    keys_sql = """
        SELECT schema_name, table_name, constraint_index, n, LOWER(constraint_type[1]),
          constraint_column_names[n], schema_name, referenced_table, referenced_column_names[n]
        FROM duckdb_constraints(), generate_series(1, len(constraint_column_names)) positions(n)
        WHERE database_name = current_database()
          AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')"""

    def describe(self, sql: str, binds: Binds = None) -> list[ResultColumn]:
        found = self.rows(f"DESCRIBE {self.dialect.select(sql)}", binds)
        return [_result_column(name, type_name) for name, type_name, *_ in found]

    def schema(self, sql: str, binds: Binds = None) -> pa.Schema:
        return self._call(lambda: self._relation(sql, binds).limit(0).to_arrow_table().schema)

    fitted_schema = schema

    def execute(self, sql: str, binds: Binds = None) -> int:
        self.rows(sql, binds)  # DuckDB counts the rows only once the result has been fetched
        return max(int(self.connection.rowcount), 0)

    def commit(self) -> None:
        self._call(lambda: self.connection.commit().begin())

    def rollback(self) -> None:
        self._call(lambda: self.connection.rollback().begin())

    def _execute(self, sql: str, binds: Binds) -> Any:
        return self.connection.execute(*self._bound(sql, binds))

    def _stream(self, sql: str, binds: Binds, size: int, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        with closing(self._relation(sql, binds).to_arrow_reader(size)) as stream:
            yield from stream

    def _cancel(self) -> None:
        self.connection.interrupt()

    def _relation(self, sql: str, binds: Binds) -> Any:
        statement, values = self._bound(self.dialect.select(sql), binds)
        return self.connection.sql(statement, params=values)

    def _bound(self, sql: str, binds: Binds) -> tuple[str, dict[str, object]]:
        statement, used = self.dialect.with_placeholders(sql, binds, lambda name: f"${name}")
        return statement, {name: value for name, value in (binds or {}).items() if name in used}


def _result_column(name: str, type_name: str) -> ResultColumn:
    if digits := re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", type_name):
        return ResultColumn(name, "DECIMAL", int(digits[1]), int(digits[2]))
    return ResultColumn(name, re.sub(r"(?s)^ENUM\(.*\)$", "ENUM", type_name))
