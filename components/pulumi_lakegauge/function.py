"""The one function, with its code, its manifest and its log."""

from typing import Literal

import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions

from lakegauge.spec.wiring import MAX_CALL_SECONDS
from pulumi_lakegauge.bundle import HANDLER, Bundle
from pulumi_lakegauge.component import Component, Tags, digest

Memory = Literal[512, 1024, 2048, 3072]
LogDays = Literal[30, 60, 90, 120, 150, 180]

_MAX_DETACHED_CALL_SECONDS = 3600


class Function(Component):
    """The function, its application and its log.

    The ZIP and the manifest are named by their content, so a change to either updates the function.
    """

    function_id: Output[str]
    invoke_url: Output[str]
    log_id: Output[str]
    manifest_url: Output[str]
    """The address of this version of the manifest, which is all of the function's configuration."""
    spec_url: Output[str]
    """The address of a copy for commands. It stays the same across updates."""

    def __init__(
        self,
        name: str,
        *,
        compartment_id: Input[str],
        subnet_id: Input[str],
        bundle: Bundle,
        manifest: Input[str],
        namespace: Input[str],
        code_bucket: Input[str],
        revision: str = "",
        nsg_ids: tuple[Input[str], ...] = (),
        memory: Memory = 2048,
        log_days: LogDays = 30,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """`revision` is any text that changes with the manifest, and is known before any resource exists.

        With a new revision, the old manifest is deleted only after the function has moved to the new one.
        """
        super().__init__(name, opts)
        # Each object has delete_before_replace. Without it, `pulumi up --replace` would write the new
        # object under the old one's name, and then delete that name.
        in_code_bucket = {"namespace": namespace, "bucket": code_bucket}
        # The provider checks that `source` exists at every run, so a ZIP at another path is another object.
        archive = f"function-{digest(str(bundle.path))}.zip"
        code = oci.objectstorage.StorageObject(
            f"{name}-{archive}",
            **in_code_bucket,
            object=archive,
            source=str(bundle.path),
            content_type="application/zip",
            # Without ignore_changes, a new date on the file would replace the object.
            opts=self.child_options(ignore_changes=["source"], delete_before_replace=True),
        )
        # It holds no secret, but `pulumi preview --diff` would otherwise print all of it, twice over.
        hidden_manifest = Output.secret(manifest)
        stored_manifest = oci.objectstorage.StorageObject(
            f"{name}-manifest-{digest(revision)}" if revision else f"{name}-manifest",
            **in_code_bucket,
            object=Output.from_input(manifest).apply(lambda text: f"manifest-{digest(revision + text)}.json"),
            content=hidden_manifest,
            content_type="application/json",
            opts=self.child_options(delete_before_replace=True),
        )
        self.manifest_url = Output.format("oci://{}@{}/{}", code_bucket, namespace, stored_manifest.object)

        cloud_name = self.cloud_name(salt=Output.concat(subnet_id, bundle.platform.shape))
        application = oci.functions.Application(
            name,
            compartment_id=compartment_id,
            display_name=cloud_name,
            subnet_ids=[subnet_id],
            network_security_group_ids=list(nsg_ids) or None,
            shape=bundle.platform.shape,
            freeform_tags=tags,
            opts=self.child_options(),
        )
        function = oci.functions.Function(
            name,
            application_id=application.id,
            display_name="lakegauge",
            memory_in_mbs=str(memory),
            timeout_in_seconds=MAX_CALL_SECONDS,
            detached_mode_timeout_in_seconds=_MAX_DETACHED_CALL_SECONDS,
            config={"LAKEGAUGE_SPEC": self.manifest_url},
            source_details=oci.functions.FunctionSourceDetailsArgs(
                source_type="ARCHIVE",
                handler=HANDLER,
                archive_source_details=oci.functions.FunctionSourceDetailsArchiveSourceDetailsArgs(
                    archive_source_type="OBJECT_STORAGE_ARCHIVE", **in_code_bucket, object=code.object
                ),
                runtime_config=oci.functions.FunctionSourceDetailsRuntimeConfigArgs(
                    runtime_config_type="FUNCTION_UPDATE", functions_runtime_name=bundle.platform.runtime
                ),
            ),
            freeform_tags=tags,
            opts=self.child_options(),
        )
        self.log_id = self._log_calls(application.id, compartment_id, cloud_name, log_days, tags)
        oci.objectstorage.StorageObject(
            f"{name}-spec",
            **in_code_bucket,
            object="spec.json",
            content=hidden_manifest,
            content_type="application/json",
            opts=self.child_options(depends_on=[function], delete_before_replace=True),
        )
        self.spec_url = Output.format("oci://{}@{}/{}", code_bucket, namespace, "spec.json")

        self.function_id = function.id
        self.invoke_url = Output.format(
            "{}/20181201/functions/{}/actions/invoke", function.invoke_endpoint, function.id
        )
        self.register_outputs({"function_id": self.function_id, "spec_url": self.spec_url})

    def _log_calls(
        self,
        application_id: Input[str],
        compartment_id: Input[str],
        name: Input[str],
        days: int,
        tags: Tags | None,
    ) -> Output[str]:
        group = oci.logging.LogGroup(
            self.logical_name,
            compartment_id=compartment_id,
            display_name=name,
            freeform_tags=tags,
            opts=self.child_options(),
        )
        log = oci.logging.Log(
            self.logical_name,
            log_group_id=group.id,
            display_name=name,
            log_type="SERVICE",
            is_enabled=True,
            retention_duration=days,
            configuration=oci.logging.LogConfigurationArgs(
                compartment_id=compartment_id,
                source=oci.logging.LogConfigurationSourceArgs(
                    source_type="OCISERVICE", service="functions", category="invoke", resource=application_id
                ),
            ),
            freeform_tags=tags,
            opts=self.child_options(),
        )
        return Output.from_input(log.id)
