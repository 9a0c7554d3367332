"""All that goes into the vault: what the user gave, and the wallets and keys that the stack makes."""

from collections import defaultdict
from secrets import token_hex
from typing import Any

from pulumi import Output, ResourceOptions, Stash

from lakegauge.spec.warehouses import AdwWarehouse
from lakegauge.spec.wiring import HISTORY_KEY
from pulumi_lakegauge.glue import GlueReader
from pulumi_lakegauge.inputs import Inputs
from pulumi_lakegauge.settings import Settings
from pulumi_lakegauge.staging import StagingBucket
from pulumi_lakegauge.vault import SecretValues
from pulumi_lakegauge.wallet import GeneratedWallet


def gather_secrets(
    name: str, inputs: Inputs, staging: StagingBucket | None, settings: Settings, opts: ResourceOptions
) -> SecretValues:
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for source in (inputs.secrets, inputs.wallets, staging.secrets if staging else {}):
        for owner, secrets in source.items():
            values[owner].update(secrets)
    for owner, warehouse in inputs.spec.warehouses.items():
        if isinstance(warehouse, AdwWarehouse) and (database := warehouse.database):
            password = inputs.secrets[owner]["wallet_password"]
            wallet = GeneratedWallet(
                f"{name}-wallet-{owner}", database_id=database, password=password, opts=opts
            )
            values[owner].update(wallet.files)
    for owner in sorted(inputs.spec.lakes.keys() - inputs.owners_with_aws_key):
        user = GlueReader(
            f"{name}-lake-{owner}",
            lake=inputs.spec.lakes[owner],
            iam_options=settings.aws_iam_options,
            tags=settings.all_tags,
            opts=opts,
        )
        values[owner].update(access_key_id=user.access_key_id, secret_access_key=user.secret_access_key)
    owner, key = HISTORY_KEY
    values[owner][key] = _history_key(f"{name}-history-key", opts)
    return {owner: secrets for owner, secrets in values.items() if secrets}


def _history_key(name: str, opts: ResourceOptions) -> Output[str]:
    """It is made once and kept in the state as a secret. With a new one, all data would look changed."""
    permanent = ResourceOptions(ignore_changes=["input"], additional_secret_outputs=["output"])
    return Stash(name, input=Output.secret(token_hex(32)), opts=opts.merge(permanent)).output
