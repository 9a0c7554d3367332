"""The job of judging a dataset."""

import time
from dataclasses import replace
from datetime import datetime
from functools import partial

from lakegauge.checks import Verdict
from lakegauge.deadline import seconds_left, time_limit
from lakegauge.errors import DeadlineError, SourceError, SpecError
from lakegauge.jobs.job import Attempt, Job
from lakegauge.log import describe_error
from lakegauge.spec.datasets import DEFAULT_QUIET
from lakegauge.status.events import arrivals_settled
from lakegauge.status.record import DatasetRecord, Lease, Probe
from lakegauge.status.runs import probed, run_requested
from lakegauge.status.work import is_held_by, is_leased, leased, released, scheduled
from lakegauge.store.records import StoredRecord

_PROBE_SECONDS = 60
_ANSWERING_SECONDS = 30


class DatasetJob(Job[DatasetRecord, Verdict]):
    kind = "dataset"

    @property
    def stored(self) -> StoredRecord[DatasetRecord]:
        return self.loop.records.dataset(self.name)

    def publish(self) -> None:
        self.loop.announce(self.name)

    def task_run(self, record: DatasetRecord) -> str | None:
        load = record.loads.newest
        return load.run if load and record.work and record.work.id == load.id else None

    def swept(self, record: DatasetRecord, now: datetime) -> DatasetRecord:
        dataset = self.loop.dataset(self.name)
        if not dataset.monitor:
            return replace(record, work=None, result=None)
        if record.result and not record.verdict(dataset.monitor_digest) and not record.work:
            return run_requested(record, f"new monitor {now.isoformat()}")
        return scheduled(record, now, every=dataset.every)

    def requested(self, record: DatasetRecord, now: datetime, id: str) -> DatasetRecord:
        if not self.loop.dataset(self.name).monitor:
            raise SpecError(f"{self.name} has nothing to run. Give it a monitor.")
        return run_requested(record, id)

    def needs_worker(self, record: DatasetRecord, now: datetime) -> bool:
        return not is_leased(record, now) if record.loads.arrivals else super().needs_worker(record, now)

    def await_load(self, lease: Lease) -> bool:
        """Wait until a bucket is quiet. The lease keeps the burst's other events from starting workers."""
        taken = self.stored.change(
            lambda record, now: leased(record, now, lease=lease) if record.loads.arrivals else record
        )
        if not is_held_by(taken, lease.holder):
            return False
        dataset = self.loop.dataset(self.name)
        quiet = (dataset.after and dataset.after.quiet) or DEFAULT_QUIET
        settled = partial(arrivals_settled, quiet=quiet, monitored=bool(dataset.monitor))
        with time_limit(seconds_left() - _ANSWERING_SECONDS):
            while (arrivals := self.stored.change(settled).loads.arrivals) and seconds_left() > 0:
                time.sleep(
                    max(0, min(arrivals.wait_left(self.loop.now(), quiet).total_seconds(), seconds_left()))
                )
        self.stored.change(partial(released, holder=lease.holder))
        return True

    def run(self, attempt: Attempt[DatasetRecord]) -> Verdict:
        from lakegauge.jobs.runs import run_dataset

        with self.loop.warehouses.reusing_sessions():
            return run_dataset(self.loop, self.name, attempt)

    def failed(self, attempt: Attempt[DatasetRecord], error: Exception) -> str | None:
        """A source may answer and still fail its scan, so only a probe says that it is not available."""
        if isinstance(error, DeadlineError):
            return None
        return self.stored.change(partial(probed, probe=self.probe())).probe.cause

    def probe(self) -> Probe:
        from lakegauge.jobs.sources import dataset_reader

        dataset, seconds = self.loop.dataset(self.name), min(_PROBE_SECONDS, seconds_left() / 3)
        try:
            with time_limit(seconds):
                dataset_reader(self.loop, self.name).probe()
        except SourceError as error:
            with time_limit(seconds):
                is_down = dataset.source_warehouse and self.loop.is_unreachable(dataset.source_warehouse)
            return Probe(
                False, str(error), dataset.source_subject if is_down else self.loop.logins.cause_of(error)
            )
        except Exception as error:  # A secret that cannot be read says nothing about the source.
            return Probe(None, describe_error(error))
        return Probe(True)
