"""The `dbt` section of a spec: a dbt project's models and sources become datasets, and its tests checks."""

from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.spec.base import Many, Model, Name
from lakegauge.spec.dbt.manifest import DbtManifest, Node
from lakegauge.spec.dbt.tests import checks_of, freshness_checks
from lakegauge.spec.places import NOWHERE
from lakegauge.spec.translation import Promise, as_name, translated


class Dbt(Model):
    manifest: str = "target/manifest.json"
    """The file that `dbt parse` writes."""
    warehouse: Name
    """Where dbt builds its models."""
    select: Many[str] = ("*",)
    """Datasets by name or glob, or by `tag:NAME` or `path:FOLDER`."""
    exclude: Many[str] = ()
    """Datasets to leave out, written as for `select`."""
    catalog: str | None = None
    """The warehouse's data asset in the catalog. Each dataset is then labelled at ASSET/SCHEMA/TABLE."""

    path_keys = ("manifest",)


def datasets_of(dbt: Dbt) -> dict[str, dict[str, Any]]:
    """As a spec would declare them."""
    manifest = DbtManifest.read(dbt.manifest)
    names = _selected(manifest, dbt)

    def source(key: str) -> dict[str, str]:
        return {"warehouse": dbt.warehouse, "table": manifest.nodes[key]["relation_name"]}

    def other(key: str) -> dict[str, Any]:
        return {"dataset": names[key]} if key in names else {"source": source(key)}

    promises: dict[str, list[Promise]] = {
        key: [("source freshness", partial(freshness_checks, manifest.nodes[key], manifest))] for key in names
    }
    for test in manifest.tests:
        if home := _home(test, manifest, names):
            promises[home].append((test["name"], partial(checks_of, test, manifest, other)))

    def dataset(key: str) -> dict[str, Any]:
        node = manifest.nodes[key]
        return {
            "monitor": {"source": source(key), **translated(promises[key], NOWHERE)},
            "upstream": sorted(names[each] for each in manifest.nearest_ancestors(key, names)),
            "owner": _owner(node),
            "catalog": dbt.catalog and "/".join([dbt.catalog, *manifest.stored_names(node)[-2:]]),
        }

    return {
        name: {part: value for part, value in dataset(key).items() if value} for key, name in names.items()
    }


def _selected(manifest: DbtManifest, dbt: Dbt) -> dict[str, str]:
    def matching(selector: str) -> set[str]:
        found = {key for key, name in manifest.names.items() if _matches(selector, name, manifest.nodes[key])}
        if not found:
            raise SpecError(
                f"dbt: nothing in {dbt.manifest} matches {selector!r}. Give a name, a glob, tag:NAME or "
                "path:FOLDER."
            )
        return found

    chosen = set[str]().union(*map(matching, dbt.select)).difference(*map(matching, dbt.exclude))
    return {key: name for key, name in manifest.names.items() if key in chosen}


def _matches(selector: str, name: str, node: Node) -> bool:
    match selector.partition(":"):
        case "tag", ":", tag:
            return any(fnmatchcase(each, tag) for each in node.get("tags") or ())
        case "path", ":", folder:
            path = node.get("original_file_path", "").replace("\\", "/")
            return fnmatchcase(path, folder) or path.startswith(folder.rstrip("/") + "/")
    return fnmatchcase(name, selector)


def _home(test: Node, manifest: DbtManifest, names: dict[str, str]) -> str | None:
    """The dataset that runs a test, or lists it as not enforced. None if it reads only unselected ones."""
    subject = manifest.subject_of(test)
    read = [subject] if subject else manifest.parents(test)
    if read and all(key in manifest.names for key in read):
        return next((key for key in read if key in names), None)
    built_from_them = (key for key in names if {*read} & {key, *manifest.parents(manifest.nodes[key])})
    return next(built_from_them, next(iter(names), None))


def _owner(node: Node) -> str | None:
    config = node.get("config") or {}
    meta = (node.get("source_meta") or {}) | (node.get("meta") or {}) | (config.get("meta") or {})
    owner = meta.get("owner") or node.get("group") or config.get("group")
    owner = next(iter(owner), None) if isinstance(owner, list) else owner
    return as_name(owner) if isinstance(owner, str) else None
