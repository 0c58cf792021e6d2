"""The user's own runs, across benchmarks: how far each has come, and what it cost."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eqdash.analysis import leaderboard, words
from eqdash.analysis.standings import Standing
from eqdash.logs import runlog, writer
from eqdash.store.database import Store


@dataclass(frozen=True)
class OwnRun:
    standing: Standing
    benchmark: str
    live: bool
    state: str
    # Its score and interval in words.
    result: str

    @property
    def done(self) -> int:
        return min(self.standing.done, self.standing.asked)

    @property
    def left(self) -> int:
        return self.standing.asked - self.done

    @property
    def progress(self) -> str:
        return f"{self.done:,} of {self.standing.asked:,}"


def own(store: Store, warn: Callable[[str], None]) -> list[OwnRun]:
    """Live ones first, then the newest."""
    folder, found = str(runlog.own_folder()), []
    names = [name for name, files in store.run_files().items() if any(f.path.startswith(folder) for f in files)]
    for results in store.every(names, warn):
        for standing in leaderboard.standings(results):
            if standing.path.startswith(folder):
                live = not standing.ending and writer.is_live(Path(standing.path))
                result = words.with_interval(standing, results.benchmark)
                state = _state(standing, live, min(standing.done, standing.asked))
                found.append(OwnRun(standing, results.benchmark.name, live, state, result))
    return sorted(found, key=lambda run: (run.state == "Running", run.live, run.standing.created), reverse=True)


def headline(found: list[OwnRun]) -> str:
    if live := sum(run.live for run in found):
        return f"{words.count(live, 'run')} in progress, of {len(found):,} here. Closing this tab stops none."
    if found:
        return f"You have {words.count(len(found), 'run')}, {sum(not run.left for run in found):,} of them finished."
    return "You have no runs yet. Start one to put any model beside the published ones."


def _state(row: Standing, live: bool, done: int) -> str:
    if live:
        return "Waiting its turn" if row.waiting else "Running"
    if done == row.asked:
        return "Finished" if row.complete else "Sample finished"
    if row.source == "imported":
        return "Partial"
    if row.waiting and not done:
        return "Not started"
    endings = {"stopped": "Stopped", "budget": "Stopped at its budget", "failed": "Failed", "finished": "Errors left"}
    return endings.get(row.ending, "Interrupted")
