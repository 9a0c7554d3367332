"""Room on the disk for rows that do not fit in memory."""

import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import IO, NamedTuple

import pyarrow as pa
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from lakegauge.errors import LakegaugeError


class SpillError(LakegaugeError):
    """The temporary folder is full, or cannot be written."""


class Block(NamedTuple):
    offset: int
    size: int
    bytes_in_memory: int
    rows: int


class Spill:
    """Tables in a file that has no name, so that the system removes it however the process ends.

    They are encrypted with a key that is only ever in memory, so no value reaches the disk in clear.
    """

    def __init__(self, compression: str | None = "lz4") -> None:
        self._cipher, self._lock = AESGCM(os.urandom(32)), Lock()
        self._options = pa.ipc.IpcWriteOptions(compression=compression, use_threads=False)

    def write(self, table: pa.Table) -> Block:
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema, options=self._options) as writer:
            writer.write_table(table)
        with self._lock, _explaining_failure():
            offset = self._file.seek(0, os.SEEK_END)
            sealed = self._cipher.encrypt(offset.to_bytes(12), memoryview(stream.getvalue()).cast("B"), None)
            self._file.write(sealed)
            self._file.flush()
        return Block(offset, len(sealed), table.nbytes, len(table))

    def read(self, block: Block) -> pa.Table:
        with self._lock, _explaining_failure():
            self._file.seek(block.offset)
            sealed = self._file.read(block.size)
        return pa.ipc.open_stream(self._cipher.decrypt(block.offset.to_bytes(12), sealed, None)).read_all()

    def close(self) -> None:
        if "_file" in vars(self):
            with _explaining_failure():
                self._file.close()

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.raw.close)  # a reader is never closed
        return file


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpillError(
            f"Cannot keep the rows that a check compares in {tempfile.tempdir or 'a temporary folder'}: "
            f"{error.strerror}. Make room there, or set TMPDIR to another folder."
        ) from None
