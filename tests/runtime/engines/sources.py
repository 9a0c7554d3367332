"""Scans and folds that record what is done to them. Dask's workers import this module too."""

import os
import signal
import time
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

import lakegauge
from lakegauge.errors import SourceError
from lakegauge.readers import Reader, Scan


def mixed_table(rows):
    rng = np.random.default_rng(3)
    return pa.table(
        {
            "id": np.arange(rows),
            "score": pa.array(rng.normal(size=rows), mask=rng.random(rows) < 0.1),
            "small": rng.integers(0, 50, rows),
            "code": pa.array(rng.zipf(1.1, rows)).cast(pa.string()),
        }
    )


@dataclass(frozen=True)
class Part:
    table: pa.Table
    piece_rows: int | None = None
    pause: float = 0
    log: Path | None = None

    def __call__(self):
        self._note("+")
        time.sleep(self.pause)
        yield from self.table.to_batches(self.piece_rows)
        self._note("-")

    def _note(self, mark):
        if self.log:
            with self.log.open("a") as log:
                log.write(mark)


@dataclass(frozen=True)
class FatalOnce:
    """Kills the worker that first reads it, half way through."""

    part: Part
    marker: Path

    def __call__(self):
        yield from self.part()
        if not self.marker.exists():
            self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)


def unreadable():
    raise SourceError("part-7 is damaged.")


def scan_of(table, parts, max_concurrency=None, **options):
    edges = np.linspace(0, len(table), parts + 1, dtype=int)
    tables = [table.take(np.arange(edges[i], edges[i + 1])) for i in range(parts)]
    return Scan(table.schema, [Part(each, **options) for each in tables], max_concurrency=max_concurrency)


def most_at_once(log):
    return max(np.cumsum([1 if mark == "+" else -1 for mark in log.read_text()]))


def set_environment(variables):
    os.environ.update(variables)


def batch_sizes(batch):
    return (len(batch),)


@dataclass(frozen=True)
class Opened(Reader):
    scan: Scan

    def open(self):
        return nullcontext(self.scan)


def profile_scan(scan, **options):
    return lakegauge.profile(Opened(scan), **options)
