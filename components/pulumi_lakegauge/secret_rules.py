"""Which secrets a spec takes and which it needs, checked before anything is deployed."""

from collections.abc import Mapping
from typing import Any

from pulumi import Input, Output

from lakegauge.errors import SpecError, did_you_mean
from lakegauge.spec import Spec, openlineage
from lakegauge.spec.base import unknown_key
from lakegauge.spec.lakes import NO_ROLES
from lakegauge.spec.owners import check_address
from lakegauge.spec.sources import ICEBERG_SECRETS
from lakegauge.spec.warehouses import AdwWarehouse
from lakegauge.spec.warehouses.wallets import DRIVER_FILES, KEY, read_wallet
from pulumi_lakegauge.uses import reads_from_aws, used_warehouses
from pulumi_lakegauge.vault import encode_secret
from pulumi_lakegauge.wallet import check_wallet_password

GivenSecrets = Mapping[str, Mapping[str, Input[str]]]

_AWS_KEY = ("access_key_id", "secret_access_key")
_S3_KEY = ("s3_access_key_id", "s3_secret_access_key")


def check_secrets(spec: Spec, given: GivenSecrets) -> None:
    _check_given(spec, given)
    _check_needed(spec, given)


def _allowed_keys(spec: Spec) -> dict[str, tuple[str, ...]]:
    """By owner. A name can stand for several things, such as a team and its warehouse."""
    allowed: dict[str, tuple[str, ...]] = {}
    for owner, keys in [
        ("aws", (*_AWS_KEY, "session_token")),
        ("iceberg", ICEBERG_SECRETS),
        (openlineage.SECRET[0], openlineage.SECRET[1:]),
        *((name, one.login_secrets + one.other_secrets + _AWS_KEY) for name, one in spec.warehouses.items()),
        *((name, _AWS_KEY + _S3_KEY) for name in spec.lakes),
        *((name, team.notify) for name, team in spec.owners.items()),
    ]:
        allowed[owner] = (*allowed.get(owner, ()), *keys)
    return allowed


def _check_given(spec: Spec, given: GivenSecrets) -> None:
    allowed = _allowed_keys(spec)
    for owner, values in _mapping("secrets", given).items():
        if owner not in allowed:
            raise SpecError(
                f"secrets.{owner}: this is no warehouse, lake or owner.{did_you_mean(owner, allowed)}"
            )
        for key, value in _mapping(f"secrets.{owner}", values).items():
            _check_value(owner, key, value, allowed[owner])
            if owner in spec.lakes and isinstance(value, str) and value.startswith("arn:"):
                raise SpecError(f"secrets.{owner}.{key}: {NO_ROLES}")
        for pair in (_AWS_KEY, _S3_KEY):
            if any(key in values for key in pair):
                _require(given, owner, *pair)


def _check_needed(spec: Spec, given: GivenSecrets) -> None:
    for name in sorted(used_warehouses(spec)):
        choices = spec.warehouses[name].login_secrets
        if choices and given.get(name, {}).keys().isdisjoint(choices):
            _require(given, name, choices[0])
    if reads_from_aws(spec):
        _require(given, "aws", *_AWS_KEY)
    for name, owner in spec.owners.items():
        _require(given, name, *owner.notify)
        for service in owner.notify:
            if isinstance(address := given[name][service], str):
                check_address(service, address.strip(), f"secrets.{name}.{service}")


def wallet_files(spec: Spec, given: GivenSecrets) -> dict[str, dict[str, bytes]]:
    """The files that the driver reads, of each wallet that the spec names by path."""
    wallets = {}
    for name, warehouse in spec.warehouses.items():
        if not isinstance(warehouse, AdwWarehouse):
            continue
        if warehouse.wallet:
            try:
                files = read_wallet(warehouse.wallet)
                wallets[name] = {file: files[file] for file in DRIVER_FILES}
            except SpecError as error:
                raise SpecError(f"warehouses.{name}.wallet: {error}") from None
            for file, content in wallets[name].items():
                encode_secret(f"{name}.{file}", content)  # refuses what the vault would
        elif not (warehouse.database or warehouse.dsn) and name in used_warehouses(spec):
            raise SpecError(
                f"warehouses.{name}: give a wallet, or a database whose wallet the stack generates."
            )
        if warehouse.database or b"ENCRYPTED" in wallets.get(name, {}).get(KEY, b""):
            _require(given, name, "wallet_password")
        if warehouse.database and isinstance(password := given[name]["wallet_password"], str):
            check_wallet_password(f"secrets.{name}.wallet_password", password)
    return wallets


def _mapping(path: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise SpecError(f"{path}: give a mapping, as in secrets.WAREHOUSE.password.")
    return value


def _check_value(owner: str, key: str, value: object, allowed: tuple[str, ...]) -> None:
    if key not in allowed:
        raise SpecError(f"secrets.{owner}.{key}: {unknown_key(key, allowed)}")
    if isinstance(value, str):
        encode_secret(f"{owner}.{key}", value)  # refuses what the vault would
    elif not isinstance(value, Output):
        raise SpecError(f"secrets.{owner}.{key}: give this as text. {_how_to_set(owner, key)}")


def _require(given: GivenSecrets, owner: str, *keys: str) -> None:
    for key in keys:
        if key not in given.get(owner, {}):
            raise SpecError(f"secrets.{owner}.{key}: this is required. {_how_to_set(owner, key)}")


def _how_to_set(owner: str, key: str) -> str:
    return f"Run: pulumi config set --secret --path lakegauge:secrets.{owner}.{key}"
