"""An Autonomous Database's wallet, generated once."""

import io
from base64 import b64decode
from functools import partial

import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions

from lakegauge.errors import SpecError
from lakegauge.spec.warehouses.wallets import DRIVER_FILES, unzip_wallet
from pulumi_lakegauge.component import Component, plain_errors


def check_wallet_password(path: str, password: str) -> str:
    """Refuse now what OCI would refuse halfway through an update."""
    letters = sum(character.isalpha() for character in password)
    if len(password) < 8 or not 0 < letters < len(password):
        raise SpecError(
            f"{path}: OCI generates a wallet only with a password of 8 characters or more, "
            "with a letter and a digit or symbol. Choose another."
        )
    return password


class GeneratedWallet(Component):
    """A database's wallet. It is generated again only when the database or the password changes."""

    files: dict[str, Output[bytes]]
    """The files that the driver reads, as secrets."""

    def __init__(
        self, name: str, *, database_id: Input[str], password: Input[str], opts: ResourceOptions | None = None
    ) -> None:
        super().__init__(name, opts)
        check = plain_errors()(partial(check_wallet_password, f"The password of {name}"))
        wallet = oci.database.AutonomousDatabaseWallet(
            name,
            autonomous_database_id=database_id,
            password=Output.secret(password).apply(check),
            generate_type="SINGLE",
            base64_encode_content=True,
            opts=self.child_options(additional_secret_outputs=["content"]),
        )
        files = Output.secret(wallet.content).apply(
            lambda content: unzip_wallet(io.BytesIO(b64decode(content)))
        )
        self.files = {file: files[file] for file in DRIVER_FILES}
        self.register_outputs({})
