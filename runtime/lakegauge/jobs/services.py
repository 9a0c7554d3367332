"""What a deployment's loop writes to. A warm function keeps these between calls."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lakegauge.cloud.buckets import Bucket
from lakegauge.cloud.catalog import Catalog
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.deployment import Deployment
from lakegauge.publish.alerts import Topic
from lakegauge.publish.metrics import Monitoring
from lakegauge.store import Store
from lakegauge.store.folder import Folder

LOCAL_FOLDER = ".lakegauge"


@dataclass(frozen=True)
class Services:
    deployment: Deployment
    store: Store
    catalog: Catalog | None = None
    topic: Topic | None = None
    monitoring: Monitoring | None = None

    @classmethod
    def of(cls, deployment: Deployment) -> Self:
        """A spec that stands alone touches no cloud, and keeps everything in a folder beside it."""
        manifest, oci = deployment.manifest, deployment.spec.oci
        if not manifest or not oci:
            return cls(deployment, Folder(Path(deployment.location).parent / LOCAL_FOLDER))
        clients = Clients(region=manifest.region)
        return cls(
            deployment,
            Bucket(clients, manifest.namespace, manifest.data_bucket),
            Catalog(clients, oci.catalog, oci.catalog_namespace),
            Topic(clients, manifest.topic, manifest.topic_endpoint, manifest.name)
            if manifest.topic
            else None,
            Monitoring(clients, manifest.region, oci.compartment, manifest.name),
        )
