"""Which kind of request a call's body is."""

import json
from collections.abc import Callable, Mapping
from typing import Any, Literal

from lakegauge.errors import SpecError
from lakegauge.handlers.events import Event, handle_event
from lakegauge.handlers.rest import Answer, KeyedRequest, NamedRequest, handle_keyed, handle_named
from lakegauge.jobs.loop import Job, Loop
from lakegauge.jobs.sweep import renew_profiles, restart, sweep
from lakegauge.jobs.worker import work_on
from lakegauge.spec.base import Model
from lakegauge.spec.documents import validate
from lakegauge.spec.wiring import SWEEP_REQUEST

Detach = Callable[[Mapping[str, object]], None]

LARGEST_BODY = 256 * 1024


class JobRequest(Model):
    job: Literal["dataset", "cache", "lake"]
    name: str
    start: bool = False
    """Ask for new work. Otherwise the call does the work that is waiting."""


def route(loop: Loop, content: bytes, detach: Detach) -> Answer:
    match body := _parsed(content):
        case {"sweep": True}:
            if any(dataset.monitor for dataset in loop.spec.datasets.values()):
                with loop.isolated("start", "probes"):
                    detach({"probe": True})
            sweep(loop)
        case {"probe": True}:
            from lakegauge.jobs.probing import probe

            probe(loop)
            renew_profiles(loop)
        case {"doctor": True}:
            from lakegauge.jobs.doctor import examine

            exams = examine(loop, alert=body.get("alert") is True, invoke=lambda: detach({"ping": True}))
            return {"exams": [exam._asdict() for exam in exams]}
        case {"ping": True}:
            pass
        case {"job": _}:
            request = validate(JobRequest, body, "The request")
            (restart if request.start else work_on)(loop, Job(request.job, request.name))
        case {"dataset": _}:
            return handle_named(loop, validate(NamedRequest, body, "The request"))
        case {"data_asset_key": _}:
            return handle_keyed(loop, validate(KeyedRequest, body, "The request"))
        case dict() if "eventtype" in (event := Event(body)):
            handle_event(loop, event)
        case _:
            raise SpecError(
                'Send an OCI event, or a request such as {"dataset": "flights", "outcome": "success"}.'
            )
    return {}


def _parsed(content: bytes) -> Any:
    """A schedule may send no body at all."""
    if len(content) > LARGEST_BODY:
        raise SpecError(f"The request is larger than {LARGEST_BODY // 1024} KB.")
    try:
        return json.loads(content.strip() or SWEEP_REQUEST)
    except (ValueError, RecursionError):
        raise SpecError("The request is not valid JSON.") from None
