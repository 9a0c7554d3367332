"""One JSON line per outcome. No line holds a secret or a value from the data."""

import json
import logging
from traceback import walk_tb

from lakegauge.errors import LakegaugeError

OUTCOMES = logging.getLogger("lakegauge.outcomes")


def log(outcome: str, **facts: object) -> None:
    OUTCOMES.info(json.dumps({"outcome": outcome, **facts}, default=str))


def explain(error: Exception) -> str:
    """A library's own text may quote a secret or a row, so only its place is told."""
    if isinstance(error, LakegaugeError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    *_, (frame, line) = walk_tb(error.__traceback__)
    return (
        f"An unexpected {type(error).__name__} was raised in {frame.f_globals.get('__name__')}, line {line}."
    )
