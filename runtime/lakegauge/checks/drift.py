"""Whether a column has moved from its baseline, told from the two profiles alone."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lakegauge.checks import distances, wording
from lakegauge.checks.distances import Floats, Mask
from lakegauge.checks.estimates import position
from lakegauge.checks.tails import chi_square_tail, kolmogorov_tail
from lakegauge.metrics import Column
from lakegauge.metrics.redaction import redacted

FALSE_ALARMS = 0.005
"""The chance of any alarm on a table that has not drifted. Its columns share it."""
REAL_GAP = 0.1
"""Of ordered values: a tenth of the rows crossed some point, as when a normal mean moves by 0.25 sd."""
REAL_DISTANCE = 0.07
"""Of categories, by Jensen-Shannon: an even split went to 60 and 40, or a new value took 1.5% of the rows."""

_DECILES = [step / 10 for step in range(1, 10)]
_CATEGORIES = 200
_FEWEST_EXPECTED = 2
_NEGLIGIBLE = 0.001
_MARGIN = 0.01
"""With so few rows in a cell, the far tail of chi-square is only a rough guide."""
_STRAGGLERS, _TAIL = 0.005, 0.1
"""Shares of the baseline's rows at each end: those that may lie anywhere, and those that make its tail."""
_ROUNDING = 0.06
"""Redaction keeps two digits of an extreme, so the true one is within this share of it."""


class Shift(NamedTuple):
    """What a test found. Each is given `alpha`, the chance of a false alarm that it may take."""

    has_drifted: bool
    size: float
    seen: str
    change: str
    """In words that hold no value from the data."""


def drift_measures(now: Column, then: Column) -> dict[str, float]:
    """Every measure that applies. Ordered values are binned at the baseline's deciles."""
    found: dict[str, float] = {}
    if now.type.is_ordered:
        samples = now.distribution(), then.distribution()
        gap, certain_gap = _gaps(now, then)
        found |= {"ks": gap, "ks_p_value": kolmogorov_tail(certain_gap, round(_pooled_size(now, then)))}
        found["wasserstein"] = distances.wasserstein(*samples)
    counts = _binned(now, then) if now.type.is_ordered else _Categories.of(now, then).comparable()
    counts = counts[:, counts.any(axis=0)]
    statistic, degrees = distances.chi_square(*counts)
    # An empty bin would make two of the measures infinite, so it counts as half a row of the larger side.
    floored = np.maximum(_shares(counts), 0.5 / counts.sum(axis=1).max())
    found |= {
        "chi_square": statistic,
        "chi_square_p_value": chi_square_tail(statistic, degrees),
        "psi": distances.psi(*_shares(floored)),
        "kullback_leibler": distances.kullback_leibler(*_shares(floored)),
        "jensen_shannon": distances.jensen_shannon(*_shares(counts)),
    }
    return {name: value for name, value in found.items() if math.isfinite(value)}


def ordered_shift(now: Column, then: Column, alpha: float) -> Shift:
    gap, certain_gap = _gaps(now, then)
    by_chance = math.sqrt(math.log(2 / alpha) / (2 * _pooled_size(now, then)))  # Dvoretzky-Kiefer-Wolfowitz
    drifted = gap >= REAL_GAP and certain_gap > by_chance
    if not drifted and (far := _far_outside(now, then, alpha)):
        return far
    was, median = (wording.shown(column.quantile(0.5)) for column in (then, _quotable(now, then)))
    medians = f"stayed at {was}" if was == median else f"went from {was} to {median}"
    moved = f"{wording.percent(gap)} of the rows"
    seen = f"{moved} shifted (KS), and the median {medians}"
    return Shift(drifted, gap, seen, f"{moved} drifted from the baseline")


def _far_outside(now: Column, then: Column, alpha: float) -> Shift | None:
    """The rows beyond each fence are tested as a new category is. The fences take a small part of `alpha`."""
    totals, samples = np.array([now.finite, then.finite], float), (now.distribution(), then.distribution())
    for sign, fence, doubt in _fences(then):
        beyond = np.array([rows[sign * points > sign * fence].sum() for points, rows in samples]) / totals
        least, usual = beyond[0] - now.rank_error, beyond[1] + doubt
        if least > usual and _share_changed(totals * [least, usual], totals, alpha / 10):
            side = "below" if sign < 0 else "above"
            change = f"{wording.percent(beyond[0])} of the rows lie far {side} the baseline's values"
            return Shift(True, float(beyond[0]), change, change)
    return None


def _fences(baseline: Column) -> Iterator[tuple[int, float, float]]:
    """Points as far beyond an end as its tail is long. The end is taken without its stragglers, then with.

    Each comes with its side, and with the share of the baseline that a sketch may have moved across it.
    """
    for sign, extreme in ((-1, baseline.min), (1, baseline.max)):
        shares = [_STRAGGLERS, _TAIL] if sign < 0 else [1 - _STRAGGLERS, 1 - _TAIL]
        end, start = distances.quantiles(baseline.distribution(), shares).tolist()
        yield sign, end + (end - start), baseline.rank_error
        if baseline.type.is_number or not baseline.is_rounded:  # Times are rounded by another rule.
            end = float(position(extreme))
            end += sign * _ROUNDING * abs(end) if baseline.is_rounded else 0
            yield sign, end + (end - start), 0


def category_shift(now: Column, then: Column, alpha: float) -> Shift:
    """Each category is tested against the rest, which is sound however few rows it has, and all together."""
    table, change = _Categories.of(now, then), "the shares of its values drifted from the baseline"
    moved = table.moved(alpha)
    shares = _shares(table.counts)[:, :-1]
    lumped = np.column_stack([shares[:, moved], (1 - shares[:, moved].sum(axis=1)).clip(0)])
    distance = distances.jensen_shannon(*lumped) if moved.any() else 0.0
    if distance < REAL_DISTANCE:
        distance = max(distance, _diffuse_distance(table.keeping(table.errors.sum(axis=0) == 0), alpha))
    if not distance:
        return Shift(False, 0.0, "no value's share changed by more than chance", change)
    most = int(np.argmax(np.abs(np.sqrt(shares[0]) - np.sqrt(shares[1])) * (moved if moved.any() else 1)))
    key = table.keys[most]
    spellings = (column.spell(key) for column in (_quotable(now, then), then))
    value = next((wording.shown(it) for it in spellings if it is not None), wording.RARE)
    share, was = map(wording.percent, shares[:, most])
    return Shift(
        distance >= REAL_DISTANCE, distance, f"{value} went from {was} to {share} of the rows", change
    )


def _quotable(now: Column, then: Column) -> Column:
    """Beside a redacted baseline, the load is compared exactly, but quoted only as it would be stored."""
    return redacted(now, keep_sum=False) if then.is_redacted else now


def _gaps(now: Column, then: Column) -> tuple[float, float]:
    """The Kolmogorov-Smirnov statistic, and the part of it that is no error of a sketch."""
    samples = now.distribution(), then.distribution()
    gap = distances.kolmogorov_smirnov(*samples)
    certain = max(gap - now.rank_error - then.rank_error, 0)
    if not then.is_rounded:
        return gap, certain
    # Redaction counts each row at the nearest of a few points, so halfway between them it moved none.
    halfway = distances.halfway_points(samples[1])
    between = np.subtract(*(distances.share_up_to(sample, halfway) for sample in samples))
    gap = max(float(np.abs(between).max(initial=0)), certain)
    return gap, max(gap - now.rank_error, certain)


def _diffuse_distance(counts: Floats, alpha: float) -> float:
    """The size of a change that is spread over many values, less the part that chance explains."""
    rows = counts.sum(axis=1)
    is_thin = counts.sum(axis=0) * rows.min() / rows.sum() < _FEWEST_EXPECTED
    if (~is_thin).sum() < 2 or not counts[:, ~is_thin].any(axis=1).all():
        return 0.0
    statistic, degrees = distances.chi_square(*counts[:, ~is_thin])
    if chi_square_tail(statistic, degrees) >= alpha * _MARGIN:
        return 0.0
    # The Jensen-Shannon divergence is, to second order, an eighth of chi-square for each pooled row.
    return min(math.sqrt((statistic - degrees) * rows.sum() / rows.prod() / 8), math.sqrt(math.log(2)))


def share_shift(label: str, counts: Sequence[int], totals: Sequence[int], alpha: float) -> Shift:
    """Of nulls, say. `counts` and `totals` have the load's number, and then the baseline's."""
    share, was = counts[0] / totals[0], counts[1] / totals[1]
    has_drifted = _share_changed(np.array(counts, float), np.array(totals, float), alpha)
    seen = f"went from {wording.percent(was)} to {wording.percent(share)}"
    return Shift(has_drifted, share, seen, f"the share of {label} {seen}")


def _share_changed(counts: Floats, totals: Floats, alpha: float) -> bool:
    """Whether the change of one share is both real and significant."""
    distance = distances.jensen_shannon(*_shares(np.column_stack([counts, totals - counts])))
    return distance >= REAL_DISTANCE and _differs(counts, totals, np.zeros(2), alpha)


def _differs(counts: Floats, totals: Floats, errors: Floats, alpha: float) -> bool:
    """Whether two shares differ beyond chance, by Chernoff's bound. A count may be short by its error."""
    lower = int(np.argmin(counts / totals))
    shares = counts / totals
    shares[lower] = min((counts[lower] + errors[lower]) / totals[lower], shares.max())
    pooled = shares @ totals / totals.sum()
    if not 0 < pooled < 1:
        return False
    expected = np.array([pooled, 1 - pooled])
    surprise = totals @ [
        distances.kullback_leibler(np.array([share, 1 - share]), expected) for share in shares
    ]
    return bool(surprise > math.log(2 / alpha))


@dataclass(frozen=True)
class _Categories:
    """The commonest values of both sides together, and a last bin for the rest."""

    keys: list[Hashable]
    counts: Floats
    """A row for the load and one for the baseline."""
    errors: Floats
    """The most by which the count of each key can be short."""

    @classmethod
    def of(cls, now: Column, then: Column) -> "_Categories":
        sides = [(column.counts_by_key(), column.finite) for column in (now, then)]
        pooled = Counter(sides[0][0]) + Counter(sides[1][0])
        keys = [key for key, _ in pooled.most_common(_CATEGORIES)] or [None]
        listed = np.array([[counts.get(key, 0) for key in keys] for counts, _ in sides], float)
        errors = np.array([[column.most_rows(key) for key in keys] for column in (now, then)]) - listed
        return cls(keys, np.column_stack([listed, [rows for _, rows in sides] - listed.sum(axis=1)]), errors)

    def moved(self, alpha: float) -> Mask:
        totals, pairs = self.counts.sum(axis=1), zip(self.counts.T[:-1], self.errors.T, strict=True)
        return np.array([_differs(pair, totals, errors, alpha / len(self.keys)) for pair, errors in pairs])

    def keeping(self, kept: Mask) -> Floats:
        """The counts, with all other keys in the last bin."""
        listed = self.counts[:, :-1][:, kept]
        return np.column_stack([listed, self.counts.sum(axis=1) - listed.sum(axis=1)])

    def comparable(self) -> Floats:
        """A value that one side was too rare to list would look as if it had come or gone."""
        is_known = (self.errors <= _NEGLIGIBLE * self.counts.sum(axis=1, keepdims=True)).all(axis=0)
        return self.counts if is_known.all() else self.keeping(is_known | self.moved(FALSE_ALARMS))


def _binned(now: Column, then: Column) -> Floats:
    edges, repeats = np.unique(distances.quantiles(then.distribution(), _DECILES), return_counts=True)
    # A value that fills several deciles gets a bin of its own, or a move below it would not show.
    edges = np.union1d(edges, np.nextafter(edges[repeats > 1], -np.inf))
    if then.is_rounded:  # its counts are right only halfway between its points
        halfway = np.append(distances.halfway_points(then.distribution()), np.inf)
        edges = np.unique(halfway[np.searchsorted(halfway, edges)])
    up_to = [distances.share_up_to(column.distribution(), edges) for column in (now, then)]
    counts: Floats = np.round(np.diff(up_to, prepend=0, append=1) * [[now.finite], [then.finite]])
    return counts


def _shares(counts: Floats) -> Floats:
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares


def _pooled_size(now: Column, then: Column) -> float:
    return now.finite * then.finite / (now.finite + then.finite)
