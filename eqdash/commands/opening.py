"""From the names that a command was given to one benchmark's results."""

from collections.abc import Sequence
from pathlib import Path

from eqdash import benchmarks
from eqdash.analysis import leaderboard, panels
from eqdash.benchmarks import downloads
from eqdash.commands import console
from eqdash.logs import runfile
from eqdash.store.database import Store
from eqdash.store.results import Results


def run_files_among(names: Sequence[str]) -> list[Path]:
    return [Path(name) for name in names if name.endswith(".jsonl")]


def store(names: Sequence[str] = (), kept: Store | None = None) -> Store:
    """The store, with any of `names` that are run files. One that was `kept` from earlier is brought up to date."""
    files = run_files_among(names)
    for file in files:
        runfile.read_header(file)
    if kept and not files:
        kept.refresh()
    opened = kept if kept and not files else Store(files)
    for problem in opened.problems:
        console.say(problem)
    return opened


def results(
    store: Store,
    benchmark: str,
    names: Sequence[str] = (),
    judges: Sequence[str] = (),
    tags: Sequence[str] = (),
    rubric: str = "",
) -> Results:
    """Where a published board stands apart from the runs, the one that has the `names`."""
    if not rubric and run_files_among(names):
        # A run file holds readings, and its scores need the benchmark's references.
        downloads.install(store.benchmark(benchmark).files)
    with_rubric = [store.results_of(benchmarks.with_rubric(benchmark, rubric))] if rubric else []
    *boards, found = sides = with_rubric or store.sides(benchmark)
    if boards:
        leaderboard.check_one_scale(sides, names)
        found = leaderboard.side_with(sides, names)
    if tags:
        found = found.tagged(tags)
    if judges:
        found = found.only_under(panels.named(found, judges))
    for problem in found.problems:
        console.say(problem)
    return found
