"""Passwords, keys and wallet files. They are read when needed, and never kept or pickled."""

import os
import re
from base64 import b64decode
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from functools import cached_property, partial
from typing import Any, Protocol

from lakegauge.cloud.clients import Clients, call


class Secrets(Protocol):
    def get(self, owner: str, key: str) -> bytes | None:
        """`owner` is a warehouse, a lake or `aws`. None means that no such secret was given."""

    def where(self, owner: str, key: str) -> str:
        """Where a user puts this secret, for the message that it is missing."""


@dataclass(frozen=True)
class EnvironmentSecrets:
    def get(self, owner: str, key: str) -> bytes | None:
        value = os.environ.get(self.where(owner, key))
        return None if value is None else os.fsencode(value)

    def where(self, owner: str, key: str) -> str:
        return re.sub(r"\W", "_", f"LAKEGAUGE_{owner}_{key}").upper()


@dataclass(frozen=True)
class VaultSecrets:
    vault_id: str
    names: Mapping[str, Mapping[str, str]]
    """Each secret's name in the vault, by owner and key."""
    region: str | None = None

    def get(self, owner: str, key: str) -> bytes | None:
        if not (name := self.names.get(owner, {}).get(key)):
            return None
        vault = self._clients.get("secrets.SecretsClient")
        read = partial(vault.get_secret_bundle_by_name, name, self.vault_id)
        bundle = call(read, to=f"read the secret {name}", grant="read secret-bundles")
        return b64decode(bundle.data.secret_bundle_content.content)

    def where(self, owner: str, key: str) -> str:
        return f"lakegauge:secrets.{owner}.{key}"

    @cached_property
    def _clients(self) -> Clients:
        return Clients(region=self.region)

    def __reduce__(self) -> tuple[Any, ...]:
        """A Dask worker signs in by itself."""
        return type(self), astuple(self)
