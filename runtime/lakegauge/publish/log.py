"""One JSON line per outcome. No line holds a secret or a value from the data."""

import json
import logging
from traceback import walk_tb

from lakegauge.errors import safe_message

OUTCOMES = logging.getLogger("lakegauge.outcomes")


def log(outcome: str, **facts: object) -> None:
    OUTCOMES.info(json.dumps({"outcome": outcome, **facts}, default=str))


def explain(error: Exception) -> str:
    """Of an error whose text is not safe, only the place is told."""
    if (message := safe_message(error)) is not None:
        return message
    *_, (frame, line) = walk_tb(error.__traceback__)
    return (
        f"An unexpected {type(error).__name__} was raised in {frame.f_globals.get('__name__')}, line {line}."
    )
