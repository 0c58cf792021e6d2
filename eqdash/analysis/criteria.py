"""How does each run do on each criterion, and how often does it miss one?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import NamedTuple

import pandas as pd

from eqdash.analysis import items, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.scoring import summary
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["model", "run", "criterion", "must", "n", "score", "ci_low", "ci_high", "missed"]


class CriterionScore(NamedTuple):
    """One run on one criterion of one item, out of 10."""

    item: str
    question: str
    criterion: str
    must: bool
    fault: bool
    style: bool
    score: float
    missed: bool

    @property
    def merit(self) -> float:
        """The score, turned round for a fault so that more is better."""
        return 10 - self.score if self.fault else self.score


@dataclass(frozen=True)
class OnCriterion:
    """One run on one criterion. The score is out of 100; for a fault, it is how far the replies show it."""

    model: str
    run: str | None
    label: str
    short: str
    criterion: str
    must: bool
    fault: bool
    # It only describes a style, so no score on it is a miss.
    style: bool
    n: int
    score: float
    ci_low: float | None
    ci_high: float | None
    missed: int


def of(results: Results, rows: Sequence[RunSummary]) -> list[OnCriterion]:
    """For each run, its must-pass criteria and then the others, the most often missed first."""
    if not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge, so it has no criteria.")
    return [summary for row in rows if row.has_replies for summary in _of_run(results, row)]


def scores_of(results: Results, row: RunSummary) -> Iterator[CriterionScore]:
    """A run's score on each criterion of each item that has been scored."""
    judging = results.benchmark.task.judging
    assert judging
    for line in items.lines(results, row.key).values():
        if line.score is None:
            continue
        item, missed_must = line.asked, line.missed
        question = results.benchmark.question_of(item)
        for text in judging.criteria(item):
            must = text in judging.must(item)
            fault = text in judging.faults(item)
            style = text in judging.styles(item)
            if isinstance(line.answer, dict):
                score = line.answer[text]
            elif style:
                continue
            else:
                # An empty or filtered reply gets the worst score there is, and says nothing of style.
                score = 10.0 if fault else 0.0
            missed = text in missed_must if must else judging.misses(item, text, score)
            yield CriterionScore(item.id, question, text, must, fault, style, score, missed)


@kept_with_results(most=64)
def _of_run(results: Results, row: RunSummary) -> list[OnCriterion]:
    by_criterion = defaultdict(list)
    for score in scores_of(results, row):
        by_criterion[score.criterion, score.must, score.fault, score.style].append(score)
    summaries = [
        OnCriterion(
            *(row.model, row.run, row.label, row.short, *criterion, len(scores)),
            *summary.estimate(results.benchmark.task, [one.score for one in scores], [one.question for one in scores]),
            sum(one.missed for one in scores),
        )
        for criterion, scores in by_criterion.items()
    ]
    return sorted(
        summaries,
        key=lambda summary: (not summary.must, summary.style, -summary.missed, summary.score, summary.criterion),
    )


def table(summaries: Sequence[OnCriterion]) -> pd.DataFrame:
    frame = pd.DataFrame(map(asdict, summaries), columns=COLUMNS)
    return frame.astype({"ci_low": float, "ci_high": float})


def commonest(summaries: Sequence[OnCriterion], most: int) -> list[str]:
    """The criteria for a chart's rows: must-pass ones first, and then those on the most items."""
    weight: dict[str, tuple[bool, bool, int, int]] = {}
    for scored in summaries:
        must, _, n, missed = weight.get(scored.criterion, (False, False, 0, 0))
        weight[scored.criterion] = must or scored.must, not scored.style, max(n, scored.n), missed + scored.missed
    return sorted(weight, key=weight.__getitem__, reverse=True)[:most]


def headline(results: Results, rows: Sequence[RunSummary], summaries: Sequence[OnCriterion]) -> str:
    missed, judged = Counter[str](), Counter[str]()
    for scored in summaries:
        missed[scored.criterion] += scored.missed
        judged[scored.criterion] += scored.n
    (text, times), *rest = missed.most_common()
    ties = sum(count == times for _, count in rest)
    also = f", and as often on {words.count(ties, 'other')}" if ties else ""
    most = f"The most misses are on “{words.clipped(text.rstrip('.'), 90)}”: {times:,} of {judged[text]:,}{also}."
    return words.on_these_items(results.tag_filter) + misses.before(rows, most if times else "No criterion was missed.")
