"""What calls the function: an Events rule per kind of event, the hourly sweep, and the deployment itself."""

from collections.abc import Sequence
from typing import Any

import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions

from lakegauge.spec.wiring import SWEEP_REQUEST
from pulumi_lakegauge.component import Component, Tags
from pulumi_lakegauge.routes import Route


class Triggers(Component):
    """An Events rule for each route, and the schedule of the hourly sweep."""

    schedule_id: Output[str]

    def __init__(
        self,
        name: str,
        *,
        compartment_id: Input[str],
        function_id: Input[str],
        routes: Sequence[Route],
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, opts)
        cloud_name = self.cloud_name()
        call = oci.events.RuleActionsActionArgs(action_type="FAAS", is_enabled=True, function_id=function_id)
        for route in routes:
            oci.events.Rule(
                f"{name}-{route.name}",
                compartment_id=route.compartment,
                display_name=Output.format("{}-{}", cloud_name, route.name),
                description=route.description,
                is_enabled=True,
                condition=route.condition,
                actions=oci.events.RuleActionsArgs(action=[call]),
                freeform_tags=tags,
                opts=self.child_options(),
            )
        body = oci.resourcescheduler.ScheduleResourceParameterArgs(parameter_type="BODY", value=SWEEP_REQUEST)
        self.schedule_id = oci.resourcescheduler.Schedule(
            f"{name}-sweep",
            compartment_id=compartment_id,
            display_name=Output.format("{}-sweep", cloud_name),
            description="Runs what is due, and marks what is late.",
            action="START_RESOURCE",
            recurrence_type="CRON",
            recurrence_details="0 * * * *",  # OCI schedules nothing more often
            resources=[oci.resourcescheduler.ScheduleResourceArgs(id=function_id, parameters=[body])],
            freeform_tags=tags,
            opts=self.child_options(),
        ).id
        self._function_id = function_id
        self.register_outputs({"schedule_id": self.schedule_id})

    def start(self, label: str, body: str, *, again_when: Input[Any]) -> None:
        """Call the function without waiting for its work: now, and whenever `again_when` changes."""
        oci.functions.InvokeFunction(
            f"{self.logical_name}-start-{label}",
            function_id=self._function_id,
            fn_invoke_type="detached",
            invoke_function_body=body,
            opts=self.child_options(replacement_trigger=again_when),
        )
