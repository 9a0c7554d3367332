"""A class for each kind of check. Every file here is loaded, and its classes are found by their keys."""

import pkgutil
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from lakegauge.checks.check import Check
from lakegauge.checks.declared.columns import MissingColumn
from lakegauge.checks.needs import Need, Scope
from lakegauge.checks.predicates import Condition
from lakegauge.errors import SpecError
from lakegauge.metrics import Schema, find_column
from lakegauge.spec import Monitor
from lakegauge.spec.checks import CheckEntry, FigureBounds
from lakegauge.spec.sql import mentioned


@cache
def classes_by_key() -> dict[str, type[Check[Any]]]:
    modules = [import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    classes = [each for module in modules for each in vars(module).values() if isinstance(each, type)]
    return {key: each for each in classes if issubclass(each, Check) for key in each.keys}


def parse_checks(monitor: Monitor, columns: Collection[str]) -> list[Check[Any]]:
    """A check for each key of each entry, fitted to the columns of a load."""
    sensitive = {find_column(name, columns) for name in monitor.sensitive}
    checks = (check for entry in monitor.checks for check in _parse(entry, columns, sensitive))
    return [replace(check, scope=_scope(check, monitor, columns)) for check in checks]


def needs_of(check: Check[Any], schema: Schema) -> dict[Need[Any], Need[Any]]:
    """What to measure for each need that the check looks up: the same, with the entry's options."""
    where = Condition.of(check.entry.where) if check.entry.where else None
    return {need: replace(need, where=where, by=check.by, scope=check.scope) for need in check.needs(schema)}


def refuse_unknown_columns(
    checks: Iterable[Check[Any]], ever_seen: Iterable[str], ignored: Iterable[str] = ()
) -> None:
    """A name that no load ever had is a mistake in the monitor. One that is gone is a fault in the load."""
    known = {name.casefold(): name for name in ever_seen}.values()
    for name in [*(check.column for check in checks if isinstance(check, MissingColumn)), *ignored]:
        find_column(name, known)


def _scope(check: Check[Any], monitor: Monitor, columns: Collection[str]) -> Scope:
    """A row dated 1900 or 9999 is in no window that is judged, so a limit on that date must reach further.

    A limit on the date alone covers the table. One that also reads other columns must not, or a fault
    in any old window would fail each new one.
    """
    if check.entry.scope == "table":
        return Scope.TABLE
    if not monitor.window:
        return Scope.WINDOW
    limited = {name.casefold() for name in check.limited_columns(columns)}
    if monitor.window.column.casefold() in limited:
        return Scope.TABLE if len(limited) == 1 else Scope.WITH_STRAYS
    return Scope.WITH_UNDATED if check.counts_undated_rows else Scope.WINDOW


def _checks(entry: CheckEntry) -> Iterator[Check[Any]]:
    for key, declared in entry.claims().items():
        has_change = isinstance(declared, FigureBounds) and declared.change
        if not has_change or (declared.min, declared.max) != (None, None):
            yield classes_by_key()[key](key, declared, entry)
        if has_change:
            yield classes_by_key()["change"](f"{key} change", declared.change, entry)


def _parse(entry: CheckEntry, columns: Collection[str], sensitive: Collection[str]) -> Iterator[Check[Any]]:
    checks = list(_checks(entry))
    present = {name.casefold() for name in columns}
    if missing := [name for check in checks for name in check.columns if name.casefold() not in present]:
        yield MissingColumn("presence", None, entry.model_copy(update={"column": missing[0], "by": None}))
        return
    column, by = (name if name is None else find_column(name, columns) for name in (entry.column, entry.by))
    if by in sensitive:
        raise SpecError(f"The column {by!r} is sensitive, and segments would show its values. Use another.")
    fitted = entry.model_copy(update={"column": column, "by": by})
    in_sql = mentioned(f"{entry.where or ''} {entry.holds or ''} {entry.failing_rows or ''}", sensitive)
    for check in checks:
        is_sensitive = bool(in_sql) or any(find_column(name, columns) in sensitive for name in check.columns)
        yield replace(check, entry=fitted, sensitive=is_sensitive)
