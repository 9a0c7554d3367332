"""Commands about Glue lakes."""

import typer

commands = typer.Typer()
