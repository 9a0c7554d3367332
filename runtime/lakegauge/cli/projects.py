"""Commands about a project as a whole."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from lakegauge.cli.conventions import (
    CHECK_FAILED,
    JsonOption,
    SpecOption,
    open_project,
    print_json,
    showing_progress,
)
from lakegauge.text import printable

commands = typer.Typer()

_NEXT_STEPS = """\
Started a project in {folder}. There, to run it against stand-ins for the clouds:

  lakegauge-sandbox demo

To test what its stacks would deploy, with no cloud:

  pytest

To deploy for real, create the stack, fill in stacks/spec.yaml and Pulumi.dev.yaml, and update:

  pulumi stack init dev
  pulumi up --policy-pack policies"""


@commands.command()
def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Start a Pulumi project. It has stacks, a monitor and the policy pack."""
    from lakegauge.cli.scaffold import write_project

    write_project(folder)
    print(_NEXT_STEPS.format(folder=folder))


@commands.command()
def discover(
    where: Annotated[str, typer.Argument(metavar="WAREHOUSE[.SCHEMA]", help="A warehouse in the spec.")],
    spec: SpecOption,
    catalog: Annotated[
        str | None, typer.Option(metavar="ASSET", help="Its data asset in the catalog. By default, its name.")
    ] = None,
) -> None:
    """Print a first dataset for each table of a warehouse. Views count, and declared tables do not."""
    with open_project(spec) as project:
        with showing_progress(project):
            found = project.discover(where, catalog=catalog)
        print(found, end="")
        for message in found.skipped:
            print("lakegauge:", printable(message), file=sys.stderr)


@commands.command()
def schema(
    document: Annotated[
        Literal["spec", "monitor"], typer.Argument(metavar="spec|monitor", help="Which file it describes.")
    ],
) -> None:
    """Print the JSON Schema of a spec or a monitor, for an editor."""
    from lakegauge.spec.schemas import json_schema

    print_json(json_schema(document))


@commands.command()
def doctor(
    spec: SpecOption,
    function: Annotated[
        str | None, typer.Option(metavar="OCID", help="Try from within this function, with its rights.")
    ] = None,
    alert: Annotated[bool, typer.Option("--alert", help="Also send a test alert.")] = False,
    retry_logins: Annotated[
        bool, typer.Option("--retry-logins", help="Try again a password or key that a warehouse has refused.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Try each secret, connection, grant and catalog name. Each failure says how to fix it."""
    with open_project(spec) as project, showing_progress(project):
        diagnoses = project.doctor(alert=alert, retry_logins=retry_logins, function=function)
    if as_json:
        print_json([each._asdict() for each in diagnoses])
    else:
        for subject, status, advice in diagnoses:
            print(printable(f"{status:9}{subject}{advice and ': '}{advice}"))
    if any(each.status == "failed" for each in diagnoses):
        raise typer.Exit(CHECK_FAILED)
