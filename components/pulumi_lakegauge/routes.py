"""From a spec to the events that its function receives.

Rules filter by type and bucket only. The function works out which dataset an event is for, so the
number of rules does not grow with the spec.
"""

import json
from dataclasses import dataclass
from typing import Any

from lakegauge.spec import Spec, wiring
from lakegauge.spec.clouds import Oci
from pulumi_lakegauge.uses import awaited_objects

_MAX_PREFIXES = 20  # with more, a rule filters by bucket alone, so that it stays short


@dataclass(frozen=True)
class Route:
    name: str
    description: str
    compartment: str
    """Where the events arise. A rule receives those of its compartment and of the ones below it."""
    pattern: dict[str, Any]

    @property
    def condition(self) -> str:
        return json.dumps(self.pattern, sort_keys=True)


def event_routes(spec: Spec, oci: Oci) -> list[Route]:
    routes = []
    if spec.pipelines:
        tasks = {"eventType": [wiring.TASK_BEGAN, wiring.TASK_ENDED]}
        routes.append(Route("tasks", "A task began or ended.", oci.compartment_of("pipelines"), tasks))
    if awaited := awaited_objects(spec):
        objects = {"eventType": [wiring.OBJECT_CREATED, wiring.OBJECT_UPDATED], "data": _objects_in(awaited)}
        routes.append(Route("objects", "An object arrived.", oci.compartment_of("sources"), objects))
    if any(dataset.catalog for dataset in spec.datasets.values()):
        harvests = {"eventType": [wiring.HARVEST_ENDED]}
        routes.append(Route("harvests", "A harvest ended.", oci.compartment_of("catalog"), harvests))
    return routes


def _objects_in(awaited: set[tuple[str, str]]) -> dict[str, Any]:
    data: dict[str, Any] = {"additionalDetails": {"bucketName": sorted({bucket for bucket, _ in awaited})}}
    prefixes = sorted({prefix for _, prefix in awaited})
    if all(prefixes) and len(prefixes) <= _MAX_PREFIXES:
        data["resourceName"] = [f"{prefix}*" for prefix in prefixes]
    return data
