"""The figures of a column of numbers or times: its range, its scale and its shape."""

import math
from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.distances import Floats, Mask
from lakegauge.checks.learned.readings import Readings
from lakegauge.checks.learned.series import Series, rate, share, size
from lakegauge.metrics.redaction import SHARED_ROWS

_DAY = 86_400
_LONGEST_MONTH = 31


def time_figures(column: Readings) -> Iterator[Series]:
    """Times advance with each load and some rows come late, so only a jump of about a year is unusual."""
    medians, rows = column.percentiles[:, 50], column["finite"]
    yield Series("scale", "the typical time", medians, float, _day, 365 * _DAY, is_value=True)
    spans, label = column["highest"] - column["lowest"], "the time from first to last"
    yield size("range", label, spans, 3, slack=30 * _DAY, side="high", written=_duration)
    if column.now.type.kind == "timestamp" and 0 < (usual := column.usual(spans)) <= _LONGEST_MONTH * _DAY:
        # A load that was cut short covers less of its day, however erratic its number of rows is.
        spans = np.where(rows >= SHARED_ROWS, spans, np.nan)
        yield Series("time covered", label, spans, float, _duration, usual / 3, usual / rows[-1], "low")


def number_figures(column: Readings, *, moves_on: bool) -> Iterator[Series]:
    """A column that `moves_on`, such as a counter, may go anywhere within its order of magnitude."""
    rows, middle = column["finite"], column.percentiles[:, 5:95]
    centres, spreads = middle.mean(axis=1), middle.std(axis=1)
    magnitude, spread = column.usual(abs(centres)), column.usual(spreads)
    yield rate("range", "negative values", column["negatives"], rows)
    if not moves_on or spread:  # A load's label, such as its weekday, may be zero in every row.
        yield rate("values", "zeros", column["zeros"], rows)
    if moves_on:
        yield from _extremes(column, centres, 3 * magnitude + _LONGEST_MONTH)  # A day may go from 31 to 1.
        yield size("scale", "the typical size", abs(centres), 10, slack=100, is_value=True)
        return
    unit = spread or magnitude / 10 or column["highest"][column.normal].max().clip(1)
    yield from _extremes(column, centres, unit)

    # This scale is linear within one unit of zero, and logarithmic beyond.
    def natural(scaled: float) -> float:
        return unit * math.sinh(min(max(scaled, -300), 300))

    rounding = 0.01 * magnitude if rows[-1] < SHARED_ROWS else 0  # Two digits are stored of so few rows.
    chance = (max(spread, spreads[-1]) / math.sqrt(rows[-1]) + rounding) / math.hypot(unit, centres[-1])
    scaled, least = np.arcsinh(centres / unit), 0.5 * unit / math.hypot(unit, magnitude)
    yield Series("scale", "the typical value", scaled, natural, wording.number, least, chance, is_value=True)
    if spread:
        yield from _shape(column)


def _extremes(column: Readings, centres: Floats, unit: float) -> Iterator[Series]:
    """Lone outliers may be erratic and still hide no sentinel, since many rows share that."""
    for end, sign in (("lowest", -1), ("highest", 1)):
        for figure, words in ((end, ""), (f"{end}_shared", " that many rows share")):
            values = np.where(np.isnan(column[figure]), centres, column[figure])
            distances, label = np.maximum(sign * (values - centres), 0), f"the distance to the {end} value"
            yield size("range", label + words, distances, 10, slack=unit, side="high", is_value=True)


def _shape(column: Readings) -> Iterator[Series]:
    """How the values lie around the usual percentiles. It sees a part of the rows move, as drift does."""
    rows, percentiles = column["finite"], column.percentiles
    low, middle, high = (column.usual(percentiles[:, place]) for place in (5, 50, 94))

    def counts(is_counted: Mask) -> Floats:
        return np.where(column["commonest"] > 0, is_counted.mean(axis=1) * rows, np.nan)

    yield share("distribution", "unusually low values", counts(percentiles < low), rows, "high")
    yield share("distribution", "values below the usual median", counts(percentiles < middle), rows)
    yield share("distribution", "unusually high values", counts(percentiles > high), rows, "high")


def _duration(seconds: float) -> str:
    return wording.span(timedelta(seconds=min(max(seconds, 0), 1e13)))


def _day(seconds: float) -> str:
    return str(date(1970, 1, 1) + timedelta(seconds=min(max(seconds, -6e10), 2.5e11)))
