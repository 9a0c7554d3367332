"""Showing the status of a project."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegauge.cli.conventions import JsonOption, SpecOption, open_project, print_json
from lakegauge.cli.tables import print_table

if TYPE_CHECKING:
    from lakegauge.status.current import DatasetStatus
    from lakegauge.status.overview import ProjectStatus

commands = typer.Typer()


@commands.command()
def status(
    spec: SpecOption,
    datasets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATASET]...", help="Only these. One alone is shown in full."),
    ] = None,
    failing: Annotated[bool, typer.Option("--failing", help="Only what needs someone's attention.")] = False,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Only this owner's datasets.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the health page.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show a summary, and then a line for each dataset, worst first."""
    with open_project(spec) as project:
        found = project.status(*datasets or (), failing=failing, owner=owner)
        if html:
            project.health_page(html, found)
        if as_json:
            print_json(found.to_dict())
        elif failing and not (found.datasets or found.jobs):
            print("Nothing is failing.")
        elif len(datasets or ()) == len(found.datasets) == 1:
            _print_in_full(*found.worst_first[0])
        else:
            _print_lines(found)


def _print_lines(found: ProjectStatus) -> None:
    from lakegauge.status.times import age
    from lakegauge.status.words import state_words

    def ago(time: datetime | None) -> str:
        return age(time, found.at) if time else ""

    rows = []
    for name, each in found.worst_first:
        unpublished = each.not_published and f"Not in the catalog: {each.not_published.removesuffix('.')}."
        details = ["(muted)" if each.mutes else None, each.not_reachable or each.detail, unpublished]
        detail = " ".join(filter(None, details))
        rows.append((name, state_words(each), each.owner or "", ago(each.refreshed_at), detail))
    for name, job in found.jobs.items():
        rows.append((name, job.word, "", ago(job.last_run_at), job.waiting or job.detail or ""))
    print(found.summary, end="\n\n")
    print_table(["Dataset", "State", "Owner", "Refreshed", "Detail"], rows, one_line=True)


def _print_in_full(name: str, status: DatasetStatus) -> None:
    from lakegauge.status.words import as_json, state_words

    facts = as_json(status)
    facts["state"] = state_words(status)
    rows = [
        (key.replace("_", " ").capitalize(), fact) for key, fact in facts.items() if isinstance(fact, str)
    ]
    rows += [("Incident", f"{each.at}: {each.summary}") for each in status.recap.incidents]
    rows += [("Muted", f"{each.get('check', 'all')}, until {each['until']}") for each in facts["mutes"]]
    print_table(["Dataset", name], [*rows, *status.properties.items()])
