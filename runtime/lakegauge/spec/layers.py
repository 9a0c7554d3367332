"""The one merge: of a stack's overrides, the spec's own words, what dbt declares, and the defaults.

Mappings merge, and for any other value the stronger layer wins. The two tables here hold the exceptions.
"""

import re
from collections import defaultdict
from enum import IntEnum, auto
from itertools import permutations, takewhile
from typing import Any, NamedTuple

from lakegauge.errors import did_you_mean
from lakegauge.spec.base import listed
from lakegauge.spec.monitor import Monitor
from lakegauge.spec.monitor_files import INSIGHTS_KEYS
from lakegauge.spec.places import place_of
from lakegauge.spec.sources import FileOptions

NULLS = (None, "")
"""Pulumi hands a null over as empty text."""

_GROWING = {"upstream", "monitor.checks", "monitor.sensitive", "monitor.not_enforced"}
"""A dataset's lists that add to those of weaker layers, so that naming one more drops none."""

_IN_A_WAREHOUSE = {"warehouse", "table", "query", "binds", "partition_by", "partitions", "partition_size"}
_CHOICES: list[tuple[str, list[set[str]]]] = [
    ("", [{"fresh_within"}, {"due"}]),
    ("", [{"after"}, {"every"}]),
    ("after.", [{"pipeline"}, {"cache"}, {"lake"}, {"bucket", "prefix", "marker", "quiet"}]),
    ("after.", [{"marker"}, {"quiet"}]),
    ("monitor.", [{*Monitor.model_fields}, {*INSIGHTS_KEYS, "insights"}]),
    ("monitor.source.", [{"path", *FileOptions.model_fields}, _IN_A_WAREHOUSE]),
    ("monitor.source.", [{"table"}, {"query", "binds"}]),
]
"""A dataset's keys that exclude each other. A layer that chooses one hides what weaker ones chose."""


class Rank(IntEnum):
    """The strongest is first."""

    OVERRIDE = auto()
    OWN = auto()
    DBT = auto()
    DEFAULT = auto()


class _Given(NamedTuple):
    rank: Rank
    key: Any
    value: Any

    @property
    def is_removal(self) -> bool:
        return self.rank is Rank.OVERRIDE and self.value in NULLS


def merged(layers: dict[Rank, Any], path: str = "") -> dict[str, Any]:
    """`layers` are the mappings at one path of the spec, such as `datasets.orders.`."""
    by_name: dict[Any, list[_Given]] = defaultdict(list)
    for rank in sorted(layers, reverse=True):  # so that what a stronger layer adds comes last
        for key, value in layers[rank].items():
            by_name[key].insert(0, _Given(rank, key, value))
    within = re.sub(r"^(defaults|datasets\.[^.]*)\.", "", path)

    mapping: dict[str, Any] = {}
    for name, given in by_name.items():
        top = given[0]
        if top.is_removal and len(given) == 1:
            advice = did_you_mean(str(name), (str(other) for other in by_name if other != name))
            raise place_of(top.key).error(f"the spec has no such key to remove.{advice}")
        if top.is_removal or _is_hidden(top, by_name, within):
            continue
        if isinstance(top.value, dict):
            mappings = takewhile(lambda each: isinstance(each.value, dict), given)
            mapping[top.key] = merged({each.rank: each.value for each in mappings}, f"{path}{name}.")
        else:
            mapping[top.key] = _grown(given) if given[1:] and f"{within}{name}" in _GROWING else top.value
    return mapping


def _is_hidden(given: _Given, by_name: dict[Any, list[_Given]], within: str) -> bool:
    rivals = (
        by_name[rival][0]
        for where, choices in _CHOICES
        if where == within
        for one, other in permutations(choices, 2)
        if given.key in one
        for rival in other & by_name.keys()
    )
    return any(rival.rank < given.rank and rival.value not in NULLS for rival in rivals)


def _grown(given: list[_Given]) -> list[Any]:
    """An override's list replaces the spec's own, but the defaults still add to it."""
    if given[0].rank is Rank.OVERRIDE:
        given = [each for each in given if each.rank in (Rank.OVERRIDE, Rank.DEFAULT)]
    grown: list[Any] = []
    for each in given:
        if not isinstance(items := listed(each.value), list):
            raise place_of(each.key).error("give a list, such as [a, b].")
        grown += [item for item in items if item not in grown]
    return grown
