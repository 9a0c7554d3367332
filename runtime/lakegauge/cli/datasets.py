"""Commands about declared datasets."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lakegauge.cli.conventions import CHECK_FAILED, COULD_NOT_RUN, JsonOption, SpecOption, print_json
from lakegauge.cli.tables import print_table
from lakegauge.errors import LakegaugeError, SpecError

if TYPE_CHECKING:
    from lakegauge.jobs.loop import Loop

commands = typer.Typer()

DatasetArgument = Annotated[str, typer.Argument(metavar="DATASET", help="A dataset's name in the spec.")]

_EXIT_CODES = {"failed": CHECK_FAILED, "unknown": COULD_NOT_RUN}
_STYLES = {
    **dict.fromkeys(("passed", "available", "last update available", "on time"), "green"),
    **dict.fromkeys(("warning", "late"), "yellow"),
    **dict.fromkeys(("failed", "not available", "last update not available"), "red"),
    **dict.fromkeys(("not known", "unknown"), "dim"),
}


@commands.command()
def run(
    dataset: DatasetArgument,
    spec: SpecOption,
    first: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Backfill from the window that holds this.")
    ] = None,
    last: Annotated[
        str | None, typer.Option("--to", metavar="TIME", help="The backfill's last window. By default, now.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a dataset, keep its profile, and publish its status."""
    if last and not first:
        raise SpecError("--to needs --from.")
    loop = _open(spec)
    if first:
        status = _backfill(loop, dataset, _moment(first), _moment(last) if last else None, as_json)
    else:
        status = _run(loop, dataset, as_json)
    _raise_failures(loop)
    raise typer.Exit(_EXIT_CODES.get(status, 0))


@commands.command()
def status(spec: SpecOption, as_json: JsonOption = False) -> None:
    """Show every dataset's status."""
    from lakegauge.jobs.overview import statuses

    loop = _open(spec)
    found = statuses(loop)
    if as_json:
        print_json(found)
    else:
        _print_statuses(found)
    _raise_failures(loop)


@commands.command()
def history(
    dataset: DatasetArgument,
    spec: SpecOption,
    most: Annotated[int, typer.Option("--last", min=1, metavar="N", help="Only the newest N.")] = 1000,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the sum of the windows' profiles.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List a dataset's past verdicts, oldest first."""
    from lakegauge.jobs.overview import described, windows_profile

    loop = _open(spec)
    past = loop.archive(dataset).history.read().entries[-most:]
    if save:
        windows_profile(loop, dataset, past).save(save)
    entries = [described(loop, dataset, entry) for entry in past]
    if as_json:
        print_json(entries)
    elif entries:
        _print_entries(entries)
    else:
        print(f"{dataset} has no history yet. Start one with `lakegauge run {dataset}`.")


@commands.command()
def accept(dataset: DatasetArgument, spec: SpecOption, as_json: JsonOption = False) -> None:
    """Declare a dataset's newest load the new normal, from which limits are learned."""
    from lakegauge.jobs.overview import described
    from lakegauge.status.history import History

    loop = _open(spec)
    if not (entries := loop.archive(dataset).history.update(History.accepting_newest).entries):
        raise LakegaugeError(f"{dataset} has no load to accept. First run `lakegauge run {dataset}`.")
    accepted = described(loop, dataset, entries[-1])
    if as_json:
        print_json(accepted)
    else:
        print(f"The load of {accepted['at']} is now normal for {dataset}. Its declared checks still apply.")
        print(f"To publish its status again: lakegauge run {dataset}")


def _open(spec: str) -> Loop:
    from lakegauge.jobs.local import open_loop

    return open_loop(spec)


@contextmanager
def _showing_progress(loop: Loop) -> Iterator[None]:
    from rich.console import Console

    with Console(stderr=True).status("Reading") as spinner:
        loop.progress = spinner.update
        yield


def _moment(text: str) -> date:
    try:
        return date.fromisoformat(text) if len(text) <= len("2013-02-08") else datetime.fromisoformat(text)
    except ValueError:
        raise SpecError(f"{text!r} is no date. Write it as 2013-02-08 or 2013-02-08T06:00.") from None


def _run(loop: Loop, name: str, as_json: bool) -> str:
    from rich.console import Console

    from lakegauge.jobs.loop import Job
    from lakegauge.jobs.worker import run_now
    from lakegauge.reports import terminal

    if not loop.dataset(name).monitor:
        raise SpecError(f"{name} has nothing to run. Give it a monitor.")
    with _showing_progress(loop):
        verdict = run_now(loop, name)
    result = loop.read(Job("dataset", name)).result
    report = result and result.report
    if as_json:
        print_json({"dataset": name, **verdict.to_dict(), "report": report})
    else:
        Console().print(terminal.render(verdict))
        if report:
            print(f"Report: {report}")
    return verdict.status


def _backfill(loop: Loop, name: str, first: date, last: date | None, as_json: bool) -> str:
    from lakegauge.checks.verdict import worst
    from lakegauge.jobs.backfill import backfill
    from lakegauge.jobs.overview import described

    with _showing_progress(loop):
        entries = [described(loop, name, entry) for entry in backfill(loop, name, first, last)]
    if not entries:
        raise LakegaugeError(f"{name} has no rows in that stretch. Check the dates, and the window's column.")
    if as_json:
        print_json(entries)
    else:
        _print_entries(entries)
    return worst(entry["status"] for entry in entries)


def _print_entries(entries: list[dict[str, Any]]) -> None:
    rows = [
        (each["at"], each["status"], f"{each['rows']:,}", each["summary"] + " (accepted)" * each["accepted"])
        for each in entries
    ]
    print_table(["Load", "Verdict", "Rows", "Summary"], rows, _STYLES)


def _print_statuses(found: dict[str, dict[str, dict[str, Any]]]) -> None:
    """A block for each, since six properties and a report's address fit on no line."""
    for kinds, members in found.items():
        for name, facts in members.items():
            own = facts.pop("properties", {})
            rows = {key.replace("_", " ").capitalize(): value for key, value in facts.items() if value} | own
            print_table([kinds.removesuffix("s"), name], rows.items(), _STYLES)
            print()


def _raise_failures(loop: Loop) -> None:
    if loop.failures:
        raise LakegaugeError(" ".join(dict.fromkeys(loop.failures)))
