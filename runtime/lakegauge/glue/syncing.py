"""One sync of a lake, from the keys to the grants."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from time import monotonic
from typing import cast

from lakegauge.errors import LakegaugeError, WarehouseError
from lakegauge.glue.dry_run import DryRunSession
from lakegauge.glue.inventory import Inventory
from lakegauge.glue.link import Link
from lakegauge.glue.names import GlueName
from lakegauge.glue.report import SyncReport, report_on
from lakegauge.spec.lakes import ErrorSemantics, SyncOption
from lakegauge.warehouses.adw import dcat_views
from lakegauge.warehouses.adw.dcat import PlsqlSession
from lakegauge.warehouses.adw.dcat_views import Operation

Progress = Callable[[str], None]

POLL_SECONDS = 2.0
_QUIET_SECONDS = 30


def synchronize(
    link: Link,
    before: Inventory,
    option: SyncOption | None = None,
    error_semantics: ErrorSemantics | None = None,
    progress: Progress | None = None,
) -> SyncReport:
    scope = link.scope(before)
    previous = dcat_views.latest_sync(link.session, link.connection)
    refusal = None
    try:
        with _following(link, previous, progress) if progress else nullcontext():
            link.run_sync(scope, option, error_semantics)
    except WarehouseError as error:
        refusal = error
    operation = dcat_views.latest_sync(link.session, link.connection)
    if not _is_new(operation, previous):
        # With no operation there is no log, so nothing more can be said than the refusal.
        if refusal:
            raise refusal
        operation = None
    errors = (operation and dcat_views.logged_errors(link.session, operation)) or []
    after, deleting = link.inventory(), option == "DELETE"
    report = report_on(link.name, scope, before, after, operation, errors, deleting=deleting)
    if progress and operation:
        progress(_progress_line(operation))
    problems = [str(refusal)] if refusal and report.ok else list(report.problems)
    problems += link.schedule([] if deleting else [name for name in scope if name in after.in_glue])
    return replace(report, problems=problems)


def dry_run(link: Link, option: SyncOption | None, error_semantics: ErrorSemantics | None) -> str:
    """The PL/SQL that a sync would run, without its secrets."""
    script: list[str] = []
    acting = replace(link, session=DryRunSession(link.session, script))
    acting.connect()
    if link.is_connected():
        scope = link.scope(link.inventory())
    else:
        script.append("-- Patterns are expanded once the connection exists.")
        scope = [GlueName(database, table) for database, names in link.lake.tables.items() for table in names]
    acting.run_sync(scope, option, error_semantics)
    acting.schedule([] if option == "DELETE" else scope)
    return "\n".join(script)


def _is_new(operation: Operation | None, previous: Operation | None) -> bool:
    return operation is not None and (previous is None or operation.id != previous.id)


def _progress_line(operation: Operation) -> str:
    return f"sync {operation.id}: {operation.status.lower()}"


@contextmanager
def _following(link: Link, previous: Operation | None, progress: Progress) -> Iterator[None]:
    """A sync blocks its session, so another one watches it. If that one fails, the sync goes on."""
    done, start = threading.Event(), monotonic()

    def watch() -> None:
        with suppress(LakegaugeError), link.warehouse.connect() as session:
            while not done.is_set():
                operation = dcat_views.latest_sync(cast(PlsqlSession, session), link.connection)
                if operation and _is_new(operation, previous) and not operation.finished:
                    progress(f"{_progress_line(operation)}, running for {monotonic() - start:.0f} s")
                    done.wait(_QUIET_SECONDS)
                done.wait(POLL_SECONDS)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
