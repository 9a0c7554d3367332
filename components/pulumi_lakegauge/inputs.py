"""A deployment's inputs, checked and completed before the first resource is made."""

import re
from dataclasses import dataclass, field

from lakegauge.errors import SpecError
from lakegauge.spec import InsightsMonitor, Spec
from lakegauge.spec.clouds import Oci
from pulumi_lakegauge.bundle import Bundle, Platform, build_bundle
from pulumi_lakegauge.secret_rules import GivenSecrets, check_secrets, wallet_files
from pulumi_lakegauge.settings import Settings
from pulumi_lakegauge.uses import awaited_objects, read_buckets, source_urls, used_warehouses


@dataclass(frozen=True)
class Inputs:
    spec: Spec
    """Without the wallets' paths, since the function reads their files from the vault."""
    oci: Oci
    region: str
    secrets: GivenSecrets = field(repr=False)
    wallets: dict[str, dict[str, bytes]] = field(repr=False)
    bundle: Bundle

    @property
    def owners_with_aws_key(self) -> set[str]:
        """The stack makes no AWS key for these."""
        return {owner for owner, keys in self.secrets.items() if "access_key_id" in keys}

    @property
    def revision(self) -> str:
        """Text that changes whenever the manifest can: with the spec, the secrets' keys or the release."""
        secret_keys = sorted(f"{owner}.{key}" for owner, keys in self.secrets.items() for key in keys)
        return " ".join([self.spec.model_dump_json(), *secret_keys, self.bundle.path.name])


def check_inputs(spec: Spec, secrets: GivenSecrets, region: str | None, settings: Settings) -> Inputs:
    if spec.oci is None:
        raise SpecError("oci: this is required to deploy. Give tenancy, compartment, subnet and catalog.")
    if not region:
        raise SpecError("oci:region: this is required. Run: pulumi config set oci:region REGION")
    if spec.caches and not spec.aws:
        raise SpecError("aws.region: this is required with caches, for their staging bucket.")
    if settings.bucket_key and spec.oci.data_bucket:
        raise SpecError("lakegauge:bucket_key: oci.data_bucket is used as it is. Set its key yourself.")
    platform = Platform.named(settings.platform)
    _check_insights_configs(spec)
    _check_buckets(spec, spec.oci)
    if not platform.is_host:
        _refuse_local_files(spec)
    check_secrets(spec, secrets)
    wallets = wallet_files(spec, secrets)
    without_paths = {name: spec.warehouses[name].model_copy(update={"wallet": None}) for name in wallets}
    deployed = spec.model_copy(update={"warehouses": spec.warehouses | without_paths})
    return Inputs(deployed, spec.oci, region, secrets, wallets, build_bundle(spec, platform))


def _check_insights_configs(spec: Spec) -> None:
    """The spec holds each config as plain data, so a mistake in one shows only when it is built."""
    for name, dataset in spec.datasets.items():
        if isinstance(dataset.monitor, InsightsMonitor):
            from lakegauge.insights.config_reader import builder_for  # slow, since it imports pandas

            try:
                builder_for(dataset.monitor.insights).build()
            except SpecError as error:
                raise SpecError(f"datasets.{name}.monitor: {error}") from None


def _check_buckets(spec: Spec, oci: Oci) -> None:
    for bucket in read_buckets(spec):
        if not re.fullmatch(r"[A-Za-z0-9._-]+", bucket):
            raise SpecError(f"datasets: {bucket!r} is no bucket's name. Write oci://BUCKET@NAMESPACE/PATH.")
    if any(bucket == oci.data_bucket for bucket, _ in awaited_objects(spec)):
        raise SpecError(
            "oci.data_bucket: a dataset waits on this bucket, so the function would call itself. Use another."
        )


def _refuse_local_files(spec: Spec) -> None:
    warehouses = [spec.warehouses[name] for name in sorted(used_warehouses(spec))]
    paths = [url.path for url in source_urls(spec) if url.scheme in ("", "file")]
    paths += [warehouse.local_path for warehouse in warehouses if warehouse.local_path]
    if paths:
        raise SpecError(
            f"The function cannot reach {paths[0]}, which is on this machine. "
            "Move the data to a bucket or a database server, or keep it in a spec that is not deployed."
        )
