"""Checking from the command line."""

import typer

commands = typer.Typer()
