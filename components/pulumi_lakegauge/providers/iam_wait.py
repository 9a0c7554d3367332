"""A pause while new IAM statements spread from the home region to the services that obey them.

OCI's SDK retries the refusals of those minutes, but only in the process that wrote the statements. Here
the home region's provider writes them, and another process makes the resources that need them.
"""

import os
import re
import time

from pulumi import dynamic

from lakegauge.errors import SpecError
from pulumi_lakegauge.providers.base import Props

DEFAULT_SECONDS = 240  # what OCI's SDK allows for an IAM change to spread


class IamWaitProvider(dynamic.ResourceProvider):
    def diff(self, _id: str, _olds: Props, _news: Props) -> dynamic.DiffResult:
        return dynamic.DiffResult(changes=_olds["grants"] != _news["grants"])

    def create(self, props: Props) -> dynamic.CreateResult:
        _wait()
        return dynamic.CreateResult("waited", props)

    def update(self, _id: str, _olds: Props, _news: Props) -> dynamic.UpdateResult:
        if not set(_news["grants"]) <= set(_olds["grants"]):  # nothing waits for a grant to be withdrawn
            _wait()
        return dynamic.UpdateResult(_news)


def _wait() -> None:
    seconds = os.environ.get("LAKEGAUGE_IAM_WAIT") or str(DEFAULT_SECONDS)
    if not re.fullmatch(r"\d+(\.\d+)?", seconds):
        raise SpecError(f"LAKEGAUGE_IAM_WAIT is {seconds!r}. Give a number of seconds.")
    time.sleep(float(seconds))
