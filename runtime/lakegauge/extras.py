"""Heavy libraries are optional, and imported on first use."""

from collections.abc import Iterator
from contextlib import contextmanager

from lakegauge.errors import LakegaugeError


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that an extra provides, so that a missing one says what to install."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise LakegaugeError(
            f"This needs the module {missing.name}, which is not installed. "
            f"Install lakegauge with its '{extra}' extra: lakegauge[{extra}]."
        ) from None
