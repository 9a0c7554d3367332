"""The earlier loads of a dataset, and which of them a run needs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Protocol, TypeVar

from lakegauge.checks.verdict import Status

if TYPE_CHECKING:
    from lakegauge.metrics import Profile

FEWEST_LOADS = 7
"""How many it takes to learn from."""
GOOD_LOADS = 56
OTHER_LOADS = 14


class HasStatus(Protocol):
    @property
    def status(self) -> Status: ...

    @property
    def accepted(self) -> bool: ...


Load = TypeVar("Load", bound=HasStatus)


@dataclass(frozen=True)
class PastLoad:
    profile: Profile
    at: datetime | None = None
    """In the dataset's own time zone, since weekdays are read from it."""
    status: Status = "passed"
    accepted: bool = False
    """Someone declared this load the new normal."""
    at_fault: Collection[str] | None = None
    """Its verdict's `at_fault`. With them, a load that did not pass still teaches about its other columns."""


def is_good(load: HasStatus) -> bool:
    return load.status == "passed" or load.accepted


def worth_reading(loads: Sequence[Load]) -> list[Load]:
    """The most recent loads that judging uses, oldest first.

    Good loads have a quota of their own, so that a long run of faults never pushes them out. The
    others fill what they leave of it.
    """
    good = [place for place, load in enumerate(loads) if is_good(load)]
    others = [place for place, load in enumerate(loads) if not is_good(load)]
    room = OTHER_LOADS + max(GOOD_LOADS - len(good), 0)
    return [loads[place] for place in sorted(good[-GOOD_LOADS:] + others[-room:])]
