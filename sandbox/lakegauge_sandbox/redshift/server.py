"""The cluster: one database, its users, and the port that the real driver connects to."""

import socket
from contextlib import ExitStack, closing, suppress
from importlib.resources import files
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Any, Self

from lakegauge.spec.warehouses import RedshiftWarehouse
from lakegauge.warehouses.redshift import Redshift
from lakegauge_sandbox.aws import ACCOUNT, REGION, AwsStandIn
from lakegauge_sandbox.given_secrets import GivenSecrets
from lakegauge_sandbox.redshift.bulk import Bulk
from lakegauge_sandbox.redshift.postgres import SUPERUSER, running_postgres
from lakegauge_sandbox.redshift.proxy import Proxy
from lakegauge_sandbox.redshift.wire import Backend, Peer

_TYPE_NUMBERS = {"varbyte": 6551, "super": 4000}


class _Listener(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


class RedshiftStandIn:
    """`user` owns the database and its schema `cache`. The data lasts as long as the `with` block."""

    database, user, password = "mart", "loader", "redshift-sandbox-password"

    def __init__(self, aws: AwsStandIn, port: int = 0, region: str = REGION) -> None:
        self.port = port
        self.bulk = Bulk(aws, region, f"arn:aws:redshift:{region}:{ACCOUNT}:dbuser:mart/{self.user}")

    def __enter__(self) -> Self:
        with ExitStack() as parts:
            self._folder = parts.enter_context(running_postgres())
            self._create_database()
            listener = parts.enter_context(_Listener(("127.0.0.1", self.port), self._serve))
            self.port = listener.server_address[1]
            Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()
            parts.callback(listener.shutdown)
            self._parts = parts.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._parts.close()

    @property
    def declaration(self) -> dict[str, Any]:
        """Its entry under `warehouses` in a spec."""
        return {
            "kind": "redshift",
            "host": "127.0.0.1",
            "port": self.port,
            "sslmode": "disable",
            "region": self.bulk.region,
            "database": self.database,
            "user": self.user,
        }

    def warehouse(self, name: str = "redshift") -> Redshift:
        return Redshift(
            name, RedshiftWarehouse(**self.declaration), GivenSecrets({name: {"password": self.password}})
        )

    def environment(self) -> dict[str, str]:
        """For a spec that was written before the port was known."""
        return {"LAKEGAUGE_REDSHIFT_PORT": str(self.port)}

    def add_user(self, name: str, password: str) -> None:
        roles = "pg_read_server_files, pg_write_server_files"  # the proxy moves a user's rows through files
        with self._as_superuser("postgres") as backend:
            backend.run(f"CREATE USER {name} PASSWORD '{password}' IN ROLE {roles}")

    def _create_database(self) -> None:
        self.add_user(self.user, self.password)
        with self._as_superuser("postgres") as backend:
            backend.run(f"CREATE DATABASE {self.database} OWNER {self.user}")
        with self._as_superuser(self.database) as backend:
            backend.run(files(__package__).joinpath("additions.sql").read_text())
            backend.run(f"CREATE SCHEMA cache AUTHORIZATION {self.user}")
            self._type_numbers = {
                backend.columns(f"SELECT NULL::{name}")[0].type: number
                for name, number in _TYPE_NUMBERS.items()
            }

    def _as_superuser(self, database: str) -> closing[Backend]:
        backend = Backend(self._folder, SUPERUSER, database)
        backend.receive_until(b"Z")
        return closing(backend)

    def _serve(self, connection: socket.socket, address: Any, listener: _Listener) -> BaseRequestHandler:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        with closing(Peer(connection)) as client, suppress(ConnectionError):
            Proxy(client, self._folder, self.bulk, self._type_numbers).serve()
        return BaseRequestHandler(connection, address, listener)
