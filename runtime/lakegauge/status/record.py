"""The status record of a dataset, cache, lake or warehouse. The catalog only shows what it says."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import AwareDatetime

from lakegauge.checks.verdict import Status
from lakegauge.status import upgrades
from lakegauge.status.history import Decision
from lakegauge.status.loads import Loads


@dataclass(frozen=True)
class Work:
    """What is waiting to be done. Work that judges a load has the load's id."""

    id: str
    scheduled: bool = False
    attempts: tuple[str, ...] = ()
    """Each lease holder that has tried."""
    error: str | None = None
    """Why the last attempt failed. An attempt that was killed leaves none."""
    cause: str | None = None
    """What the error came from, such as `warehouse adw`, if that sends an alert of its own."""


@dataclass(frozen=True)
class Lease:
    holder: str
    until: AwareDatetime


@dataclass(frozen=True)
class WorkResult:
    """How the last work ended. For a dataset it sums up the history, so that status needs only one read."""

    work: str
    at: AwareDatetime
    status: Status
    summary: str
    rows: int | None = None
    report: str | None = None
    given_up: bool = False
    cause: str | None = None
    monitor: str | None = None
    """The digest of the monitor that gave the verdict."""
    faults: tuple[tuple[str, ...], ...] = ()
    """For each check that did not pass, the names under which it can be muted."""


@dataclass(frozen=True)
class AlertContext:
    """What an alert concerns, and where to turn."""

    datasets: tuple[str, ...] = ()
    pipeline: str | None = None
    run: str | None = None
    downstream: tuple[str, ...] = ()
    owner: str | None = None
    runbook: str | None = None
    report: str | None = None


@dataclass(frozen=True)
class Alert:
    key: str
    """The same in each delivery of this alert."""
    title: str
    changes: tuple[str, ...]
    subject: str = ""
    severity: Literal["error", "warning", "recovered"] = "error"
    """Of all that is still wrong with the subject."""
    about: AlertContext = field(default_factory=AlertContext)


@dataclass(frozen=True)
class Alerts:
    told: dict[str, dict[str, str]] = field(default_factory=dict)
    """What each route was last told is wrong. A route is an owner's name, or empty for the default one."""
    raised: int = 0
    outboxes: dict[str, tuple[Alert, ...]] = field(default_factory=dict)
    """The alerts that each channel has yet to deliver."""
    senders: dict[str, Lease] = field(default_factory=dict)
    """Who is emptying each outbox. Without this, calls that run at once would all send the same alert."""


@dataclass(frozen=True)
class Record:
    """What every record holds. A cache or a pipeline needs no more."""

    VERSION: ClassVar[int] = 2

    watched_since: AwareDatetime | None = None
    work: Work | None = None
    last_scheduled: AwareDatetime | None = None
    lease: Lease | None = None
    result: WorkResult | None = None
    alerts: Alerts = field(default_factory=Alerts)

    def is_loading(self, now: datetime) -> bool:
        """Whether the data is being changed, so that work on it must wait."""
        return False

    @classmethod
    def upgrade(cls, document: dict[str, Any]) -> dict[str, Any]:
        return upgrades.record_from_1(document)


@dataclass(frozen=True)
class Probe:
    """Whether a dataset's source answered when it was last tried."""

    available: bool | None = None
    note: str = ""
    cause: str | None = None


@dataclass(frozen=True)
class BriefVerdict:
    """A past verdict in short."""

    at: str
    status: Status
    report: str
    summary: str = ""


@dataclass(frozen=True)
class Recap:
    """What status shows of the history, so that it need not read it."""

    recent: tuple[BriefVerdict, ...] = ()
    incidents: tuple[BriefVerdict, ...] = ()
    """The newest of the open ones."""
    open_incidents: int = 0


@dataclass(frozen=True)
class DatasetRecord(Record):
    loads: Loads = field(default_factory=Loads)
    probe: Probe = field(default_factory=Probe)
    recap: Recap = field(default_factory=Recap)
    mutes: tuple[Decision, ...] = ()
    overlapped: str | None = None
    """Work that turned out to have read the data while a load was changing it."""
    properties: dict[str, str] = field(default_factory=dict)
    """The values that REST requests gave to the spec's own properties."""
    catalog_note: str = ""
    """Why the catalog does not show this record."""

    def is_loading(self, now: datetime) -> bool:
        return bool(self.loads.arrivals or self.loads.under_way(now))

    def muted(self, now: datetime) -> list[Decision]:
        return [mute for mute in self.mutes if mute.until and now < mute.until]

    def verdict(self, monitor: str | None) -> WorkResult | None:
        """The last verdict, unless the monitor has changed since. `monitor` is today's digest."""
        return self.result if monitor and self.result and self.result.monitor in (None, monitor) else None


@dataclass(frozen=True)
class LakeMemo:
    """What a lake's next sync must know of the last one, because no view in ADW tells it."""

    job: str | None = None
    """A digest of ADW's own sync job. Empty where there may be a job that is not as declared."""
    readers: tuple[str, ...] = ()
    """The users to whom lakegauge has granted READ."""


@dataclass(frozen=True)
class LakeRecord(Record):
    memo: LakeMemo = field(default_factory=LakeMemo)

    @classmethod
    def upgrade(cls, document: dict[str, Any]) -> dict[str, Any]:
        return upgrades.lake_record_from_1(document)


@dataclass(frozen=True)
class Refusal:
    """A login that a warehouse refused for its credentials."""

    message: str
    salt: str
    digest: str
    """A few bytes of a slow hash of the credentials: enough to tell that they have changed."""
    count: int
    retry_at: AwareDatetime


@dataclass(frozen=True)
class WarehouseRecord(Record):
    refusal: Refusal | None = None
