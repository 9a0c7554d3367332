"""Rules: checks that count the rows which break them."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks import wording
from lakegauge.checks.check import CannotTellError, Check, Context, Declared, Finding, Measurements, Schema
from lakegauge.checks.estimates import NO_VALUES, position
from lakegauge.checks.needs import (
    Between,
    BrokenCount,
    BrokenRows,
    Condition,
    FailingRows,
    Matches,
    NoneOf,
    OneOf,
    Orphans,
    Predicate,
    Scope,
)
from lakegauge.errors import SpecError
from lakegauge.metrics import find_column
from lakegauge.spec.checks import Parent, Value
from lakegauge.spec.sql import mentioned, only_filters

_VALUES_LISTED = 8


class Rule(Check[Declared]):
    counts = "value"

    @property
    def counts_undated_rows(self) -> bool:
        return True

    @property
    @abstractmethod
    def rule(self) -> str:
        """In words."""

    @property
    def expected(self) -> str:
        rule, allow = self.rule if self.may_be_quoted else "what the monitor declares", self.entry.allow
        if allow >= 1:
            return f"{rule}, in all but {wording.counted(int(allow), self.counts)}"
        return f"{rule}, in all but {allow * 100:g}% of the {self.counts}s" if allow else rule

    @property
    def may_be_quoted(self) -> bool:
        return True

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


class RowRule(Rule[Declared]):
    """A predicate that each row must meet."""

    @property
    @abstractmethod
    def predicate(self) -> Predicate: ...

    @property
    def may_be_quoted(self) -> bool:
        """A sensitive column's list of allowed values is a list of its values."""
        return not self.sensitive

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        return [self.column]

    def needs(self, schema: Schema) -> list[BrokenRows]:
        return [BrokenRows(self.predicate, self.sample)]


class ValuesBetween(RowRule[tuple[Value | None, Value | None]]):
    keys = ("between",)

    @property
    def predicate(self) -> Predicate:
        return Between(self.column, *self.declared)

    @property
    def rule(self) -> str:
        return wording.between(*(None if limit is None else str(limit) for limit in self.declared))


class ValuesIn(RowRule[tuple[Value, ...]]):
    keys: ClassVar[tuple[str, ...]] = ("values_in",)

    @property
    def predicate(self) -> Predicate:
        return OneOf(self.column, self.declared)

    @property
    def rule(self) -> str:
        listed, more = self.declared[:_VALUES_LISTED], len(self.declared) - _VALUES_LISTED
        return f"one of {', '.join(map(wording.shown, listed))}" + (f" and {more} more" if more > 0 else "")


class ValuesNotIn(ValuesIn):
    keys = ("values_not_in",)

    @property
    def predicate(self) -> Predicate:
        return NoneOf(self.column, self.declared)

    @property
    def rule(self) -> str:
        return f"not {super().rule}"


class ValuesMatch(RowRule[str]):
    keys = ("matches",)

    @property
    def predicate(self) -> Predicate:
        try:
            pc.match_substring_regex(pa.array([""]), self.declared)
        except pa.ArrowInvalid as error:
            raise SpecError(
                f"The pattern for {self.column!r} is not in RE2's syntax, which has no look-around "
                f"and no back-references: {str(error).removeprefix('Invalid regular expression: ')}"
            ) from None
        return Matches(self.column, self.declared)

    @property
    def rule(self) -> str:
        return f"a match of {self.declared}"


class Holds(RowRule[str]):
    keys = ("holds",)
    counts = "row"

    @property
    def predicate(self) -> Predicate:
        return Condition.of(self.declared, self.entry.where)

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        return mentioned(self.declared, columns)

    @property
    def rule(self) -> str:
        return " ".join(self.declared.split())


class References(Rule[Parent]):
    keys = ("references",)
    counts = "row"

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
    counts = "row"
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
