"""What metrics are read from: the engine's states, seen through the declared schema."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import pyarrow as pa
from pydantic import BeforeValidator

from lakegauge.insights.casting import spell_as
from lakegauge.insights.metrics.definition import MetricError, WithMetadata, estimated
from lakegauge.insights.schema import DataType, FeatureType
from lakegauge.metrics import Column
from lakegauge.metrics.moments import Moments

Label = Annotated[str, BeforeValidator(str)]
"""A category as a config names it."""


@dataclass(frozen=True)
class Feature:
    name: str
    type: FeatureType
    column: Column
    """The state of the cells that cast to the declared type."""
    types_seen: Mapping[str, int]
    """The other cells, or all those of an OBJECT, counted by the type that they look like."""

    @property
    def uncast(self) -> int:
        return 0 if self.type.data_type is DataType.OBJECT else sum(self.types_seen.values())

    @property
    def numbers(self) -> Column:
        if not self.type.holds_numbers:
            raise MetricError(f"This needs numbers, and {self.name!r} is declared {self.type.data_type}.")
        return self.column

    @property
    def moments(self) -> Moments:
        return self.numbers.moments or Moments()

    def categories(self) -> dict[str, int]:
        """The commonest first, and only the frequent ones if there are too many to list."""
        return {str(value): rows for value, rows in self.column.value_counts().items()}

    def all_categories(self) -> dict[str, int]:
        if not self.column.exact:
            raise MetricError(f"{self.name!r} has too many distinct values to be read as categories.")
        return self.categories()

    def spell(self, labels: Sequence[object]) -> list[str]:
        """As `categories` would: the label 1 is "1.0" among floats, and "True" among booleans."""
        return spell_as(pa.array([str(label) for label in labels], pa.string()), self.type.data_type)

    def marked_if_estimated(self, values: Any) -> WithMetadata:
        return estimated(values, unless=self.column.exact)


@dataclass(frozen=True)
class MeasuredDataset:
    rows: int
    features: Mapping[str, Feature]
    states: Mapping[Any, Any]
    """The state of each of the metric's folds, in their order."""


def real(number: Any) -> float | int | None:
    """ML Insights gives every figure as a float. So do we, unless that would round an integer."""
    return number if number is None or abs(number) > 2**53 else float(number)


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
