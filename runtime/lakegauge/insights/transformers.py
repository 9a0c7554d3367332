"""Conditional features: columns computed from the others, row by row."""

from collections.abc import Mapping
from typing import Annotated

import pandas as pd
import pyarrow as pa
from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from lakegauge.insights.casting import as_floats, without_nans
from lakegauge.insights.component import AnyCase, Component
from lakegauge.insights.expressions import formula
from lakegauge.insights.schema import FeatureType

# NumPy's types would change with whether a batch has a null, and the results with them.
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


class ExpressionType(AnyCase):
    python = "python"


class Expression(Component):
    value: Annotated[str, AfterValidator(lambda source: formula(source).source)]
    type: ExpressionType = ExpressionType.python

    @property
    def columns(self) -> list[str]:
        return formula(self.value).columns

    def evaluate(self, columns: Mapping[str, pa.Array], rows: int) -> pa.Array:
        frame = pd.DataFrame({name: _series(cells) for name, cells in columns.items()}, index=range(rows))
        result = formula(self.value)(frame)
        if result.dtype == object:  # values of several types, which the declared type will sort out
            result = result.astype("str")
        return pa.chunked_array(pa.array(result)).combine_chunks()


class FeatureMetadata(Component):
    feature_name: str
    feature_type: FeatureType


class ConditionalFeatureMetadata(Component):
    feature_metadata: FeatureMetadata
    expression: Expression


def _read_feature(given: object) -> object:
    """A config gives a feature's name, types and expression side by side."""
    if not isinstance(given, dict) or "feature_metadata" in given:
        return given
    types = dict(given)
    name, expression = types.pop("feature_name", None), types.pop("expression", None)
    metadata = FeatureMetadata(feature_name=name, feature_type=FeatureType(**types))
    return ConditionalFeatureMetadata(feature_metadata=metadata, expression={"value": expression})


def _written_feature(feature: ConditionalFeatureMetadata) -> dict[str, object]:
    name, types = feature.feature_metadata.feature_name, feature.feature_metadata.feature_type
    return {"feature_name": name, "expression": feature.expression.value, **types.written()}


class ConditionalFeatureTransformer(Component):
    conditional_features: list[
        Annotated[
            ConditionalFeatureMetadata, BeforeValidator(_read_feature), PlainSerializer(_written_feature)
        ]
    ] = []


def _series(cells: pa.Array) -> pd.Series:
    cells = without_nans(cells)
    if pa.types.is_decimal(cells.type):
        cells = as_floats(cells)
    elif pa.types.is_signed_integer(cells.type):
        cells = cells.cast(pa.int64())
    return cells.to_pandas(types_mapper=_NULLABLE.get, date_as_object=False)
