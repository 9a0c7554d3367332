"""Which Glue tables a lake means, and which external tables are theirs."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import NamedTuple

from lakegauge.errors import SpecError


class GlueName(NamedTuple):
    database: str
    table: str

    def __str__(self) -> str:
        return f"{self.database}.{self.table}"


class ExternalName(NamedTuple):
    schema: str
    table: str

    def __str__(self) -> str:
        return f"{self.schema}.{self.table}"


def expand(wanted: Mapping[str, Sequence[str]], known: Collection[GlueName], path: str) -> list[GlueName]:
    """The tables that names and patterns in lower case stand for."""
    chosen: set[GlueName] = set()
    for database, patterns in wanted.items():
        tables = {name.table.lower(): name for name in known if name.database.lower() == database}
        for pattern in patterns:
            if not (matches := _matching(pattern, tables)):
                nearest = ", ".join(get_close_matches(pattern, tables, cutoff=0))
                advice = f"The nearest are: {nearest}." if nearest else "Its key sees no table there."
                raise SpecError(f"{path}.{database}: no Glue table matches {pattern!r}. {advice}")
            chosen.update(tables[table] for table in matches)
    return sorted(chosen)


def _matching(pattern: str, tables: Collection[str]) -> list[str]:
    return [pattern] if pattern in tables else [table for table in tables if fnmatchcase(table, pattern)]


def by_database(names: Iterable[GlueName]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for name in names:
        grouped.setdefault(name.database, []).append(name.table)
    return grouped


def recognize(
    external: Iterable[ExternalName], connection: str, databases: Iterable[str], glue: Iterable[GlueName]
) -> dict[GlueName, ExternalName]:
    """Tell from their names alone where external tables came from, for when ADW does not record it.

    A schema's name holds the connection, the database and a bucket. The longest database that fits wins,
    so that `sales` does not claim the tables of `sales_eu`.
    """
    longest_first = sorted(databases, key=len, reverse=True)
    prefixes = {database: f"GLUE${_folded(connection)}_{_folded(database)}_" for database in longest_first}
    spellings = {(name.database, _folded(name.table)): name.table for name in glue}
    found = {}
    for name in external:
        if database := next(
            (key for key, prefix in prefixes.items() if name.schema.startswith(prefix)), None
        ):
            table = spellings.get((database, _folded(name.table)), name.table.lower())
            found[GlueName(database, table)] = name
    return found


def _folded(name: str) -> str:
    return re.sub(r"\W", "_", name).upper()
