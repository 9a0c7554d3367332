"""Snowflake."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from lakegauge.spec.warehouses.base import THIS_MACHINE, RemoteWarehouse, sql_name, trust_step


class SnowflakeWarehouse(RemoteWarehouse):
    kind: Literal["snowflake"]
    account: str
    """The account's identifier, such as `acme-eu`."""
    user: str
    """The user. Its key or token is a secret."""
    database: str
    """The database in which names are looked up."""
    warehouse: str | None = None
    """The virtual warehouse. By default, the user's."""
    role: str | None = None
    """By default, the user's."""
    host: str | None = None
    """For a private link. By default it follows from the account."""
    port: int = 443
    """The server's port."""
    protocol: Literal["https", "http"] = "https"
    """`http` is for this machine only."""
    storage_integration: str | None = None
    """With which it reaches a cache's bucket. By default the stack prepares one."""
    stage: str | None = None
    """An external stage on the bucket's root, where an account forbids URLs in COPY."""

    adapter = "lakegauge.warehouses.snowflake:Snowflake"
    bulk_loader = "lakegauge.warehouses.snowflake.bulk:SnowflakeLoader"
    driver = "snowflake-connector-python"
    login_secrets = ("private_key", "password")
    other_secrets = ("private_key_password",)
    s3_read_actions = (*RemoteWarehouse.s3_read_actions, "s3:GetObjectVersion")
    s3_write_actions = (*RemoteWarehouse.s3_write_actions, "s3:DeleteObject")
    has_upper_case_names = True

    def lineage_location(self, name: str) -> tuple[str, str, str]:
        return f"snowflake://{self.account}", self.database.upper(), "PUBLIC"

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        if self.protocol == "http" and self.host not in THIS_MACHINE:
            raise ValueError("protocol http would send the login in the clear. It is for localhost only.")
        return self

    @property
    def needs_role(self) -> bool:
        return bool(self.trust) or not (self.storage_integration or self.stage)

    def with_role(self, role: str) -> Self:
        return self.model_copy(update={"storage_integration": self.storage_integration or sql_name(role)})

    def admin_steps(self, name: str, role: str, folders: Sequence[str]) -> list[str]:
        integration, urls = self.storage_integration, ", ".join(f"'s3://{folder}'" for folder in folders)
        return [
            f"CREATE STORAGE INTEGRATION {integration} TYPE = EXTERNAL_STAGE STORAGE_PROVIDER = 'S3' "
            f"ENABLED = TRUE STORAGE_AWS_ROLE_ARN = '{role}' STORAGE_ALLOWED_LOCATIONS = ({urls})",
            f"GRANT USAGE ON INTEGRATION {integration} TO ROLE {self.role or '<the role of the user>'}",
            f"DESC INTEGRATION {integration}",
            trust_step(name, "its STORAGE_AWS_IAM_USER_ARN and STORAGE_AWS_EXTERNAL_ID"),
        ]
