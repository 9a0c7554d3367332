"""From YAML text to a model, or to one message that gives the faulty key's path."""

import json
import os
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lakegauge.errors import SpecError
from lakegauge.spec.places import InnerError, Place, Step, follow, traced

MAX_CHARACTERS = 4_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 32

_GIVE_A_MAPPING = "give a mapping of keys to values."

M = TypeVar("M", bound=BaseModel)


class _Loader(yaml.CSafeLoader):
    """YAML without its surprises: `NO`, `007` and `2013-02-08` stay text, and no key is given twice."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(
                        None, None, f"the key {key.value!r} is repeated", key.start_mark
                    )
                seen.add(key.value)
        return super().construct_mapping(node, deep)


for _tag, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[1-9][0-9]*[eE][-+]?[0-9]+|\.inf)",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), None)


def parse_yaml(text: str, origin: str) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise SpecError(f"{origin} has more than {MAX_CHARACTERS:,} characters. Is it the right file?")
    try:
        document = json.loads(text) if origin.lower().endswith(".json") else _load(text, origin)
    except SpecError:
        raise
    except json.JSONDecodeError as error:
        raise SpecError(f"{origin}, line {error.lineno}: this is not valid JSON: {error.msg}.") from None
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(error.problem):  # The parser reads ahead, and has a limit of its own.
            raise _too_deep(origin) from None
        mark = error.problem_mark  # A bracket that is never closed is found past the last line.
        line = f", line {min(mark.line + 1, len(text.splitlines()))}" if mark else ""
        raise SpecError(f"{origin}{line}: this is not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError):
        raise SpecError(f"{origin} is not valid YAML. Is it the right file?") from None
    except RecursionError:
        raise _too_deep(origin) from None
    _refuse_oversized(document, origin)
    return document


def _load(text: str, origin: str) -> Any:
    """The parser's events are counted first, which is far quicker than building what they describe."""
    depth = values = 0
    for event in yaml.parse(text, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        values += isinstance(event, yaml.NodeEvent)
        _refuse_past_limits(depth - 1, values, origin)
    return yaml.load(text, _Loader)


def _refuse_oversized(document: Any, origin: str) -> None:
    """Aliases let a short text stand for a huge or endless document."""
    pending, values = [(document, 0)], 0
    while pending:
        value, depth = pending.pop()
        values += 1
        _refuse_past_limits(depth, values, origin)
        if isinstance(value, dict | list):
            pending += [
                (child, depth + 1) for child in (value.values() if isinstance(value, dict) else value)
            ]


def _refuse_past_limits(depth: int, values: int, origin: str) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(origin)
    if values > MAX_VALUES:
        raise SpecError(f"{origin} holds more than {MAX_VALUES:,} values.")


def _too_deep(origin: str) -> SpecError:
    return SpecError(f"{origin} is nested more than {MAX_DEPTH} levels deep.")


def read_yaml(path: str | os.PathLike[str]) -> Any:
    try:
        with Path(path).open(encoding="utf-8-sig") as file:
            return parse_yaml(file.read(MAX_CHARACTERS + 1), str(path))
    except OSError as error:
        raise SpecError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SpecError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def as_mapping(value: Any, place: Place) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise place.error(_GIVE_A_MAPPING)
    return value


def validate(
    model: type[M], document: Any, origin: str, folder: str | os.PathLike[str] = "", *, deployed: bool = False
) -> M:
    """`origin` names the document in messages, and its relative paths start from `folder`."""
    place = Place(origin, os.fspath(folder))
    return validate_at(model, traced(document, place) if folder else document, place, deployed=deployed)


def validate_at(model: type[M], document: Any, place: Place, *, deployed: bool = False) -> M:
    """A fault is blamed on the place of its key, which may have come from another document."""
    try:
        return model.model_validate(document, context={"deployed": deployed})
    except ValidationError as invalid:
        fault = explained(invalid.errors()[0], document)
    raise follow(fault.steps, document, place).error(fault.reason)


def explained(fault: ErrorDetails, document: Any) -> InnerError:
    """Pydantic's fault in plain words, with the steps to it in the document."""
    steps: list[Step] = []
    for step in fault["loc"]:  # It also lists the members of a union that it tried.
        if isinstance(document, list | tuple) and isinstance(step, int) and step < len(document):
            steps, document = [*steps, step], document[step]
        elif isinstance(document, dict) and (found := [key for key in document if str(key) == str(step)]):
            steps, document = [*steps, str(step)], document[found[0]]
    if isinstance(inner := fault.get("ctx", {}).get("error"), InnerError):
        return InnerError(inner.reason, *steps, *inner.steps)
    if fault["type"] == "missing" and isinstance(document, dict):
        steps.append(fault["loc"][-1])
    return InnerError(_reason(fault), *steps)


def _reason(fault: ErrorDetails) -> str:
    match fault["type"]:
        case "missing":
            return "this is required."
        case "string_type" if isinstance(fault["input"], int | float):
            return "give this as text, in quotes."
        case "model_type" | "dict_type" | "model_attributes_type":
            return _GIVE_A_MAPPING
        case "tuple_type" | "list_type":
            return "give a list, such as [a, b]."
        case "union_tag_not_found":
            return f"the key {fault['ctx']['discriminator']} is required."
        case "union_tag_invalid":
            return f"{fault['ctx']['discriminator']} must be one of {fault['ctx']['expected_tags']}."
    return fault["msg"].removeprefix("Value error, ").replace("Input should", "this should").rstrip(".") + (
        "" if fault["msg"].endswith("?") else "."
    )
