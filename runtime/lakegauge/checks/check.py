"""What every kind of check has in common. The kinds themselves are in `declared/`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, TypeVar

from lakegauge.checks.context import Context
from lakegauge.checks.estimates import NO_VALUES
from lakegauge.checks.measurements import Measurements
from lakegauge.checks.needs import Need, Scope
from lakegauge.checks.verdict import CannotTellError, Finding, Status
from lakegauge.metrics import Schema
from lakegauge.spec.checks import CheckEntry

__all__ = ["CannotTellError", "Check", "Context", "Declared", "Finding", "Measurements", "Schema"]

Declared = TypeVar("Declared")


@dataclass(frozen=True)
class Check(ABC, Generic[Declared]):
    """One key of a monitor's entry, such as `mean` in `{column: price, mean: {max: 9}}`."""

    keys: ClassVar[tuple[str, ...]] = ()
    """The keys that this class handles."""
    comparative: ClassVar[bool] = False
    """Whether it compares the load with earlier ones, so that accepting the load overrules it."""

    key: str
    declared: Declared
    """The key's value."""
    entry: CheckEntry
    """With `column` and `by` spelled as the load spells them."""
    sensitive: bool = False
    """Whether its column is, or one that its SQL names."""
    scope: Scope = Scope.WINDOW

    @property
    @abstractmethod
    def expected(self) -> str:
        """What must hold, in words."""

    def needs(self, schema: Schema) -> Iterable[Need[Any]]:
        """What `judge` will look up besides the profile. Leave out `by`: each segment is judged alone."""
        return ()

    @abstractmethod
    def judge(self, measurements: Measurements, context: Context) -> Iterator[Finding]:
        """Raise `CannotTellError` if the measurements do not settle it."""

    @property
    def column(self) -> str:
        assert self.entry.column is not None, "the spec lets only keys of the table go without a column"
        return self.entry.column

    @property
    def by(self) -> str | None:
        return self.entry.by

    @property
    def columns(self) -> list[str]:
        """Every column that it names."""
        return [name for name in (self.entry.column, self.entry.by) if name is not None]

    @property
    def loophole(self) -> str | None:
        """Why no data could fail it, if it was declared that way."""
        return None

    @property
    def judges_empty_loads(self) -> bool:
        """Most claims about the values of no rows would hold."""
        return False

    def limited_columns(self, columns: Collection[str]) -> list[str]:
        """Those of these columns that it reads, if a single stray value in them can break it."""
        return []

    @property
    def counts_undated_rows(self) -> bool:
        """Whether the rows with no time can be measured apart, and added to a window's answer."""
        return False

    def findings(self, measurements: Measurements, context: Context) -> list[Finding]:
        try:
            return list(self.judge(measurements, context))
        except CannotTellError as reason:
            return [self.unless_optional(reason, measurements)]

    def unless_optional(self, reason: CannotTellError, measurements: Measurements) -> Finding:
        """It is unknown, but an `optional` check passes where there is no value to examine."""
        is_null = self.entry.column and not measurements.profile.columns[self.column].count
        if self.entry.optional and (is_null or str(reason) == NO_VALUES):
            return self.decided(True, NO_VALUES)
        return self.undecided(reason)

    def decided(self, holds: bool, seen: str, **details: Any) -> Finding:
        """`details` are fields of the finding, such as `value` and `rows`."""
        broken: Status = "warning" if self.entry.severity == "warning" else "failed"
        return self.finding("passed" if holds else broken, seen, **details)

    def undecided(self, reason: object, **details: Any) -> Finding:
        return self.finding("unknown", f"not evaluated: {reason}", **details)

    def finding(self, status: Status, seen: str, **details: Any) -> Finding:
        plain = Finding(
            self.key, status, self.expected, seen, self.entry.column, comparative=self.comparative
        )
        return replace(plain, **details)
