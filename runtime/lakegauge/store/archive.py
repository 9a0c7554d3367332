"""One dataset's history, with the profile and the report of each entry."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, timedelta, tzinfo
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

from lakegauge.checks.history import PastLoad, worth_reading
from lakegauge.cloud.errors import ConflictError
from lakegauge.errors import LakegaugeError
from lakegauge.spec.wiring import HISTORY, PROFILES, REPORTS
from lakegauge.status.history import Entry, History
from lakegauge.store import Store
from lakegauge.store.documents import Document

if TYPE_CHECKING:
    from lakegauge.metrics import Profile

_RENEW_AFTER = timedelta(days=14)


class Archive:
    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        self.history = Document(store, f"{HISTORY}{name}.json", History)
        self._profiles: dict[str, Profile | None] = {}

    def add(self, entry: Entry, profile: Profile, report: str) -> History:
        """The index is written last, so it never names what is not there."""
        self._store.write(self._profile_key(entry), profile.to_bytes(), "application/octet-stream")
        self._store.write(self._report_key(entry), report.encode(), "text/html; charset=utf-8")
        self._profiles[entry.key] = profile
        return self.history.update(lambda history: history.adding(entry))

    def past_loads(self, entries: Sequence[Entry], zone: tzinfo = UTC) -> list[PastLoad]:
        """A bounded stretch of these entries, less those whose profiles have expired."""
        wanted = worth_reading(entries)
        self._profiles = {
            entry.key: self._profiles[entry.key] if entry.key in self._profiles else self._profile(entry)
            for entry in wanted
        }
        return [
            PastLoad(profile, entry.at.astimezone(zone), entry.status, entry.accepted)
            for entry in wanted
            if (profile := self._profiles[entry.key]) is not None
        ]

    def total(self, entries: Sequence[Entry]) -> Profile:
        """The sum of their profiles. None may be missing, or a part would pass for the whole."""

        def kept(entry: Entry) -> Profile:
            if (profile := self._profile(entry)) is None:
                raise LakegaugeError(
                    f"{self.profile_address(entry)} has expired. "
                    "Backfill its window, or add up fewer with --last."
                )
            return profile

        return reduce(add, map(kept, entries))

    def renew(self) -> None:
        """Profiles expire by age, so those that the next load will be compared with are written again."""
        for key in map(self._profile_key, worth_reading(self.history.read().entries)):
            if (stored := self._store.read(key)) and stored.age > _RENEW_AFTER:
                with suppress(ConflictError):
                    self._store.swap(key, stored.content, stored.version)

    def _profile(self, entry: Entry) -> Profile | None:
        from lakegauge.metrics import Profile

        stored = self._store.read(self._profile_key(entry))
        return Profile.from_bytes(stored.content, self.profile_address(entry)) if stored else None

    def profile_address(self, entry: Entry) -> str:
        return self._store.address(self._profile_key(entry))

    def report_address(self, entry: Entry) -> str:
        return self._store.address(self._report_key(entry))

    def _profile_key(self, entry: Entry) -> str:
        return f"{PROFILES}{self._name}/{entry.key}.profile"

    def _report_key(self, entry: Entry) -> str:
        return f"{REPORTS}{self._name}/{entry.key}.html"
