"""Fold on Dask: workers read the partitions, and only states travel, up a tree of fixed shape."""

import logging
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import chain, pairwise
from operator import add, attrgetter
from time import time
from types import ModuleType
from typing import Any

import pyarrow as pa
from dask import config
from distributed import Client, Future, KilledWorker, LocalCluster, as_completed
from distributed.comm import resolve_address

from lakegauge.deadline import require_time_left, seconds_left, time_limit
from lakegauge.engines.allocator import restore_reuse_in_worker
from lakegauge.engines.folding import Folded, even_batches, total
from lakegauge.errors import LakegaugeError
from lakegauge.metrics import Fold
from lakegauge.readers import Partition, Scan

CONNECT_SECONDS = 10
WORKER_SECONDS = 30


def run(scan: Scan, folds: Sequence[Fold], advance: Callable[[int], None], cluster: object) -> Folded:
    # A source's cap on connections is kept by making no more tasks than that.
    tasks = min(len(scan.partitions), scan.max_concurrency or len(scan.partitions))
    edges = [len(scan.partitions) * task // tasks for task in range(tasks + 1)]
    groups = [scan.partitions[start:end] for start, end in pairwise(edges)]
    with _client(cluster, tasks) as client:
        level = [client.submit(_Task(group, scan.schema, folds).fold, pure=False) for group in groups]
        counts = client.map(attrgetter("rows"), level, pure=False)
        while len(level) > 1:
            pairs, odd_one = zip(level[::2], level[1::2], strict=False), level[len(level) // 2 * 2 :]
            level = [client.submit(add, left, right, pure=False) for left, right in pairs] + odd_one
        try:
            for count in _finished(client, counts):
                advance(count.result())
            [root] = _finished(client, level)
            folded: Folded = root.result()
        except KilledWorker:
            raise LakegaugeError(
                "One Dask worker after another died on the same partition. "
                "Give the workers more memory, or make the partitions smaller."
            ) from None
        except CancelledError:
            raise LakegaugeError(
                "The Dask scheduler cancelled the work or went away. Check that it runs, and try again."
            ) from None
        finally:
            for future in (*level, *counts):
                future.release()  # or the user's cluster would go on reading after a failure
    return folded


def _finished(client: Client, futures: Sequence[Future[Any]]) -> Iterator[Future[Any]]:
    """Yield the futures as they finish. There is no timeout while the cluster has a worker."""
    pending = set(futures)
    while pending:
        try:
            for future in as_completed(pending, loop=client.loop, timeout=WORKER_SECONDS / 10):
                pending.remove(future)
                yield future
        except TimeoutError:
            require_time_left()
            _await_a_worker(client)


def _await_a_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise LakegaugeError(
            f"The Dask cluster has had no worker for {WORKER_SECONDS} seconds. Start one, and try again."
        ) from None


class _Task:
    """One task's partitions. It has no repr, since Dask logs and displays what a task is made of."""

    def __init__(self, partitions: Sequence[Partition], schema: pa.Schema, folds: Sequence[Fold]) -> None:
        self.partitions, self.schema, self.folds = partitions, schema, folds
        self.deadline = time() + seconds_left()  # by the wall clock, which a worker shares

    def fold(self) -> Folded:
        restore_reuse_in_worker()
        batches = chain.from_iterable(even_batches(partition(), self.schema) for partition in self.partitions)
        with time_limit(self.deadline - time()):
            return total(Folded.of(batch, self.folds) for batch in batches)


@contextmanager
def _client(cluster: object, tasks: int) -> Iterator[Client]:
    if cluster == "dask":
        with (
            _environment_restored(),
            config.set({"distributed.worker.profile.enabled": False}),  # it samples for a dashboard
            _local_cluster(min(tasks, pa.cpu_count())) as local,
            Client(local, set_as_default=False) as client,
        ):
            yield client
    elif isinstance(cluster, str):
        try:
            resolve_address(cluster)  # a Client that fails on its address hangs when it is collected
            client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise LakegaugeError(
                f"Cannot use the Dask scheduler at {cluster}: {str(error).rstrip('.')}. "
                "Check the address and that it runs. For tls://, Dask's own settings name the keys."
            ) from None
        with client:
            yield client
    elif isinstance(cluster, Client) and cluster.status == "running":
        yield cluster
    else:
        raise LakegaugeError("The engine is not a connected Dask client. Pass one, or a scheduler's address.")


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask passes `OMP_NUM_THREADS=1` and the like to its workers by setting them in this process."""
    names = [*config.get("distributed.nanny.pre-spawn-environ"), "PYTHONHASHSEED"]
    before = {name: os.environ[name] for name in names if name in os.environ}
    try:
        yield
    finally:
        for name in names:
            os.environ.pop(name, None)
        os.environ.update(before)


def _local_cluster(workers: int) -> LocalCluster:
    # A spawned process imports the main module again, which would rerun a script that has no
    # `if __name__ == "__main__"`. These workers need nothing from it.
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        return LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=logging.CRITICAL,
        )
    finally:
        sys.modules["__main__"] = main
