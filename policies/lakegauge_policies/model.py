"""Resources as the rules see them, and what a rule is."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

UNKNOWN = "[unknown]"
"""Stands for a value that a preview cannot know. The update that follows judges the real one."""
SECRET = "[secret]"
"""What Pulumi shows in place of a secret."""


class UnreadableError(Exception):
    """A value that a rule needs will never be readable, which counts as a violation."""


@dataclass(frozen=True)
class Resource:
    type: str
    name: str
    props: Mapping[str, Any]
    urn: str
    protected: bool = False
    dependencies: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each property, the URNs of the resources whose outputs went into it."""

    @property
    def stack(self) -> str:
        return self.urn.removeprefix("urn:pulumi:").partition("::")[0]

    @property
    def tags(self) -> Mapping[str, Any]:
        """With keys in lower case."""
        found = (self.props.get(key) for key in ("freeformTags", "tagsAll", "tags"))
        return {key.lower(): tag for tags in found if isinstance(tags, Mapping) for key, tag in tags.items()}

    def get(self, path: str) -> Any:
        """The value at a dotted path: None if it is not set, UNKNOWN or SECRET if it or a parent is."""
        value: Any = self.props
        for key in path.split("."):
            if not isinstance(value, Mapping):
                break
            value = value.get(key)
        return value

    def read(self, path: str) -> Any:
        """Like `get`, for a value that a rule must check. A secret, or a list with one, is a violation."""
        if SECRET in known_items(value := self.get(path)):
            raise UnreadableError(f"{path} is a secret, so it cannot be checked")
        return value

    def document(self, path: str) -> Mapping[str, Any] | None:
        """A property that holds JSON. None while it is unknown, and empty if it is not set."""
        if (value := self.read(path)) == UNKNOWN:
            return None
        try:
            document = json.loads(value) if value and isinstance(value, str) else value or {}
        except ValueError:
            document = None
        if not isinstance(document, Mapping):
            raise UnreadableError(f"{path} is not a JSON object, so it cannot be checked")
        return document

    def refers_to(self, other: "Resource", path: str, *keys: str) -> bool:
        """Whether the property at `path` depends on `other`, or equals its id or one of its `keys`."""
        names = [other.get(key) for key in ("id", *keys)]
        is_spelled_out = self.get(path) in [name for name in names if name not in (None, UNKNOWN, SECRET)]
        return is_spelled_out or other.urn in self.dependencies.get(path.partition(".")[0], ())


Stack = Sequence[Resource]
FindFaults = Callable[[Resource, Stack], Iterable[str]]


@dataclass(frozen=True)
class Rule:
    name: str
    types: Collection[str]
    why: str
    fix: str
    find_faults: FindFaults
    needs_stack: bool

    def faults(self, resource: Resource, stack: Stack = ()) -> Iterator[str]:
        """What is wrong with the resource, if anything."""
        try:
            yield from self.find_faults(resource, stack) if resource.type in self.types else ()
        except UnreadableError as error:
            yield str(error)


def rule(*types: str, why: str, fix: str, needs_stack: bool = False) -> Callable[[FindFaults], Rule]:
    """Make a rule from a function that is named for the good state and yields what is wrong."""
    return lambda function: Rule(function.__name__.replace("_", "-"), types, why, fix, function, needs_stack)


def of_type(stack: Stack, *types: str) -> list[Resource]:
    return [resource for resource in stack if resource.type in types]


def known_items(value: Any) -> list[Any]:
    """Both clouds take one value or a list in many places. Unset and unknown items are left out."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if item not in (None, UNKNOWN)]
