"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from eqdash.cli import data, deciding, diagnosing, generating, reading, running, serving, tuning
from eqdash.commands import console

COMMANDS_BY_JOB: dict[str, list[Callable[..., None]]] = {
    "Get started": [serving.serve, data.fetch],
    "Write cases": [generating.generate, generating.vary],
    "Run and judge": [running.run, running.judge, data.import_],
    "Find what is wrong": [
        reading.items,
        diagnosing.themes,
        reading.criteria,
        diagnosing.trend,
        reading.reliability,
        reading.fairness,
    ],
    "Compare and decide": [reading.leaderboard, deciding.compare, deciding.gate, deciding.decide, deciding.report],
    "Check the judge": [reading.agreement, tuning.align],
    "Study the public benchmarks": [reading.emotions, reading.judges, reading.consistency, reading.correlation],
    "Look after your data": [data.sql, data.rescore],
}


def _name_of(command: Callable[..., None]) -> str:
    return command.__name__.rstrip("_")


class GroupedByJob(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        names_by_job = {job: list(map(_name_of, commands)) for job, commands in COMMANDS_BY_JOB.items()}
        names_by_job["Look after your data"].insert(0, "export")
        width = max(map(len, self.commands))
        for job, names in names_by_job.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names])


app = typer.Typer(cls=GroupedByJob, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for commands in COMMANDS_BY_JOB.values():
    for command in commands:
        app.command(_name_of(command))(command)
app.add_typer(data.export, name="export")


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Test models and your own assistant on emotional intelligence. With no command, opens the dashboard."""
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
