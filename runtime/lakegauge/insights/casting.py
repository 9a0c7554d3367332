"""Casts a column to its declared type. A cell that will not cast becomes null."""

import json
from collections import Counter
from collections.abc import Callable

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.insights.schema import DataType, TimeFormat

_INTEGER = r"^\+?(?P<digits>-?\d{1,38})(?:\.0*)?$"
_NUMBER = r"(?i)^[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)$"
_TRUE = ("true", "t", "yes", "y", "1", "1.0")
_FALSE = ("false", "f", "no", "n", "0", "0.0")
_TIME = pa.timestamp("us")
_USUAL_TIMES = TimeFormat()


def cast(cells: pa.Array, data_type: DataType, form: TimeFormat = _USUAL_TIMES) -> pa.Array:
    match data_type:
        case DataType.INTEGER:
            return _as_integers(cells)
        case DataType.FLOAT:
            floats = as_floats(cells)
            return _where(pc.is_finite(floats), floats)
        case DataType.BOOLEAN:
            return _as_booleans(cells)
        case DataType.DATETIME | DataType.TIMESTAMP if _is_time(cells):
            return cells.cast(_TIME, safe=False)  # in UTC, if they have a zone
        case DataType.DATETIME:
            return _from_text(cells, form)
        case DataType.TIMESTAMP:
            return _from_epoch(cells, form)
    return as_text(cells)


def spell_as(labels: pa.Array, data_type: DataType) -> list[str]:
    """Each label as Python writes it in that type, or as it stands if it does not cast."""
    both = zip(cast(labels, data_type).to_pylist(), labels.to_pylist(), strict=True)
    return [str(given if typed is None else typed) for typed, given in both]


def without_nans(cells: pa.Array) -> pa.Array:
    """As in pandas, NaN is a missing value."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    if pa.types.is_floating(cells.type):
        return _where(pc.invert(pc.is_nan(cells)), cells.cast(pa.float64()))
    return cells


def count_types(cells: pa.Array) -> Counter[str]:
    """The values by the type that they look like."""
    text = pc.utf8_trim_whitespace(as_text(cells).drop_null())
    integers, numbers, booleans = (
        pc.match_substring_regex(text, pattern).true_count
        for pattern in (r"^[+-]?\d+$", _NUMBER, r"(?i)^(true|false)$")
    )
    strings = len(text) - numbers - booleans
    return +Counter(STRING=strings, INTEGER=integers, FLOAT=numbers - integers, BOOLEAN=booleans)


def as_text(cells: pa.Array) -> pa.Array:
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_nested(cells.type):
        return _spell_each(cells, lambda cell: json.dumps(cell, default=str))
    if pa.types.is_binary(cells.type) or pa.types.is_large_binary(cells.type):
        return _spell_each(cells, bytes.hex)
    return cells.cast(pa.string())


def as_floats(cells: pa.Array) -> pa.Array:
    if pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type):
        return cells.cast(pa.float64(), safe=False)
    text = pc.utf8_trim_whitespace(as_text(cells))
    return _where(pc.match_substring_regex(text, _NUMBER), text).cast(pa.float64())


def _as_integers(cells: pa.Array) -> pa.Array:
    if pa.types.is_signed_integer(cells.type) or pa.types.is_boolean(cells.type):
        return cells.cast(pa.int64())
    if pa.types.is_floating(cells.type):
        return _whole(cells, below=2.0**63)
    # Digits go through a decimal, because a float would round those past 2^53.
    digits = pc.struct_field(pc.extract_regex(pc.utf8_trim_whitespace(as_text(cells)), _INTEGER), "digits")
    exact = digits.cast(pa.decimal128(38, 0))
    fits = pc.and_(pc.greater_equal(exact, -(2**63)), pc.less_equal(exact, 2**63 - 1))
    integers = _where(fits, exact).cast(pa.int64())
    if integers.null_count == cells.null_count:
        return integers
    return pc.coalesce(integers, _whole(as_floats(cells), below=2.0**53))  # such as 1e3


def _whole(floats: pa.Array, below: float) -> pa.Array:
    is_whole = pc.and_(pc.equal(pc.floor(floats), floats), pc.less(pc.abs(floats), below))
    return _where(is_whole, floats).cast(pa.int64(), safe=False)


def _as_booleans(cells: pa.Array) -> pa.Array:
    word = pc.utf8_lower(pc.utf8_trim_whitespace(as_text(cells)))
    return _where(pc.is_in(word, pa.array(_TRUE + _FALSE)), pc.is_in(word, pa.array(_TRUE)))


def _from_text(cells: pa.Array, form: TimeFormat) -> pa.Array:
    """ISO 8601 is read whatever the declared format, since it has only one meaning."""
    text = pc.utf8_trim_whitespace(as_text(cells)).to_pandas()
    declared = _parse_times(text, format=form.date_format)
    if declared.null_count == cells.null_count:
        return declared
    return pc.coalesce(
        declared, _parse_times(text.where(text.str.match(r"\d{4}-\d\d-\d\d")), format="ISO8601")
    )


def _from_epoch(cells: pa.Array, form: TimeFormat) -> pa.Array:
    origin = pd.Timestamp(0 if form.origin == "unix" else form.origin).as_unit("us")
    microseconds_per_unit = pd.Timedelta(1, form.unit).value / 1000
    elapsed = pc.round(pc.multiply(as_floats(cells), microseconds_per_unit))
    instants = pc.add(_whole(elapsed, below=2.0**62), int(origin.asm8.astype("int64"))).cast(_TIME)
    year = pc.year(instants)
    return _where(pc.and_(pc.greater_equal(year, 1), pc.less_equal(year, 9999)), instants)


def _parse_times(text: pd.Series, format: str) -> pa.Array:
    return pa.array(pd.to_datetime(text, format=format, errors="coerce", utc=True)).cast(_TIME, safe=False)


def _spell_each(cells: pa.Array, spell: Callable[..., str]) -> pa.Array:
    return pa.array([None if cell is None else spell(cell) for cell in cells.to_pylist()], pa.string())


def _where(keep: pa.Array, cells: pa.Array) -> pa.Array:
    return pc.if_else(keep, cells, pa.scalar(None, cells.type))


def _is_time(cells: pa.Array) -> bool:
    return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))
