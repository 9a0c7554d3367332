"""The topic that hears of changes in status, and the alarms that watch lakegauge itself."""

from collections.abc import Sequence

import pulumi
import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions

from lakegauge.spec.wiring import DEPLOYMENT_DIMENSION, METRIC_NAMESPACE, SWEEP_METRIC
from pulumi_lakegauge.component import Component, Tags, digest


class Alerts(Component):
    topic_id: Output[str]
    topic_endpoint: Output[str]

    def __init__(
        self,
        name: str,
        *,
        compartment_id: Input[str],
        emails: Sequence[str] = (),
        topic_id: Input[str] | None = None,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """Without `topic_id`, it makes a topic."""
        super().__init__(name, opts)
        self._compartment, self._tags = compartment_id, tags
        self._cloud_name = self.cloud_name()
        if topic_id is None:
            topic = oci.ons.NotificationTopic(
                name,
                compartment_id=compartment_id,
                name=self._cloud_name,
                description="A dataset's status worsened or recovered, or lakegauge itself is failing.",
                freeform_tags=tags,
                opts=self.child(),
            )
            self.topic_id = topic.id
        else:
            topic = oci.ons.get_notification_topic_output(
                topic_id=topic_id, opts=pulumi.InvokeOutputOptions(parent=self)
            )
            self.topic_id = Output.from_input(topic_id)
        self.topic_endpoint = topic.api_endpoint
        for key, email in {email.lower(): email for email in emails}.items():
            oci.ons.Subscription(
                f"{name}-{digest(key)}",
                compartment_id=compartment_id,
                topic_id=self.topic_id,
                protocol="EMAIL",
                endpoint=email,
                freeform_tags=tags,
                opts=self.child(),
            )
        self.register_outputs({"topic_id": self.topic_id})

    def watch(self, *, compartment_id: Input[str], function_id: Input[str], deployment: Input[str]) -> None:
        """Tell the topic when the function in that compartment fails, and when its sweep falls silent."""
        errors = Output.format(
            'FunctionResponseCount[5m]{{resourceId = "{}", responseType = "Error"}}.grouping().sum() > 0',
            function_id,
        )
        # An absence stops firing after its detection period, and three days is the longest.
        silence = Output.format(
            '{0}[2h]{{{1} = "{2}"}}.groupBy({1}).absent(3d)', SWEEP_METRIC, DEPLOYMENT_DIMENSION, deployment
        )
        for label, namespace, query, body in [
            ("errors", "oci_faas", errors, "The function failed. Its log has one line per outcome."),
            (
                "silence",
                METRIC_NAMESPACE,
                silence,
                "No sweep has ended for two hours, so the catalog may be stale.",
            ),
        ]:
            oci.monitoring.Alarm(
                f"{self._logical_name}-{label}",
                compartment_id=self._compartment,
                display_name=Output.format("{}-{}", self._cloud_name, label),
                metric_compartment_id=compartment_id,
                namespace=namespace,
                query=query,
                severity="CRITICAL",
                body=body,
                message_format="ONS_OPTIMIZED",
                destinations=[self.topic_id],
                is_enabled=True,
                freeform_tags=self._tags,
                opts=self.child(),
            )
