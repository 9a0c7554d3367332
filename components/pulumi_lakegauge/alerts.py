"""The topic that is told of changes in status, and the alarms that watch lakegauge itself."""

from collections.abc import Sequence

import pulumi
import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions

from lakegauge.spec.wiring import DEPLOYMENT_DIMENSION, ERROR_METRIC, METRIC_NAMESPACE, SWEEP_METRIC
from pulumi_lakegauge.component import Component, Tags, digest

_OF_DEPLOYMENT = "{{" + DEPLOYMENT_DIMENSION + ' = "{deployment}"}}'

# By label: the metric's namespace, the query and the message.
_ALARMS = {
    "errors": (
        METRIC_NAMESPACE,
        f"{ERROR_METRIC}[5m]{_OF_DEPLOYMENT}.grouping().sum() > 0",
        "The function failed. Its log has one line per outcome.",
    ),
    # OCI counts every 502 that the function answers as FunctionInvokeExecutionFailed, a closed gate's too.
    # Its 429 and 503 mean only that it is scaling up.
    "platform": (
        "oci_faas",
        'FunctionResponseCount[5m]{{resourceId = "{function_id}", responseType = "Error", '
        'ErrorCode =~ "502|504", ErrorMessage != "FunctionInvokeExecutionFailed"}}.grouping().sum() > 0',
        "The function timed out, was killed or could not start. See its log, its memory and its subnet.",
    ),
    # An alarm on absence stops firing after its detection period, and three days is the longest.
    "silence": (
        METRIC_NAMESPACE,
        f"{SWEEP_METRIC}[2h]{_OF_DEPLOYMENT}.groupBy({DEPLOYMENT_DIMENSION}).absent(3d)",
        "No sweep has ended for two hours, so the catalog may be stale.",
    ),
}


class Alerts(Component):
    """A Notifications topic with e-mail subscriptions. `watch` adds the alarms."""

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
                opts=self.child_options(),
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
                opts=self.child_options(),
            )
        self.register_outputs({"topic_id": self.topic_id})

    def watch(self, *, compartment_id: Input[str], function_id: Input[str], deployment: Input[str]) -> None:
        """Add alarms on the function in that compartment. `deployment` is the name in its metrics."""
        for label, (namespace, query, body) in _ALARMS.items():
            oci.monitoring.Alarm(
                f"{self.logical_name}-{label}",
                compartment_id=self._compartment,
                display_name=Output.format("{}-{}", self._cloud_name, label),
                metric_compartment_id=compartment_id,
                namespace=namespace,
                query=Output.format(query, function_id=function_id, deployment=deployment),
                severity="CRITICAL",
                body=body,
                message_format="ONS_OPTIMIZED",
                destinations=[self.topic_id],
                is_enabled=True,
                freeform_tags=self._tags,
                opts=self.child_options(),
            )
