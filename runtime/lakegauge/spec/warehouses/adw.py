"""Oracle Autonomous Data Warehouse."""

import json
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from lakegauge.spec.base import Ocid, at_most_one
from lakegauge.spec.warehouses.base import RemoteWarehouse, sql_name, trust_step


class AdwWarehouse(RemoteWarehouse):
    kind: Literal["adw"]
    user: str
    """The database user. Its password is a secret."""
    wallet: str | None = None
    """A wallet's ZIP or folder."""
    database: Ocid | None = None
    """The database whose wallet the stack generates."""
    dsn: str | None = None
    """A TLS connection string, for a database that asks for no wallet."""
    service: str = "low"
    """A name in the wallet's tnsnames.ora, or its ending. Partitions would queue on `high` and `medium`."""
    max_connections: Annotated[int, Field(ge=1)] = 8
    """The most sessions that one read may open."""
    credential: str | None = None
    """The DBMS_CLOUD credential with which it reaches a cache's bucket."""

    path_keys = ("wallet",)
    adapter = "lakegauge.warehouses.adw:Adw"
    bulk_loader = "lakegauge.warehouses.adw.bulk:AdwLoader"
    driver = "oracledb"
    login_secrets = ("password",)
    other_secrets = ("wallet_password",)
    has_upper_case_names = True

    def lineage_location(self, name: str) -> tuple[str, str, str]:
        """Only the wallet knows its host, so its name stands for that."""
        return f"oracle://{name}", self.service, self.user.upper()

    @model_validator(mode="after")
    def _one_wallet(self) -> Self:
        at_most_one(self, "wallet", "database", "dsn")
        return self

    @property
    def needs_role(self) -> bool:
        return bool(self.trust) or not self.credential

    def with_role(self, role: str) -> Self:
        return self.model_copy(update={"credential": self.credential or sql_name(role)})

    def admin_steps(self, name: str, role: str, folders: Sequence[str]) -> list[str]:
        parameters = json.dumps({"aws_role_arn": role, "external_id_type": "database_ocid"})
        return [
            f"As ADMIN, let {self.user} use ARNs (DBMS_CLOUD_ADMIN.ENABLE_AWS_ARN) and execute DBMS_CLOUD. "
            f"Then, as {self.user}:",
            f"BEGIN DBMS_CLOUD.CREATE_CREDENTIAL(credential_name => '{self.credential}', "
            f"params => '{parameters}'); END;",
            trust_step(name, "aws_user_arn from CLOUD_INTEGRATIONS and the database's OCID"),
        ]
