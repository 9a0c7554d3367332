"""What must hold of a load."""

import math
from datetime import date, time
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from lakegauge.spec.base import Duration, Model

TABLE_FIGURES = ("rows", "duplicate_rows")
COLUMN_FIGURES = (
    *("count", "nulls", "null_share", "distinct", "min", "max", "sum", "mean", "stddev"),
    *("skewness", "kurtosis", "zeros", "nans", "infinities"),
)
ROW_RULES = ("between", "values_in", "matches")
_OF_A_COLUMN = (*COLUMN_FIGURES, *ROW_RULES, "quantiles", "type", "fresh_within")
_OF_THE_TABLE = (*TABLE_FIGURES, "unique", "schema_changes")


def _scalar(given: object) -> bool | int | float | str:
    """Times and decimals are kept as text, which JSON carries unchanged and the column's type then reads."""
    if isinstance(given, date | time):
        return given.isoformat()
    if isinstance(given, Decimal):
        return str(given)
    if isinstance(given, int | str) or (isinstance(given, float) and math.isfinite(given)):
        return given
    raise ValueError("give a finite number, a text, a date or a time.")


def _listed(given: object) -> object:
    return [given] if isinstance(given, str) else given


Value = Annotated[
    bool | int | float | str,
    PlainValidator(_scalar),
    WithJsonSchema({"type": ["boolean", "number", "string"]}),
]
Columns = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Share = Annotated[float, Field(ge=0, le=1)]
Ceiling = Annotated[float, Field(ge=0, allow_inf_nan=False)]
SchemaChange = Literal["added", "removed", "retyped"]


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


class DriftLimits(Model):
    """The most that each named measure may be. With none named, drift must be both large and significant."""

    ks: Ceiling | None = None
    chi_square: Ceiling | None = None
    psi: Ceiling | None = None
    jensen_shannon: Ceiling | None = None
    kullback_leibler: Ceiling | None = None
    wasserstein: Ceiling | None = None


class SchemaRule(Model):
    allow: Annotated[tuple[SchemaChange, ...], BeforeValidator(_listed)] = ()


class Check(Model):
    """One or more claims about the table, or about one of its columns."""

    column: str | None = None
    by: str | None = None
    """A column, for each of whose values the claims must hold."""
    severity: Literal["error", "warning"] = "error"

    rows: Bounds | None = None
    duplicate_rows: Bounds | None = None
    unique: Annotated[Columns, Field(min_length=1)] | None = None
    schema_changes: SchemaRule | None = Field(default=None, alias="schema")
    drift: DriftLimits | None = None
    """Of the column or, with none named, of every column."""

    type: (
        Literal[
            "integer",
            "float",
            "decimal",
            "string",
            "boolean",
            "date",
            "timestamp",
            "time",
            "binary",
            "nested",
        ]
        | None
    ) = None
    count: Bounds | None = None
    nulls: Bounds | None = None
    null_share: Bounds | None = None
    distinct: Bounds | None = None
    min: Bounds | None = None
    max: Bounds | None = None
    sum: Bounds | None = None
    mean: Bounds | None = None
    stddev: Bounds | None = None
    skewness: Bounds | None = None
    kurtosis: Bounds | None = None
    zeros: Bounds | None = None
    nans: Bounds | None = None
    infinities: Bounds | None = None
    quantiles: Annotated[dict[Share, Bounds], Field(min_length=1)] | None = None
    fresh_within: Duration | None = None

    between: tuple[Value | None, Value | None] | None = None
    values_in: Annotated[tuple[Value, ...], Field(min_length=1)] | None = None
    matches: str | None = None
    """A regular expression, in RE2's syntax, that the whole value must match."""
    allow: Share = 0
    """The share of values that may break a row rule."""
    sample: int = Field(default=0, ge=0, le=100)
    """How many of the rows that break a row rule to show."""

    def __hash__(self) -> int:
        return hash((self.column, self.by))  # `quantiles` is a dict, which pydantic's own hash would refuse

    def given(self, keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: claim for key in keys if (claim := getattr(self, key)) is not None}

    @model_validator(mode="after")
    def _claims_fit_their_subject(self) -> Self:
        of_column, of_table = self.given(_OF_A_COLUMN), self.given(_OF_THE_TABLE)
        if not (of_column or of_table or self.drift):
            raise ValueError("say what must hold, such as null_share: {max: 0.1}.")
        if of_column and self.column is None:
            raise ValueError(f"{next(iter(of_column))} needs a column.")
        if of_table and self.column is not None:
            raise ValueError("rows, duplicate_rows, unique and schema are about the table: leave out column.")
        if self.by is not None and self.given(("duplicate_rows", "schema_changes", "drift")):
            raise ValueError("by does not go with duplicate_rows, schema or drift.")
        if (self.allow or self.sample) and not self.given(ROW_RULES):
            raise ValueError("allow and sample go with between, values_in or matches.")
        return self

    @model_validator(mode="after")
    def _limits_make_sense(self) -> Self:
        if self.between:
            _in_order(*self.between)
        for limit in (self.null_share.min, self.null_share.max) if self.null_share else ():
            if limit is not None and (isinstance(limit, str) or not 0 <= limit <= 1):
                raise ValueError("null_share is a share from 0 to 1: write 10% as 0.1.")
        return self
