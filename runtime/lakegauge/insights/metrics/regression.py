"""A model's errors. Each is a derived column, over the rows that have both a target and a prediction."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from lakegauge.errors import SpecError
from lakegauge.insights.metrics.definition import REAL, DatasetMetric, MetricError
from lakegauge.insights.metrics.states import Derived
from lakegauge.insights.metrics.subjects import MeasuredDataset
from lakegauge.insights.schema import ColumnType, Schema, the_feature
from lakegauge.metrics import Column
from lakegauge.metrics.arrays import Array

_EPSILON = np.finfo(float).eps
_TERMS: dict[str, Callable[[Array, Array], Array]] = {
    "target": lambda true, _: true,
    "absolute": lambda true, guess: np.abs(true - guess),
    "squared": lambda true, guess: (true - guess) ** 2,
    "relative": lambda true, guess: np.abs(true - guess) / np.maximum(np.abs(true), _EPSILON),
    "squared_log": lambda true, guess: np.where(
        (true < 0) | (guess < 0), np.nan, (np.log1p(true) - np.log1p(guess)) ** 2
    ),
}


@dataclass(frozen=True)
class Errors:
    target: str
    prediction: str
    term: str

    def __call__(self, batch: pa.Table) -> Derived:
        both = batch.select([self.target, self.prediction]).drop_null()
        with np.errstate(all="ignore"):
            return Derived.of(_TERMS[self.term](*(side.to_numpy().astype(float) for side in both.columns)))


def _from_terms(
    name: str, description: str, variable: str, figure: Callable[..., object], *terms: str
) -> DatasetMetric:
    def folds(schema: Schema) -> list[Errors]:
        sides = the_feature(schema, ColumnType.TARGET), the_feature(schema, ColumnType.PREDICTION)
        if not all(schema[side].holds_numbers for side in sides):
            raise SpecError(f"{name} needs numbers. Declare {sides[0]!r} and {sides[1]!r} INTEGER or FLOAT.")
        return [Errors(*sides, term) for term in terms]

    def read(dataset: MeasuredDataset) -> object:
        columns = [state.column for state in dataset.states.values()]
        if negative := sum(column.nans for column in columns):
            raise MetricError(
                f"This is undefined for negative values, which are in {negative:,} of the rows."
            )
        if any(column.infinities for column in columns):
            raise MetricError("The errors are too large for a float.")
        return figure(*columns) if columns[0].count else None

    return DatasetMetric(name, description, {variable: REAL}, read, folds)


def _explained(squared: Column, target: Column) -> float:
    """A constant target scores 1 if it is hit and else 0, as in scikit-learn."""
    variance = target.moments and target.moments.variance(ddof=0)
    return 1 - (squared.mean or 0) / variance if variance else float(not squared.mean)


def _mean(errors: Column) -> float | None:
    return errors.mean


MeanAbsoluteError = _from_terms(
    "MeanAbsoluteError", "The mean size of the errors.", "mean_absolute_error", _mean, "absolute"
)
MaxError = _from_terms("MaxError", "The largest error.", "max_error", lambda errors: errors.max, "absolute")
MeanSquaredError = _from_terms(
    "MeanSquaredError", "The mean of the squared errors.", "mean_squared_error", _mean, "squared"
)
RootMeanSquaredError = _from_terms(
    "RootMeanSquaredError",
    "The square root of the mean squared error.",
    "root_mean_squared_error",
    lambda errors: math.sqrt(errors.mean),
    "squared",
)
MeanSquaredLogError = _from_terms(
    "MeanSquaredLogError",
    "The mean squared error of log(1 + x).",
    "mean_squared_log_error",
    _mean,
    "squared_log",
)
MeanAbsolutePercentageError = _from_terms(
    "MeanAbsolutePercentageError",
    "The mean size of the errors, each as a fraction of its target.",
    "mean_absolute_percentage_error",
    _mean,
    "relative",
)
R2Score = _from_terms(
    "R2Score",
    "The share of the target's variance that is explained.",
    "r2_score",
    _explained,
    "squared",
    "target",
)
