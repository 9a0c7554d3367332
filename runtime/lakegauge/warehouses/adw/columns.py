"""Fetching Oracle's types into Arrow without loss.

Left to itself the driver rounds an INTEGER or bare NUMBER to a double, drops a timestamp's zone, wraps the
year 9999 round to 1816, and refuses JSON.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import Self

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
_SCALES = (*range(11), 14, 18, 24, 30, 37)
_ENDLESS = 99
_ROUNDED = {b"lakegauge": b"rounded"}


@dataclass(frozen=True)
class FetchedColumn:
    declared: pa.Field
    conversion: str = "{}"
    needs_fitting: bool = False
    """A number whose declaration does not say whether it fits 64 bits, or how many decimals it has."""

    @classmethod
    def of(cls, column: ResultColumn) -> Self:
        name, kind = column.name, column.type
        if kind == "NUMBER":
            return cls._number(name, column.precision, column.scale)
        if kind in _FETCHED_AS_THEY_ARE:
            return cls(pa.field(name, _FETCHED_AS_THEY_ARE[kind]))
        if kind in _CONVERTED_IN_SQL:
            fetched, conversion = _CONVERTED_IN_SQL[kind]
            return cls(pa.field(name, fetched), conversion)
        raise SourceError(f"The column {name!r} has the type {kind}. Convert it in a query, or leave it out.")

    @classmethod
    def _number(cls, name: str, precision: int, scale: int) -> Self:
        if not precision:
            return cls(pa.field(name, pa.float64()), needs_fitting=True)
        if scale or precision > 18:
            return cls(pa.field(name, pa.decimal128(precision, scale)), needs_fitting=not scale)
        return cls(pa.field(name, pa.int64()))

    def fitted(self, largest: int | Decimal | None, scale: int | None) -> pa.Field:
        """The narrowest type that holds numbers up to `largest`, with so many decimals."""
        whole_digits = len(str(int(largest))) if largest and largest >= 1 else 0
        if not scale and (largest or 0) < 2**63:
            return self.declared.with_type(pa.int64())
        if whole_digits + (scale or 0) <= 38:
            return self.declared.with_type(pa.decimal128(38, scale or 0))
        if 15 < whole_digits < 38:
            # No Arrow type that the driver can fill holds both, so the whole parts are kept.
            return self.declared.with_type(pa.decimal128(38, 37 - whole_digits)).with_metadata(_ROUNDED)
        return self.declared.with_type(pa.float64())

    def selected(self, quoted: str, field: pa.Field) -> str:
        if field.metadata == _ROUNDED:
            return f"ROUND({quoted}, {field.type.scale})"
        return self.conversion.format(quoted)

    def requested(self, field: pa.Field) -> pa.DataType:
        """Into an integer the driver silently drops a new fraction. Into a decimal it refuses to."""
        return pa.decimal128(38, 0) if self.needs_fitting and field.type == pa.int64() else field.type


def measures(quoted: str) -> tuple[str, str]:
    """SQL for what `fitted` needs to know of a column."""
    scales = " ".join(f"WHEN {quoted} = ROUND({quoted}, {scale}) THEN {scale}" for scale in _SCALES)
    return f"MAX(ABS({quoted}))", f"MAX(CASE WHEN {quoted} IS NULL THEN 0 {scales} ELSE {_ENDLESS} END)"
