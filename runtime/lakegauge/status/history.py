"""A dataset's past verdicts: a short index, beside which the profiles and reports are kept."""

from dataclasses import dataclass, replace
from datetime import UTC
from typing import ClassVar

from pydantic import AwareDatetime

from lakegauge.checks.verdict import Status

LONGEST_HISTORY = 1000


@dataclass(frozen=True)
class Entry:
    at: AwareDatetime
    """The window's start or, without windows, the load's time. An entry replaces one of the same time."""
    status: Status
    summary: str
    rows: int
    fingerprint: str
    calendar: str | None = None
    work: str | None = None
    """The work whose verdict rests on this entry. A backfill's entries have none."""
    changed: bool | None = False
    """Whether that work found other data here than was known before. None, if nothing was known."""
    partial: bool = False
    """Whether the window was still open when it was read."""
    accepted: bool = False

    @property
    def key(self) -> str:
        return self.at.astimezone(UTC).strftime("%Y%m%dT%H%M%S.%f").removesuffix(".000000") + "Z"


@dataclass(frozen=True)
class History:
    VERSION: ClassVar[int] = 1

    entries: tuple[Entry, ...] = ()
    """Oldest first."""

    def of(self, calendar: str | None) -> list[Entry]:
        return [entry for entry in self.entries if entry.calendar == calendar]

    def adding(self, new: Entry) -> "History":
        by_time = {entry.at: entry for entry in self.entries}
        if (old := by_time.get(new.at)) and old.accepted and old.fingerprint == new.fingerprint:
            new = replace(new, accepted=True)
        by_time[new.at] = new
        return History(tuple(by_time[at] for at in sorted(by_time)[-LONGEST_HISTORY:]))

    def without(self, work: str) -> "History":
        return History(tuple(entry for entry in self.entries if entry.work != work))

    def accepting_newest(self) -> "History":
        return History((*self.entries[:-1], *(replace(entry, accepted=True) for entry in self.entries[-1:])))
