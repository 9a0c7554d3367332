"""From the JSON grammar of ML Insights to a builder."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.insights import adw_readers, data_sources, file_readers, post_processors, profile_readers
from lakegauge.insights.builder import EngineDetail, InsightsBuilder
from lakegauge.insights.component import Component
from lakegauge.insights.config_parts import Part
from lakegauge.insights.places import read_file
from lakegauge.insights.plan import MetricDetail, MetricMetadata
from lakegauge.insights.schema import FeatureType
from lakegauge.insights.suites import claims, predicates
from lakegauge.insights.suites.base import ProfileSource, ProfileTestContext
from lakegauge.insights.suites.builder import InsightsTestBuilder, TestConfig
from lakegauge.insights.transformers import (
    ConditionalFeatureMetadata,
    ConditionalFeatureTransformer,
    Expression,
)
from lakegauge.spec.documents import parse_yaml


def _by_name(*classes: type[Component]) -> dict[str, Callable[..., Any]]:
    return {each.__name__: each for each in classes}


_READERS = _by_name(
    *(file_readers.CSVNativeDataReader, file_readers.CSVDaskDataReader),
    *(file_readers.JsonlNativeDataReader, file_readers.JsonlDaskDataReader),
    *(file_readers.NestedJsonNativeDataReader, file_readers.NestedJsonDaskDataReader),
    *(adw_readers.ADWNativeDataReader, adw_readers.ADWDaskDataReader),
)
_DATA_SOURCES = _by_name(
    *(data_sources.FileUrlDataSource, data_sources.ObjectStorageFileSearchDataSource),
    *(data_sources.LocalFileDataSource, data_sources.LocalDatePrefixDataSource),
    *(data_sources.OCIObjectStorageDataSource, data_sources.OCIDatePrefixDataSource),
)
_POST_PROCESSORS = _by_name(
    post_processors.LocalWriterPostProcessor,
    post_processors.ObjectStorageWriterPostProcessor,
    post_processors.OCIMonitoringPostProcessor,
)
_PROFILE_READERS = _by_name(profile_readers.LocalProfileReader, profile_readers.OCIObjectStorageProfileReader)
_PREDICATE_TESTS = _by_name(*predicates.PredicateTest.__subclasses__())
_FEATURE_TESTS = _by_name(
    *(claims.TestIsComplete, claims.TestIsMatchingInferenceType, claims.TestNoNewCategory),
    *(claims.TestIsPositive, claims.TestIsNegative, claims.TestIsNonZero),
)
_SECTIONS = (
    *("input_schema", "reader", "feature_metrics", "dataset_metrics", "transformers", "engine_detail"),
    *("post_processors", "reference_profile_reader", "test_config", "tags", "monitor_id", "storage_details"),
)


def builder_for(document: Any) -> InsightsBuilder:
    config = Part(document).only(*_SECTIONS)
    schema = {
        name: part.make(FeatureType, **part.mapping())
        for name, part in config["input_schema"].entries().items()
    }
    builder = (
        InsightsBuilder()
        .with_input_schema(schema)
        .with_metrics(_metrics(config))
        .with_transformers([_transformer(part) for part in config["transformers"].items()])
        .with_post_processors(
            [
                _component(part, _POST_PROCESSORS, "post processor")
                for part in config["post_processors"].items()
            ]
        )
        .with_tags(config["tags"].mapping())
    )
    if reader := config["reader"]:
        builder.with_reader(_component(reader, _READERS, "reader"))
    if engine := config["engine_detail"]:
        builder.with_engine(engine.make(EngineDetail, **engine.mapping()))
    if reference := config["reference_profile_reader"]:
        builder.with_reference_profile(_component(reference, _PROFILE_READERS, "profile reader"))
    if tests := config["test_config"]:
        builder.with_test_config(_test_config(tests))
    return builder


def _component(part: Part, table: Mapping[str, Any], kind: str) -> Any:
    params = part.only("type", "params")["params"].mapping()
    if source := part["params"]["data_source"]:
        params["data_source"] = _component(source, _DATA_SOURCES, "data source")
    return part.make(part.choose("type", table, kind), **params)


def _metrics(config: Part) -> MetricDetail:
    def listed(part: Part) -> list[MetricMetadata]:
        entries = [item.only("type", "params", "config") for item in part.items()]
        return [
            it.make(
                MetricMetadata, klass=it["type"].value, config=it["params"].mapping() | it["config"].mapping()
            )
            for it in entries
        ]

    return MetricDetail(
        univariate_metric={name: listed(part) for name, part in config["feature_metrics"].entries().items()},
        dataset_metrics=listed(config["dataset_metrics"]),
    )


def _transformer(part: Part) -> Any:
    kind = part.only("type", "params").choose("type", _by_name(ConditionalFeatureTransformer), "transformer")
    features = []
    for feature in part["params"].only("conditional_features")["conditional_features"].items():
        params = feature.mapping()
        name, expression = params.pop("feature_name", None), params.pop("expression", None)
        features.append(
            feature.make(
                ConditionalFeatureMetadata,
                feature_metadata={"feature_name": name, "feature_type": feature.make(FeatureType, **params)},
                expression=feature.make(Expression, value=expression),
            )
        )
    return kind(conditional_features=features)


def _test_config(part: Part) -> Any:
    part.only("feature_metric_tests", "dataset_metric_tests", "tags")
    tests = [
        _test(test, {"feature_name": group["feature_name"].value})
        for group in part["feature_metric_tests"].items()
        for test in group.only("feature_name", "tests")["tests"].items()
    ]
    tests += [_test(test, {}) for test in part["dataset_metric_tests"].items()]
    return part.make(TestConfig, tests=tests, user_defined_tags=part["tags"].mapping())


def _test(part: Part, feature: Mapping[str, Any]) -> Any:
    part.only("test_name", "name", "metric_key", "threshold_value", "config", "tags")
    # The config writer of ML Insights writes `name`, though its reader wants `test_name`.
    key = "name" if part["name"] and not part["test_name"] else "test_name"
    kind = part.choose(key, _PREDICATE_TESTS | _FEATURE_TESTS, "test")
    threshold = part["threshold_value"].value
    params = part["config"].mapping() | {"user_defined_tags": part["tags"].mapping()}
    if kind.__name__ in _FEATURE_TESTS:
        return part.make(kind, **{"threshold_value": threshold, **feature, **params})
    selector = predicates.FeatureMetricSelector if feature else predicates.DatasetMetricSelector
    current, reference = (
        part.make(selector, profile_source=source, metric_key=part["metric_key"].value, **feature)
        for source in ProfileSource
    )
    return part.make(kind, **params | {"lhs": current, "rhs": reference if threshold is None else threshold})


class InsightsConfigReader:
    def __init__(self, config_location: str | os.PathLike[str], **storage_options: Any) -> None:
        location = os.fspath(config_location)
        content = read_file(location, storage_options.get("storage_options", storage_options))
        try:
            self._config = parse_yaml(content.decode("utf-8-sig"), location)
        except UnicodeDecodeError:
            raise SpecError(f"{location} is not UTF-8 text. Save it as UTF-8.") from None

    def get_builder(self) -> InsightsBuilder:
        return builder_for(self._config)

    def get_test_builder(self, test_context: ProfileTestContext) -> InsightsTestBuilder:
        config = _test_config(Part(self._config)["test_config"])
        builder = (
            InsightsTestBuilder().with_context(test_context).with_user_defined_tags(config.user_defined_tags)
        )
        for test in config.tests:
            builder.add_test(test)
        return builder
