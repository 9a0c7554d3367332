"""Run a spec, a stack or a program under Pulumi's mocks, and assert on its resources. No cloud is needed."""

import asyncio
import contextvars
import json
import os
import runpy
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import pulumi
from pulumi.runtime import mocks
from pulumi.runtime.settings import SETTINGS

from lakegauge.errors import SpecError
from lakegauge.spec import Spec, load_spec, parse_spec
from lakegauge.spec.documents import read_yaml
from lakegauge.spec.owners import Service
from lakegauge.spec.warehouses import AdwWarehouse
from pulumi_lakegauge import Lakehouse, Settings
from pulumi_lakegauge.secret_rules import GivenSecrets
from pulumi_lakegauge.testing.clouds import Clouds, RecordingMonitor
from pulumi_lakegauge.testing.resources import Deployed, Resource
from pulumi_lakegauge.uses import reads_from_aws

__all__ = ["Clouds", "Deployed", "Resource", "deploy"]

PLACEHOLDER = "Placeholder-1"
_PLACEHOLDER_ADDRESS = "https://alerts.example.com/?routing_key=placeholder"


def deploy(
    what: Spec | Mapping[str, Any] | str | os.PathLike[str] | Callable[[], Any],
    *,
    stack: str = "dev",
    config: Mapping[str, Any] | None = None,
    secret_keys: Iterable[str] = (),
    secrets: GivenSecrets | None = None,
    settings: Settings | None = None,
    clouds: Clouds | None = None,
) -> Deployed:
    """Give the resources that would be made, and the outputs.

    Args:
        what: A spec or its file, which a `Lakehouse` deploys. Or a project's folder, whose program runs with
            the file of `stack`. Or a function that makes resources and returns the outputs.
        config: More of the stack's configuration, such as `{"lakegauge:protect": False}`.
        secret_keys: The keys of `config` that are secrets.
        secrets: For a spec. By default each secret that it needs gets a placeholder.
        settings: For a spec.
        clouds: The mocks, if you need other answers than theirs.
    """
    project, given, encrypted = "lakegauge", {"oci:region": "eu-milan-1"}, list(secret_keys)
    if isinstance(what, str | os.PathLike) and Path(what).is_dir():
        project, stack_config, stack_secrets = _read_project(Path(what), stack)
        given, encrypted, program = stack_config, encrypted + stack_secrets, _program_in(Path(what))
    else:
        program = what if callable(what) else _lakehouse(what, secrets, settings)
    texts = {
        key: it if isinstance(it, str) else json.dumps(it) for key, it in {**given, **(config or {})}.items()
    }

    async def run() -> Deployed:
        monitor = RecordingMonitor(clouds or Clouds(), asyncio.get_running_loop())
        SETTINGS.outputs.clear()  # An earlier program's would never resolve on this event loop.
        mocks.set_mocks(
            monitor.mocks, project, stack, monitor=monitor, preview=False, organization="organization"
        )
        pulumi.runtime.set_all_config(texts, encrypted)
        try:
            outputs = await pulumi.Output.from_input(program()).future()
        finally:
            await pulumi.runtime.stack.wait_for_rpcs()
            await pulumi.runtime.settings._shutdown_callbacks()  # type: ignore[no-untyped-call]
        return Deployed(monitor.registered, outputs)

    return contextvars.Context().run(asyncio.run, run())


def _lakehouse(
    given: Spec | Mapping[str, Any] | str | os.PathLike[str],
    secrets: GivenSecrets | None,
    settings: Settings | None,
) -> Callable[[], Any]:
    if isinstance(given, str | os.PathLike):
        given = load_spec(given)
    spec = given if isinstance(given, Spec) else parse_spec(given)
    secrets = _placeholder_secrets(spec) if secrets is None else secrets
    return lambda: Lakehouse("lakehouse", spec=spec, secrets=secrets, settings=settings).outputs


def _placeholder_secrets(spec: Spec) -> GivenSecrets:
    keys = {name: list(warehouse.login_secrets[:1]) for name, warehouse in spec.warehouses.items()}
    for name, warehouse in spec.warehouses.items():
        if isinstance(warehouse, AdwWarehouse):
            keys[name].append("wallet_password")
    if reads_from_aws(spec):
        keys["aws"] = ["access_key_id", "secret_access_key"]
    secrets = {owner: dict.fromkeys(names, PLACEHOLDER) for owner, names in keys.items()}
    for name, owner in spec.owners.items():
        secrets[name] = secrets.get(name, {}) | dict.fromkeys(owner.notify, _PLACEHOLDER_ADDRESS)
    return secrets


def _read_project(folder: Path, stack: str) -> tuple[str, dict[str, Any], list[str]]:
    """The project's name, its configuration with a placeholder for each secret, and the secrets' keys."""
    project = read_yaml(folder / "Pulumi.yaml")
    file = folder / project.get("stackConfigDir", "") / f"Pulumi.{stack}.yaml"
    if not file.is_file():
        raise SpecError(f"There is no stack named {stack}: {file} does not exist.")
    written = (read_yaml(file) or {}).get("config") or {}
    written = {key if ":" in key else f"{project['name']}:{key}": value for key, value in written.items()}
    config = {key: _with_placeholders(value) for key, value in written.items()}
    return project["name"], config, [key for key in config if config[key] != written[key]]


def _with_placeholders(value: Any, key: str = "") -> Any:
    match value:
        case {"secure": _}:
            return _PLACEHOLDER_ADDRESS if key in get_args(Service) else PLACEHOLDER
        case dict():
            return {name: _with_placeholders(each, name) for name, each in value.items()}
        case list():
            return list(map(_with_placeholders, value))
    return value


def _program_in(folder: Path) -> Callable[[], Any]:
    def program() -> Any:
        runpy.run_path(str(folder.absolute()), run_name="__main__")
        return getattr(pulumi.runtime.get_root_resource(), "outputs", {})

    return program
