"""One worker's hold on a job."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from lakegauge.errors import LakegaugeError
from lakegauge.jobs.loop import Job, Loop, Transition
from lakegauge.publish.log import log
from lakegauge.status.record import Record, Result, Work
from lakegauge.status.work import finished, is_current


class OvertakenError(LakegaugeError):
    """A load began or ended meanwhile, or another worker took over."""

    def __init__(self) -> None:
        super().__init__("A load or another run overtook this one, so it was not kept. Run it again.")


@dataclass(frozen=True)
class Attempt:
    loop: Loop
    job: Job
    holder: str
    work: Work
    record: Record
    """As it was when the lease was taken."""

    def ensure_current(self) -> None:
        now = self.loop.now()
        if not is_current(self.loop.read(self.job), now, work=self.work, holder=self.holder):
            raise OvertakenError

    def finish(self, result: Result, consequence: Transition = lambda record, now: record) -> None:
        """Neither the result nor its consequence is recorded if the work was overtaken."""
        done = partial(finished, work=self.work, holder=self.holder, result=result)

        def transition(record: Record, now: datetime) -> Record:
            after = done(record, now)
            return consequence(after, now) if after.result is result else after

        if self.loop.change(self.job, transition).result != result:
            raise OvertakenError
        log(result.status, subject=str(self.job), summary=result.summary, rows=result.rows)
