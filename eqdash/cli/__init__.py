"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import os
import sys

import typer

from eqdash.cli import running

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command()(running.run)
app.command("x")(running.run)


def main() -> None:
    app()
