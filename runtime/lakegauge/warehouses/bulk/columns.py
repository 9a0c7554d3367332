"""Column types in terms that all the warehouses share."""

from dataclasses import dataclass
from enum import StrEnum

MOST_DIGITS = 38
INT64_DIGITS = 19
DOUBLE_BITS, SINGLE_BITS = 53, 24


class SqlType(StrEnum):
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


EXACT = {SqlType.INTEGER, SqlType.DECIMAL}
LONG = {SqlType.TEXT, SqlType.BINARY, SqlType.JSON}
DATED = {SqlType.DATE, SqlType.TIMESTAMP, SqlType.ZONED}
TIMED = {SqlType.TIME, SqlType.TIMESTAMP, SqlType.ZONED}


@dataclass(frozen=True)
class SqlColumn:
    name: str
    type: SqlType
    precision: int = 0
    """The digits of an exact number, or the bits of a float."""
    scale: int = 0
    """The digits after the point, of a number or of a second."""
    unbounded: bool = False
    """Whether values may go beyond that precision and scale, as those of Oracle's bare NUMBER do."""
    is_lob: bool = False
    width: int | None = None
    """The most bytes of text that it holds, where that is known."""
    offsets: bool = False
    """Whether each value remembers its offset from UTC."""
    years: tuple[int, int] = (1, 9999)

    def __str__(self) -> str:
        if self.type is SqlType.DECIMAL:
            return f"decimal({self.precision},{self.scale})"
        return f"{self.type}({self.precision})" if self.type is SqlType.FLOAT else self.type

    def can_take(self, wanted: "SqlColumn") -> bool:
        """Whether this column will do in place of the wanted one, with nothing rounded in silence.

        A narrower integer or text will do, since a value that overflows it is an error.
        """
        if self.type is SqlType.INTEGER:
            return wanted.type in EXACT and wanted.scale == 0
        if self.type is SqlType.DECIMAL:
            more_whole_digits = self.precision - self.scale >= wanted.precision - wanted.scale
            return wanted.type in EXACT and self.scale >= wanted.scale and more_whole_digits
        return self.type is wanted.type and self.precision >= wanted.precision


def at_full_width(column: SqlColumn) -> SqlColumn:
    """As Snowflake and ADW keep it. An integer gets room to grow, since a wider one is no change of type."""
    precision = (
        max(column.precision, INT64_DIGITS - 1) if column.type is SqlType.INTEGER else column.precision
    )
    scale = 9 if column.type in TIMED else column.scale
    return SqlColumn(column.name, column.type, precision, scale, offsets=column.type is SqlType.ZONED)


def in_microseconds(column: SqlColumn) -> SqlColumn:
    """As Redshift and DuckDB keep it."""
    return SqlColumn(column.name, column.type, column.precision, 6 if column.type in TIMED else column.scale)


def exact_number(name: str, precision: int, scale: int) -> SqlColumn:
    is_int64 = scale == 0 and precision < INT64_DIGITS
    return SqlColumn(name, SqlType.INTEGER if is_int64 else SqlType.DECIMAL, precision, scale)
