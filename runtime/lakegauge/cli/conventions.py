"""What all commands share: options, output and exit codes."""

import json
import os
import sys
import warnings
from typing import Annotated

import typer

from lakegauge.errors import safe_message

CHECK_FAILED = 1
COULD_NOT_RUN = 2

JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SpecOption = Annotated[
    str, typer.Option("--spec", envvar="LAKEGAUGE_SPEC", metavar="FILE_OR_URL", help="The spec.")
]


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def run(app: typer.Typer, name: str) -> None:
    """Whatever stops a command ends as one message, and never with the code of a failed check."""
    warnings.formatwarning = lambda message, *_, **__: f"{name}: warning: {message}\n"
    try:
        app(prog_name=name)
    except Exception as error:
        if os.environ.get("LAKEGAUGE_DEBUG"):
            raise
        print(f"{name}: {_explain(error)}", file=sys.stderr)
        sys.exit(COULD_NOT_RUN)


def _explain(error: Exception) -> str:
    if (message := safe_message(error)) is not None:
        return message
    return f"An unexpected {type(error).__name__} stopped this. Set LAKEGAUGE_DEBUG=1 to see where."
