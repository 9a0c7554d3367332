"""Which columns a load has, and their types."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

from lakegauge.checks.check import CannotTellError, Check, Context, Finding, Measurements, Schema
from lakegauge.checks.estimates import missing_figure
from lakegauge.checks.needs import ColumnProfile
from lakegauge.metrics import Column, ColumnType, Profile
from lakegauge.spec.checks import SchemaChange, SchemaRule


class MissingColumn(Check[None]):
    """Takes the place of an entry that names a column which the load lacks."""

    expected = "a column to check"

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        yield self.decided(False, "the column is gone")


class HasType(Check[str | tuple[str, ...]]):
    keys = ("type",)

    @property
    def kinds(self) -> tuple[str, ...]:
        return (self.declared,) if isinstance(self.declared, str) else self.declared

    @property
    def expected(self) -> str:
        return " or ".join(self.kinds)

    def needs(self, schema: Schema) -> list[ColumnProfile]:
        return [ColumnProfile(self.column)]

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        column = measurements[ColumnProfile(self.column)]
        if column.type.kind == "null":
            raise missing_figure(column)
        # Oracle and Snowflake keep their integers as decimals with no fraction.
        is_whole = column.type == ColumnType("decimal") and "integer" in self.kinds
        yield self.decided(is_whole or column.type.kind in self.kinds, column.type.kind)


class SameSchema(Check[SchemaRule | None]):
    """Undeclared, it is more lenient: only a removed column fails, and numbers may change their type."""

    keys = ("schema",)
    comparative = True
    expected = "no change"

    @property
    def loophole(self) -> str | None:
        allows_all = self.declared and set(self.declared.allow) == set(get_args(SchemaChange))
        return "it allows every kind of change" if allows_all else None

    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        if not context.references:
            raise CannotTellError("there is no baseline to compare with")
        profile, allowed = measurements.profile, self.declared.allow if self.declared else ()
        changes = [
            (change, name, expected, seen)
            for change, name, expected, seen in self._changes(profile, context.references)
            if change not in allowed and (self.declared or not _is_known(change, name, profile, context))
        ]
        for change, name, expected, seen in changes:
            finding = self.decided(False, seen, column=name, expected=expected, change=seen)
            yield finding if self.declared or change == "removed" else replace(finding, status="warning")
        if not changes:
            yield self.decided(True, "only allowed changes" if allowed else "no change")

    def _changes(
        self, load: Profile, earlier: Sequence[Profile]
    ) -> Iterator[tuple[SchemaChange, str, str, str]]:
        """The kind of each change, its column, what was expected and what was seen."""
        usual = _usual_schema(earlier)
        for name, was in usual.items():
            column = load.get(name)
            if column is None:
                yield "removed", name, f"a column of type {was}", "the column is gone"
            elif self._is_retyped(was, column):
                yield "retyped", name, str(was), f"the type changed from {was} to {column.type}"
        known = {name.casefold() for name in [*usual, *earlier[-1].columns]}
        for name, column in load.columns.items():
            if name.casefold() not in known:
                yield "added", name, "no such column", f"a new column of type {column.type}"

    def _is_retyped(self, was: ColumnType, column: Column) -> bool:
        """Text files are typed by their values: no value gives no type, and whole prices give integers."""
        if was.kind == "null" or not column.count or str(was) == str(column.type):
            return False
        return self.declared is not None or not (was.is_number and column.type.is_number)


def _is_known(change: SchemaChange, name: str, load: Profile, context: Context) -> bool:
    """A harmless change is told once: a new column, or digits that a text file reads now as text, now not."""
    if change == "removed" or context.baseline is not None:
        return False
    earlier = [column for past in context.history or () if (column := past.profile.get(name))]
    if change == "added":
        return bool(earlier)
    now = load.column(name)
    is_numeric = all(map(_holds_numbers, [now, *filter(None, (it.get(name) for it in context.references))]))
    return is_numeric and any(column.type == now.type for column in earlier)


def _holds_numbers(column: Column) -> bool:
    is_digits = column.shapes and column.shapes.traits()["only_digits"] == column.count
    return bool(is_digits or column.type.is_number or not column.count)


def _usual_schema(profiles: Sequence[Profile]) -> Schema:
    """The columns that most of the profiles have, each with its commonest type."""
    names, types = {}, defaultdict[str, Counter[ColumnType]](Counter)
    pairs = Counter((name, column.type) for profile in profiles for name, column in profile.columns.items())
    for (name, type), loads in pairs.items():
        names[name.casefold()] = name
        types[name.casefold()][type] += loads
    return {
        names[key]: max(seen, key=lambda type: (type.kind != "null", seen[type]))
        for key, seen in types.items()
        if 2 * seen.total() > len(profiles)
    }
