"""The databases that lakegauge signs in to. Their secrets are kept apart."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lakegauge.spec.base import Location, Model, Ocid, Region, at_most_one
from lakegauge.spec.caches import RoleArn, Trust

_THIS_MACHINE = ("127.0.0.1", "localhost")


class AdwWarehouse(Model):
    kind: Literal["adw"]
    user: str
    wallet: Location | None = None
    """A wallet's ZIP or folder."""
    database: Ocid | None = None
    """The database whose wallet the stack generates."""
    dsn: str | None = None
    """A TLS connection string, for a database that asks for no wallet."""
    service: str = "low"
    """A name in the wallet's tnsnames.ora, or its ending. Partitions would queue on `high` and `medium`."""
    max_connections: Annotated[int, Field(ge=1)] = 8
    credential: str | None = None
    """The DBMS_CLOUD credential with which it reaches a cache's bucket."""
    trust: Trust | None = None

    @model_validator(mode="after")
    def _one_wallet(self) -> Self:
        at_most_one(self, "wallet", "database", "dsn")
        return self


class SnowflakeWarehouse(Model):
    kind: Literal["snowflake"]
    account: str
    user: str
    database: str
    warehouse: str | None = None
    role: str | None = None
    host: str | None = None
    port: int = 443
    protocol: Literal["https", "http"] = "https"
    storage_integration: str | None = None
    stage: str | None = None
    """An external stage on the bucket's root, where an account forbids URLs in COPY."""
    trust: Trust | None = None

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        if self.protocol == "http" and self.host not in _THIS_MACHINE:
            raise ValueError("protocol http would send the login in the clear. It is for localhost only.")
        return self


class RedshiftWarehouse(Model):
    kind: Literal["redshift"]
    host: str
    port: int = 5439
    database: str
    user: str
    sslmode: Literal["verify-full", "verify-ca", "disable"] = "verify-full"
    region: Region | None = None
    """Needed only when the host's name does not tell it."""
    iam_role: RoleArn | Literal["default"] | None = None
    """With which it reaches a cache's bucket. By default the stack makes one."""
    trust: Trust | None = None

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        if self.sslmode == "disable" and self.host not in _THIS_MACHINE:
            raise ValueError("sslmode disable would send the login in the clear. It is for localhost only.")
        return self


class DuckdbWarehouse(Model):
    kind: Literal["duckdb"]
    path: Location


Warehouse = Annotated[
    AdwWarehouse | SnowflakeWarehouse | RedshiftWarehouse | DuckdbWarehouse, Field(discriminator="kind")
]
