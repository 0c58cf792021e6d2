"""Long work at a terminal: its progress, Ctrl-C, and its results on standard output."""

import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, NoReturn, TypeVar

import typer

from eqdash.commands import console
from eqdash.runner.watcher import Watcher

if TYPE_CHECKING:
    from eqdash.runner.outcomes import Status
    from eqdash.runner.plan import Plan

Result = TypeVar("Result")
_STOPS = (signal.SIGINT, signal.SIGTERM)


def perform(watcher: Watcher, work: Callable[[], Result]) -> Result:
    before = [signal.signal(stop, lambda *_: watcher.interrupt()) for stop in _STOPS]
    try:
        # What a Python function prints must not end up among the results.
        with console.progress() as watcher.progress, redirect_stdout(sys.stderr):
            return work()
    finally:
        for stop, handler in zip(_STOPS, before, strict=True):
            signal.signal(stop, handler)


def exit_with(status: "Status") -> NoReturn:
    from eqdash.runner.outcomes import Status

    exit_statuses = {
        Status.FINISHED: 0,
        Status.ERRORS_LEFT: 1,
        Status.COULD_NOT_START: 2,
        Status.OUT_OF_BUDGET: 3,
        Status.STOPPED: 130,
    }
    raise typer.Exit(exit_statuses[status])


def execute(plans: "Sequence[Plan]", dry_run: bool = False) -> None:
    from eqdash.commands import calling

    forecast = calling.announce(plans, dry_run)
    if dry_run:
        print(console.printable(forecast))
        return
    console.say(forecast)
    watcher = Watcher(warn=console.say)
    standard_output = sys.stdout
    shares_the_terminal = sys.stdout.isatty() and sys.stderr.isatty()

    def tell(result: str) -> None:
        # The progress bar makes room only for what is written to its own stream.
        print(console.printable(result), file=sys.stderr if shares_the_terminal else standard_output, flush=True)

    exit_with(perform(watcher, lambda: calling.execute(plans, watcher, tell)).status)
