"""What a column's name says about it, where its values alone cannot."""

import re

_LAST_WORD = r"(^|[\W_]|(?<=[a-z])(?=[A-Z]))"
_ID = re.compile(_LAST_WORD + r"(?i:id|key|uuid|guid)$")
_CALENDAR = re.compile(
    _LAST_WORD + r"(?i:(year|quarter|month|week|weekday|day|dow|date|dt|ds|period|batch|run|load)"
    r"([\W_]?(id|key|name|no|num|number))?)$"
)


def is_id(name: str) -> bool:
    return bool(_ID.search(name))


def is_calendar(name: str) -> bool:
    """Such as `month`, `LOAD_DATE` or `batchId`, which may stand still for weeks and then move on."""
    return bool(_CALENDAR.search(name))
