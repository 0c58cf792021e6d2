"""Every rater's scores on the transcripts that people have rated: a published study's, or the team's own."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from statistics import fmean, median

import pandas as pd

from eqdash import tasks
from eqdash.analysis import items, leaderboard, panels, run_logs
from eqdash.analysis.standings import Standing
from eqdash.benchmarks import experts
from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import UserError
from eqdash.core.paths import DATA
from eqdash.core.records import HUMAN, PEOPLE, Item, Judge
from eqdash.logs.answers import matched
from eqdash.logs.people import Rated
from eqdash.store.database import Results

# The mean of a transcript's criteria, as one more criterion.
ALL = "all"
_COLUMNS = ["item", "model", "rater", "criterion", "score"]
Row = tuple[str, str, str, str, float]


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

    def both(self, criterion: str, rater: str, against: str = PEOPLE.model) -> pd.DataFrame:
        """`item, model, rater, against`, for the transcripts that both have scored."""
        wide = self.by_criterion[criterion].reindex(columns=[rater, against]).dropna()
        return wide.set_axis(["rater", "against"], axis=1).reset_index()


def can_have(benchmark: Benchmark) -> bool:
    return benchmark.name in experts.RATINGS or benchmark.task.judging is not None


@lru_cache(maxsize=8)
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
    runs = [row for row in leaderboard.standings(results) if row.has_replies and row.answered]
    taken = {*study.judges, *study.people, PEOPLE.model}
    names = {row: row.run or "" if row.label in taken else row.label for row in runs}
    measured = [
        (line.item, "", name, criterion, score)
        for row, name in names.items()
        for line in items.lines(results, row.key).values()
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
    wide = wide if "model" in wide else wide.assign(model="")
    criteria = [column for column in wide.columns if column not in _COLUMNS]
    raters = wide["rater"].unique().tolist()
    medians = wide[wide["rater"].isin(study.experts)].groupby(["item", "model"], as_index=False)[criteria].median()
    wide = pd.concat([wide, medians.assign(rater=PEOPLE.model)], ignore_index=True)
    if study.has_a_mean:
        wide[ALL] = wide[criteria].mean(axis=1)
    scores = wide.melt(["item", "model", "rater"], var_name="criterion", value_name="score")
    return Ratings(scores, study.experts, sorted(set(raters) - set(study.experts)), 1, 5)


def by_people(results: Results, row: Standing) -> Iterator[tuple[Item, str, dict[str, dict[str, Rated]]]]:
    """Each item that people have rated a run on, with its transcript's hash and the ratings by rater and criterion."""
    judging = results.benchmark.task.judging
    if not (judging and row.has_replies):
        return
    log = run_logs.of(results, row)
    for item, entry in matched(log, results.counted_items()):
        if entry and (rated := log.people.ratings_of(entry.transcript, judging.criteria(item))):
            yield item, entry.transcript, rated


def on_item(results: Results, row: Standing, item: str) -> dict[str, dict[str, Rated]]:
    return _by_item(results, row).get(item, {})


@lru_cache(maxsize=16)
def _by_item(results: Results, row: Standing) -> dict[str, dict[str, dict[str, Rated]]]:
    return {item.id: rated for item, _, rated in by_people(results, row)}


def _own(results: Results) -> Ratings:
    names, found = panels.labels(results.judges), list[Row]()
    for row in leaderboard.standings(results) if PEOPLE in names else ():
        for item, transcript, rated in by_people(results, row):
            for judge, scores in _on_a_transcript(results, row, item, transcript, rated).items():
                found += [(item.id, row.label, names[judge], *each) for each in _with_their_mean(item, scores).items()]
    people = [name for judge, name in names.items() if judge.is_human and judge != PEOPLE]
    judges = [name for judge, name in names.items() if not judge.is_human]
    return Ratings(pd.DataFrame(found, columns=_COLUMNS), people, judges, 0, 10, _items_with_each_criterion(results))


def _items_with_each_criterion(results: Results) -> Counter[str]:
    judging = results.benchmark.task.judging
    if not (judging and PEOPLE in results.judges):
        return Counter()
    return Counter(criterion for item in results.counted_items() for criterion in (*judging.criteria(item), ALL))


def _on_a_transcript(
    results: Results, row: Standing, item: Item, transcript: str, rated: dict[str, dict[str, Rated]]
) -> dict[Judge, dict[str, float]]:
    """By rater and criterion. Hand-picked transcripts are left out, as they are no fair sample of the rest."""
    found = {
        Judge(HUMAN, rater): drawn
        for rater, own in rated.items()
        if (drawn := {text: each.score or 0 for text, each in own.items() if not each.picked})
    }
    if not found:
        return {}
    judging = tasks.of(item).judging
    assert judging
    criteria = judging.criteria(item)
    given = {text: [own[text] for own in found.values() if text in own] for text in criteria}
    found[PEOPLE] = {text: median(scores) for text, scores in given.items() if scores}
    judged = run_logs.of(results, row).judges
    return found | {judge: log.scores_on(transcript, criteria) for judge, log in judged.items()}


def _with_their_mean(item: Item, scores: dict[str, float]) -> dict[str, float]:
    """A fault is turned round for the mean, so that more is better throughout, and a style is left out."""
    judging = tasks.of(item).judging
    assert judging
    counted = [text for text in judging.criteria(item) if text not in judging.styles(item)]
    if not scores.keys() >= set(counted):
        return scores
    return scores | {
        ALL: fmean(10 - scores[text] if text in judging.faults(item) else scores[text] for text in counted)
    }
