"""Which kind of request a call's body is."""

import json
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.handlers.events import Event, handle_event
from lakegauge.handlers.rest import Answer, RefusedRequestError, handle_rest
from lakegauge.jobs.loop import Loop
from lakegauge.jobs.sweep import JOB_TYPES, probe_sources, renew_profiles, sweep
from lakegauge.jobs.worker import restart, work_on
from lakegauge.log import about_run
from lakegauge.spec.base import Model
from lakegauge.spec.documents import validate
from lakegauge.spec.wiring import SWEEP_REQUEST

LARGEST_BODY = 256 * 1024


class JobRequest(Model):
    job: str
    name: str
    start: bool = False
    """Ask for new work. Otherwise the call does the work that is waiting."""


def parse(content: bytes) -> dict[str, Any]:
    """A schedule may send no body at all."""
    if len(content) > LARGEST_BODY:
        raise RefusedRequestError(f"The request is larger than {LARGEST_BODY // 1024} KB.")
    try:
        body = json.loads(content.strip() or SWEEP_REQUEST)
    except (ValueError, RecursionError):
        raise RefusedRequestError("The request is not valid JSON.") from None
    return body if isinstance(body, dict) else {}


def route(loop: Loop, body: dict[str, Any]) -> Answer:
    if "eventtype" in (event := Event(body)):
        with about_run(event.get("taskrunkey")):
            handle_event(loop, event)
        return {}
    try:
        return _request(loop, body)
    except SpecError as mistake:
        raise RefusedRequestError(str(mistake)) from None


def _request(loop: Loop, body: dict[str, Any]) -> Answer:
    assert loop.detach
    match body:
        case {"sweep": True}:
            if any(dataset.monitor for dataset in loop.spec.datasets.values()):
                with loop.failures.isolated("start", "probes"):
                    loop.detach({"probe": True})
            sweep(loop)
        case {"probe": True}:
            probe_sources(loop)
            renew_profiles(loop)
        case {"doctor": True}:
            from lakegauge.jobs.doctor import diagnose

            options = {key: body.get(key) is True for key in ("alert", "retry_logins")}
            return {"exams": [each._asdict() for each in diagnose(loop, **options)]}
        case {"ping": True}:
            pass
        case {"job": str(kind)} if kind in JOB_TYPES:
            request = validate(JobRequest, body, "The request")
            (restart if request.start else work_on)(JOB_TYPES[kind](loop, request.name))
        case {"dataset": _} | {"data_asset_key": _}:
            return handle_rest(loop, body)
        case _:
            raise SpecError(
                'Send an OCI event, or a request such as {"dataset": "flights", "outcome": "success"}.'
            )
    return {}
