"""One JSON line per outcome. No line holds a secret or a value from the data."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from traceback import walk_tb
from typing import NamedTuple

from lakegauge.errors import safe_message

OUTCOMES = logging.getLogger("lakegauge.outcomes")
_TASK_RUN: ContextVar[str | None] = ContextVar("task run", default=None)
_WARNINGS = {"failed", "warning", "unknown", "refused", "undelivered", "gate closed", "awaiting harvest"}


def log(outcome: str, **facts: object) -> None:
    level = "error" if outcome == "error" else "warning" if outcome in _WARNINGS else "info"
    run = {"run": key} if (key := _TASK_RUN.get()) else {}
    OUTCOMES.info(json.dumps({"level": level, "outcome": outcome, **facts, **run}, default=str))


@contextmanager
def about_run(key: str | None) -> Iterator[None]:
    """Lines that are logged inside name this run of a Data Integration task."""
    token = _TASK_RUN.set(key)
    try:
        yield
    finally:
        _TASK_RUN.reset(token)


def describe_error(error: Exception) -> str:
    """A library's error may quote a secret or a row, so only its type and its place are given."""
    if (message := safe_message(error)) is not None:
        return message
    *_, (frame, line) = walk_tb(error.__traceback__)
    return (
        f"An unexpected {type(error).__name__} was raised in {frame.f_globals.get('__name__')}, line {line}."
    )


class Failure(NamedTuple):
    step: str
    message: str


class Failures(list[Failure]):
    """What went wrong in steps that should stop nothing else."""

    @contextmanager
    def isolated(self, step: str, subject: str | None = None) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.add(step, subject, describe_error(error))

    def add(self, step: str, subject: str | None, reason: str) -> None:
        log("error", step=step, subject=subject, error=reason)
        self.append(Failure(step, f"{subject}: {reason}" if subject else reason))
