"""May a candidate replace a baseline? A non-inferiority test, for CI."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from eqdash.analysis import compare, leaderboard, words
from eqdash.analysis.frames import Row
from eqdash.store.database import Results

# A pass is not trusted when the candidate skipped more than this share of the items.
SKIPPED_SHARE = 0.05
Result = Literal["pass", "fail", "inconclusive"]


@dataclass(frozen=True)
class Decision:
    result: Result
    sentence: str
    # `item, baseline, candidate`, worst first. An item that the candidate could not answer has no score.
    worse: pd.DataFrame
    pair: compare.Pair


def sides(results: Results, model: str, baseline: str) -> tuple[Row, Row]:
    """The candidate and the baseline. A model's newest run is the candidate even when it is partial.

    Elsewhere a name means the newest complete run, which here would let an old run pass for a failing new one.
    """
    candidate, held_to = (leaderboard.resolve(results, name) for name in (model, baseline))
    if not leaderboard.names_a_run(candidate, model):
        kept_out = held_to if leaderboard.names_a_run(held_to, baseline) else None
        same = [row for row in leaderboard.rows(results) if row["key"] and row["model_id"] == candidate["model_id"]]
        same = [row for row in same if row is not kept_out]
        pinned = [row for row in same if model.startswith(f"{row['endpoint']}:")]
        candidate = max(pinned or same, key=lambda row: row["created"], default=candidate)
    return candidate, held_to


def decide(results: Results, candidate: Row, baseline: Row, tolerance: float) -> Decision:
    pair = compare.measured(results, candidate, baseline)
    worse = results.store.query(
        """SELECT item, b.score AS baseline, a.score AS candidate, a.status
        FROM answers AS a JOIN answers AS b USING (item, content)
        WHERE a.key = $a AND b.key = $b AND a.status != 'error' AND b.score NOT NULL
            AND (a.score IS NULL OR a.score < b.score - 1e-9)
        ORDER BY a.score - b.score NULLS FIRST, a.rowid""",
        a=candidate["key"] or -1,
        b=baseline["key"] or -1,
    )
    result, why = _why(results, pair, tolerance, skipped=int(worse["candidate"].isna().sum()))
    return Decision(result, f"{result.capitalize()}: {why}.", worse, pair)


def _why(results: Results, pair: compare.Pair, tolerance: float, skipped: int) -> tuple[Result, str]:
    candidate, baseline, gap = pair.a, pair.b, pair.gap
    name, other = candidate["label"], baseline["label"]
    if candidate["key"] and (not candidate["complete"] or candidate["outdated"]):
        return "inconclusive", f"the run of {name} does not cover the benchmark ({candidate['caveat']})"
    if candidate["caveat"] and "judge" not in candidate["caveat"] and candidate is not baseline:
        return "fail", f"{name} is not ranked ({candidate['caveat']})"
    if baseline["caveat"] and "judge" not in baseline["caveat"]:
        return "inconclusive", f"the baseline {other} is not ranked ({baseline['caveat']})"
    if pair.obstacle or gap is None:
        return ("inconclusive", f"{name} can't be tested against {other}, as {pair.obstacle or 'neither has items'}")
    allowed = f"the tolerance of {tolerance:g}"
    if gap.low is None or gap.high is None:
        if abs(gap.difference) > 1e-9:
            return ("inconclusive", f"{name} differs by {gap.difference:+.2f} on every item, so there is no interval")
        said = f"{name} scores the same as {other} on every one of {words.count(pair.items or 0, 'item')}"
    else:
        said = f"{name} is {gap.difference:+.2f} points from {other} (95% interval {gap.low:+.2f} to {gap.high:+.2f})"
        if gap.high < -tolerance:
            return "fail", f"{said}, so it is worse by more than {allowed}"
        if gap.low < -tolerance:
            return "inconclusive", f"{said}, so it may or may not be worse by more than {allowed}"
        said += f", so any loss is within {allowed}"
    if skipped > SKIPPED_SHARE * candidate["total"]:
        return (
            "inconclusive",
            f"{said} on the items that both answered, but only the baseline answered {skipped} others",
        )
    return "pass", said
