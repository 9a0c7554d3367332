"""ADW's DBMS_CLOUD.EXPORT_DATA and COPY_DATA."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, ClassVar

from lakegauge.errors import SpecError
from lakegauge.spec.warehouses import AdwWarehouse
from lakegauge.warehouses import Session, WarehouseError
from lakegauge.warehouses.adw.session import AdwSession
from lakegauge.warehouses.bulk.columns import (
    DOUBLE_BITS,
    MOST_DIGITS,
    SINGLE_BITS,
    Column,
    Kind,
    at_full_width,
    exact_number,
)
from lakegauge.warehouses.bulk.mover import Mover, Place, Statement

_COLUMNS = {
    "BOOLEAN": Column("", Kind.BOOLEAN),
    "BINARY_FLOAT": Column("", Kind.FLOAT, SINGLE_BITS),
    "BINARY_DOUBLE": Column("", Kind.FLOAT, DOUBLE_BITS),
    **dict.fromkeys(["VARCHAR", "NVARCHAR", "CHAR", "NCHAR"], Column("", Kind.TEXT)),
    **dict.fromkeys(["CLOB", "NCLOB"], Column("", Kind.TEXT, is_lob=True)),
    "RAW": Column("", Kind.BINARY),
    "JSON": Column("", Kind.JSON),
    "DATE": Column("", Kind.TIMESTAMP),  # it has a time of day
    "TIMESTAMP": Column("", Kind.TIMESTAMP),
    "TIMESTAMP_LTZ": Column("", Kind.ZONED),
    "TIMESTAMP_TZ": Column("", Kind.ZONED, offsets=True),
}
_STORED_AS = {
    Kind.BOOLEAN: Column("", Kind.INTEGER, 1),
    Kind.DATE: _COLUMNS["DATE"],
    Kind.TIME: Column("", Kind.TEXT),
    Kind.JSON: Column("", Kind.TEXT),
}
_BARE_NUMBER = Column("", Kind.DECIMAL, MOST_DIGITS, 10, unbounded=True)
_NO_SCALE = -127
_NO_SUCH_CREDENTIAL = "ORA-20004"


class AdwMover(Mover):
    spec: AdwWarehouse

    types: ClassVar = {
        Kind.INTEGER: "NUMBER({precision})",
        Kind.DECIMAL: "NUMBER({precision},{scale})",
        Kind.FLOAT: "BINARY_DOUBLE",
        Kind.TEXT: "VARCHAR2(4000)",
        Kind.BINARY: "RAW(2000)",
        Kind.TIMESTAMP: "TIMESTAMP(9)",
        Kind.ZONED: "TIMESTAMP(9) WITH TIME ZONE",
    }
    encoders: ClassVar = {
        **dict.fromkeys([Kind.INTEGER, Kind.DECIMAL, Kind.TEXT], "TO_CHAR({value})"),
        Kind.BOOLEAN: "CASE WHEN {value} THEN '1' ELSE '0' END",
        Kind.FLOAT: "TO_CHAR(CAST({value} AS BINARY_DOUBLE))",
        Kind.BINARY: "RAWTOHEX({value})",
        Kind.JSON: "JSON_SERIALIZE({value})",
        Kind.TIMESTAMP: "TO_CHAR(CAST({value} AS TIMESTAMP(9)), 'YYYY-MM-DD HH24:MI:SS.FF9')",
        Kind.ZONED: (
            "TO_CHAR(CAST({value} AS TIMESTAMP(9) WITH TIME ZONE), 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')"
        ),
    }
    decoders: ClassVar = {
        **dict.fromkeys([Kind.TEXT, Kind.JSON, Kind.TIME], "{text}"),
        Kind.BINARY: "HEXTORAW({text})",
        Kind.DATE: "TO_DATE({text}, 'YYYY-MM-DD')",
        Kind.TIMESTAMP: "TO_TIMESTAMP({text}, 'YYYY-MM-DD HH24:MI:SS.FF9')",
        Kind.ZONED: "TO_TIMESTAMP_TZ({text}, 'YYYY-MM-DD HH24:MI:SS.FF9TZH:TZM')",
    }
    byte_length = "LENGTHB({text})"
    year = "EXTRACT(YEAR FROM CAST({value} AS TIMESTAMP(9)))"
    substring = "SUBSTR"
    short_text = "VARCHAR2(64)"
    no_table = " FROM DUAL"
    whereabouts = "SELECT NULL AS db, USER AS owner FROM DUAL"
    create_table = "CREATE TABLE {table} ({columns})"
    drop_table = "DROP TABLE {table} PURGE"
    lock = "LOCK TABLE {table} IN EXCLUSIVE MODE"
    # A Parquet export fails on the RR in the usual date formats.
    settings = (
        "ALTER SESSION SET NLS_DATE_FORMAT = 'YYYY-MM-DD HH24:MI:SS'",
        "ALTER SESSION SET NLS_TIMESTAMP_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF'",
        "ALTER SESSION SET NLS_TIMESTAMP_TZ_FORMAT = 'YYYY-MM-DD HH24:MI:SS.FF TZH:TZM'",
        "ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'",
    )

    longest_text = 4000
    holds_empty_text = False
    ddl_commits = True
    file_sizes = (10, 1024)
    missing_table_code = "ORA-00942"
    busy_codes = frozenset({"ORA-00054", "ORA-00060", "ORA-08177"})

    def columns(self, session: AdwSession, query: str) -> list[Column]:
        return list(map(self._column, session.describe(query)))

    def stored(self, column: Column) -> Column:
        if column.kind in _STORED_AS:
            return replace(_STORED_AS[column.kind], name=column.name)
        if replace(column, name="") == _COLUMNS["DATE"]:
            return column
        return at_full_width(column)

    def type_of(self, column: Column) -> str:
        return "DATE" if column.kind is Kind.TIMESTAMP and not column.scale else super().type_of(column)

    def size_unencoded(self, column: Column, value: str) -> str | None:
        """A LOB's bytes cannot be counted, but those of 1,000 of its characters always can."""
        if column.kind is Kind.JSON:
            value = f"JSON_SERIALIZE({value} RETURNING CLOB)"
        elif not column.is_lob:
            return None
        pieces = (f"COALESCE(LENGTHB(TO_CHAR(SUBSTR({value}, {n}, 1000))), 0)" for n in range(1, 5000, 1000))
        return f"({' + '.join(pieces)})"

    def unload(self, query: str, place: Place) -> Statement:
        form: dict[str, object] = (
            {"type": "csv", "compression": "gzip"} if place.as_csv else {"type": "parquet"}
        )
        if place.max_file_size:
            form["maxfilesize"] = int(place.max_file_size * 2**20)
        return self._call(
            "EXPORT_DATA", place, file_uri_list=_uri(place, "part"), format=json.dumps(form), query=query
        )

    def run_unload(self, session: AdwSession, query: str, place: Place) -> None:
        statement = self.unload(query, place)
        with self._credential(session, place):
            session.execute(statement.sql, statement.binds)

    def load(self, table: Sequence[str], place: Place, files: Sequence[str]) -> list[Statement]:
        names = {"table_name": self.quote(table[-1])}
        if len(table) > 1:
            names["schema_name"] = self.quote(table[-2])
        form = json.dumps({"type": "parquet", "schema": "first"})
        return [self._call("COPY_DATA", place, file_uri_list=_uri(place, "*"), format=form, **names)]

    def run_load(self, session: AdwSession, table: Sequence[str], place: Place, files: Sequence[str]) -> None:
        with self._credential(session, place):
            super().run_load(session, table, place, files)

    def forget_keys(self, place: Place) -> None:
        if self.keys and not self.spec.credential:
            with self.warehouse.connect() as session:
                _drop_credential(session, place)

    def _call(self, procedure: str, place: Place, **arguments: str) -> Statement:
        if not (self.spec.credential or self.keys):
            raise SpecError(
                f"warehouses.{self.warehouse.name}: give a credential, with which ADW reaches S3."
            )
        return _block(procedure, credential_name=self.spec.credential or _own_credential(place), **arguments)

    @contextmanager
    def _credential(self, session: Session, place: Place) -> Iterator[None]:
        """Keys are kept in the database only while the statement runs."""
        if self.spec.credential or not self.keys:
            yield
            return
        if self.keys.session_token:
            raise SpecError(
                f"ADW takes no session token. Give {self.warehouse.name!r} a credential or a lasting key."
            )
        login = {"username": self.keys.access_key_id, "password": self.keys.secret_access_key}
        create = _block("CREATE_CREDENTIAL", credential_name=_own_credential(place), **login)
        session.execute(create.sql, create.binds)
        try:
            yield
        finally:
            _drop_credential(session, place)

    def _column(self, found: Any) -> Column:
        type_name = found.type_code.name.removeprefix("DB_TYPE_")
        if type_name == "NUMBER":
            return _number(found.name, found.precision or 0, found.scale or 0)
        if type_name not in _COLUMNS:
            raise self.refuse_type(found.name, type_name)
        scale = (found.scale or 0) if type_name.startswith("TIMESTAMP") else 0
        return replace(_COLUMNS[type_name], name=found.name, scale=scale)


def _number(name: str, precision: int, scale: int) -> Column:
    """NUMBER(5,-2) has seven whole digits, and NUMBER(2,5) five decimals."""
    digits = max(precision - min(scale, 0), scale)
    if not precision or scale == _NO_SCALE or digits > MOST_DIGITS:
        return replace(_BARE_NUMBER, name=name)
    return exact_number(name, digits, max(scale, 0))


def _block(procedure: str, **arguments: str) -> Statement:
    named = ", ".join(f"{name} => :{name}" for name in arguments)
    return Statement(f"BEGIN DBMS_CLOUD.{procedure}({named}); END;", arguments)


def _uri(place: Place, name: str) -> str:
    return f"https://s3.{place.region}.amazonaws.com/{place.bucket}/{place.folder}{name}"


def _own_credential(place: Place) -> str:
    return f"LAKEGAUGE_{place.run.upper()}"


def _drop_credential(session: Session, place: Place) -> None:
    drop = _block("DROP_CREDENTIAL", credential_name=_own_credential(place))
    try:
        session.execute(drop.sql, drop.binds)
    except WarehouseError as error:
        if error.code != _NO_SUCH_CREDENTIAL:
            raise
