"""The SQL in a check: one condition or one query, which only reads. It is parsed, and never rewritten."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, ValidationInfo

from lakegauge.spec.base import is_deployed

if TYPE_CHECKING:
    from sqlglot import exp

SOURCE = "{source}"
STAND_IN = "lg_rows_"
"""Takes the place of `{source}` for the parser. It is just as long, so positions in the text still hold."""
_DIALECTS = ("duckdb", "postgres", "oracle", "snowflake", "redshift")


def mentioned(sql: str | None, columns: Iterable[str]) -> list[str]:
    """The columns whose names stand in the text as words."""
    return [name for name in columns if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql or "", re.I)]


def unchanged_columns(sql: str, names: Iterable[str], dialect: str) -> list[str]:
    """Those of a query's columns that can hold nothing but the table's column of that name."""
    from sqlglot import exp

    query = parse(sql, is_query=True, dialect=dialect)
    if query.find(exp.SetOperation, exp.Pivot, exp.Columns):
        return []
    given = {it.alias.casefold() for it in query.find_all(exp.Alias)}
    given |= {
        it.name.casefold()
        for alias in query.find_all(exp.TableAlias)
        for it in alias.find_all(exp.Identifier)
    }
    return [name for name in names if name.casefold() not in given]


def only_filters(sql: str) -> bool:
    """Whether a query picks rows one by one, and compares none with another."""
    from sqlglot import exp

    query = parse(sql, is_query=True)
    of_many = (
        exp.AggFunc,
        exp.Window,
        exp.Group,
        exp.Having,
        exp.Join,
        exp.Subquery,
        exp.Except,
        exp.Intersect,
    )
    sources = (table for table in query.find_all(exp.Table) if table.name == STAND_IN)
    return not query.find(*of_many) and not any(table.find_ancestor(exp.Exists) for table in sources)


def grouping_columns(sql: str) -> set[str]:
    """The columns, in lower case, in which any two rows agree that a query compares with each other.

    Only a single SELECT with GROUP BY or PARTITION BY is known to have any.
    """
    from sqlglot import exp

    def has_only(node: exp.Expr | None, *clauses: str) -> bool:
        return node is None or all(name in clauses for name, clause in node.args.items() if clause)

    query = parse(sql, is_query=True)
    group, table = query.args.get("group"), query.find(exp.Table)
    is_plain = (
        len([*query.find_all(exp.Query, exp.Table)]) == 2
        and has_only(query, "expressions", "from_", "where", "group", "having", "qualify", "order")
        and has_only(table, "this", "alias")
        and has_only(query.find(exp.TableAlias), "this")
        and has_only(group, "expressions", "all")
    )
    keys = [window.args.get("partition_by") or [] for window in query.find_all(exp.Window)]
    if group:
        by_place = dict(enumerate(query.expressions, start=1))
        terms = query.expressions if group.args.get("all") else group.expressions
        keys.append([by_place.get(term.to_py(), term) if term.is_int else term for term in terms])
    names = [
        {it.name.casefold() for it in key if isinstance(it, exp.Column) and not it.table} for key in keys
    ]
    renamed = {alias.alias.casefold() for alias in query.find_all(exp.Alias)}
    return set.intersection(*names) - renamed if is_plain and names else set()


def is_keyword(word: str) -> bool:
    """Whether a column of this name must be quoted."""
    from sqlglot import exp

    try:
        return not isinstance(parse(f"{word} IS NULL", is_query=False).this, exp.Column)
    except ValueError:
        return True


def parse(sql: str, *, is_query: bool, dialect: str = _DIALECTS[0]) -> exp.Expr:
    """A monitor does not know its warehouse's kind, so any dialect will do. This one is tried first."""
    from sqlglot import Dialect, ParseError, TokenError, exp

    text, faults = sql.replace(SOURCE, STAND_IN), []
    writes: Any = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command)
    for reader in map(Dialect.get_or_raise, (dialect, *_DIALECTS)):
        try:
            parsed = reader.parse(text) if is_query else reader.parse_into(exp.Condition, text)
        except ParseError as error:
            near = error.errors[0].get("highlight") if error.errors else None
            faults.append(f"the SQL has a syntax error near {str(near).replace(STAND_IN, SOURCE)!r}.")
        except TokenError:
            faults.append("the SQL has a quote or a comment that is never closed.")
        except RecursionError:
            raise ValueError("the SQL is nested too deeply.") from None
        else:
            match [each for each in parsed if each and not isinstance(each, exp.Semicolon)]:
                case [tree] if not tree.find(*writes) and (isinstance(tree, exp.Query) or not is_query):
                    return tree
            raise ValueError(f"give one {'SELECT' if is_query else 'condition'}, which only reads.")
    raise ValueError(faults[0])


def _condition(sql: str, info: ValidationInfo) -> str:
    if not is_deployed(info):  # the function's quick path must load no parser
        from sqlglot import exp

        of_many_rows = parse(sql, is_query=False).find_all(exp.AggFunc, exp.Window, exp.Explode)
        if SOURCE in sql or any(not each.find_ancestor(exp.Select) for each in of_many_rows):
            raise ValueError("a condition is about one row. To compare rows, use failing_rows.")
    return sql.strip().rstrip(";")


def _query(sql: str, info: ValidationInfo) -> str:
    if not is_deployed(info):
        from sqlglot import exp

        if not any(table.name == STAND_IN for table in parse(sql, is_query=True).find_all(exp.Table)):
            raise ValueError(f"the query must read {SOURCE}, which stands for the rows that are judged.")
    return sql.strip()


SqlCondition = Annotated[str, AfterValidator(_condition)]
SqlQuery = Annotated[str, AfterValidator(_query)]
