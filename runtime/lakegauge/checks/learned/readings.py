"""A sign is one figure of every load, on a scale where chance moves it about equally at any level."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median
from typing import Generic, NamedTuple, TypeVar

from lakegauge.checks import wording
from lakegauge.checks.learned.bands import lasting_steps

T = TypeVar("T")
R = TypeVar("R")

# The least changes of a share that matter, as angles.
RARE_EVENT = 0.07
"""From 0 to 0.5%, or from 50 to 57%."""
CHANGE_OF_MIX = 0.11
"""From 0 to 1.2%, or from 50 to 61%."""
BURST = 0.22
"""From 0 to 4.8%, or from 1 to 10%."""


@dataclass(frozen=True)
class Series(Generic[T]):
    """Something of each load, oldest first and last the load under test, with None where a load lacks it."""

    items: Sequence[T | None]
    teaches: Sequence[bool]
    """Whether each load shows what is normal. The others are read only to be drawn."""

    @property
    def now(self) -> T | None:
        return self.items[-1]

    @property
    def past(self) -> list[T]:
        return [
            it for it, teaches in zip(self.items, self.teaches, strict=True) if teaches and it is not None
        ]

    def map(self, read: Callable[[T], R | None]) -> "Series[R]":
        return Series([None if it is None else read(it) for it in self.items], self.teaches)

    def where(self, keep: Callable[[T], object]) -> "Series[T]":
        return self.map(lambda it: it if keep(it) else None)


class Reading(NamedTuple):
    value: float
    noise: float
    """The standard error that sampling alone gives the value."""
    rows: int


@dataclass(frozen=True)
class Scale:
    natural: Callable[[float], float]
    written: Callable[[float], str]


def _day(seconds: float) -> str:
    return str(date(1970, 1, 1) + timedelta(seconds=min(max(seconds, -6e10), 2.5e11)))


SHARE = Scale(lambda angle: math.sin(min(max(angle, 0), math.pi / 2)) ** 2, wording.percent)
SIZE = Scale(lambda logarithm: math.exp(min(logarithm, 700)), wording.number)
COUNT = Scale(SIZE.natural, lambda count: f"{count:,.0f}")
PLAIN = Scale(float, wording.number)
MOMENT = Scale(float, _day)


@dataclass(frozen=True)
class Sign:
    check: str
    """Its family, which holds no value from the data. A column gets one finding for each."""
    label: str
    """What was seen, with `{}` for the figure."""
    readings: Series[Reading]
    scale: Scale
    least: float
    """The smallest change that matters."""
    may_fall: bool = False


def share(count: float, rows: int, sampled: float = math.inf) -> Reading:
    """As an angle, whose standard error depends on the rows alone."""
    angle = math.asin(math.sqrt(min(count / rows, 1)))
    return Reading(angle, 0.5 / math.sqrt(min(rows, sampled)), round(count))


def size(value: float, noise: float, rows: int) -> Reading | None:
    """As a logarithm, so that halving is as far as doubling."""
    return Reading(math.log(value), noise, rows) if value > 0 else None


def share_sign(
    check: str, label: str, readings: Series[Reading], least: float, *, may_fall: bool = False
) -> Sign:
    """A share's past says how watchful to be."""
    past = readings.past
    if readings.now:  # a fault that is still going on says nothing about that
        past = past[: next(lasting_steps([it.value for it in (*past, readings.now)], least), None)]
    past.sort()
    if past and past[0].value == past[-1].value:
        # What has never happened is news after four rows, not seven.
        readings = readings.map(lambda it: it._replace(noise=0.7 * it.noise))
    elif past:
        # What comes in bursts, as cancellations do, has larger bursts than a few weeks show.
        usual, high = median(reading.value for reading in past), past[-1 - len(past) // 20]
        if high.value > max(1.5 * usual, usual + 2.5 * high.noise):
            least = BURST
    return Sign(check, label, readings, SHARE, least, may_fall)
