"""Signing in to ADW, so that each way of failing is quick and has its own message."""

import os
import re
import ssl
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

import oracledb

from lakegauge.cloud.secrets import Secrets
from lakegauge.deadline import require_time_left, time_limit, wait_for
from lakegauge.errors import LoginRefusedError, SpecError, WarehouseError, did_you_mean
from lakegauge.spec.warehouses import AdwWarehouse
from lakegauge.spec.warehouses.wallets import KEY, SERVICES, THICK_KEY, read_wallet
from lakegauge.warehouses.adw.session import ORACLE, AdwSession, explain
from lakegauge.warehouses.adw.wallet import check_key, private_folder, tls_context
from lakegauge.warehouses.contract import LOGIN_SECONDS, Warehouse

THICK_MODE_VARIABLE = "INSTANT_CLIENT_LIBRARY_PATH"

_FAULTS = {
    "ORA-01017": "the user name or the password is wrong. Correct them before the account locks",
    "ORA-28000": "the account is locked. Have ADMIN unlock it",
    "ORA-28001": "the password has expired. Set a new one",
    "ORA-01045": "the user may not connect. Grant it CREATE SESSION",
    "DPY-6001|ORA-12514": "the database is not running. Start it, or check the service's name",
    "ORA-12506|ORA-12529": "the database refuses this address. Add it to the access control list",
    "certificate has expired": "the server's certificate has expired",
    "CERTIFICATE_VERIFY_FAILED|DPY-600[26]": "the server's certificate is not trusted. Check the wallet",
    "alert|DPY-4011": "the server ended the TLS handshake. It needs its current wallet: download that",
    "DPY-6005|ORA-12170|ORA-12541": "the host cannot be reached. Check the route and the firewall",
}


@dataclass(frozen=True)
class Adw(Warehouse):
    """What is given here wins over `secrets`, except that wallet files held there win over `wallet`."""

    secrets: Secrets | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    wallet_password: str | None = field(default=None, repr=False)
    wallet: str | None = None
    service: str = "low"
    dsn: str | None = None
    max_connections: int = 8

    dialect = ORACLE
    refusal_codes = ("ORA-01017", "ORA-28000", "ORA-28001")
    cancellation_codes = ("ORA-00040", "ORA-00041", "ORA-01013", "ORA-02393", "ORA-56735")
    too_new_codes = ("ORA-01466",)
    _explain = staticmethod(explain)

    @classmethod
    def declared(cls, name: str, spec: AdwWarehouse, secrets: Secrets) -> Self:
        options = spec.model_dump(include={"user", "wallet", "service", "dsn", "max_connections"})
        return cls(name, secrets, **options)

    def expires_at(self) -> datetime | None:
        if self.dsn:
            return None
        pem = self._wallet_files(KEY)[KEY]
        return check_key(pem, self._secret("wallet_password"), self._where("wallet_password"))

    def _log_in(self, read_only: bool) -> AdwSession:
        is_thick = _choose_mode()
        files = {} if self.dsn else self._wallet_files(SERVICES, THICK_KEY if is_thick else KEY)
        context = self._tls_context(files.pop(KEY)) if KEY in files else None
        with private_folder(files) as folder:
            route = self._route(folder)
            route.set(ssl_context=context, wallet_location=folder if THICK_KEY in files else None)
            return AdwSession(self, self._authenticate(route))

    def _tls_context(self, pem: bytes) -> ssl.SSLContext:
        password = self._secret("wallet_password")
        check_key(pem, password, self._where("wallet_password"))
        return tls_context(pem, password)

    def _authenticate(self, route: oracledb.ConnectParams) -> oracledb.Connection:
        user, password = self._required("user"), self._required("password")
        try:
            return self._open(route, user, password)
        except LoginRefusedError:
            # The secret may just have been rotated. Trying the same one again would only lock the account.
            if (rotated := self._required("password")) == password:
                raise
        return self._open(route, user, rotated)

    def _open(self, route: oracledb.ConnectParams, user: str, password: str) -> oracledb.Connection:
        with self._guarded(user, password):
            try:
                # The driver's own limit ends with the TCP handshake, so a silent host would hold it for ever.
                with time_limit(LOGIN_SECONDS):
                    return wait_for(lambda: oracledb.connect(user=user, password=password, params=route))
            except Exception as error:
                text = str(error)
            require_time_left()
            code = found[0] if (found := re.search(r"[A-Z]{3}-\d+", text)) else None
            default = text.partition("\n")[0] if code else "the host cannot be reached. Check its name"
            fault = next((fault for pattern, fault in _FAULTS.items() if re.search(pattern, text)), default)
            raise (LoginRefusedError if code in self.refusal_codes else WarehouseError)(
                f"Could not sign in to warehouse {self.name!r} at {route.host}:{route.port} as {user} "
                f"({code or 'no answer'}): {fault.removesuffix('.')}.",
                code,
            )

    def _route(self, folder: str) -> oracledb.ConnectParams:
        route: oracledb.ConnectParams = oracledb.ConnectParams(config_dir=folder)
        try:
            route.parse_connect_string(self.dsn or self._alias(route.get_network_service_names()))
        except oracledb.Error:
            source = "dsn" if self.dsn else f"wallet's {SERVICES}"
            raise WarehouseError(
                f"The {source} of warehouse {self.name!r} is no connection string."
            ) from None
        if "tcp" in ([route.protocol] if isinstance(route.protocol, str) else route.protocol):
            raise WarehouseError(
                f"Warehouse {self.name!r} would be read in the clear. Use the protocol tcps."
            )
        # ADW's own strings ask for 20 retries, which would make every failure take a minute.
        route.set(retry_count=0, tcp_connect_timeout=LOGIN_SECONDS / 2, program="lakegauge")
        return route

    def _alias(self, aliases: list[str]) -> str:
        wanted = self.service.upper()
        endings = [alias for alias in aliases if alias.endswith(f"_{wanted.lstrip('_')}")]
        matches = [wanted] if wanted in aliases else endings
        if len(matches) == 1:
            return matches[0]
        choices = [alias.lower() for alias in matches or aliases]
        guess = "" if matches else did_you_mean(wanted, choices)
        hint = guess or f" Set service to one of: {', '.join(choices)}."
        count = "several services" if matches else "no service"
        raise WarehouseError(f"The wallet of warehouse {self.name!r} has {count} {self.service!r}.{hint}")

    def _wallet_files(self, *names: str) -> dict[str, bytes]:
        stored = {name: self.secrets.get(self.name, name) or b"" for name in names} if self.secrets else {}
        if stored and all(stored.values()):
            return stored
        if not self.wallet:
            raise WarehouseError(f"Warehouse {self.name!r} has no wallet. Give its ZIP or folder, or a dsn.")
        try:
            files = read_wallet(self.wallet, names)
        except SpecError as error:
            raise WarehouseError(f"The wallet of warehouse {self.name!r}: {error}") from None
        return {name: files[name] for name in names}

    def _secret(self, key: str) -> str | None:
        if given := getattr(self, key):
            return str(given)
        stored = self.secrets.get(self.name, key) if self.secrets else None
        # A secret made from a file or with echo ends in a line break, which no password can hold.
        return os.fsdecode(stored).rstrip("\r\n") if stored else None

    def _required(self, key: str) -> str:
        if not (value := self._secret(key)):
            raise WarehouseError(f"Warehouse {self.name!r} has no {key}. Set {self._where(key)}.")
        return value

    def _where(self, key: str) -> str:
        return self.secrets.where(self.name, key) if self.secrets and not getattr(self, key) else key


def _choose_mode() -> bool:
    """Start Oracle's client libraries if the user names them, and say whether they are in use."""
    if folder := os.environ.get(THICK_MODE_VARIABLE):
        try:
            oracledb.init_oracle_client(lib_dir=folder)
        except oracledb.Error as error:
            raise WarehouseError(
                f"Oracle Instant Client could not be loaded from {folder} ({error.args[0].full_code}). "
                f"Correct {THICK_MODE_VARIABLE}, or unset it: lakegauge needs no client library."
            ) from None
    return not oracledb.is_thin_mode()
