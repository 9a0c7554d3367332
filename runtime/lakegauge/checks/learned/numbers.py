"""The signs of a column of numbers or times: its range and its scale."""

import math
from collections.abc import Iterator, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from lakegauge.checks.learned.readings import (
    CHANGE_OF_MIX,
    MOMENT,
    PLAIN,
    RARE_EVENT,
    SIZE,
    Reading,
    Scale,
    Sign,
    share,
    share_sign,
    size,
)
from lakegauge.metrics import Column

_TRIM = 0.05
_HUGE = 1e100
_DAY = 86_400


class _Bulk(NamedTuple):
    """The centre and spread of the middle 90% of a column's values, and the width of them all."""

    rows: int
    centre: float
    spread: float
    kurtosis: float
    width: float
    negatives: int

    @classmethod
    def of(cls, column: Column) -> "_Bulk":
        points, weights = column.distribution()
        points = points.clip(-_HUGE, _HUGE)  # so that squares stay finite
        kept = np.diff((weights.cumsum() / column.finite).clip(_TRIM, 1 - _TRIM), prepend=_TRIM)
        middle, kept = points[kept > 0], kept[kept > 0] / kept.sum()
        centre = float(middle[0] + kept @ (middle - middle[0]))
        variance = float(kept @ (middle - centre) ** 2)
        kurtosis = float(kept @ ((middle - centre) ** 2 / variance) ** 2) if variance else 1.0
        ends = np.array([column.raw_at_rank(1), column.raw_at_rank(column.finite)])
        width = float(np.ptp(column.type.floats(ends).clip(-_HUGE, _HUGE)))
        return cls(
            column.finite, centre, math.sqrt(variance), kurtosis, width, int(weights[points < 0].sum())
        )


def time_signs(columns: Sequence[Column | None]) -> Iterator[Sign]:
    """Times move on, and some rows come late. Only times from another era are unusual."""
    bulks = [column and _Bulk.of(column) for column in columns]
    days = Scale(lambda value: max(SIZE.natural(value) - 30, 0), lambda value: f"{value:,.0f} days")
    widths = [it and size(it.width / _DAY + 30, 0, it.rows) for it in bulks]
    yield Sign("range", "the values span {}", widths, days, math.log(3), may_fall=True)
    centres = [it and Reading(it.centre, it.spread / math.sqrt(it.rows), it.rows) for it in bulks]
    yield Sign("scale", "the typical value is {}", centres, MOMENT, 365 * _DAY)


def number_signs(columns: Sequence[Column | None], *, moves_on: bool) -> Iterator[Sign]:
    """A stamp or a counter may go anywhere within its own order of magnitude."""
    bulks = [column and _Bulk.of(column) for column in columns]
    *past, now = [bulk for bulk in bulks if bulk]
    magnitude = median(abs(bulk.centre) for bulk in past)
    slack = magnitude + 31 if moves_on else 0

    negatives = [it and share(it.negatives, it.rows) for it in bulks]
    yield share_sign("range", "{} are negative", negatives, RARE_EVENT, may_fall=True)
    widths = [it and size(it.width + slack, it.rows**-0.5, it.rows) for it in bulks]
    less_slack = Scale(lambda value: max(SIZE.natural(value) - slack, 0), SIZE.written)
    yield Sign("range", "the values span {}", widths, less_slack, math.log(3), may_fall=True)

    usual = median(bulk.spread for bulk in past)
    # A tail that grows drags the centre along, and is for the spread's own sign to judge.
    least = max(0.5 * usual + 1.5 * max(now.spread - usual, 0), 2 * slack) or 0.01 * magnitude
    centres = [it and Reading(it.centre, 1.3 * it.spread / math.sqrt(it.rows), it.rows) for it in bulks]
    yield Sign("scale", "the typical value is {}", centres, PLAIN, least)
    if not moves_on:
        spreads = [it and size(it.spread, math.sqrt(it.kurtosis / it.rows), it.rows) for it in bulks]
        yield Sign("scale", "the spread is {}", spreads, SIZE, math.log(1.4))
        zeros = [column and share(column.zeros or 0, column.finite) for column in columns]
        yield share_sign("values", "{} are zero", zeros, CHANGE_OF_MIX, may_fall=True)
