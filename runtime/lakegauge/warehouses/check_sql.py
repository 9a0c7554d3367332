"""The SQL of checks, in a form that every warehouse takes. A user's own text goes in unchanged."""

from collections.abc import Mapping
from dataclasses import replace

from lakegauge.spec.sql import SOURCE, STAND_IN, parse
from lakegauge.warehouses.query import Query


def truth(condition: str) -> str:
    """1, 0 or null, since Oracle has no booleans. The line breaks end a closing comment."""
    return f"CAST(CASE WHEN ({condition}\n) THEN 1 WHEN NOT ({condition}\n) THEN 0 END AS DECIMAL(1, 0))"


def flagged(rows: Query, conditions: Mapping[str, str]) -> Query:
    """With a further column for each condition, under its key."""
    flags = [f"{truth(sql)} AS {rows.dialect.quote(name)}" for name, sql in conditions.items()]
    for flag in flags:
        _require_confined(rows, f"SELECT {flag}")
    return rows.select(", ".join(["q.*", *flags]))


def filtered(rows: Query, condition: str | None) -> Query:
    if condition is None:
        return rows
    _require_confined(rows, f"SELECT 1 WHERE ({condition}\n)")
    return rows.select("*", f"WHERE ({condition}\n)")


def over(rows: Query, sql: str) -> Query:
    """A user's query, with these rows for each `{source}`. A CTE would not do: Oracle cannot nest them."""
    from sqlglot import exp

    _require_confined(rows, sql.replace(SOURCE, STAND_IN))
    names = parse(sql, is_query=True, dialect=rows.dialect.name).find_all(exp.Identifier)
    for name in sorted((it for it in names if it.name == STAND_IN), key=lambda it: -it.meta["start"]):
        text, start = STAND_IN, name.meta["start"]
        if isinstance(name.parent, exp.Table):
            text = rows.dialect.subquery(rows.sql) + ("" if name.parent.alias else f" {STAND_IN}")
        sql = sql[:start] + text + sql[start + len(SOURCE) :]
    return replace(rows, sql=sql)


def _require_confined(rows: Query, sql: str) -> None:
    """Only the check's own SQL is held to this. Its source may be any query, as it may be any path."""
    if require := rows.dialect.require_confined:
        require(rows.dialect.with_placeholders(sql, rows.binds, lambda _: "NULL")[0])
