"""How strongly two columns go together. A row counts only where both have a finite value."""

import math
from collections import Counter
from dataclasses import astuple, dataclass
from fractions import Fraction
from operator import add
from typing import Literal

import numpy as np
import pyarrow as pa

from lakegauge.errors import SpecError
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.categories import categories
from lakegauge.metrics.cells import plain, raw_values, without_nulls
from lakegauge.metrics.kinds import ColumnType
from lakegauge.metrics.moments import centred
from lakegauge.metrics.tally import EXACT_LIMIT
from lakegauge.metrics.value_keys import category_key

Measure = Literal["pearson", "cramers_v", "correlation_ratio"]
CELL_LIMIT = 100_000


@dataclass(frozen=True)
class Pearson:
    rows: int = 0
    x: Fraction = Fraction(0)
    y: Fraction = Fraction(0)
    xx: Fraction = Fraction(0)
    yy: Fraction = Fraction(0)
    xy: Fraction = Fraction(0)
    measure: Literal["pearson"] = "pearson"

    @classmethod
    def of(cls, left: pa.ChunkedArray, right: pa.ChunkedArray) -> "Pearson":
        both = _has_number(left) & _has_number(right)
        if not both.any():
            return cls()
        x, y = _Numbers.of(left, both), _Numbers.of(right, both)
        return cls(len(x.offsets), x.total(), y.total(), x.dot(x), y.dot(y), x.dot(y))

    def __add__(self, other: "Pearson") -> "Pearson":
        return Pearson(*map(add, astuple(self)[:-1], astuple(other)[:-1]))  # all but `measure`

    @property
    def value(self) -> float | None:
        together = self.rows * self.xy - self.x * self.y
        apart = (self.rows * self.xx - self.x**2) * (self.rows * self.yy - self.y**2)
        return (
            math.sqrt(min(float(together**2 / apart), 1)) * (-1 if together < 0 else 1) if apart > 0 else None
        )


@dataclass(frozen=True)
class CramersV:
    """A contingency table, keyed by digests. The cells are dropped past `CELL_LIMIT` of them."""

    rows: int
    cells: tuple[tuple[tuple[int, int], int], ...] | None
    measure: Literal["cramers_v"] = "cramers_v"

    @classmethod
    def of(cls, left: pa.ChunkedArray, right: pa.ChunkedArray) -> "CramersV":
        (across, x), (down, y) = categories(left), categories(right)
        both = (x >= 0) & (y >= 0)
        cells, counts = np.unique(x[both] * len(down) + y[both], return_counts=True)
        if len(cells) > CELL_LIMIT:
            return cls(int(both.sum()), None)
        keys = zip(
            _keys(left, across, cells // len(down)), _keys(right, down, cells % len(down)), strict=True
        )
        return cls(int(both.sum()), tuple(sorted(zip(keys, counts.tolist(), strict=True))))

    def __add__(self, other: "CramersV") -> "CramersV":
        if self.cells is None or other.cells is None:
            return CramersV(self.rows + other.rows, None)
        cells = Counter(dict(self.cells)) + Counter(dict(other.cells))
        return CramersV(
            self.rows + other.rows, tuple(sorted(cells.items())) if len(cells) <= CELL_LIMIT else None
        )

    def chi_square(self) -> tuple[float, int, int] | None:
        """Pearson's statistic with no correction, and how many categories each column has."""
        if not self.cells:
            return None
        across: Counter[int] = Counter()
        down: Counter[int] = Counter()
        for (x, y), rows in self.cells:
            across[x] += rows
            down[y] += rows
        terms = [rows**2 / (across[x] * down[y]) for (x, y), rows in self.cells]
        return max(self.rows * math.fsum([*terms, -1]), 0.0), len(across), len(down)

    @property
    def value(self) -> float | None:
        test = self.chi_square()
        if test is None or (freedom := min(test[1:]) - 1) == 0:
            return None
        return math.sqrt(min(test[0] / (self.rows * freedom), 1))


@dataclass(frozen=True)
class CorrelationRatio:
    """The rows and the sum of a number per category. The groups are dropped past `EXACT_LIMIT` of them."""

    rows: int
    squares: Fraction
    groups: dict[int, tuple[int, Fraction]] | None
    measure: Literal["correlation_ratio"] = "correlation_ratio"

    @classmethod
    def of(cls, left: pa.ChunkedArray, right: pa.ChunkedArray) -> "CorrelationRatio":
        values, codes = categories(left)
        both = (codes >= 0) & _has_number(right)
        if not both.any():
            return cls(0, Fraction(0), {})
        y, sizes = _Numbers.of(right, both), np.bincount(codes[both])
        seen, sums = np.flatnonzero(sizes), np.bincount(codes[both], y.offsets)
        if len(seen) > EXACT_LIMIT:
            return cls(len(y.offsets), y.dot(y), None)
        groups = zip(_keys(left, values, seen), sizes[seen].tolist(), sums[seen].tolist(), strict=True)
        totals = {
            key: (rows, rows * y.centre + Fraction(total) * y.unit) for key, rows, total in sorted(groups)
        }
        return cls(len(y.offsets), y.dot(y), totals)

    def __add__(self, other: "CorrelationRatio") -> "CorrelationRatio":
        rows, squares = self.rows + other.rows, self.squares + other.squares
        if self.groups is None or other.groups is None or len(self.groups | other.groups) > EXACT_LIMIT:
            return CorrelationRatio(rows, squares, None)
        groups = self.groups | other.groups
        for key in self.groups.keys() & other.groups.keys():
            (my_rows, my_sum), (their_rows, their_sum) = self.groups[key], other.groups[key]
            groups[key] = my_rows + their_rows, my_sum + their_sum
        return CorrelationRatio(rows, squares, dict(sorted(groups.items())))

    @property
    def value(self) -> float | None:
        if not self.groups:
            return None
        mean = sum((total for _, total in self.groups.values()), Fraction(0)) / self.rows
        if (spread := self.squares - self.rows * mean**2) <= 0:
            return None
        between = math.fsum(
            rows * (total / rows - mean) ** 2 / spread for rows, total in self.groups.values()
        )
        return math.sqrt(min(between, 1))


@dataclass(frozen=True)
class Rounded:
    """What redaction leaves of a measure, whose sums and cells would give rows away. It does not add up."""

    rows: int
    value: float | None
    measure: Literal["rounded"] = "rounded"

    @classmethod
    def of(cls, association: "Association") -> "Rounded":
        return cls(association.rows, association.value and round(association.value, 3))

    def __add__(self, other: "Rounded") -> "Rounded":
        return Rounded(self.rows + other.rows, None)


Association = Pearson | CramersV | CorrelationRatio | Rounded
_MEASURES: dict[Measure, type[Pearson | CramersV | CorrelationRatio]] = {
    "pearson": Pearson,
    "cramers_v": CramersV,
    "correlation_ratio": CorrelationRatio,
}


@dataclass(frozen=True)
class Pair:
    """Two columns and a measure. For the correlation ratio, `left` is the category."""

    left: str
    right: str
    measure: Measure

    @classmethod
    def of(cls, schema: pa.Schema, left: str, right: str, measure: str | None = None) -> "Pair":
        """With no measure named, the one that suits the columns' types."""
        types = {name: ColumnType.of(schema.field(name).type) for name in (left, right)}
        if types[left].is_ordered and not types[right].is_ordered and measure in (None, "correlation_ratio"):
            left, right = right, left
        numbers = [types[name].is_ordered or types[name].kind == "null" for name in (left, right)]
        fitting: list[Measure] = [] if any(t.kind == "nested" for t in types.values()) else ["cramers_v"]
        if fitting and numbers[1]:
            fitting += ["correlation_ratio", "pearson"] if numbers[0] else ["correlation_ratio"]
        for candidate in reversed(fitting):
            if measure in (None, candidate):
                return cls(left, right, candidate)
        raise SpecError(
            f"{left!r} ({types[left]}) and {right!r} ({types[right]}) have no {measure or 'association'}. "
            + (f"Ask for {' or '.join(fitting)}." if fitting else "Pair columns that are not nested.")
        )

    def __call__(self, batch: pa.Table) -> Association:
        return _MEASURES[self.measure].of(batch[self.left], batch[self.right])


@dataclass(frozen=True)
class _Numbers:
    """Numbers as centre + unit * offset, so that their sums lose nothing to cancellation."""

    centre: Fraction
    unit: Fraction
    offsets: Array

    @classmethod
    def of(cls, cells: pa.ChunkedArray, rows: Array) -> "_Numbers":
        type = ColumnType.of(cells.type)
        raw = raw_values(plain(cells) if rows.all() else plain(cells).filter(rows), type)
        sample = np.sort(raw[:: len(raw) // 1_000 + 1])  # a centre near the median is as good
        centre, unit, offsets = centred(raw, raw.min(), sample[len(sample) // 2], raw.max())
        return cls(centre / 10**type.scale, unit / 10**type.scale, offsets)

    def total(self) -> Fraction:
        return len(self.offsets) * self.centre + self.unit * Fraction(self.offsets.sum())

    def dot(self, other: "_Numbers") -> Fraction:
        about_centres = self.unit * other.unit * Fraction((self.offsets * other.offsets).sum())
        shift = self.centre * other.total() + other.centre * self.total()
        return about_centres + shift - len(self.offsets) * self.centre * other.centre


def _has_number(cells: pa.ChunkedArray) -> Array:
    array = plain(cells)
    usable = np.array(array.is_valid())
    if pa.types.is_floating(array.type):
        usable[np.flatnonzero(usable)] = np.isfinite(without_nulls(array).to_numpy())
    return usable


def _keys(cells: pa.ChunkedArray, values: list[object], codes: Array) -> list[int]:
    type = ColumnType.of(cells.type)
    by_code = {code: category_key(values[code], type) for code in np.unique(codes).tolist()}
    return [by_code[code] for code in codes.tolist()]
