"""What must hold of a load."""

import math
import re
from datetime import date, time
from decimal import Decimal
from enum import Enum, auto
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from lakegauge.spec.base import Duration, Many, Model, Name, exactly_one, listed, matching
from lakegauge.spec.sources import Source
from lakegauge.spec.sql import SqlCondition, SqlQuery


def _scalar(given: object) -> bool | int | float | str:
    """Times and decimals are kept as text, which JSON carries unchanged and the column's type then reads."""
    if isinstance(given, date | time):
        return given.isoformat()
    if isinstance(given, Decimal):
        return str(given)
    if isinstance(given, int | str) or (isinstance(given, float) and math.isfinite(given)):
        return given
    raise ValueError("give a finite number, a text, a date or a time.")


Value = Annotated[
    bool | int | float | str,
    PlainValidator(_scalar),
    WithJsonSchema({"type": ["boolean", "number", "string"]}),
]
Columns = Many[str]
Share = Annotated[float, Field(ge=0, le=1)]
Ceiling = Annotated[float, Field(ge=0, allow_inf_nan=False)]
SchemaChange = Literal["added", "removed", "retyped"]
TypeName = Literal[
    "integer", "float", "decimal", "string", "boolean", "date", "timestamp", "time", "binary", "nested"
]


def _in_order(low: Value | None, high: Value | None) -> None:
    if low is None and high is None:
        raise ValueError("give a lower limit, an upper limit or both.")
    if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
        raise ValueError("the lower limit is above the upper one.")


class Bounds(Model):
    """Both ends are allowed."""

    min: Value | None = None
    max: Value | None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        _in_order(self.min, self.max)
        return self


def _step(given: object) -> float | str:
    if isinstance(given, str) and re.fullmatch(r"[-+]?\d+(\.\d+)? ?%", given):
        return given.replace(" ", "")
    if isinstance(given, int | float) and not isinstance(given, bool) and math.isfinite(given):
        return given
    raise ValueError("give a number, or a percentage such as -10%.")


Step = Annotated[float | str, PlainValidator(_step), WithJsonSchema({"type": ["number", "string"]})]


class Change(Bounds):
    """The figure less that of the last good load."""

    min: Step | None = None
    max: Step | None = None


class FigureBounds(Bounds):
    change: Change | None = None

    @model_validator(mode="after")
    def _can_hold(self) -> Self:
        if not self.change or self.min is not None or self.max is not None:
            _in_order(self.min, self.max)
        return self


class Other(Model):
    """Rows that a check compares the load with."""

    dataset: Name | None = None
    """A dataset of the spec."""
    source: Source | None = None
    """Any source, in place of `dataset`."""

    def __hash__(self) -> int:
        return hash(self.dataset)  # a source's binds are a dict, which pydantic's own hash would refuse

    @property
    def label(self) -> str:
        return self.dataset or (self.source and self.source.table) or "the other source"

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        exactly_one(self, "dataset", "source")
        if self.source and not (self.source.path or self.source.warehouse):
            raise ValueError("its source needs a warehouse.")
        return self


class Parent(Other):
    column: Annotated[Columns, Field(min_length=1)]
    """The parent's column, or its columns."""
    children: Columns = Field(default=(), alias="from")
    """For a key of several columns, the load's own, in the same order."""


Compared = Literal["count", "nulls", "distinct", "sum", "min", "max"]
_ColumnsByFigure = Annotated[dict[Compared, Columns], Field(min_length=1)]


class Reconcile(Other):
    compare: Annotated[Many[Literal["rows"] | _ColumnsByFigure], Field(min_length=1)] = ("rows",)
    """`rows`, and figures such as `{sum: amount}`: count, nulls, distinct, sum, min or max."""
    within: Annotated[float, Field(ge=0, lt=1)] = 0
    """How far a figure may be off, as a share of the other's."""
    renamed: dict[str, str] = {}
    """The other's name for each column that it calls otherwise."""
    where: SqlCondition | None = None
    """Which of the other's rows count."""
    window: str | None = None
    """The other's column of times. By default it is that of the dataset's window."""

    @property
    def figures(self) -> list[tuple[str, str | None]]:
        groups: list[Any] = [{"rows": [None]} if each == "rows" else each for each in self.compare]
        return [(name, column) for group in groups for name, columns in group.items() for column in columns]

    @model_validator(mode="before")
    @classmethod
    def _known_figures(cls, given: Any) -> Any:
        compare = listed(given.get("compare", ())) if isinstance(given, dict) else ()
        for each in compare if isinstance(compare, list) else ():
            if each != "rows" and not (isinstance(each, dict) and {*each} <= {*get_args(Compared)}):
                known = ", ".join(get_args(Compared))
                raise ValueError(f"compare takes rows, and figures such as {{sum: amount}}: {known}.")
        return given


class DriftLimits(Model):
    """The most that each named measure may be. With none named, drift must be both large and significant."""

    ks: Ceiling | None = None
    chi_square: Ceiling | None = None
    psi: Ceiling | None = None
    jensen_shannon: Ceiling | None = None
    kullback_leibler: Ceiling | None = None
    wasserstein: Ceiling | None = None


class SchemaRule(Model):
    allow: Many[SchemaChange] = ()


class Subject(Enum):
    """What a key of an entry is about, which decides the options that go with it."""

    TABLE = auto()
    COLUMN = auto()
    EITHER = auto()
    COUNTED = auto()
    """It counts the rows that break it."""


T = TypeVar("T")
OfTable = Annotated[T | None, Subject.TABLE]
OfColumn = Annotated[T | None, Subject.COLUMN]
RowRule = Annotated[T | None, Subject.COLUMN, Subject.COUNTED]
RuleOfEither = Annotated[T | None, Subject.EITHER, Subject.COUNTED]
Values = Annotated[tuple[Value, ...], Field(min_length=1)]
OfEither = Annotated[T | None, Subject.EITHER]


_NOT_WITH = {
    "by": {"schema", "change", "failing_rows", "reconcile"},
    "expect": {"unique", "drift"},
    "where": {"schema", "change", "drift"},  # earlier loads are known only as a whole
}


class CheckEntry(Model):
    """One or more claims about the table, or about one of its columns."""

    name: (
        Annotated[str, matching(r"\S[^\r\n]{0,199}", "a name is one line of at most 200 characters.")] | None
    ) = None
    """What summaries, alerts, reports and `mute --check` call it."""
    column: str | None = None
    """The column that the claims are about. Any letter case will do."""
    where: SqlCondition | None = None
    """Only the rows that meet this SQL condition. It does not go with `schema`, `drift` or `change`."""
    by: str | None = None
    """The claims must hold for each value of this column, of which there may be 200. It does not go with
    `schema`, `change`, `failing_rows` or `reconcile`.
    """
    expect: Values | None = None
    """The values of `by` that must have rows. Without it, a value with no rows is not judged."""
    scope: Literal["window", "table"] = "window"
    """With `table`, a rule covers the rows of all windows. Its result goes with the newest window."""
    severity: Literal["error", "warning"] = "error"
    """Whether a claim that does not hold fails or warns."""
    allow: Ceiling = 0
    """How many rows may break a rule. Below 1, it is a share of the rows that were examined."""
    optional: bool = False
    """Whether the claims pass when there is no value to examine. By default they are then unknown."""
    sample: int = Field(default=0, ge=0, le=100)
    """How many rows that break a rule to show, up to 100. Stored reports and `unique` show none."""

    # The table of checks. Each key has a class in `lakegauge.checks.declared`.
    unique: Annotated[OfTable[Annotated[Columns, Field(min_length=1)]], Subject.COUNTED] = None
    """No two rows share these columns. Nulls equal each other, unless a `where` leaves them out."""
    rows: OfTable[FigureBounds] = None
    """Bounds on the number of rows."""
    duplicate_rows: OfTable[Bounds] = None
    """Bounds on the number of rows that repeat an earlier row in every column."""
    schema_changes: OfTable[SchemaRule] = Field(default=None, alias="schema")
    """No column was added, removed or retyped. `allow` lists the kinds of change that may happen."""
    count: OfColumn[FigureBounds] = None
    """Bounds on the number of values that are not null."""
    nulls: OfColumn[FigureBounds] = None
    """Bounds on the number of nulls."""
    null_share: OfColumn[FigureBounds] = None
    """Bounds on the share of nulls, from 0 to 1."""
    distinct: OfColumn[FigureBounds] = None
    """Bounds on the number of different values."""
    min: OfColumn[FigureBounds] = None
    """Bounds on the least value. Write a time in ISO 8601. A decimal may be quoted."""
    max: OfColumn[FigureBounds] = None
    """Bounds on the greatest value."""
    sum: OfColumn[FigureBounds] = None
    """Bounds on the sum."""
    mean: OfColumn[FigureBounds] = None
    """Bounds on the mean."""
    stddev: OfColumn[FigureBounds] = None
    """Bounds on the standard deviation."""
    skewness: OfColumn[FigureBounds] = None
    """Bounds on the skewness."""
    kurtosis: OfColumn[FigureBounds] = None
    """Bounds on the kurtosis."""
    zeros: OfColumn[FigureBounds] = None
    """Bounds on the number of zeros."""
    nans: OfColumn[FigureBounds] = None
    """Bounds on the number of NaNs."""
    infinities: OfColumn[FigureBounds] = None
    """Bounds on the number of infinite values."""
    quantiles: OfColumn[Annotated[dict[Share, Bounds], Field(min_length=1)]] = None
    """Bounds on each of these quantiles."""
    type: OfColumn[TypeName | Annotated[tuple[TypeName, ...], Field(min_length=1)]] = None
    """The column has this type, or one of these. A decimal with no fraction counts as an integer."""
    fresh_within: OfColumn[Duration] = None
    """The newest date or timestamp is at most this old. A date lasts until its day ends. A time with no
    zone is read in the window's zone, or else in UTC. Values that are over a day ahead are ignored.
    """
    between: RowRule[tuple[Value | None, Value | None]] = None
    """Every value lies between a low and a high end. Either may be null. NaN lies outside."""
    values_in: RowRule[Values] = None
    """Every value is in the list. Text must match exactly. A listed value that the column's type cannot
    hold is passed over.
    """
    values_not_in: RowRule[Values] = None
    """No value is in the list, with or without trailing spaces."""
    matches: RowRule[str] = None
    """Every string or integer matches this regular expression as a whole. The syntax is RE2's."""
    holds: RuleOfEither[SqlCondition] = None
    """Each row meets this condition, in the source's SQL. A row for which it is null passes."""
    references: RuleOfEither[Parent] = None
    """Every key is in a parent table. A row with a null in its key passes."""
    failing_rows: RuleOfEither[SqlQuery] = None
    """This query over `{source}` gives no row."""
    reconcile: OfTable[Reconcile] = None
    """The load's figures equal those of another table."""
    drift: OfEither[DriftLimits] = None
    """The values are spread as in the baseline. `{}` asks for the default test. Or give the most that
    `ks`, `chi_square`, `psi`, `jensen_shannon`, `kullback_leibler` or `wasserstein` may be. With no
    `column`, it applies to all columns.
    """

    def __hash__(self) -> int:
        return hash((self.column, self.by))  # `quantiles` is a dict, which pydantic's own hash would refuse

    def claims(self, *subjects: Subject) -> dict[str, Any]:
        """The keys of the table of checks that are given, or only those about these subjects."""
        return {
            field.alias or name: declared
            for name, field in type(self).model_fields.items()
            if (declared := getattr(self, name)) is not None
            and any(subject in field.metadata for subject in subjects or Subject)
        }

    @model_validator(mode="after")
    def _claims_fit_their_subject(self) -> Self:
        if not self.claims():
            raise ValueError("say what must hold, such as null_share: {max: 0.1}.")
        if self.column is None and (keys := self.claims(Subject.COLUMN)):
            raise ValueError(f"{next(iter(keys))} needs a column.")
        if self.column is not None and (keys := self.claims(Subject.TABLE)):
            raise ValueError(f"{next(iter(keys))} is about the table: leave out column.")
        if (parent := self.references) and len(parent.children or [*filter(None, [self.column])]) != len(
            parent.column
        ):
            raise ValueError("references needs a column or, for a key of several, as many in from.")
        return self

    @model_validator(mode="after")
    def _options_fit_the_claims(self) -> Self:
        keys = {*self.claims(), *("change" for it in self.claims().values() if getattr(it, "change", None))}
        for option, refused in _NOT_WITH.items():
            if getattr(self, option) and (clashes := sorted(keys & refused)):
                raise ValueError(f"{option} does not go with {clashes[0]}.")
        if self.expect and self.by is None:
            raise ValueError("expect lists values of by: give that too.")
        rules = self.claims(Subject.COUNTED)
        if (self.allow or self.sample) and not rules:
            raise ValueError("allow and sample go with a rule, such as between, holds or unique.")
        if self.scope == "table" and rules.keys() != keys:
            raise ValueError("scope goes only with rules, such as unique, references or holds.")
        if self.allow > 1 and self.allow % 1:
            raise ValueError("allow is a whole number of rows, or a share below 1: write 2.5% as 0.025.")
        return self

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        if self.between:
            _in_order(*self.between)
        for limit in (self.null_share.min, self.null_share.max) if self.null_share else ():
            if limit is not None and (isinstance(limit, str) or not 0 <= limit <= 1):
                raise ValueError("null_share is a share from 0 to 1: write 10% as 0.1.")
        return self
