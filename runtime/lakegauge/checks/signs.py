"""The vital signs of a load: the figures whose limits are learned.

Each is read from the earlier loads and, last, from the load under test, on a scale where chance moves it
about equally at any level.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.names import is_calendar
from lakegauge.checks.schema import namesake
from lakegauge.metrics import Column, Profile, figures
from lakegauge.metrics.distinct import DISTINCT_ERROR
from lakegauge.metrics.duplicates import SAMPLE_SIZE

RARE_EVENT = 0.07
"""The least change of a share that matters, as an angle: from 0 to 0.5%, or from 50 to 57%."""
CHANGE_OF_MIX = 0.12
"""From 0 to 1.4%, or from 50 to 62%."""

_TRIM = 0.05
_MOST_CATEGORIES = 200
_MOST_CODES = 25
_WATCHED_CATEGORIES = 50
_LOADS_TO_BE_KNOWN = 3
_MONTH, _YEAR = 30 * 86_400, 365 * 86_400


class Reading(NamedTuple):
    value: float
    noise: float
    rows: int


@dataclass(frozen=True)
class Scale:
    natural: Callable[[float], float]
    written: Callable[[float], str]


SHARE = Scale(lambda angle: math.sin(min(max(angle, 0), math.pi / 2)) ** 2, wording.percent)
COUNT = Scale(lambda log: math.exp(min(log, 700)), lambda count: f"{count:,.0f}")
SIZE = Scale(COUNT.natural, wording.number)
PLAIN = Scale(float, wording.number)
DAYS = Scale(lambda log: max(COUNT.natural(log) - _MONTH, 0) / 86_400, lambda days: f"{days:,.0f} days")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MOMENT = Scale(
    float, lambda seconds: str((_EPOCH + timedelta(seconds=min(max(seconds, -6e10), 2.5e11))).date())
)


@dataclass(frozen=True)
class Sign:
    check: str
    """Its family, which holds no value from the data. A column gets one finding for each."""
    label: str
    """What was seen, with `{}` for the figure."""
    readings: Sequence[Reading | None]
    scale: Scale
    least: float
    """The smallest change that matters."""
    may_fall: bool = False


def table_signs(profiles: Sequence[Profile]) -> Iterator[Sign]:
    sizes = [math.log(profile.rows) for profile in profiles]
    # A volume that swings with the week also dips on holidays, and a feed of fixed size has no noise.
    ordered = sorted(sizes[:-1])
    steps = sorted(abs(after - before) for before, after in pairwise(sizes[:-1]))
    swing = steps[len(steps) * 5 // 6]
    readings = [
        Reading(size, min(profile.rows**-0.5, ordered[-1] - ordered[0]), profile.rows)
        for size, profile in zip(sizes, profiles, strict=True)
    ]
    yield Sign("rows", "{} rows", readings, COUNT, min(max(1.5 * swing, math.log(1.2)), math.log(1.45)))
    duplicates = [_share(each.duplicates.rows, each.rows, SAMPLE_SIZE) for each in profiles]
    yield Sign("duplicate_rows", "{} of the rows are copies", duplicates, SHARE, RARE_EVENT, may_fall=True)


def column_signs(name: str, columns: Sequence[Column | None]) -> Iterator[Sign]:
    """The last column is the load's. An earlier one is None where that load had no such column."""
    yield Sign(
        "null_share", "{} are null", [c and _share(c.nulls, c.rows) for c in columns], SHARE, RARE_EVENT
    )
    now = columns[-1]
    if now is None or not now.count:
        return
    alike = [c if c and c.count and _same_kind(c, now) else None for c in columns]
    if now.type.kind == "float":
        odd = [c and _share(c.nans + c.infinities, c.count) for c in alike]
        yield Sign("values", "{} are NaN or infinite", odd, SHARE, RARE_EVENT, may_fall=True)
    filled = [c if c and c.distinct else None for c in alike]
    past = [c for c in filled[:-1] if c]
    if filled[-1] is None or not past:
        return
    is_key = median((c.distinct or 0) / c.finite for c in past) > 0.95
    if is_key:
        yield Sign(
            "duplicates",
            "{} repeat another value",
            [c and _repeats(c) for c in filled],
            SHARE,
            CHANGE_OF_MIX,
            True,
        )
    spelled = [c if c and not c.sensitive else None for c in filled]
    if now.sensitive or not any(spelled[:-1]):
        return
    moves_on = is_calendar(name) or _moves_on(past)
    if now.type.is_temporal:
        yield from _time_signs(spelled)
    elif now.type.is_number:
        yield from _number_signs(spelled, moves_on=moves_on)
    elif now.type.kind == "string":
        yield from _text_signs(spelled, may_grow=is_key or moves_on, is_label=moves_on)
    if not moves_on and not now.type.is_temporal:
        yield from _mix_signs(spelled, past)


def declared_sign(figure: str, name: str | None, profiles: Sequence[Profile]) -> Sign | None:
    """The sign behind a figure that a check may bound."""
    if name is None:
        return next((sign for sign in table_signs(profiles) if sign.check == figure), None)
    columns = [namesake(name, profile) for profile in profiles]
    if figure == "null_share":
        return next(column_signs(name, columns))
    values = [column and figures(column).get(figure) for column in columns]
    readings = [Reading(value, 0, 0) if isinstance(value, int | float) else None for value in values]
    return Sign(figure, "{}", readings, PLAIN, 0)


def _same_kind(first: Column, second: Column) -> bool:
    return first.type.kind == second.type.kind or (first.type.is_number and second.type.is_number)


def _moves_on(past: Sequence[Column]) -> bool:
    """A stamp, of which each load has its own, or a counter."""
    if median(column.distinct or 0 for column in past) == 1:
        stamps = {key for column in past if column.distinct == 1 for key in column.fingerprints()}
        if len(stamps) > 2:
            return True
    highest = [column.max for column in past if column.type.kind == "integer" and not column.sensitive]
    rises = sum(after > before for before, after in pairwise(highest))  # type: ignore[operator]
    return rises >= 0.9 * (len(past) - 1) > 0


def _share(count: float, rows: int, sampled: float = math.inf) -> Reading:
    """As an angle, whose standard error depends on the rows alone."""
    return Reading(
        math.asin(math.sqrt(min(count / rows, 1))), 0.5 / math.sqrt(min(rows, sampled)), round(count)
    )


def _repeats(column: Column) -> Reading:
    distinct = (column.distinct or 0) * (1 if column.exact else 1 + DISTINCT_ERROR)
    return _share(max(column.finite - distinct, 0), column.finite)


class _Bulk(NamedTuple):
    """A column's numbers: the centre and spread of their middle 90%, and the width of them all."""

    rows: int
    centre: float
    spread: float
    kurtosis: float
    width: float
    negatives: int

    @classmethod
    def of(cls, column: Column) -> "_Bulk":
        points, weights = column.distribution()
        points = points.clip(-1e70, 1e70)  # so that fourth powers stay finite
        kept = np.diff((weights.cumsum() / column.finite).clip(_TRIM, 1 - _TRIM), prepend=_TRIM)
        middle, kept = points[kept > 0], kept[kept > 0] / kept.sum()
        centre = float(middle[0] + kept @ (middle - middle[0]))
        variance = float(kept @ (middle - centre) ** 2)
        kurtosis = float(kept @ ((middle - centre) ** 2 / variance) ** 2) if variance else 1.0
        low, high = column.type.floats(np.array([column.raw_at_rank(1), column.raw_at_rank(column.finite)]))
        width = min(float(high) - float(low), 1e70)
        return cls(
            column.finite, centre, math.sqrt(variance), kurtosis, width, int(weights[points < 0].sum())
        )


def _time_signs(columns: Sequence[Column | None]) -> Iterator[Sign]:
    """Times move on, and some rows come late. Only another era is unusual."""
    bulks = [column and _Bulk.of(column) for column in columns]
    widths = [b and Reading(math.log(b.width + _MONTH), 0, b.rows) for b in bulks]
    yield Sign("range", "the values span {}", widths, DAYS, math.log(3), may_fall=True)
    yield Sign(
        "scale", "the typical value is {}", [b and Reading(b.centre, 0, b.rows) for b in bulks], MOMENT, _YEAR
    )


def _number_signs(columns: Sequence[Column | None], *, moves_on: bool) -> Iterator[Sign]:
    bulks = [column and _Bulk.of(column) for column in columns]
    *past, now = [bulk for bulk in bulks if bulk]
    magnitude = max(abs(bulk.centre) for bulk in past)
    negatives = [b and _share(b.negatives, b.rows) for b in bulks]
    yield Sign("range", "{} are negative", negatives, SHARE, RARE_EVENT, may_fall=True)
    slack = magnitude + 1 if moves_on else 0
    widths = [
        Reading(math.log(b.width + slack), b.rows**-0.5, b.rows) if b and b.width + slack else None
        for b in bulks
    ]
    yield Sign("range", "the values span {}", widths, SIZE, math.log(3), may_fall=True)
    centres = [b and Reading(b.centre, 1.3 * b.spread / math.sqrt(b.rows), b.rows) for b in bulks]
    if moves_on:
        yield Sign("scale", "the typical value is {}", centres, PLAIN, 2 * magnitude + 31)
        return
    usual = median(bulk.spread for bulk in past)
    yield Sign(
        "scale",
        "the typical value is {}",
        centres,
        PLAIN,
        0.5 * max(usual, min(now.spread, 5 * usual)) or 0.01 * magnitude,
    )
    spreads = [
        Reading(math.log(b.spread), math.sqrt(b.kurtosis / b.rows), b.rows) if b and b.spread else None
        for b in bulks
    ]
    yield Sign("scale", "the spread is {}", spreads, SIZE, math.log(1.5))
    zeros = [c and _share(c.zeros or 0, c.finite) for c in columns]
    yield Sign("values", "{} are zero", zeros, SHARE, CHANGE_OF_MIX, may_fall=True)


def _text_signs(columns: Sequence[Column | None], *, may_grow: bool, is_label: bool) -> Iterator[Sign]:
    traits = [c.shapes.traits() if c and c.shapes else None for c in columns]
    for trait in traits[-1] or ():
        shares = [
            _share(t[trait], c.count) if c and t else None for c, t in zip(columns, traits, strict=True)
        ]
        yield Sign("text shape", f"{{}} of the values: {trait.replace('_', ' ')}", shares, SHARE, RARE_EVENT)
    if is_label:
        return
    lengths = [
        Reading(c.lengths.mean or 0, (c.lengths.stddev or 0) / math.sqrt(c.count), c.count)
        if c and c.lengths
        else None
        for c in columns
    ]
    usual = median(each.value for each in lengths[:-1] if each)
    has_grown = (
        may_grow and lengths[-1] is not None and lengths[-1].value > usual
    )  # serial numbers gain digits
    yield Sign(
        "text shape",
        "the mean length is {}",
        lengths,
        PLAIN,
        max(0.1 * usual, 1.5 if has_grown else 0.5),
    )


def _mix_signs(columns: Sequence[Column | None], past: Sequence[Column]) -> Iterator[Sign]:
    now = columns[-1]
    most = {"string": _MOST_CATEGORIES, "boolean": 2, "integer": _MOST_CODES}.get(past[-1].type.kind, 0)
    if now and median(column.distinct or 0 for column in past) <= most:
        yield from _category_signs(now, columns)
        return
    tops = [c and _share(_most_rows_of_one_value(c), c.finite) for c in columns]
    yield Sign("values", "{} share one value", tops, SHARE, CHANGE_OF_MIX, may_fall=True)
    distinct = [
        Reading(math.log(c.distinct), c.distinct**-0.5, c.finite) if c and c.distinct else None
        for c in columns
    ]
    yield Sign("distinct", "{} distinct values", distinct, COUNT, math.log(2))


def _most_rows_of_one_value(column: Column) -> int:
    return int(column.values.tally.counts.max(initial=1)) if column.values else 1


def _category_signs(now: Column, columns: Sequence[Column | None]) -> Iterator[Sign]:
    tallies = [column.fingerprints() if column else {} for column in columns]
    loads = Counter(key for tally in tallies[:-1] for key in tally)

    def unfamiliar(column: Column, tally: dict[Hashable, int]) -> Reading:
        own = column is not now  # an earlier load does not vouch for its own values
        known = sum(rows for key, rows in tally.items() if loads[key] - own >= _LOADS_TO_BE_KNOWN)
        return _share(column.finite - known, column.finite)

    news = [key for key in tallies[-1] if loads[key] < _LOADS_TO_BE_KNOWN]
    label = (
        f"{{}} have new values, such as {wording.shown(now.spell(news[0]))}" if news else "{} have new values"
    )
    shares = [c and unfamiliar(c, tally) for c, tally in zip(columns, tallies, strict=True)]
    yield Sign("new values", label, shares, SHARE, RARE_EVENT, may_fall=True)

    rows = Counter[Hashable]()
    for tally in tallies[:-1]:
        rows.update(tally)
    for key, _ in rows.most_common(_WATCHED_CATEGORIES):
        if loads[key] >= _LOADS_TO_BE_KNOWN:
            holder = next(
                c for c, tally in zip(columns[::-1], tallies[::-1], strict=True) if c and key in tally
            )
            shares = [
                c and _share(tally.get(key, 0), c.finite) for c, tally in zip(columns, tallies, strict=True)
            ]
            yield Sign(
                "categories", f"{{}} are {wording.shown(holder.spell(key))}", shares, SHARE, CHANGE_OF_MIX
            )
