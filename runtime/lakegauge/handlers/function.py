"""The one OCI Function: it serves events, REST tasks, the hourly schedule and its own detached calls."""

import io
import json
import logging
import os
import sys
from datetime import datetime
from functools import cache, cached_property
from typing import Any

from lakegauge.cloud.clients import Clients
from lakegauge.cloud.functions import Invoker
from lakegauge.deadline import overtime, time_limit
from lakegauge.handlers.rest import Answer, RefusedRequestError
from lakegauge.handlers.routing import parse, route
from lakegauge.jobs.loop import Loop, wall_clock
from lakegauge.log import OUTCOMES, describe_error, log
from lakegauge.project import Project
from lakegauge.publish.metrics import DataPoint
from lakegauge.spec.wiring import ERROR_METRIC
from lakegauge.store.records import Clock

OK = 200
FAILED = 502  # The FDK would turn a 500 into a 200.
_ANSWERING_SECONDS = 2
_MOST_ERRORS_TOLD = 20


class Function:
    """What stays warm between calls: the manifest, the clients and the catalog's keys."""

    def __init__(self, location: str, function_id: str, now: Clock = wall_clock) -> None:
        self._location, self._now = location, now
        self._invoker = Invoker(Clients(), function_id)

    @cached_property
    def _project(self) -> Project:
        return Project(self._location, clock=self._now)

    def call(self, content: bytes, seconds: float) -> tuple[int, Answer]:
        """OCI drops the body of a 502. A caller that sends `"fail": false` gets its error in a 200."""
        may_fail = True
        try:
            with time_limit(seconds - _ANSWERING_SECONDS):
                body = parse(content)
                may_fail = body.pop("fail", True) is not False
                answer = _serve(self._project.loop(self._invoker.start), body)
        except Exception as error:
            answer = {"error": describe_error(error)}
            log("refused" if isinstance(error, RefusedRequestError) else "error", **answer)
        if "poll" in answer and not may_fail:
            answer["poll"]["fail"] = False
        return FAILED if "error" in answer and may_fail else OK, {"ok": "error" not in answer, **answer}


def _serve(loop: Loop, body: dict[str, Any]) -> Answer:
    answer: Answer = {}
    try:
        answer = route(loop, body)
    except RefusedRequestError:
        raise
    except Exception as error:
        loop.failures.add("call", None, describe_error(error))
    if not loop.failures:
        return answer
    # Work that failed is in its record, from where it alerts. Anything else trips the function's alarm.
    if any(failure.step != "work" for failure in loop.failures) and loop.services.monitoring:
        with loop.failures.isolated("metrics"), overtime(_ANSWERING_SECONDS / 2):
            loop.services.monitoring.post([DataPoint(ERROR_METRIC, 1)])
    # An alert that was not delivered waits in its outbox, and is no reason to fail a pipeline's task.
    is_task = "dataset" in answer
    told = dict.fromkeys(each.message for each in loop.failures if not (is_task and each.step == "alert"))
    return answer | {"error": " ".join(list(told)[:_MOST_ERRORS_TOLD])} if told else answer


def handler(ctx: Any, data: io.BytesIO | None = None) -> Any:
    from fdk.response import Response

    seconds = (datetime.fromisoformat(ctx.Deadline()) - wall_clock()).total_seconds()
    status, answer = _warm_function().call(data.getvalue() if data else b"", seconds)
    return Response(ctx, json.dumps(answer), {"Content-Type": "application/json"}, status)


@cache
def _warm_function() -> Function:
    # The FDK turns on every library's debug log, in which drivers print queries and credentials.
    logging.getLogger().setLevel(logging.CRITICAL)
    OUTCOMES.setLevel(logging.INFO)
    OUTCOMES.addHandler(logging.StreamHandler(sys.stderr))
    OUTCOMES.propagate = False
    return Function(os.environ["LAKEGAUGE_SPEC"], os.environ["FN_FN_ID"])
