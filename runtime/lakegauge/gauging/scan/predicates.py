"""Evaluate a predicate on Arrow arrays."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.checks.predicates import Between, Condition, Matches, NoneOf, OneOf, Predicate, as_text
from lakegauge.checks.verdict import CannotTellError
from lakegauge.metrics import ColumnType
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.cells import plain, raw_values
from lakegauge.readers.columns import cells_of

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


def _meets(predicate: Predicate, values: pa.Array, type: ColumnType) -> Array:
    """`values` has no nulls, and its text is binary."""
    match predicate:
        case Between():
            low, high = predicate.raw_limits(type, values.type)
            raw = raw_values(values, type)
            return np.asarray((low is None or raw >= low) & (high is None or raw <= high))
        case OneOf() if type.is_text:
            return np.asarray(pc.is_in(values, pa.array(map(as_text, predicate.values), values.type)))
        case OneOf():
            listed = predicate.raw_values(type, values.type)
            return np.isin(raw_values(values, type), listed)
        case NoneOf():
            return ~_is_listed(predicate.opposite, values, type)
        case Condition():
            return np.asarray(pc.equal(values, 1))
        case Matches() if type.kind in ("string", "integer"):
            text = values.cast(pa.large_string(), safe=False)
            return np.asarray(pc.match_substring_regex(text, predicate.anchored))
        case Matches():
            raise CannotTellError(f"the column's type is {type.kind}, not string or integer")
    raise NotImplementedError(predicate)


def _is_listed(listed: OneOf, values: pa.Array, type: ColumnType) -> Array:
    if type.kind == "string":  # A listed text counts with trailing spaces too.
        unpadded = pc.ascii_rtrim(values.cast(pa.large_string(), safe=False), " ")
        return _meets(listed, values, type) | _meets(listed, unpadded, type)
    try:
        return _meets(listed, values, type)
    except CannotTellError:
        if not type.is_number:
            raise
        # A text file's codes are integers on just the days that have no XX among them.
        return np.zeros(len(values), bool)
