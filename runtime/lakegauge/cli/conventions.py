"""What all commands share: options, output and exit codes."""

import json
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from lakegauge.errors import LakegaugeError, safe_message
from lakegauge.text import printable

if TYPE_CHECKING:
    from lakegauge.project import Project

CHECK_FAILED = 1
COULD_NOT_RUN = 2

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SpecOption = Annotated[
    str,
    typer.Option(
        "--spec",
        envvar="LAKEGAUGE_SPEC",
        metavar="FILE_OR_URL",
        help="The spec's file, or a stack's spec_url.",
    ),
]
DatasetArgument = Annotated[str, typer.Argument(metavar="DATASET", help="A dataset's name in the spec.")]


def parse_time(text: str) -> date:
    try:
        return date.fromisoformat(text) if len(text) <= len("2013-02-08") else datetime.fromisoformat(text)
    except ValueError:
        raise LakegaugeError(f"{text!r} is no date. Write it as 2013-02-08 or 2013-02-08T06:00.") from None


WindowOption = Annotated[
    date | None,
    typer.Option(
        parser=parse_time,
        metavar="TIME",
        help="A date or time in the window. By default, the window at fault.",
    ),
]


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_text(text: str, file: TextIO | None = None) -> None:
    """Its lines stay lines, and nothing in them is obeyed by a terminal."""
    print("\n".join(map(printable, text.split("\n"))), file=file)


def print_steps(project: "Project", name: str) -> None:
    """For work whose steps are worth keeping in a scheduler's log."""
    project.progress = lambda step: print_text(f"{name}: {step}", sys.stderr)


@contextmanager
def open_project(spec: str) -> Iterator["Project"]:
    """What went wrong beside the work ends the command with an error, once its result is printed."""
    from lakegauge.project import Project

    problems: list[str] = []
    yield Project(spec, on_problem=problems.append)
    if problems:
        raise LakegaugeError(" ".join(dict.fromkeys(problems)))


@contextmanager
def showing_progress(project: "Project") -> Iterator[Callable[[str, int], None]]:
    """Gives a function to call for each dataset that has ended, with how many there are."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TextColumn

    from lakegauge.engines.progress import rows_told_to

    console = Console(stderr=True)
    columns = (
        SpinnerColumn(),
        BarColumn(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[rows]:,} rows"),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None, rows=0)
        project.progress = lambda step: bar.update(task, description=printable(step))
        with rows_told_to(lambda more: bar.update(task, rows=bar.tasks[0].fields["rows"] + more)):
            yield lambda name, total: bar.update(task, advance=1, total=total, description=name)


def run(app: typer.Typer, name: str) -> None:
    """Whatever stops a command ends as one message, and never with the code of a failed check."""
    warnings.formatwarning = lambda message, *_, **__: f"{name}: warning: {message}\n"
    # A scheduler's stop is handled as Ctrl-C is: queries are cancelled, and leases are given back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name=name)
    except Exception as error:
        if os.environ.get("LAKEGAUGE_DEBUG"):
            raise
        unexpected = f"An unexpected {type(error).__name__} stopped this. Set LAKEGAUGE_DEBUG=1 to see where."
        print_text(f"{name}: {safe_message(error) or unexpected}", sys.stderr)
        sys.exit(COULD_NOT_RUN)
