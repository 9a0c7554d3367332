"""Which metrics are wanted of which features, and which are given when none is named."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, field_validator

from lakegauge.errors import SpecError
from lakegauge.insights.component import Component, look_up
from lakegauge.insights.metrics import METRICS
from lakegauge.insights.metrics.definition import DatasetMetric, FeatureMetric, InsightsMetric
from lakegauge.insights.metrics.tables import FEATURE_LIST, MOST_CORRELATED
from lakegauge.insights.schema import ColumnType, FeatureType, Schema, VariableType, features_of
from lakegauge.metrics import find_column

_OF_QUANTITIES = (
    *("Count", "Sum", "Mean", "Min", "Max", "Range", "Variance", "StandardDeviation", "Skewness", "Kurtosis"),
    *("Quartiles", "IQR", "FrequencyDistribution", "ProbabilityDistribution", "DistinctCount", "TypeMetric"),
    *("IsConstantFeature", "IsQuasiConstantFeature", "IsPositive", "IsNegative", "IsNonZero"),
    "KolmogorovSmirnov",
)
_OF_CATEGORIES = (
    *("Count", "DistinctCount", "DuplicateCount", "Mode", "TopKFrequentElements", "TypeMetric"),
    "ChiSquare",
)
_OF_IDS = ("DistinctCount", "DuplicateCount")
_OF_FEATURES = {
    VariableType.CONTINUOUS: _OF_QUANTITIES,
    VariableType.DISCRETE: _OF_QUANTITIES,
    VariableType.NOMINAL: _OF_CATEGORIES,
    VariableType.ORDINAL: _OF_CATEGORIES,
    VariableType.BINARY: ("Count", "ChiSquare"),
    VariableType.DATETIME: ("DateTimeMin", "DateTimeMax", "DateTimeDuration"),
}
_OF_MODELS = ("ConflictLabel", "ConflictPrediction")
_OF_REGRESSIONS = (
    *("MeanAbsoluteError", "MeanSquaredError", "RootMeanSquaredError", "MeanSquaredLogError"),
    *("MeanAbsolutePercentageError", "MaxError", "R2Score"),
)
_OF_CLASSIFIERS = (
    *("AccuracyScore", "PrecisionScore", "RecallScore", "FBetaScore", "FalsePositiveRate"),
    *("FalseNegativeRate", "Specificity", "ConfusionMatrix"),
)


def _metric(given: object) -> InsightsMetric:
    if isinstance(given, type):
        raise SpecError(f"{given.__name__} is a custom metric class, and those are not supported.")
    return given if isinstance(given, InsightsMetric) else look_up(given, METRICS, "metric")


class MetricMetadata(Component):
    klass: Annotated[InsightsMetric, PlainValidator(_metric), PlainSerializer(lambda metric: metric.name)]
    config: dict[str, Any] = Field({}, validate_default=True)

    @field_validator("config")
    @classmethod
    def _checked(cls, config: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        return dict(info.data["klass"].options(config)) if "klass" in info.data else config


Metrics = list[MetricMetadata]


class MetricDetail(Component):
    univariate_metric: dict[str, Metrics] = {}
    dataset_metrics: Metrics = []


class MetricPlan(Component):
    features: dict[str, FeatureType]
    feature_metrics: dict[str, dict[str, MetricMetadata]]
    dataset_metrics: dict[str, MetricMetadata]

    @classmethod
    def of(cls, schema: Schema, of_features: Mapping[str, Metrics], of_dataset: Metrics) -> Self:
        if not (any(of_features.values()) or of_dataset):
            of_features = {name: _usual_of_feature(kind) for name, kind in schema.items()}
            of_dataset = _usual_of_dataset(schema)
        by_feature: dict[str, Metrics] = {}
        for name, metrics in of_features.items():
            by_feature.setdefault(find_column(name, schema), []).extend(metrics)
        return cls(
            features=dict(schema),
            feature_metrics={name: _named(metrics, FeatureMetric) for name, metrics in by_feature.items()},
            dataset_metrics=_named(of_dataset, DatasetMetric),
        )

    def wanted(self, feature_name: str | None) -> dict[str, MetricMetadata]:
        return self.dataset_metrics if feature_name is None else self.feature_metrics.get(feature_name, {})

    def folds_of(self, feature_name: str | None, wanted: MetricMetadata) -> list[Any]:
        subject = self.features if feature_name is None else feature_name
        return list(wanted.klass.folds(subject, **wanted.config))

    def folds(self) -> list[Any]:
        wanted = [
            (name, each) for name in (None, *self.feature_metrics) for each in self.wanted(name).values()
        ]
        return [fold for name, each in wanted for fold in self.folds_of(name, each)]


def _named(metrics: Iterable[MetricMetadata], scope: type[InsightsMetric]) -> dict[str, MetricMetadata]:
    """A metric that comes again with other options is Name_2, so that it hides no result."""
    named: dict[str, MetricMetadata] = {}
    uses: Counter[str] = Counter()
    for metric in metrics:
        name = metric.klass.name
        if not isinstance(metric.klass, scope):
            section = "dataset_metrics" if scope is FeatureMetric else "feature_metrics"
            raise SpecError(f"{name} belongs under {section}. Move it there.")
        if metric not in named.values():
            uses[name] += 1
            named[name if uses[name] == 1 else f"{name}_{uses[name]}"] = metric
    return named


def _usual_of_feature(kind: FeatureType) -> Metrics:
    names = _OF_IDS if kind.column_type is ColumnType.ID else _OF_FEATURES.get(kind.variable_type, ())
    return [MetricMetadata(klass=name) for name in names]


def _usual_of_dataset(schema: Schema) -> Metrics:
    metrics = [MetricMetadata(klass=name) for name in ("RowCount", *_of_model(schema))]
    compared = {name: kind for name, kind in schema.items() if kind.column_type is not ColumnType.ID}
    for correlation, names in {
        "PearsonCorrelation": [name for name, kind in compared.items() if kind.is_quantity],
        "CramersVCorrelation": [name for name, kind in compared.items() if kind.is_category],
    }.items():
        if len(names) > 1:
            metrics.append(MetricMetadata(klass=correlation, config={FEATURE_LIST: names[:MOST_CORRELATED]}))
    return metrics


def _of_model(schema: Schema) -> tuple[str, ...]:
    match features_of(schema, ColumnType.TARGET), features_of(schema, ColumnType.PREDICTION):
        case [target], [prediction] if schema[target].is_quantity and schema[prediction].holds_numbers:
            return _OF_MODELS + _OF_REGRESSIONS
        case [target], [_]:
            return _OF_MODELS + (_OF_CLASSIFIERS if schema[target].is_category else ())
    return ()
