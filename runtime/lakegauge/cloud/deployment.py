"""What `--spec` names: a spec that stands alone, or the manifest of a deployed stack."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lakegauge.cloud.buckets import Bucket
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.secrets import EnvironmentSecrets, Secrets, VaultSecrets
from lakegauge.errors import SpecError
from lakegauge.spec import Spec, load_spec
from lakegauge.spec.manifest import Manifest


@dataclass(frozen=True)
class Deployment:
    location: str
    spec: Spec
    manifest: Manifest | None = None

    @cached_property
    def secrets(self) -> Secrets:
        if self.manifest and self.manifest.vault:
            return VaultSecrets(self.manifest.vault, self.manifest.secrets, self.manifest.region)
        return EnvironmentSecrets()


def open_deployment(location: str) -> Deployment:
    if "://" not in location:
        path = Path(location).expanduser().absolute()
        return Deployment(str(path), load_spec(path))
    bucket, key = Bucket.holding(location, Clients())
    if not (stored := bucket.read(key)):
        raise SpecError(
            f"{location} does not exist. Each deployment has a new one: `pulumi stack output spec_url`."
        )
    manifest = Manifest.from_json(stored.content, location)
    return Deployment(location, manifest.spec, manifest)
