"""The rows behind a verdict."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from lakegauge.cli.conventions import (
    DatasetArgument,
    JsonOption,
    SpecOption,
    WindowOption,
    open_project,
    print_json,
)

commands = typer.Typer()


@commands.command()
def explain(
    dataset: DatasetArgument,
    spec: SpecOption,
    window: WindowOption = None,
    rows: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save all the rows, as Parquet or CSV.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the rows that failed, and what they have in common. It reads the source again."""
    from rich.console import Console

    from lakegauge.checks.wording import counted
    from lakegauge.reports import terminal

    with open_project(spec) as project:
        found = project.explain(dataset, window, rows=rows)
        if as_json:
            print_json(found.to_dict())
            return
        console = Console()
        console.print(f"{dataset}, {found.at}: {found.status}", markup=False, highlight=False, style="bold")
        for each in found.findings:
            details = [("found", f"{counted(each.rows, 'row')} {each.which}")] if each.rows else []
            causes = each.causes or (["nothing that sets them apart"] if each.rows and each.rows > 1 else [])
            details += [("in common" if each.rows else "cause", cause) for cause in causes]
            console.line()
            console.print(*terminal.finding_lines(replace(each.finding, sample=each.sample), details))
        for note in [*found.notes, *([f"The rows are in {rows}."] if rows else [])]:
            console.print(f"\n{note}", markup=False, highlight=False, style="dim")
