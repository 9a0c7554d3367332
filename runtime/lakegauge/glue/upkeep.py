"""What the function does for a lake: make ADW agree with the spec, as often as it is asked."""

from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import Literal

from pydantic import BaseModel

from lakegauge.cloud.secrets import Secrets
from lakegauge.glue.diagnosis import GlueError
from lakegauge.glue.inventory import Inventory
from lakegauge.glue.link import Link, open_link
from lakegauge.glue.names import by_database
from lakegauge.glue.report import SyncReport
from lakegauge.glue.syncing import conclude, synchronize
from lakegauge.spec import Spec
from lakegauge.warehouses import WarehouseError
from lakegauge.warehouses.adw import dcat, dcat_views


class _Memo(BaseModel):
    """No view says what ADW's own sync job covers, or which grants were lakegauge's."""

    version: Literal[1] = 1
    job: str | None = None
    readers: list[str] = []


def reconcile(name: str, spec: Spec, secrets: Secrets, memo: str | None = None) -> SyncReport:
    """`memo` is that of the last report. Where ADW syncs by itself, this reports its latest sync."""
    remembered = _Memo.model_validate_json(memo) if memo else _Memo()
    with open_link(name, spec, secrets) as link:
        was_connected = link.is_connected()
        link.connect()
        inventory, readers = link.inventory(), link.readers()
        former = set(remembered.readers) - set(readers)
        job = _job_digest(link, inventory)
        if job and job == remembered.job and was_connected:
            report = _pick_up(link, inventory, former)
        else:
            report = synchronize(link, inventory, former_readers=former)
            if job or remembered.job:
                job = _replace_job(link)
        return replace(report, memo=_Memo(job=job, readers=readers).model_dump_json())


def _job_digest(link: Link, inventory: Inventory) -> str | None:
    lake = link.lake
    if not lake.repeat_interval:
        return None
    scope = [str(name) for name in link.scope(inventory)]
    return sha256(repr((scope, lake.repeat_interval, lake.error_semantics)).encode()).hexdigest()


def _replace_job(link: Link) -> str | None:
    # There may be no job to drop, and the code for that is not documented. Where a job does remain,
    # creating the next one fails.
    with suppress(WarehouseError):
        dcat.drop_sync_job(link.session, connection=link.connection)
    if not link.lake.repeat_interval:
        return None
    inventory = link.inventory()
    dcat.create_sync_job(
        link.session,
        by_database(link.scope(inventory)),
        link.lake.repeat_interval,
        error_semantics=link.lake.error_semantics,
        connection=link.connection,
    )
    return _job_digest(link, inventory)


def _pick_up(link: Link, inventory: Inventory, former_readers: set[str]) -> SyncReport:
    operation = dcat_views.latest_sync(link.session, link.connection)
    if operation and not operation.finished:
        return SyncReport(link.name, [])
    scope = link.scope(inventory)
    if any((name in inventory.in_glue) != (name in inventory.synced) for name in scope):
        # Glue changed since that sync, or it skipped a table. Only a sync of our own tells which.
        return synchronize(link, inventory, former_readers=former_readers)
    return conclude(link, scope, inventory, inventory, operation, former_readers)


def locate(name: str, spec: Spec, secrets: Secrets, table: str) -> str:
    """The external table, quoted for SQL, that a Glue name such as `parq.store` stands for."""
    with open_link(name, spec, secrets) as link:
        link.require_connected()
        synced = {str(glue).lower(): external for glue, external in link.inventory().synced.items()}
    if table.lower() not in synced:
        raise GlueError(
            f"Lake {name} has not synced {table}. `lakegauge glue status {name}` shows its tables."
        )
    return dcat.qualified(*synced[table.lower()])
