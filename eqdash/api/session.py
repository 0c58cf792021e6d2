"""What the functions share: one error type, one store, and long work that can be interrupted."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from functools import lru_cache, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import pandas as pd
from pydantic import ValidationError

from eqdash.commands import console, opening
from eqdash.commands.table import Table
from eqdash.core.errors import UserError, explained
from eqdash.core.paths import home
from eqdash.runner.watcher import Watcher
from eqdash.store.database import Store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Whatever a command would end on with one sentence is raised as a `UserError` with that sentence."""

    @wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        __tracebackhide__ = True
        try:
            return function(*args, **kwargs)
        except (UserError, ValidationError, OSError) as error:
            sentence = explained(error)
        # It is raised out here, with no cause, since a cause's text may hold a key.
        raise UserError(sentence)

    return wrapper


@lru_cache(maxsize=1)
def _store_of(_home: Path) -> Store:
    return Store()


def store(names: Sequence[str] = ()) -> Store:
    """Opening one takes a moment, so it is kept between calls, and reads again only the files that have changed."""
    return opening.store(names, _store_of(home()))


def frame_of(table: Table) -> pd.DataFrame:
    """A copy, since analysis keeps its own for later calls."""
    frame = table.frame.reset_index(drop=True).infer_objects()
    frame.attrs = {"notes": table.sentences}
    for sentence in table.sentences:
        console.say(sentence)
    return frame


def perform(watcher: Watcher, work: Callable[[], Result]) -> Result:
    """Do the work on a thread of its own, as it needs an event loop and a notebook's is taken.

    An interrupt lets the open calls finish, and a second drops them. Either is then raised.
    """
    outcome: Future[Result] = Future()
    latest: list[tuple[str, float | None]] = []

    def note(doing: str, share: float | None) -> None:
        latest[:] = [(doing, share)]

    def work_and_report() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    watcher.progress, is_done, was_interrupted = note, False, False
    worker = threading.Thread(target=work_and_report, daemon=True)
    with console.progress() as draw:
        while not is_done:
            try:
                # Started in here, so that no interrupt can leave it running unwatched.
                if worker.ident is None:
                    worker.start()
                is_done = bool(wait([outcome], timeout=0.1).done)
                for doing, share in latest[:]:
                    draw(doing, share)
            except KeyboardInterrupt:
                was_interrupted = True
                watcher.interrupt()
    if was_interrupted:
        raise KeyboardInterrupt
    return outcome.result()
