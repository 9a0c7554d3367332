"""A user's filter: one condition and nothing more, and the same condition for another warehouse."""

from collections.abc import Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from lakegauge.errors import SpecError
from lakegauge.warehouses import Dialect

_LONGEST = 100_000


def check_condition(text: str, dialect: Dialect) -> exp.Expr:
    if len(text) > _LONGEST:
        raise SpecError(f"The filter is longer than {_LONGEST:,} characters. Put it into a view.")
    grammar = sqlglot.Dialect.get_or_raise(dialect.name)
    try:
        tokens = grammar.tokenize(text)
        if any(token.token_type is sqlglot.TokenType.SEMICOLON or token.comments for token in tokens):
            raise SpecError("The filter must be one condition, with no semicolon or comment.")
        [condition] = grammar.parse_into(exp.Condition, text)
    except (SqlglotError, RecursionError):
        condition = None
    if condition is None or isinstance(condition, exp.Star):
        raise SpecError(
            f"The filter must be one condition in {dialect.name}'s SQL, such as id > 3, without WHERE."
        )
    if condition.find(exp.Query, exp.Placeholder, exp.Parameter):
        raise SpecError("The filter may hold no subquery or placeholder. Give a query in place of the table.")
    return condition


def translate_condition(text: str, source: Dialect, target: Dialect, columns: Sequence[str]) -> str:
    """For the cache table, whose `columns` may be spelled in another case."""
    condition = check_condition(text, source)
    if source == target and not any(column.table for column in condition.find_all(exp.Column)):
        return text
    names = {name.casefold(): name for name in columns}

    def renamed(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        if node.name.casefold() not in names:
            raise SpecError(f"The filter names {node.name}, which is no column of the cache.")
        return exp.column(names[node.name.casefold()], quoted=True)

    try:
        return condition.transform(renamed).sql(target.name, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError:
        raise SpecError(
            f"replace_where runs the filter on the cache too, and {target.name} has no way to say it. "
            "Use plain comparisons."
        ) from None
