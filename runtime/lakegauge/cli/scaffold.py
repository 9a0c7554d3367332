"""A new project is a copy of lakegauge's own, which ships beside the components."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

from lakegauge.errors import LakegaugeError
from lakegauge.spec.schemas import DOCUMENTS, json_schema

_SCHEMA_OF = {"stacks/local.yaml": "../schemas/spec", "stacks/monitors/flights.yaml": "../../schemas/monitor"}
_IGNORED = ".lakegauge/\n.sandbox/\n.venv\n__pycache__/\n# A wallet is a secret.\nWallet_*\n"


def write_project(folder: Path) -> None:
    in_a_venv = sys.prefix != sys.base_prefix
    files = _project_files(in_a_venv)
    if taken := [name for name in files if (folder / name).exists()]:
        raise LakegaugeError(f"{folder / taken[0]} exists, and would be replaced. Name a new folder.")
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    with (folder / ".gitignore").open("a", encoding="utf-8") as ignored:
        ignored.write(f"\n{_IGNORED}" if ignored.tell() else _IGNORED)
    if in_a_venv and not os.path.lexists(folder / ".venv"):
        (folder / ".venv").symlink_to(sys.prefix, target_is_directory=True)


def _project_files(in_a_venv: bool) -> dict[str, str]:
    """Pulumi runs the program and the policy pack in the project's .venv, or else with the Python on PATH."""
    template = _template()
    files = {
        path.relative_to(template).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(template.rglob("*"))
        if path.suffix in (".py", ".yaml")
    }
    for name in () if in_a_venv else ("Pulumi.yaml", "policies/PulumiPolicy.yaml"):
        files[name] = files[name].partition("  options:\n    virtualenv:")[0]
    for name, schema in _SCHEMA_OF.items():
        files[name] = f"# yaml-language-server: $schema={schema}.json\n{files[name]}"
    return files | {
        f"schemas/{name}.json": json.dumps(json_schema(name), indent=2) + "\n" for name in DOCUMENTS
    }


def _template() -> Path:
    """Found without importing the components, which need Pulumi."""
    components = find_spec("pulumi_lakegauge")
    if components is None or components.origin is None:
        raise LakegaugeError("This installation of lakegauge is incomplete. Install it again.")
    return Path(components.origin).with_name("new-project")
