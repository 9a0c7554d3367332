"""A classifier's predicted labels. Every figure is read from one confusion matrix."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pydantic import PositiveFloat

from lakegauge.insights.casting import spell_as
from lakegauge.insights.metrics.definition import COUNT, NAME, REAL, TEXT, DatasetMetric, MetricError
from lakegauge.insights.metrics.states import LABEL_LIMIT, Confusion
from lakegauge.insights.metrics.subjects import MeasuredDataset, ratio
from lakegauge.insights.schema import ColumnType, DataType, Schema, the_feature
from lakegauge.metrics.arrays import Array

Labels = list[str | bool | int | float] | None


@dataclass(frozen=True)
class Guesses:
    target: str
    prediction: str
    data_type: DataType
    """The target's type. Predictions are cast to it, so that equal labels are spelled alike."""

    def __call__(self, batch: pa.Table) -> Confusion:
        both = pa.table({"true": batch[self.target], "guess": batch[self.prediction]}).drop_null()
        cells = both.group_by(["true", "guess"], use_threads=False).aggregate([([], "count_all")])
        labels = (spell_as(cells[side].combine_chunks(), self.data_type) for side in ("true", "guess"))
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for true, guess, rows in zip(*labels, cells["count_all"].to_pylist(), strict=True):
            counts[true][guess] = counts[true].get(guess, 0) + rows
        return Confusion.of(dict(counts))


def _guesses(schema: Schema, **_: Any) -> list[Guesses]:
    target = the_feature(schema, ColumnType.TARGET)
    return [Guesses(target, the_feature(schema, ColumnType.PREDICTION), schema[target].data_type)]


def _confusion(dataset: MeasuredDataset) -> tuple[Array, list[str]]:
    [(fold, state)] = dataset.states.items()
    if state.counts is None:
        raise MetricError(f"There are more than {LABEL_LIMIT:,} labels. Is this a classifier's target?")
    labels = sorted(set(state.counts).union(*state.counts.values()))
    if all(dataset.features[side].type.holds_numbers for side in (fold.target, fold.prediction)):
        labels.sort(key=float)
    matrix = [[state.counts.get(true, {}).get(guess, 0) for guess in labels] for true in labels]
    return np.array(matrix, int).reshape(len(labels), len(labels)), labels


class _OneVsRest(NamedTuple):
    true_positives: Array
    false_positives: Array
    false_negatives: Array
    true_negatives: Array

    @classmethod
    def of(cls, dataset: MeasuredDataset, labels: Labels = None) -> "_OneVsRest":
        """For the labels asked for, else for all."""
        matrix, found = _confusion(dataset)
        matrix = np.pad(matrix, (0, 1))  # the place of a label that never occurs
        hits, true, guessed = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
        [fold] = dataset.states
        wanted = dataset.features[fold.target].spell(labels) if labels else found
        places = [found.index(label) if label in found else -1 for label in wanted]
        counts = hits, guessed - hits, true - hits, matrix.sum() - true - guessed + hits
        return cls(*(count[places] for count in counts))


Rate = Callable[[_OneVsRest], Array]


def _share(part: Array, rest: Array) -> Array:
    """Zero where there is nothing to share, as in scikit-learn."""
    shares: Array = part / np.where(part + rest, part + rest, 1)
    return shares


def _averaged(rate: Rate, dataset: MeasuredDataset, labels: Labels) -> tuple[Any, ...]:
    counts = _OneVsRest.of(dataset, labels)
    rates, support = rate(counts), counts.true_positives + counts.false_negatives
    if labels:
        return None, None, None, rates.tolist(), labels
    if not support.any():
        return (None,) * 5
    pooled = rate(_OneVsRest(*(count.sum() for count in counts)))
    return float(rates.mean()), float(pooled), float(np.average(rates, weights=support)), None, None


def _averaged_metric(name: str, description: str, rate: Rate) -> DatasetMetric:
    def read(dataset: MeasuredDataset, *, labels: Labels = None) -> tuple[Any, ...]:
        return _averaged(rate, dataset, labels)

    return DatasetMetric(name, description, _AVERAGED, read, _guesses)


def _per_label_metric(name: str, description: str, rate: Rate) -> DatasetMetric:
    def read(dataset: MeasuredDataset, *, labels: Labels = None) -> tuple[Any, ...]:
        return rate(_OneVsRest.of(dataset, labels)).tolist(), labels or _confusion(dataset)[1]

    return DatasetMetric(name, description, _PER_LABEL, read, _guesses)


def _f_beta(dataset: MeasuredDataset, *, labels: Labels = None, beta: PositiveFloat = 1.0) -> tuple[Any, ...]:
    def rate(counts: _OneVsRest) -> Array:
        errors = beta**2 * counts.false_negatives + counts.false_positives
        return _share((1 + beta**2) * counts.true_positives, errors)

    return *_averaged(rate, dataset, labels), beta


def _accuracy(dataset: MeasuredDataset) -> tuple[float, float | None]:
    matrix, _ = _confusion(dataset)
    return float(matrix.trace()), ratio(float(matrix.trace()), int(matrix.sum()))


def _matrix(dataset: MeasuredDataset) -> tuple[list[list[int]], list[str]]:
    matrix, labels = _confusion(dataset)
    return matrix.tolist(), labels


_PER_LABEL = {"ovr": REAL.list, "labels": NAME.list}
_AVERAGED = {"macro": REAL, "micro": REAL, "weighted": REAL, **_PER_LABEL}

ConfusionMatrix = DatasetMetric(
    "ConfusionMatrix",
    "A row for each true label, and a column for each predicted one.",
    {"matrix": COUNT.matrix, "labels": NAME.list},
    _matrix,
    _guesses,
)
AccuracyScore = DatasetMetric(
    "AccuracyScore",
    "The right predictions, and their share.",
    {"actual_score": REAL, "normalized_accuracy_score": REAL},
    _accuracy,
    _guesses,
)
PrecisionScore = _averaged_metric(
    "PrecisionScore",
    "The share of a label's predictions that are right.",
    lambda counts: _share(counts.true_positives, counts.false_positives),
)
RecallScore = _averaged_metric(
    "RecallScore",
    "The share of a label's rows that are found.",
    lambda counts: _share(counts.true_positives, counts.false_negatives),
)
FBetaScore = DatasetMetric(
    "FBetaScore",
    "The harmonic mean of precision and recall, with recall weighing beta times as much.",
    {**_AVERAGED, "labels": TEXT.list, "beta_value": REAL},
    _f_beta,
    _guesses,
)
FalsePositiveRate = _per_label_metric(
    "FalsePositiveRate",
    "The share of the other rows that are given a label.",
    lambda counts: _share(counts.false_positives, counts.true_negatives),
)
FalseNegativeRate = _per_label_metric(
    "FalseNegativeRate",
    "The share of a label's rows that are missed.",
    lambda counts: _share(counts.false_negatives, counts.true_positives),
)
Specificity = _per_label_metric(
    "Specificity",
    "The share of the other rows that are not given a label.",
    lambda counts: _share(counts.true_negatives, counts.false_positives),
)
