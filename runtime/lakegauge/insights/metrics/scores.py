"""A classifier's scores: the curves come from their distribution in each class, at every threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks.distances import share_up_to
from lakegauge.insights.casting import as_floats, as_text, cast
from lakegauge.insights.metrics.definition import REAL, DatasetMetric, MetricError, WithMetadata, estimated
from lakegauge.insights.metrics.states import Derived
from lakegauge.insights.metrics.subjects import Label, MeasuredDataset
from lakegauge.insights.schema import ColumnType, DataType, Schema, the_feature
from lakegauge.metrics.arrays import Array

_LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class _Scored:
    target: str
    score: str
    data_type: DataType
    labels: tuple[str, ...]

    def _rows(self, batch: pa.Table) -> tuple[Array, pa.Array]:
        """Each row's place among the labels, or -1, and its score."""
        true, scores = (
            side.combine_chunks() for side in batch.select([self.target, self.score]).drop_null().columns
        )
        labels = cast(pa.array(self.labels, pa.string()), self.data_type)
        return pc.index_in(true, labels).fill_null(-1).to_numpy(), scores


@dataclass(frozen=True)
class Scores(_Scored):
    """The scores of the rows that have the label or, unless `positive`, of those that do not."""

    positive: bool

    def __call__(self, batch: pa.Table) -> Derived:
        places, scores = self._rows(batch)
        return Derived.of(_numbers(scores)[(places == 0) == self.positive])


class Losses(_Scored):
    """A single score is the last label's probability, and a list of scores has one for each label."""

    def __call__(self, batch: pa.Table) -> Derived:
        places, scores = self._rows(batch)
        lists = pc.split_pattern(pc.utf8_trim(as_text(scores), "[] "), ",")
        sizes, first = pc.list_value_length(lists).to_numpy(), lists.offsets.to_numpy()[:-1]
        is_listed = (sizes > 1) & (sizes == len(self.labels)) & (places >= 0)
        given = _numbers(lists.flatten())[first + np.where(is_listed, places, 0)]
        of_truth = np.where(is_listed | (places == len(self.labels) - 1), given, 1 - given)
        usable = (is_listed | ((sizes == 1) & (len(self.labels) <= 2))) & (given >= 0) & (given <= 1)
        return Derived.of(np.where(usable, -np.log(of_truth.clip(_LEAST_PROBABILITY)), np.nan))


def _numbers(cells: pa.Array) -> Array:
    numbers: Array = as_floats(cells).to_numpy(zero_copy_only=False)
    return numbers


def _columns(schema: Schema) -> tuple[str, str, DataType]:
    target = the_feature(schema, ColumnType.TARGET)
    return target, the_feature(schema, ColumnType.PREDICTION_SCORE), schema[target].data_type


def _log_loss(dataset: MeasuredDataset, *, labels: list[Label] | None = None) -> tuple[Any, Any]:
    [(fold, state)] = dataset.states.items()
    target = dataset.features[fold.target]
    if len({*target.all_categories(), *target.spell(fold.labels)}) > max(len(fold.labels), 2):
        raise MetricError(
            f"The labels of {target.name!r} are not known. Give `labels`, the positive one last."
        )
    if unusable := state.column.nans:
        raise MetricError(
            f"In {unusable:,} of the rows, the score is no probability, nor a list of one per label."
        )
    return (state.column.sum, state.column.mean) if state.column.count else (None, None)


@dataclass(frozen=True)
class _Thresholds:
    """The rows that score at least each threshold. Thresholds fall, from one that no row reaches."""

    thresholds: Array
    true_positives: Array
    false_positives: Array

    @classmethod
    def of(cls, positives: Derived, negatives: Derived) -> "_Thresholds":
        classes = [positives.column, negatives.column]
        if any(column.nans for column in classes):
            raise MetricError("This needs one number as each row's score.")
        if not all(column.count for column in classes):
            raise MetricError("This needs rows both with and without the label. Check `positive_label`.")
        scores = np.union1d(*(column.distribution()[0] for column in classes))[::-1]
        just_below = np.append(scores, -np.inf)
        above = (column.count * (1 - share_up_to(column.distribution(), just_below)) for column in classes)
        return cls(np.append(scores[0] + 1, scores), *map(np.rint, above))

    @property
    def recall(self) -> Array:
        recall: Array = self.true_positives / self.true_positives[-1]
        return recall

    @property
    def precision(self) -> Array:
        return np.append(1, self.true_positives[1:] / (self.true_positives + self.false_positives)[1:])

    @property
    def false_positive_rate(self) -> Array:
        rate: Array = self.false_positives / self.false_positives[-1]
        return rate


def _from_thresholds(
    name: str, description: str, variables: Any, figure: Callable[[_Thresholds], Any]
) -> DatasetMetric:
    def folds(schema: Schema, positive_label: str) -> Sequence[Scores]:
        return [Scores(*_columns(schema), (positive_label,), positive) for positive in (True, False)]

    def read(dataset: MeasuredDataset, *, positive_label: Label = "1") -> WithMetadata:
        exact = all(state.column.exact for state in dataset.states.values())
        return estimated(figure(_Thresholds.of(*dataset.states.values())), unless=exact)

    return DatasetMetric(name, description, variables, read, folds)


LogLoss = DatasetMetric(
    "LogLoss",
    "The sum and the mean of -ln(the probability given to the true label).",
    {"loss": REAL, "normalized_loss": REAL},
    _log_loss,
    lambda schema, labels: [Losses(*_columns(schema), tuple(labels or ["1"]))],
)
ROCCurve = _from_thresholds(
    "ROCCurve",
    "The false and true positive rates at each threshold.",
    dict.fromkeys(["fpr", "tpr", "thresholds"], REAL.list),
    lambda at: tuple(axis.tolist() for axis in (at.false_positive_rate, at.recall, at.thresholds)),
)
ROCAreaUnderCurve = _from_thresholds(
    "ROCAreaUnderCurve",
    "The area under the ROC curve.",
    {"area": REAL},
    lambda at: float(np.trapezoid(at.recall, at.false_positive_rate)),
)
PrecisionRecallCurve = _from_thresholds(
    "PrecisionRecallCurve",
    "The precision and the recall at each threshold.",
    dict.fromkeys(["precision", "recall", "thresholds"], REAL.list),
    lambda at: tuple(axis[::-1].tolist() for axis in (at.precision, at.recall, at.thresholds)),
)
PrecisionRecallAreaUnderCurve = _from_thresholds(
    "PrecisionRecallAreaUnderCurve",
    "The area under the precision-recall curve, by the trapezoid rule.",
    {"area": REAL},
    lambda at: float(np.trapezoid(at.precision, at.recall)),
)
