"""The declared types of the columns, which win over the source's own."""

import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator

from lakegauge.errors import SpecError
from lakegauge.insights.component import AnyCase, Component
from lakegauge.metrics import find_column


class DataType(AnyCase):
    INTEGER = "INTEGER"
    FLOAT = "FLOAT"
    STRING = "STRING"
    TEXT = "TEXT"
    BOOLEAN = "BOOLEAN"
    OBJECT = "OBJECT"
    TIMESTAMP = "TIMESTAMP"  # a number of units since an origin
    DATETIME = "DATETIME"  # text in a date format


class VariableType(AnyCase):
    CONTINUOUS = "CONTINUOUS"
    DISCRETE = "DISCRETE"
    NOMINAL = "NOMINAL"
    ORDINAL = "ORDINAL"
    BINARY = "BINARY"
    TEXT = "TEXT"
    OBJECT = "OBJECT"
    DATETIME = "DATETIME"


class ColumnType(AnyCase):
    INPUT = "INPUT"
    TARGET = "TARGET"
    PREDICTION = "PREDICTION"
    PREDICTION_SCORE = "PREDICTION_SCORE"
    ID = "ID"


def _parsable(date_format: str) -> str:
    try:
        datetime.strptime(datetime.now(UTC).strftime(date_format), date_format)  # noqa: DTZ007
    except (ValueError, re.error):
        raise ValueError("give a format that strptime knows, such as %d/%m/%Y.") from None
    return date_format


def _known_origin(origin: str) -> str:
    if origin != "unix":
        datetime.fromisoformat(origin)
    return origin


class TimeFormat(Component):
    date_format: Annotated[str, AfterValidator(_parsable)] = "%Y-%m-%d %H:%M:%S"
    unit: Literal["D", "s", "ms", "us", "ns"] = "s"
    origin: Annotated[str, AfterValidator(_known_origin)] = "unix"


class FeatureType(Component):
    data_type: DataType
    variable_type: VariableType
    column_type: ColumnType = ColumnType.INPUT
    config: TimeFormat = TimeFormat()

    @property
    def holds_numbers(self) -> bool:
        return self.data_type in (DataType.INTEGER, DataType.FLOAT)

    @property
    def holds_times(self) -> bool:
        return self.data_type in (DataType.DATETIME, DataType.TIMESTAMP)

    @property
    def is_quantity(self) -> bool:
        return self.holds_numbers and self.variable_type in (VariableType.CONTINUOUS, VariableType.DISCRETE)

    @property
    def is_category(self) -> bool:
        return self.variable_type in (VariableType.NOMINAL, VariableType.ORDINAL, VariableType.BINARY)


Schema = Mapping[str, FeatureType]


def features_of(schema: Schema, role: ColumnType) -> tuple[str, ...]:
    return tuple(name for name, feature in schema.items() if feature.column_type is role)


def the_feature(schema: Schema, role: ColumnType) -> str:
    if len(names := features_of(schema, role)) != 1:
        raise SpecError(f"A metric needs one feature of column_type {role}, and the schema has {len(names)}.")
    return names[0]


def matching_name(name: str, names: Collection[str]) -> str | None:
    """In any letter case, since Oracle answers in capitals, and trimmed, as a file's header is."""
    name = name if name in names else name.strip()
    return find_column(name, names) if name.casefold() in map(str.casefold, names) else None
