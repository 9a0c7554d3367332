"""The stack's OCI credentials, found where pulumi-oci finds them. They never become a resource's input."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import oci

from lakegauge.cloud.clients import Clients
from lakegauge.errors import SpecError

Setting = Callable[[str], str | None]
"""Reads a key of the stack's `oci:` configuration."""

_SDK_KEYS = {
    "tenancyOcid": "tenancy",
    "userOcid": "user",
    "fingerprint": "fingerprint",
    "privateKey": "key_content",
    "privateKeyPath": "key_file",
    "privateKeyPassword": "pass_phrase",
    "region": "region",
}


def stack_clients(setting: Setting) -> Clients:
    def given(key: str) -> str | None:
        variable = re.sub(r"([A-Z])", r"_\1", key).lower()
        return (
            setting(key) or os.environ.get(f"TF_VAR_{variable}") or os.environ.get(f"OCI_{variable.upper()}")
        )

    config = {sdk_key: value for key, sdk_key in _SDK_KEYS.items() if (value := given(key))}
    auth, profile = (given("auth") or "ApiKey").lower(), given("configFileProfile")
    if auth == "apikey":
        if profile or not {"key_content", "key_file"} & config.keys():
            config = _profile(profile) | config
        return Clients(config)
    signer = _signer(auth, profile)
    tenancy = getattr(signer, "tenancy_id", None) or _profile(profile)["tenancy"]
    return Clients({"region": config.get("region"), "tenancy": tenancy}, signer)


def require_tenancy(setting: Setting, tenancy: str) -> None:
    """Stop a stack that would be deployed into any account but its own."""
    found = stack_clients(setting).credentials["config"].get("tenancy")
    if found != tenancy:
        raise SpecError(
            f"oci.tenancy: the spec is for {tenancy}, but the stack's credentials belong to {found}. "
            "Correct the spec, or choose other credentials with oci:configFileProfile."
        )


def _profile(name: str | None) -> dict[str, Any]:
    file = os.environ.get("OCI_CONFIG_FILE", oci.config.DEFAULT_LOCATION)
    name = name or oci.config.DEFAULT_PROFILE
    try:
        return dict(oci.config.from_file(file, name))
    except oci.exceptions.ClientError as error:
        raise SpecError(
            f"This stack signs in with the OCI profile {name}, which {file} does not provide "
            f"({type(error).__name__}). See the stack file's comments, or set oci:configFileProfile."
        ) from None


def _signer(auth: str, profile: str | None) -> Any:
    signers = oci.auth.signers
    match auth:
        case "securitytoken":
            session = _profile(profile)
            token = Path(session["security_token_file"]).expanduser().read_text()
            key = oci.signer.load_private_key_from_file(session["key_file"], session["pass_phrase"])
            return signers.SecurityTokenSigner(token, key)
        case "instanceprincipal":
            return signers.InstancePrincipalsSecurityTokenSigner()
        case "resourceprincipal":
            return signers.get_resource_principals_signer()
    raise SpecError("oci:auth: give ApiKey, SecurityToken, InstancePrincipal or ResourcePrincipal.")
