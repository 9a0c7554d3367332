"""Evaluate a predicate on Arrow arrays. Limits are converted to the column's own type, never the reverse."""

import math
from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from functools import singledispatch

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks.estimates import limit_position
from lakegauge.checks.needs import Between, Condition, Matches, NoneOf, OneOf, Predicate
from lakegauge.checks.verdict import CannotTellError
from lakegauge.metrics import ColumnType
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.cells import plain, raw_values
from lakegauge.readers.columns import cells_of
from lakegauge.spec.checks import Value

AS_WRITTEN = (Matches, OneOf, NoneOf)
"""The predicates that judge a text file's cell, whatever type its column was given."""


def split_rows(predicate: Predicate, batch: pa.Table) -> tuple[Array, Array]:
    """The numbers of the rows that meet the predicate, and of those that break it."""
    is_written = isinstance(predicate, AS_WRITTEN) and cells_of(predicate.column) in batch.column_names
    cells = batch[cells_of(predicate.column) if is_written else predicate.column]
    array = plain(cells)
    rows = np.flatnonzero(array.is_valid())
    if not len(rows):
        return rows, rows
    meets = _meets(predicate, array.drop_null(), ColumnType.of(cells.type))
    if is_written and isinstance(predicate, OneOf):
        meets |= _has_listed_value(predicate, batch, plainly=True)[rows]
    if is_written and isinstance(predicate, NoneOf):
        meets &= ~_has_listed_value(predicate, batch, plainly=False)[rows]
    return rows[meets], rows[~meets]


def _has_listed_value(predicate: OneOf | NoneOf, batch: pa.Table, *, plainly: bool) -> Array:
    """A listed 1.5 also stands for the cell `1,50`, and true for `TRUE`. `$1.5` is not written `plainly`."""
    values, listed = batch.select([predicate.column]), predicate.values
    type, found = ColumnType.of(values[0].type), np.zeros(len(batch), bool)
    if type.is_number:  # a listed "01" is text, and no number
        listed = tuple(each for each in listed if not isinstance(each, str))
    with suppress(CannotTellError):  # nothing in the list is of the column's type
        found[split_rows(OneOf(predicate.column, listed), values)[0]] = True
    if type.is_number and plainly:
        pattern = r"^-?\d+$" if type.kind == "integer" else r"^-?\d*[.,]?\d*([eE][-+]?\d+)?$"
        found &= np.asarray(
            pc.match_substring_regex(batch[cells_of(predicate.column)], pattern).fill_null(False)
        )
    return found


@singledispatch
def _meets(predicate: Predicate, values: pa.Array, type: ColumnType) -> Array:
    raise NotImplementedError(predicate)


@_meets.register
def _between(predicate: Between, values: pa.Array, type: ColumnType) -> Array:
    if not type.is_ordered:
        raise CannotTellError(f"the column's type is {type.kind}, not a number or a time")
    raw = raw_values(values, type)
    meets = np.ones(len(raw), bool)
    for limit, inwards, compare in (
        (predicate.low, math.ceil, raw.__ge__),
        (predicate.high, math.floor, raw.__le__),
    ):
        if limit is not None:
            edge = type.raw(limit_position(limit, type.kind))
            meets &= compare(as_float(edge, values.type) if type.kind == "float" else inwards(edge))
    return meets


@_meets.register
def _one_of(predicate: OneOf, values: pa.Array, type: ColumnType) -> Array:
    if type.is_text:
        return np.asarray(pc.is_in(values, pa.array(listed_texts(predicate.values), values.type)))
    raws = listed_raws(predicate.values, type)
    listed = [as_float(raw, values.type) if type.kind == "float" else int(raw) for raw in raws]
    return np.isin(raw_values(values, type), listed)


def listed_texts(values: Iterable[Value]) -> list[str]:
    return [str(each).lower() if isinstance(each, bool) else str(each) for each in values]


def listed_raws(values: Iterable[Value], type: ColumnType) -> list[Fraction]:
    """The list may also hold values that no row of this type can have, and those are left out."""
    if type.kind == "nested":
        raise CannotTellError("the column is nested")
    points = []
    for each in values:
        with suppress(CannotTellError):
            points.append(type.raw(limit_position(each, type.kind)))
    if not points:
        raise CannotTellError(f"the column's type is {type.kind}, and none of the listed values is")
    return [point for point in points if type.kind == "float" or point.denominator == 1]


@_meets.register
def _none_of(predicate: NoneOf, values: pa.Array, type: ColumnType) -> Array:
    listed = OneOf(predicate.column, predicate.values)
    try:
        is_listed = _meets(listed, values, type)
        if type.kind == "string":  # a CHAR column pads its values
            unpadded = pc.ascii_rtrim(values.cast(pa.large_string(), safe=False), " ")
            is_listed = is_listed | _meets(listed, unpadded, type)
        return ~is_listed
    except CannotTellError:
        # A text file's codes are integers on just the days that have no XX among them.
        if type.is_number:
            return np.ones(len(values), bool)
        raise


@_meets.register
def _holds(predicate: Condition, values: pa.Array, type: ColumnType) -> Array:
    return np.asarray(pc.equal(values, 1))


@_meets.register
def _matches(predicate: Matches, values: pa.Array, type: ColumnType) -> Array:
    if type.kind not in ("string", "integer"):
        raise CannotTellError(f"the column's type is {type.kind}, not string or integer")
    text = values.cast(pa.large_string(), safe=False)
    return np.asarray(pc.match_substring_regex(text, rf"\A(?:{predicate.pattern})\z"))


def as_float(limit: Fraction, type: pa.DataType) -> float:
    """In a column of 32-bit floats, 0.1 is a little more than 0.1, and is still meant to be allowed."""
    return float(pa.scalar(float(limit)).cast(type).as_py())
