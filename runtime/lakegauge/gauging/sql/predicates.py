"""A predicate as SQL that holds in just the rows where it holds in Arrow."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lakegauge.checks.needs import BrokenRows, Need, NullCount
from lakegauge.checks.predicates import Between, Condition, Matches, NoneOf, OneOf, Predicate, Raw, as_text
from lakegauge.checks.verdict import CannotTellError
from lakegauge.gauging.sql.patterns import in_posix
from lakegauge.gauging.sql.rows import PAD, NotInSqlError, Rows, SourceColumn

EVERY_ROW, NO_ROW = "1 = 1", "1 = 0"
_LONGEST_LIST = 1_000  # Oracle's


class SqlRule(NamedTuple):
    """Conditions on a row."""

    examined: str
    broken: str
    doubtful: str = NO_ROW
    """If any row meets this, the warehouse's answer cannot be trusted."""


@dataclass
class RuleWriter:
    """Writes rules. The texts and times in them become binds."""

    rows: Rows
    binds: dict[str, object] = field(default_factory=dict)

    def of(self, need: Need[Any]) -> SqlRule:
        if isinstance(need, NullCount):
            column = self.rows.columns[need.column]
            return SqlRule(EVERY_ROW, f"{column.value if column.is_comparable else column.name} IS NULL")
        if isinstance(need, BrokenRows):
            return self._of_predicate(need.predicate)
        return SqlRule(EVERY_ROW, NO_ROW)

    def _of_predicate(self, predicate: Predicate) -> SqlRule:
        if isinstance(predicate, Condition):
            flag = self.rows.flag(predicate)
            return SqlRule(f"{flag} IS NOT NULL", f"{flag} = 0")
        column = self.rows.columns[predicate.column]
        try:
            meets = self._meets(predicate, column)
        except CannotTellError:  # it does not fit the column's type, which matters only if there are values
            return SqlRule(NO_ROW, NO_ROW, f"{column.name} IS NOT NULL")
        rule = SqlRule(f"{column.value} IS NOT NULL", f"{column.value} IS NOT NULL AND NOT ({meets})")
        if isinstance(predicate, Matches) and column.dialect.expressions.patterns == "posix for ascii":
            return rule._replace(doubtful=contains(column, column.value, "[^ -~]"))
        return rule

    def _meets(self, predicate: Predicate, column: SourceColumn) -> str:
        match predicate:
            case Between() if column.type.is_ordered:
                return self._between(predicate, column)
            case OneOf():
                return self._is_listed(predicate, column)
            case NoneOf():
                return f"NOT ({self._is_listed(predicate, column)})"
            case Matches() if column.type.kind == "string":
                is_re2 = column.dialect.expressions.patterns == "re2"
                pattern = predicate.anchored if is_re2 else in_posix(predicate.pattern)
                return contains(column, column.value, pattern)
        raise NotInSqlError

    def _between(self, predicate: Between, column: SourceColumn) -> str:
        type, limits = column.type, predicate.raw_limits(column.type, column.field.type)
        signed = ((sign, raw) for sign, raw in zip((">=", "<="), limits, strict=True) if raw is not None)
        tests = [f"{column.value} {sign} {self._constant(raw, column)}" for sign, raw in signed]
        if type.kind == "float":  # in SQL, NaN is the greatest number
            tests.append(f"NOT ({column.is_nan})")
        if type.kind == "decimal" and column.dialect.expressions.decimals_hold_nan:
            tests.append(f"{column.value} <> 'NaN'")
        return " AND ".join(tests)

    def _is_listed(self, predicate: OneOf | NoneOf, column: SourceColumn) -> str:
        if column.type.is_text:
            texts = [self._bound(as_text(each) + PAD * column.is_padded) for each in predicate.values]
            unpadded = f"RTRIM({column.value}, ' ')" + f" || '{PAD}'" * column.is_padded
            keys = [column.key, unpadded] if isinstance(predicate, NoneOf) else [column.key]
            return " OR ".join(_is_in(key, texts) for key in keys)
        try:
            raws = OneOf(predicate.column, predicate.values).raw_values(column.type, column.field.type)
        except CannotTellError:
            if isinstance(predicate, NoneOf) and column.type.is_number:
                return NO_ROW
            raise
        return _is_in(column.value, (self._constant(raw, column) for raw in raws))

    def _constant(self, raw: Raw, column: SourceColumn) -> str:
        type = column.type
        if type.kind == "float":
            return f"CAST({raw:.17e} AS {column.dialect.expressions.double})"
        if not type.is_temporal:
            return str(type.json(raw)).upper()
        if type.scale > 6:  # drivers bind no nanoseconds
            raise NotInSqlError
        return self._bound(type.value(raw))

    def _bound(self, value: object) -> str:
        name = f"lg_value_{len(self.binds)}"
        self.binds[name] = value
        return f":{name}"


def contains(column: SourceColumn, text: str, pattern: str) -> str:
    return column.dialect.expressions.contains.format(text, column.dialect.literal(pattern))


def _is_in(value: str, constants: Iterable[str]) -> str:
    listed = list(constants)
    parts = (listed[start : start + _LONGEST_LIST] for start in range(0, len(listed), _LONGEST_LIST))
    return " OR ".join(f"{value} IN ({', '.join(part)})" for part in parts) or NO_ROW
