"""The six tests that compare any figure with a constant, or with another figure."""

import math
from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, ClassVar

from pydantic import Field, NonNegativeFloat

from lakegauge.insights.component import Component
from lakegauge.insights.metrics.definition import MetricError
from lakegauge.insights.suites.base import InsightsTest, Outcome, ProfileSource, ProfileTestContext


class FeatureMetricSelector(Component):
    profile_source: ProfileSource
    feature_name: str
    metric_key: str


class DatasetMetricSelector(Component):
    feature_name: ClassVar[None] = None

    profile_source: ProfileSource
    metric_key: str


Selector = FeatureMetricSelector | DatasetMetricSelector
Number = int | float


class PredicateTest(InsightsTest):
    test_type = "predicate"

    lhs: Selector
    rhs: Any

    @abstractmethod
    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        """Whether the test passes, and its claim in words."""

    @property
    def subject(self) -> tuple[str | None, str]:
        return self.lhs.feature_name, self.lhs.metric_key

    def evaluate(self, context: ProfileTestContext) -> Outcome:
        actual, expected = _resolve(self.lhs, context), _resolve(self.rhs, context)
        passed, claim = self.compare(actual, expected)
        alias = f"[{expected[0]},{expected[1]}]" if isinstance(expected, list) else expected
        tags = {
            "selector_type": type(self.lhs).__name__,
            "test_alias": f"{type(self).__name__}-{self.lhs.metric_key}-expected-{alias}",
        }
        seen = _spell(actual) if isinstance(actual, Number) else "the same" if passed else "another value"
        return Outcome(passed, expected, actual, claim, seen, tags)


class TestGreaterThan(PredicateTest):
    """As in ML Insights, `strictly` *admits* the bound, here and in the next two tests."""

    rhs: Selector | Number
    strictly: bool = False

    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        actual, bound = _numbers(actual, expected)
        if self.strictly:
            return actual >= bound, f"at least {_spell(bound)}"
        return actual > bound, f"more than {_spell(bound)}"


class TestLessThan(PredicateTest):
    rhs: Selector | Number
    strictly: bool = False

    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        actual, bound = _numbers(actual, expected)
        if self.strictly:
            return actual <= bound, f"at most {_spell(bound)}"
        return actual < bound, f"less than {_spell(bound)}"


class TestIsBetween(PredicateTest):
    rhs: Annotated[list[Selector | Number], Field(min_length=2, max_length=2)]
    strictly: bool = False

    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        actual, low, high = _numbers(actual, *expected)
        if self.strictly:
            return low <= actual <= high, f"from {_spell(low)} to {_spell(high)}"
        return low < actual < high, f"more than {_spell(low)} and less than {_spell(high)}"


class TestEqual(PredicateTest):
    rhs: Selector | bool | Number

    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        actual, expected = _numbers(actual, expected)
        return actual == expected, _spell(expected)


class TestStringEquals(PredicateTest):
    rhs: Selector | str

    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        if not isinstance(actual, str):
            raise MetricError("This figure is not text. Use TestEqual.")
        return actual == expected, repr(self.rhs) if isinstance(self.rhs, str) else "the other figure"


class TestDeviation(PredicateTest):
    """The gap is taken as a share of the expected figure's size."""

    rhs: Selector | Number
    deviation_threshold: NonNegativeFloat = 0.1

    def compare(self, actual: Any, expected: Any) -> tuple[bool, str]:
        deviation, limit = _deviation(*_numbers(actual, expected)), self.deviation_threshold
        within = deviation <= limit or math.isclose(deviation, limit)  # 1.1 is 10% from 1.0
        return within, f"within {limit * 100:g}% of {_spell(expected)}"

    def evaluate(self, context: ProfileTestContext) -> Outcome:
        plain, limit = super().evaluate(context), self.deviation_threshold
        deviation = _deviation(plain.actual, plain.expected)
        return replace(
            plain,
            expected={"deviation": limit, "value": plain.expected},
            actual={
                "deviation": None if math.isinf(deviation) else round(deviation, 4),
                "value": plain.actual,
            },
            tags={**plain.tags, "test_alias": f"{plain.tags['test_alias']}, deviation-{limit}"},
        )


def _resolve(operand: Any, context: ProfileTestContext) -> Any:
    if isinstance(operand, list):
        return [_resolve(bound, context) for bound in operand]
    if isinstance(operand, Selector):
        return context.read(operand.profile_source, operand.feature_name, operand.metric_key)
    return operand


def _numbers(*figures: Any) -> tuple[Number, ...]:
    if not all(isinstance(figure, Number) for figure in figures):
        raise MetricError("This test compares single numbers. Name a variable that is one.")
    return figures


def _deviation(actual: Number, expected: Number) -> float:
    if expected == 0:
        return 0.0 if actual == 0 else math.inf
    return abs(actual - expected) / abs(expected)


def _spell(number: Number) -> str:
    return str(number) if isinstance(number, int) else f"{number:.10g}"
