"""What a metric is: a row of a table that names its variables and reads them from states."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from pydantic import create_model

from lakegauge.errors import LakegaugeError
from lakegauge.insights.component import Component
from lakegauge.metrics import Fold

# These options tune the sketches of ML Insights. They are accepted and ignored, since ours need none.
_NEEDLESS_OPTIONS = frozenset({"_KLL_K", "_max_size_k", "epsilon_value", "errors", "lg_k", "lg_max_k"})


class MetricError(LakegaugeError):
    """A figure cannot be given, though the others can. The message holds no value from the data."""


class Variable(NamedTuple):
    dtype: str
    type: str
    dimensions: int = 0

    @property
    def list(self) -> "Variable":
        return self._replace(dimensions=1)

    @property
    def matrix(self) -> "Variable":
        return self._replace(dimensions=2)


REAL = Variable("FLOAT", "CONTINUOUS")
AMOUNT = Variable("INTEGER", "CONTINUOUS")
COUNT = Variable("INTEGER", "DISCRETE")
FLAG = Variable("BOOLEAN", "BINARY")
NAME = Variable("STRING", "NOMINAL")
TEXT = Variable("STRING", "TEXT")


@dataclass(frozen=True)
class WithMetadata:
    """What a metric's `read` returns to add metadata to its values, such as that they are estimates."""

    values: Any
    metadata: Mapping[str, Any]


def estimated(values: Any, *, unless: bool) -> WithMetadata:
    return WithMetadata(values, {} if unless else {"exact": False})


@dataclass(frozen=True, eq=False)
class InsightsMetric:
    name: str
    description: str
    variables: Mapping[str, Variable] | Callable[..., Mapping[str, Variable]]
    read: Callable[..., Any]
    """Gives a value, or a tuple of one per variable. Its keyword-only parameters are the metric's options."""
    folds: Callable[..., Sequence[Fold]] = lambda subject, **options: ()
    """What the scan must compute beside the profile, given the feature's name or the dataset's schema."""

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The options, checked and with their defaults."""
        return dict(self._options(**{key: given[key] for key in given if key not in _NEEDLESS_OPTIONS}))

    def result(self, subjects: Sequence[Any], options: Mapping[str, Any]) -> "MetricResult":
        outcome = self.read(*subjects, **options)
        noted = outcome if isinstance(outcome, WithMetadata) else WithMetadata(outcome, {})
        values = noted.values if isinstance(noted.values, tuple) else (noted.values,)
        variables = self.variables(**options) if callable(self.variables) else self.variables
        return MetricResult(self, variables, dict(zip(variables, values, strict=True)), noted.metadata)

    @cached_property
    def _options(self) -> type[Component]:
        fields: dict[str, Any] = {
            name: (option.annotation, ... if option.default is option.empty else option.default)
            for name, option in inspect.signature(self.read).parameters.items()
            if option.kind is option.KEYWORD_ONLY
        }
        return create_model(self.name, __base__=Component, **fields)

    def __repr__(self) -> str:
        return self.name


class FeatureMetric(InsightsMetric):
    """Read from a `Feature`, and the state of each of the metric's folds."""


class DriftMetric(FeatureMetric):
    """Read from a `Feature` and the same feature of the reference profile."""


class DatasetMetric(InsightsMetric):
    """Read from a `MeasuredDataset`."""


@dataclass(frozen=True)
class MetricResult:
    metric: InsightsMetric
    variables: Mapping[str, Variable] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None

    def to_json(self) -> dict[str, Any]:
        heading = {"metric_name": self.metric.name, "metric_description": self.metric.description}
        if self.error:
            return {**heading, "error": self.error}
        return {
            **heading,
            "variable_count": len(self.variables),
            "variable_names": list(self.variables),
            "variable_types": [variable.type for variable in self.variables.values()],
            "variable_dtypes": [variable.dtype for variable in self.variables.values()],
            "variable_dimensions": [variable.dimensions for variable in self.variables.values()],
            "metric_data": list(self.values.values()),
            "metadata": dict(self.metadata),
        }

    def to_older_json(self) -> dict[str, Any]:
        if self.error:
            return {"error": self.error}
        return {"value": next(iter(self.values.values())) if len(self.values) == 1 else dict(self.values)}

    def to_cells(self, name: str) -> dict[str, Any]:
        """The metric's cells in a feature's row of a frame."""
        if self.error or len(self.values) == 1:
            return {name: self.error or next(iter(self.values.values()))}
        return {f"{name}.{variable}": value for variable, value in self.values.items()}
