"""Loading a cache and syncing a lake. Each ends in a load for the datasets that are after it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from lakegauge.errors import LakegaugeError
from lakegauge.jobs.job import Attempt, Job
from lakegauge.jobs.loads import datasets_after, record_loads
from lakegauge.jobs.loop import Loop
from lakegauge.log import describe_error
from lakegauge.status.loads import Load, Outcome
from lakegauge.status.record import LakeRecord, Record, WorkResult
from lakegauge.status.work import scheduled

if TYPE_CHECKING:
    from lakegauge.cache import CacheError, LoadReport
    from lakegauge.glue import SyncReport
    from lakegauge.spec.lakes import ErrorSemantics, SyncOption
    from lakegauge.store.records import StoredRecord

_EACH_SWEEP = timedelta(0)


class _UnrecordedError(LakegaugeError):
    """No event will report this load again, so the work must fail for the sweep to repeat it."""


class CacheJob(Job[Record, "LoadReport | CacheError"]):
    """Its report is an error where trying again would not help."""

    kind = "cache"

    @property
    def stored(self) -> StoredRecord[Record]:
        return self.loop.records.cache(self.name)

    def swept(self, record: Record, now: datetime) -> Record:
        return scheduled(record, now, every=self.loop.spec.caches[self.name].every)

    def run(self, attempt: Attempt[Record]) -> LoadReport | CacheError:
        from lakegauge.cache import AuditError, SupersededError, load_declared
        from lakegauge.jobs.sources import other_source

        loop, work = self.loop, attempt.work.id
        try:
            report = load_declared(
                self.name,
                loop.spec,
                loop.warehouses,
                load_id=work,
                progress=loop.progress,
                others=partial(other_source, loop),
            )
        except SupersededError as error:
            attempt.finish(WorkResult(work, loop.now(), "passed", str(error)))
            return error
        except AuditError as error:
            self.failed(attempt, error)
            attempt.finish(WorkResult(work, loop.now(), "failed", str(error)))
            return error
        load = Load(f"cache {work}", loop.now(), "success")
        _record_or_fail(loop, dict.fromkeys(datasets_after(loop, "cache", self.name), load))
        attempt.finish(WorkResult(work, loop.now(), "passed", report.summary, report.loaded_rows))
        return report

    def failed(self, attempt: Attempt[Record], error: Exception) -> str | None:
        return _record_failure(self.loop, self.kind, self.name, attempt.holder, error)


@dataclass(frozen=True)
class LakeJob(Job[LakeRecord, "SyncReport"]):
    sync_now: bool = False
    """Run a sync even where ADW has a sync job of its own."""
    sync_option: SyncOption | None = None
    error_semantics: ErrorSemantics | None = None

    kind = "lake"

    @property
    def stored(self) -> StoredRecord[LakeRecord]:
        return self.loop.records.lake(self.name)

    def swept(self, record: LakeRecord, now: datetime) -> LakeRecord:
        """ADW's own syncs are picked up by each sweep, and a new key or grant is tried until it works."""
        lake, in_order = self.loop.spec.lakes[self.name], record.result and record.result.status == "passed"
        return scheduled(
            record, now, every=lake.every if in_order and not lake.repeat_interval else _EACH_SWEEP
        )

    def run(self, attempt: Attempt[LakeRecord]) -> SyncReport:
        from lakegauge.glue import reconcile

        loop = self.loop
        report = reconcile(
            self.name,
            loop.spec,
            loop.warehouses,
            attempt.record.memo,
            sync_now=self.sync_now,
            sync_option=self.sync_option,
            error_semantics=self.error_semantics,
            progress=loop.progress if self.sync_now else None,
        )
        self.stored.change(lambda record, now: replace(record, memo=report.memo or record.memo))
        if report.operation is not None:
            _record_or_fail(
                loop, {name: self._load(name, report) for name in datasets_after(loop, "lake", self.name)}
            )
        attempt.finish(
            WorkResult(attempt.work.id, loop.now(), "passed" if report.ok else "failed", report.summary)
        )
        return report

    def failed(self, attempt: Attempt[LakeRecord], error: Exception) -> str | None:
        if self.loop.spec.lakes[self.name].repeat_interval:  # ADW's own sync may be doing well.
            return self.loop.logins.cause_of(error)
        return _record_failure(self.loop, self.kind, self.name, attempt.holder, error)

    def _load(self, dataset: str, report: SyncReport) -> Load:
        spec = self.loop.spec
        if table := spec.glue_table(spec.datasets[dataset]):  # It does not fail with the lake's other tables.
            reason = report.why_not_synced(table) or " ".join(report.problems)
        else:
            reason = "" if report.ok else report.summary
        # A sync that lakegauge ran is dated as its failures are, by lakegauge's clock and not by ADW's.
        ended = (spec.lakes[self.name].repeat_interval and report.finished_at) or self.loop.now()
        outcome: Outcome = "failure" if reason else "success"
        cause = self.stored.subject if reason and not report.ok else None
        return Load(f"sync {report.operation}", ended, outcome, reason, brought_data=False, cause=cause)


def _record_or_fail(loop: Loop, loads: Mapping[str, Load]) -> None:
    if not record_loads(loop, loads):
        raise _UnrecordedError(
            f"The data is in place, but a dataset after it could not be told. {loop.failures[0].message}"
        )


def _record_failure(loop: Loop, kind: str, name: str, attempt: str, error: Exception) -> str | None:
    """Gives the warehouse that refused the login, if one did."""
    if not isinstance(error, _UnrecordedError):
        load = Load(f"{kind} {attempt}", loop.now(), "failure", describe_error(error), cause=f"{kind} {name}")
        record_loads(loop, dict.fromkeys(datasets_after(loop, kind, name), load))
    return loop.logins.cause_of(error)
