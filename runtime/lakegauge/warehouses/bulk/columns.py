"""Column types in terms that all the warehouses share."""

from dataclasses import dataclass
from enum import StrEnum

MOST_DIGITS = 38
INT64_DIGITS = 19
DOUBLE_BITS, SINGLE_BITS = 53, 24


class Kind(StrEnum):
    BOOLEAN = "boolean"
    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    TEXT = "text"
    BINARY = "binary"
    JSON = "json"
    DATE = "date"
    TIME = "time"
    TIMESTAMP = "timestamp"
    ZONED = "zoned timestamp"


EXACT = {Kind.INTEGER, Kind.DECIMAL}
LONG = {Kind.TEXT, Kind.BINARY, Kind.JSON}
DATED = {Kind.DATE, Kind.TIMESTAMP, Kind.ZONED}
TIMED = {Kind.TIME, Kind.TIMESTAMP, Kind.ZONED}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    precision: int = 0
    """The digits of an exact number, or the bits of a float."""
    scale: int = 0
    """The digits after the point, of a number or of a second."""
    unbounded: bool = False
    """Whether values may go beyond that precision and scale, as those of Oracle's bare NUMBER do."""
    is_lob: bool = False
    width: int | None = None
    """The bytes that a VARCHAR holds, where it would cut trailing spaces to make a value fit."""
    offsets: bool = False
    """Whether each value remembers its offset from UTC."""
    years: tuple[int, int] = (1, 9999)

    def __str__(self) -> str:
        if self.kind is Kind.DECIMAL:
            return f"decimal({self.precision},{self.scale})"
        return f"{self.kind}({self.precision})" if self.kind is Kind.FLOAT else self.kind

    def can_take(self, wanted: "Column") -> bool:
        """Whether this column will do in place of the wanted one, with nothing rounded in silence.

        A narrower integer or text will do, since a value that overflows it is an error.
        """
        if self.kind is Kind.INTEGER:
            return wanted.kind in EXACT and wanted.scale == 0
        if self.kind is Kind.DECIMAL:
            more_whole_digits = self.precision - self.scale >= wanted.precision - wanted.scale
            return wanted.kind in EXACT and self.scale >= wanted.scale and more_whole_digits
        return self.kind is wanted.kind and self.precision >= wanted.precision


def at_full_width(column: Column) -> Column:
    """As Snowflake and ADW keep it. An integer gets room to grow, since a wider one is no change of type."""
    precision = max(column.precision, INT64_DIGITS - 1) if column.kind is Kind.INTEGER else column.precision
    scale = 9 if column.kind in TIMED else column.scale
    return Column(column.name, column.kind, precision, scale, offsets=column.kind is Kind.ZONED)


def exact_number(name: str, precision: int, scale: int) -> Column:
    is_int64 = scale == 0 and precision < INT64_DIGITS
    return Column(name, Kind.INTEGER if is_int64 else Kind.DECIMAL, precision, scale)
