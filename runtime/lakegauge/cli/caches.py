"""Commands about caches."""

from typing import Annotated

import typer

from lakegauge.cli.conventions import (
    JsonOption,
    SpecOption,
    open_project,
    print_json,
    print_steps,
    print_text,
)

commands = typer.Typer(help="Fill a table in one warehouse from another, through S3.", no_args_is_help=True)


@commands.command()
def load(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A cache in the spec.")],
    spec: SpecOption,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the SQL, and change nothing.")] = False,
    load_id: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Names this load, so that trying it again appends nothing twice."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Load a cache, and update the datasets that are after it."""
    from lakegauge.cache import AuditError

    with open_project(spec) as project:
        if dry_run:
            sql = project.cache_script(name)
            return print_json({"sql": sql}) if as_json else print(sql)
        print_steps(project, name)
        try:
            report = project.load_cache(name, load_id)
        except AuditError as error:
            audit = {"loaded_rows": 0, "audit": error.verdict.to_dict()}
            print_json(audit) if as_json else print_text(str(error))
            raise typer.Exit(error.verdict.exit_code) from None
        return print_json(report.to_dict()) if as_json else print_text(report.summary)
