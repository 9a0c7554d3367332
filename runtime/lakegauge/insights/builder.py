"""The builder, and the run that it builds: read, measure, test, post-process."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from lakegauge.engines import EngineChoice
from lakegauge.errors import SpecError
from lakegauge.insights.component import warn
from lakegauge.insights.config import Config, EngineDetail
from lakegauge.insights.file_readers import DataReader, given_reader
from lakegauge.insights.inference import infer_schema
from lakegauge.insights.measuring import RunFold, state_key
from lakegauge.insights.plan import MetricDetail, MetricPlan
from lakegauge.insights.post_processors import PostProcessor, PostProcessorResult
from lakegauge.insights.profile import Profile
from lakegauge.insights.profile_readers import LocalProfileReader
from lakegauge.insights.schema import ColumnType, FeatureType
from lakegauge.insights.suites.base import ProfileTestContext
from lakegauge.insights.suites.builder import Suite, TestConfig
from lakegauge.insights.suites.results import TestResults
from lakegauge.insights.transformers import ConditionalFeatureTransformer
from lakegauge.readers import Reader


@dataclass(frozen=True)
class RunResult:
    profile: Profile
    test_results: TestResults | None
    post_processor_run_result: list[PostProcessorResult]


@dataclass(frozen=True)
class Runner:
    config: Config
    plan: MetricPlan
    data: object = None
    """It takes the place of the config's reader."""
    reference_profile: Profile | None = None
    """It takes the place of the config's profile reader."""

    def run(self) -> RunResult:
        reference = self.reference()  # first, so that a wrong path costs no scan
        profile, notes = self.measure(self.reader(self.data))
        for note in notes:
            logging.getLogger(__name__).warning("%s", note)
        for name, uncast in profile.schema_faults():
            kind = self.plan.features[name]
            if uncast:
                fix = "its date_format or unit" if kind.holds_times else "its data_type"
                warn(f"{uncast:,} of the cells of {name!r} will not cast to {kind.data_type}. Check {fix}.")
            else:
                warn(f"The data has no column for {name!r}, so its metrics are errors.")
        results = self.test(profile, reference)
        return RunResult(profile, results, self.post_process(profile, results))

    def reader(self, data: object = None) -> Reader:
        if data is not None:
            return given_reader(data, self.config.input_schema, self.config.reader)
        if self.config.reader is None:
            raise SpecError("There is no reader. Give one, or a data frame.")
        return self.config.reader.reader(self.config.input_schema)

    def reference(self) -> Profile | None:
        stored = self.config.reference_profile_reader
        return stored.read().profile if stored else self.reference_profile

    def measure(self, reader: Reader, engine: EngineChoice = None) -> tuple[Profile, tuple[str, ...]]:
        """The profile, and the reader's notes on the data."""
        config, folds = self.config, {state_key(fold): fold for fold in self.plan.folds()}
        engine = engine or config.engine_detail.engine_client or config.engine_detail.engine_name
        with reader.open() as scan:
            fold = RunFold(config.input_schema, config.conditional_features, folds, scan.schema.names)
            return Profile(self.plan, fold.run(scan, engine), dict(config.tags)), scan.notes

    def test(self, profile: Profile, reference: Profile | None) -> TestResults | None:
        context = ProfileTestContext(current_profile=profile, reference_profile=reference)
        return Suite(self.config.test_config, context).run() if self.config.test_config else None

    def post_process(self, profile: Profile, results: TestResults | None) -> list[PostProcessorResult]:
        return [each.run(profile, results) for each in self.config.post_processors]


class InsightsBuilder:
    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        self._data: object = None
        self._reference: Profile | None = None

    def with_input_schema(self, input_schema: Mapping[str, FeatureType]) -> Self:
        return self._with(input_schema=input_schema)

    def with_input_schema_using_dataset(
        self,
        dataset_location: str | os.PathLike[str],
        target_features: Sequence[str] | None = None,
        prediction_features: Sequence[str] | None = None,
        prediction_score_features: Sequence[str] | None = None,
    ) -> Self:
        roles = {
            ColumnType.TARGET: target_features or (),
            ColumnType.PREDICTION: prediction_features or (),
            ColumnType.PREDICTION_SCORE: prediction_score_features or (),
        }
        return self._with(input_schema=infer_schema(dataset_location, roles))

    def with_reader(self, reader: DataReader) -> Self:
        self._data = None
        return self._with(reader=reader)

    def with_data_frame(self, data_frame: object) -> Self:
        self._data = data_frame
        return self._with(reader=None)

    def with_metrics(self, metrics: MetricDetail) -> Self:
        return self._with(feature_metrics=metrics.univariate_metric, dataset_metrics=metrics.dataset_metrics)

    def with_transformers(self, transformers: Sequence[ConditionalFeatureTransformer]) -> Self:
        return self._with(transformers=transformers)

    def with_engine(self, engine: EngineDetail) -> Self:
        return self._with(engine_detail=engine)

    def with_post_processors(self, post_processors: Sequence[PostProcessor]) -> Self:
        return self._with(post_processors=post_processors)

    def with_tags(self, tags: Mapping[str, str]) -> Self:
        return self._with(tags=tags)

    def with_test_config(self, test_config: TestConfig) -> Self:
        return self._with(test_config=test_config)

    def with_reference_profile(self, profile: Profile | LocalProfileReader) -> Self:
        self._reference = profile if isinstance(profile, Profile) else None
        return self._with(reference_profile_reader=None if self._reference else profile)

    def build(self) -> Runner:
        config = self.config
        if not config.input_schema:
            raise SpecError("There is no input_schema. Declare the features to profile.")
        derived = [each.feature_metadata for each in config.conditional_features]
        schema = config.input_schema | {each.feature_name: each.feature_type for each in derived}
        plan = MetricPlan.of(schema, config.feature_metrics, config.dataset_metrics)
        plan.folds()  # It refuses a metric that does not suit the schema.
        return Runner(config, plan, self._data, self._reference)

    def _with(self, **sections: object) -> Self:
        self.config = Config(**dict(self.config) | sections)
        return self
