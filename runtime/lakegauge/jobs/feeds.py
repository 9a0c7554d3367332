"""The work of caches and lakes, which ends in a load for each dataset that is `after` them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lakegauge.errors import LakegaugeError
from lakegauge.jobs.attempt import Attempt
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.news import datasets_after, record_loads
from lakegauge.publish.log import explain
from lakegauge.status.record import Load, Result

if TYPE_CHECKING:
    from lakegauge.glue import SyncReport


def load_cache(attempt: Attempt) -> None:
    from lakegauge.cache import load_declared
    from lakegauge.cache.errors import AuditError, SupersededError

    loop, name, work = attempt.loop, attempt.job.name, attempt.work
    try:
        report = load_declared(name, loop.spec, loop.services.deployment.secrets, load_id=work.id)
    except SupersededError as newer:
        attempt.finish(Result(work.id, loop.now(), "passed", str(newer)))
    except AuditError as error:  # The same rows would fail again.
        cache_loaded(loop, name, error)
        attempt.finish(Result(work.id, loop.now(), "failed", str(error)))
    except Exception as error:
        cache_loaded(loop, name, error)
        raise
    else:
        cache_loaded(loop, name, id=work.id)
        attempt.finish(Result(work.id, loop.now(), "passed", report.summary, report.loaded_rows))


def cache_loaded(loop: Loop, name: str, error: Exception | None = None, id: str | None = None) -> None:
    now = loop.now()
    id = f"cache {id or now.isoformat()}"
    load = Load(id, now, "failure", explain(error)) if error else Load(id, now, "success")
    record_loads(loop, dict.fromkeys(datasets_after(loop, "cache", name), load))


def sync_lake(attempt: Attempt) -> None:
    from lakegauge.glue import reconcile
    from lakegauge.jobs.sources import open_warehouses

    loop, name, deployment = attempt.loop, attempt.job.name, attempt.loop.services.deployment
    try:
        report = reconcile(
            name, loop.spec.lakes[name], warehouses=open_warehouses(deployment), secrets=deployment.secrets
        )
    except LakegaugeError as error:
        failure = Load(f"sync {attempt.holder}", loop.now(), "failure", str(error))
        record_loads(loop, dict.fromkeys(datasets_after(loop, "lake", name), failure))
        raise
    lake_synced(loop, name, report)
    attempt.finish(Result(attempt.work.id, loop.now(), "passed" if report.ok else "failed", report.summary))


def lake_synced(loop: Loop, name: str, report: SyncReport) -> None:
    """A dataset that names its Glue table is failed only by that table."""
    if report.operation is None:
        return
    loads = {}
    for dataset in datasets_after(loop, "lake", name):
        table = loop.spec.glue_table(loop.dataset(dataset))
        reason = report.failed.get(table) if table else None if report.ok else report.summary
        loads[dataset] = Load(
            f"sync {report.operation}",
            report.finished_at or loop.now(),
            "failure" if reason else "success",
            reason or "",
            brought_data=False,
        )
    record_loads(loop, loads)
