"""Parse JSON Lines, or a JSON array of objects, into Arrow tables with a column for each key."""

import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from lakegauge.deadline import require_time_left
from lakegauge.errors import SourceError
from lakegauge.metrics import common_names
from lakegauge.readers.columns import LARGEST_FLOAT_AMOUNT, widest
from lakegauge.readers.locations import File
from lakegauge.spec.sources import FileOptions

Record = dict[str, Any]

_FIRST_BLOCK, _BLOCK, _LARGEST_DOCUMENT = 2**16, 2**23, 2**28
_BATCH_CELLS = 2**23
_MOST_COLUMNS = 10_000


@dataclass
class Parser:
    """Arrow parses the blocks that fit the types known so far. Python parses the others, and widens them."""

    options: FileOptions
    types: dict[str, pa.DataType] = field(default_factory=dict)
    as_text: set[str] = field(default_factory=set)
    """Keys with values of several types, or with numbers that 64 bits would round."""
    _large: set[str] = field(default_factory=set)
    """Keys with integers that a float would round."""
    _renamed: dict[str, str] = field(default_factory=dict)
    _key_sets: dict[tuple[str, ...], None] = field(default_factory=dict)

    def tables(self, file: File) -> Iterator[pa.Table]:
        with file.decoding(self.options.encoding):
            lines_before = 0
            for block, is_document in _blocks(file, self.options.encoding):
                require_time_left()
                lines = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                is_small = lines * len(self.types) <= _BATCH_CELLS
                parsed = self._by_arrow(block) if is_small and not is_document else None
                records = _records(file, block, lines_before, is_document) if parsed is None else []
                for table in self._by_python(file, records) if parsed is None else [parsed]:
                    self._large.update(_large_columns(table, pa.types.is_integer))
                    yield table
                lines_before += lines

    def unite_names(self) -> bool:
        """From now on, make one column of keys that differ in letter case alone. True if there are any."""
        renamed = {key: name for key, name in common_names(self._key_sets).items() if key != name}
        self.types = {key: kind for key, kind in self.types.items() if key not in renamed}
        is_new, self._renamed = renamed != self._renamed, renamed
        return is_new

    def _by_arrow(self, block: bytes) -> pa.Table | None:
        # Only Python sees whether one record has a key in two letter cases.
        if not self.types or len({name.casefold() for name in self.types}) < len(self.types):
            return None
        reading = pyarrow.json.ReadOptions(use_threads=False, block_size=2**20)
        parsing = pyarrow.json.ParseOptions(pa.schema(self.types), unexpected_field_behavior="error")
        with suppress(pa.ArrowException):
            table = pyarrow.json.read_json(pa.BufferReader(block), reading, parsing)
            table.validate()
            return None if list(_large_columns(table, pa.types.is_floating)) else table
        return None

    def _by_python(self, file: File, records: list[Record]) -> Iterator[pa.Table]:
        key_sets = dict.fromkeys(map(tuple, records))
        self._key_sets.update(key_sets)
        names = dict.fromkeys(self._renamed.get(key, key) for keys in key_sets for key in keys)
        if (width := len(names | self.types)) > _MOST_COLUMNS:
            raise SourceError(f"{file.url} has more than {_MOST_COLUMNS:,} different keys, the limit.")
        if self._renamed:
            records = [{self._renamed.get(key, key): it for key, it in record.items()} for record in records]
        rows = _BATCH_CELLS // (width + 1)
        for start in range(0, len(records), rows):
            part = records[start : start + rows]
            columns = {name: self._array(name, [record.get(name) for record in part]) for name in names}
            yield pa.table(columns) if columns else pa.table({"": pa.nulls(len(part))}).select([])

    def _array(self, name: str, values: list[Any]) -> pa.Array:
        if name not in self.as_text and not self.options.keeps_as_text(name):
            if (array := self._fitted(name, values)) is not None:
                self.types[name] = array.type
                return array
            self.as_text.add(name)
        self.types[name] = pa.string()
        return pa.array(map(_as_text, values), pa.string())

    def _fitted(self, name: str, values: list[Any]) -> pa.Array | None:
        """The values in a type that holds the earlier ones too, if there is one."""
        known, kinds = self.types.get(name, pa.null()), set(map(type, values)) - {type(None)}
        is_rounded = Decimal in kinds or (float in kinds and name in self._large)
        if is_rounded or (len(kinds) > 1 and kinds != {int, float}):
            return None
        with suppress(pa.ArrowException, OverflowError):
            array = pa.array(values)
            return array.cast(widest(known, array.type))
        return None


def _large_columns(table: pa.Table, is_of_type: Callable[[pa.DataType], bool]) -> Iterator[str]:
    for name, values in zip(table.column_names, table.columns, strict=True):
        ends = pc.min_max(values).as_py().values() if is_of_type(values.type) else ()
        if any(abs(end or 0) >= LARGEST_FLOAT_AMOUNT for end in ends):
            yield name


def _as_text(value: Any) -> str | None:
    if value is None or isinstance(value, str | Decimal):
        return None if value is None else str(value)
    return json.dumps(value, ensure_ascii=False, default=float)


def _blocks(file: File, encoding: str) -> Iterator[tuple[bytes, bool]]:
    """UTF-8 in blocks of whole lines, or in one block if the file is a single document."""
    with file.open() as stream:
        source = io.BufferedReader(pa.transcoding_input_stream(stream, encoding, "utf-8"))
        block = source.read(_FIRST_BLOCK).removeprefix(b"\xef\xbb\xbf") + source.readline(_LARGEST_DOCUMENT)
        first_line = block.lstrip().partition(b"\n")[0].rstrip()
        if first_line.startswith(b"[") or first_line.endswith((b"{", b"[", b",")):
            if len(block := block + source.read(_LARGEST_DOCUMENT)) >= _LARGEST_DOCUMENT:
                raise SourceError(f"{file.url} is one JSON value of over 256 MiB. Write one object a line.")
            yield block, True
            return
        while block:
            yield block, False
            block = source.read(_BLOCK) + source.readline(_LARGEST_DOCUMENT)


def _records(file: File, block: bytes, lines_before: int, is_document: bool) -> list[Record]:
    if is_document:
        records = parsed if isinstance(parsed := _parsed(file, block.decode(), 0), list) else [parsed]
    else:
        lines = enumerate(block.splitlines(), lines_before)
        records = [_parsed(file, line.decode(), number) for number, line in lines if line.strip()]
    if not all(isinstance(record, dict) for record in records):
        raise SourceError(f'{file.url} must hold objects, such as {{"id": 1}}: one for each row.')
    return records


def _fraction(text: str) -> float | Decimal:
    number = float(text)
    return number if abs(number) < LARGEST_FLOAT_AMOUNT or "e" in text.lower() else Decimal(text)


_DECODER = json.JSONDecoder(parse_float=_fraction)


def _parsed(file: File, text: str, lines_before: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line, problem = lines_before + error.lineno, f"{error.msg} (column {error.colno})"
    except (RecursionError, ValueError):
        line, problem = lines_before + 1, "it is nested too deeply, or has a number of thousands of digits"
    raise SourceError(f"{file.url}, line {line} is not valid JSON: {problem}. Write one object a line.")
