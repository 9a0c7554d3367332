"""The one fold of a run: it casts a batch to the declared schema, and hands that to the engine's folds."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import pyarrow as pa

from lakegauge.engines import EngineChoice, run_folds
from lakegauge.errors import SpecError, did_you_mean
from lakegauge.insights.casting import cast, count_types, without_nans
from lakegauge.insights.metrics.states import State, add_counts
from lakegauge.insights.schema import DataType, FeatureType, Schema, matching_name
from lakegauge.insights.transformers import ConditionalFeatureMetadata
from lakegauge.metrics import Fold, Profile, ProfileFold
from lakegauge.metrics.folds import Map
from lakegauge.readers import Scan


@dataclass(frozen=True)
class RunState:
    """All that a scan found. Every metric is read from this."""

    features: Profile
    types_seen: dict[str, dict[str, int]]
    states: dict[str, State]
    absent: tuple[str, ...]
    """The features that the data has no column for."""

    def __add__(self, other: "RunState") -> "RunState":
        theirs: dict[str, Any] = other.states
        return RunState(
            self.features + other.features,
            add_counts(self.types_seen, other.types_seen),
            {key: state + theirs[key] for key, state in self.states.items()},
            tuple(name for name in self.absent if name in other.absent),
        )


def state_key(fold: Any) -> str:
    """Stored profiles hold these, so a fold's name and fields are part of their format."""
    return json.dumps([type(fold).__name__, *astuple(fold)])


@dataclass(frozen=True)
class RunFold:
    declared: Schema
    conditional: Sequence[ConditionalFeatureMetadata]
    folds: Mapping[str, Fold]
    """By their `state_key`."""
    columns: Sequence[str]
    """The names of the source's columns."""

    def run(self, scan: Scan, engine: EngineChoice) -> RunState:
        self(scan.schema.empty_table())  # A faulty expression shows itself before any row is read.
        measures: RunState = run_folds(scan, [self], engine)[0]
        return replace(measures, features=replace(measures.features, snapshot=scan.snapshot))

    def __call__(self, batch: pa.Table) -> RunState:
        return self.divided(batch, map)

    def divided(self, batch: pa.Table, map: Map) -> RunState:
        def read(name: str) -> tuple[pa.Array, dict[str, int]]:
            cells = self._cells(batch, name)
            return _typed(pa.nulls(len(batch)) if cells is None else cells, self.declared[name])

        typed = dict(zip(self.declared, map(read, self.declared), strict=True))
        absent = {name for name in self.declared if matching_name(name, self.columns) is None}
        for feature in self.conditional:
            name, operands = feature.feature_metadata.feature_name, feature.expression.columns
            values = {operand: self._operand(batch, typed, operand) for operand in operands}
            if any(matching_name(operand, absent) for operand in operands):
                absent.add(name)
                cells = pa.nulls(len(batch))
            else:
                absent.discard(name)  # The schema may declare it too.
                cells = without_nans(feature.expression.evaluate(values, len(batch)))
            typed[name] = _typed(cells, feature.feature_metadata.feature_type)
        table = pa.table({name: cells for name, (cells, _) in typed.items()})
        return RunState(
            ProfileFold().divided(table, map),
            {name: types for name, (_, types) in typed.items()},
            dict(zip(self.folds, map(lambda fold: fold(table), self.folds.values()), strict=True)),
            tuple(sorted(absent)),
        )

    def _cells(self, batch: pa.Table, name: str) -> pa.Array | None:
        column = matching_name(name, self.columns)
        return None if column is None else without_nans(batch[column].combine_chunks())

    def _operand(self, batch: pa.Table, typed: Mapping[str, tuple[pa.Array, Any]], name: str) -> pa.Array:
        if feature := matching_name(name, typed):
            return typed[feature][0]
        if (cells := self._cells(batch, name)) is None:
            hint = did_you_mean(name, [*typed, *self.columns])
            raise SpecError(f"An expression reads {name!r}, which is neither a feature nor a column.{hint}")
        return cells


def _typed(cells: pa.Array, kind: FeatureType) -> tuple[pa.Array, dict[str, int]]:
    """The cast cells, and the types of those that TypeMetric must look at itself."""
    typed = cast(cells, kind.data_type, kind.config)
    if kind.data_type is DataType.OBJECT:
        return typed, count_types(cells)
    return typed, count_types(cells.filter(typed.is_null())) if typed.null_count > cells.null_count else {}
