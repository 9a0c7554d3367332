"""A local folder that several processes can share as they would a bucket."""

import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from filelock import FileLock

from lakegauge.cloud.buckets import Versioned
from lakegauge.cloud.errors import ConflictError


@dataclass(frozen=True)
class Folder:
    root: Path

    def address(self, key: str) -> str:
        return str(self.root / key)

    def read(self, key: str) -> Versioned | None:
        try:
            content = (self.root / key).read_bytes()
        except FileNotFoundError:
            return None
        return Versioned(content, sha256(content).hexdigest())

    def write(self, key: str, content: bytes, content_type: str) -> None:
        """All or nothing, even if the process or the machine dies."""
        path = self.root / key
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid4().hex}")
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def swap(self, key: str, content: bytes, version: str | None) -> str:
        with FileLock(self.root / ".lock"):
            current = self.read(key)
            if (current and current.version) != version:
                raise ConflictError(f"Could not write {self.address(key)}: others kept changing it.")
            self.write(key, content, "application/json")
        return sha256(content).hexdigest()
