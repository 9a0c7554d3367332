"""The parts of a contract that make claims about data. All else in it is passed over."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from lakegauge.spec.base import Many, matching
from lakegauge.spec.sql import is_keyword
from lakegauge.spec.translation import PLAIN_NAME

_SENSITIVE = re.compile(r"(?i)pii|restricted|confidential|sensitive|secret|personal")


class Part(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, coerce_numbers_to_str=True, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A key that was left blank says nothing."""
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class Quality(Part):
    model_config = ConfigDict(extra="allow")  # the operator is one of the further keys

    id: str | None = None
    name: str | None = None
    type: str = "library"
    metric: str | None = None
    rule: str | None = None
    """Version 3.0's word for the metric."""
    arguments: dict[str, Any] = {}
    query: str | None = None
    unit: str = "rows"
    severity: str = "error"

    @property
    def title(self) -> str:
        return self.name or self.id or self.metric or self.rule or f"{self.type} rule"


class Relationship(Part):
    type: str = "foreignKey"
    children: Many[str] = Field(default=(), alias="from")
    to: Annotated[Many[str], Field(min_length=1)]


class Element(Part):
    id: str | None = None
    name: str
    physical_name: str | None = None
    quality: list[Quality] = []
    relationships: list[Relationship] = []

    def is_called(self, name: str) -> bool:
        return name in (self.id, self.name, self.physical_name)


class Choice(Part):
    value: Any = None


class SchemaProperty(Element):
    logical_type: str | None = None
    logical_type_options: dict[str, Any] = {}
    required: bool = False
    unique: bool = False
    primary_key: bool = False
    primary_key_position: int = -1
    enum: list[Choice] = []
    classification: str = ""
    properties: list[Any] = []
    items: Any = None
    semantic_type: str = "column"
    transform_logic: str | None = None

    @property
    def is_stored(self) -> bool:
        """A measure or a dimension that has a formula is worked out by whoever queries the table."""
        return self.semantic_type == "column" or not self.transform_logic

    @property
    def column(self) -> str:
        return self.physical_name or self.name

    @property
    def sql(self) -> str:
        """A name stays unquoted where it can, so that it matches in any letter case."""
        is_plain = re.fullmatch(PLAIN_NAME, self.column) and not is_keyword(self.column)
        return self.column if is_plain else '"' + self.column.replace('"', '""') + '"'

    @property
    def is_sensitive(self) -> bool:
        return bool(_SENSITIVE.match(self.classification))


class SchemaObject(Element):
    properties: list[SchemaProperty] = []

    @property
    def columns(self) -> list[SchemaProperty]:
        return [each for each in self.properties if each.is_stored]

    @property
    def stored_name(self) -> str:
        return self.physical_name or self.name

    @property
    def primary_key(self) -> list[str]:
        parts = (each for each in self.columns if each.primary_key)
        return [each.column for each in sorted(parts, key=lambda each: each.primary_key_position)]

    @property
    def text_columns(self) -> list[str]:
        return [each.column for each in self.columns if each.logical_type == "string"]

    def find(self, name: str) -> SchemaProperty | None:
        return next((each for each in self.columns if each.is_called(name)), None)


class Server(Part):
    server: str = ""
    type: str = ""
    schema_name: str | None = Field(default=None, alias="schema")
    path: str | None = None
    location: str | None = None
    format: str | None = None

    @property
    def files(self) -> str | None:
        return (self.path or self.location) if self.type in ("local", "s3") else None


class ServiceLevel(Part):
    property: str
    value: Any = None
    unit: str = ""
    element: str | None = None


class Contract(Part):
    api_version: Annotated[str, matching(r"v?3\..*", "lakegauge reads version 3 of the standard.")]
    tables: Annotated[list[SchemaObject], Field(min_length=1, alias="schema")]
    servers: list[Server] = []
    sla_properties: list[ServiceLevel] = []
    sla_default_element: str | None = None

    def table(self, name: str) -> SchemaObject | None:
        return next((each for each in self.tables if each.is_called(name)), None)
