"""Running datasets."""

from __future__ import annotations

from collections import Counter
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegauge.cli.conventions import (
    JsonOption,
    SpecOption,
    open_project,
    parse_time,
    print_json,
    print_text,
    showing_progress,
)
from lakegauge.cli.history import print_verdicts
from lakegauge.cli.tables import print_table
from lakegauge.errors import LakegaugeError, SpecError

if TYPE_CHECKING:
    from lakegauge.jobs.run_results import RunResults
    from lakegauge.project import Project

commands = typer.Typer()


@commands.command()
def run(
    spec: SpecOption,
    datasets: Annotated[
        list[str] | None, typer.Argument(metavar="DATASET...", help="Names in the spec.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Run every dataset that has a monitor.")] = False,
    first: Annotated[
        date | None,
        typer.Option(
            "--from", parser=parse_time, metavar="TIME", help="Backfill from the window that holds this."
        ),
    ] = None,
    last: Annotated[
        date | None,
        typer.Option(
            "--to", parser=parse_time, metavar="TIME", help="The backfill's last window. By default, now."
        ),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the results as JUnit XML.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the SQL that would measure them, and run none of it.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Judge each dataset's newest data, and store the verdict. Upstream datasets go first."""
    names = datasets or []
    if bool(names) == every:
        raise SpecError("Name the datasets to run, or give --all.")
    if last and not first:
        raise SpecError("--to needs --from.")
    if first and (len(names) != 1 or junit):
        raise SpecError("A backfill takes one dataset, and writes no JUnit file.")
    if dry_run and (first or junit):
        raise SpecError("--dry-run shows a run of the present window. Leave out --from and --junit.")
    with open_project(spec) as project:
        if dry_run:
            return _print_scripts(project.dry_run(*names), as_json)
        if first:
            exit_code = _backfill(project, names[0], first, last, as_json)
        else:
            with showing_progress(project) as advance:
                outcomes = project.run_all(*names, done=advance)
            if junit:
                from lakegauge.disk import write_atomically
                from lakegauge.reports.junit import render_all

                write_atomically(junit, render_all(outcomes, discreet=True).encode())
            (_print_one if len(names) == 1 else _print_all)(outcomes, as_json)
            exit_code = outcomes.exit_code
    raise typer.Exit(exit_code)


def _print_scripts(scripts: dict[str, str], as_json: bool) -> None:
    if as_json:
        return print_json(scripts)
    return print_text("\n\n".join(f"-- {name}\n{sql}" for name, sql in scripts.items()))


def _backfill(project: Project, name: str, first: date, last: date | None, as_json: bool) -> int:
    from lakegauge.checks.verdict import EXIT_CODES, worst

    with showing_progress(project):
        verdicts = project.backfill(name, first, last)
    print_verdicts(verdicts, as_json)
    return EXIT_CODES[worst(each.status for each in verdicts)]


def _print_one(outcomes: RunResults, as_json: bool) -> None:
    from rich.console import Console

    from lakegauge.reports import terminal

    [(name, verdict)] = outcomes.items()
    if isinstance(verdict, LakegaugeError):
        raise verdict
    if as_json:
        return print_json({"dataset": name, **verdict.to_dict(), "report": outcomes.reports.get(name)})
    Console().print(terminal.render(verdict))
    return print(f"Report: {outcomes.reports[name]}") if name in outcomes.reports else None


def _print_all(outcomes: RunResults, as_json: bool) -> None:
    from lakegauge.checks.verdict import severity
    from lakegauge.checks.wording import counted

    if as_json:
        return print_json(outcomes.to_dict())
    worst_first = sorted(outcomes, key=lambda name: -severity(outcomes.status_of(name)))
    rows = [(name, outcomes.status_of(name), outcomes.summary_of(name)) for name in worst_first]
    print_table(["Dataset", "Verdict", "Summary"], rows)
    tally = Counter(map(outcomes.status_of, worst_first))
    return print(
        f"\n{counted(len(outcomes), 'dataset')}: {', '.join(f'{n} {status}' for status, n in tally.items())}."
    )
