"""Amazon Redshift."""

import re
from collections.abc import Sequence
from typing import Literal, Self

from pydantic import model_validator

from lakegauge.spec.base import Region
from lakegauge.spec.caches import RoleArn
from lakegauge.spec.warehouses.base import THIS_MACHINE, RemoteWarehouse


class RedshiftWarehouse(RemoteWarehouse):
    kind: Literal["redshift"]
    host: str
    """The endpoint of the cluster or the workgroup."""
    port: int = 5439
    """The server's port."""
    database: str
    """The database's name."""
    user: str
    """The database user. Its password is a secret."""
    sslmode: Literal["verify-full", "verify-ca", "disable"] = "verify-full"
    """`disable` is for this machine only."""
    region: Region | None = None
    """Needed only when the host's name does not tell it."""
    iam_role: RoleArn | Literal["default"] | None = None
    """With which it reaches a cache's bucket. By default the stack makes one."""

    adapter = "lakegauge.warehouses.redshift:Redshift"
    bulk_loader = "lakegauge.warehouses.redshift.bulk:RedshiftLoader"
    driver = "redshift-connector"
    login_secrets = ("password",)

    def lineage_location(self, name: str) -> tuple[str, str, str]:
        cluster = re.fullmatch(r"([^.]+)\.[^.]+\.([^.]+)\.redshift(-serverless)?\.amazonaws\.com", self.host)
        host = f"{cluster[1]}.{cluster[2]}" if cluster else self.host
        return f"redshift://{host}:{self.port}", self.database, "public"

    @model_validator(mode="after")
    def _encrypted(self) -> Self:
        if self.sslmode == "disable" and self.host not in THIS_MACHINE:
            raise ValueError("sslmode disable would send the login in the clear. It is for localhost only.")
        return self

    @property
    def is_serverless(self) -> bool:
        return ".redshift-serverless." in self.host

    @property
    def is_woken_by_a_probe(self) -> bool:
        return self.is_serverless

    @property
    def aws_services(self) -> list[str]:
        return ["redshift.amazonaws.com", *["redshift-serverless.amazonaws.com"] * self.is_serverless]

    @property
    def needs_role(self) -> bool:
        return not self.iam_role

    def with_role(self, role: str) -> Self:
        return self.model_copy(update={"iam_role": role})

    def admin_steps(self, name: str, role: str, folders: Sequence[str]) -> list[str]:
        return [f"Associate the role {role} with the cluster or the namespace."]
