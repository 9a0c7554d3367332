from datetime import UTC, datetime, timedelta

from oci.monitoring import MonitoringClient, models
from oci.ons import NotificationDataPlaneClient
from oci.ons.models import MessageDetails

from lakegauge_sandbox.oci.notifications import Message
from lakegauge_sandbox.oci.tenancy import COMPARTMENT
from tests.sandbox.oci.helpers import HERE, refused


def batch(*ages, namespace="lakegauge"):
    return models.PostMetricDataDetails(
        metric_data=[
            models.MetricDataDetails(
                compartment_id=COMPARTMENT,
                namespace=namespace,
                name="Rows",
                dimensions={"dataset": "flights"},
                datapoints=[models.Datapoint(timestamp=datetime.now(UTC) - timedelta(hours=age), value=age)],
            )
            for age in ages
        ]
    )


def test_a_batch_of_metrics_succeeds_though_a_stale_one_is_rejected(oci, client_with):
    client = client_with(MonitoringClient, f"use metrics {HERE} where target.metrics.namespace='lakegauge'")

    assert client.post_metric_data(batch(1, 3)).data.failed_metrics_count == 1
    with refused(404, "NotAuthorizedOrNotFound"):
        client.post_metric_data(batch(0, namespace="other"))

    assert [metric.datapoints[0].value for metric in oci.monitoring.metrics] == [1]


def test_a_topic_keeps_the_messages_that_fit(oci):
    topic = oci.notifications.add_topic("alerts")
    client = oci.client(NotificationDataPlaneClient)

    client.publish_message(topic, MessageDetails(title="flights", body="Failed"))
    with refused(400, "InvalidParameter"):
        client.publish_message(topic, MessageDetails(title="flights", body="x" * 70_000))

    assert oci.notifications.messages == [Message(topic, "flights", "Failed")]
