"""The two buckets: code, which the function only reads, and data, which outlives the stack."""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_oci as oci
from pulumi import Input, Output, Resource, ResourceOptions

from lakegauge.spec.wiring import PROFILES, REPORTS
from pulumi_lakegauge.component import Component, Tags


class Storage(Component):
    """A bucket for the function's code, and one for records, history and reports."""

    namespace: Output[str]
    code_bucket: Output[str]
    data_bucket: Output[str]

    def __init__(
        self,
        name: str,
        *,
        compartment_id: Input[str],
        data_bucket: Input[str] | None = None,
        key_id: Input[str] | None = None,
        protect: bool = True,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """`data_bucket` names an existing bucket, which is used as it is. `key_id` encrypts a new one."""
        super().__init__(name, opts)
        self.namespace = oci.objectstorage.get_namespace_output(
            compartment_id=compartment_id, opts=pulumi.InvokeOutputOptions(parent=self)
        ).namespace

        def bucket(label: str, retain: bool | None = None, **more: Any) -> Output[str]:
            made: Output[str] = oci.objectstorage.Bucket(
                f"{name}-{label}",
                compartment_id=compartment_id,
                namespace=self.namespace,
                name=self.cloud_name(label),
                access_type="NoPublicAccess",
                freeform_tags=tags,
                **more,
                opts=self.child_options(protect=protect or None, retain_on_delete=retain),
            ).name
            return made

        self.code_bucket = bucket("code")
        if data_bucket is None:
            data_bucket = bucket("data", retain=True, versioning="Enabled", kms_key_id=key_id)
        self.data_bucket = Output.from_input(data_bucket)
        self.register_outputs({"code_bucket": self.code_bucket, "data_bucket": self.data_bucket})

    def expire_after(self, days: int, grants: Sequence[Resource] = (), versions_days: int = 30) -> None:
        """Delete old reports, profiles and versions. `grants` are the policies that allow it."""
        reports_and_profiles = [f"{PROFILES}*", f"{REPORTS}*"]
        oci.objectstorage.ObjectLifecyclePolicy(
            f"{self.logical_name}-expiry",
            namespace=self.namespace,
            bucket=self.data_bucket,
            rules=[
                _deletion("expire-reports-and-profiles", "objects", days, reports_and_profiles),
                _deletion("expire-old-versions", "previous-object-versions", versions_days),
                # An old version may hold a column that has since been marked sensitive.
                _deletion(
                    "expire-old-reports-and-profiles", "previous-object-versions", 1, reports_and_profiles
                ),
            ],
            # A bucket has one lifecycle policy, so deleting the old one last would delete the new one.
            opts=self.child_options(depends_on=list(grants), delete_before_replace=True),
        )


def _deletion(name: str, target: str, days: int, patterns: list[str] | None = None) -> Any:
    only = oci.objectstorage.ObjectLifecyclePolicyRuleObjectNameFilterArgs(inclusion_patterns=patterns)
    return oci.objectstorage.ObjectLifecyclePolicyRuleArgs(
        name=name,
        action="DELETE",
        target=target,
        is_enabled=True,
        time_amount=str(days),
        time_unit="DAYS",
        object_name_filter=only if patterns else None,
    )
