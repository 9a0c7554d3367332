"""What a column is for, as far as its name and the look of its values tell."""

import re
from itertools import islice

from lakegauge.metrics import Column, Hidden

_LAST_WORD = r"(^|[\W_]|(?<=[a-z])(?=[A-Z]))"
_NUMBERED = r"[\W_]?(id|key|name|no|num|number)"
_ID = re.compile(_LAST_WORD + r"(?i:id|key|uuid|guid)$")
_CALENDAR = re.compile(
    rf"{_LAST_WORD}(?i:(year|quarter|month|week|weekday|day|dow|date|dt|ds|period|batch|run)({_NUMBERED})?"
    rf"|load{_NUMBERED})$"
)
_RATE = re.compile(_LAST_WORD + r"(?i:per[\W_]?(year|quarter|month|week|day|period|batch|run))$")
_DATE = re.compile(
    r"(19|20)\d\d([-/.]?(0[1-9]|1[0-2])([-/.]?[0-3]\d)?|-?[QW]\d\d?)([T ]\d\d.*)?"
    r"|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ](19|20)\d\d( \d\d?:.*)?"
)
_NUMBER = re.compile(_LAST_WORD + r"(?i:no|nr|num|number|line|seq|code|sku|position|version)$")
_PERSONAL = re.compile(
    r"(^|_)((first|last|full|middle|given|family|maiden|customer|user|contact|patient|employee)_?name|surname"
    r"|e_?mail|(tele|cell)?phone|mobile|address|street|birth_?(date|day)?|dob|ssn|social_security|tax_id|passport"
    r"|iban|card_?(no|num|number)|credit_card|password|salary|ip)(_?(address|addr|no|num|number|line|\d))*$"
)
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[A-Za-z]{2,}")
_WEEKS = 53


def is_id(name: str) -> bool:
    return bool(_ID.search(name))


def is_key_part(name: str, column: Column) -> bool:
    named = is_id(name) or _NUMBER.search(name) or is_calendar(name, column)
    kind = column.type.kind
    return kind in ("string", "date", "timestamp") or bool(named and kind == "integer")


def looks_personal(name: str, column: Column) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", name).lower()
    texts = list(islice(column.value_counts(), 10)) if column.type.kind == "string" else []
    has_emails = 2 * sum(bool(_EMAIL.fullmatch(str(text))) for text in texts) > len(texts)
    return has_emails or bool(_PERSONAL.search(words) and column.type.kind != "boolean")


def is_calendar(name: str, column: Column) -> bool:
    """Whether a column tells when its load is from, as `month`, `batchId` or dates kept as text do."""
    is_measure = column.type.kind == "float" and (column.distinct or column.finite) > _WEEKS
    return _spells_dates(column) or bool(_CALENDAR.search(name) and not _RATE.search(name) and not is_measure)


def _spells_dates(column: Column) -> bool:
    values: list[object]
    if column.type.kind == "integer":
        values = [column.min, column.quantile(0.5), column.max]
    else:
        commonest = column.commonest(3) if column.type.kind == "string" else []
        values = [raw if isinstance(raw, Hidden) else column.type.value(raw) for raw, *_ in commonest]
    return bool(values) and all(_DATE.fullmatch(str(value)) for value in values)
