"""Writing names and users' queries into SQL, by one database's rules."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING

from lakegauge.errors import SpecError
from lakegauge.warehouses.expressions import Expressions

if TYPE_CHECKING:
    from sqlglot import Token

_NAME_PART = r'"(?:[^"]|"")+"|[^".\s](?:[^".]*[^".\s])?'
_DOTTED_NAME = re.compile(rf"(?:{_NAME_PART})(?:\.(?:{_NAME_PART})){{0,2}}")


@dataclass(frozen=True)
class Dialect:
    name: str
    """As sqlglot knows it."""
    fold: Callable[[str], str]
    """What the database makes of a name that is not quoted."""
    limit: str = "LIMIT {rows}"
    ignores_case: bool = False
    """Even of names that are quoted."""
    names_may_hold_quotes: bool = True
    backslash_escapes: bool = False
    has_colon_paths: bool = False
    """Whether `column:key` reads a key of JSON, and so is no bind."""
    own_literal: str | None = None
    """A pattern for string literals of a form that sqlglot does not know."""
    expressions: Expressions = field(default_factory=Expressions)
    require_confined: Callable[[str], None] | None = None
    """Refuses a query that would read files, in a database whose grants do not forbid that."""

    def quote(self, name: str) -> str:
        """An exact name, which stays a name whatever it holds."""
        if not name or "\0" in name or ('"' in name and not self.names_may_hold_quotes):
            raise SpecError(f"{name!r} cannot be written as a name in {self.name}. Give it another name.")
        return '"' + name.replace('"', '""') + '"'

    def literal(self, text: str) -> str:
        escaped = text.replace("\\", "\\\\") if self.backslash_escapes else text
        return "'" + escaped.replace("'", "''") + "'"

    def parts(self, dotted: str) -> list[str]:
        """The exact names in `schema.table` as a user types it: only what is quoted keeps its case."""
        if not _DOTTED_NAME.fullmatch(dotted):
            raise SpecError(
                f"{dotted!r} is no table name. Write table, schema.table or database.schema.table."
            )
        return [
            part[1:-1].replace('""', '"') if part.startswith('"') else self.fold(part)
            for part in re.findall(_NAME_PART, dotted)
        ]

    def table(self, dotted: str) -> str:
        return ".".join(map(self.quote, self.parts(dotted)))

    def subquery(self, sql: str) -> str:
        """One query in parentheses, safe from its own closing semicolon or comment."""
        if ";" in sql:
            tokens = self._tokens(sql)
            while tokens and tokens[-1].token_type.name == "SEMICOLON":
                sql = sql[: tokens.pop().start]
            if any(token.token_type.name == "SEMICOLON" for token in tokens):
                raise SpecError("The query holds several statements. Give one SELECT.")
        return f"({sql}\n)"

    def select(self, sql: str, columns: str = "*", rest: str = "") -> str:
        """A query over the rows of another, which it calls `q`."""
        return f"SELECT {columns} FROM {self.subquery(sql)} q {rest}".rstrip()

    def with_placeholders(
        self, sql: str, binds: Mapping[str, object] | None, placeholder: Callable[[str], str]
    ) -> tuple[str, list[str]]:
        """Respell each `:name` for a driver, outside strings and comments. Also gives the names, in order."""
        known = {name.lower(): name for name in binds or ()}
        pieces, used, done = [], [], 0
        for colon, word in pairwise(self._tokens(sql) if known else ()):
            name = known.get(sql[colon.end + 1 : word.end + 1].lower())
            is_path = re.match(r'[\w"\]]', sql[colon.start - 1]) and self.has_colon_paths
            if name is not None and colon.token_type.name == "COLON" and not is_path:
                pieces += [sql[done : colon.start], placeholder(name)]
                used.append(name)
                done = word.end + 1
        return "".join([*pieces, sql[done:]]), used

    def _tokens(self, sql: str) -> list["Token"]:
        import sqlglot

        if self.own_literal:
            sql = re.sub(self.own_literal, lambda literal: "0" * len(literal[0]), sql)
        try:
            return sqlglot.tokenize(sql, read=self.name)
        except sqlglot.TokenError:
            raise SpecError("The SQL has a quote or a comment that is never closed.") from None
