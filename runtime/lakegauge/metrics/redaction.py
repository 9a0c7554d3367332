"""Reduce a column to what may be stored: nothing that gives away a value which fewer than ten rows share."""

from dataclasses import replace
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np

from lakegauge.metrics.arrays import Array, integers
from lakegauge.metrics.column import Column
from lakegauge.metrics.kinds import ColumnType
from lakegauge.metrics.moments import Moments
from lakegauge.metrics.ranks import Ranks
from lakegauge.metrics.tally import Tally
from lakegauge.metrics.value_keys import digest
from lakegauge.metrics.values import Redaction, Values

SHARED_ROWS = 10
"""A value that fewer rows have is rare."""
MOST_LISTED = 200
_FEWEST_PERCENTILES, _MOST_PERCENTILES = 4, 100
_HUGE = 1.7e308
"""A larger float could round up to infinity."""
_COARSEST_TIMES = {"date": 1, "timestamp": 6, "time": 3}
"""As powers of ten: 10 days, a million seconds and 1,000 seconds."""


def redacted(column: Column, *, keep_sum: bool, whole: Column | None = None) -> Column:
    """For a segment's column, `whole` is the table's, redacted. A segment spells out no more than that."""
    if not (values := column.values) or values.redaction:
        return column
    # Most values are rare, and are dropped before any digest is taken.
    common = replace(values, tally=_keeping(values.tally, np.flatnonzero(values.tally.counts >= SHARED_ROWS)))
    tally, texts = common.by_digest() if column.type.is_text else (common.tally, None)
    listed = _keeping(tally, np.sort(np.argsort(-tally.counts, kind="stable")[:MOST_LISTED]))
    kept = Values(column.type, listed, redaction=Redaction(column.distinct, values.tally.exact))
    if texts is not None:
        has_categories = (column.distinct or 0) <= MOST_LISTED
        keys = set(listed.values.tolist()) if has_categories else set()
        if whole and whole.values and whole.values.spelled is not None:
            keys &= set(map(digest, whole.values.spelled))
        spelled = [text for text in texts if digest(text) in keys] if keys else []
        has_lengths = column.lengths and column.count >= SHARED_ROWS
        lengths = redacted(column.lengths, keep_sum=True) if column.lengths and has_lengths else None
        return replace(column, values=replace(kept, spelled=np.array(spelled, object)), lengths=lengths)
    if listed.exact or not column.type.is_ordered:
        return replace(column, values=kept)
    ranks = _rounded_ranks(values, listed.values)
    moments = column.moments
    if moments and (column.distinct or 0) - len(listed.values) < SHARED_ROWS:
        # With the listed values taken off, the sums of so few others could be solved for them.
        moments = replace(Moments.of(ranks.points(), column.type.scale), has_total=False)
    elif moments:
        moments = moments.rounded(keep_total=keep_sum)
    return replace(column, values=replace(kept, ranks=ranks), moments=moments)


def _keeping(tally: Tally, kept: Array) -> Tally:
    """The values at these places. The error grows to cover the counts of the others."""
    error = int(np.delete(tally.most, kept).max(initial=tally.error))
    return Tally(tally.values[kept], tally.counts[kept], tally.most[kept] - error if error else None, error)


def _rounded_ranks(values: Values, listed: Array) -> Ranks:
    """Count each row at the nearest mark: a listed value, or a rounded extreme or percentile of the rest."""
    points, (low, high) = values.points(), values.extremes().tolist()
    is_rest = ~np.isin(points.values, listed)
    rest, running = points.values[is_rest], np.cumsum(points.counts[is_rest])
    rows, picked = int(points.counts[is_rest].sum()), {low, high}
    if rows >= SHARED_ROWS:
        count = min(max(rows // SHARED_ROWS, _FEWEST_PERCENTILES), _MOST_PERCENTILES)
        picked.update(rest[np.searchsorted(running, (np.arange(count) + 0.5) * rows / count)].tolist())
    shared = set(listed.tolist())
    marks = sorted(shared | set(_rounded(sorted(picked - shared), values.type)))

    raws, halfway = _with_halfway_points(marks, values.type)
    nearest = np.searchsorted(halfway, points.values)
    weights = np.bincount(nearest, points.counts, len(marks)).astype(np.int64)
    # A rank is off by at most the rows that moved to one mark from one side.
    sides = [points.values < raws[nearest], points.values > raws[nearest]]
    moved = max(int(np.bincount(nearest, points.counts * side).max()) for side in sides)
    tier = Tally(raws[weights > 0], weights[weights > 0])
    extremes = raws[np.searchsorted(halfway, values.extremes())]
    return Ranks((tier,), extremes, moved + (values.ranks.error if values.ranks else 0))


def _with_halfway_points(marks: list[Any], type: ColumnType) -> tuple[Array, Array]:
    if type.kind == "float":
        return np.array(marks), np.array([a / 2 + b / 2 for a, b in pairwise(marks)])
    halfway = [(a + b) // 2 for a, b in pairwise(marks)]
    return integers(np.array(marks, object)), integers(np.array(halfway, object))


def _rounded(ordered: list[Any], type: ColumnType) -> list[Any]:
    """To two significant digits or, where many lie close together, to the power of ten that parts them."""
    rounded, exact = [], list(map(Decimal, ordered))
    for place, raw in enumerate(ordered):
        power = exact[place].adjusted() - 1 if type.is_number else _COARSEST_TIMES[type.kind] + type.scale
        if len(ordered) >= _FEWEST_PERCENTILES:
            start = min(max(place - 1, 0), len(ordered) - 3)
            power = min(power, (exact[start + 2] - exact[start]).adjusted())
        rounded.append(round(min(max(raw, -_HUGE), _HUGE), -power))
    return rounded
