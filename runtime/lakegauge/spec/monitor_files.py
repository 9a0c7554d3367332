"""A dataset's monitor is given inline or as a file, and may be an Oracle ML Insights config."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Tag, ValidationInfo

from lakegauge.spec.base import Model
from lakegauge.spec.documents import read_yaml, validate
from lakegauge.spec.monitor import Monitor

_INSIGHTS_KEYS = frozenset({"input_schema", "reader"})
_CREDENTIALS = frozenset({"auth", "storage_options"})


class InsightsMonitor(Model):
    insights: dict[str, Any]
    """The config, as `lakegauge.insights` reads it."""

    @property
    def reads_adw(self) -> bool:
        reader = self.insights.get("reader")
        return isinstance(reader, dict) and str(reader.get("type")).startswith("ADW")


def load_monitor(path: str | os.PathLike[str]) -> Monitor | InsightsMonitor:
    document = read_yaml(path)
    if _is_insights_config(document):
        return InsightsMonitor(insights=document)
    return validate(Monitor, document, str(path), Path(path).parent)


def _is_insights_config(document: Any) -> bool:
    return isinstance(document, dict) and not _INSIGHTS_KEYS.isdisjoint(document)


def _inline(monitor: Any, info: ValidationInfo) -> Any:
    if isinstance(monitor, str):
        monitor = load_monitor(Path((info.context or {}).get("folder", ""), monitor))
    if isinstance(monitor, InsightsMonitor):
        monitor = monitor.insights
    elif isinstance(monitor, dict) and monitor.keys() == {"insights"}:
        monitor = monitor["insights"]
    return {"insights": _without_credentials(monitor)} if _is_insights_config(monitor) else monitor


def _without_credentials(part: Any, key: str = "") -> Any:
    """A spec ends up in a manifest and in Pulumi's state, so a dataset uses the stack's own credentials."""
    if isinstance(part, list):
        return [_without_credentials(item) for item in part]
    if isinstance(part, dict):
        dropped = _CREDENTIALS if key == "params" else ()
        return {
            name: _without_credentials(value, name) for name, value in part.items() if name not in dropped
        }
    return part


def _kind(monitor: Any) -> str:
    translated = isinstance(monitor, InsightsMonitor) or (isinstance(monitor, dict) and "insights" in monitor)
    return "translated" if translated else "native"


DeclaredMonitor = Annotated[
    Annotated[Monitor, Tag("native")] | Annotated[InsightsMonitor, Tag("translated")],
    Discriminator(_kind),
    BeforeValidator(_inline, json_schema_input_type=str | Monitor),
]
