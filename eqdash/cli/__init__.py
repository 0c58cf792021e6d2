"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from typing import Annotated

import typer

from eqdash.cli import data, deciding, generating, reading, running, serving, tuning
from eqdash.commands import console

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    serving.serve,
    data.fetch,
    reading.leaderboard,
    reading.emotions,
    reading.judges,
    reading.agreement,
    reading.items,
    reading.criteria,
    reading.reliability,
    reading.fairness,
    reading.consistency,
    reading.correlation,
    running.run,
    running.judge,
    tuning.align,
    data.rescore,
    deciding.compare,
    deciding.decide,
    deciding.report,
    deciding.gate,
    generating.generate,
    generating.vary,
    data.sql,
):
    app.command()(command)
app.command("import")(data.import_)
app.add_typer(data.export, name="export")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Choose between language models on emotional intelligence. With no command, opens the dashboard."""
    if version:
        from importlib import metadata

        print(metadata.version("eqdash"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        serving.serve()


def main() -> None:
    # At the default of 700, importing and loading spend much of their time in the garbage collector.
    gc.set_threshold(100_000)
    # Nor is there any need to collect garbage on the way out.
    atexit.register(gc.freeze)
    # NumPy's idle threads would otherwise spin for a while, on cores that the browser needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that can't show a character should not end the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="eqdash")
    except Exception as error:
        from eqdash.core.errors import explained

        if os.environ.get("EQDASH_DEBUG"):
            raise
        console.say(explained(error))
        sys.exit(2)
