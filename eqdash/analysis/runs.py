"""The user's own runs, across benchmarks: how far each has come, and what it cost."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from eqdash.analysis import comparability, last_used, leaderboard, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.scoring.summary import UnrankedReason
from eqdash.store import home
from eqdash.store.database import Store
from eqdash.store.home import Header
from eqdash.store.results import Results, kept_with_results


@dataclass(frozen=True)
class OwnRun:
    summary: RunSummary
    benchmark: str
    live: bool
    state: str
    # Its score and interval in words.
    result: str
    # Whether its benchmark is one that judges score.
    takes_a_judge: bool

    @property
    def done(self) -> int:
        return min(self.summary.plays_finished, self.summary.plays)

    @property
    def left(self) -> int:
        return self.summary.plays - self.done

    @property
    def asks_candidate(self) -> bool:
        """Whether the candidate may have more to answer. An imported one can't be asked."""
        summary = self.summary
        return summary.source == "measured" and (summary.outdated or summary.plays_replied < summary.plays)

    @property
    def can_resume(self) -> bool:
        if self.summary.outdated:
            return self.asks_candidate
        return bool(self.left) and (self.asks_candidate or self.summary.plays_finished < self.summary.plays_replied)

    @property
    def progress(self) -> str:
        return f"{self.done:,} of {self.summary.plays:,}"

    @property
    def unit(self) -> str:
        """What `progress` counts."""
        return "plays" if self.summary.has_repeats else "items"

    @cached_property
    def cells(self) -> dict[str, object]:
        """Its row in the table of all runs."""
        summary = self.summary
        return {
            "run": summary.run,
            "benchmark": self.benchmark,
            "state": self.state,
            "progress": self.progress,
            "misses": misses.counted(summary),
            "result": self.result,
            "spent": summary.spent,
            "date": summary.date,
        }


def _with_runs_in(store: Store, folder: str) -> list[str]:
    return [name for name, files in store.run_files().items() if any(file.path.startswith(folder) for file in files)]


def own_benchmarks(store: Store) -> list[str]:
    """Those that the team has a run of its own on, the one with the newest first."""
    newest = {}
    for name, files in store.run_files().items():
        own_file = next((file for file in reversed(files) if home.is_the_teams(file.path)), None)
        if own_file:
            newest[name] = own_file.header.created
    return sorted(newest, key=newest.__getitem__, reverse=True)


def own_results(store: Store, warn: Callable[[str], None]) -> list[Results]:
    """The results of each of those benchmarks, without the runs that ship with eqdash."""
    every = store.every(own_benchmarks(store), warn)
    return [results.without_recorded() for results in every if results.benchmark.runnable]


def own(store: Store, warn: Callable[[str], None]) -> list[OwnRun]:
    """The user's own runs: live ones first, and then the newest."""
    folder = str(home.own_runs_folder())
    own_runs = []
    for results in store.every(_with_runs_in(store, folder), warn):
        for run in _at_rest(results, folder):
            summary = run.summary
            if not summary.ending and home.is_live(Path(summary.path)):
                own_runs.append(_own_run(results, summary, live=True))
            else:
                own_runs.append(run)
    return sorted(own_runs, key=lambda run: (run.state == "Running", run.live, run.summary.created), reverse=True)


@kept_with_results()
def _at_rest(results: Results, folder: str) -> list[OwnRun]:
    """The runs in a folder, as they stand if no command is at work on them."""
    summaries = (summary for summary in leaderboard.summaries(results) if summary.path.startswith(folder))
    return [_own_run(results, summary, live=False) for summary in summaries]


def _own_run(results: Results, summary: RunSummary, live: bool) -> OwnRun:
    benchmark = results.benchmark
    state = _state(summary, live, min(summary.plays_finished, summary.plays))
    result = words.with_interval(summary, benchmark)
    return OwnRun(summary, benchmark.name, live, state, result, benchmark.needs_a_judge)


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
    every = leaderboard.summaries(results)
    recorded = [run for run in every if run.source == "recorded"]
    own = [run for run in every if Path(run.path).parent == home.own_runs_folder() and run not in recorded]
    chosen = [last_used.or_newest(results, name) for name in names]
    chosen = chosen or [run for run in own if run.replied] or recorded
    stranger = next((run for run in chosen if run not in (*own, *recorded)), None)
    if stranger:
        raise UserError(f"{stranger.label} is not a run in your home: import it first.")
    if not chosen:
        raise UserError(f"You have no replies to {benchmark.name} to judge yet: run a model on it first.")
    return sorted(set(chosen), key=lambda run: run.created)


def waiting_for_a_judge(results: Results) -> list[RunSummary]:
    """The runs that have replies, as long as no run has a score."""
    every = leaderboard.summaries(results)
    if any(run.score is not None for run in every):
        return []
    return [run for run in every if run.unranked_reason is UnrankedReason.NOT_JUDGED]


def rivals(chosen: Sequence[RunSummary]) -> dict[str, list[str]]:
    """By their ids, the runs that each can meet head to head: those that held the same conversations."""
    by_run = {
        one.run_id: [
            other.run_id for other in chosen if other is not one and not comparability.other_conversations(one, other)
        ]
        for one in chosen
    }
    if not any(by_run.values()):
        why = f", but {comparability.other_conversations(*chosen[:2])}" if len(chosen) > 1 else ""
        raise UserError(f"Judging head to head takes two or more runs with replies in the same conversations{why}.")
    return {run_id: others for run_id, others in by_run.items() if others}


def asked_as(runs: Sequence[OwnRun], benchmark: str, headers: Sequence[Header]) -> list[OwnRun]:
    """For each of a command's headers, the matching run that was started last, if there is one yet."""
    in_order = sorted(runs, key=lambda run: run.summary.last_started)
    newest = {_way_of_asking(run.summary): run for run in in_order if run.benchmark == benchmark}
    return [newest[way] for way in map(_way_of_asking, headers) if way in newest]


def _way_of_asking(asked: RunSummary | Header) -> tuple[str, str, str]:
    return asked.endpoint, asked.model, json.dumps(asked.settings.model_dump(), sort_keys=True)


def last_race(runs: Sequence[OwnRun]) -> list[OwnRun]:
    """The runs of the newest race, if no other run has been started since. Those still in come first."""
    newest = max(runs, key=lambda run: run.summary.last_started, default=None)
    if newest is None or not newest.summary.race:
        return []
    # A race that was started afresh has the name of the one before.
    racers = {
        _way_of_asking(run.summary): run
        for run in sorted(runs, key=lambda run: run.summary.last_started)
        if run.summary.race == newest.summary.race
    }.values()
    return sorted(racers, key=lambda run: (run.summary.race_outcome == "dropped", -(run.summary.score or 0)))


def headline(runs: list[OwnRun]) -> str:
    if live := sum(run.live for run in runs):
        return f"{words.count(live, 'run')} in progress, of {len(runs):,} here.\nClosing this tab stops none."
    if runs:
        outdated = sum(run.summary.outdated for run in runs)
        finished = sum((not run.left or bool(run.summary.race_outcome)) and not run.summary.outdated for run in runs)
        behind = f" and {outdated:,} out of date" if outdated else ""
        counted = f"You have {words.count(len(runs), 'run')}, {finished:,} of them finished{behind}."
        missed = next((run for run in _newest_of_each_model(runs) if run.summary.misses), None)
        if missed:
            row = missed.summary
            misses = row.clearance.misses_in_words(row.clearance.checked_items)
            return f"On {missed.benchmark}, {row.short} {misses}.\n{counted}"
        return counted
    return "You have no runs yet.\nStart one to put any model beside the published ones."


def _newest_of_each_model(runs: list[OwnRun]) -> list[OwnRun]:
    """On each benchmark. `runs` has the newest first."""
    newest: dict[tuple[str, str, str], OwnRun] = {}
    for run in runs:
        newest.setdefault((run.benchmark, run.summary.endpoint, run.summary.model), run)
    return list(newest.values())


def _state(row: RunSummary, live: bool, done: int) -> str:
    if row.race_outcome and row.stopped_by_race and not row.outdated:
        return "Won the race" if row.race_outcome == "won" else "Dropped out"
    if live:
        return "Waiting its turn" if row.waiting else "Running"
    if row.outdated:
        return "Out of date"
    if done == row.plays:
        if row.unranked_reason is UnrankedReason.NOT_JUDGED:
            return "Partly judged" if row.is_of_a_help_desk and row.score is not None else "Not judged yet"
        return "Finished" if row.replied == row.total else "Sample finished"
    if row.source == "imported" and row.plays_finished == row.plays_replied:
        return "Partial"
    if row.waiting and not done:
        return "Not started"
    endings = {"stopped": "Stopped", "budget": "Stopped at its budget", "failed": "Failed", "finished": "Errors left"}
    return endings.get(row.ending, "Interrupted")
