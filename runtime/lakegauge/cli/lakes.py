"""Commands about Glue lakes."""

import sys
from typing import Annotated, Literal

import typer

from lakegauge.cli.conventions import (
    JsonOption,
    SpecOption,
    open_project,
    print_json,
    print_steps,
    print_text,
)
from lakegauge.cli.tables import print_table
from lakegauge.errors import LakegaugeError

commands = typer.Typer(help="Query AWS Glue's tables from ADW.", no_args_is_help=True)

LakeArgument = Annotated[str, typer.Argument(metavar="NAME", help="A lake of the spec.")]


@commands.command("list")
def list_tables(name: LakeArgument, spec: SpecOption, as_json: JsonOption = False) -> None:
    """Show Glue's databases and tables, and which are synced."""
    with open_project(spec) as project:
        databases = project.lake_status(name).listing()
    if as_json:
        return print_json(databases)
    rows = []
    for database, tables in databases.items():
        named = [(database, table, "yes" if synced else "no") for table, synced in tables.items()]
        rows += named or [(database, "", "")]
    return print_table(["Database", "Table", "Synced"], rows)


@commands.command()
def sync(
    name: LakeArgument,
    spec: SpecOption,
    sync_option: Annotated[
        Literal["SYNC", "REPLACE", "DELETE"] | None,
        typer.Option(case_sensitive=False, help="What to do with the tables."),
    ] = None,
    error_semantics: Annotated[
        Literal["SKIP_ERRORS", "STOP_ON_ERROR"] | None,
        typer.Option(case_sensitive=False, help="What to do when a table fails."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the PL/SQL, and change nothing.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Connect a lake, sync its tables and grant READ on them."""
    with open_project(spec) as project:
        if dry_run:
            script = project.lake_script(name, sync_option, error_semantics)
            return print_json({"plsql": script}) if as_json else print(script)
        print_steps(project, name)
        report = project.sync_lake(name, sync_option, error_semantics)
        if as_json:
            print_json(report.to_dict())
        else:
            rows = [
                (table.name, table.outcome, table.reason or table.external or "") for table in report.tables
            ]
            print_table(["Glue table", "Outcome", "External table, or the reason"], rows)
            for problem in report.problems:
                print_text(problem)
        if not report.ok:
            project.on_problem(report.summary)
    return None


@commands.command()
def status(name: LakeArgument, spec: SpecOption, as_json: JsonOption = False) -> None:
    """Show the last syncs, and the external table of each Glue table."""
    with open_project(spec) as project:
        lake = project.lake_status(name)
    if as_json:
        return print_json(lake.to_dict())
    syncs = [
        (sync.id, sync.status, f"{sync.updated_at:%F %T}" if sync.updated_at else "") for sync in lake.syncs
    ]
    print_table(["Sync", "Status", "Updated (UTC)"], syncs)
    print()
    tables = [
        (table, external, "" if table in lake.in_glue else "no longer in Glue")
        for table, external in lake.synced.items()
    ]
    return print_table(["Glue table", "External table", ""], tables)


@commands.command()
def disconnect(
    name: LakeArgument,
    spec: SpecOption,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Remove a lake's connection, which drops all its external tables."""
    from lakegauge.glue import GlueError

    with open_project(spec) as project:
        try:
            dropped = [str(external) for external in project.lake_status(name).synced.values()]
        except GlueError:  # A lake whose key or catalog is gone must still be removable.
            dropped = None
        tables = "all its" if dropped is None else f"its {len(dropped):,}"
        warning = f"Disconnecting {name} drops {tables} external tables and their grants."
        if not yes and not (sys.stdin.isatty() and typer.confirm(f"{warning} Go on?", err=True)):
            raise LakegaugeError(f"{warning} Nothing was changed. To go on, confirm or pass --yes.")
        project.disconnect_lake(name)
    if as_json:
        return print_json({"lake": name, "dropped": dropped})
    return print(f"Disconnected {name}. If a stack still declares it, its next job connects it again.")
