"""Which figures are watched in a table, and in each kind of column."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.distances import Floats
from lakegauge.checks.history import FEWEST_LOADS
from lakegauge.checks.learned.categories import category_figures
from lakegauge.checks.learned.numbers import number_figures, time_figures
from lakegauge.checks.learned.readings import Readings
from lakegauge.checks.learned.series import Series, rate, share, size, whole
from lakegauge.checks.roles import is_calendar, is_id
from lakegauge.metrics.shapes import TRAITS

_OUTAGE = 0.18
"""A rise in the share of nulls that is not normal in a column that is mostly filled."""
_HABIT = 3
"""So many separate bursts of nulls, in loads that teach, are the column's habit and no longer outages."""


def table_figures(rows: Floats, copies: Floats) -> Iterator[Series]:
    # The slack keeps a weekend's few rows from making the weekdays look erratic.
    slack = float(np.median(rows)) / 10
    # Rows arrive by chance, and fewer on some days, unless the past shows that the feed has a fixed size.
    swing = np.ptp(rows[:-1])
    chance, factor = min(math.sqrt(rows[-1]), swing) / (rows[-1] + slack), 1.2 if swing < slack else 1.3
    volume = size("rows", "the number of rows", rows, factor, slack=slack, chance=chance, written=whole)
    yield replace(volume, most=math.log(2))
    yield rate("duplicate_rows", "duplicate rows", copies, rows)


def null_figure(column: Readings) -> Series:
    nulls = rate("null_share", "nulls", column["nulls"], column["rows"], "both")
    past = nulls.values[column.teaches]
    is_mostly_filled = (past < 0.1).mean() > 0.5
    bursts = sum(is_burst for is_burst, _ in groupby(past > _OUTAGE))
    return replace(nulls, most=_OUTAGE) if is_mostly_filled and bursts < _HABIT else nulls


def column_figures(column: Readings) -> Iterator[Series]:
    type, finite = column.now.type, column["finite"]
    yield null_figure(column)
    if type.kind == "float":
        yield rate("values", "NaNs and infinities", column["not_finite"], column["count"])
    # The oldest loads say what the column is, so that a lasting fault cannot change that.
    oldest = (column["distinct"] / finite)[column.teaches & (column["distinct"] > 0)][:FEWEST_LOADS]
    is_key = 2 * (oldest > 0.95).sum() > len(oldest)
    if is_key:
        yield rate("duplicates", "repeated values", column["repeats"], finite)
    if not (column.now.values and column.normal.any()):
        return
    if type.is_temporal:
        yield from time_figures(column)
    else:
        yield from _value_figures(column, is_key=is_key)


def _value_figures(column: Readings, *, is_key: bool) -> Iterator[Series]:
    type, finite = column.now.type, column["finite"]
    is_label = _is_label(column)
    moves_on = is_label or _is_counter(column) or (is_key and is_id(column.name))
    if type.is_number:
        yield from number_figures(column, moves_on=moves_on)
    if type.kind == "string":
        yield from _text_figures(column, is_label=is_label, is_key=is_key)
    if is_label:
        if column["distinct"][column.normal].max() == 1:
            yield share("values", "the commonest value", column["commonest"], finite, "low")
        return
    yield rate("values", "the commonest value", column["commonest"], finite)
    is_flat = type.is_number and column.usual(column["commonest"] / finite) > 0.9  # such as rainfall
    if not is_key and not is_flat:
        # A smaller load has fewer distinct values for that reason alone.
        chance = abs(math.log(finite[-1] / column.usual(finite))) / 4
        label = "the number of distinct values"
        yield size("distinct", label, column["distinct"], 1.5, slack=1, chance=chance, written=whole)
    if not moves_on:
        yield from category_figures(column)


def _is_label(column: Readings) -> bool:
    """Whether it tells which load this is: a month, or a batch number that is the same in all rows."""
    normal = [it for it, is_normal in zip(column.columns, column.normal, strict=True) if it and is_normal]
    single = [it for it in normal if it.distinct == 1 < it.count]
    if 2 * len(single) > len(normal):
        # A load of under ten rows lists no value, so nothing shows that its value stays the same.
        values = {next(iter(it.counts_by_key()), place) for place, it in enumerate(single)}
        if len(values) > 2:
            return True
    return is_calendar(column.name, normal[0])


def _is_counter(column: Readings) -> bool:
    steps = np.diff(column["highest"][column.normal])
    return column.now.type.kind == "integer" and bool((steps > 0).sum() >= 0.9 * len(steps) > 0)


def _text_figures(column: Readings, *, is_label: bool, is_key: bool) -> Iterator[Series]:
    for trait in TRAITS:
        words = trait.replace("_", " ").replace("non ascii", "non-ASCII")
        words = f"text {words}" if trait.startswith("with") else f"{words} text"
        if column[trait][-1] or column[trait][column.normal].any():
            yield share("text shape", words, column[trait], column["finite"])
    lengths = column["length"]
    if column.now.lengths and (is_key or not is_label) and (usual := column.usual(lengths)) >= 0:
        gained_a_digit = is_key and lengths[-1] > usual
        least = max(0.08 * usual, 1.5 if gained_a_digit else 0.5)
        chance = (column.now.lengths.stddev or 0) / math.sqrt(column["finite"][-1])
        yield Series("text shape", "the mean length", lengths, float, wording.number, least, chance)
