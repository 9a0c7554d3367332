"""Rules: checks that count the rows which break them."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import Any

from lakegauge.checks import wording
from lakegauge.checks.check import CannotTellError, Check, Context, Declared, Finding, Measurements, Schema
from lakegauge.checks.estimates import NO_VALUES, position
from lakegauge.checks.needs import (
    BrokenCount,
    BrokenRows,
    FailingRows,
    Orphans,
    RepeatedKeys,
    RowCount,
    Scope,
)
from lakegauge.checks.predicates import Between, Condition, Matches, NoneOf, OneOf, Predicate
from lakegauge.metrics import find_column
from lakegauge.spec.checks import Parent
from lakegauge.spec.sql import mentioned, only_filters

_PREDICATES: dict[str, Callable[[str, Any], Predicate]] = {
    "between": Between,
    "values_in": OneOf,
    "values_not_in": NoneOf,
    "matches": Matches,
}
_UNQUOTED = "what the monitor declares"


class Rule(Check[Declared]):
    counts = "row"
    """The noun for what it examines."""

    @property
    def counts_undated_rows(self) -> bool:
        return True

    @property
    @abstractmethod
    def rule(self) -> str:
        """In words."""

    @property
    def expected(self) -> str:
        rule, allow = self.rule, self.entry.allow
        if allow >= 1:
            return f"{rule}, in all but {wording.counted(int(allow), self.counts)}"
        return f"{rule}, in all but {allow * 100:g}% of the {self.counts}s" if allow else rule

    @property
    def judges_empty_loads(self) -> bool:
        return self.scope is Scope.TABLE

    @property
    def sample(self) -> int:
        return 0 if self.sensitive else self.entry.sample

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        [count] = (measurements[need] for need in self.needs(measurements.schema))
        if not (count.examined or self.entry.where or self.entry.optional):
            raise CannotTellError(NO_VALUES if self.entry.column else "it is null in every row")
        seen = f"broken by {count.broken:,} of {wording.counted(count.examined, self.counts)}"
        share = count.broken / max(count.examined, 1)
        yield self.tallied(
            count, f"{seen} ({wording.percent(share)})" if share else seen, context, value=share
        )

    def tallied(self, count: BrokenCount, seen: str, context: Context, **details: Any) -> Finding:
        allowed = position(self.entry.allow) * (1 if self.entry.allow >= 1 else count.examined)
        sample = () if context.redact else count.sample
        return self.decided(count.broken <= allowed, seen, rows=count.broken, sample=sample, **details)


class ValueRule(Rule[Any]):
    """A predicate that each of a column's values must meet."""

    keys = tuple(_PREDICATES)
    counts = "value"

    @property
    def predicate(self) -> Predicate:
        return _PREDICATES[self.key](self.column, self.declared)

    @property
    def rule(self) -> str:
        """A sensitive column's list of allowed values is a list of its values."""
        return _UNQUOTED if self.sensitive else str(self.predicate)

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        return [self.column]

    def needs(self, schema: Schema) -> list[BrokenRows]:
        return [BrokenRows(self.predicate, self.sample)]


class Holds(Rule[str]):
    keys = ("holds",)

    @property
    def rule(self) -> str:
        return _UNQUOTED if self.sensitive else " ".join(self.declared.split())

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        return mentioned(self.declared, columns)

    def needs(self, schema: Schema) -> list[BrokenRows]:
        return [BrokenRows(Condition.of(self.declared, self.entry.where), self.sample)]


class Unique(Rule[tuple[str, ...]]):
    """Rows with no time are compared with one another, as a window of their own."""

    keys = ("unique",)
    rule = "no key twice"
    by = None  # A key is unique within each segment just if it is unique together with the segment's column.

    @property
    def columns(self) -> list[str]:
        return [*super().columns, *self.declared]

    def needs(self, schema: Schema) -> list[RepeatedKeys | RowCount]:
        return [RepeatedKeys(self._key(schema)), *([RowCount()] if 0 < self.entry.allow < 1 else [])]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        key = self._key(measurements.schema)
        repeats = measurements[RepeatedKeys(key)]
        seen = f"{wording.counted(repeats, 'row')} with the key of an earlier row"
        count = BrokenCount(measurements[RowCount()] if 0 < self.entry.allow < 1 else 0, repeats)
        yield self.tallied(count, seen, context, check=f"unique ({', '.join(key)})", value=repeats)

    def _key(self, schema: Schema) -> tuple[str, ...]:
        return tuple(dict.fromkeys(find_column(name, schema) for name in self.columns))


class References(Rule[Parent]):
    keys = ("references",)

    @property
    def rule(self) -> str:
        return f"a key that is in {self.declared.label} ({', '.join(self.declared.column)})"

    @property
    def columns(self) -> list[str]:
        return [*super().columns, *self.declared.children]

    def needs(self, schema: Schema) -> list[Orphans]:
        key = tuple(find_column(name, schema) for name in self.declared.children or [self.column])
        return [Orphans(key, self.declared, self.sample)]


class NoFailingRows(Rule[str]):
    keys = ("failing_rows",)
    rule = "no row from its query"

    @property
    def counts_undated_rows(self) -> bool:
        return only_filters(self.declared)

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        return mentioned(self.declared, columns) if only_filters(self.declared) else []

    def needs(self, schema: Schema) -> list[FailingRows]:
        return [FailingRows(self.declared, self.sample)]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        [count] = (measurements[need] for need in self.needs(measurements.schema))
        seen = f"its query gives {wording.counted(count.broken, 'row')}"
        yield self.tallied(count, seen, context, value=count.broken)
