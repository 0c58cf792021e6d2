"""The user's own runs, across benchmarks: how far each has come, and what it cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from eqdash.analysis import comparability, last_used, leaderboard, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.scoring.summary import UnrankedReason
from eqdash.store import home
from eqdash.store.database import Store
from eqdash.store.home import Header
from eqdash.store.results import Results


@dataclass(frozen=True)
class OwnRun:
    standing: RunSummary
    benchmark: str
    live: bool
    state: str
    # Its score and interval in words.
    result: str
    # Whether its benchmark is one that judges score.
    takes_a_judge: bool

    @property
    def done(self) -> int:
        return min(self.standing.finished, self.standing.asked)

    @property
    def left(self) -> int:
        return self.standing.asked - self.done

    @property
    def asks_candidate(self) -> bool:
        """Whether the candidate may have more to answer. An imported one can't be asked."""
        standing = self.standing
        return standing.source == "measured" and (standing.outdated or standing.replied < standing.asked)

    @property
    def can_resume(self) -> bool:
        if self.standing.outdated:
            return self.asks_candidate
        return bool(self.left) and (self.asks_candidate or self.standing.finished < self.standing.replied)

    @property
    def progress(self) -> str:
        return f"{self.done:,} of {self.standing.asked:,}"


def own(store: Store, warn: Callable[[str], None]) -> list[OwnRun]:
    """Live ones first, then the newest."""
    folder, found = str(home.own_runs_folder()), []
    names = [name for name, files in store.run_files().items() if any(f.path.startswith(folder) for f in files)]
    for results in store.every(names, warn):
        for standing in leaderboard.standings(results):
            if standing.path.startswith(folder):
                live = not standing.ending and home.is_live(Path(standing.path))
                result = words.with_interval(standing, results.benchmark)
                state = _state(standing, live, min(standing.finished, standing.asked))
                found.append(
                    OwnRun(standing, results.benchmark.name, live, state, result, bool(results.benchmark.task.judging))
                )
    return sorted(found, key=lambda run: (run.state == "Running", run.live, run.standing.created), reverse=True)


def models_called(store: Store) -> list[tuple[str, str]]:
    """The endpoint and name of each candidate, person and judge that the user's runs have called, newest first."""
    folder = str(home.own_runs_folder())
    files = [file for files in store.run_files().values() for file in files if file.path.startswith(folder)]
    called = []
    for file in sorted(files, key=lambda file: file.header.created, reverse=True):
        header = file.header
        if header.source == "measured":
            called.append((header.endpoint, header.model))
        if header.settings.person:
            called.append((header.settings.person.endpoint, header.settings.person.model))
        called += [(judge.endpoint, judge.model) for judge in store.judges_of(header.id)]
    return list(dict.fromkeys(called))


def to_judge(results: Results, names: Sequence[str]) -> list[RunSummary]:
    """The runs that these names mean. With no names, all of the user's that have replies, or else the recorded ones."""
    benchmark = results.benchmark
    if not benchmark.task.judging:
        raise UserError(f"{benchmark.title} is scored with no judge: only rubric items take one.")
    every = leaderboard.standings(results)
    recorded = [each for each in every if each.source == "recorded"]
    own = [each for each in every if Path(each.path).parent == home.own_runs_folder() and each not in recorded]
    chosen = [last_used.or_newest(results, name) for name in names]
    chosen = chosen or [each for each in own if each.replied] or recorded
    if stranger := next((each for each in chosen if each not in (*own, *recorded)), None):
        raise UserError(f"{stranger.label} is not a run in your home: import it first.")
    if not chosen:
        raise UserError(f"You have no replies to {benchmark.name} to judge yet: run a model on it first.")
    return sorted(set(chosen), key=lambda each: each.created)


def waiting_for_a_judge(results: Results) -> list[RunSummary]:
    """The runs that have replies, as long as no run has a score."""
    every = leaderboard.standings(results)
    if any(each.score is not None for each in every):
        return []
    return [each for each in every if each.flaw is UnrankedReason.NOT_JUDGED]


def rivals(chosen: Sequence[RunSummary]) -> dict[str, list[str]]:
    """By their ids, the runs that each can meet head to head: those that held the same conversations."""
    found = {
        one.run_id: [
            other.run_id for other in chosen if other is not one and not comparability.other_conversations(one, other)
        ]
        for one in chosen
    }
    if not any(found.values()):
        why = f", but {comparability.other_conversations(*chosen[:2])}" if len(chosen) > 1 else ""
        raise UserError(f"Judging head to head takes two or more runs with replies in the same conversations{why}.")
    return {run_id: others for run_id, others in found.items() if others}


def asked_as(found: Sequence[OwnRun], benchmark: str, headers: Sequence[Header]) -> list[OwnRun]:
    """For each of a command's headers that has a run by now, the one that was started last."""
    newest = {
        (run.standing.endpoint, run.standing.model): run
        for run in sorted(found, key=lambda run: run.standing.last_started)
        if run.benchmark == benchmark and any(run.standing.settings == header.settings for header in headers)
    }
    return [newest[each.endpoint, each.model] for each in headers if (each.endpoint, each.model) in newest]


def last_race(found: Sequence[OwnRun]) -> list[OwnRun]:
    """The runs of the newest race, if no other run has been started since. Those still in come first."""
    newest = max(found, key=lambda run: run.standing.last_started, default=None)
    if newest is None or not newest.standing.race:
        return []
    # A race that was started afresh has the name of the one before.
    racers = {
        (run.standing.endpoint, run.standing.model): run
        for run in sorted(found, key=lambda run: run.standing.last_started)
        if run.standing.race == newest.standing.race
    }.values()
    return sorted(racers, key=lambda run: (run.standing.race_outcome == "dropped", -(run.standing.score or 0)))


def headline(found: list[OwnRun]) -> str:
    if live := sum(run.live for run in found):
        return f"{words.count(live, 'run')} in progress, of {len(found):,} here. Closing this tab stops none."
    if found:
        outdated = sum(run.standing.outdated for run in found)
        finished = sum((not run.left or bool(run.standing.race_outcome)) and not run.standing.outdated for run in found)
        behind = f" and {outdated:,} out of date" if outdated else ""
        return f"You have {words.count(len(found), 'run')}, {finished:,} of them finished{behind}."
    return "You have no runs yet. Start one to put any model beside the published ones."


def _state(row: RunSummary, live: bool, done: int) -> str:
    if row.race_outcome and row.stopped_by_race and not row.outdated:
        return "Won the race" if row.race_outcome == "won" else "Dropped out"
    if live:
        return "Waiting its turn" if row.waiting else "Running"
    if row.outdated:
        return "Out of date"
    if done == row.asked:
        if row.flaw is UnrankedReason.NOT_JUDGED:
            return "Not judged yet"
        return "Finished" if row.replied == row.total else "Sample finished"
    if row.source == "imported" and row.finished == row.replied:
        return "Partial"
    if row.waiting and not done:
        return "Not started"
    endings = {"stopped": "Stopped", "budget": "Stopped at its budget", "failed": "Failed", "finished": "Errors left"}
    return endings.get(row.ending, "Interrupted")
