"""Engines run folds over a scan in one pass: on this machine's threads, or on Dask."""

from collections.abc import Sequence
from typing import Any

from lakegauge.engines import native
from lakegauge.engines.progress import progress
from lakegauge.errors import SpecError, did_you_mean
from lakegauge.extras import needs_extra
from lakegauge.metrics import Fold
from lakegauge.readers import Scan
from lakegauge.spec.declaration import Engine

__all__ = ["run_folds"]


def run_folds(scan: Scan, folds: Sequence[Fold], engine: object = None) -> tuple[Any, ...]:
    """Each fold's state over all the rows.

    `engine` is "native" (or None), "dask" for a cluster on this machine, a scheduler's address, a
    `distributed.Client`, or the spec's `engine`.
    """
    cluster = _cluster(engine)
    with progress(scan.rows) as advance:
        # A stream that can be read only once, and only here, is folded here.
        if cluster is None or not scan.portable or not scan.partitions:
            return native.run(scan, folds, advance).states
        with needs_extra("dask"):
            from lakegauge.engines import dask

        return dask.run(scan, folds, advance, cluster).states


def _cluster(engine: object) -> object:
    """None for the native engine, else "dask", an address or a client."""
    if isinstance(engine, Engine):
        return engine.dask
    if hasattr(engine, "submit") or (isinstance(engine, str) and ":" in engine):
        return engine
    if (name := str(engine or "native").lower()) in ("native", "dask"):
        return None if name == "native" else name
    raise SpecError(
        f"There is no engine {engine!r}.{did_you_mean(str(engine), ['native', 'dask'])} "
        "Use native, dask, or a Dask scheduler's address such as tcp://10.0.0.5:8786."
    )
