"""Work on all the keys or rows of a load in little memory, by way of a temporary file."""

import math
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from lakegauge.errors import LakegaugeError
from lakegauge.metrics.arrays import Array
from lakegauge.metrics.categories import grouped_rows
from lakegauge.metrics.cells import row_hashes
from lakegauge.readers import QueryReader

BYTES_IN_MEMORY = 2**23
_MOST_BUCKETS = 128
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Block(NamedTuple):
    offset: int
    size: int
    bytes_in_memory: int
    rows: int


class Spill:
    """Tables in a file that has no name, so that the system removes it however the process ends.

    They are encrypted with a key that is only ever in memory, so no value reaches the disk in clear.
    """

    def __init__(self) -> None:
        self._cipher, self._lock = AESGCM(os.urandom(32)), Lock()

    def write(self, table: pa.Table) -> Block:
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema, options=_COMPRESSED) as writer:
            writer.write_table(table)
        with self._lock, _explaining_failure():
            offset = self._file.seek(0, os.SEEK_END)
            sealed = self._cipher.encrypt(offset.to_bytes(12), stream.getvalue().to_pybytes(), None)
            self._file.write(sealed)
            self._file.flush()
        return Block(offset, len(sealed), table.nbytes, len(table))

    def read(self, block: Block) -> pa.Table:
        with self._lock, _explaining_failure():
            self._file.seek(block.offset)
            sealed = self._file.read(block.size)
        return pa.ipc.open_stream(self._cipher.decrypt(block.offset.to_bytes(12), sealed, None)).read_all()

    def reader(self, schema: pa.Schema, blocks: Sequence[Block]) -> QueryReader:
        """These blocks, for queries in DuckDB's SQL."""
        # A function that reads only warehouses has no DuckDB.
        from lakegauge.gauging.local_sql import local_reader

        return local_reader(schema, lambda: map(self.read, blocks))

    def close(self) -> None:
        if "_file" in vars(self):
            with _explaining_failure():
                self._file.close()

    @cached_property
    def _file(self) -> IO[bytes]:
        return tempfile.TemporaryFile()


def count_repeats(spill: Spill, blocks: list[Block]) -> int:
    """The rows less the distinct keys. Nulls equal each other, as in SQL's GROUP BY."""
    repeats = 0
    for bucket in dealt(spill, blocks, bucket_count(blocks), row_hashes).values():
        keys = pa.concat_tables(map(spill.read, bucket))
        repeats += len(keys) - len(keys.group_by(keys.column_names).aggregate([]))
    return repeats


def bucket_count(blocks: Sequence[Block]) -> int:
    """Enough for each to fit in memory."""
    size = sum(block.bytes_in_memory for block in blocks)
    return max(min(math.ceil(size / BYTES_IN_MEMORY), _MOST_BUCKETS), 1)


def dealt(
    spill: Spill, blocks: Sequence[Block], count: int, hashes: Callable[[pa.Table], Array]
) -> dict[int, list[Block]]:
    """Deal the rows out by their keys' hashes, so that equal keys share a bucket."""
    if count == 1:
        return {0: list(blocks)} if blocks else {}
    buckets = defaultdict(list)
    for rows in map(spill.read, blocks):
        for number, part in grouped_rows(rows, (hashes(rows) % count).astype(np.int16)):
            buckets[number].append(spill.write(part))
    return buckets


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LakegaugeError(
            f"Cannot keep the rows that a check compares in {tempfile.tempdir or 'a temporary folder'}: "
            f"{error.strerror}. Make room there, or set TMPDIR to another folder."
        ) from None
