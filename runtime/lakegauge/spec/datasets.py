"""Datasets: what is labelled in the catalog, and what says that it was loaded."""

from typing import Annotated, Self

from pydantic import model_validator

from lakegauge.spec.base import Duration, Model, Name, Ocid, TimeZone, at_most_one, exactly_one, matching
from lakegauge.spec.monitor_files import DeclaredMonitor

CatalogPath = Annotated[str, matching(r"[^/]+(/[^/]+){0,2}", "give DATA_ASSET[/FOLDER[/ENTITY]].")]


class Pipeline(Model):
    """An OCI Data Integration task."""

    workspace: Ocid
    task: str
    application: str | None = None


class After(Model):
    pipeline: Name | None = None
    cache: Name | None = None
    lake: Name | None = None
    bucket: str | None = None

    @model_validator(mode="after")
    def _one_trigger(self) -> Self:
        exactly_one(self, "pipeline", "cache", "lake", "bucket")
        return self


class Due(Model):
    cron: str
    timezone: TimeZone = "UTC"


class Dataset(Model):
    catalog: CatalogPath | None = None
    after: After | None = None
    every: Duration | None = None
    fresh_within: Duration | None = None
    due: Due | None = None
    monitor: DeclaredMonitor | None = None
    warehouse: Name | None = None
    """Takes the place of `auth` in an ML Insights config."""

    @model_validator(mode="after")
    def _no_rivals(self) -> Self:
        at_most_one(self, "after", "every")
        at_most_one(self, "fresh_within", "due")
        return self
