"""Posting metrics to OCI Monitoring."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

from lakegauge.cloud.clients import Clients, call
from lakegauge.cloud.errors import CloudError

_STREAMS_PER_CALL = 50
# The client's own endpoint only answers queries.
_INGESTION = "https://telemetry-ingestion.{region}.{secondLevelDomain}"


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
        answer = call(client.post_metric_data, batch, to="post metrics", grant="use metrics").data
        if answer.failed_metrics_count:
            raise CloudError(f"Monitoring rejected metrics: {answer.failed_metrics[0].message}")
