"""PostgreSQL, as a source for monitors."""

from typing import Literal, Self

from pydantic import model_validator

from lakegauge.spec.warehouses.base import THIS_MACHINE, BaseWarehouse


class PostgresWarehouse(BaseWarehouse):
    kind: Literal["postgres"]
    host: str
    """A name, an address, or the folder of a Unix socket."""
    port: int = 5432
    """The server's port."""
    database: str
    """The database's name."""
    user: str
    """The database user. Its password is a secret."""
    sslmode: Literal["verify-full", "verify-ca", "require", "prefer", "disable"] | None = None
    """By default `verify-full`, or `prefer` for a server on this machine."""

    adapter = "lakegauge.warehouses.postgres:Postgres"
    driver = "psycopg[binary]"
    login_secrets = ("password",)
    other_secrets = ("ca_certificate",)

    def lineage_location(self, name: str) -> tuple[str, str, str]:
        return f"postgres://{self.host}:{self.port}", self.database, "public"

    @property
    def is_on_this_machine(self) -> bool:
        return self.host in THIS_MACHINE or self.host.startswith("/")

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        if self.sslmode in ("prefer", "disable") and not self.is_on_this_machine:
            raise ValueError(
                f"sslmode {self.sslmode} could send the login in the clear. It is for localhost only."
            )
        return self
