"""How does each run do on each criterion, and how often does it miss one?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import pandas as pd

from eqdash import tasks
from eqdash.analysis import items, misses, words
from eqdash.analysis.items import Line
from eqdash.analysis.run_summary import RunSummary
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.scoring import summary
from eqdash.scoring.miss_rates import MissRate
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["model", "run", "criterion", "must", "n", "score", "ci_low", "ci_high", "missed", "not_applicable"]
COLUMNS_OF_REPEATS = ["plays", "missed_plays", "miss_rate_high"]


class CriterionScore(NamedTuple):
    """One run on one criterion of one item, out of 10. With repeats, the score is their mean."""

    item: str
    question: str
    criterion: str
    must: bool
    fault: bool
    style: bool
    score: float
    # The repeats in which it applied, and those of them in which it was missed.
    plays: int
    missed_plays: int

    @property
    def missed(self) -> bool:
        return self.missed_plays > 0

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
    # None if it applied to no item.
    score: float | None
    ci_low: float | None
    ci_high: float | None
    missed: int
    # On how many more items it was found not to apply.
    not_applicable: int = 0
    # As `n` and `missed`, counting each repeat. `miss_rate_high` is the most that their rate may be, out of 100.
    plays: int = 0
    missed_plays: int = 0
    miss_rate_high: float | None = None


def of(results: Results, rows: Sequence[RunSummary]) -> list[OnCriterion]:
    """For each run, its must-pass criteria and then the others, the most often missed first."""
    if not results.benchmark.task.judging:
        raise UserError(f"{results.benchmark.title} is scored with no judge, so it has no criteria.")
    return [summary for row in rows if row.has_replies for summary in _of_run(results, row)]


def scores_of(results: Results, row: RunSummary, without_misses: bool = False) -> Iterator[CriterionScore]:
    """A run's score on each criterion that applies, of each item that has been scored.

    `without_misses` leaves out the plays that missed a must-pass criterion.
    """
    for repeats in items.repeats(results, row.key).values():
        by_criterion = defaultdict(list)
        for line in repeats:
            if line.score is not None and not (without_misses and line.missed):
                for score in _scores_in(results, line):
                    by_criterion[score.criterion].append(score)
        for scores in by_criterion.values():
            mean = summary.mean_of_repeats(score.score for score in scores) or 0.0
            yield scores[0]._replace(score=mean, plays=len(scores), missed_plays=sum(score.missed for score in scores))


def paired(
    results: Results, a: RunSummary, b: RunSummary, without_misses: bool = False
) -> dict[str, list[tuple[CriterionScore, CriterionScore]]]:
    """By criterion, both runs' scores on each item where it applied to both. Those on style are left out."""
    of_b = {(score.item, score.criterion): score for score in scores_of(results, b, without_misses)}
    pairs = defaultdict(list)
    for score in scores_of(results, a, without_misses):
        if (score.item, score.criterion) in of_b and not score.style:
            pairs[score.criterion].append((score, of_b[score.item, score.criterion]))
    return pairs


def in_one_play(item: Item, answer: object, missed_must: Sequence[str]) -> Iterator[tuple[str, float, bool]]:
    """Each criterion that applies in a play that has a score: its words, its own score, and whether it was missed."""
    judging = tasks.judging_for(item)
    must, faults, styles = judging.must(item), judging.faults(item), judging.styles(item)
    for text in judging.criteria(item):
        if isinstance(answer, dict) and text in answer:
            score = answer[text]
        elif text in styles or (isinstance(answer, dict) and text not in missed_must):
            continue
        else:
            # An empty or filtered reply gets the worst score there is, and says nothing of style. So does a miss
            # that someone else found, where the run's own judges saw no call for the criterion.
            score = 10.0 if text in faults else 0.0
        yield text, score, text in missed_must if text in must else judging.misses(item, text, score)


def _scores_in(results: Results, line: Line) -> Iterator[CriterionScore]:
    item, judging = line.asked, tasks.judging_for(line.asked)
    question = results.benchmark.question_of(item)
    for text, score, missed in in_one_play(item, line.answer, line.missed):
        kinds = text in judging.must(item), text in judging.faults(item), text in judging.styles(item)
        yield CriterionScore(item.id, question, text, *kinds, score, 1, int(missed))


@kept_with_results(most=64)
def _of_run(results: Results, row: RunSummary) -> list[OnCriterion]:
    by_criterion = defaultdict(list)
    for score in scores_of(results, row):
        by_criterion[score.criterion, score.must, score.fault, score.style].append(score)
    left_out = _not_applicable(results, row)
    summaries = []
    for criterion in dict.fromkeys([*by_criterion, *left_out]):
        scores = by_criterion[criterion]
        estimate: tuple[float | None, float | None, float | None] = (None, None, None)
        if scores:
            questions = [one.question for one in scores]
            estimate = summary.estimate(results.benchmark.task, [one.score for one in scores], questions)
        counts = sum(one.missed for one in scores), left_out[criterion]
        names = row.model, row.run, row.label, row.short
        plays, missed_plays = sum(one.plays for one in scores), sum(one.missed_plays for one in scores)
        rate = MissRate(missed_plays, plays, tries=len(scores) if row.did_not_vary else plays)
        on_items = OnCriterion(*names, *criterion, len(scores), *estimate, *counts)
        high = 100 * rate.at_most if plays else None
        summaries.append(replace(on_items, plays=plays, missed_plays=missed_plays, miss_rate_high=high))
    return sorted(
        summaries, key=lambda one: (not one.must, one.style, -one.missed, not one.n, one.score, one.criterion)
    )


def _not_applicable(results: Results, row: RunSummary) -> Counter[tuple[str, bool, bool, bool]]:
    """On how many items each criterion was found not to apply. It goes by its words, `must`, `fault` and `style`."""
    judging = results.benchmark.task.judging
    assert judging
    counts: Counter[tuple[str, bool, bool, bool]] = Counter()
    for repeats in items.repeats(results, row.key).values():
        item, of_each_play = repeats[0].asked, [line.conditions_held() for line in repeats]
        for text in dict.fromkeys(text for held in of_each_play for text in held):
            if not any(held.get(text) for held in of_each_play):
                counts[text, text in judging.must(item), text in judging.faults(item), False] += 1
    return counts


def table(summaries: Sequence[OnCriterion]) -> pd.DataFrame:
    has_repeats = any(scored.plays > scored.n for scored in summaries)
    frame = pd.DataFrame(map(asdict, summaries), columns=[*COLUMNS, *COLUMNS_OF_REPEATS] if has_repeats else COLUMNS)
    return frame.astype({"score": float, "ci_low": float, "ci_high": float})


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
