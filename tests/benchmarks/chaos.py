"""Whether the catalog ends up true when everything that may go wrong does.

Shuffled and repeated events go to handler processes that are killed at random, while a fifth of the
catalog's and the bucket's answers are faults. One calm sweep follows.

    python -m tests.benchmarks.chaos [--events 2000] [--datasets 50] [--seed 1]
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Lock

from lakegauge_sandbox.oci import OciStandIn
from lakegauge_sandbox.oci.tenancy import WORKSPACE
from tests.benchmarks.killable import Handler
from tests.runtime.handlers.stack import Stack, task_event

AT_ONCE = 8
FAULTY = DUPLICATED = 0.2
DOOMED = 0.1
COLUMNS = "abc"


@dataclass(frozen=True)
class Load:
    dataset: str
    at: datetime
    status: str
    spoiled: str | None
    """The column in which it leaves a null."""

    def expected(self, refreshed_at):
        good = self.status == "SUCCESS"
        return {
            "Data Refresh": "Last Update Available" if good else "Last Update Not Available",
            "Data Refreshed At": f"{refreshed_at:%Y-%m-%dT%H:%M:%SZ}" if refreshed_at else "Not Known",
            "Data Quality": ("Failed" if self.spoiled else "Passed") if good else "Not Known",
            "Steward": self.dataset,
        }


class Storm:
    def __init__(self, oci, folder, events, datasets, seed):
        self.folder, self.random, self.tally = folder, random.Random(seed), Counter()
        self.paths = {f"d{number}": f"ADW/F{number % 5}/T{number}" for number in range(datasets)}
        self.stack = Stack(oci, self._spec())
        for name, path in self.paths.items():
            oci.catalog.label(path, {"Steward": name})

        start = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=events + 1)
        self.loads = [self._any_load(start + timedelta(minutes=number)) for number in range(events)]
        self._waiting = self.loads + self.random.sample(self.loads, int(events * DUPLICATED))
        self.random.shuffle(self._waiting)
        self._written, self._lock, self._seconds = {}, Lock(), 0.2

    def _spec(self):
        checks = [{"column": column, "nulls": {"max": 0}} for column in COLUMNS]
        datasets = {
            name: {
                "catalog": path,
                "after": {"pipeline": name},
                "monitor": {"source": {"path": str(self.folder / f"{name}.csv")}, "checks": checks},
            }
            for name, path in self.paths.items()
        }
        return {
            "pipelines": {name: {"workspace": WORKSPACE, "task": name} for name in self.paths},
            "datasets": datasets | {"folder": {"catalog": "ADW/F0"}},
        }

    def _any_load(self, at):
        status = self.random.choices(["SUCCESS", "ERROR", "TERMINATED"], [8, 1, 1])[0]
        return Load(
            self.random.choice(list(self.paths)), at, status, self.random.choice([None, None, *COLUMNS])
        )

    def rage(self, seed):
        self.stack.oci.faults.scatter(FAULTY, seed=seed)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(self._deliver, [Handler(self.stack) for _ in range(AT_ONCE)]))
        self.stack.oci.functions.settle()
        self.stack.oci.faults.calm()

    def _deliver(self, handler):
        try:
            while delivery := self._next():
                load, body, kill_after = delivery
                started = time.monotonic()
                status = handler.call(body, kill_after)
                with self._lock:
                    self.tally["events" if load else "detached calls"] += 1
                    self.tally[{200: "answered", 502: "failed", None: "killed"}[status]] += 1
                    if status:
                        self._seconds = 0.9 * self._seconds + 0.1 * (time.monotonic() - started)
                    if load and status != 200:
                        self._waiting.insert(self.random.randint(0, len(self._waiting)), load)
        finally:
            handler.kill()

    def _next(self):
        with self._lock:
            # A doomed call dies at any point of its course, however fast this machine is.
            kill_after = self.random.uniform(0, self._seconds) if self.random.random() < DOOMED else None
            if self.stack.queue:
                return None, self.stack.queue.pop(0), kill_after
            if not self._waiting:
                return None
            load = self._waiting.pop()
            self._write(load)
            return load, json.dumps(task_event(load.status, load.at, task=load.dataset)).encode(), kill_after

    def _write(self, load):
        """A table holds the newest load that anyone has been told of."""
        if load.at > self._written.get(load.dataset, datetime.min.replace(tzinfo=UTC)):
            self._written[load.dataset] = load.at
            row = ",".join("" if column == load.spoiled else "2" for column in COLUMNS)
            draft = self.folder / "draft"
            draft.write_text(f"{','.join(COLUMNS)}\n1,1,1\n{row}\n")
            draft.replace(self.folder / f"{load.dataset}.csv")

    def untruths(self):
        """Everything that the catalog or a history gets wrong, judged by the list of loads alone."""
        shown, qualities = self.stack.oci.catalog.shown(), []
        for name, path in self.paths.items():
            loads = [load for load in self.loads if load.dataset == name]
            good = [load.at for load in loads if load.status == "SUCCESS"]
            expected = loads[-1].expected(max(good, default=None))
            qualities += [expected["Data Quality"]] * path.startswith("ADW/F0/")
            if expected != {key: shown[path].get(key) for key in expected}:
                yield f"{name} shows {shown[path]}, not {expected}"
            if expected["Data Quality"] == "Failed" and not shown[path]["Data Quality Detail"].startswith(
                f"{loads[-1].spoiled} "
            ):
                yield f"{name} shows the verdict of another load"
            history = self.stack.history(name)
            if len({entry.work for entry in history}) < len(history) or {entry.at for entry in history} - set(
                good
            ):
                yield f"{name} has a load twice in its history, or one that never succeeded"
        if shown["ADW/F0"].get("Data Quality") != max(
            qualities, key=["Passed", "Not Known", "Warning", "Failed"].index
        ):
            yield "the folder does not show the worst of its entities"


def weather(oci, folder, *, events, datasets, seed):
    """What happened, and what is untrue at the end. This process needs the stand-in's environment."""
    oci.catalog.merges = False
    storm = Storm(oci, folder, events, datasets, seed)
    storm.rage(seed)
    storm.tally["cloud calls"] = len(oci.calls)
    storm.tally["faults"] = sum(call.status not in (200, 202, 404) for call in oci.calls)
    storm.stack.time = datetime.now(UTC)
    storm.tally["untrue before the sweep"] = sum(1 for _ in storm.untruths())
    refusals = [answer for status, answer in storm.stack.sweep() if status != 200]
    return storm.tally, [*refusals, *storm.untruths()]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"events": 2000, "datasets": 50, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = vars(parser.parse_args())
    with tempfile.TemporaryDirectory() as folder, OciStandIn(Path(folder, "oci")) as oci:
        os.environ.update(oci.environment())
        tally, untruths = weather(oci, Path(folder), **sizes)
    for name, count in {**tally, "untrue after the sweep": len(untruths)}.items():
        print(f"{name:<26}{count:>8,}")
    raise SystemExit("\n".join(map(str, untruths)) or None)


if __name__ == "__main__":
    main()
