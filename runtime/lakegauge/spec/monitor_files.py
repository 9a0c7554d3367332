"""A dataset's monitor is given inline or as a file, and may be an Oracle ML Insights config."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Discriminator, Tag, ValidationInfo

from lakegauge.spec.base import Model
from lakegauge.spec.documents import read_yaml, validate
from lakegauge.spec.monitor import Monitor


class InsightsMonitor(Model):
    insights: dict[str, Any]
    """The config, as `lakegauge.insights` reads it."""


def load_monitor(path: str | os.PathLike[str]) -> Monitor | InsightsMonitor:
    document = read_yaml(path)
    if isinstance(document, dict) and "input_schema" in document:
        return InsightsMonitor(insights=document)
    return validate(Monitor, document, str(path), Path(path).parent)


def _inline(monitor: Any, info: ValidationInfo) -> Any:
    if isinstance(monitor, str):
        return load_monitor(Path((info.context or {}).get("folder", ""), monitor))
    return monitor


def _kind(monitor: Any) -> str:
    translated = isinstance(monitor, InsightsMonitor) or (isinstance(monitor, dict) and "insights" in monitor)
    return "translated" if translated else "native"


DeclaredMonitor = Annotated[
    Annotated[Monitor, Tag("native")] | Annotated[InsightsMonitor, Tag("translated")],
    Discriminator(_kind),
    BeforeValidator(_inline, json_schema_input_type=str | Monitor),
]
