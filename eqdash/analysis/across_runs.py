"""How several runs did on the same items: who passed each, and which items even the strongest fail."""

import json
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eqdash.analysis import frames, items, leaderboard
from eqdash.analysis.items import Failures
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.records import Item, Status
from eqdash.scoring import summary
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.base import FAIL_LINE
from eqdash.tasks.ratings.item import RatingItem

STRONG_RUNS = 10
# An item that met an error, or waits for a judge, says nothing yet unless it has a miss.
_IS_SETTLED = "(status NOT IN ('error', 'unjudged') OR has_missed)"


class RunOnItem(NamedTuple):
    """The status and the answer are of the run's worst repeat, and the score is the mean of them all."""

    summary: RunSummary
    status: Status
    score: float | None
    # A label, or an object of numbers as JSON.
    answer: str | None
    failures: Failures


def _times_failed(results: Results, keys: Sequence[int], line: float) -> dict[str, list[bool]]:
    """By item: for each run that has settled it, whether any repeat failed."""
    sql = f"SELECT key, item, status, score, has_missed FROM store.answers WHERE {_IS_SETTLED}"
    plays = items.with_marks(results, sql, keys)
    by_run = plays.assign(failed=items.fails(results, plays, line)).groupby(["item", "key"])["failed"].any()
    by_item: dict[str, list[bool]] = {}
    for item, failed in zip(by_run.index.get_level_values("item"), by_run.tolist(), strict=True):
        by_item.setdefault(item, []).append(failed)
    return by_item


def passed_by(results: Results, rows: list[RunSummary], line: float) -> set[str]:
    by_item = _times_failed(results, [row.key for row in rows], line)
    return {item for item, failed in by_item.items() if failed.count(False) == len(rows)}


@kept_with_results()
def doubtful(results: Results, line: float = FAIL_LINE) -> dict[str, str]:
    """Items that most strong runs fail, with a sentence for each. Strong is top ten, and above the baselines."""
    frame = leaderboard.board(results)
    strong = frame["key"][frame["ranked"] & frame["key"].notna() & (frame["note"] == "")][:STRONG_RUNS]
    if len(strong) < 3 or results.benchmark.task.judging or not results.benchmark.task.scores_the_model:
        return {}
    counts = {item: sum(failed) for item, failed in _times_failed(results, strong.tolist(), line).items()}
    return {
        item: f"{count} of the {len(strong)} strongest models fail this item, so its reference may be at fault."
        for item, count in counts.items()
        if count > len(strong) / 2
    }


def everyone(results: Results, item: Item, line: float = FAIL_LINE) -> list[RunOnItem]:
    """Every run's result on one item, in the board's order."""
    sql = f"""SELECT key, status, score, answer, has_missed FROM store.answers
        WHERE item = $item AND content IN ('', $content) AND {_IS_SETTLED} ORDER BY repeat"""
    plays = items.with_marks(results, sql, None, item=item.id, content=item.full_hash[:12])
    failures_by_key = items.failures_by("key", results, plays, line)
    plays_by_key: dict[int, list[dict[str, Any]]] = {}
    for play in frames.cells(plays):
        plays_by_key.setdefault(play["key"], []).append(play)
    runs = []
    for run in leaderboard.summaries(results):
        if run.key in plays_by_key:
            own = plays_by_key[run.key]
            worst_play = min(own, key=lambda play: math.inf if play["mark"] is None else play["mark"])
            score = summary.mean_of_repeats(play["score"] for play in own)
            runs.append(RunOnItem(run, worst_play["status"], score, worst_play["answer"], failures_by_key[run.key]))
    return runs


def middle_half(item: RatingItem, answers: Sequence[RunOnItem]) -> dict[str, tuple[float, float]]:
    """For each emotion, the quartiles of these runs' ratings. Empty if there are too few to have a middle."""
    ratings = [json.loads(row.answer) for row in answers if row.answer]
    if len(ratings) < 4:
        return {}
    lows, highs = np.quantile([[rated[word] for word in item.ratings] for rated in ratings], [0.25, 0.75], axis=0)
    return dict(zip(item.ratings, zip(lows.tolist(), highs.tolist(), strict=True), strict=True))
