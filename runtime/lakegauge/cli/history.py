"""Reading a dataset's history, and deciding what to do about its incidents."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lakegauge.cli.conventions import (
    DatasetArgument,
    JsonOption,
    SpecOption,
    WindowOption,
    open_project,
    print_json,
)
from lakegauge.cli.tables import print_table
from lakegauge.text import printable

if TYPE_CHECKING:
    from lakegauge.jobs.history import PastVerdict
    from lakegauge.status.history import Decision

commands = typer.Typer()

NoteOption = Annotated[str | None, typer.Option(metavar="TEXT", help="Why. It is kept in the history.")]
UndoOption = Annotated[bool, typer.Option("--undo", help="Take the decision back.")]
CheckOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Only this: a check's name, a kind of check, or a column.")
]


@commands.command()
def history(
    dataset: DatasetArgument,
    spec: SpecOption,
    last: Annotated[int, typer.Option("--last", min=1, metavar="N", help="Only the newest N.")] = 1000,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the sum of the windows' profiles.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List a dataset's past verdicts, oldest first."""
    with open_project(spec) as project:
        if save:
            from lakegauge.reports.facts import redaction_note

            total = project.total_profile(dataset, last)
            total.save(save)
            print(redaction_note(total), file=sys.stderr)
        if (verdicts := project.history(dataset, last)) or as_json:
            print_verdicts(verdicts, as_json)
        else:
            print(f"{dataset} has no history yet. Start one with `lakegauge run {dataset}`.")


@commands.command()
def report(
    dataset: DatasetArgument,
    spec: SpecOption,
    window: WindowOption = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save it here.")
    ] = None,
    open_it: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
) -> None:
    """Fetch a verdict's HTML report, and print its path."""
    import webbrowser

    from lakegauge.disk import write_atomically

    with open_project(spec) as project:
        address, page = project.report(dataset, window)
        path = output or Path(f"{dataset}-{Path(address).name}" if "://" in address else address)
        if str(path) != address:
            write_atomically(path, page.encode())
        print(path)
        if open_it:
            webbrowser.open(path.absolute().as_uri())


@commands.command()
def accept(
    dataset: DatasetArgument,
    spec: SpecOption,
    window: WindowOption = None,
    note: NoteOption = None,
    undo: UndoOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a load the new normal. Declared rules still apply to it."""
    with open_project(spec) as project:
        decided = project.accept(dataset, window, note=note, undo=undo)
        _print_decided(decided, "is no longer accepted" if undo else f"is now normal for {dataset}", as_json)


@commands.command()
def dismiss(
    dataset: DatasetArgument,
    spec: SpecOption,
    window: WindowOption = None,
    note: NoteOption = None,
    undo: UndoOption = False,
    as_json: JsonOption = False,
) -> None:
    """Close a bad load's incident, and learn nothing from it."""
    with open_project(spec) as project:
        decided = project.dismiss(dataset, window, note=note, undo=undo)
        outcome = "is no longer dismissed" if undo else "is dismissed, and nothing is learned from it"
        _print_decided(decided, outcome, as_json)


@commands.command()
def mute(
    dataset: DatasetArgument,
    spec: SpecOption,
    duration: Annotated[str, typer.Option("--for", metavar="DURATION", help="How long, such as 12h or 2d.")],
    check: CheckOption = None,
    note: NoteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop a dataset's alerts for a while. No verdict changes."""
    from lakegauge.status.times import timestamp

    with open_project(spec) as project:
        until = timestamp(project.mute(dataset, duration, check=check, note=note))
        if as_json:
            print_json({"dataset": dataset, "check": check, "until": until})
        else:
            print(printable(f"Alerts on {f'{check} in ' if check else ''}{dataset} are muted until {until}."))


@commands.command()
def unmute(
    dataset: DatasetArgument,
    spec: SpecOption,
    check: CheckOption = None,
    note: NoteOption = None,
    as_json: JsonOption = False,
) -> None:
    """Let a dataset alert again. What is still wrong sends an alert at once."""
    with open_project(spec) as project:
        project.unmute(dataset, check=check, note=note)
        if as_json:
            print_json({"dataset": dataset, "check": check})
        else:
            print(printable(f"Alerts on {f'{check} in ' if check else ''}{dataset} are no longer muted."))


def print_verdicts(verdicts: list[PastVerdict], as_json: bool) -> None:
    if as_json:
        return print_json([each.to_dict() for each in verdicts])
    rows: list[tuple[str, ...]] = []
    for each in verdicts:
        marks = "".join(f" ({mark})" for mark in ("accepted", "dismissed", "replaced") if getattr(each, mark))
        rows.append((each.at, each.status, f"{each.rows:,}", each.summary + marks))
        rows += [("", "", "", _described(decision)) for decision in each.decisions if decision.at]
    return print_table(["Load", "Verdict", "Rows", "Summary"], rows)


def _described(decision: Decision) -> str:
    from lakegauge.status.words import decision_as_json

    facts = decision_as_json(decision)
    leads = {"kind": "", "check": " for ", "until": " until ", "by": " by ", "at": " at ", "note": ": "}
    return "".join(lead + facts[key] for key, lead in leads.items() if key in facts)


def _print_decided(decided: list[PastVerdict], outcome: str, as_json: bool) -> None:
    if as_json:
        return print_json(decided[-1].to_dict() | {"windows": [each.at for each in decided]})
    for each in decided:
        print(f"The load of {each.at} {outcome}.")
        if each.status != "passed":
            print(printable(f"Its verdict is still {each.status}. {each.summary}"))
    return None
