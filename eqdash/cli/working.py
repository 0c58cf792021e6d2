"""Long work at a terminal: its progress, Ctrl-C, and its results on standard output."""

import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, TypeVar

import typer

from eqdash.commands import console
from eqdash.runner.watcher import Watcher

if TYPE_CHECKING:
    from eqdash.runner.plan import Plan

Result = TypeVar("Result")
_STOPS = (signal.SIGINT, signal.SIGTERM)


def perform(watcher: Watcher, work: Callable[[], Result]) -> Result:
    before = [signal.signal(each, lambda *_: watcher.interrupt()) for each in _STOPS]
    try:
        # What a Python function prints must not end up among the results.
        with console.progress() as watcher.progress, redirect_stdout(sys.stderr):
            return work()
    finally:
        for each, handler in zip(_STOPS, before, strict=True):
            signal.signal(each, handler)


def execute(plans: "Sequence[Plan]", dry_run: bool = False) -> None:
    from eqdash.commands import running
    from eqdash.runner import batch

    forecast = running.announce(plans)
    if dry_run:
        print(console.printable(forecast))
        return
    console.say(forecast)
    watcher, standard_output = Watcher(warn=console.say), sys.stdout
    shares_the_terminal = sys.stdout.isatty() and sys.stderr.isatty()

    def tell(result: str) -> None:
        # The progress bar makes room only for what is written to its own stream.
        print(console.printable(result), file=sys.stderr if shares_the_terminal else standard_output, flush=True)

    raise typer.Exit(perform(watcher, lambda: batch.execute(plans, watcher, tell)))
