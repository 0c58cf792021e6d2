"""Which run a model's name means to the gate and to Decide: the one that was used last, however that went.

Elsewhere a name mostly means the newest complete run, which here would let an old run pass for a failing new one.
"""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from eqdash.analysis import leaderboard
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups, naming
from eqdash.core.clock import discard_future_date, now
from eqdash.core.naming import Named
from eqdash.store import home, records
from eqdash.store.home import DAMAGED_ATTEMPT, Attempt
from eqdash.store.results import Results

_REPEAT = re.compile(r"(.*)(?:repeat|epoch)-\d+")
_WAY_ON = "run it again, or name the run to judge"


class NoAnswersError(Exception):
    """The last attempt left nothing to judge, or it can't be told which was last. The message says which."""


def run_of(results: Results, name: str, but: RunSummary | None = None) -> RunSummary:
    """The model's last used run, other than `but`, which the user has named as the baseline."""
    return find(results, name, but) or leaderboard.resolve(results, name)


def find(results: Results, name: str, but: RunSummary | None = None) -> RunSummary | None:
    given = [
        attempt
        for attempt in home.attempts_on(results.benchmark.name)
        if attempt.given_name and attempt.given_name == name
    ]
    if given and given[-1].failure:
        return _run_of_attempt(results, name, given[-1])
    # A run that was renamed to its model's name must not stand in for all the later ones.
    named = leaderboard.named_run(results, name)
    if named and name != named.model:
        return named
    runs = [row for row in leaderboard.summaries(results) if row.has_scores and not row.outside]
    tried = home.attempts_on(results.benchmark.name)
    meant = naming.meant(name, [*map(leaderboard.named, runs), *map(_named, tried)])
    left_out = {row.run_id for row in runs if row is but or is_of_another_pack(results, row)}
    runs = [row for row in runs if leaderboard.named(row) in meant and row.run_id not in left_out]
    tried = [
        attempt
        for attempt in tried
        if attempt is DAMAGED_ATTEMPT or (_named(attempt) in meant and attempt.run_id not in left_out)
    ]
    if tried and tried[-1] is DAMAGED_ATTEMPT and len(runs) > 1:
        raise NoAnswersError(f"{home.attempts_file()} is damaged, so the last run of {name} can't be told; {_WAY_ON}")
    tried = [attempt for attempt in tried if attempt is not DAMAGED_ATTEMPT]
    if not (runs or tried):
        return leaderboard.find(results, name)
    # These were copied in, or made before attempts were noted, so only their dates can place them.
    unnoted = [row for row in runs if row.run_id not in {attempt.run_id for attempt in tried}]
    newest = max(unnoted, key=_last_written, default=None)
    if tried and (newest is None or _last_written(newest) <= tried[-1].at):
        rivals = [attempt for attempt in tried if attempt.trial and attempt.trial == tried[-1].trial]
        if rivals:
            return worst_of([_run_of_attempt(results, name, attempt) for attempt in rivals])
        return _worst_repeat(results, _run_of_attempt(results, name, tried[-1]))
    assert newest
    _check_is_last(results, name, newest, [] if tried else unnoted)
    return newest


def worst_of(rivals: Sequence[RunSummary]) -> RunSummary:
    """Nothing tells which of several prompts the assistant has, so the worst speaks for it."""
    return max(rivals, key=lambda row: (row.misses or 0, len(row.clearance.unchecked), -(row.score or 0)))


def tried_beside(results: Results, row: RunSummary) -> list[RunSummary]:
    """The runs of its model under each system prompt, itself among them, if its last command tried several."""
    attempts = home.attempts_on(results.benchmark.name)
    trial = next((attempt.trial for attempt in reversed(attempts) if attempt.run_id == row.run_id), "")
    if not trial:
        return []
    own = [
        other for other in leaderboard.summaries(results) if (other.endpoint, other.model) == (row.endpoint, row.model)
    ]
    by_id = {other.run_id: other for other in own if not other.outside}
    rivals = [by_id[attempt.run_id] for attempt in attempts if attempt.trial == trial and attempt.run_id in by_id]
    return rivals if len(rivals) > 1 else []


def _worst_repeat(results: Results, row: RunSummary) -> RunSummary:
    """A stored import may have a run for each of a tool's repeats or epochs. A miss in any is the model's."""
    if row.source != "imported" or not (repeat := _REPEAT.fullmatch(row.run or "")):
        return row
    repeats = [
        other
        for other in leaderboard.summaries(results)
        if other.created == row.created and (name := _REPEAT.fullmatch(other.run or "")) and name[1] == repeat[1]
    ]
    return max([row, *repeats], key=lambda run: (run.misses or 0, len(run.clearance.unchecked)))


def or_newest(results: Results, name: str) -> RunSummary:
    """The run last used if it has all its replies, and otherwise what the name means elsewhere."""
    with suppress(NoAnswersError):
        row = run_of(results, name)
        if row.replied == row.total:
            return row
    return leaderboard.resolve(results, name)


def speaking_for(results: Results, rows: Iterable[RunSummary]) -> RunSummary | None:
    """As `among`, but the worst of them if the last command tried several prompts."""
    last = among(results, rows)
    return last and worst_of(tried_beside(results, last) or [last])


def among(results: Results, rows: Iterable[RunSummary]) -> RunSummary | None:
    """The run that a command used last. Runs that no command has used count as older, in the order of their dates."""
    places = {attempt.run_id: place for place, attempt in enumerate(home.attempts_on(results.benchmark.name))}
    return max(rows, key=lambda row: (places.get(row.run_id, -1), _last_written(row)), default=None)


def of_each_model(results: Results) -> list[RunSummary]:
    """Of the user's runs that have a score: each model's last used, and any that they have named. The newest first."""
    own = [row for row in leaderboard.summaries(results) if row.source in ("measured", "imported") and row.replied]
    by_model: dict[Named, list[RunSummary]] = {}
    for row in own:
        by_model.setdefault(leaderboard.named(row), []).append(row)
    last = [among(results, rows) for rows in by_model.values()]
    chosen = [row for row in own if row.score is not None and (row in last or "@" not in (row.run or "@"))]
    return sorted(chosen, key=lambda row: row.created, reverse=True)


def failure_since(results: Results, row: RunSummary) -> str:
    """Why the last attempt to run the same model has no answers. Empty if it has some."""
    attempts = home.attempts_on(results.benchmark.name)
    own = [attempt for attempt in attempts if (attempt.endpoint, attempt.model) == (row.endpoint, row.model)]
    return own[-1].failure if own else ""


def was_only_reused(results: Results, row: RunSummary) -> bool:
    """Whether the last command on a run asked nothing of a model that may have been redeployed."""
    on_this_run = [attempt for attempt in home.attempts_on(results.benchmark.name) if attempt.run_id == row.run_id]
    return bool(on_this_run) and on_this_run[-1].reused and not row.outside


def _named(attempt: Attempt) -> Named:
    return Named(attempt.endpoint, attempt.model, lookups.model(attempt.model).id)


def is_of_another_pack(results: Results, row: RunSummary) -> bool:
    """Whether the run was made on another pack. Files in two folders may share a name and no item."""
    if not row.outdated:
        return False
    today = {item.hash for item in results.benchmark.items()}
    return not any(item.hash in today for item in records.items(results, row.key))


def _last_written(row: RunSummary) -> datetime:
    return discard_future_date(datetime.fromisoformat(row.last_started or row.created))


def _run_of_attempt(results: Results, name: str, attempt: Attempt) -> RunSummary:
    if attempt.failure:
        raise NoAnswersError(f"the last attempt to run {name} has no answers ({attempt.failure.rstrip('.')})")
    copies = [row for row in leaderboard.summaries(results) if row.run_id == attempt.run_id]
    if not copies:
        raise NoAnswersError(
            f"the last attempt to run {name} has no answers, as the file of {attempt.run} is damaged or gone; {_WAY_ON}"
        )
    return min(copies, key=lambda row: bool(row.outside))


def _check_is_last(results: Results, name: str, newest: RunSummary, unordered: list[RunSummary]) -> None:
    ahead = [row for row in unordered if datetime.fromisoformat(row.last_started or row.created) > now()]
    if ahead and len(unordered) > 1:
        raise NoAnswersError(
            f"{ahead[0].run} is dated in the future, so the last run of {name} can't be told; {_WAY_ON}"
        )
    start = home.run_file_stem(results.benchmark.name, newest.model)
    for path in map(Path, results.store.damaged_files()):
        changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        if path.stem.rpartition("-")[0] == start and changed > _last_written(newest):
            raise NoAnswersError(f"the last run of {name} may be {path}, which is damaged and has no answers")
