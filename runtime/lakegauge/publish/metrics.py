"""Rows, delay and verdict go to OCI Monitoring."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from lakegauge.checks.verdict import gravity
from lakegauge.cloud.clients import Clients, call
from lakegauge.cloud.errors import CloudError
from lakegauge.spec.wiring import DEPLOYMENT_DIMENSION, METRIC_NAMESPACE
from lakegauge.status.record import Record

_STREAMS_PER_CALL = 50
# The client's own endpoint only answers queries.
_INGESTION = "https://telemetry-ingestion.{region}.{secondLevelDomain}"


class Reading(NamedTuple):
    metric: str
    value: float
    dataset: str | None = None


def readings(dataset: str, record: Record, now: datetime) -> Iterator[Reading]:
    if record.refreshed_at:
        yield Reading("DelaySeconds", max(0, (now - record.refreshed_at).total_seconds()), dataset)
    if record.result:
        yield Reading("Verdict", gravity(record.result.status), dataset)
    if record.result and record.result.rows is not None:
        yield Reading("Rows", record.result.rows, dataset)


@dataclass(frozen=True)
class Monitoring:
    clients: Clients
    region: str
    compartment: str
    deployment: str

    def post(self, values: Iterable[Reading]) -> None:
        ours = {DEPLOYMENT_DIMENSION: self.deployment}
        streams = [(metric, value, ours | {"dataset": of} if of else ours) for metric, value, of in values]
        post_streams(self.clients, self.region, self.compartment, METRIC_NAMESPACE, streams)


def post_streams(
    clients: Clients,
    region: str,
    compartment: str,
    namespace: str,
    streams: Iterable[tuple[str, float, Mapping[str, str]]],
) -> None:
    """Each stream is a metric's name, its value now, and its dimensions."""
    from oci.monitoring import models
    from oci.regions import endpoint_for

    ingestion = endpoint_for("monitoring", region, service_endpoint_template=_INGESTION)
    client = clients.get("monitoring.MonitoringClient", ingestion)
    data = [
        models.MetricDataDetails(
            namespace=namespace,
            compartment_id=compartment,
            name=metric,
            dimensions=dict(dimensions),
            datapoints=[models.Datapoint(timestamp=datetime.now(UTC), value=float(value))],
        )
        for metric, value, dimensions in streams
    ]
    for first in range(0, len(data), _STREAMS_PER_CALL):
        batch = models.PostMetricDataDetails(metric_data=data[first : first + _STREAMS_PER_CALL])
        answer = call(partial(client.post_metric_data, batch), to="post metrics", grant="use metrics").data
        if answer.failed_metrics_count:
            raise CloudError(f"Monitoring rejected metrics: {answer.failed_metrics[0].message}")
