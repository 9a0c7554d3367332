"""Tests as a config's `test_config` lists them, read and written."""

from collections import defaultdict
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from lakegauge.errors import SpecError
from lakegauge.insights.component import Component, Section, look_up, named_subclasses
from lakegauge.insights.suites.base import InsightsTest, ProfileSource
from lakegauge.insights.suites.builder import TestConfig
from lakegauge.insights.suites.predicates import DatasetMetricSelector, FeatureMetricSelector, PredicateTest


class _TestEntry(Section):
    test_name: str | None = None
    name: str | None = None
    """The config writer of ML Insights writes this, though its reader wants `test_name`."""
    metric_key: str | None = None
    threshold_value: Any = None
    """Left out, it is the reference profile's own figure."""
    config: dict[str, Any] = {}
    tags: dict[str, str] = {}


def _read_test(given: object, info: ValidationInfo) -> InsightsTest:
    entry = _TestEntry.model_validate(given)
    kind: type[InsightsTest] = look_up(entry.test_name or entry.name, named_subclasses(InsightsTest), "test")
    feature = {key: value for key, value in info.data.items() if key == "feature_name"}
    threshold, params = entry.threshold_value, entry.config | {"user_defined_tags": entry.tags}
    if not issubclass(kind, PredicateTest):
        return kind(**{"threshold_value": threshold, **feature, **params})
    selector = FeatureMetricSelector if feature else DatasetMetricSelector
    current, reference = (
        selector(profile_source=source, metric_key=entry.metric_key, **feature) for source in ProfileSource
    )
    return kind(**params | {"lhs": current, "rhs": reference if threshold is None else threshold})


_Tests = list[Annotated[InsightsTest, PlainValidator(_read_test)]]


class _FeatureTests(Section):
    feature_name: str
    tests: _Tests = []


class _TestSection(Section, title="test_config"):
    feature_metric_tests: list[_FeatureTests] = []
    dataset_metric_tests: _Tests = []
    tags: dict[str, str] = {}


def read_tests(given: object) -> TestConfig:
    if isinstance(given, TestConfig):
        return given
    section = _TestSection.model_validate(given)
    of_features = [test for group in section.feature_metric_tests for test in group.tests]
    return TestConfig(tests=of_features + section.dataset_metric_tests, user_defined_tags=section.tags)


def written_tests(config: TestConfig) -> dict[str, Any]:
    by_feature = defaultdict(list)
    for test in config.tests:
        by_feature[test.subject[0]].append(_written_test(test))
    return {
        "dataset_metric_tests": by_feature.pop(None, []),
        "feature_metric_tests": [{"feature_name": name, "tests": each} for name, each in by_feature.items()],
        "tags": config.user_defined_tags,
    }


def _written_test(test: InsightsTest) -> dict[str, Any]:
    name = type(test).__name__
    entry = {"test_name": name, "config": test.settings, "tags": test.user_defined_tags}
    if not isinstance(test, PredicateTest):
        return entry | test.written(include={"threshold_value"})
    entry["metric_key"] = test.lhs.metric_key
    if test.lhs.profile_source is ProfileSource.CURRENT:
        if test.rhs == test.lhs.model_copy(update={"profile_source": ProfileSource.REFERENCE}):
            return entry
        operands = test.rhs if isinstance(test.rhs, list) else [test.rhs]
        if not any(isinstance(operand, Component) for operand in operands):
            return entry | {"threshold_value": test.rhs}
    raise SpecError(
        f"A config cannot hold this {name}. Compare with a constant, or with the reference's own figure."
    )
