"""Reading the user's stored replies again with today's readers. No model is called."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from eqdash.analysis import leaderboard
from eqdash.analysis.run_summary import RunSummary
from eqdash.logs import rescoring, runfolders
from eqdash.logs.writer import BusyError
from eqdash.store.database import Store


class Rescored(NamedTuple):
    benchmark: str
    before: RunSummary
    # None if the run is still being written, and so was left as it is.
    after: RunSummary | None
    changes: Sequence[rescoring.Change] = ()


def rescore(store: Store, benchmark: str, models: Sequence[str], warn: Callable[[str], None]) -> Iterator[Rescored]:
    """Read stored replies again. With no benchmark that covers all of them, and with no models every run."""
    every_results = [store.results(benchmark)] if benchmark else store.every(store.run_files(), warn)
    find = leaderboard.resolve if benchmark else leaderboard.find
    for results in every_results:
        name = results.benchmark.name
        rows = [find(results, model) for model in models] if models else leaderboard.summaries(results)
        for row in rows:
            if row is None or Path(row.path).parent != runfolders.own_folder():
                continue
            try:
                changes = rescoring.rescore(Path(row.path), results.benchmark)
            except BusyError:
                yield Rescored(name, row, None)
                continue
            store.refresh()
            yield Rescored(name, row, leaderboard.resolve(store.results(benchmark or name), row.label), changes)
