"""S3 as DuckDB's views see it. Every query reads the files anew, under its connection's key."""

import io
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import fsspec

from lakegauge_sandbox.aws.bucket_access import BucketAccess
from lakegauge_sandbox.dcat.connections import Connection


class LakeFiles(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """Paths are `lake://CONNECTION/BUCKET/KEY`."""

    protocol = "lake"
    cachable = False

    def __init__(self, connections: Mapping[str, Connection]) -> None:
        super().__init__()
        self._connections = connections

    def glob(self, path: str, **_: Any) -> list[str]:
        s3, root, pattern = self._access(path)
        return [f"{root}/{key}" for key in s3.keys_under(pattern.removesuffix("**")) if _is_data(key)]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": len(self._open(path).getbuffer())}

    def modified(self, path: str) -> datetime:
        return datetime.now(UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> io.BytesIO:
        s3, _root, key = self._access(path)
        return io.BytesIO(s3.read(key))

    def _access(self, path: str) -> tuple[BucketAccess, str, str]:
        name, bucket, key = self._strip_protocol(path).split("/", 2)
        connection = self._connections[name]
        return BucketAccess(connection.keys(connection.store_credential), bucket), f"{name}/{bucket}", key


def _is_data(key: str) -> bool:
    return not key.endswith("/") and not key.rpartition("/")[2].startswith(("_", "."))
