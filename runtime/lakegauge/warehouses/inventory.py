"""A warehouse's tables and views, and the keys that they declare, from its data dictionary."""

from itertools import groupby
from typing import NamedTuple

from lakegauge.warehouses.contract import Session


class TableName(NamedTuple):
    schema: str
    name: str


class Key(NamedTuple):
    kind: str
    """`p` for a primary key, `u` for a unique one and `f` for a foreign one."""
    columns: tuple[str, ...]
    parent: TableName | None = None
    parent_columns: tuple[str, ...] = ()


def tables(session: Session) -> list[TableName]:
    return sorted(TableName(*row) for row in session.rows(session.tables_sql))


def keys(session: Session) -> dict[TableName, list[Key]]:
    found: dict[TableName, list[Key]] = {}
    rows = sorted(session.key_columns(), key=lambda row: row[:4])
    for (schema, table, _), parts in groupby(rows, lambda row: row[:3]):
        kinds, columns, schemas, parents, parent_columns = zip(*(row[4:] for row in parts), strict=True)
        parent = TableName(schemas[0], parents[0]) if parents[0] else None
        if parent or kinds[0] != "f":  # A parent that the user may not see has no name here.
            key = Key(kinds[0], columns, parent, parent_columns if parent else ())
            found.setdefault(TableName(schema, table), []).append(key)
    return found
