"""What the worker needs from a type of job: judging a dataset, loading a cache or syncing a lake."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Generic, TypeVar

from lakegauge.errors import LakegaugeError
from lakegauge.jobs.loop import Loop
from lakegauge.log import log
from lakegauge.status import work
from lakegauge.status.record import Lease, Work, WorkResult
from lakegauge.status.work import R
from lakegauge.store.records import StoredRecord, Transition

Report = TypeVar("Report")


class OvertakenError(LakegaugeError):
    """A load began or ended meanwhile, or another worker took over."""

    def __init__(self) -> None:
        super().__init__("A load or another run overtook this one, so it was not kept. Run it again.")


@dataclass(frozen=True)
class Attempt(Generic[R]):
    """One worker's hold on a job."""

    stored: StoredRecord[R]
    record: R
    """As it was when the lease was taken."""
    work: Work
    holder: str

    def ensure_current(self) -> None:
        if not work.is_current(self.stored.read(), self.stored.now(), work=self.work, holder=self.holder):
            raise OvertakenError

    def finish(self, result: WorkResult, consequence: Transition[R] = lambda record, now: record) -> None:
        """Neither the result nor its consequence is recorded if the work was overtaken."""

        def transition(record: R, now: datetime) -> R:
            after = work.finished(record, now, work=self.work, holder=self.holder, result=result)
            return consequence(after, now) if after.result is result else after

        kept = self.stored.change(transition).result
        if not kept or (kept.work, kept.at) != (result.work, result.at):
            raise OvertakenError
        log(result.status, subject=self.stored.subject, summary=result.summary, rows=result.rows)


@dataclass(frozen=True)
class Job(ABC, Generic[R, Report]):
    loop: Loop
    name: str

    kind: ClassVar[str]
    """Its word in a request to the function."""

    @property
    @abstractmethod
    def stored(self) -> StoredRecord[R]: ...

    @abstractmethod
    def swept(self, record: R, now: datetime) -> R:
        """The record with any work that its schedule asks for."""

    @abstractmethod
    def run(self, attempt: Attempt[R]) -> Report:
        """Do the work, and end with `attempt.finish`."""

    @abstractmethod
    def failed(self, attempt: Attempt[R], error: Exception) -> str | None:
        """Record what else follows when `run` raises. Gives the cause, if that sends its own alert."""

    def requested(self, record: R, now: datetime, id: str) -> R:
        """The record with new work that someone asks for now."""
        return work.requested(record, id)

    def needs_worker(self, record: R, now: datetime) -> bool:
        return work.needs_worker(record, now)

    def await_load(self, lease: Lease) -> bool:
        """If a load has to end first, wait for it under this lease, and say so."""
        return False

    def publish(self) -> None:
        """Tell the outside how an attempt went."""
        self.loop.review([self.stored.subject])
        self.loop.publish()

    def task_run(self, record: R) -> str | None:
        """The run of a Data Integration task that the work follows, for the log."""
        return None
