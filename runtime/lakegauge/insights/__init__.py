"""The configs and the builder of Oracle ML Insights, translated onto lakegauge's readers, states and checks.

Every name that ML Insights spreads over its modules is here.
"""

from typing import TYPE_CHECKING

from lakegauge.extras import needs_extra

with needs_extra("insights"):
    from lakegauge.insights.adw_readers import ADWDaskDataReader as ADWDaskDataReader
    from lakegauge.insights.adw_readers import ADWNativeDataReader as ADWNativeDataReader
    from lakegauge.insights.builder import InsightsBuilder as InsightsBuilder
    from lakegauge.insights.builder import RunResult as RunResult
    from lakegauge.insights.component import InsightsWarning as InsightsWarning
    from lakegauge.insights.config import EngineDetail as EngineDetail
    from lakegauge.insights.config_reader import InsightsConfigReader as InsightsConfigReader
    from lakegauge.insights.config_writer import InsightsConfigWriter as InsightsConfigWriter
    from lakegauge.insights.data_sources import FileUrlDataSource as FileUrlDataSource
    from lakegauge.insights.data_sources import LocalDatePrefixDataSource as LocalDatePrefixDataSource
    from lakegauge.insights.data_sources import LocalFileDataSource as LocalFileDataSource
    from lakegauge.insights.data_sources import (
        ObjectStorageFileSearchDataSource as ObjectStorageFileSearchDataSource,
    )
    from lakegauge.insights.data_sources import OCIDatePrefixDataSource as OCIDatePrefixDataSource
    from lakegauge.insights.data_sources import OCIObjectStorageDataSource as OCIObjectStorageDataSource
    from lakegauge.insights.file_readers import CSVDaskDataReader as CSVDaskDataReader
    from lakegauge.insights.file_readers import CSVNativeDataReader as CSVNativeDataReader
    from lakegauge.insights.file_readers import JsonlDaskDataReader as JsonlDaskDataReader
    from lakegauge.insights.file_readers import JsonlNativeDataReader as JsonlNativeDataReader
    from lakegauge.insights.file_readers import NestedJsonDaskDataReader as NestedJsonDaskDataReader
    from lakegauge.insights.file_readers import NestedJsonNativeDataReader as NestedJsonNativeDataReader
    from lakegauge.insights.metrics.drift import ChiSquare as ChiSquare
    from lakegauge.insights.metrics.drift import JensenShannon as JensenShannon
    from lakegauge.insights.metrics.drift import KolmogorovSmirnov as KolmogorovSmirnov
    from lakegauge.insights.metrics.drift import KullbackLeibler as KullbackLeibler
    from lakegauge.insights.metrics.drift import PopulationStabilityIndex as PopulationStabilityIndex
    from lakegauge.insights.metrics.labels import AccuracyScore as AccuracyScore
    from lakegauge.insights.metrics.labels import ConfusionMatrix as ConfusionMatrix
    from lakegauge.insights.metrics.labels import FalseNegativeRate as FalseNegativeRate
    from lakegauge.insights.metrics.labels import FalsePositiveRate as FalsePositiveRate
    from lakegauge.insights.metrics.labels import FBetaScore as FBetaScore
    from lakegauge.insights.metrics.labels import PrecisionScore as PrecisionScore
    from lakegauge.insights.metrics.labels import RecallScore as RecallScore
    from lakegauge.insights.metrics.labels import Specificity as Specificity
    from lakegauge.insights.metrics.numbers import IQR as IQR
    from lakegauge.insights.metrics.numbers import FrequencyDistribution as FrequencyDistribution
    from lakegauge.insights.metrics.numbers import IsNegative as IsNegative
    from lakegauge.insights.metrics.numbers import IsNonZero as IsNonZero
    from lakegauge.insights.metrics.numbers import IsPositive as IsPositive
    from lakegauge.insights.metrics.numbers import Kurtosis as Kurtosis
    from lakegauge.insights.metrics.numbers import Max as Max
    from lakegauge.insights.metrics.numbers import Mean as Mean
    from lakegauge.insights.metrics.numbers import Min as Min
    from lakegauge.insights.metrics.numbers import Percentiles as Percentiles
    from lakegauge.insights.metrics.numbers import ProbabilityDistribution as ProbabilityDistribution
    from lakegauge.insights.metrics.numbers import Quartiles as Quartiles
    from lakegauge.insights.metrics.numbers import Range as Range
    from lakegauge.insights.metrics.numbers import Skewness as Skewness
    from lakegauge.insights.metrics.numbers import StandardDeviation as StandardDeviation
    from lakegauge.insights.metrics.numbers import Sum as Sum
    from lakegauge.insights.metrics.numbers import Variance as Variance
    from lakegauge.insights.metrics.regression import MaxError as MaxError
    from lakegauge.insights.metrics.regression import MeanAbsoluteError as MeanAbsoluteError
    from lakegauge.insights.metrics.regression import (
        MeanAbsolutePercentageError as MeanAbsolutePercentageError,
    )
    from lakegauge.insights.metrics.regression import MeanSquaredError as MeanSquaredError
    from lakegauge.insights.metrics.regression import MeanSquaredLogError as MeanSquaredLogError
    from lakegauge.insights.metrics.regression import R2Score as R2Score
    from lakegauge.insights.metrics.regression import RootMeanSquaredError as RootMeanSquaredError
    from lakegauge.insights.metrics.scores import LogLoss as LogLoss
    from lakegauge.insights.metrics.scores import (
        PrecisionRecallAreaUnderCurve as PrecisionRecallAreaUnderCurve,
    )
    from lakegauge.insights.metrics.scores import PrecisionRecallCurve as PrecisionRecallCurve
    from lakegauge.insights.metrics.scores import ROCAreaUnderCurve as ROCAreaUnderCurve
    from lakegauge.insights.metrics.scores import ROCCurve as ROCCurve
    from lakegauge.insights.metrics.tables import FEATURE_LIST as FEATURE_LIST
    from lakegauge.insights.metrics.tables import ConflictLabel as ConflictLabel
    from lakegauge.insights.metrics.tables import ConflictPrediction as ConflictPrediction
    from lakegauge.insights.metrics.tables import CorrelationRatio as CorrelationRatio
    from lakegauge.insights.metrics.tables import CramersVCorrelation as CramersVCorrelation
    from lakegauge.insights.metrics.tables import PearsonCorrelation as PearsonCorrelation
    from lakegauge.insights.metrics.tables import RowCount as RowCount
    from lakegauge.insights.metrics.times import DateTimeDuration as DateTimeDuration
    from lakegauge.insights.metrics.times import DateTimeMax as DateTimeMax
    from lakegauge.insights.metrics.times import DateTimeMin as DateTimeMin
    from lakegauge.insights.metrics.values import ClassImbalance as ClassImbalance
    from lakegauge.insights.metrics.values import Count as Count
    from lakegauge.insights.metrics.values import DistinctCount as DistinctCount
    from lakegauge.insights.metrics.values import DuplicateCount as DuplicateCount
    from lakegauge.insights.metrics.values import IsConstantFeature as IsConstantFeature
    from lakegauge.insights.metrics.values import IsQuasiConstantFeature as IsQuasiConstantFeature
    from lakegauge.insights.metrics.values import Mode as Mode
    from lakegauge.insights.metrics.values import TopKFrequentElements as TopKFrequentElements
    from lakegauge.insights.metrics.values import TypeMetric as TypeMetric
    from lakegauge.insights.plan import MetricDetail as MetricDetail
    from lakegauge.insights.plan import MetricMetadata as MetricMetadata
    from lakegauge.insights.post_processors import LocalWriterPostProcessor as LocalWriterPostProcessor
    from lakegauge.insights.post_processors import (
        ObjectStorageWriterPostProcessor as ObjectStorageWriterPostProcessor,
    )
    from lakegauge.insights.post_processors import OCIMonitoringPostProcessor as OCIMonitoringPostProcessor
    from lakegauge.insights.post_processors import PostProcessorResultStatus as PostProcessorResultStatus
    from lakegauge.insights.profile import Profile as Profile
    from lakegauge.insights.profile import Tag as Tag
    from lakegauge.insights.profile import Version as Version
    from lakegauge.insights.profile_readers import LocalProfileReader as LocalProfileReader
    from lakegauge.insights.profile_readers import (
        OCIObjectStorageProfileReader as OCIObjectStorageProfileReader,
    )
    from lakegauge.insights.schema import ColumnType as ColumnType
    from lakegauge.insights.schema import DataType as DataType
    from lakegauge.insights.schema import FeatureType as FeatureType
    from lakegauge.insights.schema import VariableType as VariableType
    from lakegauge.insights.suites.base import ProfileSource as ProfileSource
    from lakegauge.insights.suites.base import ProfileTestContext as ProfileTestContext
    from lakegauge.insights.suites.builder import InsightsTestBuilder as InsightsTestBuilder
    from lakegauge.insights.suites.builder import TestConfig as TestConfig
    from lakegauge.insights.suites.feature_tests import InferenceType as InferenceType
    from lakegauge.insights.suites.feature_tests import TestIsComplete as TestIsComplete
    from lakegauge.insights.suites.feature_tests import (
        TestIsMatchingInferenceType as TestIsMatchingInferenceType,
    )
    from lakegauge.insights.suites.feature_tests import TestIsNegative as TestIsNegative
    from lakegauge.insights.suites.feature_tests import TestIsNonZero as TestIsNonZero
    from lakegauge.insights.suites.feature_tests import TestIsPositive as TestIsPositive
    from lakegauge.insights.suites.feature_tests import TestNoNewCategory as TestNoNewCategory
    from lakegauge.insights.suites.predicates import DatasetMetricSelector as DatasetMetricSelector
    from lakegauge.insights.suites.predicates import FeatureMetricSelector as FeatureMetricSelector
    from lakegauge.insights.suites.predicates import TestDeviation as TestDeviation
    from lakegauge.insights.suites.predicates import TestEqual as TestEqual
    from lakegauge.insights.suites.predicates import TestGreaterThan as TestGreaterThan
    from lakegauge.insights.suites.predicates import TestIsBetween as TestIsBetween
    from lakegauge.insights.suites.predicates import TestLessThan as TestLessThan
    from lakegauge.insights.suites.predicates import TestStringEquals as TestStringEquals
    from lakegauge.insights.suites.results import GroupByKey as GroupByKey
    from lakegauge.insights.suites.results import TestResult as TestResult
    from lakegauge.insights.suites.results import TestResults as TestResults
    from lakegauge.insights.suites.results import TestStatus as TestStatus
    from lakegauge.insights.transformers import ConditionalFeatureMetadata as ConditionalFeatureMetadata
    from lakegauge.insights.transformers import ConditionalFeatureTransformer as ConditionalFeatureTransformer
    from lakegauge.insights.transformers import Expression as Expression
    from lakegauge.insights.transformers import ExpressionType as ExpressionType
    from lakegauge.insights.transformers import FeatureMetadata as FeatureMetadata

if not TYPE_CHECKING:  # A type checker takes `X as X` for an export, and cannot read this list.
    __all__ = [name for name in dir() if name[0].isupper() and name != "TYPE_CHECKING"]
