"""Secrets for code that runs in the same process as the stand-ins."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class GivenSecrets:
    values: Mapping[str, Mapping[str, str]]
    """By owner and key."""

    def get(self, owner: str, key: str) -> bytes | None:
        value = self.values.get(owner, {}).get(key)
        return None if value is None else value.encode()

    def where(self, owner: str, key: str) -> str:
        return f"{owner}.{key}"
