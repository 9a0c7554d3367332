"""A contract's quality rules: a metric, and the operators that it must meet."""

import math
import re
from typing import Any

from lakegauge.spec.odcs.columns import anywhere, unique
from lakegauge.spec.odcs.model import Quality, SchemaObject, SchemaProperty
from lakegauge.spec.sql import SOURCE
from lakegauge.spec.translation import Entry, NotEnforcedError, all_of, one_line

Limits = dict[str, list[float]]
"""The numbers of each operator. All of them must hold."""

VARIABLE = r"\$\{(?!(?:model|object)\})[^}]*\}"
"""It is never filled in: a contract may come from anyone, and the environment holds secrets."""

_OPERATORS = {
    "mustBe": "seen = {}",
    "mustNotBe": "seen <> {}",
    "mustBeGreaterThan": "seen > {}",
    "mustBeGreaterOrEqualTo": "seen >= {}",
    "mustBeLessThan": "seen < {}",
    "mustBeLessOrEqualTo": "seen <= {}",
    "mustBeBetween": "seen > {} AND seen < {}",  # The standard leaves both ends out.
    "mustNotBeBetween": "seen <= {} OR seen >= {}",
}
_NAMES_IN_3_0 = {
    "duplicateCount": "duplicateValues",
    "validValues": "invalidValues",
    "nullCheck": "nullValues",
    "countCheck": "rowCount",
}
# The texts that a column of another type can be compared with.
_SPELLINGS: dict[str | None, str] = {
    **dict.fromkeys(("integer", "number"), r"-?\d+(\.\d+)?"),
    **dict.fromkeys(("date", "timestamp"), r"(?!0000)\d{4}-\d\d-\d\d.*"),
    "time": r"\d\d:\d\d.*",
    "boolean": "(?i)true|false",
}


def check_of(rule: Quality, table: SchemaObject, column: SchemaProperty | None) -> Entry:
    if rule.type not in ("library", "sql"):
        raise NotEnforcedError("it is prose" if rule.type == "text" else "it is for another engine")
    is_mild = rule.severity.lower().startswith(("warn", "info"))
    options = {
        "name": one_line(rule.name or rule.id or "") or None,
        "severity": "warning" if is_mild else None,
    }
    limits = _limits(rule)
    if rule.type == "sql":
        return options | _by_query(_filled(rule.query or "", column), limits)

    metric = rule.metric or _NAMES_IN_3_0.get(rule.rule or "", rule.rule)
    arguments = (rule.model_extra or {}) | rule.arguments
    key = _key(table, column, arguments) if metric != "rowCount" else []
    if rule.unit.lower() not in ("rows", "percent"):
        raise NotEnforcedError(f"its unit {rule.unit!r} is neither rows nor percent")
    in_percent = rule.unit.lower() == "percent" and metric != "rowCount"
    is_as_in_rows = not in_percent or all(numbers == [0] for numbers in limits.values())
    bounds = _whole_bounds(limits) if is_as_in_rows else None
    if bounds and (native := _native(metric, key, arguments, bounds)):
        return options | native
    count = _count(metric, key, arguments)
    figure = f"COALESCE(100.0 * ({count}) / NULLIF(COUNT(*), 0), 0)" if in_percent else count
    options["name"] = options["name"] or " ".join([*(each.column for each in key), str(metric)])
    return options | _by_query(f"SELECT {figure} FROM {SOURCE}", limits)


def _limits(rule: Quality) -> Limits:
    given = {key: value for key, value in (rule.model_extra or {}).items() if key in _OPERATORS}
    if not given and rule.rule in ("validValues", "nullCheck"):
        return {"mustBe": [0]}
    if not given:
        raise NotEnforcedError("it needs an operator, such as mustBe")
    return {operator: _numbers(operator, value) for operator, value in given.items()}


def _numbers(operator: str, value: Any) -> list[float]:
    limits = value if isinstance(value, list) else [value]
    are_numbers = all(isinstance(each, int | float) and math.isfinite(each) for each in limits)
    if not are_numbers or len(limits) != _OPERATORS[operator].count("{}"):
        raise NotEnforcedError(f"{operator} needs {'two numbers' if 'Between' in operator else 'a number'}")
    return limits


def _whole_bounds(limits: Limits) -> dict[str, int] | None:
    """The least and the most that a count may be, if the operators allow one range."""
    bounds: dict[str, int] = {}
    for operator, numbers in limits.items():
        if not (own := _range_of(operator, numbers)):
            return None
        for side, number in own.items():
            bounds[side] = (max if side == "min" else min)(number, bounds.get(side, number))
    return bounds


def _range_of(operator: str, numbers: list[float]) -> dict[str, int] | None:
    first, last = numbers[0], numbers[-1]
    above, below = {"min": math.floor(first) + 1}, {"max": math.ceil(last) - 1}
    at_least, at_most = {"min": math.ceil(first)}, {"max": math.floor(last)}
    return {
        "mustBe": at_least | at_most if first else at_most,
        "mustNotBe": None if first else above,
        "mustBeGreaterThan": above,
        "mustBeGreaterOrEqualTo": at_least,
        "mustBeLessThan": below,
        "mustBeLessOrEqualTo": at_most,
        "mustBeBetween": above | below,
    }.get(operator)


def _key(
    table: SchemaObject, column: SchemaProperty | None, arguments: dict[str, Any]
) -> list[SchemaProperty]:
    names = arguments.get("properties")
    key = [column] if column else [table.find(str(name)) for name in names] if isinstance(names, list) else []
    if not key or None in key:
        raise NotEnforcedError("it names no column of this table")
    return [each for each in key if each]


def _native(
    metric: str | None, key: list[SchemaProperty], arguments: dict[str, Any], bounds: dict[str, int]
) -> Entry | None:
    """A check of lakegauge's own, which shares the load's one scan and can show the rows at fault."""
    if metric == "rowCount":
        return {"rows": bounds}
    about = {"column": key[0].column}
    if metric == "nullValues":
        return about | {"nulls": bounds}
    if "min" in bounds:
        return None
    allow = {"allow": bounds["max"], "optional": True}
    match metric, arguments:
        case "duplicateValues", _:
            return unique(key) | allow
        case "missingValues", _:
            return about | allow | {"holds": f"NOT ({_is_missing(key[0], arguments)})"}
        case "invalidValues", {"validValues": list()} | {"pattern": str()}:
            values = [each for each in arguments.get("validValues") or () if each is not None]
            pattern = arguments.get("pattern")
            if not (values and pattern and bounds["max"]):  # Two rules would each have the allowance.
                return about | allow | {"values_in": values or None, "matches": pattern and anywhere(pattern)}
    return None


def _count(metric: str | None, key: list[SchemaProperty], arguments: dict[str, Any]) -> str:
    """The metric as an aggregate in SQL."""
    match metric, key, arguments:
        case "rowCount", _, _:
            return "COUNT(*)"
        case "nullValues", [column], _:
            return f"COUNT(*) - COUNT({column.sql})"
        case "duplicateValues", [column], _:
            return f"COUNT({column.sql}) - COUNT(DISTINCT {column.sql})"
        case "missingValues", [column], _:
            return f"COUNT(CASE WHEN {_is_missing(column, arguments)} THEN 1 END)"
        case "invalidValues", [column], {"validValues": list(values)} if not arguments.get("pattern"):
            return f"COUNT(CASE WHEN {column.sql} NOT IN ({_literals(values)}) THEN 1 END)"
        case "invalidValues" | "duplicateValues", _, _:
            raise NotEnforcedError("give it its arguments, and an upper limit in rows")
    raise NotEnforcedError(f"lakegauge does not know the metric {metric!r}")


def _is_missing(column: SchemaProperty, arguments: dict[str, Any]) -> str:
    """Never null, so that its opposite is true of every other row."""
    values = arguments.get("missingValues", [None, ""])
    if not isinstance(values, list):
        raise NotEnforcedError("missingValues is a list")
    if spelling := _SPELLINGS.get(column.logical_type):  # A database would refuse to compare it with 'N/A'.
        values = [each for each in values if not isinstance(each, str) or re.fullmatch(spelling, each)]
    tests = [f"{column.sql} IS NULL"] if None in values else []
    if listed := _literals(values):
        tests.append(f"({column.sql} IS NOT NULL AND {column.sql} IN ({listed}))")
    return " OR ".join(tests) or "1 = 0"


def _literals(values: list[Any]) -> str:
    def literal(value: Any) -> str:
        if "\\" in str(value):
            raise NotEnforcedError("a value has a backslash, which warehouses read differently")
        return str(value) if isinstance(value, int | float) else "'" + str(value).replace("'", "''") + "'"

    return ", ".join(literal(each) for each in values if each is not None)


def _filled(query: str, column: SchemaProperty | None) -> str:
    query = re.sub(r"\$?\{(object|model|table)\}", SOURCE, query).strip().rstrip(";")
    query = re.sub(r"\$?\{(property|field|column)\}", lambda _: column.sql, query) if column else query
    if variable := re.search(VARIABLE, query):
        raise NotEnforcedError(f"lakegauge fills in no variable, such as {one_line(variable[0])}")
    return query


def _by_query(query: str, limits: Limits) -> Entry:
    """The query's value is selected beside a count, since Oracle has no SELECT without a FROM."""
    value = f"SELECT ({query}\n) AS seen FROM (SELECT COUNT(*) AS n FROM {SOURCE}) one_row"
    holds = all_of(_OPERATORS[operator].format(*numbers) for operator, numbers in limits.items())
    return {
        "failing_rows": f"SELECT seen FROM ({value}) m WHERE seen IS NULL OR NOT ({holds})",
        "scope": "table",
    }
