"""Profiling from the command line."""

from pathlib import Path
from typing import Annotated

import typer

from lakegauge.cli.conventions import JsonOption, print_json

commands = typer.Typer()


@commands.command()
def profile(
    source: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...",
            help="Files, a glob, a folder, a URL or saved profiles. Options follow a question mark: "
            "'a.csv?encoding=cp1252', 'lake.duckdb?table=sales'.",
        ),
    ],
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the profile.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a report.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COLUMN", help="Also profile each of its values.")] = None,
    pair: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Measure how two columns go together.")
    ] = None,
    sensitive: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Keep only counts of this column.")
    ] = None,
    redact: Annotated[bool, typer.Option("--redact", help="Spell out text only for categories.")] = False,
    engine: Annotated[
        str, typer.Option(metavar="NAME", help="native, dask, or a Dask scheduler's address.")
    ] = "native",
    json: JsonOption = False,
) -> None:
    """Profile any data, with no configuration. Saved profiles are added up and shown."""
    from lakegauge.errors import SpecError
    from lakegauge.gauging import profiling
    from lakegauge.metrics import Profile, is_profile_file

    data_files = {Path(each.partition("?")[0]).resolve() for each in source if not is_profile_file(each)}
    for output in filter(None, (save, html)):
        if output.resolve() in data_files:
            raise SpecError(f"Writing {output} would replace the data itself. Choose another file.")

    if not all(map(is_profile_file, source)):
        pairs = [[name.strip() for name in names.split(",")] for names in pair or ()]
        found = profiling.profile(source, sensitive=sensitive or (), pairs=pairs, by=by, engine=engine)
    elif by or pair:
        raise SpecError("--by and --pair need the rows, which a saved profile does not hold. Name the data.")
    else:
        first, *others = map(Profile.load, source)
        found = sum(others, first).withholding(sensitive or ())
    if redact:
        found = found.redacted()

    if save:
        found.save(save)
    if html:
        from lakegauge.reports.html import render as render_page

        html.parent.mkdir(parents=True, exist_ok=True)
        html.write_text(render_page(found, title=", ".join(Path(each).name for each in source)), "utf-8")
    if json:
        print_json(found.to_dict())
    else:
        from rich.console import Console

        from lakegauge.reports.terminal import render

        Console().print(render(found))
