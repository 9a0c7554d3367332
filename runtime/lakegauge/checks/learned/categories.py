"""The signs of a column with few values: which are new, and the share of each staple."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial
from statistics import median
from typing import NamedTuple

from lakegauge.checks import wording
from lakegauge.checks.learned.bands import FEWEST_LOADS
from lakegauge.checks.learned.readings import (
    CHANGE_OF_MIX,
    RARE_EVENT,
    Reading,
    Series,
    Sign,
    share,
    share_sign,
)
from lakegauge.metrics import Column

_MOST_NAMES = 200
_MOST_CODES = 25
_MOST_TURNOVER = 0.2
_LOADS_TO_BE_KNOWN = 3
_STAPLE = 0.7
"""The share of loads in which a staple occurs. Five days a week is enough."""


class _Tally(NamedTuple):
    counts: Mapping[Hashable, int]
    rows: int
    """All that have a value. A sketch's counts leave out the rare ones."""

    @classmethod
    def of(cls, column: Column) -> "_Tally":
        return cls(column.fingerprints(), column.finite)

    def share_of(self, key: Hashable) -> Reading:
        return share(self.counts.get(key, 0), self.rows)


def is_categorical(past: Sequence[Column]) -> bool:
    """Text with few values in a load, which mostly come again, or whole numbers with very few in all."""
    kind, usual = past[-1].type.kind, median(column.distinct or 0 for column in past[:FEWEST_LOADS])
    if kind == "integer" and usual <= _MOST_CODES:
        return len({key for column in past for key in column.fingerprints()}) <= _MOST_CODES
    return kind in ("string", "boolean") and usual <= _MOST_NAMES and _turnover(past) <= _MOST_TURNOVER


def category_signs(now: Column, columns: Series[Column]) -> Iterator[Sign]:
    tallies = columns.map(_Tally.of)
    loads = Counter(key for tally in tallies.past for key in tally.counts)
    # In a long list of values, a newcomer is less of an event.
    least = RARE_EVENT if len(loads) <= _MOST_CODES else CHANGE_OF_MIX
    intruders = _intruders([*tallies.past, _Tally.of(now)], least)
    vouchers = Counter({key: count for key, count in loads.items() if key not in intruders})

    def unfamiliar(tally: _Tally, *, vouched: bool) -> Reading:
        """A load does not vouch for its own values."""
        known = sum(n for key, n in tally.counts.items() if vouchers[key] - vouched >= _LOADS_TO_BE_KNOWN)
        return share(tally.rows - known, tally.rows)

    news = [key for key in now.fingerprints() if vouchers[key] < _LOADS_TO_BE_KNOWN]
    example = f", such as {wording.shown(now.spell(news[0]))}" if news else ""
    pairs = zip(tallies.items, tallies.teaches, strict=True)
    shares = Series([unfamiliar(it, vouched=own) if it else None for it, own in pairs], tallies.teaches)
    yield share_sign("new values", f"{{}} have new values{example}", shares, least, may_fall=True)

    # What the oldest loads all had stays a staple, however long it has been missing since.
    oldest = Counter(key for tally in tallies.past[:FEWEST_LOADS] for key in tally.counts)
    for key, count in loads.items():
        if count >= _STAPLE * len(tallies.past) or oldest[key] == FEWEST_LOADS:
            name = next(it for column in (now, *columns.past[::-1]) if (it := column.spell(key)) is not None)
            shares = tallies.map(partial(_Tally.share_of, key=key))
            yield share_sign("categories", f"{{}} are {wording.shown(name)}", shares, CHANGE_OF_MIX)


def _intruders(tallies: Sequence[_Tally], least: float) -> set[Hashable]:
    """Values that came all at once and have been in every load since. Age does not make them familiar."""
    firsts = {key: place for place, tally in reversed(list(enumerate(tallies))) for key in tally.counts}
    return {
        key
        for key, first in firsts.items()
        if first >= FEWEST_LOADS
        and all(key in tally.counts for tally in tallies[first:])
        and tallies[first].share_of(key).value > least
    }


def _turnover(past: Sequence[Column]) -> float:
    """The usual share of a load's rows whose value no earlier load had."""
    seen, shares = set[Hashable](), []
    for column in past:
        tally = column.fingerprints()
        shares.append(sum(rows for key, rows in tally.items() if key not in seen) / column.finite)
        seen.update(tally)
    return median(shares)
