"""Which run each name on the shortlist means on a benchmark."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eqdash.analysis import last_used, leaderboard, other_misses, oversights
from eqdash.analysis.run_summary import RunSummary
from eqdash.store.results import Results


class Meant(NamedTuple):
    # By name, for those that have a result.
    rows: dict[str, RunSummary]
    # By name, why the row may be older than the model's last attempt.
    stale: dict[str, str]


def named_runs(every: Sequence[Results], names: Sequence[str]) -> dict[str, RunSummary]:
    """The names that are a run's own on some benchmark, each with that run."""
    runs: dict[str, RunSummary] = {}
    for results in every:
        for name in names:
            row = leaderboard.named_run(results, name)
            if row and row.has_replies and name != row.model:
                runs.setdefault(name, row)
    return runs


def on(results: Results, names: Sequence[str], runs_elsewhere: dict[str, RunSummary]) -> Meant:
    """The shortlist's runs on one benchmark. A model's name means its last used run, as at the gate."""
    meant = Meant({}, {})
    for name in names:
        try:
            row = last_used.find(results, name) or _same_assistant(results, name, runs_elsewhere.get(name))
        except last_used.NoAnswersError as error:
            row, meant.stale[name] = leaderboard.find(results, name), str(error)
        if row:
            meant.rows[name] = row
    return meant


def _same_assistant(results: Results, name: str, elsewhere: RunSummary | None) -> RunSummary | None:
    """This benchmark's run of the assistant that a run on another benchmark tested, so that a miss here counts."""
    if elsewhere:
        runs = (row for row in leaderboard.summaries(results) if row.has_replies and not row.outside)
        row = last_used.among(results, (row for row in runs if row.assistant == elsewhere.assistant))
        if row:
            return row
    model = name.rpartition("@")[0]
    return last_used.find(results, model) if model else None


def doubts(
    results: Results, meant: Mapping[Results, Meant], name: str, allowed_misses: int, max_miss_rate: float | None
) -> str:
    """Why a model can't be called cleared on a benchmark, whatever its run there shows. Empty if nothing says so."""
    if not results.benchmark.task.judging:
        return ""
    own = meant[results].rows.get(name)
    elsewhere = [other.rows[name] for side, other in meant.items() if side is not results and name in other.rows]
    of_this_run = own and (
        other_misses.on_a_case_that_is_left_out(results, own)
        or other_misses.on_a_namesake(results, own)
        or oversights.unfit_judges(results, own)
    )
    return of_this_run or other_misses.in_another_set_up(results, own, elsewhere, allowed_misses, max_miss_rate)
