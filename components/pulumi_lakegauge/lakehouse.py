"""The component that deploys a whole spec."""

import json
from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi import Input, Output, Resource, ResourceOptions

from lakegauge.spec import Spec
from lakegauge.spec.clouds import AlertRecipients
from lakegauge.spec.manifest import Manifest
from lakegauge.spec.wiring import PROFILES, REPORTS, SWEEP_REQUEST
from pulumi_lakegauge import grants
from pulumi_lakegauge.access import Access
from pulumi_lakegauge.alerts import Alerts
from pulumi_lakegauge.changes import SpecChanges
from pulumi_lakegauge.component import Component, digest, name_pattern, plain_errors
from pulumi_lakegauge.function import Function
from pulumi_lakegauge.inputs import check_inputs
from pulumi_lakegauge.properties import CatalogLabels, CatalogProperties
from pulumi_lakegauge.routes import event_routes
from pulumi_lakegauge.secret_rules import GivenSecrets
from pulumi_lakegauge.secret_values import gather_secrets
from pulumi_lakegauge.settings import Settings
from pulumi_lakegauge.staging import StagingBucket
from pulumi_lakegauge.storage import Storage
from pulumi_lakegauge.triggers import Triggers
from pulumi_lakegauge.vault import VaultSecrets

_EXISTING_BUCKET_WARNING = (
    "lakegauge:keep_days does not apply to {bucket}, because the stack leaves the lifecycle rules of an "
    "existing bucket alone. To expire old reports and profiles, give it a rule that deletes "
    f"{PROFILES}* and {REPORTS}* after {{days}} days. If it keeps versions, also expire the old ones."
)


class Lakehouse(Component):
    """Everything that keeps a spec's datasets loaded, measured and labelled.

    The resources depend on each other in a fixed order. On `up`, nothing calls the function before it has
    its grants. On `destroy`, its callers and grants go first, so that it cannot undo the labels' reset.
    """

    outputs: dict[str, Input[Any]]
    """What a stack should export."""

    def __init__(
        self,
        name: str,
        *,
        spec: Spec,
        secrets: GivenSecrets | None = None,
        settings: Settings | None = None,
        region: str | None = None,
        home_provider: pulumi.ProviderResource | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """`secrets` are by owner and key. `region` is the stack's `oci:region` by default.

        A program that passes explicit providers should also pass `home_provider`, which writes IAM.
        """
        self._settings = settings or Settings()
        with plain_errors():
            region = region or pulumi.Config("oci").get("region")
            self._inputs = check_inputs(spec, secrets or {}, region, self._settings)
        super().__init__(name, opts)
        spec, oci, self._tags = self._inputs.spec, self._inputs.oci, self._settings.all_tags

        self.staging = self._staging()  # comes first, since it can still refuse the spec
        SpecChanges(f"{name}-spec", spec, self.child_options())
        # Stacks in different backends can share a name, so the deployment has a unique one of its own.
        self._deployment = self.cloud_name()
        self.properties = CatalogProperties(
            f"{name}-properties",
            catalog_id=oci.catalog,
            namespace=oci.catalog_namespace,
            properties=spec.catalog_properties.values(),
            owner=self._deployment,
            opts=self.child_options(),
        )
        self.access = Access(
            f"{name}-access",
            tenancy_id=oci.tenancy,
            home_region=oci.home_region,
            home_provider=home_provider,
            export=self._settings.iam == "export",
            tags=self._tags,
            opts=self.child_options(),
        )
        self.storage, service_grants = self._storage()
        self.vault = self._vault()
        recipients = spec.alerts or AlertRecipients()
        self.alerts = Alerts(
            f"{name}-alerts",
            compartment_id=oci.compartment_of("alerts"),
            emails=recipients.email,
            topic_id=recipients.topic,
            tags=self._tags,
            opts=self.child_options(),
        )
        self.owner_alerts = {
            owner: Alerts(
                f"{name}-alerts-{owner}",
                compartment_id=oci.compartment_of("alerts"),
                emails=team.email,
                tags=self._tags,
                opts=self.child_options(),
            )
            for owner, team in spec.owners.items()
            if team.email
        }
        self.function = self._function(after=[self.properties, *service_grants])
        self._connect_callers(after=self._grant_function())

        self.outputs = {
            "spec_url": self.function.spec_url,
            "function_id": self.function.function_id,
            "invoke_url": self.function.invoke_url,
            "rest_body": json.dumps({"dataset": next(iter(spec.datasets), "NAME"), "outcome": "success"}),
            "data_bucket": self.storage.data_bucket,
            "topic_id": self.alerts.topic_id,
            "log_id": self.function.log_id,
            "iam": {"dynamic_groups": self.access.groups, "statements": self.access.statements},
        }
        if self.staging:
            self.outputs["staging_steps"] = self.staging.admin_steps
        self.register_outputs({"spec_url": self.function.spec_url})

    def _staging(self) -> StagingBucket | None:
        spec = self._inputs.spec
        if not (spec.caches and spec.aws):
            return None
        return StagingBucket(
            f"{self.logical_name}-caches",
            spec=spec,
            region=spec.aws.region,
            have_keys=self._inputs.owners_with_aws_key,
            iam_options=self._settings.aws_iam_options,
            protect=self._settings.protect,
            tags=self._tags,
            opts=self.child_options(),
        )

    def _storage(self) -> tuple[Storage, list[Resource]]:
        oci = self._inputs.oci
        storage = Storage(
            f"{self.logical_name}-storage",
            compartment_id=oci.compartment_of("storage"),
            data_bucket=oci.data_bucket,
            key_id=self._settings.bucket_key,
            protect=self._settings.protect,
            tags=self._tags,
            opts=self.child_options(depends_on=self._grant_bucket_key()),
        )
        buckets = [storage.code_bucket, storage.data_bucket]
        # An administrator adds exported statements before the buckets have their suffixes.
        if self._settings.iam == "export":
            buckets = [bucket.apply(name_pattern) for bucket in buckets]
        policies = self.access.allow("services", grants.service_grants(oci, self._inputs.region, *buckets))
        if self._settings.iam == "export":
            advice = "Before the first update, an administrator must add these statements:"
            Output.all(advice, *self.access.statements).apply(
                lambda lines: pulumi.log.info("\n".join(lines), self)
            )
        if oci.data_bucket:
            pulumi.log.warn(
                _EXISTING_BUCKET_WARNING.format(bucket=oci.data_bucket, days=self._settings.keep_days), self
            )
        else:
            storage.expire_after(self._settings.keep_days, policies, self._settings.keep_versions_days)
        return storage, policies

    def _grant_bucket_key(self) -> list[Resource]:
        """Each key has a policy that is never deleted: the objects that the key encrypted still need it."""
        if not (key := self._settings.bucket_key):
            return []
        to_use_key = grants.key_grants(self._inputs.oci, self._inputs.region, key)
        return self.access.allow(f"key-{digest(key)}", to_use_key, retain=True)

    def _vault(self) -> VaultSecrets:
        values = gather_secrets(
            self.logical_name, self._inputs, self.staging, self._settings, self.child_options()
        )
        return VaultSecrets(
            f"{self.logical_name}-secrets",
            compartment_id=self._inputs.oci.compartment_of("vault"),
            values=values,
            vault_id=self._inputs.oci.vault,
            key_id=self._inputs.oci.key,
            protect=self._settings.protect,
            tags=self._tags,
            opts=self.child_options(),
        )

    def _function(self, after: Sequence[Resource]) -> Function:
        oci, deployment = self._inputs.oci, self._deployment
        manifest = Output.all(
            name=deployment,
            spec=self.staging.spec if self.staging else self._inputs.spec,
            region=self._inputs.region,
            namespace=self.storage.namespace,
            data_bucket=self.storage.data_bucket,
            vault=self.vault.vault_id,
            secrets=self.vault.names,
            topic=self.alerts.topic_id,
            topic_endpoint=self.alerts.topic_endpoint,
            owner_topics={
                owner: {"id": alerts.topic_id, "endpoint": alerts.topic_endpoint}
                for owner, alerts in self.owner_alerts.items()
            },
        ).apply(lambda parts: Manifest.model_construct(**parts).to_json())
        function = Function(
            f"{self.logical_name}-function",
            compartment_id=oci.compartment,
            subnet_id=oci.subnet,
            nsg_ids=oci.nsgs,
            bundle=self._inputs.bundle,
            manifest=manifest,
            revision=self._inputs.revision,
            namespace=self.storage.namespace,
            code_bucket=self.storage.code_bucket,
            memory=self._settings.memory,
            log_days=self._settings.log_days,
            tags=self._tags,
            opts=self.child_options(depends_on=list(after)),
        )
        self.alerts.watch(
            compartment_id=oci.compartment, function_id=function.function_id, deployment=deployment
        )
        return function

    def _grant_function(self) -> list[Resource]:
        spec, oci, function_id = self._inputs.spec, self._inputs.oci, self.function.function_id
        # The grants depend on the labels, so `destroy` withdraws them before it resets the labels.
        labels = CatalogLabels(
            f"{self.logical_name}-labels",
            catalog_id=oci.catalog,
            namespace=oci.catalog_namespace,
            paths=(dataset.catalog for dataset in spec.datasets.values() if dataset.catalog),
            opts=self.child_options(depends_on=[self.function, self.properties]),
        )
        own = grants.function_grants(
            spec,
            oci,
            group=self.access.group_of("function", function_id),
            function=function_id,
            code_bucket=self.storage.code_bucket,
            data_bucket=self.storage.data_bucket,
            secret_names=self.vault.names,
        )
        return self.access.allow(
            "function", own + grants.caller_grants(spec, oci, function_id), after=[labels]
        )

    def _connect_callers(self, after: list[Resource]) -> None:
        spec, oci = self._inputs.spec, self._inputs.oci
        self.triggers = Triggers(
            f"{self.logical_name}-triggers",
            compartment_id=oci.compartment,
            function_id=self.function.function_id,
            routes=event_routes(spec, oci),
            tags=self._tags,
            opts=self.child_options(depends_on=after),
        )
        for_schedule = grants.schedule_grants(oci, self.triggers.schedule_id, self.function.function_id)
        self.access.allow("schedule", for_schedule, wait=False)  # if a sweep is refused, the next catches up
        # A changed monitor makes its dataset's verdict stale, and the catalog should say so at once.
        self.triggers.start("sweep.now", SWEEP_REQUEST, again_when=self.function.manifest_url)
        # ADW keeps its own copy of a lake's key, so a lake syncs again when a secret of its own changes.
        versions = self.vault.versions
        for name, lake in spec.lakes.items():
            secret_versions = [
                versions.get(owner) for owner in (name, lake.warehouse, lake.grant_as) if owner
            ]
            request = json.dumps({"job": "lake", "name": name, "start": True})
            self.triggers.start(name, request, again_when=[lake.model_dump_json(), secret_versions])
