"""Datasets: what is labelled in the catalog, and what says that it was loaded."""

import json
from datetime import UTC, datetime, timedelta
from functools import cached_property
from hashlib import sha256
from typing import Annotated, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BeforeValidator, model_validator

from lakegauge.spec.base import (
    BucketName,
    Duration,
    Many,
    Model,
    Name,
    Ocid,
    TimeZone,
    at_most_one,
    exactly_one,
    matching,
)
from lakegauge.spec.monitor import Monitor
from lakegauge.spec.monitor_files import DeclaredMonitor, InsightsMonitor

DEFAULT_QUIET = timedelta(minutes=1)
LONGEST_QUIET = timedelta(minutes=30)

# An entity's own name may hold slashes, as a file's does.
CatalogPath = Annotated[str, matching(r"[^/]+(/[^/]+(/.+)?)?", "give DATA_ASSET[/FOLDER[/ENTITY]].")]


class Pipeline(Model):
    """An OCI Data Integration task."""

    workspace: Ocid
    """The workspace's OCID."""
    task: str
    """The task's key."""
    application: str | None = None
    """The application's key, to count only the task's runs in that application."""


class After(Model):
    """What loads a dataset."""

    pipeline: Name | None = None
    """A pipeline whose task loads it."""
    cache: Name | None = None
    """The cache that fills it."""
    lake: Name | None = None
    """The lake that syncs it."""
    bucket: BucketName | None = None
    """An OCI bucket in which its files arrive."""
    prefix: str = ""
    """Only the bucket's objects whose names start with this."""
    marker: str | None = None
    """The file, such as _SUCCESS, whose arrival ends a load."""
    quiet: Duration | None = None
    """Without a marker, a load has ended when no object came for this long. One minute by default."""

    @model_validator(mode="after")
    def _one_trigger(self) -> Self:
        exactly_one(self, "pipeline", "cache", "lake", "bucket")
        at_most_one(self, "marker", "quiet")
        if not self.bucket and (self.prefix or self.marker or self.quiet):
            raise ValueError("prefix, marker and quiet go with a bucket.")
        if self.quiet and self.quiet > LONGEST_QUIET:
            raise ValueError("quiet is at most 30m. For slower loads, use a marker.")
        return self


def _recurring(cron: str) -> str:
    try:
        if len(cron.split()) == 5 and next(CronSim(cron, datetime.now(UTC)), None):
            return cron
    except CronSimError:
        pass
    raise ValueError("give five cron fields that name a real time, such as '0 6 * * 1-5'.")


class Due(Model):
    """The times by which a new load must have come."""

    cron: Annotated[str, AfterValidator(_recurring)]
    """Five cron fields, such as `0 6 * * 1-5`."""
    timezone: TimeZone = "UTC"
    """The zone of those times."""


def _without_nulls(properties: object) -> object:
    """A null turns off a default, for all properties or for one."""
    if isinstance(properties, dict):
        return {name: value for name, value in properties.items() if value is not None}
    return {} if properties is None else properties


class Dataset(Model):
    catalog: CatalogPath | None = None
    """Its object in Data Catalog: DATA_ASSET[/FOLDER[/ENTITY]]."""
    after: After | None = None
    """What says that a load has ended."""
    every: Duration | None = None
    """How often the function runs it, in place of `after`."""
    fresh_within: Duration | None = None
    """It is late when its last good load is older than this."""
    due: Due | None = None
    """The times by which a load must have come, in place of `fresh_within`."""
    warehouse: Name | None = None
    """Where a contract's table is. For an ML Insights config, it takes the place of `auth`."""
    monitor: DeclaredMonitor | None = None
    """A monitor. Or the file of a monitor, of a data contract or of an ML Insights config."""
    properties: Annotated[dict[str, str], BeforeValidator(_without_nulls)] = {}
    """Values for the spec's own catalog properties."""
    owner: Name | None = None
    """The team that is alerted. One that `owners` does not declare is alerted through `alerts`."""
    upstream: Many[Name] = ()
    """The datasets that this one is built from."""
    stored_as: Name | None = None
    """The dataset's first name, so that a renamed one keeps its record and history."""

    path_keys = ("monitor",)

    @property
    def feed(self) -> str | None:
        """What loads it, named as alerts name it: `pipeline load_dwh`, `cache orders` or `lake tpcds`."""
        named = ((kind, getattr(self.after, kind, None)) for kind in ("pipeline", "cache", "lake"))
        return next((f"{kind} {name}" for kind, name in named if name), None)

    @property
    def source_warehouse(self) -> str | None:
        source = self.monitor.source if isinstance(self.monitor, Monitor) else None
        return source.warehouse if source else self.warehouse

    @property
    def source_subject(self) -> str | None:
        return self.source_warehouse and f"warehouse {self.source_warehouse}"

    @cached_property
    def monitor_digest(self) -> str | None:
        """It changes with the monitor, so that a verdict can name the monitor that gave it."""
        if not self.monitor:
            return None
        declared = self.model_dump(mode="json", include={"monitor", "warehouse"}, exclude_defaults=True)
        return sha256(json.dumps(declared, sort_keys=True).encode()).hexdigest()[:16]

    def _reads(self, warehouse: str) -> bool:
        return isinstance(self.monitor, Monitor) and self.source_warehouse == warehouse

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        at_most_one(self, "after", "every")
        at_most_one(self, "fresh_within", "due")
        if self.every and not self.monitor:
            raise ValueError("every needs a monitor to run.")
        if isinstance(self.monitor, Monitor) and not self.monitor.source:
            raise ValueError("its monitor needs a source. For a contract, give a warehouse, or FILE#@SERVER.")
        reads_adw = isinstance(self.monitor, InsightsMonitor) and self.monitor.reads_adw
        if reads_adw and not self.warehouse:
            raise ValueError("give a warehouse, to take the place of the ML Insights config's auth.")
        if self.warehouse and not (reads_adw or self._reads(self.warehouse)):
            raise ValueError("warehouse goes with a contract, or an ML Insights config that reads ADW.")
        return self
