"""dbt's manifest.json, read as plain JSON, since every release of dbt adds keys to it."""

import json
import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from lakegauge.errors import SpecError
from lakegauge.spec.base import folded
from lakegauge.spec.translation import as_name, name_parts

Node = dict[str, Any]

MAX_BYTES = 500 * 2**20
_OLDEST_SCHEMA = 9  # dbt 1.5, whose tests first name the node that they are attached to
_RELATIONS = ("model", "snapshot", "seed", "source")


@dataclass(frozen=True)
class DbtManifest:
    nodes: dict[str, Node]
    """Sources too, by unique id."""
    macros: frozenset[str]
    project: str
    adapter: str
    """Such as `duckdb` or `snowflake`."""

    @classmethod
    def read(cls, path: str) -> Self:
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise SpecError(f"dbt.manifest: {path} is larger than {MAX_BYTES >> 20} MiB.")
            document = json.loads(Path(path).read_bytes())
        except OSError as error:
            raise SpecError(f"dbt.manifest: cannot read {path}: {error.strerror}. Run `dbt parse`.") from None
        except (ValueError, RecursionError):
            document = None
        match document:
            case {"metadata": {"dbt_schema_version": str(url)} as about, "nodes": dict(), "sources": dict()}:
                if version := re.search(r"/manifest/v(\d+)", url):
                    if int(version[1]) < _OLDEST_SCHEMA:
                        raise SpecError(f"dbt.manifest: {path} is too old. Write it with dbt 1.5 or later.")
                    nodes, macros = document["nodes"] | document["sources"], document.get("macros") or ()
                    project, adapter = about.get("project_name", ""), about.get("adapter_type", "")
                    return cls(dict(sorted(nodes.items())), frozenset(macros), project, adapter)
        raise SpecError(f"dbt.manifest: {path} is not a dbt manifest. Give target/manifest.json.")

    @property
    def tests(self) -> list[Node]:
        return [node for node in self.nodes.values() if node["resource_type"] == "test"]

    @cached_property
    def names(self) -> dict[str, str]:
        """The dataset's name for each node that is a table or a view. An ephemeral model is neither."""

        def precedence(key: str) -> tuple[bool, bool]:
            node = self.nodes[key]
            return node["resource_type"] == "source", node["package_name"] != self.project

        names, taken = {}, set[str]()
        for key in sorted(self.nodes, key=precedence):
            node = self.nodes[key]
            if node["resource_type"] in _RELATIONS and node.get("relation_name"):
                version = None if node.get("version") is None else f"v{node['version']}"
                own = "_".join(filter(None, [node.get("source_name"), node["name"], version]))
                prefix = "source" if node["resource_type"] == "source" else node["package_name"]
                choices = map(as_name, (own, f"{prefix}_{own}", key))
                names[key] = next((it for it in choices if folded(it) not in taken), as_name(key))
                taken.add(folded(names[key]))
        return names

    def parents(self, node: Node) -> list[str]:
        return [key for key in (node.get("depends_on") or {}).get("nodes") or () if key in self.nodes]

    def nearest_ancestors(self, key: str, among: Container[str]) -> set[str]:
        pending, seen = self.parents(self.nodes[key]), set()
        while pending:
            if (ancestor := pending.pop()) not in seen:
                seen.add(ancestor)
                pending += [] if ancestor in among else self.parents(self.nodes[ancestor])
        return {each for each in seen if each in among}

    def subject_of(self, test: Node) -> str | None:
        """What a generic test is declared on. For a source, only its `model` argument tells."""
        if not test.get("test_metadata"):
            return None
        return test.get("attached_node") or self.referred(test["test_metadata"]["kwargs"].get("model"), test)

    def referred(self, call: object, test: Node) -> str | None:
        """The node that a `ref(…)` or `source(…)` in a test's argument names."""
        if not (found := re.search(r"\b(ref|source)\s*\(([^()]*)\)", str(call))):
            return None
        arguments, *version = re.split(r"\bv(?:ersion)?\s*=", found[2])
        words = re.findall(r"""["']([^"']+)["']""", arguments)

        def is_it(node: Node) -> bool:
            if found[1] == "source":
                return words == [node.get("source_name"), node["name"]]
            is_named = words in ([node["name"]], [node["package_name"], node["name"]])
            wanted = version[0].strip(" '\"") if version else str(node.get("latest_version"))
            return is_named and "source_name" not in node and wanted == str(node.get("version"))

        return next((key for key in self.parents(test) if is_it(self.nodes[key])), None)

    def macro_of(self, test: Node) -> str:
        """Such as `dbt_utils.recency`. A test that the project redefines counts as the project's own."""
        name = test["test_metadata"]["name"]
        used = (each.split(".") for each in test["depends_on"]["macros"])
        package = next((parts[1] for parts in used if parts[-1] == f"test_{name}"), self.project)
        own = (f"macro.{self.project}.{prefix}__test_{name}" for prefix in ("default", self.adapter))
        return f"{package if self.macros.isdisjoint(own) else self.project}.{name}"

    def stored_names(self, node: Node) -> list[str]:
        """The parts of a relation's name, in the letter case in which the warehouse keeps them."""
        fold = str.upper if self.adapter in ("oracle", "snowflake") else str.lower
        return name_parts(node["relation_name"], fold)
