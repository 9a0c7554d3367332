"""What the jobs of one command, or of one call of the function, share."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, partial
from typing import Self

from lakegauge.cloud.buckets import Bucket
from lakegauge.cloud.catalog import Catalog
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.deployment import Deployment
from lakegauge.errors import SourceError
from lakegauge.jobs.logins import LoginGuard
from lakegauge.log import Failures
from lakegauge.publish import Publisher
from lakegauge.publish.alerts import AlertPublisher
from lakegauge.publish.catalog import CatalogPublisher
from lakegauge.publish.channels import Channel, channels_of
from lakegauge.publish.health import HealthPublisher
from lakegauge.publish.metrics import MetricsPublisher, Monitoring
from lakegauge.publish.openlineage import LineagePublisher, configured
from lakegauge.spec import Dataset
from lakegauge.store import Store
from lakegauge.store.archive import Archive
from lakegauge.store.folder import Folder
from lakegauge.store.history_key import history_key
from lakegauge.store.records import Clock, Records
from lakegauge.warehouses import Warehouses

LOCAL_FOLDER = ".lakegauge"

Detach = Callable[[Mapping[str, object]], None]
"""Starts another call of the function, with this request."""
Progress = Callable[[str], None]


def wall_clock() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True)
class Services:
    """What a deployment writes to. A warm function keeps these between calls."""

    deployment: Deployment
    clients: Clients
    store: Store
    routes: Mapping[str, Mapping[str, Channel]]
    catalog: Catalog | None = None
    monitoring: Monitoring | None = None

    @classmethod
    def of(cls, deployment: Deployment) -> Self:
        """A spec that stands alone touches no cloud, and keeps everything in a folder beside it."""
        manifest, oci = deployment.manifest, deployment.spec.oci
        clients = Clients(region=manifest.region if manifest else None)
        routes = channels_of(deployment, clients)
        if not manifest or not oci:
            return cls(deployment, clients, Folder(deployment.folder / LOCAL_FOLDER), routes)
        return cls(
            deployment,
            clients,
            Bucket(clients, manifest.namespace, manifest.data_bucket),
            routes,
            Catalog(clients, oci.catalog, oci.catalog_namespace),
            Monitoring(clients, manifest.region, oci.compartment, manifest.name),
        )

    @property
    def channels(self) -> dict[str, Channel]:
        return {name: channel for route in self.routes.values() for name, channel in route.items()}


class Loop:
    def __init__(self, services: Services, now: Clock, progress: Progress, detach: Detach | None) -> None:
        """Without `detach`, work is done at once, in this process."""
        self.services, self.now, self.progress, self.detach = services, now, progress, detach
        self.spec, self.failures = services.deployment.spec, Failures()
        self.records = Records(services.store, self.spec, now, services.routes)
        self.logins = LoginGuard(self.records)
        self.warehouses = Warehouses(self.spec.warehouses, services.deployment.secrets, self.logins)
        self._history_key = cache(partial(history_key, services.deployment.secrets, services.store))
        self.is_unreachable = cache(self._is_unreachable)

        # Alerts come first, so that a catalog that is down delays none.
        shared, config = (self.records, self.failures), configured(self.spec)
        secrets = services.deployment.secrets
        self.lineage = (
            LineagePublisher(config, self.spec, services.store, secrets, self.failures) if config else None
        )
        self.publishers: list[Publisher] = [
            *(AlertPublisher(name, channel, *shared) for name, channel in services.channels.items()),
            *([MetricsPublisher(services.monitoring, *shared)] if services.monitoring else []),
            HealthPublisher(services.store, self.records, services.deployment.name),
            *([CatalogPublisher(services.catalog, *shared)] if services.catalog else []),
            *([self.lineage] if self.lineage else []),
        ]

    def dataset(self, name: str) -> Dataset:
        return self.spec.datasets[self.records.dataset(name).subject]

    def archive(self, name: str) -> Archive:
        return Archive(self.services.store, self.dataset(name).stored_as or name, self._history_key)

    def publish(self, datasets: Collection[str] = ()) -> None:
        for publisher in self.publishers:
            with self.failures.isolated("publish"):
                publisher.publish(datasets)

    def announce(self, dataset: str) -> None:
        """Publish a change of this dataset's status, and let what loads it or holds it alert on that."""
        self.review([self.dataset(dataset).feed, self.dataset(dataset).source_subject])
        self.publish([dataset])

    def review(self, subjects: Iterable[str | None]) -> None:
        """Let these pipelines, caches, lakes and warehouses alert on what happened to their datasets."""
        for subject in dict.fromkeys(filter(None, subjects)) if self.services.routes else ():
            with self.failures.isolated("record", subject):
                self.records.review(subject)

    def _is_unreachable(self, warehouse: str) -> bool:
        try:
            with self.warehouses[warehouse].connect(read_only=True):
                return False
        except SourceError:
            return True
