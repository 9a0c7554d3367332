"""Arrow arrays as raw values: the one place where width, encoding, chunking and slicing matter."""

from contextlib import suppress
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.metrics.arrays import Array, integers, multiplied
from lakegauge.metrics.hashing import hash_text, hash_values, mixed, text_buffers
from lakegauge.metrics.kinds import ColumnType

LONGEST_TEXT = 1024
_INT64_DIGITS = 18
_UNIT_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def plain(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array with no encoding, and with text of any layout as large binary."""
    if isinstance(column, pa.ChunkedArray):
        chunks = [plain(chunk) for chunk in column.chunks or [pa.nulls(0, column.type)]]
        return chunks[0] if len(chunks) == 1 else pa.concat_arrays(chunks)
    if pa.types.is_dictionary(column.type):
        return plain(column.dictionary).take(column.indices)
    if pa.types.is_run_end_encoded(column.type):
        return plain(pc.run_end_decode(column))
    if isinstance(column, pa.ExtensionArray):
        return plain(column.storage)
    return column.cast(pa.large_binary()) if ColumnType.of(column.type).is_text else unviewed(column)


def unviewed(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Arrow cannot filter or reorder text views, at any depth, and Polars gives all its text as views."""
    type = _without_views(cells.type)
    return cells if type == cells.type else cells.cast(type)


def raw_values(array: pa.Array, type: ColumnType) -> Array:
    """The raw values of a plain array with no nulls."""
    if type.is_text:
        return np.asarray(abbreviated(array))
    if type.kind == "float":
        floats = np.asarray(array)
        with np.errstate(invalid="ignore"):  # a signalling NaN
            return floats.astype(np.float64, copy=False) + 0.0  # adding zero turns -0.0 into 0.0
    if pa.types.is_decimal(array.type):
        digits = _unscaled(array)
        return digits if array.type.scale >= 0 else multiplied(digits, 10**-array.type.scale)
    if type.kind in ("integer", "boolean"):
        whole = np.asarray(array)
        return integers(whole) if whole.dtype == np.uint64 else whole.astype(np.int64, copy=False)
    ticks = np.asarray(array.view(pa.int32() if array.type.bit_width == 32 else pa.int64()), np.int64)
    if type.kind == "date":
        return ticks // 86_400_000 if pa.types.is_date64(array.type) else ticks
    return multiplied(ticks, 10 ** (type.scale - _UNIT_DIGITS[array.type.unit]))


def is_wide(numbers: pa.Array) -> bool:
    """Whether a raw value is past 64 bits, so that all must be Python's integers."""
    if pa.types.is_uint64(numbers.type):
        return bool(np.asarray(numbers).max() >= 2**63)
    return pa.types.is_decimal(numbers.type) and not _fit_one_word(_words(numbers))


def narrowed(decimals: pa.Array) -> pa.Array:
    """Drop the zeros that all the values end in, if that makes them fit 64 bits and so NumPy.

    Spark's default type, for one, writes 12.5 with eighteen decimal places.
    """
    if decimals.type.precision <= _INT64_DIGITS or decimals.type.scale <= 0:
        return decimals
    largest = max(extreme.as_py().copy_abs() for extreme in pc.min_max(decimals).values())
    scale = _INT64_DIGITS - max(largest.adjusted() + 1, 0)
    if 0 <= scale < decimals.type.scale:
        with suppress(pa.ArrowInvalid):  # a digit would be lost
            return decimals.cast(pa.decimal128(_INT64_DIGITS, scale))
    return decimals


def abbreviated(text: pa.LargeBinaryArray) -> pa.LargeBinaryArray:
    """Replace the tail of each long value by a digest. Values stay distinct, and a state stays small."""
    offsets, _ = text_buffers(text)
    is_long = np.diff(offsets) > LONGEST_TEXT
    if not is_long.any():
        return text
    short = [_abbreviation(value.as_py()) for value in text.filter(is_long)]
    return pc.replace_with_mask(text, is_long, pa.array(short, text.type))


def cell_hashes(column: pa.Array | pa.ChunkedArray) -> Array:
    """A hash for each cell of any type, which is zero for a null."""
    array = plain(column)
    present, type = without_nulls(array), ColumnType.of(array.type)
    if not len(present):
        return np.zeros(len(array), np.uint64)
    if type.kind == "nested":
        return with_nulls(_nested_hashes(present), array)
    if type.is_text:
        return with_nulls(hash_text(abbreviated(present)), array)
    raw = raw_values(present, type)
    return with_nulls(
        hash_values(np.where(np.isnan(raw), np.nan, raw) if type.kind == "float" else raw, type), array
    )


def row_hashes(batch: pa.Table) -> Array:
    """A hash for each row, from its cells in the order of the columns."""
    hashes = np.ones(len(batch), np.uint64)
    for column in batch.columns:
        hashes = mixed(hashes ^ cell_hashes(column))
    return hashes


def without_nulls(array: pa.Array) -> pa.Array:
    return array.drop_null() if array.null_count else array


def with_nulls(hashes: Array, array: pa.Array) -> Array:
    """Put the hashes of the values that are present back in their rows."""
    if not array.null_count:
        return hashes
    by_row = np.zeros(len(array), np.uint64)
    by_row[np.flatnonzero(array.is_valid())] = hashes
    return by_row


def _without_views(type: pa.DataType) -> pa.DataType:
    if pa.types.is_string_view(type):
        return pa.large_string()
    if pa.types.is_binary_view(type):
        return pa.large_binary()
    fields = [type.field(index) for index in range(type.num_fields)]
    changed = [field.with_type(_without_views(field.type)) for field in fields]
    if changed == fields:
        return type
    if pa.types.is_struct(type):
        return pa.struct(changed)
    if pa.types.is_map(type):
        return pa.map_(*changed[0].type)
    is_list = pa.types.is_list(type) or pa.types.is_large_list(type) or pa.types.is_fixed_size_list(type)
    return pa.large_list(changed[0]) if is_list else type


def _abbreviation(value: bytes) -> bytes:
    tail = f"… {blake2b(value, digest_size=8).hexdigest()}".encode()
    end = LONGEST_TEXT - len(tail)
    while end and value[end] & 0xC0 == 0x80:  # do not cut a character in two
        end -= 1
    return value[:end] + tail


def _unscaled(decimals: pa.Array) -> Array:
    if not len(decimals):
        return np.zeros(0, np.int64)
    words = _words(decimals)
    if _fit_one_word(words):
        return words[:, 0].astype(np.int64)
    cells = words.view(f"V{decimals.type.byte_width}").ravel().tolist()
    return np.array([int.from_bytes(cell, "little", signed=True) for cell in cells], object)


def _words(decimals: pa.Array) -> Array:
    """A row of machine words for each value, the lowest first."""
    width = decimals.type.byte_width
    words = np.frombuffer(decimals.buffers()[1], f"<i{min(width, 8)}", -1, width * decimals.offset)
    return words[: len(decimals) * max(width // 8, 1)].reshape(len(decimals), -1)


def _fit_one_word(words: Array) -> bool:
    return bool((words[:, 1:] == words[:, :1] >> 63).all())  # the higher words only repeat the sign


def _nested_hashes(array: pa.Array) -> Array:
    if pa.types.is_struct(array.type):
        return row_hashes(pa.Table.from_struct_array(array))
    if pa.types.is_map(array.type):
        array = array.view(pa.list_(array.type.field(0)))
    if pa.types.is_interval(array.type) or pa.types.is_union(array.type):
        return cell_hashes(pa.array(map(repr, array.to_pylist())))
    sizes = pc.list_value_length(array).to_numpy().astype(np.int64)
    ends = np.cumsum(sizes)
    places = np.arange(ends[-1]) - np.repeat(ends - sizes, sizes)
    items = mixed(cell_hashes(array.flatten()) ^ mixed(places.view(np.uint64)))
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(items)])
    return mixed(running[ends] - running[ends - sizes])
