"""Every rater's scores on the transcripts that people have rated: a published study's, or the team's own."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import fmean
from typing import NamedTuple

import pandas as pd

from eqdash import tasks
from eqdash.analysis import items, leaderboard, panels
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import experts
from eqdash.benchmarks.base import Benchmark
from eqdash.core import ratings as counting
from eqdash.core.errors import UserError
from eqdash.core.paths import DATA
from eqdash.core.records import PEOPLE, Item, Judge, Judgment
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks.rubric.item import RubricItem

# The mean of a transcript's criteria, as one more criterion.
ALL = "all"
_COLUMNS = ["item", "model", "rater", "criterion", "score"]
# The tag of an item whose ratings a judge's guidance was written from. The judge can't be checked on those.
TUNED_ON = "judge tuned on"


class Rated(NamedTuple):
    """A row of a team's own `Ratings.scores`."""

    item: str
    model: str
    rater: str
    criterion: str
    # Where it does not apply, the best there is: that is what the rater let the reply off with.
    score: float
    applies: bool
    # None for a criterion that need not pass.
    is_a_miss: bool | None


@dataclass(frozen=True, eq=False)
class Ratings:
    """`scores` has a row for each rater, transcript and criterion. The rater `people` is the people's median."""

    scores: pd.DataFrame
    people: Sequence[str]
    judges: Sequence[str]
    lowest: float
    highest: float
    # How many of the benchmark's items have each criterion, rated or not. A published study's all have every one.
    items_with: Mapping[str, int] = field(default_factory=dict)

    @cached_property
    def by_criterion(self) -> dict[str, pd.DataFrame]:
        """For each criterion, a row for each item and model, and a column for each rater."""
        return {
            str(criterion): rows.pivot(index=["item", "model"], columns="rater", values="score")
            for criterion, rows in self.scores.groupby("criterion", sort=False)
        }

    @cached_property
    def _flags(self) -> pd.DataFrame:
        return self.scores.set_index(["criterion", "rater", "item", "model"]).sort_index()

    def both(self, criterion: str, rater: str, against: str = PEOPLE.model) -> pd.DataFrame:
        """`item, model, rater, against`, for the transcripts that both have scored."""
        wide = self.by_criterion[criterion].reindex(columns=[rater, against]).dropna()
        wide = wide.set_axis(["rater", "against"], axis=1)
        if "applies" in self.scores and len(wide):
            applies = self._of_both("applies", criterion, rater, against).reindex(wide.index)
            wide = wide[applies.any(axis=1)]
        return wide.reset_index()

    def misses(self, criterion: str, rater: str, against: str = PEOPLE.model) -> pd.DataFrame:
        """`rater, against`: whether each found a miss, on the transcripts where the criterion must pass."""
        if "is_a_miss" not in self.scores:
            return pd.DataFrame(columns=["rater", "against"])
        return self._of_both("is_a_miss", criterion, rater, against).dropna().astype(bool)

    def _of_both(self, column: str, criterion: str, rater: str, against: str) -> pd.DataFrame:
        flags = self._flags[column]
        return pd.DataFrame({"rater": flags.loc[criterion].loc[rater], "against": flags.loc[criterion].loc[against]})


def can_have(benchmark: Benchmark) -> bool:
    return benchmark.name in experts.RATINGS or benchmark.task.judging is not None


@kept_with_results()
def of(results: Results) -> Ratings:
    benchmark = results.benchmark
    if not can_have(benchmark):
        raise UserError(
            f"{benchmark.title} is scored with no judge, so there is none to check: "
            f"give a judged pack, {' or '.join(experts.RATINGS)}."
        )
    if benchmark.name not in experts.RATINGS:
        return _own(results)
    study = published(benchmark.name)
    runs = [row for row in leaderboard.summaries(results) if row.has_replies and row.answered]
    taken = {*study.judges, *study.people, PEOPLE.model}
    names = {row: row.run or "" if row.label in taken else row.label for row in runs}
    measured = [
        (line.item, "", name, criterion, score)
        for row, name in names.items()
        for line in items.first_repeats(results, row.key).values()
        if isinstance(line.answer, dict)
        for criterion, score in line.answer.items()
    ]
    if not measured:
        return study
    scores = pd.concat([study.scores, pd.DataFrame(measured, columns=_COLUMNS)], ignore_index=True)
    return Ratings(scores, study.people, [*study.judges, *names.values()], study.lowest, study.highest)


@cache
def published(name: str) -> Ratings:
    study = experts.RATINGS[name]
    wide = pd.read_csv(DATA / "ratings" / study.file, dtype={"item": str})
    if "model" not in wide:
        wide = wide.assign(model="")
    criteria = [column for column in wide.columns if column not in _COLUMNS]
    raters = wide["rater"].unique().tolist()
    medians = wide[wide["rater"].isin(study.experts)].groupby(["item", "model"], as_index=False)[criteria].median()
    wide = pd.concat([wide, medians.assign(rater=PEOPLE.model)], ignore_index=True)
    if study.has_a_mean:
        wide[ALL] = wide[criteria].mean(axis=1)
    scores = wide.melt(["item", "model", "rater"], var_name="criterion", value_name="score")
    return Ratings(scores, study.experts, sorted(set(raters) - set(study.experts)), 1, 5)


@kept_with_results()
def judgments_of(results: Results, row: RunSummary, repeat: int = 1) -> dict[str, list[Judgment]]:
    """Every rater's judgments on the pack as it is now, by item. People's random sample is of first repeats."""
    if not (results.benchmark.task.judging and row.has_replies):
        return {}
    stored = records.judgments(results, records.todays_key(results, row.key), repeat=repeat)
    return {item: [judgment for judgment, _ in judgments] for item, judgments in stored.items()}


def by_people(results: Results, row: RunSummary, item: str, repeat: int = 1) -> list[Judgment]:
    return [judgment for judgment in judgments_of(results, row, repeat).get(item, ()) if judgment.rater.is_human]


def on_item(results: Results, row: RunSummary, item: str, repeat: int = 1) -> dict[str, dict[str, Judgment]]:
    """People's ratings, by name and criterion."""
    return counting.by_rater(by_people(results, row, item, repeat))


def rulings(results: Results, row: RunSummary, item: Item, criterion: str, repeat: int = 1) -> dict[str, bool]:
    """By rater, whether they found a miss, for those whose last word on the criterion was hand-picked."""
    on_the_play = by_people(results, row, item.id, repeat)
    on_the_criterion = [judgment for judgment in on_the_play if judgment.criterion == criterion]
    return {
        judgment.rater.model: tasks.judging_for(item).misses(item, criterion, judgment.score)
        for judgment in counting.newest_of_each_rater(on_the_criterion)
        if judgment.is_hand_picked
    }


def _own(results: Results) -> Ratings:
    labels = panels.labels(results.judges)
    rows: list[Rated] = []
    for row in leaderboard.summaries(results):
        run = results.loaded_run(row.key)
        if run is None or PEOPLE not in run.judges:
            continue
        judgments = judgments_of(results, row)
        for item in results.counted_items():
            fair = [one for one in judgments.get(item.id, ()) if not _was_tuned_on(item, one.criterion)]
            for rater, votes in _votes_on_a_transcript(fair).items():
                rows += [Rated(item.id, row.label, labels[rater], *rest) for rest in _with_their_mean(item, votes)]
    people = [label for judge, label in labels.items() if judge.is_human and judge != PEOPLE]
    judges = [label for judge, label in labels.items() if not judge.is_human]
    return Ratings(
        pd.DataFrame(rows, columns=list(Rated._fields)), people, judges, 0, 10, _items_with_each_criterion(results)
    )


def _items_with_each_criterion(results: Results) -> Counter[str]:
    judging = results.benchmark.task.judging
    if not (judging and PEOPLE in results.judges):
        return Counter()
    return Counter(criterion for item in results.counted_items() for criterion in (*judging.criteria(item), ALL))


def _was_tuned_on(item: Item, criterion: str) -> bool:
    return TUNED_ON in item.tags and isinstance(item, RubricItem) and criterion in item.guidance


def _votes_on_a_transcript(judgments: Sequence[Judgment]) -> dict[Judge, dict[str, list[float | None]]]:
    """Scores by rater and criterion: one each, and all of theirs for `PEOPLE`.

    Hand-picked transcripts are left out, as they are no fair sample.
    """
    sampled = [judgment for judgment in judgments if judgment.rater.is_human and not judgment.is_hand_picked]
    votes: dict[Judge, dict[str, list[float | None]]] = {}
    if not sampled:
        return votes
    for judgment in (*sampled, *(judgment for judgment in judgments if not judgment.rater.is_human)):
        votes.setdefault(judgment.rater, {})[judgment.criterion] = [judgment.score]
    for judgment in sampled:
        votes.setdefault(PEOPLE, {}).setdefault(judgment.criterion, []).append(judgment.score)
    return votes


def as_a_number(item: Item, criterion: str, score: float | None) -> float:
    """To compare raters by. To say that a criterion does not apply is to find nothing wrong."""
    if score is not None:
        return score
    return 0.0 if criterion in tasks.judging_for(item).faults(item) else 10.0


def is_a_miss(item: Item, criterion: str, votes: Sequence[float | None]) -> bool:
    """By most of these scores. A tie is a miss."""
    return 2 * sum(tasks.judging_for(item).misses(item, criterion, score) for score in votes) >= len(votes)


def _with_their_mean(
    item: Item, votes: dict[str, list[float | None]]
) -> Iterator[tuple[str, float, bool, bool | None]]:
    """The last fields of `Rated`. For the mean a fault is turned round, and a style is left out."""
    judging = tasks.judging_for(item)
    scores = {criterion: counting.middle(given) for criterion, given in votes.items()}
    misses = {text: is_a_miss(item, text, votes[text]) for text in judging.must(item) if text in votes}
    for criterion, score in scores.items():
        yield criterion, as_a_number(item, criterion, score), score is not None, misses.get(criterion)
    counted = [text for text in judging.criteria(item) if text not in judging.styles(item)]
    if scores.keys() >= set(counted):
        applying = {text: score for text in counted if (score := scores[text]) is not None}
        merits = [10 - score if text in judging.faults(item) else score for text, score in applying.items()]
        yield ALL, fmean(merits or [10]), bool(merits), any(misses.values()) if misses else None
