"""When the work in hand must be over. Retries, waits and queries all end by then."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, timedelta
from math import isinf
from time import monotonic

_END: ContextVar[float] = ContextVar("deadline", default=float("inf"))


def seconds_left() -> float:
    """Infinite where no deadline was set."""
    return _END.get() - monotonic()


def deadline() -> datetime | None:
    """For what runs in another thread or process, and so must be told."""
    return None if isinf(left := seconds_left()) else datetime.now(UTC) + timedelta(seconds=left)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """A limit never extends the one around it."""
    token = _END.set(min(_END.get(), monotonic() + seconds))
    try:
        yield
    finally:
        _END.reset(token)
