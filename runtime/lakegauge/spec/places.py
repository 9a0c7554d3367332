"""Where each key of a document was written, so that its paths and its faults survive any merging."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from lakegauge.errors import SpecError

Step = str | int
"""A key of a mapping, or a position in a list."""


class Place(NamedTuple):
    origin: str = ""
    """The document's file, or what else messages call it."""
    folder: str = ""
    """Where its relative paths start from."""
    steps: tuple[Step, ...] = ()

    def below(self, *steps: Step) -> "Place":
        return Place(self.origin, self.folder, (*self.steps, *steps))

    def resolve(self, path: str) -> str:
        """A URL, or a path that was written here."""
        return path if "://" in path else os.path.join(self.folder, os.path.expanduser(path))  # noqa: PTH111, PTH118

    @property
    def path(self) -> str:
        """Such as `checks[2].rows`."""
        spelled = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.steps)
        return "".join(spelled).removeprefix(".")

    @property
    def line(self) -> str:
        """The origin and, if that is a YAML file, the last line that the steps lead to."""
        node, start = None, None
        with suppress(OSError, ValueError, yaml.YAMLError):
            if (file := Path(self.origin)).is_file():
                node = yaml.compose(file.read_text("utf-8-sig"), yaml.CSafeLoader)
        for step in self.steps:
            children: dict[Step, tuple[yaml.Node, yaml.Node]] = {}
            if isinstance(node, yaml.MappingNode):
                children = {str(key.value): (key, value) for key, value in node.value}
            elif isinstance(node, yaml.SequenceNode):
                children = {position: (item, item) for position, item in enumerate(node.value)}
            start, node = children.get(step, (start, None))
        return f"{self.origin}, line {start.start_mark.line + 1}" if start else self.origin

    def error(self, reason: str) -> SpecError:
        return SpecError(": ".join(filter(None, [self.line, self.path, reason])))


NOWHERE = Place()


class TracedKey(str):
    """A key that knows its place. In every other way it is its text."""

    place: Place


def traced(document: Any, place: Place) -> Any:
    """A copy whose keys know their places. A key that knows one already keeps it."""
    if isinstance(document, list | tuple):
        return [traced(item, place.below(position)) for position, item in enumerate(document)]
    if not isinstance(document, Mapping):
        return document
    copy = {}
    for key, value in document.items():
        below = place.below(str(key))
        if type(key) is str:
            key = TracedKey(key)
            key.place = below
        copy[key] = traced(value, below)
    return copy


def untraced(document: Any) -> Any:
    """A copy with plain keys, for a document that is kept as it is."""
    if isinstance(document, list):
        return list(map(untraced, document))
    if not isinstance(document, dict):
        return document
    return {
        str(key) if isinstance(key, TracedKey) else key: untraced(value) for key, value in document.items()
    }


def place_of(name: object, mapping: Mapping[Any, Any] | None = None, otherwise: Place = NOWHERE) -> Place:
    """That of a key. Given a mapping, that of its key with this name."""
    key = next((each for each in mapping or () if each == name), name)
    return key.place if isinstance(key, TracedKey) else otherwise


def place_of_mapping(value: object, otherwise: Place = NOWHERE) -> Place:
    """For one that is under no key, such as an item of a list. One of the keys in it tells."""
    key = next(iter(value), None) if isinstance(value, dict) else None
    return key.place._replace(steps=key.place.steps[:-1]) if isinstance(key, TracedKey) else otherwise


def follow(steps: Iterable[Step], document: Any, place: Place) -> Place:
    """Where the part that these steps lead to was written. `place` is that of the document."""
    for step in steps:
        place = place.below(step)
        if isinstance(document, dict):
            place, document = place_of(step, document, place), document.get(step)
        elif isinstance(document, list) and isinstance(step, int):
            place, document = place_of_mapping(document[step], place), document[step]
    return place


class InnerError(SpecError):
    """Raised by the validator of a whole, about one of its parts."""

    def __init__(self, reason: str, *steps: Step) -> None:
        super().__init__(reason, *steps)
        self.reason, self.steps = reason, steps

    def __str__(self) -> str:
        return str(Place(steps=self.steps).error(self.reason))
