"""The signs of a column with few values: which are new, and the share of each staple."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

from lakegauge.checks import wording
from lakegauge.checks.learned.readings import CHANGE_OF_MIX, RARE_EVENT, Reading, Sign, share, share_sign
from lakegauge.metrics import Column

_MOST_NAMES = 200
_MOST_CODES = 25
_LOADS_TO_BE_KNOWN = 3
_STAPLE = 0.7
"""The share of loads in which a staple occurs. Five days a week is enough."""


def is_categorical(past: Sequence[Column]) -> bool:
    """Text with few values in a load, or whole numbers with very few in all."""
    kind, usual = past[-1].type.kind, median(column.distinct or 0 for column in past)
    if kind == "integer" and usual <= _MOST_CODES:
        return len({key for column in past for key in column.fingerprints()}) <= _MOST_CODES
    return kind in ("string", "boolean") and usual <= _MOST_NAMES


def category_signs(now: Column, columns: Sequence[Column | None]) -> Iterator[Sign]:
    tallies = [column.fingerprints() if column else {} for column in columns]
    loads = Counter(key for tally in tallies[:-1] for key in tally)

    def unfamiliar(place: int, column: Column) -> Reading:
        own = place < len(columns) - 1  # an earlier load does not vouch for its own values
        known = sum(rows for key, rows in tallies[place].items() if loads[key] - own >= _LOADS_TO_BE_KNOWN)
        return share(column.finite - known, column.finite)

    news = [key for key in tallies[-1] if loads[key] < _LOADS_TO_BE_KNOWN]
    example = f", such as {wording.shown(now.spell(news[0]))}" if news else ""
    shares = [unfamiliar(place, column) if column else None for place, column in enumerate(columns)]
    # In a long list of values, a newcomer is less of an event.
    least = RARE_EVENT if len(loads) <= _MOST_CODES else CHANGE_OF_MIX
    yield share_sign("new values", f"{{}} have new values{example}", shares, least, may_fall=True)

    present = [column for column in columns if column]
    for key in (key for key, count in loads.items() if count >= _STAPLE * (len(present) - 1)):
        name = next(value for column in reversed(present) if (value := column.spell(key)) is not None)
        shares = [
            share(t.get(key, 0), c.finite) if c else None for c, t in zip(columns, tallies, strict=True)
        ]
        yield share_sign("categories", f"{{}} are {wording.shown(name)}", shares, CHANGE_OF_MIX)
