"""Oracle's types as DuckDB stores them, and DuckDB's as Oracle would describe and send them."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any

from seerdb.common import tns_consts as tns
from seerdb.server import ColumnMeta
from sqlglot import exp

from lakegauge_sandbox.adw.errors import OracleError

BARE_NUMBER = "DECIMAL(38,11)"
EXTENDED = "VARCHAR2(32767)"

_STORED_AS = {
    **dict.fromkeys(["VARCHAR", "NVARCHAR", "CHAR", "NCHAR", "TEXT"], "VARCHAR"),
    **dict.fromkeys(["RAW", "BLOB", "VARBINARY"], "BLOB"),
    **dict.fromkeys(["INT", "SMALLINT"], "DECIMAL(38,0)"),
    **dict.fromkeys(["TIMESTAMPTZ", "TIMESTAMPLTZ"], "TIMESTAMPTZ"),
    **{same: same for same in ("BOOLEAN", "DOUBLE", "FLOAT", "JSON", "TIMESTAMP")},
    "DATE": "TIMESTAMP_S",
    "DECIMAL": BARE_NUMBER,
}
_SENT_AS = {
    "BLOB": ("RAW", tns.TNS_TYPE_RAW, 2000),
    "BOOLEAN": ("BOOLEAN", tns.TNS_TYPE_BOOLEAN, 1),
    "DATE": ("DATE", tns.TNS_TYPE_DATE, 7),
    "DOUBLE": ("BINARY_DOUBLE", tns.TNS_TYPE_BDOUBLE, 8),
    "FLOAT": ("BINARY_FLOAT", tns.TNS_TYPE_BFLOAT, 4),
    "JSON": ("JSON", tns.TNS_TYPE_JSON, 8200),
    "TIMESTAMP": ("TIMESTAMP(9)", tns.TNS_TYPE_TIMESTAMP, 11),
    "TIMESTAMP WITH TIME ZONE": ("TIMESTAMP(9) WITH TIME ZONE", tns.TNS_TYPE_TIMESTAMPTZ, 13),
    "TIMESTAMP_NS": ("TIMESTAMP(9)", tns.TNS_TYPE_TIMESTAMP, 11),
    "TIMESTAMP_MS": ("TIMESTAMP(9)", tns.TNS_TYPE_TIMESTAMP, 11),
    "TIMESTAMP_S": ("DATE", tns.TNS_TYPE_DATE, 7),
    "CHAR": ("CHAR", tns.TNS_TYPE_CHAR, 2000),  # but nothing pads what is stored in it
    "CLOB": ("CLOB", tns.TNS_TYPE_CLOB, 4000),
    EXTENDED: ("VARCHAR2", tns.TNS_TYPE_VARCHAR, 32767),
}
_NUMBER, _TEXT = ("NUMBER", tns.TNS_TYPE_NUMBER, 22), ("VARCHAR2", tns.TNS_TYPE_VARCHAR, 4000)
# DuckDB keeps only the instant. It is sent away from UTC, so that a client that drops zones is found out.
_SENT_ZONE = timezone(timedelta(hours=5, minutes=30))


def stored_type(declared: exp.DataType) -> exp.DataType:
    name = declared.text("kind").upper() or declared.this.name
    if name not in _STORED_AS:
        raise OracleError(902, "invalid datatype")
    if name == "DECIMAL" and declared.expressions:
        precision, scale, *_ = [*(parameter.name for parameter in declared.expressions), "0"]
        return _as_written(f"DECIMAL({precision}, {scale})")
    return _as_written(_STORED_AS[name])


def _as_written(sql: str) -> exp.DataType:
    return exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=sql)


def oracle_name(stored: str) -> str:
    return _sent_as(stored)[0]


def describe(name: str, stored: str) -> ColumnMeta:
    """This alone decides the types that the driver gives its caller."""
    _, code, size = _sent_as(stored)
    precision, scale = 0, 9 if code in (tns.TNS_TYPE_TIMESTAMP, tns.TNS_TYPE_TIMESTAMPTZ) else 0
    if code == tns.TNS_TYPE_NUMBER:
        declared = stored != BARE_NUMBER and re.fullmatch(r"DECIMAL\((\d+),(\d+)\)", stored)
        precision, scale = (int(declared[1]), int(declared[2])) if declared else (0, -127)
    return ColumnMeta(name.encode(), code, size, size, precision=precision, scale=scale)


def sender(stored: str, names_zones: bool) -> Callable[[Any], Any] | None:
    """What to do to a value that is not NULL before it goes on the wire."""
    senders: dict[str, Callable[[Any], Any]] = {
        "DATE": _at_midnight,
        "JSON": json.loads,
        "QUOTIENT": lambda number: Decimal(repr(number)),
        "TIMESTAMP WITH TIME ZONE": _InNamedZone.of if names_zones else _in_sent_zone,
    }
    return senders.get(stored)


def _sent_as(stored: str) -> tuple[str, int, int]:
    is_number = re.fullmatch(r"DECIMAL.*|\w*INT|U?INTEGER|QUOTIENT", stored)
    return _NUMBER if is_number else _SENT_AS.get(stored, _TEXT)


class _InNamedZone(datetime):
    """On the wire, a named zone is an offset whose hour has its top bit set."""

    @classmethod
    def of(cls, instant: datetime) -> datetime:
        return cls.combine(instant.date(), instant.timetz())

    def utcoffset(self) -> timedelta:
        return timedelta(hours=0x81 - 20)


def _at_midnight(day: date) -> datetime:
    return datetime.combine(day, time.min)


def _in_sent_zone(instant: datetime) -> datetime:
    with suppress(OverflowError):
        return instant.astimezone(_SENT_ZONE)
    return instant
