"""The ways in which numbers, times and truth values are written.

A spelling examines one column, batch by batch. What it notes only grows, so the column's type does not depend
on where its batches were cut.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc


class Spelling(ABC):
    type: pa.DataType | None = None
    """The type of all the cells so far. None if they can all be read, but fit no one type."""
    contradiction: str | None = None
    """What to say of the column then."""
    convention = ""
    """What sets it apart from a rival spelling, such as its decimal mark."""
    needs_convention = False
    """Whether the rival would have read other values."""
    ambiguity: str | None = None
    """What to say of a column that the rival reads too."""

    @abstractmethod
    def examine(self, cells: pa.Array) -> bool:
        """Whether it can read them all. They are trimmed, and there is at least one and no null."""

    def parse(self, cells: pa.Array) -> pa.Array:
        return cells.cast(self.type)


class Booleans(Spelling):
    type = pa.bool_()

    def examine(self, cells: pa.Array) -> bool:
        return all_match(cells, "(?i:true|false)")


class ClockTimes(Spelling):
    type = pa.time64("us")

    def examine(self, cells: pa.Array) -> bool:
        return all_match(cells, r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?")

    def parse(self, cells: pa.Array) -> pa.Array:
        return join("1970-01-01T", cells).cast(pa.timestamp("us")).cast(self.type)


def stored_bytes(cells: pa.Array) -> bytes:
    """All the cells' text at once, for a quick look."""
    _, offsets, text = cells.buffers()
    ends = memoryview(offsets).cast("i") if len(cells) and text else None
    return bytes(text[ends[cells.offset] : ends[cells.offset + len(cells)]]) if ends else b""


def each_distinct(convert: Callable[[pa.Array], pa.Array], cells: pa.Array) -> pa.Array:
    encoded = cells.dictionary_encode()
    return convert(encoded.dictionary).take(encoded.indices)


def may_match(cells: pa.Array, pattern: str) -> bool:
    """Try a few cells first. Python keeps its compiled patterns, where Arrow compiles at each call."""
    return all(re.fullmatch(pattern, cell, re.ASCII) for cell in cells[:8].to_pylist())


def all_match(cells: pa.Array, pattern: str) -> bool:
    if not may_match(cells, pattern):
        return False
    # One search through all the cells joined is several times faster than one for each.
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(cells)], cells), "\x1f")
    matches = pc.match_substring_regex(joined, rf"^(?:{pattern})(?:\x1f(?:{pattern}))*$")[0].as_py()
    return bool(matches) and b"\x1f" not in stored_bytes(cells)


def join(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def try_cast(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        cells[:8].cast(kind)  # Arrow is slow to fail, since it words an error for each cell
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None
