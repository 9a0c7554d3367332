"""The band in which each figure should lie, from how far its own forecasts were off in the past.

All figures are learned at once. An array has a row for each figure and a column for each load, with the load
under test last. NaN stands for a load that does not teach that figure.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lakegauge.checks.distances import Floats, Mask
from lakegauge.checks.history import FEWEST_LOADS
from lakegauge.checks.learned.series import Series
from lakegauge.metrics.arrays import Array

FALSE_ALARMS = 0.05
"""One load's budget. Most figures never move and spend none of their part, so about half is used."""
BASES = ("from the earlier loads", "for this weekday", "from the latest load", "from this weekday's latest")
_MEDIAN, _WEEKDAY, _LATEST, _WEEKDAY_LATEST = range(len(BASES))
_HANDICAPS = 1.3 ** np.array([[0], [1], [1], [2]])
"""A forecast with more parts must give a band this much narrower, since it may do so by luck."""
_FEWEST_KINDS = 10
_TAIL = 1 / 3
"""The share of past errors, on each side, from which the chance of a larger one is estimated."""
_STEADY = 0.03
"""A share or a volume is mostly steady if its large errors start below this."""


class LoadFacts(NamedTuple):
    """Each has a value for every load."""

    rows: Floats
    weekdays: Array
    accepted: Mask


class Bands(NamedTuple):
    forecast: Floats
    low: Floats
    high: Floats
    basis: Array
    """Places in `BASES`."""


def learn_bands(figures: Sequence[Series], teaches: Mask, loads: LoadFacts) -> Bands:
    """Each figure gets the narrowest of four bands, one around each forecast. NaN with too few loads."""
    checks, values = np.array([it.check for it in figures]), np.array([it.values for it in figures])
    odds, least = _odds(checks), np.array([it.least for it in figures])
    floor = np.hypot(least, np.sqrt(2 * np.log(odds)) * [it.chance for it in figures])
    past = np.where(teaches, values, np.nan)
    past[_since_lasting_step(np.column_stack([past[:, :-1], values[:, -1]]), floor, loads.accepted)] = np.nan

    forecasts = _forecasts(past, loads.weekdays)
    # A load with under half the usual rows scatters more, except in the figures that tell its size.
    is_of_size = np.array([it.is_of_size for it in figures])
    scatter = np.where(is_of_size[:, None], 1, np.sqrt(np.median(loads.rows) / 2 / loads.rows).clip(1))
    errors = (past - forecasts) / scatter
    errors[_LATEST:, :, loads.accepted] = np.nan  # An accepted step is no error of forecasts that follow it.
    usual, extreme = _tail(np.stack([-errors, errors]), odds)

    today, widths = forecasts[..., -1], np.maximum(extreme, floor).sum(axis=0) * _HANDICAPS
    # In a share of nulls or a volume that is mostly steady, one incident must not excuse the next.
    most = np.where(usual[:, _MEDIAN].max(axis=0) < _STEADY, [it.most for it in figures], np.inf)
    widths[_LATEST:, np.isfinite(most) & ~loads.accepted.any()] = np.inf
    basis = np.where(np.isnan(today + widths), np.inf, widths).argmin(axis=0)
    reach = np.minimum(extreme[:, basis, np.arange(len(figures))], most) * scatter[:, -1]
    below, above = np.maximum(np.hypot(reach, least / 2), floor)  # with room where the past errors are tied
    centres = _plausible_centres(past, today, basis, loads.accepted)
    low, high = np.fmin.reduce(centres) - below, np.fmax.reduce(centres) + above
    # Days off and workdays get swapped, so what is common on any weekday passes on all, except a volume.
    any_day = np.isin(basis, [_WEEKDAY, _WEEKDAY_LATEST]) & (checks != "rows")
    low = np.where(any_day, np.minimum(low, _quantile(past, 0.1) - floor), low)
    high = np.where(any_day, np.maximum(high, _quantile(past, 0.9) + floor), high)
    return Bands(basis.choose(today), low, high, basis)


def _odds(checks: Array) -> Floats:
    """In how many loads each figure may raise one false alarm.

    The kinds of finding share the budget equally, and the figures of a kind share its part.
    """
    kinds, kind_of, figures = np.unique(checks, return_inverse=True, return_counts=True)
    return max(len(kinds), _FEWEST_KINDS) * figures[kind_of] / FALSE_ALARMS


def _forecasts(past: Floats, weekdays: Array) -> Floats:
    """For each of `BASES`, what every load's value would have been taken for."""
    days = [np.flatnonzero(weekdays == day) for day in np.unique(weekdays)]
    by_weekday = np.empty_like(past)
    for day in days:
        others = np.where(np.eye(len(day), dtype=bool), np.nan, past[:, None, day])
        by_weekday[:, day] = _quantile(others, 0.5)
    median = np.broadcast_to(_quantile(past, 0.5)[:, None], past.shape)
    return np.stack([median, by_weekday, _carried(past, [np.arange(len(weekdays))]), _carried(past, days)])


def _carried(past: Floats, groups: Sequence[Array]) -> Floats:
    """The latest value in each load's group, carried forward at the usual rate of change."""
    places = np.arange(past.shape[1])
    # Where no value came before, -1 picks that of the load under test, which is NaN.
    known, latest = np.where(np.isnan(past), -1, places), np.full(past.shape, -1)
    for group in groups:
        latest[:, group[1:]] = np.maximum.accumulate(known[:, group[:-1]], axis=1)
    values, gaps = np.take_along_axis(past, latest, axis=1), places - latest
    forecasts: Floats = values + gaps * _quantile((past - values) / gaps, 0.5)[:, None]
    return forecasts


def _tail(errors: Floats, odds: Floats) -> tuple[Floats, Floats]:
    """Where large errors start, and the one that comes once in `odds` loads if they fade exponentially."""
    largest_first, count = -np.sort(-errors), np.isfinite(errors).sum(axis=-1)
    in_tail = np.ceil(_TAIL * count).astype(int).clip(1)
    start = _at(largest_first, in_tail)
    mean_excess = _at(largest_first.cumsum(axis=-1), in_tail - 1) / in_tail - start
    # Few errors say little about a tail, so it is stretched, as Student's t stretches the normal.
    foldings = np.log(_TAIL * odds)
    stretched = np.minimum(in_tail * np.expm1(foldings / in_tail), 2 * foldings)
    return start, np.where(count >= FEWEST_LOADS - 1, start.clip(0) + stretched * mean_excess, np.nan)


def _plausible_centres(past: Floats, today: Floats, basis: Array, accepted: Mask) -> list[Floats]:
    """The band goes around its forecast, and around any rival that the history cannot rule out."""
    lately = slice(-FEWEST_LOADS - 1, None)
    # A weekly pattern may be real though not yet proven, and the latest load may have been an odd one.
    rivals = [today[_WEEKDAY], today[_WEEKDAY], _quantile(past[:, lately], 0.5), today[_WEEKDAY_LATEST]]
    centres = [basis.choose(today), basis.choose(rivals)]
    if accepted[lately].any():  # It is too early to tell whether the new level or the old one will last.
        centres += [today[_MEDIAN], *past[:, np.flatnonzero(accepted)[-1] :].T]
    return centres


def _since_lasting_step(values: Floats, floor: Floats, accepted: Mask) -> Mask:
    """The loads since a sudden change that lasts to today. Unless it was accepted, it must not teach."""
    up_and_down = np.stack([values, -values])
    highest, lowest = (it.accumulate(up_and_down, axis=-1)[..., :-1] for it in (np.fmax, np.fmin))
    lowest_after = np.fmin.accumulate(up_and_down[..., ::-1], axis=-1)[..., -2::-1]
    is_step = (lowest_after - highest > floor[:, None] + 3 * (highest - lowest)).any(axis=0)
    is_step &= np.isfinite(values).cumsum(axis=1)[:, :-1] >= FEWEST_LOADS
    is_step &= ~np.logical_or.accumulate(accepted[::-1])[-2::-1]
    return np.pad(np.logical_or.accumulate(is_step, axis=1), [(0, 0), (1, 0)])


def _quantile(values: Floats, share: float) -> Floats:
    """As `numpy.nanquantile` of the last axis by the midpoint method, which is many times slower."""
    ordered, place = np.sort(values), share * (np.isfinite(values).sum(axis=-1) - 1)
    return (_at(ordered, np.floor(place).astype(int)) + _at(ordered, np.ceil(place).astype(int))) / 2


def _at(values: Floats, places: Array) -> Floats:
    return np.take_along_axis(values, places[..., None], axis=-1)[..., 0]
