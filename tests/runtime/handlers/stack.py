"""A deployed stack without Pulumi: a manifest in the OCI stand-in, and the function in this process."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from lakegauge import Project
from lakegauge.handlers.function import Function
from lakegauge.spec import parse_spec, wiring
from lakegauge.spec.manifest import Manifest
from lakegauge_sandbox.oci import tenancy
from tests.components.specs import OCI, PIPELINES

LOCATION = f"oci://code@{tenancy.NAMESPACE}/manifest.json"
AFTER = {"pipeline": "load"}
SALES = "ADW/DWH/SALES"
START = datetime(2026, 3, 5, 12, tzinfo=UTC)


def provision(oci, declared, harvested=True, secrets=None):
    """Gives the keys of the catalog's properties, among them someone else's `Steward`."""
    spec = parse_spec({"oci": OCI, "pipelines": PIPELINES, **declared})
    manifest = Manifest(
        name="test",
        spec=spec,
        region=tenancy.REGION,
        namespace=tenancy.NAMESPACE,
        data_bucket="data",
        vault=tenancy.VAULT,
        secrets={"history": {"key": "history-key"}, **(secrets or {})},
        topic=oci.notifications.add_topic("alerts"),
    )
    oci.vault.add_secret("history-key", b"a key")
    oci.storage.add_bucket("code")
    oci.storage.add_bucket("data")
    oci.storage.put("code", "manifest.json", manifest.to_json().encode())
    for dataset in spec.datasets.values():
        if harvested and dataset.catalog:
            oci.catalog.harvest(dataset.catalog)
    values = {name: list(each.values) for name, each in spec.catalog_properties.items()}
    return oci.catalog.define({**values, "Steward": []})


def sample(name):
    return json.loads((Path(__file__).parent / "events" / f"{name}.json").read_text())


def task_event(status, at, run=None, task=tenancy.TASK):
    """Without a status, the task began."""
    details = {"workspaceId": tenancy.WORKSPACE, "taskKey": task, "taskRunKey": run or f"run {at}"}
    return {
        "eventType": wiring.TASK_ENDED if status else wiring.TASK_BEGAN,
        "eventTime": at.isoformat(),
        "eventID": uuid4().hex,
        "data": {"additionalDetails": details | ({"taskStatus": status} if status else {})},
    }


def object_event(name, at, bucket="landing"):
    return {
        "eventType": wiring.OBJECT_CREATED,
        "eventTime": at.isoformat(),
        "data": {"resourceName": name, "additionalDetails": {"bucketName": bucket}},
    }


class Stack:
    """Detached calls wait in `queue` until `drain`, unless `eager` is set. The clock stands until `wait`."""

    def __init__(self, oci, declared, **options):
        self.oci, self.time, self.queue, self.eager = oci, START, [], False
        self.keys = provision(oci, declared, **options)
        self.function_id = oci.functions.add_function(self._detached)
        self.function = Function(LOCATION, self.function_id, lambda: self.time)

    def redeploy(self, datasets, **more):
        """As after `pulumi up`: a new manifest, and a function that starts cold."""
        manifest = Manifest.from_json(self.oci.storage.contents("code")["manifest.json"])
        spec = parse_spec({"oci": OCI, "pipelines": PIPELINES, "datasets": datasets, **more})
        self.oci.storage.put(
            "code", "manifest.json", manifest.model_copy(update={"spec": spec}).to_json().encode()
        )
        self.function = Function(LOCATION, self.function_id, lambda: self.time)

    def _detached(self, body):
        if self.eager:
            self.function.call(body, 3600)
        else:
            self.queue.append(body)
        return 200, b"{}"

    def call(self, body, seconds=300):
        answer = self.function.call(json.dumps(body).encode(), seconds)
        self.oci.functions.settle()
        return answer

    def drain(self, seconds=3600):
        answers = []
        while self.queue:
            answers.append(self.call(json.loads(self.queue.pop(0)), seconds))
        return answers

    def send(self, body):
        """A call that must succeed, as must all the work that it causes."""
        answers = [self.call(body), *self.drain()]
        assert all(status == 200 for status, _ in answers), answers
        return answers[0][1]

    def load(self, status="SUCCESS"):
        self.wait(minutes=1)
        self.send(task_event(status, self.time))

    def sweep(self):
        self.wait(hours=1)
        return [self.call({"sweep": True}), *self.drain()]

    def wait(self, **duration):
        self.time += timedelta(**duration)

    def shown(self, path):
        return self.oci.catalog.shown()[path]

    def alerts(self):
        return [message.title.removeprefix("[test] ") for message in self.oci.notifications.messages]

    def project(self):
        return Project(LOCATION, clock=lambda: self.time)

    def record(self, name):
        return self.project().loop().records.dataset(name)

    def history(self, name):
        return tuple(self.project().loop().archive(name).history.read().standing.values())
