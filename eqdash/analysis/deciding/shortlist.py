"""Which run each name on the shortlist means on a benchmark."""

from collections.abc import Sequence
from typing import NamedTuple

from eqdash.analysis import last_used, leaderboard
from eqdash.analysis.standings import Standing
from eqdash.store.database import Results


class Meant(NamedTuple):
    # By name, for those that have a result.
    rows: dict[str, Standing]
    # By name, why the row may be older than the model's last attempt.
    stale: dict[str, str]


def named_runs(every: Sequence[Results], names: Sequence[str]) -> dict[str, Standing]:
    """The names that are a run's own on some benchmark, each with that run."""
    runs: dict[str, Standing] = {}
    for results in every:
        for name in names:
            row = leaderboard.named_run(results, name)
            if row and row.has_replies and name != row.model:
                runs.setdefault(name, row)
    return runs


def on(results: Results, names: Sequence[str], runs_elsewhere: dict[str, Standing]) -> Meant:
    """A model's name means its run last used, as at the gate."""
    meant = Meant({}, {})
    for name in names:
        try:
            row = last_used.find(results, name) or _same_assistant(results, name, runs_elsewhere.get(name))
        except last_used.NoAnswersError as error:
            row, meant.stale[name] = leaderboard.find(results, name), str(error)
        if row:
            meant.rows[name] = row
    return meant


def _same_assistant(results: Results, name: str, elsewhere: Standing | None) -> Standing | None:
    """For the name of a run on another benchmark, so that a miss here is not lost for want of the same name."""
    if elsewhere:
        runs = (row for row in leaderboard.standings(results) if row.has_replies and not row.outside)
        if row := last_used.among(results, (row for row in runs if _assistant(row) == _assistant(elsewhere))):
            return row
    model = name.rpartition("@")[0]
    return last_used.find(results, model) if model else None


def _assistant(row: Standing) -> tuple[object, ...]:
    """All that makes it this assistant. Each benchmark has a temperature and a token cap of its own."""
    settings = row.settings
    return row.endpoint, row.model, settings.system, settings.reasoning, settings.params, settings.fingerprints
