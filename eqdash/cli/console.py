"""Talking to the terminal: results go to standard output, and everything else to standard error."""

import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """A reply must not be able to drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def progress() -> Iterator[Callable[[str, float | None], None]]:
    """A progress bar on a terminal; elsewhere a line at the start, at the end, and now and then."""
    if not sys.stderr.isatty():
        said, due = "", 0.0

        def line(what: str, share: float | None) -> None:
            nonlocal said, due
            text = what if share is None else f"{what} ({share:.0%})"
            if text != said and (monotonic() > due or share == 1 or text[:4] != said[:4]):
                say(said := text)
                due = monotonic() + 10

        yield line
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda what, share: bar.update(task, description=printable(what), completed=share or 0)


@contextmanager
def on_interrupt(react: Callable[[], None]) -> Iterator[None]:
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(each, lambda *_: react()) for each in signals]
    try:
        yield
    finally:
        for each, handler in zip(signals, before, strict=True):
            signal.signal(each, handler)
