"""Which signs are read from a table, and from each kind of column."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from lakegauge.checks.learned.categories import category_signs, is_categorical
from lakegauge.checks.learned.numbers import number_signs, time_signs
from lakegauge.checks.learned.readings import (
    CHANGE_OF_MIX,
    COUNT,
    PLAIN,
    RARE_EVENT,
    Reading,
    Sign,
    each,
    share,
    share_sign,
    size,
)
from lakegauge.checks.names import is_calendar, is_id
from lakegauge.checks.schema import is_alike, namesake
from lakegauge.metrics import Column, Profile, figures
from lakegauge.metrics.distinct import DISTINCT_ERROR
from lakegauge.metrics.duplicates import SAMPLE_SIZE

Columns = Sequence[Column | None]
"""One column in each load, with None where a load has nothing to compare."""


def table_signs(profiles: Sequence[Profile]) -> Iterator[Sign]:
    steps = sorted(abs(math.log(after.rows / before.rows)) for before, after in pairwise(profiles[:-1]))
    # A volume that swings with the week also dips on holidays.
    least = min(max(2 * steps[len(steps) * 5 // 6], math.log(1.2)), math.log(1.5))
    # Rows arrive by chance, unless the past shows that the feed has a fixed size.
    volumes = [size(it.rows, min(it.rows**-0.5, steps[-1]), it.rows) for it in profiles]
    yield Sign("rows", "{} rows", volumes, COUNT, least)
    copies = [share(it.duplicates.rows, it.rows, SAMPLE_SIZE) for it in profiles]
    yield share_sign("duplicate_rows", "{} of the rows are copies", copies, RARE_EVENT, may_fall=True)


def column_signs(name: str, profiles: Sequence[Profile]) -> Iterator[Sign]:
    columns = [namesake(name, profile) for profile in profiles]
    yield share_sign("null_share", "{} are null", each(columns, lambda c: share(c.nulls, c.rows)), RARE_EVENT)
    now = profiles[-1].columns[name]
    columns = [c if c and c.count and is_alike(c, now) else None for c in columns]
    if now.type.kind == "float":
        odd = each(columns, lambda c: share(c.nans + c.infinities, c.count))
        yield share_sign("values", "{} are NaN or infinite", odd, RARE_EVENT, may_fall=True)
    columns = [c if c and c.distinct else None for c in columns]
    if not (columns[-1] and any(columns[:-1])):
        return
    is_key = median((c.distinct or 0) / c.finite for c in columns[:-1] if c) > 0.95
    if is_key:
        repeats = each(columns, _repeats)
        yield share_sign("duplicates", "{} repeat another value", repeats, RARE_EVENT, may_fall=True)
    columns = [c if c and not c.sensitive else None for c in columns]
    if columns[-1] and any(columns[:-1]):
        yield from _value_signs(name, now, columns, is_key=is_key)


def declared_sign(figure: str, name: str | None, profiles: Sequence[Profile]) -> Sign | None:
    """The sign behind a figure that a check may bound."""
    if name is None:
        return next((sign for sign in table_signs(profiles) if sign.check == figure), None)
    if figure == "null_share":
        return next(column_signs(name, profiles))
    columns = (namesake(name, profile) for profile in profiles)
    values = (column and figures(column).get(figure) for column in columns)
    readings = [Reading(value, 0, 0) if isinstance(value, int | float) else None for value in values]
    return Sign(figure, "{}", readings, PLAIN, 0)


def _value_signs(name: str, now: Column, columns: Columns, *, is_key: bool) -> Iterator[Sign]:
    if now.type.is_temporal:
        yield from time_signs(columns)
        return
    past = [column for column in columns[:-1] if column]
    moves_on = is_calendar(name) or _is_stamp(past) or _is_counter(past) or (is_key and is_id(name))
    if now.type.is_number:
        yield from number_signs(columns, moves_on=moves_on)
    if now.type.kind == "string":
        yield from _shape_signs(columns)
        if is_key or not moves_on:
            yield _length_sign(columns, is_key=is_key)
    if moves_on:
        return
    if is_categorical(past):
        yield from category_signs(now, columns)
        return
    tops = each(columns, _commonest)
    yield share_sign("values", "{} share one value", tops, CHANGE_OF_MIX, may_fall=True)
    if not is_key:  # a key's would only repeat the volume
        distinct = each(columns, lambda c: size(c.distinct or 1, (c.distinct or 1) ** -0.5, c.finite))
        yield Sign("distinct", "{} distinct values", distinct, COUNT, math.log(2))


def _is_stamp(past: Sequence[Column]) -> bool:
    """Each load has one value, and many have their own."""
    single = [column for column in past if column.distinct == 1]
    return 2 * len(single) > len(past) and len({key for it in single for key in it.fingerprints()}) > 2


def _is_counter(past: Sequence[Column]) -> bool:
    highest = [it for column in past if isinstance(it := column.max, int)]
    return sum(after > before for before, after in pairwise(highest)) >= 0.9 * (len(past) - 1) > 0


def _commonest(column: Column) -> Reading | None:
    return share(column.values.tally.counts.max(initial=1), column.finite) if column.values else None


def _repeats(column: Column) -> Reading:
    distinct = (column.distinct or 0) * (1 if column.exact else 1 + DISTINCT_ERROR)
    return share(max(column.finite - distinct, 0), column.finite)


def _shape_signs(columns: Columns) -> Iterator[Sign]:
    traits = [(c.shapes.traits(), c.count) if c and c.shapes else None for c in columns]
    for trait in traits[-1][0] if traits[-1] else ():
        shares = [None if it is None else share(it[0][trait], it[1]) for it in traits]
        yield share_sign("text shape", f"{trait.replace('_', ' ')} in {{}} of the values", shares, RARE_EVENT)


def _length_sign(columns: Columns, *, is_key: bool) -> Sign:
    lengths = [c.lengths if c else None for c in columns]
    means = each(lengths, lambda it: Reading(it.mean or 0, (it.stddev or 0) / math.sqrt(it.count), it.count))
    usual = median(mean.value for mean in means[:-1] if mean)
    gained_a_digit = is_key and means[-1] is not None and means[-1].value > usual
    return Sign(
        "text shape", "the mean length is {}", means, PLAIN, max(0.08 * usual, 1.5 if gained_a_digit else 0.5)
    )
