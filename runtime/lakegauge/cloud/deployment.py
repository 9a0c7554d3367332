"""What `--spec` names: a spec that stands alone, or the manifest of a deployed stack."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from lakegauge.cloud.buckets import Bucket
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.secrets import EnvironmentSecrets, Secrets, VaultSecrets
from lakegauge.errors import SpecError
from lakegauge.spec import Spec, load_spec, parse_spec
from lakegauge.spec.manifest import Manifest

SpecLike = str | os.PathLike[str] | Spec | Mapping[str, Any]
"""A spec file's path, a stack's `spec_url`, a parsed spec or its document."""


@dataclass(frozen=True)
class Deployment:
    spec: Spec
    folder: Path
    """The spec file's folder, or else the working one."""
    manifest: Manifest | None = None

    @property
    def name(self) -> str:
        """Tells this deployment's alerts from another's."""
        return self.manifest.name if self.manifest else self.folder.name

    @cached_property
    def secrets(self) -> Secrets:
        if self.manifest and self.manifest.vault:
            return VaultSecrets(self.manifest.vault, self.manifest.secrets, self.manifest.region)
        return EnvironmentSecrets()


def open_deployment(spec: SpecLike | None = None) -> Deployment:
    """By default, the one that LAKEGAUGE_SPEC names."""
    if spec is None and not (spec := os.environ.get("LAKEGAUGE_SPEC")):
        raise SpecError("Give the spec's file or URL as `spec`, or set LAKEGAUGE_SPEC.")
    here = Path.cwd()
    if not isinstance(spec, str | os.PathLike):
        return Deployment(spec if isinstance(spec, Spec) else parse_spec(spec, here), here)
    if "://" not in (location := os.fspath(spec)):
        path = Path(location).expanduser().absolute()
        return Deployment(load_spec(path), path.parent)
    bucket, key = Bucket.holding(location, Clients())
    if not (key and (stored := bucket.read(key))):
        raise SpecError(f"{location} does not exist. Use the address from `pulumi stack output spec_url`.")
    manifest = Manifest.from_json(stored.content, location)
    return Deployment(manifest.spec, here, manifest)
