"""Metrics of the table as a whole: its rows, how its features go together, and where they contradict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations_with_replacement, product
from typing import Annotated, Any

import pyarrow as pa
from pydantic import Field

from lakegauge.checks.tails import chi_square_tail
from lakegauge.errors import SpecError
from lakegauge.insights.metrics.definition import COUNT, NAME, REAL, DatasetMetric, WithMetadata, estimated
from lakegauge.insights.metrics.states import Conflicts
from lakegauge.insights.metrics.subjects import MeasuredDataset, real
from lakegauge.insights.schema import ColumnType, FeatureType, Schema, features_of, the_feature
from lakegauge.metrics import Pair, find_column
from lakegauge.metrics.cells import row_hashes
from lakegauge.metrics.pairs import CramersV

FEATURE_LIST = "feature_list"
MOST_CORRELATED = 50

Features = Annotated[list[str], Field(min_length=2, max_length=MOST_CORRELATED)]


def _suited(
    schema: Schema,
    suits: Callable[[FeatureType], bool],
    feature_list: list[str],
    ignore_invalid_data_types: bool,
) -> list[str]:
    names = sorted({find_column(name, schema) for name in feature_list})
    if not ignore_invalid_data_types and (unsuited := [name for name in names if not suits(schema[name])]):
        raise SpecError(f"The type of {unsuited[0]!r} does not suit this correlation. Take it off the list.")
    return [name for name in names if suits(schema[name])]


def _number_pairs(schema: Schema, **options: Any) -> list[Pair]:
    names = _suited(schema, lambda feature: feature.holds_numbers, **options)
    return [Pair(*pair, "pearson") for pair in combinations_with_replacement(names, 2)]


def _category_pairs(schema: Schema, **options: Any) -> list[Pair]:
    names = _suited(schema, lambda feature: feature.is_category, **options)
    return [Pair(*pair, "cramers_v") for pair in combinations_with_replacement(names, 2)]


def _mixed_pairs(schema: Schema, **options: Any) -> list[Pair]:
    names = _suited(schema, lambda feature: feature.is_category or feature.is_quantity, **options)
    categories = [name for name in names if schema[name].is_category]
    quantities = [name for name in names if schema[name].is_quantity]
    return [Pair(*pair, "correlation_ratio") for pair in product(categories, quantities)]


def _sides(dataset: MeasuredDataset) -> tuple[list[str], list[str]]:
    return sorted({pair.left for pair in dataset.states}), sorted({pair.right for pair in dataset.states})


def _matrix(dataset: MeasuredDataset, figure: Callable[[Any], float | None]) -> list[list[float | None]]:
    cells = {frozenset((pair.left, pair.right)): figure(state) for pair, state in dataset.states.items()}
    rows, columns = _sides(dataset)
    return [[cells[frozenset((row, column))] for column in columns] for row in rows]


def _pearson(
    dataset: MeasuredDataset, *, feature_list: Features, ignore_invalid_data_types: bool = True
) -> Any:
    return _sides(dataset)[0], _matrix(dataset, lambda state: state.value)


def _cramers_v(
    dataset: MeasuredDataset, *, feature_list: Features, ignore_invalid_data_types: bool = True
) -> Any:
    return _sides(dataset)[0], _matrix(dataset, lambda state: state.value), _matrix(dataset, _independence)


def _ratio(
    dataset: MeasuredDataset, *, feature_list: Features, ignore_invalid_data_types: bool = True
) -> Any:
    return _matrix(dataset, lambda state: state.value), *_sides(dataset)


def _independence(table: CramersV) -> float | None:
    if (test := table.chi_square()) is None:
        return None
    statistic, across, down = test
    return chi_square_tail(statistic, (across - 1) * (down - 1))


@dataclass(frozen=True)
class Outcomes:
    """Which outcomes each combination of inputs has."""

    inputs: tuple[str, ...]
    outcome: str

    def __call__(self, batch: pa.Table) -> Conflicts:
        known = batch.filter(batch[self.outcome].is_valid())
        return Conflicts.of(row_hashes(known.select(self.inputs)), row_hashes(known.select([self.outcome])))


def _outcomes(role: ColumnType, schema: Schema) -> Sequence[Outcomes]:
    return [Outcomes(tuple(sorted(features_of(schema, ColumnType.INPUT))), the_feature(schema, role))]


def _conflicts(dataset: MeasuredDataset) -> WithMetadata:
    [conflicts] = dataset.states.values()
    return estimated(conflicts.count(), unless=conflicts.exact)


RowCount = DatasetMetric(
    "RowCount", "How many rows there are.", {"rows_count": COUNT}, lambda d: real(d.rows)
)
PearsonCorrelation = DatasetMetric(
    "PearsonCorrelation",
    "Pearson's r for each two features, over the rows that have both.",
    {"feature_list": NAME.list, "matrix": REAL.matrix},
    _pearson,
    _number_pairs,
)
CramersVCorrelation = DatasetMetric(
    "CramersVCorrelation",
    "Cramér's V for each two features, over the rows that have both.",
    {"feature_list": NAME.list, "matrix": REAL.matrix, "p_values": REAL.matrix},
    _cramers_v,
    _category_pairs,
)
CorrelationRatio = DatasetMetric(
    "CorrelationRatio",
    "Eta for each categorical feature with each numerical one, over the rows that have both.",
    {"matrix": REAL.matrix, "categorical_features": NAME.list, "numerical_features": NAME.list},
    _ratio,
    _mixed_pairs,
)
ConflictLabel = DatasetMetric(
    "ConflictLabel",
    "How many more targets there are than one for each combination of inputs.",
    {"conflict_label_count": COUNT},
    _conflicts,
    partial(_outcomes, ColumnType.TARGET),
)
ConflictPrediction = DatasetMetric(
    "ConflictPrediction",
    "How many more predictions there are than one for each combination of inputs.",
    {"conflict_prediction_count": COUNT},
    _conflicts,
    partial(_outcomes, ColumnType.PREDICTION),
)
