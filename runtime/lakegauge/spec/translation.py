"""Helpers for turning dbt's tests, a contract or a warehouse's own schema into a spec."""

import re
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.spec.checks import CheckEntry
from lakegauge.spec.documents import validate
from lakegauge.spec.places import Place

Entry = dict[str, Any]
Promise = tuple[str, Callable[[], Entry | list[Entry]]]
"""A dbt test or a contract's rule: its title, and how to write its checks."""

PLAIN_NAME = r"[^\W\d][\w$#]*"
_LONGEST_NAME = 63


class NotEnforcedError(Exception):
    """Says why a test or a rule cannot become a check."""


def translated(promises: Iterable[Promise], place: Place) -> dict[str, list[Any]]:
    """A monitor's `checks` and `not_enforced`. A promise that cannot become checks stops no other."""
    checks, not_enforced = [], []
    for title, make in promises:
        try:
            made = make()
            checks += [_checked(entry, place) for entry in (made if isinstance(made, list) else [made])]
        except NotEnforcedError as reason:
            not_enforced.append(f"{one_line(title)}: {reason}")
    return {"checks": checks, "not_enforced": not_enforced}


def _checked(entry: Entry, place: Place) -> CheckEntry:
    """The spec takes the model as it is, so that no SQL is parsed twice."""
    given = {key: value for key, value in entry.items() if value is not None}
    try:
        return validate(CheckEntry, given, "", place.folder)
    except SpecError as error:
        raise NotEnforcedError(str(error).rstrip(".")) from None


def all_of(conditions: Iterable[str | None]) -> str | None:
    """The line breaks end a closing comment."""
    given = [each for each in conditions if each]
    enclosed = (f"({each}\n)" if "--" in each else f"({each})" for each in given)
    return " AND ".join(enclosed) if len(given) > 1 else next(iter(given), None)


def one_line(text: object, longest: int = 200) -> str:
    return re.sub(r"\s+", " ", str(text)).strip()[:longest]


def as_name(text: str, prefix: str = "dbt") -> str:
    """As a spec allows names. One that is too long, or that has nothing left, ends in a digest."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", text).strip("_")
    digest = sha256(text.encode()).hexdigest()[:8]
    name = name if name[:1].isalpha() else f"{prefix}_{name or digest}"
    if len(name) > _LONGEST_NAME:
        return f"{name[: _LONGEST_NAME - 9]}_{digest}"
    return name


def name_parts(table: str, fold: Callable[[str], str]) -> list[str]:
    """Those of a table's dotted name. `fold` gives the letter case of a part that has no quotes."""
    parts = re.findall(r'"((?:[^"]|"")+)"|([^".]+)', table)
    return [quoted.replace('""', '"') or fold(plain) for quoted, plain in parts]
