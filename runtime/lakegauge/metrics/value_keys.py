"""Keys by which values are compared across profiles, even where redaction has hidden them."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from hashlib import blake2b
from typing import Any

from lakegauge.metrics.kinds import ColumnType

NO_VALUE = -1
"""The key of the segment whose rows have no value; every other key is a digest."""


@dataclass(frozen=True)
class Hidden:
    """Stands in for a text value that a redacted profile knows only by its digest."""

    digest: int

    def __str__(self) -> str:
        return f"#{self.digest:012x}"


def digest(text: bytes) -> int:
    """A one-way hash of 48 bits: enough to keep a column's 8,192 values apart, and no more."""
    return int.from_bytes(blake2b(text, digest_size=6, person=b"lakegauge").digest())


def value_key(raw: Any, type: ColumnType) -> Hashable:
    """A key that is equal for equal values, across types that widen and across redaction."""
    if type.is_text:
        return Hidden(digest(raw))
    if type.is_number:
        return Fraction(str(type.value(raw)))  # by its digits, so that the float 0.1 is the decimal 0.10
    return type.json(raw) if type.is_temporal else type.value(raw)


def category_key(raw: Any, type: ColumnType) -> int:
    """Like `value_key`, but always a digest, so that it can be stored."""
    if type.is_text:
        return digest(raw)
    return digest(str(value_key(raw, type)).encode())


def segment_key(raw: Any, type: ColumnType) -> int:
    return NO_VALUE if raw is None else category_key(raw, type)
