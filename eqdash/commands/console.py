"""Telling the user how work goes: on standard error, or in a notebook's cell."""

import html
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from time import monotonic

# Told what is going on, and what share of it is done where that is known.
OnProgress = Callable[[str, float | None], None]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """The text without control characters, so that a reply can't drive the terminal."""
    return _CONTROL.sub("\ufffd", text)


def say(message: str) -> None:
    # A notebook shows standard error in red, as if something had failed.
    print(printable(message), file=sys.stdout if _in_a_notebook() else sys.stderr, flush=True)


def _in_a_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def progress() -> AbstractContextManager[OnProgress]:
    if _in_a_notebook():
        return _bar_in_a_cell()
    return _bar_on_a_terminal() if sys.stderr.isatty() else _lines()


@contextmanager
def _lines() -> Iterator[OnProgress]:
    """Progress for a log file: a line at the start, at the end, and now and then."""
    last_text, due = "", 0.0

    def line(what: str, share: float | None) -> None:
        nonlocal last_text, due
        text = what if share is None else f"{what} ({share:.0%})"
        is_a_new_step = text[:4] != last_text[:4]
        if text != last_text and (monotonic() > due or share == 1 or is_a_new_step):
            say(text)
            last_text = text
            due = monotonic() + 10

    yield line


@contextmanager
def _bar_on_a_terminal() -> Iterator[OnProgress]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=1)
        yield lambda what, share: bar.update(task, description=printable(what), completed=share or 0)


@contextmanager
def _bar_in_a_cell() -> Iterator[OnProgress]:
    """A progress bar for a notebook, in plain HTML, which needs no widgets."""
    from IPython.display import DisplayHandle

    handle, shown = DisplayHandle(), ""

    def draw(what: str, share: float | None) -> None:
        nonlocal shown
        value = "" if share is None else f' value="{share:.3f}"'
        bar = f"<progress{value}></progress> {html.escape(what)}"
        if bar != shown:
            (handle.update if shown else handle.display)({"text/html": bar, "text/plain": what}, raw=True)
            shown = bar

    yield draw
