"""Rows, delay and verdict go to OCI Monitoring."""

from collections.abc import Iterator, Sequence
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

    def post(self, values: Sequence[Reading]) -> None:
        from oci.monitoring import models
        from oci.regions import endpoint_for

        # The client's own endpoint only answers queries.
        ingestion = endpoint_for(
            "monitoring",
            self.region,
            service_endpoint_template="https://telemetry-ingestion.{region}.{secondLevelDomain}",
        )
        client = self.clients.get("monitoring.MonitoringClient", ingestion)
        streams = [
            models.MetricDataDetails(
                namespace=METRIC_NAMESPACE,
                compartment_id=self.compartment,
                name=metric,
                dimensions={DEPLOYMENT_DIMENSION: self.deployment}
                | ({"dataset": dataset} if dataset else {}),
                datapoints=[models.Datapoint(timestamp=datetime.now(UTC), value=float(value))],
            )
            for metric, value, dataset in values
        ]
        for first in range(0, len(streams), _STREAMS_PER_CALL):
            batch = models.PostMetricDataDetails(metric_data=streams[first : first + _STREAMS_PER_CALL])
            answer = call(
                partial(client.post_metric_data, batch), to="post metrics", grant="use metrics"
            ).data
            if answer.failed_metrics_count:
                raise CloudError(f"Monitoring rejected metrics: {answer.failed_metrics[0].message}")
