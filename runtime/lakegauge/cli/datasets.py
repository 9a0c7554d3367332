"""Commands about declared datasets."""

import typer

commands = typer.Typer()
