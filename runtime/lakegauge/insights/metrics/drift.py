"""Metrics that compare a feature with the reference profile's, binned as ML Insights bins them."""

from collections.abc import Callable

import numpy as np

from lakegauge.checks import distances
from lakegauge.checks.distances import Floats, Weighted
from lakegauge.checks.tails import chi_square_tail, kolmogorov_tail
from lakegauge.insights.metrics.definition import REAL, TEXT, DriftMetric, WithMetadata, estimated
from lakegauge.insights.metrics.numbers import Bins, sturges
from lakegauge.insights.metrics.subjects import Feature

_LEAST_SHARE = 1e-4
_FAR = 3
"""A value this many times the width of the middle 90% beyond it does not stretch the bins."""
_NEW_CATEGORIES_SHOWN = 20

_SCORE = {"algorithm": TEXT, "drift_score": REAL}
_TEST = {"algorithm": TEXT, "test_statistic": REAL, "p_value": REAL}


def _kolmogorov_smirnov(current: Feature, reference: Feature, *, bin: Bins = 100) -> WithMetadata:
    """The gap is taken at every value, so `bin` has no effect."""
    name, rows, other_rows = "Kolmogorov Smirnov", current.numbers.count, reference.numbers.count
    if not (rows and other_rows):
        return _one_side_empty(current, reference, (name, 1.0, 0.0))
    gap = distances.kolmogorov_smirnov(current.column.distribution(), reference.column.distribution())
    # In millions of rows, the sketches' own error would pass for a significant shift.
    certain_gap = max(gap - current.column.rank_error - reference.column.rank_error, 0)
    size = max(round(rows * other_rows / (rows + other_rows)), 1)
    return estimated((name, gap, kolmogorov_tail(certain_gap, size)), unless=_are_exact(current, reference))


def _chi_square(current: Feature, reference: Feature) -> WithMetadata:
    name = "Chi Squared Goodness of Fit Test"
    seen, known = current.all_categories(), reference.all_categories()
    if not seen:
        return _one_side_empty(current, reference, (name, None, 0.0))
    if new := [category for category in seen if category not in known]:
        return WithMetadata((name, None, None), {"new_categories": new[:_NEW_CATEGORIES_SHOWN]})
    observed = np.array([seen.get(category, 0) for category in known])
    expected = np.array(list(known.values())) / reference.column.count * current.column.count
    statistic = float(((observed - expected) ** 2 / expected).sum())
    return WithMetadata((name, statistic, chi_square_tail(statistic, len(known) - 1)), {})


def _binned(name: str, measure: Callable[[Floats, Floats], float]) -> Callable[..., WithMetadata]:
    def read(current: Feature, reference: Feature, *, bin: Bins = "sturges") -> WithMetadata:
        if not (current.numbers.count and reference.numbers.count):
            return _one_side_empty(current, reference, (name, measure(*np.eye(2))))
        shares = _shares(current.column.distribution(), reference.column.distribution(), bin)
        return estimated((name, measure(*shares)), unless=_are_exact(current, reference))

    return read


def _shares(current: Weighted, reference: Weighted, bins: Bins) -> Floats:
    """A row for each side. Values outside the edges, if there are any, have a bin at each end."""
    edges = np.array(bins) if isinstance(bins, list) else _equal_bins(current, reference, bins)
    counts = np.array(
        [
            [
                rows[values < edges[0]].sum(),
                *np.histogram(values, edges, weights=rows)[0],
                rows[values > edges[-1]].sum(),
            ]
            for values, rows in (current, reference)
        ]
    )
    unused_ends = [end for end in (0, -1) if not counts[:, end].any()]
    shares: Floats = np.delete(counts, unused_ends, axis=1) / counts.sum(axis=1, keepdims=True)
    return shares


def _equal_bins(current: Weighted, reference: Weighted, bins: int | str) -> Floats:
    values, rows = (np.concatenate(parts) for parts in zip(current, reference, strict=True))
    order = np.argsort(values)
    low, high = distances.quantiles((values[order], rows[order]), [0.05, 0.95])
    if reach := _FAR * (high - low):
        values = values[(low - reach <= values) & (values <= high + reach)]
    count = bins if isinstance(bins, int) else sturges(int(rows.sum()))
    return np.linspace(values.min(), values.max(), count + 1)


def _one_side_empty(current: Feature, reference: Feature, furthest: tuple[object, ...]) -> WithMetadata:
    """If one side has no values, the drift is the greatest there is. If both have none, it is undefined."""
    if current.column.count or reference.column.count:
        return WithMetadata(furthest, {"no_values_in": "reference" if current.column.count else "current"})
    return WithMetadata((furthest[0], *(None for _ in furthest[1:])), {"no_values_in": "both"})


def _are_exact(*features: Feature) -> bool:
    return all(feature.column.exact for feature in features)


def _floored(shares: Floats) -> Floats:
    return np.maximum(shares, _LEAST_SHARE)


def _psi(current: Floats, reference: Floats) -> float:
    return distances.psi(_floored(current), _floored(reference))


def _kullback_leibler(current: Floats, reference: Floats) -> float:
    return distances.kullback_leibler(*(each / each.sum() for each in map(_floored, (reference, current))))


KolmogorovSmirnov = DriftMetric(
    "KolmogorovSmirnov", "The widest gap between the two distribution functions.", _TEST, _kolmogorov_smirnov
)
ChiSquare = DriftMetric(
    "ChiSquare", "How well the categories fit the reference's shares.", _TEST, _chi_square
)
PopulationStabilityIndex = DriftMetric(
    "PopulationStabilityIndex",
    "The population stability index of the binned values.",
    _SCORE,
    _binned("Population Stability Index", _psi),
)
JensenShannon = DriftMetric(
    "JensenShannon",
    "The Jensen-Shannon distance of the binned values.",
    _SCORE,
    _binned("Jensen Shannon Distance", distances.jensen_shannon),
)
KullbackLeibler = DriftMetric(
    "KullbackLeibler",
    "The divergence of the reference's binned values from the current ones.",
    _SCORE,
    _binned("Kullback Leibler Divergence", _kullback_leibler),
)
