"""A config's sections. The same models read ML Insights' JSON and write it back."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainSerializer

from lakegauge.insights.component import ByType, Component, Section, look_up
from lakegauge.insights.file_readers import DataReader
from lakegauge.insights.metrics import METRICS
from lakegauge.insights.plan import MetricMetadata
from lakegauge.insights.post_processors import PostProcessor
from lakegauge.insights.profile_readers import LocalProfileReader
from lakegauge.insights.schema import FeatureType
from lakegauge.insights.suites.builder import TestConfig
from lakegauge.insights.suites.entries import read_tests
from lakegauge.insights.transformers import ConditionalFeatureMetadata, ConditionalFeatureTransformer


class EngineDetail(Component):
    engine_name: Literal["native", "dask"]
    engine_client: Any = Field(None, exclude=True)
    """A Dask client or a scheduler's address. Without one, Dask starts workers on this machine."""


class _MetricEntry(Section):
    type: str
    params: dict[str, Any] = {}
    config: dict[str, Any] = {}


def _read_metric(given: object) -> MetricMetadata:
    if isinstance(given, MetricMetadata):
        return given
    entry = _MetricEntry.model_validate(given)
    return MetricMetadata(klass=look_up(entry.type, METRICS, "metric"), config=entry.params | entry.config)


def _written_metric(metric: MetricMetadata) -> dict[str, Any]:
    return _MetricEntry(type=metric.klass.name, config=metric.config).written()


_Metrics = Annotated[
    list[Annotated[MetricMetadata, BeforeValidator(_read_metric), PlainSerializer(_written_metric)]],
    BeforeValidator(lambda metrics: metrics or []),
]


class Config(Section, title="The config"):
    input_schema: dict[str, FeatureType] = {}
    reader: Annotated[DataReader, ByType("reader")] | None = None
    transformers: list[Annotated[ConditionalFeatureTransformer, ByType("transformer")]] = []
    feature_metrics: dict[str, _Metrics] = {}
    dataset_metrics: _Metrics = []
    engine_detail: EngineDetail = EngineDetail(engine_name="native")
    reference_profile_reader: Annotated[LocalProfileReader, ByType("profile reader")] | None = None
    test_config: Annotated[TestConfig, BeforeValidator(read_tests)] | None = None
    post_processors: list[Annotated[PostProcessor, ByType("post processor")]] = []
    tags: dict[str, str] = {}

    @property
    def conditional_features(self) -> list[ConditionalFeatureMetadata]:
        return [feature for each in self.transformers for feature in each.conditional_features]
