"""Reading a stack file's `lakegauge:` keys."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pulumi
from pulumi.runtime.config import CONFIG, get_config_env, is_config_secret

from lakegauge.errors import SpecError
from lakegauge.spec import Spec, load_spec, parse_spec
from lakegauge.spec.base import unknown_key
from lakegauge.spec.documents import read_yaml, validate
from pulumi_lakegauge.component import plain_errors
from pulumi_lakegauge.mocked import is_mocked
from pulumi_lakegauge.providers.credentials import require_tenancy
from pulumi_lakegauge.secret_rules import GivenSecrets
from pulumi_lakegauge.settings import Settings


@dataclass(frozen=True)
class StackConfig:
    spec: Spec
    secrets: GivenSecrets = field(repr=False)
    settings: Settings


@plain_errors()
def read_stack(folder: str | Path) -> StackConfig:
    """Read the selected stack's spec, secrets and settings. `folder` holds the stack files.

    Paths in a stack file start from that folder. Credentials of another tenancy are refused here.
    """
    config = pulumi.Config("lakegauge")
    _refuse_unknown_keys()
    if not (declared := config.get("spec")):
        raise SpecError("lakegauge:spec: this is required. Give the spec, or the path of its file.")
    overrides = _mapping(config, "overrides")
    if declared.lstrip().startswith("{"):
        spec = parse_spec(config.get_object("spec"), folder, "lakegauge:spec", overrides)
    else:
        spec = load_spec(Path(folder, declared), overrides, folder)
    secrets = _secrets(config, Path(folder, f"Pulumi.{pulumi.get_stack()}.yaml"))
    given: dict[str, object] = {
        key: value for key in Settings.model_fields if (value := config.get(key)) is not None
    }
    given |= {"tags": _mapping(config, "tags")} if "tags" in given else {}
    settings = validate(Settings, given, "lakegauge")
    if spec.oci and not is_mocked():
        require_tenancy(pulumi.Config("oci").get, spec.oci.tenancy)
    return StackConfig(spec, secrets, settings)


def _secrets(config: pulumi.Config, stack_file: Path) -> Any:
    if config.get("secrets") and not is_config_secret("lakegauge:secrets"):
        raise SpecError(
            "lakegauge:secrets: these are in plain text, and Pulumi would copy them into its state. "
            "Set each with: pulumi config set --secret --path lakegauge:secrets.OWNER.KEY"
        )
    # Pulumi calls the whole mapping secret if one value is, so only the file shows the others.
    match read_yaml(stack_file) if stack_file.is_file() else None:
        case {"config": {"lakegauge:secrets": written}} if path := next(_plain_paths(written), None):
            raise SpecError(f"{path}: this is in plain text. Run: pulumi config set --secret --path {path}")
    try:
        # Read as plain text, since the keys decide which resources exist. VaultSecrets marks each value.
        return json.loads(config.get("secrets") or "{}")
    except ValueError:
        raise SpecError("lakegauge:secrets: give a mapping, as in secrets.WAREHOUSE.password.") from None


def _plain_paths(value: Any, path: str = "lakegauge:secrets") -> Iterator[str]:
    """Where a stack file holds a value that is not encrypted."""
    if isinstance(value, dict) and "secure" not in value:
        for key, inner in value.items():
            yield from _plain_paths(inner, f"{path}.{key}")
    elif value and not isinstance(value, dict):
        yield path


def _mapping(config: pulumi.Config, key: str) -> dict[str, Any]:
    if not (config.get(key) or "{}").lstrip().startswith("{"):
        raise SpecError(f"lakegauge:{key}: give a mapping of keys to values.")
    return config.get_object(key) or {}


def _refuse_unknown_keys() -> None:
    """Pulumi ignores a key that nothing reads, so a misspelt setting would silently keep its default."""
    known = ["spec", "overrides", "secrets", *Settings.model_fields]
    for full_key in get_config_env() | CONFIG.get():
        namespace, _, key = full_key.partition(":")
        if namespace == "lakegauge" and key not in known:
            raise SpecError(f"{full_key}: {unknown_key(key, known)}")
