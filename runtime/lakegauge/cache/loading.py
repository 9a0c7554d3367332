"""One load, the same for every pair of warehouses: plan, unload, stage, audit, commit, clean up."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from hashlib import sha256
from time import monotonic

from lakegauge.cache.commit import Commit
from lakegauge.cache.counts import Counts, sent_counts
from lakegauge.cache.errors import AuditError, CacheError
from lakegauge.cache.ledger import NOTHING, Ledger, LedgerRow
from lakegauge.cache.plan import LoadPlan, make_plan
from lakegauge.cache.report import LoadReport
from lakegauge.cache.route import Route
from lakegauge.deadline import overtime
from lakegauge.errors import LakegaugeError
from lakegauge.readers import Lookup, QueryReader, files_only
from lakegauge.spec import Monitor, Spec
from lakegauge.warehouses import Session, Warehouses

Progress = Callable[[str], None]
"""Called with the name of each step as it begins."""

_CLEAN_UP_SECONDS = 180

_log = logging.getLogger("lakegauge.cache")


def load_declared(
    name: str,
    spec: Spec,
    warehouses: Warehouses,
    *,
    load_id: str | None = None,
    progress: Progress | None = None,
    others: Lookup = files_only,
) -> LoadReport:
    """An append is done once for each `load_id`, however often it is tried."""
    return CacheLoad(Route.declared(name, spec, warehouses), load_id, progress, others).run()


def planned_sql(name: str, spec: Spec, warehouses: Warehouses) -> str:
    """What a load would send. It reads the columns on both sides, and writes nothing."""
    route = Route.declared(name, spec, warehouses)
    with route.target.connect() as session:
        return route.hide_keys(make_plan(route, session).script())


@dataclass
class CacheLoad:
    route: Route
    load_id: str | None = None
    progress: Progress | None = None
    others: Lookup = files_only
    _seconds: dict[str, float] = field(default_factory=dict)
    _files: Mapping[str, int] = field(default_factory=dict)

    def run(self) -> LoadReport:
        started_at = datetime.now(UTC)
        with self.route.hiding_keys():
            with self._step("plan"), self.route.target.connect() as session:
                plan = make_plan(self.route, session)
                entry, earlier = self._enter(session, plan)
            try:
                rows, repeated = (earlier.loaded_rows, True) if earlier else self._move(plan, entry)
            except BaseException:
                with suppress(LakegaugeError):  # the first error is the one to report
                    self._clean_up(plan, entry, is_done=False)
                raise
            with self._step("clean up"):
                try:
                    self._clean_up(plan, entry, is_done=True)
                except LakegaugeError as error:
                    _log.warning("The load is done. The next one will clean up after it: %s", error)
        size, files, now = sum(self._files.values()), len(self._files), datetime.now(UTC)
        return LoadReport(plan.cache.target, rows, size, files, started_at, now, self._seconds, repeated)

    def _enter(self, session: Session, plan: LoadPlan) -> tuple[LedgerRow, LedgerRow | None]:
        """Returns this run's entry, and that of an earlier try which has made it needless."""
        ledger = Ledger(session, plan.table)
        ledger.create()
        request = _digest(f"{plan.cache.source_warehouse} {plan.query}")
        load_id = _digest(self.load_id) if self.load_id else NOTHING
        entry = LedgerRow(plan.folder.run, plan.cache.mode, request, load_id)
        earlier = None if plan.mapping.is_new else Commit(session, plan, entry).look_ahead()
        entry = ledger.enter(entry)
        if plan.mapping.is_new and plan.table.columns(session) is None:
            ledger.void_before(entry)
        return entry, earlier

    def _move(self, plan: LoadPlan, entry: LedgerRow) -> tuple[int, bool]:
        """Returns the number of rows, and whether an earlier try had loaded them."""
        with self._step("unload"):
            rows = self._unload(plan)
        with self.route.target.connect() as session:
            commit = Commit(session, plan, entry)
            with commit.unless_superseded():
                with self._step("stage"):
                    sent = self._stage(session, plan, rows)
                if isinstance(plan.cache.audit, Monitor):
                    with self._step("audit"):
                        _audit(plan, plan.cache.audit, self.others)
                with self._step("commit"):
                    earlier = commit.run(sent)
        return earlier.loaded_rows if earlier else rows, earlier is not None

    def _unload(self, plan: LoadPlan) -> int:
        bucket, folder = self.route.bucket, plan.folder
        bucket.files(folder)  # write nothing that could not be listed, and so not be deleted
        with plan.source.connect(read_only=True) as session:
            with plan.source.bucket_access(session, folder):
                rows = plan.source.send_unload(session, plan.unload)
            self._files = bucket.files(folder)
            if rows is None and not folder.as_csv:
                rows = bucket.count_parquet_rows(folder, self._files) or None
            if rows is None:  # the files may have been lost, so only the source can say that it is empty
                [(rows,)] = session.rows(session.dialect.select(plan.query, "COUNT(*)"))
        return int(rows or 0)

    def _stage(self, session: Session, plan: LoadPlan, rows: int) -> Counts:
        target = self.route.target
        if rows and not self._files:
            raise CacheError(f"The source has {rows:,} rows, but no file of them reached {plan.folder.url}.")
        session.execute(plan.staging_creation)
        if rows:
            if manifest := target.manifest(plan.folder, self._files):
                self.route.bucket.write(plan.folder, "manifest", manifest)
            with target.bucket_access(session, plan.folder):
                for statement in target.load(plan.staging.parts, plan.folder, list(self._files)):
                    session.execute(statement.sql, statement.binds)
        session.commit()
        sent = sent_counts(session, plan, rows)
        session.rollback()
        return sent

    def _clean_up(self, plan: LoadPlan, entry: LedgerRow, *, is_done: bool) -> None:
        """In a new session, since an error may have broken the last one."""
        route = self.route
        with overtime(_CLEAN_UP_SECONDS), route.target.connect() as session:
            ledger = Ledger(session, plan.table)
            try:
                for run in ledger.leftovers(entry):
                    folder = replace(plan.folder, run=run)
                    plan.table.staging(run).drop(session)
                    route.bucket.clear(folder)
                    route.source.forget_keys(folder)
                    route.target.forget_keys(folder)
                    ledger.mark_cleared(run)
            finally:
                if is_done:
                    ledger.mark_reported(entry)

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        if self.progress:
            self.progress(name)
        start = monotonic()
        yield
        self._seconds[name] = round(monotonic() - start, 3)


def _audit(plan: LoadPlan, monitor: Monitor, others: Lookup) -> None:
    """Check the staged rows. This is the only step that reads rows into lakegauge."""
    from lakegauge.gauging.checking import check  # a load with no audit needs no profiling engine

    rows = QueryReader(plan.table.loader.warehouse, plan.new_rows)
    if not (verdict := check(rows, monitor, redact=True, others=others)):
        raise AuditError(verdict)


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
