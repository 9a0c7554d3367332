"""What a check needs to know about a load, as plain data. A measurer answers it, in Arrow or in SQL."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Generic, TypeVar

from lakegauge.checks.estimates import Estimate, estimate
from lakegauge.checks.predicates import Condition, Predicate
from lakegauge.checks.verdict import CannotTellError
from lakegauge.metrics import Column, Profile
from lakegauge.spec.checks import Parent, Reconcile

Answer = TypeVar("Answer", covariant=True)
NEEDS_ROWS = "this needs the rows, which a profile does not hold"


@dataclass(frozen=True)
class BrokenCount:
    examined: int = 0
    broken: int = 0
    sample: tuple[dict[str, str | None], ...] = ()
    sample_size: int = 0

    def __add__(self, other: "BrokenCount") -> "BrokenCount":
        if not isinstance(other, BrokenCount):
            return NotImplemented
        size = max(self.sample_size, other.sample_size)
        sample = (self.sample + other.sample)[:size]
        return BrokenCount(self.examined + other.examined, self.broken + other.broken, sample, size)


class Scope(Enum):
    """The rows that the newest window answers for. Any other window answers for its own alone."""

    WINDOW = auto()
    WITH_UNDATED = auto()
    """Also the rows that are null in the window's column."""
    WITH_STRAYS = auto()
    """Those, and the rows with a date that no window will have, such as 1900 or 9999."""
    TABLE = auto()


@dataclass(frozen=True, kw_only=True)
class Need(Generic[Answer]):
    where: Condition | None = None
    """Only the rows that meet this count."""
    by: str | None = None
    """A column, for each of whose values there is an answer."""
    scope: Scope = Scope.WINDOW

    @property
    def filter(self) -> str | None:
        return self.where.sql if self.where else None

    @property
    def conditions(self) -> list[Condition]:
        return [it for it in (self.where, getattr(self, "predicate", None)) if isinstance(it, Condition)]

    @property
    def columns(self) -> Sequence[str] | None:
        """Those that answer it, besides `by` and what its conditions read. None stands for all."""
        return None

    @property
    def is_in_profile(self) -> bool:
        """Whether the load's own profile answers it."""
        return isinstance(self, RowCount | OfColumn) and self.where is None and self.by is None

    def read(self, profile: Profile) -> Answer:
        """The answer, from a profile of the rows in question."""
        raise CannotTellError(NEEDS_ROWS)


@dataclass(frozen=True)
class LoadProfile(Need[Profile]):
    """No check states this need, since every load is profiled."""

    only: tuple[str, ...] | None = None

    @property
    def columns(self) -> Sequence[str] | None:
        return self.only


@dataclass(frozen=True)
class RowCount(Need[int]):
    columns = ()

    def read(self, profile: Profile) -> int:
        return profile.rows


@dataclass(frozen=True)
class OfColumn(Need[Answer]):
    column: str

    @property
    def columns(self) -> list[str]:
        return [self.column]


@dataclass(frozen=True)
class NullCount(OfColumn[BrokenCount]):
    def read(self, profile: Profile) -> BrokenCount:
        return BrokenCount(profile.rows, profile.columns[self.column].nulls)


@dataclass(frozen=True)
class Figure(OfColumn[Estimate]):
    name: str | float
    """Such as `mean`, or the share that names a quantile."""

    def read(self, profile: Profile, float_bits: int = 64) -> Estimate:
        return estimate(profile.columns[self.column], self.name, float_bits)


@dataclass(frozen=True)
class ColumnProfile(OfColumn[Column]):
    def read(self, profile: Profile) -> Column:
        return profile.columns[self.column]


@dataclass(frozen=True)
class BrokenRows(Need[BrokenCount]):
    predicate: Predicate
    sample: int = 0
    """How many of them to show."""

    @property
    def columns(self) -> Sequence[str] | None:
        return None if self.sample else [self.predicate.column]


@dataclass(frozen=True)
class Orphans(Need[BrokenCount]):
    """The rows whose key the parent lacks, of those with no null in it."""

    key: tuple[str, ...]
    parent: Parent
    sample: int = 0

    @property
    def columns(self) -> Sequence[str] | None:
        return None if self.sample else self.key


@dataclass(frozen=True)
class FailingRows(Need[BrokenCount]):
    """The rows that a query gives, of those that it read."""

    sql: str
    sample: int = 0


Figures = Mapping[datetime | None, tuple[object, ...]]
"""By the start of each window on the local clock. Under None go the rows with no time, or else all rows."""


@dataclass(frozen=True)
class Reconciled:
    ours: Figures
    theirs: Figures

    def __add__(self, other: "Reconciled") -> "Reconciled":
        """The two are of different windows."""
        if not isinstance(other, Reconciled):
            return NotImplemented
        return Reconciled({**self.ours, **other.ours}, {**self.theirs, **other.theirs})


@dataclass(frozen=True)
class Totals(Need[Reconciled]):
    other: Reconcile


@dataclass(frozen=True)
class RepeatedKeys(Need[int]):
    """How many rows have the key of an earlier row, exactly. Nulls equal each other."""

    key: tuple[str, ...] | None
    """None stands for the whole row."""

    @property
    def columns(self) -> Sequence[str] | None:
        return self.key

    def read(self, profile: Profile) -> int:
        is_known = self.key is None and profile.duplicates.exact
        return profile.duplicates.rows if is_known else super().read(profile)
