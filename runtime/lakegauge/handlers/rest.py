"""What a Data Integration REST task may send: a load's outcome, or a property's value by keys."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal, Self
from uuid import uuid4

from pydantic import BeforeValidator, Field, model_validator

from lakegauge.cloud.catalog import Catalog, CatalogObject, NotHarvestedError
from lakegauge.deadline import seconds_left
from lakegauge.errors import LakegaugeError, SpecError
from lakegauge.jobs.loads import record_loads
from lakegauge.jobs.loop import Loop
from lakegauge.log import log
from lakegauge.spec.base import Model
from lakegauge.spec.documents import validate
from lakegauge.spec.properties import REFRESH, Property
from lakegauge.status.gate import Gate, gate_of
from lakegauge.status.loads import Load, Outcome

Answer = dict[str, Any]

_OUTCOMES: tuple[Outcome, ...] = ("success", "unknown", "failure")
_SYNONYMS = {"error": "failure", "failed": "failure", "terminated": "failure"}
_FIRST_PAUSE, _LONGEST_PAUSE, _ANSWERING_SECONDS = 0.1, 5, 5


class RefusedRequestError(LakegaugeError):
    """The caller made a mistake. Its task fails, but the function is not broken."""


def _spelled_plainly(outcome: object) -> object:
    """A pipeline may pass on its task's status as it is."""
    return _SYNONYMS.get(outcome.lower(), outcome.lower()) if isinstance(outcome, str) else outcome


class Request(Model):
    gate: bool = False
    """Fail unless the verdict is passed or warning."""
    wait: bool = True
    """If not, a gate that is still pending answers at once, with a request to poll."""
    load: Annotated[str, Field(max_length=200)] | None = None
    """The load's id, which makes the request safe to repeat."""


class NamedRequest(Request):
    dataset: str
    outcome: Annotated[Literal["success", "failure"] | None, BeforeValidator(_spelled_plainly)] = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.outcome and not self.gate:
            raise ValueError('give an outcome, "gate": true, or both.')
        return self


class KeyedRequest(Request):
    """The keys decide. The display names are accepted, and never written."""

    catalog_id: str | None = None
    data_asset_key: str
    folder_key: str | None = None
    entity_key: str | None = None
    custom_property_key: str
    custom_property_value: Annotated[str, Field(min_length=1, max_length=1000)]
    custom_property_display_name: str | None = None
    data_asset_display_name: str | None = None
    entity_business_name: str | None = None
    entity_display_name: str | None = None
    folder_display_name: str | None = None

    @property
    def target(self) -> CatalogObject:
        if key := self.entity_key or self.folder_key:
            return CatalogObject("entity" if self.entity_key else "folder", (self.data_asset_key, key))
        return CatalogObject("data_asset", (self.data_asset_key,))


def handle_rest(loop: Loop, body: dict[str, Any]) -> Answer:
    if "dataset" not in body:
        return _handle_keyed(loop, validate(KeyedRequest, body, "The request"))
    request = validate(NamedRequest, body, "The request")
    loop.dataset(request.dataset)
    return _answer(loop, request.dataset, request.outcome, request)


def _handle_keyed(loop: Loop, request: KeyedRequest) -> Answer:
    catalog, value = loop.services.catalog, request.custom_property_value
    if not catalog or request.catalog_id not in (None, catalog.id):
        raise SpecError("catalog_id is not the catalog that this stack declares.")
    name = _dataset_at(loop, catalog, request.target)
    settable = _settable_property(loop, catalog, request.custom_property_key)
    if objection := settable.objection_to(value):
        raise SpecError(f"custom_property_value: {objection}")
    if settable is REFRESH:
        return _answer(loop, name, _OUTCOMES[REFRESH.values.index(value)], request)
    loop.records.dataset(name).change(
        lambda record, now: replace(record, properties=record.properties | {settable.name: value}),
    )
    log("recorded", subject=name, property=settable.name)
    loop.publish([name])
    return _answer(loop, name, None, request)


def _answer(loop: Loop, name: str, outcome: Outcome | None, request: Request) -> Answer:
    load = request.load
    if outcome:
        load = load or uuid4().hex
        reason = "" if outcome == "success" else "Its pipeline said so."
        record_loads(loop, {name: Load(load, loop.now(), outcome, reason, run=request.load)})
    answer: Answer = {"dataset": name, "load": load}
    if not request.gate or any(failure.step != "alert" for failure in loop.failures):
        return answer
    gate = _gate(loop, name, load, request.wait)
    log(f"gate {gate.state}", subject=name, verdict=gate.verdict, reason=gate.reason)
    if gate.state == "pending":
        answer["poll"] = {"dataset": name, "load": load, "gate": True, "wait": False}
    if gate.state == "closed" or (gate.state == "pending" and request.wait):
        answer["error"] = f"{name}: the gate is {gate.state}. {gate.reason}"
    return answer | {"gate": gate.state, "verdict": gate.verdict, "detail": gate.reason}


def _gate(loop: Loop, name: str, load: str | None, wait: bool) -> Gate:
    """Still pending if the call's time runs out first."""
    pause = _FIRST_PAUSE
    while True:
        gate = gate_of(loop.dataset(name), loop.records.dataset(name).read(), loop.now(), load)
        if gate.state != "pending" or not wait or seconds_left() < pause + _ANSWERING_SECONDS:
            return gate
        time.sleep(pause)
        pause = min(pause * 1.5, _LONGEST_PAUSE)


def _dataset_at(loop: Loop, catalog: Catalog, target: CatalogObject) -> str:
    catalog.forget()  # The caller may know of a harvest that this process does not.
    called = catalog.name_of(target)
    for name, dataset in loop.spec.datasets.items():
        if dataset.catalog and f"/{dataset.catalog}".lower().endswith(f"/{called.lower()}"):
            with suppress(NotHarvestedError):
                if catalog.find(dataset.catalog) == target:
                    return name
    raise SpecError(f"No declared dataset is the catalog's {target.kind} {called}. Add it to the spec.")


def _settable_property(loop: Loop, catalog: Catalog, key: str) -> Property:
    names = [REFRESH.name, *loop.spec.properties]
    for name in names:
        if catalog.property_key(name) == key:
            return loop.spec.catalog_properties[name]
    raise SpecError(f"custom_property_key is not the key of a property that may be set: {', '.join(names)}.")
