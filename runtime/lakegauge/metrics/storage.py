"""The profile file: a line that names the format and its version, then the states as gzipped JSON."""

import gzip
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from lakegauge.errors import FormatError, LakegaugeError

VERSION = 1
MAGIC = b"lakegauge profile "

State = TypeVar("State")
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(state: object) -> bytes:
    document = _adapter(type(state)).dump_json(state)
    return b"%s%d\n%s" % (MAGIC, VERSION, gzip.compress(document, compresslevel=3, mtime=0))


def decode(kind: type[State], stored: bytes, name: str) -> State:
    header = re.match(re.escape(MAGIC) + rb"([1-9]\d{0,8})\n", stored)
    if header is None:
        raise FormatError(
            f"{name} is not a lakegauge profile. Make one with `lakegauge profile SOURCE --save`."
        )
    if (version := int(header[1])) > VERSION:
        raise FormatError(
            f"{name} has format version {version}, and this release reads up to {VERSION}. Upgrade lakegauge."
        )
    try:
        state: State = _adapter(kind).validate_json(gzip.decompress(stored[header.end() :]))
    except (OSError, EOFError, zlib.error, TypeError, ValueError):
        # The cause would quote the file's contents.
        raise FormatError(f"{name} is damaged. Restore it from a copy, or profile the data again.") from None
    return state


def is_profile_file(path: str | os.PathLike[str]) -> bool:
    """Whether this is a local file that starts as a profile does or, damaged perhaps, is named as one."""
    try:
        if not Path(path).is_file():  # looking into a pipe would use up its first bytes
            return False
        with Path(path).open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC or Path(path).suffix == ".profile"
    except OSError:
        return False


def read(path: str | os.PathLike[str]) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise LakegaugeError(f"Cannot read the profile {os.fspath(path)}: {error.strerror}.") from None


def write(path: str | os.PathLike[str], stored: bytes) -> None:
    target = Path(path).expanduser().resolve()
    draft = target.parent / f".{secrets.token_hex(8)}.tmp"
    try:
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise LakegaugeError(f"Cannot write the profile {os.fspath(path)}: it is a pipe or a device.")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if target.exists():
                    shutil.copymode(target, draft)  # a profile holds values, so a private one stays private
                file.write(stored)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LakegaugeError(f"Cannot write the profile {os.fspath(path)}: {error.strerror}.") from None
