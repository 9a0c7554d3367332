"""Row rules. Each is a fold, so the rows that break it are counted exactly, in the profile's own scan."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks import wording
from lakegauge.checks.claims import CannotTellError, Claim, limit_position
from lakegauge.checks.verdict import Finding
from lakegauge.errors import SpecError
from lakegauge.metrics import ColumnType
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.cells import plain, raw_values
from lakegauge.spec.checks import Check

_VALUES_LISTED = 8
_LONGEST_CELL = 200


@dataclass(frozen=True)
class Breaches:
    values: int = 0
    """How many were examined. A null breaks no row rule."""
    broken: int = 0
    sample: tuple[dict[str, str | None], ...] = ()
    sample_size: int = 0
    obstacle: str | None = None

    def __add__(self, other: "Breaches") -> "Breaches":
        size = max(self.sample_size, other.sample_size)
        sample = (self.sample + other.sample)[:size]
        obstacle = self.obstacle or other.obstacle
        return Breaches(self.values + other.values, self.broken + other.broken, sample, size, obstacle)


@dataclass(frozen=True)
class RowRule:
    check: Check
    name: str
    sensitive: frozenset[str]

    def __post_init__(self) -> None:
        if self.name == "matches":
            try:
                pc.match_substring_regex(pa.array([""]), self.check.matches)
            except pa.ArrowInvalid as error:
                raise SpecError(
                    f"The pattern for {self.check.column!r} is not in RE2's syntax, which has no look-around "
                    f"and no back-references: {str(error).removeprefix('Invalid regular expression: ')}"
                ) from None

    def __call__(self, batch: pa.Table) -> Breaches:
        cells = batch[self.check.column]
        array = plain(cells)
        if array.null_count == len(array):
            return Breaches()
        rule = {"between": self._between, "values_in": self._values_in, "matches": self._matches}[self.name]
        try:
            holds = rule(array.drop_null(), ColumnType.of(cells.type))
        except CannotTellError as obstacle:
            return Breaches(obstacle=str(obstacle))
        broken = np.flatnonzero(array.is_valid())[~holds]
        size = 0 if self.check.column in self.sensitive else self.check.sample
        return Breaches(len(holds), len(broken), tuple(self._row(batch, at) for at in broken[:size]), size)

    def judge(self, breaches: Breaches) -> Finding:
        allowance = f", in all but {self.check.allow * 100:g}% of the values" if self.check.allow else ""
        claim = Claim(self.check, self.name, self._expected() + allowance)
        if not breaches.values:
            return claim.undecided(breaches.obstacle or "the column has no values")
        share = Fraction(breaches.broken, breaches.values)
        seen = f"broken by {breaches.broken:,} of {wording.counted(breaches.values, 'value')}"
        return claim.decided(
            share <= Fraction(str(self.check.allow)),
            f"{seen} ({wording.percent(float(share))})" if share else seen,
            value=float(share),
            rows=breaches.broken,
            sample=breaches.sample,
        )

    def _between(self, values: pa.Array, type: ColumnType) -> Array:
        if not type.is_ordered:
            raise CannotTellError(f"the column's type is {type.kind}, not a number or a time")
        raw, (low, high) = raw_values(values, type), self.check.between or (None, None)
        holds = np.ones(len(raw), bool)
        for limit, inwards, compare in ((low, math.ceil, raw.__ge__), (high, math.floor, raw.__le__)):
            if limit is not None:
                edge = _as_raw(limit, type)
                holds &= compare(_as_stored(edge, values) if type.kind == "float" else inwards(edge))
        return holds

    def _values_in(self, values: pa.Array, type: ColumnType) -> Array:
        allowed = self.check.values_in or ()
        if type.is_text:
            texts = [str(each).lower() if isinstance(each, bool) else str(each) for each in allowed]
            return np.asarray(pc.is_in(values, pa.array(texts, values.type)))
        if type.kind == "nested":
            raise CannotTellError("the column is nested")
        points = [_as_raw(each, type) for each in allowed]
        if type.kind == "float":
            return np.isin(raw_values(values, type), [_as_stored(point, values) for point in points])
        return np.isin(raw_values(values, type), [int(point) for point in points if point.denominator == 1])

    def _matches(self, values: pa.Array, type: ColumnType) -> Array:
        if type.kind not in ("string", "integer"):
            raise CannotTellError(f"the column's type is {type.kind}, not string or integer")
        text = values.cast(pa.large_string(), safe=False)
        return np.asarray(pc.match_substring_regex(text, rf"\A(?:{self.check.matches})\z"))

    def _expected(self) -> str:
        if self.check.column in self.sensitive:
            return "what the monitor declares"  # a list of allowed values is a list of its values
        if self.name == "between":
            low, high = (None if limit is None else str(limit) for limit in self.check.between or ())
            return wording.between(low, high)
        if self.name == "matches":
            return f"a match of {self.check.matches}"
        allowed = self.check.values_in or ()
        more = f" and {len(allowed) - _VALUES_LISTED} more" if len(allowed) > _VALUES_LISTED else ""
        return f"one of {', '.join(map(wording.shown, allowed[:_VALUES_LISTED]))}{more}"

    def _row(self, batch: pa.Table, at: int) -> dict[str, str | None]:
        """The cell at fault comes first, so that it is seen however wide the table is."""
        names = sorted(batch.column_names, key=lambda name: name != self.check.column)
        return {name: _cell_text(batch[name][at]) for name in names if name not in self.sensitive}


def _as_raw(limit: object, type: ColumnType) -> Fraction:
    point = limit_position(limit, type.kind)
    return point / 86_400 if type.kind == "date" else point * Fraction(10) ** type.scale


def _as_stored(limit: Fraction, floats: pa.Array) -> float:
    """In a column of 32-bit floats, 0.1 is a little more than 0.1, and is still meant to be allowed."""
    return float(pa.scalar(float(limit)).cast(floats.type).as_py())


def _cell_text(cell: pa.Scalar) -> str | None:
    try:
        return str(cell)[:_LONGEST_CELL] if cell.is_valid else None
    except (OverflowError, ValueError):  # a time past the year 9999, or text that is not UTF-8
        return "(cannot be shown)"
