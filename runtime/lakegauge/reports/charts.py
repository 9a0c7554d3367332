"""The geometry of a report's charts. Heights and places are shares of the drawing, from 0 to 1."""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from lakegauge.checks import distances, wording
from lakegauge.checks.verdict import Trend
from lakegauge.metrics import Column, Hidden

_TAIL = 0.005


@dataclass(frozen=True)
class Histogram:
    heights: list[float]
    baseline: list[float]
    first: str
    last: str

    @property
    def columns_path(self) -> str:
        """For SVG, on a drawing that is 50 high, and 1 wide for each bin."""
        return "".join(f"M{n}.06 50v{-50 * height:.1f}h.88V50" for n, height in enumerate(self.heights))

    @property
    def baseline_path(self) -> str:
        return f"M0 50{''.join(f'V{50 - 50 * height:.1f}h1' for height in self.baseline)}V50"


@dataclass(frozen=True)
class Bar:
    label: str
    share: str
    length: float
    baseline: float | None


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    label: str


@dataclass(frozen=True)
class Timeline:
    dots: list[Dot]
    band: tuple[float, float]
    bottom: str
    top: str
    first: str
    last: str


def histogram(column: Column, baseline: Column | None = None, bins: int = 30) -> Histogram | None:
    """The far tails are folded into the end bins, so that one outlier cannot flatten the rest."""
    if column.min is None:
        return None
    samples = [each.distribution() for each in _with_comparable(column, baseline)]
    ends = np.clip([distances.quantiles(sample, [_TAIL, 1 - _TAIL]) for sample in samples], -1e300, 1e300)
    low, high = float(ends.min()), float(ends.max())
    unit = {"integer": 1, "date": 86_400}.get(column.type.kind, 0)
    # Bins of whole numbers must each hold equally many, or the bars form a comb.
    width = (unit * math.ceil((high - low + unit) / unit / bins) if unit else (high - low) / bins) or 1
    count = min(int((high - low) // width) + 1, bins)
    shares = [
        np.bincount(((points.clip(low, high) - low) // width).clip(0, count - 1).astype(int), weights, count)
        / weights.sum()
        for points, weights in samples
    ]
    heights, *behind = (np.array(shares) / np.max(shares)).tolist()
    first = ("≤ " if any(points[0] < low for points, _ in samples) else "") + _on_axis(low, column)
    last = ("≥ " if any(points[-1] > high for points, _ in samples) else "") + _on_axis(high, column)
    return Histogram(heights, behind[0] if behind else [], first, last)


def bars(column: Column, baseline: Column | None = None, most: int = 5) -> list[Bar]:
    """The values that are commonest on either side, so that one which vanished is shown too."""
    sides = _with_comparable(column, baseline)
    shares = [{key: rows / side.finite for key, rows in side.counts_by_key().items()} for side in sides]
    commonest = (Counter(shares[0]) | Counter(shares[-1])).most_common(most)
    return [
        Bar(
            _value_label([side.spell(key) for side in sides]),
            wording.percent(shares[0].get(key, 0)),
            shares[0].get(key, 0) / commonest[0][1],
            shares[1].get(key, 0) / commonest[0][1] if len(shares) > 1 else None,
        )
        for key, _ in commonest
    ]


def timeline(trend: Trend) -> Timeline:
    known = [value for value in (*trend.values, trend.low, trend.high) if value is not None]
    bottom, top = min(known), max(known)
    written = wording.percent if trend.is_share else lambda value: wording.number(float(value))
    ages = range(len(trend.values) - 1, -1, -1)
    with_hour = len({time.date() for time in trend.times if time}) < len(trend.times)
    whens = [_when(time, age, with_hour=with_hour) for time, age in zip(trend.times, ages, strict=True)]

    def height(value: float) -> float:
        return (value - bottom) / (top - bottom or 1)

    dots = [
        Dot(place / (len(whens) - 1), height(value), f"{whens[place]}: {written(value)}")
        for place, value in enumerate(trend.values)
        if value is not None
    ]
    band = 0 if trend.low is None else height(trend.low), 1 if trend.high is None else height(trend.high)
    return Timeline(dots, band, written(bottom), written(top), whens[0], whens[-1])


def _with_comparable(column: Column, baseline: Column | None) -> list[Column]:
    if baseline and baseline.values and column.type.is_like(baseline.type):
        return [column, baseline]
    return [column]


def _value_label(spellings: list[object]) -> str:
    known = [each for each in spellings if each is not None]
    return wording.shown(min(known, key=lambda each: isinstance(each, Hidden)))


def _on_axis(point: float, column: Column) -> str:
    if not column.type.is_temporal:
        return wording.number(int(point) if column.type.kind == "integer" else point)
    moment = str(np.datetime64(int(point), "s")).replace("T", " ")
    return {"date": moment[:-9], "time": moment[-8:]}.get(column.type.kind, moment[:-3])


def _when(time: datetime | None, age: int, *, with_hour: bool) -> str:
    if time is None:
        return f"{wording.counted(age, 'load')} ago" if age else "this load"
    return f"{time:%a} {time.day} {time:%b %Y}" + (f" {time:%H:%M}" if with_hour else "")
