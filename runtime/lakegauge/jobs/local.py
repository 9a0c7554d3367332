"""The loop as a command runs it: work is done at once, in this process."""

from lakegauge.cloud.deployment import open_deployment
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.services import Services
from lakegauge.jobs.worker import work_on


def open_loop(location: str) -> Loop:
    return Loop(Services.of(open_deployment(location)), start=work_on)
