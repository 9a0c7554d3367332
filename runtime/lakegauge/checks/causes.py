"""What faulty rows have in common, and which segment lost or gained rows, beyond what chance gives."""

import math
from collections.abc import Collection, Hashable, Iterator

import numpy as np

from lakegauge.checks import wording
from lakegauge.metrics import Column, Hidden, Profile
from lakegauge.metrics.categories import SEGMENT_LIMIT

_FALSE_CAUSES = 0.001
"""How often faults that fall at random may be given a cause."""
_MOST_CAUSES = 3
_LEAST_LIFT = 0.2
_STANDARD_ERRORS = 5


def common_traits(faulty: Profile, load: Profile, ignored: Collection[str] = ()) -> list[str]:
    """The values and ranges that most faulty rows have, and far fewer of the load's. The surest is first."""
    names = [name for name in faulty.columns if name in load.columns and name not in ignored]
    tried = sum((load.columns[name].distinct or 0) + 2 for name in names)
    found = []
    for name in names if faulty.rows else ():
        traits = []
        for hits, usual, fitted, trait in _traits(faulty.columns[name], load.columns[name]):
            share = hits / faulty.rows
            if share >= max(0.5, usual + _LEAST_LIFT) and usual:
                who = f"all {hits:,}" if share == 1 else f"{hits:,} of {faulty.rows:,}"
                text = f"{who} have {name} {trait}, which is {wording.percent(usual)} of the load"
                evidence = _surprise(share, usual) * (faulty.rows - fitted) - fitted * math.log(hits)
                traits.append((evidence, text))
        found += sorted(traits)[-1:]
    sure = [each for each in found if each[0] > math.log(tried / _FALSE_CAUSES)]
    return [text for _, text in sorted(sure, reverse=True)[:_MOST_CAUSES]]


def _traits(faulty: Column, load: Column) -> Iterator[tuple[int, float, int, str]]:
    """For each: its faulty rows, its share of the load, how many rows it was fitted to, and its words."""
    if not load.rows or not faulty.type.is_like(load.type):
        return
    yield faulty.nulls, load.nulls / load.rows, 0, "null"
    counts = load.counts_by_key()
    for key, hits in faulty.counts_by_key().items():
        if 2 * hits >= faulty.rows:
            usual = (counts.get(key, 0) + load.count_error) / load.rows
            yield hits, usual, 0, f"= {wording.shown(faulty.spell(key))}"
    if faulty.type.is_ordered and faulty.finite and faulty.min != faulty.max:
        low, high = faulty.type.floats(np.array(faulty.raw_at_ranks([1, faulty.finite])))
        points, rows = load.distribution()
        usual = rows[(low <= points) & (points <= high)].sum() / load.rows + 2 * load.rank_error
        if usual <= 0.5:  # a wide range says little more than that the values are not null
            yield faulty.finite, usual, 2, f"from {wording.shown(faulty.min)} to {wording.shown(faulty.max)}"


def _surprise(share: float, usual: float) -> float:
    """Hoeffding (1963): of n rows drawn at random, so large a share has a chance below exp(-n * this)."""
    rest = (1 - share) * math.log((1 - share) / (1 - usual)) if share < 1 else 0
    return share * math.log(share / usual) + rest


def moved_segments(now: Profile, then: Profile, ignored: Collection[str] = ()) -> list[str]:
    """The values that account for most of a change in the number of rows, and far more than their share."""
    found, change = [], now.rows - then.rows
    for name, column in now.columns.items() if change and now.rows and then.rows else ():
        earlier = then.get(name)
        if name in ignored or not earlier or max(column.distinct or 0, earlier.distinct or 0) > SEGMENT_LIMIT:
            continue
        after, before = _counts(column), _counts(earlier)
        for key in after.keys() | before.keys():
            rows, was = after.get(key, 0), before.get(key, 0)
            part, pooled = (rows - was) / change, (rows + was) / (now.rows + then.rows)
            usual = rows / now.rows if change > 0 else was / then.rows
            noise = math.sqrt(pooled * (1 - pooled) * (1 / now.rows + 1 / then.rows))
            is_real = abs(rows / now.rows - was / then.rows) > _STANDARD_ERRORS * noise
            if is_real and max(0.5, usual + _LEAST_LIFT) <= min(part, 1) and part <= 1.5:
                segment = _spelled(key, column, earlier)
                others = f"all others from {then.rows - was:,} to {now.rows - rows:,}"
                text = f"{name} = {segment} went from {was:,} to {rows:,} rows, and {others}"
                found.append((abs(1 - part), text))
    return [text for _, text in sorted(found)[:_MOST_CAUSES]]


def _counts(column: Column) -> dict[Hashable, int]:
    return {None: column.nulls, **column.counts_by_key()}


def _spelled(key: Hashable, *columns: Column) -> str:
    if key is None:
        return "null"
    known = (it for column in columns if (it := column.spell(key)) is not None and not isinstance(it, Hidden))
    return next(map(wording.shown, known), "a value that is gone")
