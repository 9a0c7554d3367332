"""A throwaway certificate authority, and wallets like those that OCI hands out."""

import io
import ssl
import zipfile
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

SERVICES = ("lake_high", "lake_medium", "lake_low")

_PEM = serialization.Encoding.PEM
_NAME = x509.Name.from_rfc4514_string("CN=lakegauge sandbox")
_SQLNET = b'WALLET_LOCATION = (SOURCE = (METHOD = file) (METHOD_DATA = (DIRECTORY="?/network/admin")))\n'
# Only Oracle's client libraries and JDBC read these, and neither can reach the stand-in.
_UNREAD_FILES = ("cwallet.sso", "ewallet.p12", "keystore.jks", "truststore.jks", "ojdbc.properties")


class Authority:
    """Its key is kept in the folder, so that a wallet stays good when the server restarts."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        stored = folder / "authority.key"
        if not stored.exists():
            stored.write_bytes(_key_pem(_new_key()))
        key = serialization.load_pem_private_key(stored.read_bytes(), None)
        assert isinstance(key, ec.EllipticCurvePrivateKey)
        self._key = key
        self.certificate = self._certify(_NAME, key, days=3650)

    def server_context(self, *, mutual: bool) -> ssl.SSLContext:
        stored = self._folder / "server.pem"
        stored.write_bytes(self._identity("127.0.0.1", None, days=365))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(stored)
        context.load_verify_locations(cadata=self.certificate.decode())
        context.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_OPTIONAL
        return context

    def wallet(self, port: int, password: str, days: int = 365) -> dict[str, bytes]:
        aliases = "".join(f"{service} = {descriptor(port, service)}\n\n" for service in SERVICES)
        return {
            "ewallet.pem": self._identity("client", password, days),
            "tnsnames.ora": aliases.encode(),
            "sqlnet.ora": _SQLNET,
            **dict.fromkeys(_UNREAD_FILES, b"Not used by python-oracledb in thin mode.\n"),
        }

    def _identity(self, common_name: str, password: str | None, days: int) -> bytes:
        key, name = _new_key(), x509.Name.from_rfc4514_string(f"CN={common_name}")
        return _key_pem(key, password) + self._certify(name, key, days) + self.certificate

    def _certify(self, name: x509.Name, key: ec.EllipticCurvePrivateKey, days: int) -> bytes:
        now, signs = datetime.now(UTC), key is self._key
        period = (now - timedelta(days=400), now + timedelta(days=days))
        builder = x509.CertificateBuilder(_NAME, name, key.public_key(), x509.random_serial_number(), *period)
        for extension, critical in (
            (x509.BasicConstraints(signs, None), True),
            (x509.KeyUsage(True, False, False, False, False, signs, signs, False, False), True),
            (x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False),
            (x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), False),
            (x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False),
        ):
            builder = builder.add_extension(extension, critical)
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM)


def descriptor(port: int, service: str) -> str:
    return (
        f"(description=(retry_count=20)(retry_delay=3)(address=(protocol=tcps)(port={port})(host=127.0.0.1))"
        f"(connect_data=(service_name={service}))(security=(ssl_server_dn_match=yes)))"
    )


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _key_pem(key: ec.EllipticCurvePrivateKey, password: str | None = None) -> bytes:
    lock = (
        serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
    )
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, lock)
