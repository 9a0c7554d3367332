"""Passwords, keys and wallet files, each as a secret in OCI Vault."""

from base64 import b64encode
from collections.abc import Mapping
from functools import partial

import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions, RunError

from lakegauge.errors import SpecError
from pulumi_lakegauge.component import Component, Tags, plain_errors

MAX_ENCODED_BYTES = 25_000

SecretValues = Mapping[str, Mapping[str, Input[str] | Input[bytes]]]
"""By owner (a warehouse, a lake or `aws`) and key."""


def encode_secret(path: str, value: str | bytes) -> str:
    encoded = b64encode(value.encode() if isinstance(value, str) else value).decode()
    if not encoded:
        raise SpecError(f"The secret {path} is empty. Give it a value, or remove it.")
    if len(encoded) > MAX_ENCODED_BYTES:
        raise SpecError(
            f"The secret {path} is {len(encoded):,} bytes in base64, and OCI Vault takes "
            f"{MAX_ENCODED_BYTES:,}. Is it the right value?"
        )
    return encoded


class VaultSecrets(Component):
    """A secret for each value. A changed value becomes a new version of its secret.

    A deleted secret's name stays taken for 30 days, so each name has a random suffix of its own.
    """

    vault_id: Output[str]
    names: dict[str, dict[str, Output[str]]]
    versions: dict[str, dict[str, Output[str]]]

    def __init__(
        self,
        name: str,
        *,
        compartment_id: Input[str],
        values: SecretValues,
        vault_id: Input[str] | None = None,
        key_id: Input[str] | None = None,
        protect: bool = True,
        tags: Tags | None = None,
        opts: ResourceOptions | None = None,
    ) -> None:
        """Without `vault_id` and `key_id`, it makes a vault and a key."""
        if (vault_id is None) != (key_id is None):
            raise RunError("Give both vault_id and key_id, or neither.")
        super().__init__(name, opts)
        salt = "" if key_id is None else key_id  # another key replaces each secret
        if vault_id is None:
            vault_id, key_id = self._make_vault(compartment_id, protect, tags)
        self.vault_id, self.names, self.versions = Output.from_input(vault_id), {}, {}
        for owner, key in [(owner, key) for owner, keys in values.items() for key in keys]:
            path = f"{owner}.{key}"
            content = Output.secret(values[owner][key]).apply(plain_errors()(partial(encode_secret, path)))
            secret = oci.vault.Secret(
                f"{name}-{path}",
                compartment_id=compartment_id,
                vault_id=vault_id,
                key_id=key_id,
                secret_name=self.cloud_name(path, salt),
                description=f"The {key} of {owner}.",
                secret_content=oci.vault.SecretSecretContentArgs(content_type="BASE64", content=content),
                freeform_tags=tags,
                opts=self.child_options(additional_secret_outputs=["secretContent"]),
            )
            self.names.setdefault(owner, {})[key] = secret.secret_name
            self.versions.setdefault(owner, {})[key] = secret.current_version_number
        self.register_outputs({"vault_id": self.vault_id, "names": self.names})

    def _make_vault(
        self, compartment_id: Input[str], protect: bool, tags: Tags | None
    ) -> tuple[Output[str], Output[str]]:
        placed = {"compartment_id": compartment_id, "display_name": self.cloud_name(), "freeform_tags": tags}
        options = self.child_options(protect=protect or None)
        vault = oci.kms.Vault(f"{self.logical_name}-vault", vault_type="DEFAULT", **placed, opts=options)
        key = oci.kms.Key(
            f"{self.logical_name}-key",
            management_endpoint=vault.management_endpoint,
            protection_mode="SOFTWARE",
            key_shape=oci.kms.KeyKeyShapeArgs(algorithm="AES", length=32),
            **placed,
            opts=options,
        )
        return vault.id, key.id
