"""Opening the store and a benchmark's results, and saying what could not be read."""

from collections.abc import Sequence

from eqdash.commands import console
from eqdash.store.database import Store
from eqdash.store.results import Results
from eqdash.workflows import opening
from eqdash.workflows.opening import Selection


def store(names: Sequence[str] = (), kept: Store | None = None) -> Store:
    return opening.store(names, console.say, kept)


def results(
    store: Store, benchmark: str, names: Sequence[str] = (), judges: Sequence[str] = (), tags: Sequence[str] = ()
) -> Results:
    return opening.results(store, Selection(benchmark, names, judges, tags), console.say)
