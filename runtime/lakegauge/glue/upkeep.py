"""What the function does for a lake: make ADW agree with the spec, as often as it is asked."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from time import monotonic, sleep
from typing import Literal

from pydantic import BaseModel

from lakegauge.cloud.secrets import Secrets
from lakegauge.glue.diagnosis import GlueError
from lakegauge.glue.inventory import Inventory
from lakegauge.glue.link import Link, open_link
from lakegauge.glue.names import GlueName
from lakegauge.glue.report import SyncReport
from lakegauge.glue.syncing import POLL_SECONDS, conclude, synchronize
from lakegauge.spec import Lake, Spec
from lakegauge.warehouses.adw import dcat, dcat_views
from lakegauge.warehouses.adw.dcat_views import Operation

_LONGEST_WAIT_SECONDS = 600


class _Memo(BaseModel):
    """No view says what ADW's own sync job covers, or which grants were lakegauge's."""

    version: Literal[1] = 1
    job: str | None = None
    """Its digest. Empty where there may be a job that is not as declared."""
    readers: list[str] = []


def reconcile(name: str, spec: Spec, secrets: Secrets, memo: str | None = None) -> SyncReport:
    """`memo` is that of the last report. Where ADW syncs by itself, this reports its latest sync."""
    remembered = _Memo.model_validate_json(memo) if memo else _Memo()
    with open_link(name, spec, secrets) as link:
        lake, has_job = link.lake, bool(remembered.job) and link.is_connected()
        link.connect()
        if remembered.job is not None and not lake.repeat_interval:
            link.drop_job()
        latest = _finished_sync(link) if has_job else None
        inventory, readers = link.inventory(), link.readers()
        # Before the sync, so that no fault in the lake's tables keeps a former reader in.
        if former := set(remembered.readers) - set(readers):
            link.revoke(set(inventory.synced.values()), former)
        as_declared = has_job and remembered.job == _job_digest(lake, link.scope(inventory))
        report = (as_declared and _pick_up(link, inventory, latest)) or synchronize(link, inventory)
        scope = [table.name for table in report.tables if table.outcome != "dropped"]
        job = lake.repeat_interval and ("" if report.problems else _job_digest(lake, scope))
        return replace(report, memo=_Memo(job=job, readers=readers).model_dump_json())


def _job_digest(lake: Lake, scope: Sequence[GlueName]) -> str:
    job = (list(map(str, scope)), lake.repeat_interval, lake.error_semantics)
    return sha256(repr(job).encode()).hexdigest()


def _finished_sync(link: Link) -> Operation | None:
    """Syncs take minutes, so one that ADW starts on the hour may be running at every sweep."""
    give_up = monotonic() + _LONGEST_WAIT_SECONDS
    while (operation := dcat_views.latest_sync(link.session, link.connection)) and not operation.finished:
        if monotonic() > give_up:
            raise GlueError(f"Lake {link.name}: ADW's sync {operation.id} is still running.")
        sleep(POLL_SECONDS)
    return operation


def _pick_up(link: Link, inventory: Inventory, operation: Operation | None) -> SyncReport | None:
    """None if that sync cannot be judged: its log is gone, or it skipped a table, or Glue changed since."""
    scope = link.scope(inventory)
    errors = dcat_views.logged_errors(link.session, operation) if operation else None
    if errors is None or any((name in inventory.in_glue) != (name in inventory.synced) for name in scope):
        return None
    return conclude(link, scope, inventory, inventory, operation, errors)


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
