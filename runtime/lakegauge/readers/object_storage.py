"""OCI Object Storage as an fsspec filesystem, for paths such as `bucket@namespace/key`.

Unlike ocifs it goes through lakegauge's client, so it retries, names a missing grant, and never takes a
refusal for a missing file.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from fsspec import AbstractFileSystem
from fsspec.spec import AbstractBufferedFile

from lakegauge.cloud.buckets import Bucket, modified_at
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.errors import RefusedError
from lakegauge.errors import SourceError

Entry = dict[str, Any]


class ObjectStorage(AbstractFileSystem):  # type: ignore[misc]
    protocol = "oci"
    cachable = False

    def __init__(
        self,
        config: Mapping[str, Any] | str | None = None,
        profile: str = "DEFAULT",
        signer: Any = None,
        region: str | None = None,
    ) -> None:
        """`config` is the SDK's, or the path of its file."""
        import oci

        super().__init__()
        try:
            given = oci.config.from_file(config, profile) if isinstance(config, str) else config
        except oci.exceptions.ClientError as error:
            raise SourceError(f"The OCI config {config} cannot be used ({type(error).__name__}).") from None
        self._clients = Clients((given or {}) if given or signer else None, signer, region=region)

    def info(self, path: str, **_: Any) -> Entry:
        bucket, key = self._holding(path)
        if key:
            with suppress(RefusedError):  # a HEAD does not tell absent from forbidden, but the listing does
                head = bucket.head(key)
                return _file(path, int(head["content-length"]), head["etag"])
        if next(self._below(path), None) is None:
            raise FileNotFoundError(path)
        return {"name": path, "type": "directory", "size": 0}

    def find(self, path: str, detail: bool = False, **_: Any) -> dict[str, Entry] | list[str]:
        found = {entry["name"]: entry for entry in self._below(path)}
        return found if detail else list(found)

    def modified(self, path: str) -> datetime:
        bucket, key = self._holding(path)
        return modified_at(bucket.head(key))

    def cat_file(self, path: str, start: int | None = None, end: int | None = None, **_: Any) -> bytes:
        part = {} if end is None else {"range": f"bytes={start or 0}-{end - 1}"}
        bucket, key = self._holding(path)
        return bucket.download(key, **part)[0]

    def pipe_file(self, path: str, value: bytes, **_: Any) -> None:
        bucket, key = self._holding(path, "manage objects")
        bucket.write(key, value)

    def _open(self, path: str, **_: Any) -> AbstractBufferedFile:
        return AbstractBufferedFile(self, path)

    def _below(self, path: str) -> Iterator[Entry]:
        bucket, key = self._holding(path.rstrip("/"))
        for item in bucket.objects(key and f"{key}/"):
            yield _file(bucket.address(item.name).removeprefix("oci://"), item.size, item.etag)

    def _holding(self, path: str, grant: str = "read objects") -> tuple[Bucket, str]:
        if "@" not in path.partition("/")[0]:
            raise SourceError(f"oci://{path} names no namespace. Write oci://bucket@namespace/key.")
        return Bucket.holding(f"oci://{path}", self._clients, grant)


def _file(path: str, size: int, etag: str) -> Entry:
    return {"name": path, "type": "file", "size": size, "ETag": etag}
