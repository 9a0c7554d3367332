"""Sum, mean, spread and shape, from power sums that are added as exact fractions."""

import math
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction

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

    @classmethod
    def of(cls, tally: Tally, scale: int) -> "Moments":
        """From an exact tally of raw values."""
        if not len(tally.values):
            return cls()
        rows = int(tally.counts.sum())
        centre, unit, offsets = centred(tally.values, tally.counts)
        about_centre, powers = [Fraction(rows)], offsets * tally.counts
        for power in range(1, 5):
            about_centre.append(Fraction(float(powers.sum())) * unit**power)
            powers *= offsets
        if tally.values.dtype != np.float64:
            about_centre[1] = _whole_sum(tally, rows) - rows * centre
        sums = _shifted(about_centre, centre)
        return cls(tuple(total / Fraction(10) ** (scale * power) for power, total in enumerate(sums)))

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(tuple(mine + theirs for mine, theirs in zip(self.sums, other.sums, strict=True)))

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
        return as_float(self._central(2) / (self.count - ddof)) if self.count > ddof else None

    def stddev(self, ddof: int = 1) -> float | None:
        return square_root(self._central(2) / (self.count - ddof)) if self.count > ddof else None

    @property
    def skewness(self) -> float | None:
        """Fisher's g1, as `scipy.stats.skew` gives it."""
        if not self.count or not (second := self._central(2)):
            return None
        third = self._central(3)
        return math.sqrt(self.count * third**2 / second**3) * (-1 if third < 0 else 1)

    @property
    def kurtosis(self) -> float | None:
        """The excess over a normal distribution's, as `scipy.stats.kurtosis` gives it."""
        if not self.count or not (second := self._central(2)):
            return None
        return float(self.count * self._central(4) / second**2 - 3)

    def _central(self, power: int) -> Fraction:
        return _shifted(list(self.sums), -self.total / self.count)[power]


def centred(values: Array, counts: Array | None = None) -> tuple[Fraction, Fraction, Array]:
    """Write each value as centre + unit * offset, with the centre near the mean and offsets of about 1 at most.

    The unit is a power of two: it rounds nothing, and keeps fourth powers from overflowing or vanishing.
    """
    low, high = values.min(), values.max()
    if values.dtype == np.float64:
        exponent = math.frexp(max(-low, high))[1]
        offsets = np.ldexp(values, -exponent)
        middle = offsets[np.abs(offsets - np.average(offsets, weights=counts)).argmin()]
        offsets -= middle
        return Fraction(middle) * Fraction(2) ** exponent, Fraction(2) ** exponent, offsets
    low, spread = int(low), int(high) - int(low)
    if spread >= 2**63:
        values = values.astype(object)
    above = round(np.average((values - low).astype(np.float64), weights=counts))
    centre, exponent = low + min(above, spread), spread.bit_length()
    return (
        Fraction(centre),
        Fraction(2) ** exponent,
        np.ldexp((values - centre).astype(np.float64), -exponent),
    )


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


def _shifted(sums: list[Fraction], by: Fraction) -> list[Fraction]:
    """The power sums of x + by, from those of x: Pascal's triangle, a row at a time."""
    shifted = list(sums)
    for first in range(1, len(sums)):
        for power in range(len(sums) - 1, first - 1, -1):
            shifted[power] += by * shifted[power - 1]
    return shifted


def _whole_sum(tally: Tally, rows: int) -> int:
    values, counts = tally.values, tally.counts
    if values.dtype == object or max(-int(values[0]), int(values[-1])) * rows < 2**63:
        return int(values @ counts)
    return (int((values >> 32) @ counts) << 32) + int((values & 0xFFFFFFFF) @ counts)
