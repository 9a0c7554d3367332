"""A dataset's monitor is given inline or as a file. It may be a data contract or an ML Insights config."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Tag, ValidationInfo, WithJsonSchema

from lakegauge.errors import SpecError
from lakegauge.spec.base import Model
from lakegauge.spec.documents import as_mapping, read_yaml, validate_at
from lakegauge.spec.monitor import Monitor
from lakegauge.spec.odcs import is_contract, monitor_of
from lakegauge.spec.places import NOWHERE, Place, place_of, place_of_mapping, traced, untraced

INSIGHTS_KEYS = frozenset({"input_schema", "reader"})
_DROPPED = frozenset({"auth", "storage_options", "db_password", "wallet_password", "post_processors"})
"""Credentials, wherever they stand. Also post processors, since the loop keeps its own records."""
_FREE_FORM = frozenset({"input_schema", "feature_metrics", "test_config", "tags", "bind_variables"})
"""The keys below these are the user's own names."""
PATH_KEYS = frozenset({"file_path", "base_location", "path"})


class InsightsMonitor(Model):
    insights: dict[str, Any]
    """The config, as `lakegauge.insights` reads it."""

    @property
    def reads_adw(self) -> bool:
        reader = self.insights.get("reader")
        return isinstance(reader, dict) and str(reader.get("type")).startswith("ADW")


def load_monitor(path: str | os.PathLike[str], warehouse: str | None = None) -> Monitor | InsightsMonitor:
    """A contract's table is named after a `#`, and is read from `warehouse` if that is given."""
    document = monitor_mapping(os.fspath(path), NOWHERE, warehouse)
    if _is_insights_config(document):
        return InsightsMonitor(insights=untraced(document))
    return validate_at(Monitor, document, place_of_mapping(document))


def monitor_mapping(monitor: Any, place: Place, warehouse: str | None) -> Any:
    """What was written at `place`, with a file read and a contract translated."""
    choice = ""
    if isinstance(monitor, str):
        file, choice = _file_and_choice(place.resolve(monitor))
        place = Place(str(file), str(file.parent))
        monitor = as_mapping(traced(read_yaml(file), place), place)
    if is_contract(monitor):
        return monitor_of(monitor, place, choice, warehouse)
    if choice:
        raise SpecError(f"{place.origin} is no data contract, so #{choice} names nothing in it.")
    return monitor


def _file_and_choice(path: str | os.PathLike[str]) -> tuple[Path, str]:
    found = re.fullmatch(r"(?i)(.+\.(?:ya?ml|json))#([^/]+)", os.fspath(path))
    return (Path(found[1]), found[2]) if found else (Path(path), "")


def is_monitor_file(path: str | os.PathLike[str]) -> bool:
    """Data is never YAML. A JSON file may be either, so its keys decide."""
    file, _ = _file_and_choice(path)
    if file.suffix.lower() != ".json":
        return file.suffix.lower() in (".yaml", ".yml")
    try:
        document = read_yaml(file) if file.is_file() else {}  # looking into a pipe would use it up
    except SpecError:
        return False
    match document:
        case {"input_schema": dict()} | {"kind": "DataContract"}:
            return True
        case {"checks": list()} | {"source": dict()}:
            return bool(document.keys() <= Monitor.model_fields.keys())
    return False


def _is_insights_config(document: Any) -> bool:
    return isinstance(document, dict) and not INSIGHTS_KEYS.isdisjoint(document)


def _inline(given: Any, info: ValidationInfo) -> Any:
    monitor = monitor_mapping(given, place_of_mapping(given), info.data.get("warehouse"))
    if isinstance(monitor, InsightsMonitor):
        monitor = monitor.insights
    elif isinstance(monitor, dict) and monitor.keys() == {"insights"}:
        monitor = monitor["insights"]
    if _is_insights_config(monitor):
        return {"insights": untraced(_deployable(monitor))}
    # A file's faults are found here, where its keys can still tell their lines.
    return validate_at(Monitor, monitor, place_of_mapping(monitor)) if isinstance(given, str) else monitor


def _deployable(part: Any) -> Any:
    """Paths start from the config's folder. Credentials go, because a spec ends up in Pulumi's state."""
    if isinstance(part, list):
        return [_deployable(each) for each in part]
    if not isinstance(part, dict):
        return part
    kept = {key: value for key, value in part.items() if key not in _DROPPED}
    for key in kept.keys() - _FREE_FORM:
        kept[key] = _deployable(kept[key])
    return kept | {key: _anchored(kept[key], place_of(key, kept)) for key in kept.keys() & PATH_KEYS}


def _anchored(path: Any, place: Place) -> Any:
    if isinstance(path, list):
        return [_anchored(each, place) for each in path]
    is_relative = isinstance(path, str) and "://" not in path and not path.startswith("~")
    return str(Path(place.folder, path)) if is_relative else path


def _kind(monitor: Any) -> str:
    is_config = isinstance(monitor, InsightsMonitor) or (isinstance(monitor, dict) and "insights" in monitor)
    return "config" if is_config else "native"


_InlineConfig = Annotated[dict[str, Any], WithJsonSchema({"type": "object", "required": ["input_schema"]})]
DeclaredMonitor = Annotated[
    Annotated[Monitor, Tag("native")] | Annotated[InsightsMonitor, Tag("config")],
    Discriminator(_kind),
    BeforeValidator(_inline, json_schema_input_type=str | Monitor | _InlineConfig),
]
