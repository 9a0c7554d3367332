"""A dbt test's configuration: which rows it reads, and how many faults make it warn or fail."""

import json
import re
from collections.abc import Callable
from datetime import timedelta
from functools import cache
from typing import Any

from pydantic import ValidationError, validate_call

from lakegauge.spec.base import format_duration
from lakegauge.spec.dbt.macros import MACROS, Call, column_named, recency
from lakegauge.spec.dbt.manifest import DbtManifest, Node
from lakegauge.spec.translation import Entry, NotEnforcedError, all_of, one_line

_NOT_ARGUMENTS = ("model", "column_name", "row_condition", "arguments")
_validating: Callable[[Any], Callable[..., Entry]] = cache(validate_call)


def checks_of(test: Node, manifest: DbtManifest, name_of: Callable[[str], dict[str, Any]]) -> list[Entry]:
    """`name_of` says how a check names another node."""
    if not test.get("test_metadata"):
        raise NotEnforcedError("it is a singular test. Declare it with failing_rows")
    if manifest.subject_of(test) not in manifest.names:
        raise NotEnforcedError("its model is ephemeral, so there is no table to read")
    if not (macro := MACROS.get(name := manifest.macro_of(test))):
        raise NotEnforcedError(f"lakegauge does not know the test {name}")
    given, config = test["test_metadata"]["kwargs"], test["config"]
    given = given | (given.get("arguments") or {})
    arguments = {key: value for key, value in given.items() if key not in _NOT_ARGUMENTS}
    _refuse_what_only_dbt_can_run(given, config)

    def other(reference: str) -> dict[str, Any]:
        if not (key := manifest.referred(reference, test)):
            raise NotEnforcedError(f"{reference} is not a ref() or a source(). Declare the check in the spec")
        if key not in manifest.names:
            raise NotEnforcedError(f"{reference} is ephemeral, so there is no table to read")
        return name_of(key)

    entries: list[Entry] = []
    for severity, allow in _thresholds(config).items():
        call = Call(given.get("column_name"), manifest.adapter, allow, other)
        claim = _claim(macro, call, arguments)
        where = all_of([config.get("where"), given.get("row_condition"), claim.pop("where", None)])
        claim = {"allow": allow or None} | claim | {"where": where}
        entries.append(_entry(test["name"], severity, entries, claim))
    return entries


def freshness_checks(source: Node, manifest: DbtManifest) -> list[Entry]:
    config = source.get("config") or {}
    freshness = source.get("freshness") or config.get("freshness") or {}
    field = source.get("loaded_at_field") or config.get("loaded_at_field")
    entries: list[Entry] = []
    for severity, key in (("error", "error_after"), ("warning", "warn_after")):
        count, period = ((freshness.get(key) or {}).get(part) for part in ("count", "period"))
        if count is None or period is None:
            continue
        if not field:
            raise NotEnforcedError("it has no loaded_at_field")
        if (column := column_named(field)) and count:
            claim = {"column": column, "fresh_within": format_duration(timedelta(**{f"{period}s": count}))}
        else:
            claim = recency(Call(None, manifest.adapter), field=field, datepart=period, interval=count)
        entries.append(_entry("freshness", severity, entries, claim | {"where": freshness.get("filter")}))
    return entries


def _claim(macro: Callable[..., Entry], call: Call, arguments: dict[str, Any]) -> Entry:
    """dbt parses a test whatever its arguments are, so they are held to the macro's signature here."""
    try:
        return _validating(macro)(call, **arguments)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        raise NotEnforcedError(f"its argument {fault['loc'][0]} does not fit. {fault['msg']}") from None


def _entry(name: str, severity: str, earlier: list[Entry], claim: Entry) -> Entry:
    name = one_line(name, 190) + (" (warning)" if earlier else "")
    return {"name": name, **claim, "severity": severity}


def _refuse_what_only_dbt_can_run(given: dict[str, Any], config: dict[str, Any]) -> None:
    rendered_by_dbt = {key: value for key, value in given.items() if key not in ("model", "arguments")}
    for key, value in rendered_by_dbt.items():
        is_jinja = re.search(r'\{\{|\{%|"\s*(env_)?var\(', json.dumps(value))
        if is_jinja and key not in ("to", "compare_model"):
            raise NotEnforcedError(f"its argument {key} is Jinja")
    counts = ("count(*)", "sum(coalesce(diff_count,0))")  # The second is equal_rowcount's own.
    if "".join((config.get("fail_calc") or counts[0]).lower().split()) not in counts:
        raise NotEnforcedError("it has a fail_calc of its own")
    if (limit := config.get("limit")) is not None and limit <= max(_thresholds(config).values()):
        raise NotEnforcedError("its limit caps the count that its thresholds judge")


def _thresholds(config: dict[str, Any]) -> dict[str, int]:
    """How many faults are allowed before an error, and before a warning if that comes first."""
    warning = _allowed(config.get("warn_if"))
    if str(config.get("severity")).lower() == "warn":
        return {"warning": warning}
    error = _allowed(config.get("error_if"))
    return {"error": error} | ({"warning": warning} if warning < error else {})


def _allowed(condition: str | None) -> int:
    match re.findall(r"^\s*(!=|<>|>=|>)\s*(\d+)\s*$", condition or "!= 0"):
        case [("!=" | "<>", "0")]:
            return 0
        case [(">", number)]:
            return int(number)
        case [(">=", number)] if int(number):
            return int(number) - 1
    raise NotEnforcedError(f"its threshold {condition!r} is not of the form > N")
