"""What the parts of a config have in common: their `params` are their constructor's arguments."""

import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from inspect import isabstract
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import CoreSchema, core_schema

from lakegauge.errors import SpecError, did_you_mean
from lakegauge.spec.documents import explained
from lakegauge.spec.places import InnerError

T = TypeVar("T")


class InsightsWarning(UserWarning):
    """The run goes on, but something in the config or the data was left out."""


def warn(message: str) -> None:
    warnings.warn(message, InsightsWarning, stacklevel=3)


def warn_of_unknown(keys: Iterable[str], known: Collection[str], where: str) -> None:
    """ML Insights ignores stray keys, so real configs have them, and refusing would stop those."""
    for key in keys:
        if key not in known:
            warn(f"{where} has no key {key!r}, so it is ignored.{did_you_mean(key, known)}")


def look_up(name: object, table: Mapping[str, T], kind: str) -> T:
    if isinstance(name, str) and name in table:
        return table[name]
    hint = did_you_mean(str(name), table) or f" Use one of: {', '.join(table)}."
    raise SpecError(f"The {kind} {name!r} is not supported.{hint}")


class _ComponentError(InnerError):
    """Its message starts with the class's name. Within another component, the path to it takes that place."""

    component = ""

    def __str__(self) -> str:
        return ": ".join(filter(None, [self.component, super().__str__()]))


class Component(BaseModel):
    model_config = ConfigDict(
        frozen=True, arbitrary_types_allowed=True, hide_input_in_errors=True, coerce_numbers_to_str=True
    )

    def __init__(self, /, *in_order: Any, **params: Any) -> None:
        name, fields = self._called(params), type(self).model_fields
        positional = [key for key, field in fields.items() if not field.kw_only]
        if len(in_order) > len(positional):
            raise SpecError(f"{name} takes at most these arguments: {', '.join(positional)}.")
        warn_of_unknown(params, fields, name)
        given = dict(**dict(zip(positional, in_order, strict=False)), **params)
        try:
            super().__init__(**given)
        except ValidationError as invalid:
            first = invalid.errors()[0]["loc"][:1]
            # A union has an error for each member, and its last member is the form that configs use.
            fault = explained([each for each in invalid.errors() if each["loc"][:1] == first][-1], given)
            error = _ComponentError(fault.reason, *fault.steps)
            error.component = "" if isinstance(self, Section) else name
            raise error from None

    @classmethod
    def _called(cls, params: Mapping[str, Any]) -> str:
        """What messages call it."""
        return cls.__name__.lstrip("_")

    def written(self, **selection: Any) -> dict[str, Any]:
        """As a config gives it. Passwords are left out."""
        return self.model_dump(mode="json", exclude_defaults=True, **selection)


class Section(Component):
    """A part of a config that has no class in ML Insights. A key that was left empty says nothing."""

    def __init__(self, /, **keys: Any) -> None:
        super().__init__(**{key: value for key, value in keys.items() if value not in (None, {})})

    @classmethod
    def _called(cls, params: Mapping[str, Any]) -> str:
        named = params.get("type") or params.get("test_name") or params.get("feature_name")
        return f"The entry for {named}" if named else cls.model_config.get("title") or "An entry"


def named_subclasses(base: type[Any]) -> dict[str, Any]:
    """The classes that a config may name where this one is wanted."""
    named = {} if base.__name__.startswith("_") or isabstract(base) else {base.__name__: base}
    for subclass in base.__subclasses__():
        named |= named_subclasses(subclass)
    return named


class _TypeAndParams(Section):
    type: str
    params: dict[str, Any] = {}


@dataclass(frozen=True)
class ByType:
    """Marks a field that a config gives as `{type, params}`. The type names a subclass of the field's."""

    kind: str

    def __get_pydantic_core_schema__(self, base: type[Component], _: object) -> CoreSchema:
        def read(given: object) -> Component:
            if isinstance(given, base):
                return given
            if not isinstance(given, dict):
                raise ValueError(f"give a {self.kind}. In a config, that is its type and params.")
            entry = _TypeAndParams(**given)
            named: type[Component] = look_up(entry.type, named_subclasses(base), self.kind)
            return named(**entry.params)

        def write(component: Component) -> dict[str, Any]:
            return {"type": type(component).__name__, "params": component.written()}

        return core_schema.no_info_plain_validator_function(
            read, serialization=core_schema.plain_serializer_function_ser_schema(write)
        )


class AnyCase(StrEnum):
    """Names that configs spell in either case."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        return next((member for member in cls if member.lower() == str(value).lower()), None)
