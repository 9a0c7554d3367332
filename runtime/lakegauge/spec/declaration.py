"""The whole declaration, and the references between its parts."""

from functools import cached_property
from typing import Any, Literal, Self

from pydantic import ValidationInfo, model_validator

from lakegauge.errors import did_you_mean
from lakegauge.spec.base import Model, Name, folded, is_deployed
from lakegauge.spec.caches import Cache
from lakegauge.spec.clouds import AlertRecipients, Aws, Oci
from lakegauge.spec.datasets import Dataset, Pipeline
from lakegauge.spec.lakes import Lakes
from lakegauge.spec.lineage import Lineage
from lakegauge.spec.monitor import Monitor
from lakegauge.spec.openlineage import OpenLineage
from lakegauge.spec.owners import Owner
from lakegauge.spec.places import InnerError, Step
from lakegauge.spec.properties import STANDARD_PROPERTIES, OwnProperty, Property, PropertyName
from lakegauge.spec.warehouses import Warehouse


class Engine(Model):
    dask: str
    """The address of a Dask scheduler."""


class Spec(Model):
    oci: Oci | None = None
    """Where a stack deploys."""
    aws: Aws | None = None
    """Where a stack stages its caches."""
    pipelines: dict[Name, Pipeline] = {}
    """Data Integration tasks that load datasets."""
    warehouses: dict[Name, Warehouse] = {}
    """Databases. The `kind` of each decides its other keys."""
    datasets: dict[Name, Dataset] = {}
    """What is checked and labelled."""
    caches: dict[Name, Cache] = {}
    """Tables that are filled from another warehouse."""
    lakes: Lakes = {}
    """Glue tables that ADW can query."""
    engine: Literal["native", "warehouse"] | Engine | None = None
    """Where data is measured: `native`, `warehouse` or on Dask. By default it is chosen for each load."""
    alerts: AlertRecipients | None = None
    """Who hears of a dataset that has no owner, and of lakegauge's own faults."""
    openlineage: OpenLineage | None = None
    """A server that is sent each verdict."""
    owners: dict[Name, Owner] = {}
    """Teams, and how each is alerted."""
    properties: dict[PropertyName, OwnProperty] = {}
    """Catalog properties of your own."""

    @property
    def catalog_properties(self) -> dict[str, Property]:
        """The standard six and the spec's own, by name."""
        own = [Property(name, given.description, given.values) for name, given in self.properties.items()]
        return {each.name: each for each in (*STANDARD_PROPERTIES, *own)}

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.datasets)

    def glue_table(self, dataset: Dataset) -> str | None:
        """`database.table`, for a dataset that follows a lake and names its table as Glue does."""
        source = dataset.monitor.source if isinstance(dataset.monitor, Monitor) else None
        if not (dataset.after and dataset.after.lake and source and source.table):
            return None
        database, dot, _ = source.table.lower().partition(".")
        return source.table.lower() if dot and database in self.lakes[dataset.after.lake].tables else None

    def _part(self, section: str, name: str | None, *steps: Step) -> Any:
        """What the key at `steps` names, if it is given."""
        declared = getattr(self, section)
        if name is not None and name not in declared:
            raise InnerError(f"{name!r} is not among the {section}.{did_you_mean(name, declared)}", *steps)
        return declared.get(name)

    def _check_monitor(self, monitor: object, *steps: Step) -> None:
        if not isinstance(monitor, Monitor):
            return
        if monitor.source:
            self._part("warehouses", monitor.source.warehouse, *steps, "source", "warehouse")
        for position, entry in enumerate(monitor.checks):
            for other in filter(None, (entry.references, entry.reconcile)):
                at = *steps, "checks", position
                self._part("warehouses", other.source.warehouse if other.source else None, *at)
                if (dataset := self._part("datasets", other.dataset, *at)) and not dataset.monitor:
                    raise InnerError(f"{other.dataset} has no monitor, and so no source.", *at)

    @model_validator(mode="after")
    def _datasets_fit(self) -> Self:
        properties = self.catalog_properties
        for name, dataset in self.datasets.items():
            at = "datasets", name
            warehouse = self._part("warehouses", dataset.warehouse, *at, "warehouse")
            if warehouse and warehouse.kind != "adw" and not isinstance(dataset.monitor, Monitor):
                raise InnerError("an ML Insights config needs one of kind adw.", *at, "warehouse")
            for parent in dataset.upstream:
                self._part("datasets", parent, *at, "upstream")
            # An owner need not be declared, but one that is spelled almost like another is a slip.
            if dataset.owner and did_you_mean(dataset.owner, self.owners, cutoff=0.8):
                self._part("owners", dataset.owner, *at, "owner")
            for key, value in dataset.properties.items():
                self._part("properties", key, *at, "properties", key)
                if objection := properties[key].objection_to(value):
                    raise InnerError(objection, *at, "properties", key)
            for key in ("pipeline", "cache", "lake"):
                self._part(f"{key}s", getattr(dataset.after, key, None), *at, "after", key)
            self._check_monitor(dataset.monitor, *at, "monitor")
        Lineage(self.datasets)  # It refuses a circle.
        return self

    @model_validator(mode="after")
    def _warehouses_fit_their_use(self) -> Self:
        for name, cache in self.caches.items():
            for key, named in cache.warehouses.items():
                if not (warehouse := self._part("warehouses", named, "caches", name, key)).bulk_loader:
                    raise InnerError(
                        f"kind {warehouse.kind} is for monitors, not caches.", "caches", name, key
                    )
            self._check_monitor(cache.audit, "caches", name, "audit")
        for name, lake in self.lakes.items():
            for key, named_adw in {"warehouse": lake.warehouse, "grant_as": lake.grant_as}.items():
                if named_adw and self._part("warehouses", named_adw, "lakes", name, key).kind != "adw":
                    raise InnerError("only a warehouse of kind adw can sync with Glue.", "lakes", name, key)
        for name in self.openlineage.warehouses if self.openlineage else ():
            self._part("warehouses", name, "openlineage", "warehouses", name)
        return self

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        """Secrets and stored objects are found by name, in places that ignore case or turn '-' into '_'."""
        for sections in (("warehouses", "lakes"), ("owners",), ("datasets",), ("caches",)):
            seen: dict[str, str] = {}
            for section in sections:
                for name in getattr(self, section):
                    path = f"{section}.{name}"
                    if (twin := seen.setdefault(folded(name), path)) != path:
                        raise InnerError(f"this name is too like {twin}. Rename one of them.", section, name)
        taken = {standard.name.lower() for standard in STANDARD_PROPERTIES}
        for name in self.properties:
            if name.lower() in taken:
                raise InnerError("there is a property of this name already.", "properties", name)
            taken.add(name.lower())
        return self

    @model_validator(mode="after")
    def _aws_names_only_the_caches_key(self, info: ValidationInfo) -> Self:
        """A warehouse or lake of that name would share its secrets, and so be sent lakegauge's own key."""
        if self.caches and not is_deployed(info):
            for section in ("warehouses", "lakes"):
                if name := next((name for name in getattr(self, section) if name.lower() == "aws"), None):
                    raise InnerError("the secrets of aws are lakegauge's own key. Rename it.", section, name)
        return self

    @model_validator(mode="after")
    def _datasets_share_nothing(self) -> Self:
        owners: dict[tuple[str, str], str] = {}
        for name, dataset in self.datasets.items():
            for key, place in {"catalog": dataset.catalog, "stored_as": dataset.stored_as or name}.items():
                if place and (twin := owners.setdefault((key, place.lower()), name)) != name:
                    raise InnerError(f"{place!r} already belongs to datasets.{twin}.", "datasets", name, key)
        return self
