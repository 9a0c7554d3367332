"""A monitor: what to read, and what must hold."""

from typing import Literal

from pydantic import Field

from lakegauge.spec.base import Model, TimeZone
from lakegauge.spec.checks import Check, Columns
from lakegauge.spec.sources import Source


class Window(Model):
    column: str
    grain: Literal["hour", "day", "week", "month"] = "day"
    timezone: TimeZone = "UTC"
    lookback: int = Field(default=0, ge=0, le=366)
    """How many earlier windows a run reads again, for late rows."""


class Monitor(Model):
    source: Source | None = None
    window: Window | None = None
    sensitive: Columns = ()
    checks: tuple[Check, ...] = ()
