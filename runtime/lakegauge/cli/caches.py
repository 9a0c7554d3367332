"""Commands about caches."""

import typer

commands = typer.Typer()
