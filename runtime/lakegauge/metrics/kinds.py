"""What a column holds, whatever Arrow width or encoding it came in.

States keep *raw* values: floats as float64, text as bytes, and everything else as whole numbers that count
units of 10**-scale (cents, days, microseconds). A `ColumnType` turns them back into what they stand for.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from lakegauge.metrics.arrays import Array
from lakegauge.spec.checks import TypeName

TypeKind = TypeName | Literal["null"]
Value = int | float | Decimal | bool | str | bytes | date | datetime | time

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_KINDS: dict[TypeKind, tuple[Any, ...]] = {
    "null": (pa.types.is_null,),
    "boolean": (pa.types.is_boolean,),
    "integer": (pa.types.is_integer,),
    "float": (pa.types.is_floating,),
    "date": (pa.types.is_date,),
    "string": (pa.types.is_string, pa.types.is_large_string, pa.types.is_string_view),
    "binary": (
        pa.types.is_binary,
        pa.types.is_large_binary,
        pa.types.is_binary_view,
        pa.types.is_fixed_size_binary,
    ),
}


@dataclass(frozen=True)
class ColumnType:
    kind: TypeKind
    scale: int = 0
    zoned: bool = False
    """Whether timestamps are instants, which are shown in UTC, or readings of a wall clock."""

    @classmethod
    def of(cls, arrow: pa.DataType) -> "ColumnType":
        if pa.types.is_dictionary(arrow) or pa.types.is_run_end_encoded(arrow):
            return cls.of(arrow.value_type)
        if isinstance(arrow, pa.BaseExtensionType):
            return cls.of(arrow.storage_type)
        if pa.types.is_decimal(arrow):
            return cls("decimal", max(arrow.scale, 0))
        scale = 9 if getattr(arrow, "unit", None) == "ns" else 6
        if pa.types.is_timestamp(arrow):
            return cls("timestamp", scale, zoned=arrow.tz is not None)
        if pa.types.is_time(arrow):
            return cls("time", scale)
        if pa.types.is_duration(arrow):
            return cls("decimal", scale)  # of seconds
        return cls(next((kind for kind, tests in _KINDS.items() if any(t(arrow) for t in tests)), "nested"))

    def __str__(self) -> str:
        return "timestamp with a zone" if self.zoned else self.kind

    @property
    def is_number(self) -> bool:
        return self.kind in ("integer", "float", "decimal")

    @property
    def is_temporal(self) -> bool:
        return self.kind in ("date", "timestamp", "time")

    @property
    def is_ordered(self) -> bool:
        return self.is_number or self.is_temporal

    @property
    def is_text(self) -> bool:
        return self.kind in ("string", "binary")

    def is_like(self, other: "ColumnType") -> bool:
        """Whether their values can be compared."""
        return self.kind == other.kind or (self.is_number and other.is_number)

    def common(self, other: "ColumnType") -> "ColumnType | None":
        """The type that holds the values of both, if there is one."""
        kinds, scale = {self.kind, other.kind}, max(self.scale, other.scale)
        if "float" in kinds and self.is_number and other.is_number:
            return ColumnType("float")
        if kinds == {"integer", "decimal"}:
            return ColumnType("decimal", scale)
        if kinds == {"date", "timestamp"} and self.zoned == other.zoned:
            return ColumnType("timestamp", scale)  # a date stands for its midnight
        if len(kinds) == 1 and self.zoned == other.zoned:
            return ColumnType(self.kind, scale, self.zoned)
        return None

    def floats(self, raw: Array) -> Array:
        """Raw values on a number line: numbers as they are, times as seconds since 1970 or midnight."""
        values = raw.astype(np.float64)
        return values * 86_400 if self.kind == "date" else values / 10.0**self.scale

    def raw(self, point: Fraction) -> Fraction:
        """The reverse of `floats`, exactly. The result may lie between two raw values."""
        return point / 86_400 if self.kind == "date" else point * Fraction(10) ** self.scale

    def value(self, raw: Any) -> Value:
        """The Python value. Times are cut to microseconds, and held within the years 1 to 9999."""
        match self.kind:
            case "float":
                return float(raw)
            case "decimal":
                return Decimal(f"{raw}e{-self.scale}")
            case "boolean":
                return bool(raw)
            case "string":
                return str(raw, errors="backslashreplace")
            case "binary":
                return bytes(raw)
            case "date":
                return _moment(int(raw) * 86_400_000_000).date()
            case "timestamp" | "time":
                moment = _moment(int(raw) // 10 ** (self.scale - 6))
                zone = UTC if self.zoned else None
                return moment.time() if self.kind == "time" else moment.replace(tzinfo=zone)
        return int(raw)

    def json(self, raw: Any) -> Any:
        """The value for JSON, with nothing lost: decimals as strings, times in ISO 8601, binary in hex."""
        match self.kind:
            case "decimal":
                return format(self.value(raw), "f")
            case "binary":
                return raw.hex()
            case "date":
                return str(np.datetime64(int(raw), "D"))
            case "timestamp" | "time":
                seconds, nanoseconds = divmod(int(raw) * 10 ** (9 - self.scale), 10**9)
                fraction = f".{nanoseconds:09}".removesuffix("000") if nanoseconds else ""
                text = f"{np.datetime64(seconds, 's')}{fraction}{'+00:00' if self.zoned else ''}"
                return text.partition("T")[2] if self.kind == "time" else text
        return self.value(raw)


Schema = Mapping[str, ColumnType]


def _moment(microseconds: int) -> datetime:
    first, last = (_EARLIEST - _EPOCH) // _MICROSECOND, (_LATEST - _EPOCH) // _MICROSECOND
    return _EPOCH + min(max(microseconds, first), last) * _MICROSECOND
