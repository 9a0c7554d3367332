"""What each row must meet, as plain data. Limits are converted to the column's type, never the reverse."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from hashlib import sha256
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks import wording
from lakegauge.checks.estimates import limit_position
from lakegauge.checks.verdict import CannotTellError
from lakegauge.errors import SpecError
from lakegauge.metrics import ColumnType
from lakegauge.spec.checks import Value

_VALUES_IN_WORDS = 8

Raw = int | float


@dataclass(frozen=True)
class Predicate:
    """A condition on a column's values. As in SQL, a null neither meets it nor breaks it."""

    column: str


@dataclass(frozen=True)
class Between(Predicate):
    limits: tuple[Value | None, Value | None]

    def __str__(self) -> str:
        return wording.between(*(None if limit is None else str(limit) for limit in self.limits))

    def raw_limits(self, type: ColumnType, arrow: pa.DataType) -> tuple[Raw | None, Raw | None]:
        """The lowest and the highest raw value that a column of this type may hold."""
        if not type.is_ordered:
            raise CannotTellError(f"the column's type is {type.kind}, not a number or a time")

        def raw(limit: Value | None, inwards: Callable[[Fraction], int]) -> Raw | None:
            if limit is None:
                return None
            point = type.raw(limit_position(limit, type.kind))
            return _as_float(point, arrow) if type.kind == "float" else inwards(point)

        return raw(self.limits[0], math.ceil), raw(self.limits[1], math.floor)


@dataclass(frozen=True)
class OneOf(Predicate):
    values: tuple[Value, ...]

    def __str__(self) -> str:
        listed, more = self.values[:_VALUES_IN_WORDS], len(self.values) - _VALUES_IN_WORDS
        return f"one of {', '.join(map(wording.shown, listed))}" + (f" and {more} more" if more > 0 else "")

    def raw_values(self, type: ColumnType, arrow: pa.DataType) -> list[Raw]:
        """For a column that is not text. The values that no row of its type can have are left out."""
        if type.kind == "nested":
            raise CannotTellError("the column is nested")
        points = []
        for each in self.values:
            with suppress(CannotTellError):
                points.append(type.raw(limit_position(each, type.kind)))
        if not points:
            raise CannotTellError(f"the column's type is {type.kind}, and none of the listed values is")
        if type.kind == "float":
            return [_as_float(point, arrow) for point in points]
        return [int(point) for point in points if point.denominator == 1]


@dataclass(frozen=True)
class NoneOf(Predicate):
    values: tuple[Value, ...]

    def __str__(self) -> str:
        return f"not {self.opposite}"

    @property
    def opposite(self) -> OneOf:
        return OneOf(self.column, self.values)


@dataclass(frozen=True)
class Matches(Predicate):
    pattern: str

    def __post_init__(self) -> None:
        try:
            pc.match_substring_regex(pa.array([""]), self.pattern)
        except pa.ArrowInvalid as error:
            raise SpecError(
                f"The pattern for {self.column!r} is not in RE2's syntax, which has no look-around "
                f"and no back-references: {str(error).removeprefix('Invalid regular expression: ')}"
            ) from None

    def __str__(self) -> str:
        return f"a match of {self.pattern}"

    @property
    def anchored(self) -> str:
        return rf"\A(?:{self.pattern})\z"


@dataclass(frozen=True)
class Condition(Predicate):
    """A user's SQL. Its `column` is one that the measurer adds, which says where it holds."""

    sql: str

    @classmethod
    def of(cls, sql: str, where: str | None = None) -> Self:
        """With `where`, it is not evaluated on the other rows, which may be ones that it cannot cast."""
        if where:
            truth = f"CASE WHEN ({sql}\n) THEN 1 WHEN NOT ({sql}\n) THEN 0 END"
            sql = f"CASE WHEN ({where}\n) THEN {truth} END = 1"
        return cls(f"lg_holds_{sha256(sql.encode()).hexdigest()[:16]}", sql)

    @staticmethod
    def is_column(name: str) -> bool:
        return bool(re.fullmatch("lg_holds_[0-9a-f]{16}", name))


def as_text(value: Value) -> str:
    """A listed value as a column of text would hold it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def _as_float(limit: Fraction, arrow: pa.DataType) -> float:
    """In a column of 32-bit floats, 0.1 is a little more than 0.1, and is still meant to be allowed."""
    return float(pa.scalar(float(limit)).cast(arrow).as_py())
