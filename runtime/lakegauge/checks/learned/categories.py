"""The figures of a column with few values: the share of each usual one, and of those that are new."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lakegauge.checks import wording
from lakegauge.checks.distances import Floats, Mask
from lakegauge.checks.history import FEWEST_LOADS
from lakegauge.checks.learned.readings import Readings
from lakegauge.checks.learned.series import Series, share
from lakegauge.metrics import Column, Hidden
from lakegauge.metrics.arrays import Array

_MOST_VALUES = {"string": 200, "boolean": 2, "integer": 25}
_MOST_TURNOVER = 0.2
_OPEN_ENDED = 0.25
"""As an angle: from 0 to 6%."""
_WATCHED_SHARE = 0.02
_HARMLESS_SHARE = 0.03
"""A new value with fewer of the rows is told once. One with more stays new until a load is accepted."""


def category_figures(column: Readings) -> Iterator[Series]:
    kind, rows, unlisted = column.now.type.kind, column["finite"], column["unlisted"]
    if not column.usual(column["distinct"]) <= _MOST_VALUES.get(kind, 0):
        return
    keys, counts = _counts(column)
    if not counts[column.normal].any():
        return
    shares = counts / rows[:, None]
    is_new = _is_new(shares, column.normal)
    # A value that was rare, and so not listed, can reach this many rows by chance.
    hidden = column.usual(unlisted / rows) * rows[:, None]
    is_new &= counts > hidden + 3 * np.sqrt(hidden)
    new_rows = (counts * is_new).sum(axis=1)
    if column.usual(new_rows / rows) > _MOST_TURNOVER:
        return
    new_rows[: column.normal.argmax() + 1] = np.nan  # In the first load every value is new.
    example = None
    if is_new[-1].any():
        place = (counts[-1] * is_new[-1]).argmax()
        example = f"new values, such as {_spelled(column, keys[place], counts[:, place])},"
    # One odd batch can fill a small load, so new values are weighed against a load of the usual size.
    new = share("new values", "new values", new_rows, rows.clip(column.usual(rows)), "high", example)
    # Where rare values come and go, it takes more new ones to matter.
    yield replace(new, least=_OPEN_ENDED) if hidden.any() else new

    usual = np.sort(shares[column.normal], axis=0)[column.normal.sum() // 2]
    # The oldest loads' values stay watched, so that their absence keeps warning.
    oldest = shares[column.normal][:FEWEST_LOADS].min(axis=0)
    at_most = np.minimum(unlisted, rows - counts.sum(axis=1))
    for place in np.flatnonzero(np.maximum(usual, oldest) >= _WATCHED_SHARE):
        # A value that is too rare to be listed is read as near to its usual share as it can be.
        most = np.minimum(at_most, usual[place] * rows)
        found = np.where(counts[:, place] > 0, counts[:, place], most)
        value = _spelled(column, keys[place], counts[:, place])
        yield share("categories", "a usual value", found, rows, detail=value)


def _is_new(shares: Floats, normal: Mask) -> Mask:
    """For each load and value, whether the load has it and the loads before have not made it known."""
    is_listed, is_harmless = shares > 0, shares < _HARMLESS_SHARE
    first = is_listed.argmax(axis=0)
    is_first = np.arange(len(shares))[:, None] == first
    # A value that came in bulk and has been in every load since stays new, or a long fault would be learned.
    has_stayed = is_listed.sum(axis=0) == len(shares) - first
    came_in_bulk = has_stayed & (first >= FEWEST_LOADS) & (is_first & ~is_harmless).any(axis=0)
    teaches = is_listed & normal[:, None] & ~came_in_bulk
    is_unknown = teaches.cumsum(axis=0) == teaches
    return np.asarray(is_listed & (is_first | (is_unknown & ~is_harmless)))


def _counts(column: Readings) -> tuple[Array, Floats]:
    """The key of every value that some load lists, and its count in each load."""
    loads = np.flatnonzero(column["commonest"] > 0).tolist()
    keys, counts = zip(*(_listed(column.columns[load]) for load in loads), strict=True)
    known, places = np.unique(np.concatenate(keys), return_inverse=True)
    table = np.zeros((len(column.columns), len(known)))
    table[np.repeat(loads, list(map(len, keys))), places] = np.concatenate(counts)
    return known, table


def _listed(column: Column | None) -> tuple[Array, Array]:
    assert column
    assert column.values
    tally = column.values.by_digest()[0] if column.type.is_text else column.values.tally
    return column.type.floats(tally.values) if column.type.is_number else tally.values, tally.counts


def _spelled(column: Readings, key: float, counts: Floats) -> str:
    latest = column.columns[np.flatnonzero(counts)[-1]]
    assert latest
    is_text = latest.type.is_text
    return wording.shown(latest.spell(Hidden(int(key))) if is_text else column.now.type.value(int(key)))
