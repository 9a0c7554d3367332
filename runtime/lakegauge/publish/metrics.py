"""Rows, delay and verdict go to OCI Monitoring."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from lakegauge.checks.verdict import severity
from lakegauge.cloud.clients import Clients
from lakegauge.cloud.monitoring import post_streams
from lakegauge.log import Failures
from lakegauge.spec.wiring import DEPLOYMENT_DIMENSION, METRIC_NAMESPACE, SWEEP_METRIC
from lakegauge.store.records import Records


class DataPoint(NamedTuple):
    name: str
    value: float
    dataset: str | None = None


@dataclass(frozen=True)
class Monitoring:
    clients: Clients
    region: str
    compartment: str
    deployment: str

    def post(self, metrics: Iterable[DataPoint]) -> None:
        ours = {DEPLOYMENT_DIMENSION: self.deployment}
        streams = [(name, value, ours | {"dataset": of} if of else ours) for name, value, of in metrics]
        post_streams(self.clients, self.region, self.compartment, METRIC_NAMESPACE, streams)


@dataclass(frozen=True)
class MetricsPublisher:
    monitoring: Monitoring
    records: Records
    failures: Failures

    def publish(self, datasets: Collection[str]) -> None:
        """Only datasets with a verdict are posted, which spares each load's event a call."""
        judged = [name for name in datasets if (seen := self.records.dataset(name).last_seen) and seen.result]
        self._post(judged)

    def sweep(self) -> None:
        self._post(self.records.spec.datasets, DataPoint(SWEEP_METRIC, 1))

    def _post(self, datasets: Iterable[str], *more: DataPoint) -> None:
        if metrics := [*more, *(metric for name in datasets for metric in self._metrics_of(name))]:
            with self.failures.isolated("metrics"):
                self.monitoring.post(metrics)

    def _metrics_of(self, name: str) -> Iterator[DataPoint]:
        if not (record := self.records.dataset(name).last_seen):
            return
        if refreshed_at := record.loads.refreshed_at:
            yield DataPoint("DelaySeconds", max(0, (self.records.now() - refreshed_at).total_seconds()), name)
        if verdict := record.verdict(self.records.spec.datasets[name].monitor_digest):
            yield DataPoint("Verdict", severity(verdict.status), name)
            if verdict.rows is not None:
                yield DataPoint("Rows", verdict.rows, name)
