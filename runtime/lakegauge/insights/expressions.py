"""The pandas expressions of conditional features, interpreted from an allow-list and never by `eval`.

Only operations in which a row's result depends on that row alone are listed: the data comes in batches,
so anything else would give figures that vary with the batch size.
"""

import ast
import operator
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from lakegauge.errors import SpecError, did_you_mean

MAX_LENGTH = 10_000
MAX_DEPTH = 60

Step = Callable[[pd.DataFrame], Any]


def _on_numbers(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Keeps `'a' * 10**9` and `9**9**9` from filling the memory."""

    def apply(left: Any, right: Any) -> Any:
        sides = [side if isinstance(side, pd.Series) else np.asarray(side) for side in (left, right)]
        if not all(pd.api.types.is_numeric_dtype(side) for side in sides):
            raise TypeError
        return operation(*sides)

    return apply


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: _on_numbers(operator.mul),
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: _on_numbers(operator.mod),
    ast.Pow: _on_numbers(lambda base, exponent: (base * 1.0) ** exponent),
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Invert: operator.invert,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_CONVERSIONS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "str": lambda column: column.astype("str"),
    "bool": lambda column: column.astype("boolean"),
    "float": lambda column: pd.to_numeric(column, errors="coerce").astype("float64"),
    "int": lambda column: np.trunc(pd.to_numeric(column, errors="coerce")).astype("Int64"),
}
_TAKE_COLUMNS = frozenset(
    {"abs", "between", "clip", "eq", "fillna", "ge", "gt", "isna", "isnull", "le", "lt", "mask", "ne"}
    | {"notna", "notnull", "round", "where"}
)
_TAKE_CONSTANTS = frozenset({"isin", "map", "replace"})  # given a column, these look across its rows
_TEXT_METHODS = frozenset(
    {"contains", "count", "endswith", "find", "fullmatch", "get", "isalnum", "isalpha", "isdigit"}
    | {"islower", "isnumeric", "isupper", "len", "lower", "lstrip", "match", "replace", "rstrip", "slice"}
    | {"split", "startswith", "strip", "title", "upper"}
)
_TIME_PARTS = frozenset(
    {"year", "quarter", "month", "day", "dayofweek", "dayofyear", "weekday", "hour", "minute", "second"}
    | {"days"}
)
_KEYWORDS = frozenset(
    {"case", "decimals", "inclusive", "left", "lower", "na", "other", "pat", "regex", "repl", "right"}
    | {"start", "stop", "upper", "value"}
)
_ACROSS_ROWS = frozenset(
    {"agg", "all", "any", "bfill", "count", "cummax", "cummin", "cumprod", "cumsum", "diff", "duplicated"}
    | {"ffill", "groupby", "len", "max", "mean", "median", "min", "mode", "nunique", "pct_change", "prod"}
    | {"quantile", "rank", "rolling", "shift", "std", "sum", "unique", "value_counts", "var"}
)


class Formula:
    """A checked expression over the frame `df`, and the columns that it names."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_LENGTH:
            raise SpecError(f"An expression may have at most {MAX_LENGTH:,} characters. Split it in two.")
        self.source = source.strip()
        self.columns: list[str] = []
        try:
            tree = ast.parse(self.source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise self._refusal("it is not a Python expression") from None
        if _depth(tree) > MAX_DEPTH:
            raise self._refusal(f"it nests more than {MAX_DEPTH} deep. Split it in two")
        self._evaluate = self._step(tree)

    def __call__(self, frame: pd.DataFrame) -> pd.Series:
        """One value for each row, and null for the rows that the expression leaves out."""
        try:
            with np.errstate(all="ignore"):
                return pd.Series(self._evaluate(frame), index=frame.index)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, RuntimeError) as error:
            # The error's own text can quote the data.
            types = ", ".join(f"{name} is {kind}" for name, kind in frame.dtypes.items())
            raise self._refusal(
                f"it raises {type(error).__name__} where {types or 'it reads no column'}"
            ) from None

    def _step(self, node: ast.expr) -> Step:
        match node:
            case ast.Constant() | ast.List() | ast.Tuple() | ast.Set() | ast.Dict():
                value = self._constant(node)
                return lambda _: value
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _OPERATORS
            ):
                return self._apply(_OPERATORS[type(sign)], left, right)
            case ast.UnaryOp(unary, operand) if type(unary) in _OPERATORS:
                return self._apply(_OPERATORS[type(unary)], operand)
            case ast.Call():
                return self._call(node)
            case ast.Attribute(ast.Attribute(times, "dt"), part):
                return self._apply(operator.attrgetter(f"dt.{self._allow(part, _TIME_PARTS)}"), times)
            case ast.Attribute() | ast.Subscript():
                return self._select(node)
            case ast.Name(name):
                raise self._refusal(f"{name!r} is not allowed there. Write a column as df['name']")
            case ast.BoolOp() | ast.UnaryOp() | ast.Compare() | ast.IfExp():
                raise self._refusal("conditions on columns are written with &, |, ~, isin and where")
        raise self._refusal(f"{ast.unparse(node)!r} is not allowed")

    def _select(self, node: ast.Attribute | ast.Subscript) -> Step:
        match node:
            case ast.Subscript(ast.Attribute(text, "str"), ast.Slice(start, stop, None)):
                span = [bound and self._constant(bound) for bound in (start, stop)]
                return self._apply(lambda column: column.str.slice(*span), text)
            case ast.Subscript(ast.Attribute(text, "str"), position):
                index = self._constant(position)
                return self._apply(lambda column: column.str.get(index), text)
            case ast.Subscript(ast.Attribute(ast.Name("df"), "loc"), ast.Tuple([rows, name])):
                return self._step(ast.Subscript(ast.Subscript(ast.Name("df"), name), rows))
            case ast.Attribute(frame, column) | ast.Subscript(frame, ast.Constant(str(column))):
                return self._column(frame, column)
            case ast.Subscript(values, rows):
                return self._apply(_keep_rows, values, rows)
        raise self._refusal(f"{ast.unparse(node)!r} is not allowed")

    def _column(self, frame: ast.expr, name: str) -> Step:
        match frame:
            case ast.Name("df"):
                self.columns += [] if name in self.columns else [name]
                return operator.itemgetter(name)
            case ast.Subscript(whole, rows) if not isinstance(rows, ast.Constant):
                column, condition = self._column(whole, name), self._step(rows)
                return lambda df: _keep_rows(column(df), condition(df))
        raise self._refusal(f"{name!r} is not allowed there. Write a column as df['name']")

    def _call(self, node: ast.Call) -> Step:
        match node.func, node.args:
            case ast.Name("abs" | "round" as name), [column, *arguments]:
                return self._apply(lambda *values: getattr(np, name)(*values), column, *arguments)
            case ast.Attribute(column, "astype"), [ast.Name(kind) | ast.Constant(str(kind))]:
                kind = kind.lower().rstrip("0123456789").replace("string", "str")
                return self._apply(_CONVERSIONS[self._allow(kind, _CONVERSIONS)], column)
            case ast.Attribute(ast.Attribute(column, "str"), name), _:
                return self._method(node, column, f"str.{self._allow(name, _TEXT_METHODS)}")
            case ast.Attribute(column, name), _:
                return self._method(node, column, self._allow(name, _TAKE_COLUMNS | _TAKE_CONSTANTS))
            case ast.Name(name), _:
                self._allow(name, ())
        raise self._refusal(f"{ast.unparse(node.func)!r} is not allowed")

    def _method(self, call: ast.Call, column: ast.expr, path: str) -> Step:
        if path not in _TAKE_COLUMNS:
            for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
                self._constant(argument)
        owner, method = self._step(column), operator.attrgetter(path)
        arguments = [self._step(argument) for argument in call.args]
        keywords = {
            self._allow(word.arg or "**", _KEYWORDS): self._step(word.value) for word in call.keywords
        }
        if path == "str.replace" and call.args and len(str(self._constant(call.args[0]))) > 1:
            keywords.setdefault("regex", lambda _: True)  # as in pandas 1.5, which configs were written for
        return lambda df: method(owner(df))(
            *(step(df) for step in arguments), **{name: step(df) for name, step in keywords.items()}
        )

    def _apply(self, function: Callable[..., Any], *operands: ast.expr) -> Step:
        steps = [self._step(operand) for operand in operands]
        return lambda df: function(*(step(df) for step in steps))

    def _constant(self, node: ast.expr) -> Any:
        try:
            return ast.literal_eval(node)
        except (TypeError, ValueError):
            raise self._refusal(f"{ast.unparse(node)!r} must be a constant") from None

    def _allow(self, name: str, allowed: Collection[str]) -> str:
        if name in allowed:
            return name
        if name in _ACROSS_ROWS:
            raise self._refusal(
                f"{name!r} looks across rows, so it would vary by batch. Compute it in the source"
            )
        raise self._refusal(f"{name!r} is not allowed", did_you_mean(name, allowed))

    def _refusal(self, reason: str, hint: str = "") -> SpecError:
        return SpecError(f"The expression {self.source[:200]!r} cannot be used: {reason}.{hint}")


@lru_cache(maxsize=256)
def formula(source: str) -> Formula:
    """Only an expression's text travels to a worker, which checks it once."""
    return Formula(source)


def _keep_rows(column: pd.Series, condition: Any) -> pd.Series:
    if not (isinstance(condition, pd.Series) and pd.api.types.is_bool_dtype(condition)):
        raise TypeError  # a position means another row in every batch
    return column[condition]


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth
