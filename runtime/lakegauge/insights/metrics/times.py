"""Metrics of a feature that holds dates or times."""

from datetime import datetime, timedelta
from typing import Any, Literal

from lakegauge.insights.metrics.definition import COUNT, NAME, REAL, FeatureMetric, MetricError, Variable
from lakegauge.insights.metrics.subjects import Feature, real

_YEAR = timedelta(days=365.2425)
_UNITS = {
    "Y": _YEAR,
    "M": _YEAR / 12,
    "W": timedelta(weeks=1),
    "D": timedelta(days=1),
    "h": timedelta(hours=1),
    "m": timedelta(minutes=1),
    "s": timedelta(seconds=1),
}
_MOMENT = Variable("STRING", "DATETIME")
_CONTEXT = {"invalid_rows_count": COUNT, "date_format": NAME, "unit": NAME, "origin": NAME}


def _context(feature: Feature) -> tuple[Any, ...]:
    if not feature.type.holds_times:
        raise MetricError(f"This needs times, and {feature.name!r} is declared {feature.type.data_type}.")
    form = feature.type.config
    return real(feature.column.nulls), form.date_format, form.unit, form.origin


def _moment(feature: Feature, moment: object) -> tuple[Any, ...]:
    text = moment.strftime(feature.type.config.date_format) if isinstance(moment, datetime) else None
    return text, *_context(feature)


def _duration(
    feature: Feature, *, duration_unit: Literal["Y", "M", "W", "D", "h", "m", "s"] = "D"
) -> tuple[Any, ...]:
    first, last = feature.column.min, feature.column.max
    length = None
    if isinstance(first, datetime) and isinstance(last, datetime):
        length = (last - first) / _UNITS[duration_unit]
    return length, *_context(feature), duration_unit


DateTimeMin = FeatureMetric(
    "DateTimeMin",
    "The earliest time.",
    {"datetime_min": _MOMENT, **_CONTEXT},
    lambda f: _moment(f, f.column.min),
)
DateTimeMax = FeatureMetric(
    "DateTimeMax",
    "The latest time.",
    {"datetime_max": _MOMENT, **_CONTEXT},
    lambda f: _moment(f, f.column.max),
)
DateTimeDuration = FeatureMetric(
    "DateTimeDuration",
    "The latest time less the earliest.",
    {"max_duration": REAL, **_CONTEXT, "duration_unit": NAME},
    _duration,
)
