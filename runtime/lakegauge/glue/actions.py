"""What a person does with a declared lake."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from lakegauge.cloud.deployment import SpecLike, open_deployment
from lakegauge.glue.link import Link, open_link
from lakegauge.glue.names import ExternalName, GlueName
from lakegauge.glue.report import SyncReport
from lakegauge.glue.syncing import Progress, dry_run, synchronize
from lakegauge.spec.lakes import ErrorSemantics, SyncOption
from lakegauge.warehouses import Warehouses
from lakegauge.warehouses.adw import dcat_views
from lakegauge.warehouses.adw.dcat import PlsqlSession
from lakegauge.warehouses.adw.dcat_views import Operation


@dataclass(frozen=True)
class LakeStatus:
    lake: str
    connection: str
    databases: list[str]
    in_glue: frozenset[GlueName]
    synced: dict[GlueName, ExternalName]
    syncs: list[Operation]
    """The latest syncs of the warehouse's user, newest first. ADW does not say which lake each was for."""

    @classmethod
    def of(cls, link: Link) -> "LakeStatus":
        link.require_connected()
        inventory = link.inventory()
        synced, syncs = dict(sorted(inventory.synced.items())), dcat_views.list_syncs(link.session)
        return cls(link.name, link.connection, inventory.databases, inventory.in_glue, synced, syncs)

    def to_dict(self) -> dict[str, Any]:
        tables = {
            str(name): {**it._asdict(), "in_glue": name in self.in_glue} for name, it in self.synced.items()
        }
        syncs = [
            {key: it.isoformat() if isinstance(it, datetime) else it for key, it in vars(sync).items()}
            for sync in self.syncs
        ]
        return {"lake": self.lake, "connection": self.connection, "tables": tables, "syncs": syncs}

    def listing(self) -> dict[str, dict[str, bool]]:
        """Glue's tables by database, and whether each is synced."""
        databases: dict[str, dict[str, bool]] = {database: {} for database in self.databases}
        for name in sorted(self.in_glue):
            databases.setdefault(name.database, {})[name.table] = name in self.synced
        return databases


def sync(
    name: str,
    spec: SpecLike | None = None,
    *,
    sync_option: SyncOption | None = None,
    error_semantics: ErrorSemantics | None = None,
    progress: Progress | None = None,
) -> SyncReport:
    """Store the lake's keys, connect it, sync its tables and grant READ. See the report's `ok`."""
    with _open(name, spec) as link:
        link.connect()
        return synchronize(link, link.inventory(), sync_option, error_semantics, progress)


def sync_script(
    name: str,
    spec: SpecLike | None = None,
    *,
    sync_option: SyncOption | None = None,
    error_semantics: ErrorSemantics | None = None,
) -> str:
    """The PL/SQL that `sync` would run. Nothing is changed."""
    with _open(name, spec) as link:
        return dry_run(link, sync_option, error_semantics)


def status(name: str, spec: SpecLike | None = None) -> LakeStatus:
    with _open(name, spec) as link:
        return LakeStatus.of(link)


def disconnect(name: str, spec: SpecLike | None = None) -> None:
    """Drop the lake's connection and all its external tables. Glue and S3 are not touched."""
    with _open(name, spec) as link:
        link.disconnect()


@contextmanager
def session(name: str, spec: SpecLike | None = None) -> Iterator[PlsqlSession]:
    """A session on the lake's warehouse, for taking the steps one by one."""
    with _open(name, spec) as link:
        yield link.session


def _open(name: str, spec: SpecLike | None) -> AbstractContextManager[Link]:
    deployment = open_deployment(spec)
    return open_link(name, deployment.spec, Warehouses(deployment.spec.warehouses, deployment.secrets))
