"""One bucket of Object Storage."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple, Self

from lakegauge.cloud.clients import Clients, T, call
from lakegauge.cloud.errors import RefusedError
from lakegauge.errors import SpecError

Headers = Mapping[str, str]


class Versioned(NamedTuple):
    content: bytes
    version: str
    age: timedelta = timedelta(0)
    """As an expiry rule sees it."""


@dataclass(frozen=True)
class Bucket:
    clients: Clients
    namespace: str
    name: str
    grant: str = "manage objects"

    @classmethod
    def holding(cls, url: str, clients: Clients, grant: str = "read objects") -> tuple[Self, str]:
        """The bucket of an address, and the name or the folder within it."""
        if not (parts := re.fullmatch(r"(?s)oci://([^@/]+)@([^/]+)/?(.*)", url)):
            raise SpecError("Give a file's path, or an address of the form oci://BUCKET@NAMESPACE/NAME.")
        return cls(clients, parts[2], parts[1], grant), parts[3]

    def address(self, key: str) -> str:
        return f"oci://{self.name}@{self.namespace}/{key}"

    def read(self, key: str) -> Versioned | None:
        try:
            content, headers = self.download(key)
        except RefusedError as refusal:
            if refusal.code == "ObjectNotFound":  # Only someone who may read the bucket is told so.
                return None
            raise
        return Versioned(content, headers["etag"], datetime.now(UTC) - modified_at(headers))

    def download(self, key: str, **options: str) -> tuple[bytes, Headers]:
        def get(*place: str) -> tuple[bytes, Headers]:
            response = self._client.get_object(*place, key, **options)
            return response.data.raw.read(), response.headers  # here, so that a broken body is retried too

        return self._call("read", key, get)

    def head(self, key: str) -> Headers:
        headers: Headers = self._call("read", key, self._client.head_object, key).headers
        return headers

    def objects(self, prefix: str) -> Iterator[Any]:
        """Each with its `name`, `size` and `etag`."""
        options = {"fields": "name,size,etag"} | ({"prefix": prefix} if prefix else {})
        while True:
            page = self._call("list", prefix, self._client.list_objects, **options).data
            yield from page.objects
            if not page.next_start_with:
                return
            options["start"] = page.next_start_with

    def keys(self, folder: str) -> list[str]:
        return [each.name for each in self.objects(folder)]

    def write(self, key: str, content: bytes, content_type: str = "application/octet-stream") -> None:
        self._call("write", key, self._client.put_object, key, content, content_type=content_type)

    def swap(self, key: str, content: bytes, version: str | None) -> str:
        """Write only over `version`, or only where nothing is. Raises ConflictError otherwise."""
        condition = {"if_match": version} if version else {"if_none_match": "*"}
        return str(
            self._call("write", key, self._client.put_object, key, content, **condition).headers["etag"]
        )

    def _call(self, verb: str, key: str, request: Callable[..., T], *more: object, **options: str) -> T:
        to = f"{verb} {self.address(key)}"
        return call(request, self.namespace, self.name, *more, to=to, grant=self.grant, **options)

    @property
    def _client(self) -> Any:
        return self.clients.get("object_storage.ObjectStorageClient")


def modified_at(headers: Headers) -> datetime:
    return parsedate_to_datetime(headers["last-modified"])
