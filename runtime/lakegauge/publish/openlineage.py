"""Delivering OpenLineage events at least once. Each dataset's wait in an outbox until they are sent."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import urlsplit

from lakegauge.checks import Verdict
from lakegauge.cloud.secrets import Secrets
from lakegauge.cloud.web import BadMessageError, RejectedError, post_json
from lakegauge.deadline import time_limit
from lakegauge.errors import SpecError
from lakegauge.log import Failures
from lakegauge.publish.run_events import Bounds, RunEvent, run_events
from lakegauge.spec import Spec
from lakegauge.spec.documents import validate
from lakegauge.spec.openlineage import SECRET, OpenLineage
from lakegauge.spec.owners import is_loopback
from lakegauge.store import Store
from lakegauge.store.documents import Document

MOST_WAITING = 1_000
_SECONDS_PER_EVENT = 10


@dataclass(frozen=True)
class Outbox:
    VERSION: ClassVar[int] = 1

    events: tuple[RunEvent, ...] = ()

    @classmethod
    def upgrade(cls, document: dict[str, Any]) -> dict[str, Any]:
        return document


def configured(spec: Spec) -> OpenLineage | None:
    """The spec's section, or else what the standard's own variables say."""
    given = {key: os.environ.get(f"OPENLINEAGE_{key.upper()}") for key in ("url", "endpoint", "namespace")}
    if os.environ.get("OPENLINEAGE_DISABLED", "").lower() == "true":
        return None
    if spec.openlineage or not given["url"]:
        return spec.openlineage
    return validate(OpenLineage, {key: value for key, value in given.items() if value}, "OPENLINEAGE_URL")


@dataclass
class LineagePublisher:
    config: OpenLineage
    spec: Spec
    store: Store
    secrets: Secrets
    failures: Failures
    is_down: bool = False
    """Waiting for it again, dataset by dataset, would use up the call's time."""

    def add(self, dataset: str, verdicts: Iterable[tuple[Verdict, Bounds | None]], now: datetime) -> None:
        """Queue the events of these verdicts, each with its window."""
        with self.failures.isolated("lineage", dataset):
            runs = (
                run_events(self.spec, self.config, dataset, verdict, now, window)
                for verdict, window in verdicts
            )
            events = [event for run in runs for event in run]
            self._outbox(dataset).update(lambda box: Outbox((*box.events, *events)[-MOST_WAITING:]))

    def publish(self, datasets: Collection[str]) -> None:
        for name in datasets:
            with self.failures.isolated("lineage", name):
                self._empty(self._outbox(name))

    def sweep(self) -> None:
        self.publish([name for name, dataset in self.spec.datasets.items() if dataset.monitor])

    def _outbox(self, dataset: str) -> Document[Outbox]:
        return Document(
            self.store, f"lineage/{self.spec.datasets[dataset].stored_as or dataset}.json", Outbox
        )

    def _empty(self, outbox: Document[Outbox]) -> None:
        """An event that the server finds fault with stays, and holds up no other."""
        sent, refusal = [], None
        try:
            for event in () if self.is_down else outbox.read().events:
                try:
                    self._send(event)
                    sent.append(event)
                except BadMessageError as error:
                    refusal = error
            if refusal:
                raise refusal
        finally:
            if sent:
                outbox.update(
                    lambda box: replace(box, events=tuple(it for it in box.events if it not in sent))
                )

    @cached_property
    def _key(self) -> str | None:
        """Each read of a deployed secret is a call to the vault."""
        return (self.secrets.get(*SECRET) or b"").decode().strip() or os.environ.get("OPENLINEAGE_API_KEY")

    def _send(self, event: RunEvent) -> None:
        address = f"{self.config.url.rstrip('/')}/{self.config.endpoint.lstrip('/')}"
        if self._key and address.startswith("http:") and not is_loopback(urlsplit(address).hostname or ""):
            raise SpecError("The OpenLineage key would be sent in the clear. Give an https:// address.")
        try:
            with time_limit(_SECONDS_PER_EVENT):
                headers = {"Authorization": f"Bearer {self._key}"} if self._key else None
                post_json(address, event, to="send an OpenLineage event", headers=headers)
        except Exception as error:
            self.is_down = not isinstance(error, RejectedError)
            raise
