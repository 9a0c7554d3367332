"""OCI's events. Oracle does not publish all of their fields, so keys are found at any depth, in any case."""

from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.jobs.loads import datasets_after, record_arrival, record_beginning, record_loads
from lakegauge.jobs.loop import Loop
from lakegauge.log import log
from lakegauge.spec import wiring
from lakegauge.spec.datasets import Pipeline
from lakegauge.status.loads import UNNAMED_RUN, Load, Outcome

_OUTCOMES: dict[str, Outcome] = {"SUCCESS": "success", "ERROR": "failure", "TERMINATED": "failure"}


class Event(dict[str, str]):
    """Each field by its name in lower case. Of two with one name, the shallower counts."""

    def __init__(self, body: Mapping[str, Any]) -> None:
        levels = deque([body])
        while levels:
            for key, value in levels.popleft().items():
                if isinstance(value, dict):
                    levels.append(value)
                elif isinstance(value, str) and value:
                    self.setdefault(key.lower(), value)

    def __missing__(self, key: str) -> str:
        raise SpecError(f"The event has no {key}. Its fields are: {', '.join(sorted(self))}.")

    def time(self, otherwise: datetime) -> datetime:
        try:
            time = datetime.fromisoformat(self.get("eventtime", ""))
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(UTC)
        except (ValueError, OverflowError):
            return otherwise

    def digest(self, *keys: str) -> str:
        """The same for each delivery of the event."""
        return sha256(repr([self.get(key) for key in keys]).encode()).hexdigest()[:16]


def handle_event(loop: Loop, event: Event) -> None:
    match event["eventtype"].lower():
        case wiring.TASK_BEGAN if "taskkey" not in event:
            log("ignored", reason="This begin event names no task.")
        case wiring.TASK_BEGAN:
            run, at = event.get("taskrunkey", UNNAMED_RUN), event.time(loop.now())
            record_beginning(loop, _fed_by_task(loop, event), run, at)
        case wiring.TASK_ENDED:
            _task_ended(loop, event)
        case wiring.OBJECT_CREATED | wiring.OBJECT_UPDATED:
            _object_arrived(loop, event)
        case wiring.HARVEST_ENDED:
            if catalog := loop.services.catalog:
                catalog.forget()
            loop.publish(loop.spec.datasets)
        case other:
            log("ignored", reason="Nothing waits on this type of event.", type=other)


def _task_ended(loop: Loop, event: Event) -> None:
    if not (names := _fed_by_task(loop, event)):
        return
    status = event["taskstatus"].upper()
    outcome = _OUTCOMES.get(status, "unknown")
    load = Load(
        event.digest(
            "taskkey", "taskrunkey", "taskstatus", "eventtime" if "eventtime" in event else "eventid"
        ),
        event.time(loop.now()),
        outcome,
        "" if outcome == "success" else f"Its task ended in {status[:40]}.",
        run=event.get("taskrunkey", "")[:200] or None,
    )

    def load_of(name: str) -> Load:
        pipeline = loop.dataset(name).feed
        return (
            replace(load, cause=pipeline)
            if outcome == "failure" and loop.spec.lineage.is_shared(pipeline)
            else load
        )

    record_loads(loop, {name: load_of(name) for name in names}, event.get("taskrunkey", UNNAMED_RUN))


def _fed_by_task(loop: Loop, event: Event) -> list[str]:
    task, workspace = event["taskkey"], event.get("workspaceid") or event["resourceid"]

    def ran(pipeline: Pipeline) -> bool:
        application = event.get("applicationkey")
        elsewhere = (
            pipeline.application and application and pipeline.application.lower() != application.lower()
        )
        return (pipeline.task.lower(), pipeline.workspace) == (task.lower(), workspace) and not elsewhere

    pipelines = [name for name, pipeline in loop.spec.pipelines.items() if ran(pipeline)]
    names = [name for pipeline in pipelines for name in datasets_after(loop, "pipeline", pipeline)]
    if not names:
        log("ignored", reason="No dataset is after this task.", workspace=workspace, task=task)
    return names


def _object_arrived(loop: Loop, event: Event) -> None:
    bucket, key, at = event["bucketname"], event["resourcename"], event.time(loop.now())
    for name in datasets_after(loop, "bucket", bucket):
        after = loop.dataset(name).after
        if not after or not key.startswith(after.prefix):
            continue
        if after.marker and f"/{key}".endswith(f"/{after.marker}"):
            record_loads(loop, {name: Load(event.digest("resourcename", "etag", "eventtime"), at, "success")})
        else:
            record_arrival(loop, name, after, at)
