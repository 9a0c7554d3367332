"""Making ADW agree with a declared lake. It is safe to do again and again."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from time import monotonic, sleep

from lakegauge.deadline import seconds_left
from lakegauge.glue.diagnosis import GlueError
from lakegauge.glue.inventory import Inventory
from lakegauge.glue.link import Link, open_link
from lakegauge.glue.names import GlueName
from lakegauge.glue.report import SyncReport, report_on
from lakegauge.glue.syncing import POLL_SECONDS, Progress, synchronize
from lakegauge.spec import Lake, Spec
from lakegauge.spec.lakes import ErrorSemantics, SyncOption
from lakegauge.status.record import LakeMemo
from lakegauge.warehouses import Warehouses
from lakegauge.warehouses.adw import dcat, dcat_views
from lakegauge.warehouses.adw.dcat_views import Operation

_LONGEST_WAIT_SECONDS = 600


def reconcile(
    name: str,
    spec: Spec,
    warehouses: Warehouses,
    memo: LakeMemo | None = None,
    *,
    sync_now: bool = False,
    sync_option: SyncOption | None = None,
    error_semantics: ErrorSemantics | None = None,
    progress: Progress | None = None,
) -> SyncReport:
    """Make ADW agree with the declared lake. `memo` is that of the last report.

    Where ADW has a sync job of its own, this reports that job's latest sync, unless `sync_now` asks for one.
    """
    remembered = memo or LakeMemo()
    with open_link(name, spec, warehouses) as link:
        lake, has_job = link.lake, bool(remembered.job) and link.is_connected()
        link.connect()
        if remembered.job is not None and not lake.repeat_interval:
            link.drop_job()
        latest = _finished_sync(link) if has_job else None
        inventory, readers = link.inventory(), link.readers()
        # This comes first, so that a removed reader loses access even if the sync fails.
        if inventory.synced and (former := set(remembered.readers) - set(readers)):
            link.revoke(inventory.synced, former)
        report = None
        if has_job and not sync_now and remembered.job == _job_digest(lake, link.scope(inventory), readers):
            report = _report_of_job(link, inventory, latest)
        report = report or synchronize(link, inventory, sync_option, error_semantics, progress)
        scope = [table.name for table in report.tables if table.outcome != "dropped"]
        job = lake.repeat_interval and ("" if report.problems else _job_digest(lake, scope, readers))
        return replace(report, memo=LakeMemo(job, tuple(readers)))


def _job_digest(lake: Lake, scope: Sequence[GlueName], readers: list[str]) -> str:
    job = (list(map(str, scope)), lake.repeat_interval, lake.error_semantics, readers)
    return sha256(repr(job).encode()).hexdigest()


def _finished_sync(link: Link) -> Operation | None:
    """Syncs take minutes, so one that ADW starts on the hour may be running at every sweep."""
    give_up = monotonic() + min(_LONGEST_WAIT_SECONDS, seconds_left())
    while (operation := dcat_views.latest_sync(link.session, link.connection)) and not operation.finished:
        if monotonic() > give_up:
            raise GlueError(f"Lake {link.name}: ADW's sync {operation.id} is still running.")
        sleep(POLL_SECONDS)
    return operation


def _report_of_job(link: Link, inventory: Inventory, operation: Operation | None) -> SyncReport | None:
    """None if that sync cannot be judged: its log is gone, or it skipped a table, or Glue changed since."""
    scope = link.scope(inventory)
    errors = dcat_views.logged_errors(link.session, operation) if operation else None
    if errors is None or any((name in inventory.in_glue) != (name in inventory.synced) for name in scope):
        return None
    return report_on(link.name, scope, inventory, inventory, operation, errors)


def locate(name: str, spec: Spec, warehouses: Warehouses, table: str) -> str:
    """The external table, quoted for SQL, that a Glue name such as `parq.store` stands for."""
    with open_link(name, spec, warehouses) as link:
        link.require_connected()
        synced = {str(glue).lower(): external for glue, external in link.inventory().synced.items()}
    if table.lower() not in synced:
        raise GlueError(
            f"Lake {name} has not synced {table}. `lakegauge glue status {name}` shows its tables."
        )
    return dcat.qualified(*synced[table.lower()])
