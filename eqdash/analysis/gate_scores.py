"""The scores that the gate holds to its tolerance, where it needs them repeat by repeat."""

import math
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean, variance
from typing import NamedTuple

import pandas as pd

from eqdash import tasks
from eqdash.analysis import compare, items
from eqdash.analysis.items import Line
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import limits
from eqdash.core.records import Item
from eqdash.scoring import stats, summary
from eqdash.store.results import Results


def _apart_from_must_pass(line: Line) -> float | None:
    """None for a play that missed, which the rate has counted, and for one that has no other criterion."""
    must_pass = tasks.must_pass_criteria(line.asked)
    if not must_pass:
        return line.score
    if line.missed or line.score is None or not isinstance(line.answer, dict):
        return None
    others = {criterion: score for criterion, score in line.answer.items() if criterion not in must_pass}
    return max(0.0, tasks.judging_for(line.asked).points(line.asked, others)) if others else None


def _by_item(results: Results, row: RunSummary, without_must_pass: bool) -> dict[str, tuple[Item, list[float]]]:
    by_item = {}
    for item_id, repeats in items.repeats(results, row.key).items():
        scores = [_apart_from_must_pass(line) if without_must_pass else line.score for line in repeats]
        if any(score is not None for score in scores):
            by_item[item_id] = repeats[0].asked, [score for score in scores if score is not None]
    return by_item


def _shared(
    results: Results, pair: compare.Pair, without_must_pass: bool
) -> Iterator[tuple[Item, list[float], list[float]]]:
    """Each item that both runs have a score on, with the scores of their repeats."""
    of_baseline = _by_item(results, pair.b, without_must_pass)
    for item_id, (item, scores) in _by_item(results, pair.a, without_must_pass).items():
        if item_id in of_baseline:
            yield item, scores, of_baseline[item_id][1]


def without_must_pass(results: Results, pair: compare.Pair) -> compare.Pair | None:
    """The pair on its other criteria, so that no miss counts twice. None if there are no others."""
    rows = []
    for item, own, other in _shared(results, pair, without_must_pass=True):
        difference = (summary.mean_of_repeats(own) or 0) - (summary.mean_of_repeats(other) or 0)
        rows.append((results.benchmark.question_of(item), item.dimension, difference * results.benchmark.task.scale))
    if not rows:
        return None
    gap = compare.gap_on(results, pd.DataFrame(rows, columns=["question", "dimension", "difference"]))
    return replace(pair, difference=gap.difference, items=len(rows), gap=gap)


def repeats_to_tell(results: Results, pair: compare.Pair, tolerance: float, without_must_pass: bool) -> int | None:
    """How many repeats of both runs would part their gap from the tolerance, if it stays as it is.

    Repeats shrink only the part of the doubt that lies within items. None if the rest is too much already.
    """
    gap = pair.gap
    if not (gap and gap.low is not None and gap.high is not None and pair.a.has_replies and pair.b.has_replies):
        return None
    shared = [(own, other) for _, own, other in _shared(results, pair, without_must_pass)]
    repeated = [scores for both in shared for scores in both if len(scores) > 1]
    if not repeated:
        return None
    in_one_play = fmean(map(variance, repeated)) * results.benchmark.task.scale**2
    within_items = in_one_play * fmean(1 / len(own) + 1 / len(other) for own, other in shared)
    # This turns half of an interval's width into the variance of one question's gap.
    factor = gap.questions / stats.t_critical(gap.questions - 1) ** 2
    between_items = max(0.0, factor * ((gap.high - gap.low) / 2) ** 2 - within_items)
    room = factor * (gap.difference + tolerance) ** 2 - between_items
    if room <= 0 or not in_one_play:
        return None
    needed = max(math.ceil(2 * in_one_play / room), min(pair.a.most_repeats, pair.b.most_repeats) + 1)
    return needed if needed <= limits.REPEATS else None


class SkippedRepeats(NamedTuple):
    """The candidate's repeats that have no score, on items whose other repeats stand in for them."""

    unscored: int = 0
    share_beyond_the_baselines: float = 0.0
    # Those that the judge refused, and what their items' scores would lose in all if those scored nothing.
    refused: int = 0
    at_stake: float = 0.0


def skipped_repeats(results: Results, pair: compare.Pair) -> SkippedRepeats:
    if not pair.a.has_repeats:
        return SkippedRepeats()
    own = _skipped_by(results, pair.a)
    of_baseline = _skipped_by(results, pair.b) if pair.b.has_repeats else SkippedRepeats()
    beyond = own.unscored / pair.a.plays - of_baseline.unscored / max(pair.b.plays, 1)
    return own._replace(share_beyond_the_baselines=beyond)


def _skipped_by(results: Results, row: RunSummary) -> SkippedRepeats:
    task = results.benchmark.task
    count, refused, at_stake = 0, 0, 0.0
    for repeats in items.repeats(results, row.key).values():
        scores = [line.score for line in repeats if line.score is not None]
        if scores:
            count += sum(
                line.score is None and line.status in ("unreadable", "refused", "truncated") for line in repeats
            )
            refused_here = sum(task.judge_refused(line.status, line.score) for line in repeats)
            refused += refused_here
            at_stake += fmean(scores) * refused_here / (len(scores) + refused_here)
    return SkippedRepeats(count, refused=refused, at_stake=at_stake)
