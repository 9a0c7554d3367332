"""A series is one figure from every load, on a scale where its errors are alike at any level."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.distances import Floats
from lakegauge.checks.history import FEWEST_LOADS

Side = Literal["both", "high", "low"]

_LEAST_SHARE = 0.11
"""The smallest change of a share that matters, as an angle: from 0 to 1.2%, or from 50 to 61%."""


@dataclass(frozen=True)
class Series:
    check: str
    """The finding's name, which several figures may share. A column gets one finding for each name."""
    label: str
    """What it is, in words that hold no value from the data."""
    values: Floats
    natural: Callable[[float], float]
    """From the scale of `values` back to the figure's own."""
    written: Callable[[float], str]
    least: float
    """The smallest change that matters."""
    chance: float = 0
    """The standard error that sampling alone gives the last value."""
    side: Side = "both"
    """Where it can be unusual."""
    most: float = math.inf
    """The largest change that can be normal, if the figure is mostly steady."""
    detail: str | None = None
    """The label with the value that it is about, for reports only."""
    is_value: bool = False
    """Whether the figure itself tells of the data's values, as a mean does and a count does not."""

    @property
    def is_of_size(self) -> bool:
        return self.check in ("rows", "time covered")


def share(
    check: str, label: str, counts: Floats, rows: Floats, side: Side = "both", detail: str | None = None
) -> Series:
    """On the arcsine scale, a share's standard error depends on the number of rows alone."""
    angles, chance = np.arcsin(np.sqrt(np.minimum(counts / rows, 1))), 0.5 / math.sqrt(rows[-1])
    figure = Series(check, f"the share of {label}", angles, _from_angle, wording.percent, _LEAST_SHARE)
    return replace(figure, chance=chance, side=side, detail=detail and f"the share of {detail}")


def rate(check: str, label: str, counts: Floats, rows: Floats, side: Side = "high") -> Series:
    """The share of rows with a flaw. It comes in bursts, which the arcsine scale would make too much of."""
    shares = counts / rows
    known = np.sort(shares[shares >= 0][:FEWEST_LOADS])  # The oldest, which a lasting fault has not reached.
    usual = float(known[len(known) // 2]) if len(known) else 0
    angle = math.asin(math.sqrt(min(usual, 1 - usual)))
    least = _from_angle(angle + math.hypot(_LEAST_SHARE, 2 / math.sqrt(rows[-1]))) - _from_angle(angle)
    return Series(check, f"the share of {label}", shares, _as_share, wording.percent, least, side=side)


def size(
    check: str,
    label: str,
    sizes: Floats,
    factor: float,
    *,
    slack: float = 0,
    chance: float = 0,
    side: Side = "both",
    written: Callable[[float], str] = wording.number,
    is_value: bool = False,
) -> Series:
    """On a log scale, halving is as far as doubling. Sizes well below `slack` count as alike."""

    def natural(logarithm: float) -> float:
        return max(math.exp(min(logarithm, 700)) - slack, 0)

    logarithms, least = np.log(sizes + slack), math.log(factor)
    return Series(check, label, logarithms, natural, written, least, chance, side, is_value=is_value)


def whole(count: float) -> str:
    return f"{count:,.0f}"


def _as_share(value: float) -> float:
    return min(max(value, 0), 1)


def _from_angle(angle: float) -> float:
    return math.sin(min(max(angle, 0), math.pi / 2)) ** 2
