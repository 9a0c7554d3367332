"""Metrics of a feature of any type: how many values it has, and which."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated

import pyarrow as pa
from pydantic import Field, PositiveInt

from lakegauge.insights.metrics.definition import (
    AMOUNT,
    COUNT,
    FLAG,
    NAME,
    REAL,
    FeatureMetric,
    WithMetadata,
    estimated,
)
from lakegauge.insights.metrics.states import Examples, Repeats
from lakegauge.insights.metrics.subjects import Feature, Label, ratio, real
from lakegauge.insights.schema import DataType
from lakegauge.metrics.cells import cell_hashes
from lakegauge.metrics.duplicates import Duplicates, RowSample

_MODES_SHOWN = 2
_TYPES = {
    DataType.STRING: "string_type_count",
    DataType.INTEGER: "integral_type_count",
    DataType.FLOAT: "fractional_type_count",
    DataType.BOOLEAN: "boolean_type_count",
}
_COUNTED_AS = {
    DataType.TEXT: DataType.STRING,
    DataType.DATETIME: DataType.STRING,
    DataType.TIMESTAMP: DataType.INTEGER,
}


def _percent(part: int, whole: int) -> float:
    return part / whole * 100 if whole else 0.0


def _count(feature: Feature) -> tuple[float | None, ...]:
    rows, missing = feature.column.rows, feature.column.nulls - feature.uncast
    return real(rows), real(missing), _percent(missing, rows)


def _types(feature: Feature) -> tuple[int, ...]:
    counts, declared = Counter(feature.types_seen), feature.type.data_type
    counts[_COUNTED_AS.get(declared, declared)] += feature.column.count
    return tuple(counts[kind] for kind in _TYPES)


@dataclass(frozen=True)
class Copies:
    feature: str

    def __call__(self, batch: pa.Table) -> Repeats:
        return Repeats(RowSample.of(cell_hashes(batch[self.feature].drop_null())))


@dataclass(frozen=True)
class FirstValues:
    feature: str
    most: int

    def __call__(self, batch: pa.Table) -> Examples:
        first = batch[self.feature].drop_null().slice(0, self.most).unique()
        return Examples(tuple(map(str, first.to_pylist())), self.most)


def _duplicates(feature: Feature, copies: Repeats) -> WithMetadata:
    column = feature.column
    if column.exact:
        repeats = Duplicates(column.count - (column.distinct or 0), exact=True)
    else:  # Rows less an estimate of the distinct ones would invent duplicates.
        repeats = copies.sample.duplicates()
    return estimated((repeats.rows, _percent(repeats.rows, column.count)), unless=repeats.exact)


def _top(feature: Feature, examples: Examples, *, k: PositiveInt = 10) -> WithMetadata:
    column = feature.column
    bounds = {str(column.type.value(raw)): (least, most) for raw, least, most in column.commonest()[:k]}
    for value in () if column.exact else examples.values:
        bounds.setdefault(value, (1, column.count_error))
    names = list(bounds)[:k]
    least, most = ([bounds[name][side] for name in names] for side in (0, 1))
    return feature.marked_if_estimated((names, list(least), least, most))


def _mode(feature: Feature, examples: Examples) -> WithMetadata:
    counts = feature.categories()
    if not counts and feature.column.count_error == 1:  # every value occurs once
        counts = dict.fromkeys(examples.values, 1)
    most = max(counts.values(), default=0)
    return feature.marked_if_estimated([name for name, rows in counts.items() if rows == most][:_MODES_SHOWN])


def _is_quasi_constant(
    feature: Feature, *, quasi_constant_threshold: Annotated[float, Field(ge=0, le=1)] = 0.99
) -> bool:
    share = ratio(max(feature.categories().values(), default=0), feature.column.count)
    return share is not None and share >= quasi_constant_threshold


def _imbalance(
    feature: Feature, *, feature_values_or_threshold: list[Label], drop_nan_values: bool = False
) -> WithMetadata:
    counts = feature.categories()
    listed = sum(counts.get(label, 0) for label in set(feature.spell(feature_values_or_threshold)))
    rows = feature.column.count if drop_nan_values else feature.column.rows
    return feature.marked_if_estimated((ratio(listed - (rows - listed), rows), feature_values_or_threshold))


Count = FeatureMetric(
    "Count",
    "All rows, and those with no value.",
    {"total_count": AMOUNT, "missing_count": AMOUNT, "missing_count_percentage": REAL},
    _count,
)
TypeMetric = FeatureMetric(
    "TypeMetric",
    "The values by type: the declared one where they cast to it, else the one they look like.",
    dict.fromkeys(_TYPES.values(), COUNT),
    _types,
)
DistinctCount = FeatureMetric(
    "DistinctCount",
    "How many different values there are.",
    {"distinct_count": AMOUNT},
    lambda f: f.marked_if_estimated(f.column.distinct),
)
DuplicateCount = FeatureMetric(
    "DuplicateCount",
    "The values that repeat an earlier one.",
    {"count": AMOUNT, "percentage": REAL},
    _duplicates,
    lambda name: [Copies(name)],
)
TopKFrequentElements = FeatureMetric(
    "TopKFrequentElements",
    "The commonest values, and bounds on how often each occurs.",
    {"categories": NAME.list} | dict.fromkeys(["estimate", "lower_bound", "upper_bound"], AMOUNT.list),
    _top,
    lambda name, k: [FirstValues(name, k)],
)
Mode = FeatureMetric(
    "Mode",
    "The commonest value, or two of those that tie.",
    {"mode": NAME.list},
    _mode,
    lambda name: [FirstValues(name, _MODES_SHOWN)],
)
IsConstantFeature = FeatureMetric(
    "IsConstantFeature",
    "Whether there is just one value.",
    {"is_constant": FLAG},
    lambda f: f.column.distinct == 1,
)
IsQuasiConstantFeature = FeatureMetric(
    "IsQuasiConstantFeature",
    "Whether one value fills nearly all.",
    {"is_quasi_constant": FLAG},
    _is_quasi_constant,
)
ClassImbalance = FeatureMetric(
    "ClassImbalance",
    "The rows with a listed value less the others, as a share of both.",
    {"class_imbalance_value": REAL, "feature_values_or_threshold": NAME.list},
    _imbalance,
)
