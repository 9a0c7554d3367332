"""The databases that lakegauge signs in to. Their secrets are kept apart."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lakegauge.spec.base import Location, Model, Ocid, at_most_one


class AdwWarehouse(Model):
    kind: Literal["adw"]
    user: str
    wallet: Location | None = None
    """A wallet's ZIP or folder."""
    database: Ocid | None = None
    """The database whose wallet the stack generates."""
    service: str = "low"

    @model_validator(mode="after")
    def _one_wallet(self) -> Self:
        at_most_one(self, "wallet", "database")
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


class RedshiftWarehouse(Model):
    kind: Literal["redshift"]
    host: str
    port: int = 5439
    database: str
    user: str


class DuckdbWarehouse(Model):
    kind: Literal["duckdb"]
    path: Location


Warehouse = Annotated[
    AdwWarehouse | SnowflakeWarehouse | RedshiftWarehouse | DuckdbWarehouse, Field(discriminator="kind")
]
