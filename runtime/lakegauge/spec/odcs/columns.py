"""What a contract's schema promises of one column."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any, get_args

from lakegauge.spec.checks import TypeName
from lakegauge.spec.odcs.model import SchemaProperty
from lakegauge.spec.translation import Entry, NotEnforcedError, Promise

_TYPES: dict[str | None, tuple[str, ...]] = {
    "string": ("string",),
    "integer": ("integer",),
    "number": ("integer", "float", "decimal"),
    "boolean": ("boolean",),
    "date": ("date", "timestamp"),  # Version 3.0 has no other word for either, and nor has Oracle.
    "timestamp": ("timestamp",),
    "time": ("time",),
    # A warehouse's JSON is read as text, and so are PostgreSQL's arrays.
    **dict.fromkeys(("object", "array", "map", "vector"), ("nested", "string")),
}
_BITS = {f"{sign}{bits}": (sign, bits) for sign in "iu" for bits in (8, 16, 32, 64, 128)}
_RE2_MOST_REPEATS = 1_000


def promises(column: SchemaProperty, primary_key: list[str]) -> Iterator[Promise]:
    about = {"column": column.column}
    # With no type, the check still finds a column that is gone.
    kinds = _TYPES.get(column.logical_type, get_args(TypeName))
    yield "type", lambda: about | {"type": list(kinds), "optional": True}
    if column.required or column.primary_key:
        yield "required", lambda: about | {"nulls": {"max": 0}}
    if column.unique and primary_key != [column.column]:
        yield "unique", lambda: unique([column])
    if column.enum:
        values = [each.value for each in column.enum if each.value is not None]
        yield "enum", lambda: about | {"values_in": values, "optional": True}
    for option, value in column.logical_type_options.items():
        if not isinstance(value, bool) or not option.startswith("exclusive"):
            yield option, partial(_option, column, option, value)
    if column.properties or column.items:
        yield "fields", _nested


def unique(key: list[SchemaProperty]) -> Entry:
    """As in SQL, nulls repeat nothing."""
    where = " AND ".join(f"{each.sql} IS NOT NULL" for each in key if not (each.required or each.primary_key))
    return {"unique": [each.column for each in key], "where": where or None, "scope": "table"}


def anywhere(pattern: Any) -> str:
    """A contract's pattern may match any part of the value, as in JSON Schema."""
    if re.search(r"\(\?<?[=!]|(?<!\\)\\[1-9ku]", str(pattern)):
        raise NotEnforcedError("its pattern has a look-around, a back-reference or an escape that RE2 lacks")
    return f"(?s:.*)(?:{pattern})(?s:.*)"


def _nested() -> Entry:
    raise NotEnforcedError("only whole columns are checked")


def _option(column: SchemaProperty, option: str, value: Any) -> Entry:
    return {"column": column.column, "name": f"{column.column} {option}", "optional": True} | _claim(
        column, option, value
    )


def _claim(column: SchemaProperty, option: str, value: Any) -> Entry:
    match option, value:
        case "pattern", _:
            return {"matches": anywhere(value)}
        case "minLength" | "maxLength", int():
            return _length(column, value, is_most=option == "maxLength")
        case "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum", _:
            side = option.removeprefix("exclusive").capitalize()
            # In version 3.0, `exclusiveMinimum: true` says how to read `minimum`.
            is_open = option != side.lower() or column.logical_type_options.get(f"exclusive{side}") is True
            between = [value, None] if side == "Minimum" else [None, value]
            return {"between": between, "values_not_in": [value] if is_open else None}
        case "multipleOf", int():
            return {"holds": f"MOD({column.sql}, {value}) = 0"}
        case "format", str() if value in _BITS:
            sign, bits = _BITS[value]
            return {"between": [0, 2**bits - 1] if sign == "u" else [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1]}
    raise NotEnforcedError("lakegauge has no check for this option")


def _length(column: SchemaProperty, characters: int, *, is_most: bool) -> Entry:
    if characters > _RE2_MOST_REPEATS:
        return {"holds": f"LENGTH({column.sql}) {'<=' if is_most else '>='} {characters}"}
    return {"matches": f"(?s).{{0,{characters}}}" if is_most else f"(?s).{{{characters},}}"}
