"""What each kind of warehouse declares, so that neither the runtime nor the stack asks which kind it is."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import ClassVar, Literal, Self

from lakegauge.spec.base import Duration, Model
from lakegauge.spec.caches import Trust

THIS_MACHINE = ("127.0.0.1", "localhost")
_HOUR = timedelta(hours=1)


class BaseWarehouse(Model):
    probe: Literal[False] | Duration | None = None
    """How often the sweep tries each of its sources. By default every hour, unless that would wake it."""

    adapter: ClassVar[str]
    """Its subclass of `lakegauge.warehouses.Warehouse`, as `module:name`. It is imported on first use."""
    bulk_loader: ClassVar[str] = ""
    """Its subclass of `lakegauge.warehouses.bulk.BulkLoader`, if it can take part in caches."""
    driver: ClassVar[str]
    """The distribution that the function's ZIP needs for it."""
    login_secrets: ClassVar[tuple[str, ...]] = ()
    """It needs one of these. The first is the one that users are asked for."""
    other_secrets: ClassVar[tuple[str, ...]] = ()
    has_upper_case_names: ClassVar[bool] = False
    """Whether it keeps a name that has no quotes in upper case, and not in lower."""

    @abstractmethod
    def lineage_location(self, name: str) -> tuple[str, str, str]:
        """Its namespace by OpenLineage's rules, and the database and schema of a table that names neither."""

    @property
    def is_woken_by_a_probe(self) -> bool:
        """Whether looking up a table's columns starts compute that is paid for by the minute."""
        return False

    def is_probed_at(self, sweep: datetime) -> bool:
        """Sweeps are hourly, so an interval counts in whole hours."""
        if self.probe is None:
            return not self.is_woken_by_a_probe
        return bool(self.probe and int(sweep.timestamp()) // 3600 % max(self.probe // _HOUR, 1) == 0)

    @property
    def local_path(self) -> str | None:
        """Its file, if it runs inside lakegauge's own process."""
        return None


class RemoteWarehouse(BaseWarehouse):
    """A server. It reaches a cache's bucket by itself, through an AWS role."""

    trust: Trust | None = None
    """Who it is to AWS, for the role that the stack makes for caches."""

    s3_read_actions: ClassVar[tuple[str, ...]] = ("s3:GetObject",)
    s3_write_actions: ClassVar[tuple[str, ...]] = ("s3:PutObject", "s3:AbortMultipartUpload")

    @property
    def aws_services(self) -> list[str]:
        """Those that assume its role. With none, `trust` must name the principal that does."""
        return []

    @property
    @abstractmethod
    def needs_role(self) -> bool:
        """Whether the stack should make a role for it."""

    @abstractmethod
    def with_role(self, role: str) -> Self:
        """Set up to use the role with this ARN."""

    @abstractmethod
    def admin_steps(self, name: str, role: str, folders: Sequence[str]) -> list[str]:
        """What its administrator must do before it can use the role on these `BUCKET/PREFIX/` folders."""


def sql_name(role: str) -> str:
    """A name for the database object that holds a role's ARN."""
    return re.sub(r"\W", "_", role.rpartition("/")[2]).upper()


def trust_step(name: str, values: str) -> str:
    return f"Give {values} as principal and external_id under warehouses.{name}.trust, and deploy again."
