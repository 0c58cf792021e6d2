"""From the names that a user gave to one benchmark's results."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from eqdash import benchmarks
from eqdash.analysis import leaderboard, panels
from eqdash.benchmarks import downloads
from eqdash.logs import runfile
from eqdash.store.database import Store
from eqdash.store.results import Results

Warn = Callable[[str], None]


class Selection(NamedTuple):
    """Which results to read, as the user named them."""

    benchmark: str
    # Models, runs or run files.
    models: Sequence[str] = ()
    judges: Sequence[str] = ()
    # Each as KEY=VALUE.
    tags: Sequence[str] = ()
    # A file of criteria for every item, and one of the policy that their judge is shown.
    rubric: str = ""
    policy: str = ""


def _run_files_among(names: Sequence[str]) -> list[Path]:
    return [Path(name) for name in names if name.endswith(".jsonl")]


def store(names: Sequence[str], warn: Warn, kept: Store | None = None) -> Store:
    """The store, with any of `names` that are run files. One that was `kept` from earlier is brought up to date."""
    files = _run_files_among(names)
    for file in files:
        runfile.read_header(file)
    if kept and not files:
        opened = kept
        opened.refresh()
    else:
        opened = Store(files)
    for problem in opened.problems:
        warn(problem)
    return opened


def results(store: Store, selection: Selection, warn: Warn) -> Results:
    """Where a published board stands apart from the runs, the one that has the selection's models."""
    if selection.rubric or selection.policy:
        sides = [store.results_of(benchmarks.as_given(selection.benchmark, selection.rubric, selection.policy))]
    else:
        if _run_files_among(selection.models):
            # A run file holds readings, and its scores need the benchmark's references.
            downloads.install(store.benchmark(selection.benchmark).files)
        sides = store.sides(selection.benchmark)
    selected = sides[-1]
    if len(sides) > 1:
        leaderboard.check_one_scale(sides, selection.models)
        selected = leaderboard.side_with(sides, selection.models)
    if selection.tags:
        selected = selected.tagged(selection.tags)
    if selection.judges:
        selected = selected.only_under(panels.named(selected, selection.judges))
    for problem in selected.problems:
        warn(problem)
    return selected
