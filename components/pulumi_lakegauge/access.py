"""IAM: written in the home region, or handed to an administrator."""

from collections.abc import Sequence

import pulumi
import pulumi_oci as oci
from pulumi import Input, Output, Resource, ResourceOptions, dynamic
from pulumi.runtime import is_config_secret

from pulumi_lakegauge.component import Component, Tags, digest
from pulumi_lakegauge.grants import Grant
from pulumi_lakegauge.providers.base import STATE_VERSION
from pulumi_lakegauge.providers.iam_wait import IamWaitProvider

MAX_STATEMENTS = 50

_CREDENTIAL_SETTINGS = {
    "auth": "auth",
    "config_file_profile": "configFileProfile",
    "fingerprint": "fingerprint",
    "private_key": "privateKey",
    "private_key_password": "privateKeyPassword",
    "private_key_path": "privateKeyPath",
    "tenancy_ocid": "tenancyOcid",
    "user_ocid": "userOcid",
}


class IamWait(dynamic.Resource, module="lakegauge", name="IamWait"):
    """A pause, for the new statements of these policies to come into effect."""

    def __init__(self, name: str, policies: Sequence[oci.identity.Policy], opts: ResourceOptions) -> None:
        statements = Output.all(*(policy.statements for policy in policies))
        grants = statements.apply(lambda lists: [digest(statement) for some in lists for statement in some])
        super().__init__(IamWaitProvider(), name, {"version": STATE_VERSION, "grants": grants}, opts)


class Access(Component):
    """Dynamic groups and policies. Add them in steps: some come before a resource, and others name its id.

    Without `home_provider`, it makes one from the stack's credentials.
    With `export`, nothing is made, and `groups` and `statements` say what an administrator must add.
    """

    def __init__(
        self,
        name: str,
        *,
        tenancy_id: str,
        home_region: Input[str] | None = None,
        home_provider: pulumi.ProviderResource | None = None,
        export: bool = False,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        super().__init__(name, opts)
        self.groups: list[dict[str, Output[str]]] = []
        self.statements: list[Output[str]] = []
        self._tenancy, self._tags = tenancy_id, tags
        self._home_provider = None if export else home_provider or self._provider_in(home_region)
        self.register_outputs({})

    def group_of(self, label: str, resource_id: Input[str]) -> Output[str]:
        """Make a dynamic group of one resource, and return the group as a statement's subject."""
        name, rule = self.cloud_name(label), Output.format("resource.id = '{}'", resource_id)
        self.groups.append({"name": name, "matching_rule": rule})
        if self._home_provider:
            name = oci.identity.DynamicGroup(
                f"{self.logical_name}-{label}",
                compartment_id=self._tenancy,
                name=name,
                description=f"The {label} of the stack {pulumi.get_stack()}.",
                matching_rule=rule,
                freeform_tags=self._tags,
                opts=self.child_options(provider=self._home_provider),
            ).name
        return Output.concat("dynamic-group ", name)

    def allow(
        self,
        label: str,
        grants: Sequence[Grant],
        after: Sequence[Resource] = (),
        *,
        wait: bool = True,
        retain: bool = False,
    ) -> list[Resource]:
        """Write the grants as policies. A resource that needs them should depend on what this returns.

        Unless `wait` is false, that includes the minutes that new statements take to come into effect.
        With `retain`, the policies stay in OCI when they leave the stack.
        """
        statements = [grant.statement for grant in grants]
        self.statements += statements
        if not self._home_provider:
            return list(after)
        # A policy reaches only the compartments below its own.
        compartments = {grant.compartment for grant in grants}
        compartment = compartments.pop() if len(compartments) == 1 else self._tenancy
        policies = [
            oci.identity.Policy(
                f"{self.logical_name}-{label}-{part}",
                compartment_id=compartment,
                name=self.cloud_name(f"{label}-{part}", salt=compartment),
                description=f"Grants of the stack {pulumi.get_stack()}: {label}.",
                statements=statements[start : start + MAX_STATEMENTS],
                freeform_tags=self._tags,
                opts=self.child_options(
                    provider=self._home_provider, depends_on=list(after), retain_on_delete=retain or None
                ),
            )
            for part, start in enumerate(range(0, len(statements), MAX_STATEMENTS), start=1)
        ]
        if wait and policies:
            return [*policies, IamWait(f"{self.logical_name}-{label}-wait", policies, self.child_options())]
        return policies

    def _provider_in(self, region: Input[str] | None) -> pulumi.ProviderResource:
        """An explicit provider inherits nothing, so it is given the stack's credentials."""
        if region is None:
            found = oci.identity.get_region_subscriptions_output(
                tenancy_id=self._tenancy, opts=pulumi.InvokeOutputOptions(parent=self)
            )
            region = found.region_subscriptions.apply(
                lambda regions: next(one.region_name for one in regions if one.is_home_region)
            )
        config = pulumi.Config("oci")
        credentials = {
            argument: config.get_secret(key) if is_config_secret(f"oci:{key}") else config.get(key)
            for argument, key in _CREDENTIAL_SETTINGS.items()
        }
        provider: pulumi.ProviderResource = oci.Provider(
            f"{self.logical_name}-home", region=region, **credentials, opts=self.child_options()
        )
        return provider
