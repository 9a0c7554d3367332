"""Fetching Oracle's types into Arrow without loss.

Left to itself the driver rounds an INTEGER or bare NUMBER to a double, drops a timestamp's zone, wraps the
year 9999 round to 1816, and refuses JSON.
"""

from decimal import Decimal

import pyarrow as pa

from lakegauge.errors import SourceError
from lakegauge.warehouses.contract import ResultColumn

_INSTANT, _TEXT = pa.timestamp("us", "UTC"), pa.large_string()

_FETCHED_AS_THEY_ARE = {
    **dict.fromkeys(["VARCHAR", "NVARCHAR", "LONG", "LONG_NVARCHAR", "CLOB", "NCLOB"], _TEXT),
    **dict.fromkeys(["RAW", "LONG_RAW", "BLOB"], pa.large_binary()),
    **dict.fromkeys(["INTERVAL_DS", "INTERVAL_YM"], pa.month_day_nano_interval()),
    "BINARY_DOUBLE": pa.float64(),
    "BINARY_FLOAT": pa.float32(),
    "BOOLEAN": pa.bool_(),
    "DATE": pa.timestamp("s"),
    "TIMESTAMP": pa.timestamp("us"),
}
UNPADDED = "COALESCE(RTRIM({0}), SUBSTR({0}, 1, 1))"
"""Of nothing but blanks one is kept, since to Oracle empty text is null."""
_CONVERTED_IN_SQL = {
    **dict.fromkeys(["CHAR", "NCHAR"], (_TEXT, UNPADDED)),
    "TIMESTAMP_TZ": (_INSTANT, "SYS_EXTRACT_UTC({})"),
    "TIMESTAMP_LTZ": (_INSTANT, "SYS_EXTRACT_UTC({})"),
    "JSON": (_TEXT, "JSON_SERIALIZE({} RETURNING CLOB)"),
    "XMLTYPE": (_TEXT, "XMLSERIALIZE(CONTENT {} AS CLOB)"),
    "VECTOR": (_TEXT, "FROM_VECTOR({} RETURNING CLOB)"),
    "ROWID": (_TEXT, "ROWIDTOCHAR({})"),
    "UROWID": (_TEXT, "CAST({} AS VARCHAR2(4000))"),
}
_SCALES = " ".join(
    f"WHEN {{0}} = ROUND({{0}}, {scale}) THEN {scale}" for scale in (*range(11), 14, 18, 24, 30, 37)
)
FITTING_FIGURES = ("MAX(ABS({0}))", f"MAX(CASE WHEN {{0}} IS NULL THEN 0 {_SCALES} ELSE 99 END)")
_ROUNDED = {b"lakegauge": b"rounded"}


def declared_type(column: ResultColumn) -> pa.DataType:
    if column.type == "NUMBER" and not column.precision:
        return pa.float64()
    if column.type == "NUMBER":
        return (
            pa.decimal128(column.precision, column.scale)
            if column.scale or column.needs_fitting
            else pa.int64()
        )
    if column.type in _CONVERTED_IN_SQL:
        return _CONVERTED_IN_SQL[column.type][0]
    if column.type in _FETCHED_AS_THEY_ARE:
        return _FETCHED_AS_THEY_ARE[column.type]
    raise SourceError(
        f"The column {column.name!r} has the type {column.type}. Convert it in a query, or leave it out."
    )


def fitted_field(name: str, largest: int | Decimal | None, scale: int | None) -> pa.Field:
    """The narrowest that holds numbers up to `largest`, with so many decimals."""
    whole_digits = len(str(int(largest))) if largest and largest >= 1 else 0
    if not scale and (largest or 0) < 2**63:
        return pa.field(name, pa.int64())
    if whole_digits + (scale or 0) <= 38:
        return pa.field(name, pa.decimal128(38, scale or 0))
    if 15 < whole_digits < 38:
        # No Arrow type that the driver can fill holds both, so the whole parts are kept.
        return pa.field(name, pa.decimal128(38, 37 - whole_digits), metadata=_ROUNDED)
    return pa.field(name, pa.float64())


def selection(column: ResultColumn, field: pa.Field) -> str:
    """The SQL that makes this field of the column, which is `{0}` in it."""
    if field.metadata == _ROUNDED:
        return f"ROUND({{0}}, {field.type.scale})"
    return _CONVERTED_IN_SQL[column.type][1] if column.type in _CONVERTED_IN_SQL else "{0}"


def requested(column: ResultColumn, field: pa.Field) -> pa.Field:
    """Into an integer the driver silently drops a new fraction. Into a decimal it refuses to."""
    return (
        field.with_type(pa.decimal128(38, 0)) if column.needs_fitting and field.type == pa.int64() else field
    )
