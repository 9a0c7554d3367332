"""Sum, mean, spread and shape, from power sums that are added as exact fractions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from lakegauge.metrics.arrays import Array
from lakegauge.metrics.tally import Tally


@dataclass(frozen=True)
class Moments:
    """The sums of the values' powers 0 to 4.

    In floats these cancel ruinously. So a batch is summed in floats about its own centre, where nothing
    cancels, and moved to zero in fractions. From there on merging is exact, in any order.
    """

    sums: tuple[Fraction, ...] = (Fraction(0),) * 5
    has_total: bool = True
    """False once the total has been rounded."""

    @classmethod
    def of(cls, tally: Tally, scale: int) -> "Moments":
        """From an exact tally of raw values."""
        values, counts = tally.values, tally.counts
        if not len(values):
            return cls()
        rows = int(counts.sum())
        repeats = counts if rows > len(values) else None
        middle = (
            rows // 2 if repeats is None else np.searchsorted(np.cumsum(repeats), rows // 2, side="right")
        )
        centre, unit, offsets = centred(values, values[0], values[middle], values[-1])

        about_centre = [Fraction(rows), _total(values, repeats, rows) - rows * centre]
        powers = offsets.copy() if repeats is None else offsets * repeats
        for power in (2, 3, 4):
            powers *= offsets
            about_centre.append(Fraction(powers.sum()) * unit**power)
        sums = _shifted(about_centre, centre)
        return cls(tuple(total / 10 ** (scale * power) for power, total in enumerate(sums)))

    def __add__(self, other: "Moments") -> "Moments":
        sums = tuple(mine + theirs for mine, theirs in zip(self.sums, other.sums, strict=True))
        return Moments(sums, self.has_total and other.has_total)

    def moved_to(self, total: Fraction) -> "Moments":
        """The same spread and shape, with every value moved alike so that they add up to `total`."""
        return Moments(tuple(_shifted(self.sums, (total - self.total) / self.count)))

    def rounded(self, *, keep_total: bool) -> "Moments":
        """With spread and shape to four digits, and the mean to about a hundredth of the spread."""
        digits, rows, mean = Context(prec=4), self.sums[0], self.total / self.count
        central = [digits.divide(*(it / rows).as_integer_ratio()) for it in self._central]
        if not keep_total:
            unit = Fraction(10) ** (central[2].adjusted() // 2 - 2)
            mean = round(mean / unit) * unit
        return Moments(tuple(_shifted([rows * Fraction(it) for it in central], mean)), keep_total)

    @property
    def count(self) -> int:
        return int(self.sums[0])

    @property
    def total(self) -> Fraction:
        return self.sums[1]

    @property
    def mean(self) -> float | None:
        return as_float(self.total / self.count) if self.count else None

    def variance(self, ddof: int = 1) -> float | None:
        return as_float(self._central[2] / (self.count - ddof)) if self.count > ddof else None

    def stddev(self, ddof: int = 1) -> float | None:
        return square_root(self._central[2] / (self.count - ddof)) if self.count > ddof else None

    @property
    def skewness(self) -> float | None:
        """Fisher's g1, as `scipy.stats.skew` gives it."""
        if not self.count or not (second := self._central[2]):
            return None
        third = self._central[3]
        return math.sqrt(self.count * third**2 / second**3) * (-1 if third < 0 else 1)

    @property
    def kurtosis(self) -> float | None:
        """The excess over a normal distribution's, as `scipy.stats.kurtosis` gives it."""
        if not self.count or not (second := self._central[2]):
            return None
        return float(self.count * self._central[4] / second**2 - 3)

    @cached_property
    def _central(self) -> list[Fraction]:
        """The power sums about the mean."""
        return _shifted(self.sums, -self.total / self.count)


def centred(values: Array, low: Any, median: Any, high: Any) -> tuple[Fraction, Fraction, Array]:
    """Write each value as centre + unit * offset.

    The centre is the median, which is never more than a standard deviation from the mean. The unit is a
    power of two: it rounds nothing, and keeps fourth powers from overflowing or vanishing.
    """
    if values.dtype == np.float64:
        unit = _unit(low, high)
        offsets = values * (1 / unit)
        offsets -= median / unit
        return Fraction(median), Fraction(unit), offsets
    wide = int(high) - int(low) >= 2**63
    unit = _unit(0, int(high) - int(low))
    offsets = ((values.astype(object) if wide else values) - int(median)).astype(np.float64)
    offsets *= 1 / unit
    return Fraction(int(median)), Fraction(unit), offsets


def as_float(exact: Fraction) -> float | None:
    """The nearest float, or None past the largest."""
    try:
        return float(exact)
    except OverflowError:
        return None


def square_root(exact: Fraction) -> float | None:
    """Taken in decimals, since the square of a float need not fit in one."""
    digits = Context(prec=40)
    return as_float(Fraction(digits.sqrt(digits.divide(exact.numerator, exact.denominator))))


def _shifted(sums: Sequence[Fraction], by: Fraction) -> list[Fraction]:
    """The power sums of x + by, from those of x: Pascal's triangle, a row at a time.

    It is worked in whole numbers, since fractions would be reduced at every step.
    """
    common = math.lcm(*(total.denominator for total in sums))
    scales = [common * by.denominator**power for power in range(len(sums))]
    whole = [
        total.numerator * (scale // total.denominator) for total, scale in zip(sums, scales, strict=True)
    ]
    for first in range(1, len(sums)):
        for power in range(len(sums) - 1, first - 1, -1):
            whole[power] += by.numerator * whole[power - 1]
    return list(map(Fraction, whole, scales))


def _unit(low: float, high: float) -> float:
    """A power of two near the largest magnitude, such that its inverse is a float too."""
    return 2.0 ** min(max(math.frexp(max(-low, high))[1], -1022), 1022)


def _total(ordered: Array, repeats: Array | None, rows: int) -> Fraction:
    """The sum, taken in two parts so that integers cannot overflow and floats keep some 85 bits."""

    def add_up(part: Array) -> Fraction:
        return Fraction((part if repeats is None else part * repeats).sum(keepdims=True).item())

    if ordered.dtype == np.float64:
        unit, grid = _unit(ordered[0], ordered[-1]), 2.0 ** (rows.bit_length() + 2)
        fine = ordered * (1 / unit)
        coarse = fine + grid  # adding and taking away a large number leaves a part whose sum is exact
        coarse -= grid
        fine -= coarse
        return (add_up(coarse) + add_up(fine)) * Fraction(unit)
    if ordered.dtype == object or max(-int(ordered[0]), int(ordered[-1])) * rows < 2**63:
        return add_up(ordered)
    return add_up(ordered >> 32) * 2**32 + add_up(ordered & 0xFFFFFFFF)
