"""Finding and opening files by path, glob, folder or URL."""

import codecs
import io
import lzma
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from glob import escape
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import fsspec
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from lakegauge.cloud.aws import s3_endpoint
from lakegauge.cloud.errors import CloudError
from lakegauge.errors import SourceError, did_you_mean
from lakegauge.extras import needs_extra
from lakegauge.readers.object_storage import ObjectStorage

StorageOptions = Mapping[str, Any] | None

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_PACKINGS = {*_CODECS, ".xz", ".zip"}
_TABLE_LOG = re.compile(r"(^|/)(_delta_log/|\.hoodie/|metadata/[^/]*\.metadata\.json$)")


@dataclass(frozen=True)
class File:
    url: str
    size: int = 0
    folders: Mapping[str, str] = field(default_factory=dict)
    """The `key=value` folders between the file and where the search began."""
    storage_options: StorageOptions = field(default=None, repr=False)
    version: object = None
    """Differs once the file has been written or replaced."""

    @property
    def is_local(self) -> bool:
        return "://" not in self.url

    @property
    def extension(self) -> str:
        """That of the content, so `.csv` for `a.CSV.gz`."""
        name = PurePosixPath(self.url.lower())
        return (name.with_suffix("") if name.suffix in _PACKINGS else name).suffix

    @contextmanager
    def open(self, *, unpack: bool = True) -> Iterator[pa.NativeFile]:
        packing = PurePosixPath(self.url.lower()).suffix if unpack else None
        with reaching(self.url), ExitStack() as opened:
            if self.is_local:
                stream = opened.enter_context(pa.OSFile(os.fsencode(self.url)))
            else:
                filesystem, path = filesystem_for(self.url, self.storage_options)
                stream = opened.enter_context(filesystem.open(path))
            if packing == ".xz":
                stream = opened.enter_context(lzma.open(stream))
            elif packing == ".zip":
                archive = opened.enter_context(zipfile.ZipFile(stream))
                stream = opened.enter_context(archive.open(self._only_member(archive)))
            yield opened.enter_context(pa.input_stream(stream, compression=_CODECS.get(packing or "")))

    @contextmanager
    def open_text(self, encoding: str) -> Iterator[io.TextIOWrapper]:
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        with self.open() as stream, self.decoding(encoding):
            yield io.TextIOWrapper(io.BufferedReader(stream), codec, newline="")

    @contextmanager
    def decoding(self, encoding: str) -> Iterator[None]:
        try:
            yield
        except UnicodeError:
            raise SourceError(
                f"{self.url} is not {encoding} text. Save it as UTF-8, or set its encoding, as in "
                f"'{self.url}?encoding=cp1252' (Excel's CSV) or encoding=utf-16 (its Unicode Text)."
            ) from None

    def _only_member(self, archive: zipfile.ZipFile) -> str:
        members = [name for name in archive.namelist() if not name.endswith("/") and not _is_hidden(name)]
        if len(members) != 1:
            raise SourceError(f"{self.url} holds {len(members)} files. Unpack it, and name the ones to read.")
        if archive.getinfo(members[0]).flag_bits & 1:
            raise SourceError(f"{self.url} has a password. Unpack it, and name the file to read.")
        return members[0]


def filesystem_for(url: str, storage_options: StorageOptions = None) -> tuple[Any, str]:
    """An fsspec filesystem, and the path within it."""
    scheme, path = url.split("://", 1) if "://" in url else ("", url)
    options = dict(storage_options or {})
    if scheme in ("", "file"):
        return LocalFileSystem(), os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111
    if scheme == "s3":
        with needs_extra("aws"):
            import s3fs
        # Named, because s3fs reuses the client of any earlier call with the same arguments.
        named = {} if "client_kwargs" in options else {"endpoint_url": s3_endpoint()}
        return s3fs.S3FileSystem(**{"use_listings_cache": False, **named, **options}), path
    if scheme == "oci":
        with needs_extra("oracle"):
            return ObjectStorage(**options), path
    raise SourceError(f"{scheme}:// cannot be read. Give a path, or an s3:// or oci:// URL.")


def find_files(location: str | os.PathLike[str], storage_options: StorageOptions = None) -> list[File]:
    """The file, the files below the folder, or those that match the glob, in order of name."""
    url = os.fspath(location)
    with reaching(url):
        filesystem, path = filesystem_for(url, storage_options)
        scheme = "" if isinstance(filesystem, LocalFileSystem) else url.partition("://")[0] + "://"
        root, found = _search(filesystem, path.rstrip("/"))
    below = {name: name.removeprefix(root).lstrip("/") for name in found}
    if any(map(_TABLE_LOG.search, below.values())):
        raise SourceError(
            f"{url} is a Delta, Hudi or Iceberg table, whose folder also holds deleted rows. "
            "Give the table's own folder, with format delta or iceberg. Read Hudi through a warehouse."
        )
    files = [
        File(scheme + name, entry["size"], _partition_folders(below[name]), storage_options, _version(entry))
        for name, entry in sorted(found.items())
        if not _is_hidden(below[name])
    ]
    if not files:
        raise SourceError(f"There is no file at {url}.{'' if scheme else _nearest_file(path)}")
    return files


def _version(entry: Mapping[str, Any]) -> object:
    if tag := entry.get("ETag"):
        return tag
    with suppress(OSError):  # a broken link, or a file that has just gone, is reported when it is opened
        status = os.stat(entry["name"])  # noqa: PTH116
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return entry["size"]


def _search(filesystem: fsspec.AbstractFileSystem, path: str) -> tuple[str, dict[str, Any]]:
    """Where the search began, and what it found. A name that exists is never taken for a pattern."""
    # On a disk, fsspec would pass over a folder that it may not list.
    thoroughly = {"detail": True} | ({"on_error": "raise"} if isinstance(filesystem, LocalFileSystem) else {})
    root, entries = path, _entry(filesystem, path)
    if not entries and (wildcard := re.search(r"[*?\[]", path)):
        root = path[: wildcard.start()].rpartition("/")[0]
        while (deeper := _next_folder(root, path)) and filesystem.isdir(deeper):
            root = deeper
        entries = filesystem.glob(escape(root) + path.removeprefix(root), **thoroughly)
    found: dict[str, Any] = {}
    for name, entry in entries.items():
        if entry["type"] == "directory":
            found |= filesystem.find(name, **thoroughly)
        elif entry["type"] == "other" and not entry.get("islink"):
            raise SourceError(
                f"{name} is a pipe or a device, which can be read only once. Save it to a file."
            )
        else:
            found[name] = entry
    return root, {name: entry for name, entry in found.items() if not name.endswith("/")}


def _entry(filesystem: fsspec.AbstractFileSystem, path: str) -> dict[str, Any]:
    try:
        return {path: filesystem.info(path)}
    except FileNotFoundError:
        return {}


def _next_folder(root: str, path: str) -> str | None:
    name, more, _ = path[len(root) + 1 :].partition("/")
    return f"{root}/{name}" if more else None


def _is_hidden(relative: str) -> bool:
    """Such as `_SUCCESS`, `.part-0.crc` and `_temporary/`, but not the partition `_day=1/`."""
    return any(part.startswith(("_", ".")) and "=" not in part for part in relative.split("/"))


def _partition_folders(relative: str) -> dict[str, str]:
    pairs = (folder.split("=", 1) for folder in relative.split("/")[:-1] if "=" in folder[1:])
    return {unquote(key): unquote(value) for key, value in pairs}


def _nearest_file(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return did_you_mean(name, os.listdir(folder)) if os.access(f"{folder}/.", os.R_OK) else ""  # noqa: PTH208


@contextmanager
def reaching(url: str) -> Iterator[None]:
    try:
        yield
    except CloudError as error:
        raise SourceError(str(error)) from None
    except (OSError, EOFError, NotImplementedError, lzma.LZMAError, zlib.error, zipfile.BadZipFile) as error:
        raise SourceError(f"{url} could not be read: {str(error) or type(error).__name__}") from None
    except Exception as error:
        if not type(error).__module__.startswith("botocore."):  # an optional library, so not imported here
            raise
        raise SourceError(f"{url} could not be reached: {error}") from None
