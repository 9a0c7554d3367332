"""A run's profile, with the methods and the output shapes that ML Insights gives it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from lakegauge.errors import did_you_mean
from lakegauge.insights.component import AnyCase, Component
from lakegauge.insights.measuring import RunState, state_key
from lakegauge.insights.metrics.definition import DriftMetric, MetricError, MetricResult
from lakegauge.insights.metrics.subjects import Feature, MeasuredDataset
from lakegauge.insights.plan import MetricMetadata, MetricPlan
from lakegauge.insights.schema import matching_name
from lakegauge.metrics import MergeError, storage

HEADER = storage.Header(
    b"lakegauge insights ",
    version=1,
    mismatch="is not a profile of lakegauge.insights. Those of ML Insights itself cannot be read: "
    "run the config that made it again.",
)


class Version(AnyCase):
    V1 = "V1"
    V2 = "V2"


class Tag(Component):
    key: str
    value: str


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    plan: MetricPlan
    measures: RunState
    tags: dict[str, str]

    def to_json(
        self, reference_profile: "Profile | None" = None, output_version: Version = Version.V2
    ) -> dict[str, Any]:
        shape = MetricResult.to_older_json if output_version == Version.V1 else MetricResult.to_json

        def shaped(feature_name: str | None) -> dict[str, Any]:
            return {name: shape(result) for name, result in self._results(feature_name, reference_profile)}

        return {
            "dataset_metrics": shaped(None),
            "feature_metrics": {name: shaped(name) for name in self.plan.feature_metrics},
        }

    def to_pandas(self, reference_profile: "Profile | None" = None) -> pd.DataFrame:
        """A row for each feature, and a column for each variable of its metrics."""
        rows: dict[str, dict[str, Any]] = {feature_name: {} for feature_name in self.plan.feature_metrics}
        for feature_name, row in rows.items():
            for name, result in self._results(feature_name, reference_profile):
                row.update(result.to_cells(name))
        frame, given = (pd.DataFrame(list(rows.values()), list(rows), dtype=kind) for kind in (None, object))
        # A column of floats would round these.
        huge = given.map(lambda cell: isinstance(cell, int) and abs(cell) > 2**53).any()
        return frame.assign(**{name: given[name] for name in given if huge[name]})

    def get_feature(self, name: str) -> Feature:
        if (found := matching_name(name, self._features)) is None:
            raise MetricError(f"The profile has no feature {name!r}.{did_you_mean(name, self._features)}")
        if found in self.measures.absent:
            raise MetricError(f"The data has no column for {name!r}.")
        return self._features[found]

    def get_dataset_metric(self, metadata: MetricMetadata) -> MetricResult:
        if metadata not in self.plan.dataset_metrics.values():
            raise MetricError(f"The profile has no {metadata.klass.name} with these options.")
        return self._result(None, metadata, None)

    def result(
        self, feature_name: str | None, metric: str, reference: "Profile | None" = None
    ) -> MetricResult:
        """One metric of a feature, or of the dataset."""
        feature_name = feature_name and self.get_feature(feature_name).name
        if metric not in (wanted := self.plan.wanted(feature_name)):
            hint = did_you_mean(metric, wanted) or " Add it to the metrics."
            raise MetricError(f"The profile has no {metric}.{hint}")
        return self._result(feature_name, wanted[metric], reference)

    def read(self, feature_name: str | None, metric_key: str, reference: "Profile | None" = None) -> Any:
        """One figure, by a key such as `Mean` or `Quartiles.q1`."""
        metric, _, variable = metric_key.partition(".")
        result = self.result(feature_name, metric, reference)
        if not variable and len(result.values) == 1:
            [variable] = result.values
        if variable not in result.values:
            raise MetricError(f"Name one of {', '.join(f'{metric}.{name}' for name in result.values)}.")
        if result.values[variable] is None:
            notes = "".join(f" It notes {note}." for note in result.metadata)
            raise MetricError(f"The figure is undefined for this data.{notes}")
        return result.values[variable]

    def schema_faults(self) -> Iterator[tuple[str, int | None]]:
        """Each feature whose cells did not all cast, with how many did not, or None if it has no column."""
        for name, feature in self._features.items():
            if name in self.measures.absent or feature.uncast:
                yield name, feature.uncast or None

    def merge(self, other_profile: "Profile") -> "Profile":
        if self.plan != other_profile.plan:
            raise MergeError("The profiles differ in their schema or metrics. Make both with one config.")
        return replace(
            self, measures=self.measures + other_profile.measures, tags=other_profile.tags | self.tags
        )

    def marshall(self) -> bytes:
        return HEADER.put_on(storage.encode(self))

    @classmethod
    def unmarshall(cls, serialized_profile: bytes, name: str = "This") -> "Profile":
        return storage.decode(cls, HEADER.take_off(serialized_profile, name), name)

    def get_tags(self) -> dict[str, str]:
        return dict(self.tags)

    def get_tag(self, key: str) -> Tag | None:
        return Tag(key=key, value=self.tags[key]) if key in self.tags else None

    def upsert_tag(self, tag: Tag) -> None:
        self.tags[tag.key] = tag.value

    def delete_tag(self, key: str) -> None:
        self.tags.pop(key, None)

    def __repr__(self) -> str:
        return f"<Profile of {self.measures.features.rows:,} rows and {len(self.plan.features):,} features>"

    @cached_property
    def _features(self) -> dict[str, Feature]:
        columns, types_seen = self.measures.features.columns, self.measures.types_seen
        return {
            name: Feature(name, kind, columns[name], types_seen[name])
            for name, kind in self.plan.features.items()
        }

    def _results(
        self, feature_name: str | None, reference: "Profile | None"
    ) -> Iterator[tuple[str, MetricResult]]:
        for name, wanted in self.plan.wanted(feature_name).items():
            try:
                yield name, self._result(feature_name, wanted, reference)
            except MetricError as error:
                yield name, MetricResult(wanted.klass, error=str(error))

    def _result(
        self, feature_name: str | None, wanted: MetricMetadata, reference: "Profile | None"
    ) -> MetricResult:
        states = {
            fold: self.measures.states[state_key(fold)] for fold in self.plan.folds_of(feature_name, wanted)
        }
        if feature_name is None:
            return wanted.klass.result(
                [MeasuredDataset(self.measures.features.rows, self._features, states)], wanted.config
            )
        subjects: list[object] = [self.get_feature(feature_name), *states.values()]
        if isinstance(wanted.klass, DriftMetric):
            if reference is None:
                raise MetricError("This needs a reference profile.")
            subjects.append(reference.get_feature(feature_name))
        return wanted.klass.result(subjects, wanted.config)
