"""An Autonomous Database's wallet, as files: read from a ZIP or folder, or generated once."""

import io
import zipfile
from base64 import b64decode
from pathlib import Path, PurePosixPath
from typing import IO

import pulumi_oci as oci
from pulumi import Input, Output, ResourceOptions

from lakegauge.errors import SpecError
from pulumi_lakegauge.component import Component
from pulumi_lakegauge.vault import MAX_ENCODED_BYTES

DRIVER_FILES = ("ewallet.pem", "tnsnames.ora")
_OTHER_FILES = (
    "cwallet.sso",
    "ewallet.p12",
    "keystore.jks",
    "ojdbc.properties",
    "sqlnet.ora",
    "truststore.jks",
)
_FILES = DRIVER_FILES + _OTHER_FILES


def read_wallet(path: str | Path) -> dict[str, bytes]:
    advice = "Download the wallet from the database's page, and name its ZIP or folder."
    try:
        if Path(path).is_dir():
            files = {name: Path(path, name).read_bytes() for name in _FILES if Path(path, name).is_file()}
        else:
            files = _unzip(path)
    except OSError as error:
        raise SpecError(f"cannot read {path}: {error.strerror}. {advice}") from None
    except zipfile.BadZipFile:
        raise SpecError(f"{path} is not a ZIP. {advice}") from None
    if missing := [name for name in DRIVER_FILES if not files.get(name)]:
        raise SpecError(f"{path} holds no {' or '.join(missing)}. {advice}")
    return {name: content for name, content in sorted(files.items()) if content}


def _unzip(archive: str | Path | IO[bytes]) -> dict[str, bytes]:
    """No more of a file is read than shows that it is too large for a secret."""
    with zipfile.ZipFile(archive) as zipped:
        members = {PurePosixPath(member).name: member for member in zipped.namelist()}
        return {
            name: zipped.open(members[name]).read(MAX_ENCODED_BYTES) for name in _FILES if name in members
        }


class GeneratedWallet(Component):
    """Generated when it is first deployed, and again only when the database or the password changes."""

    files: dict[str, Output[bytes]]
    """The files that the driver reads, as secrets."""

    def __init__(
        self, name: str, *, database_id: Input[str], password: Input[str], opts: ResourceOptions | None = None
    ) -> None:
        super().__init__(name, opts)
        wallet = oci.database.AutonomousDatabaseWallet(
            name,
            autonomous_database_id=database_id,
            password=Output.secret(password),
            generate_type="SINGLE",
            base64_encode_content=True,
            opts=self.child(additional_secret_outputs=["content"]),
        )
        files = Output.secret(wallet.content).apply(lambda content: _unzip(io.BytesIO(b64decode(content))))
        self.files = {file: files[file] for file in DRIVER_FILES}
        self.register_outputs({})
