"""A run's answers summed up: its score, how sure that is, and whether it can be ranked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import fmean
from typing import NamedTuple

from eqdash import tasks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import lookups
from eqdash.core.records import Answer, Item, Status
from eqdash.scoring import agreement, judgemark, stats
from eqdash.scoring.stats import Estimate
from eqdash.tasks import feelings, ratings
from eqdash.tasks.base import RANKED_SHARE, Task

# An item with several repeats has the first of these that any of them has.
STATUS_PRECEDENCE: tuple[Status, ...] = (
    *("scored", "unreadable", "truncated", "refused"),
    *("not applicable", "unjudged", "error"),
)


class Counts(NamedTuple):
    """Of items, or of plays."""

    statuses: Counter[str]
    judge_refused: int


class UnrankedReason(StrEnum):
    """Why a run is not ranked. Decisions go by this, and people read the caveat."""

    NONE = ""
    PARTIAL = "partial"
    OUTDATED = "outdated"
    UNREADABLE = "unreadable"
    NOT_JUDGED = "not judged"
    JUDGE_REFUSED = "judge refused"
    NOTHING_APPLIES = "nothing applies"
    OTHER_JUDGE = "other judge"
    OTHER_PERSON = "other person"
    WHOLE_CONVERSATIONS = "whole conversations"


@dataclass(frozen=True)
class Part:
    score: Estimate | None
    answered: int
    total: int


@dataclass(frozen=True)
class Summary:
    overall: Part
    dimensions: dict[str, Part]
    # Of its items, and of all their repeats.
    statuses: Counter[str]
    play_statuses: Counter[str]
    complete: bool
    unranked_reason: UnrankedReason
    caveat: str
    # Replies that ended at the token cap and were judged all the same. Their status is "scored".
    judged_cut_off: int
    # Warnings about a score that stands.
    warnings: list[str]
    # How well the candidate read simulated people's feelings.
    feelings_read: Part
    judge: judgemark.Figures | None = None


def estimate(task: Task, scores: Sequence[float], questions: Sequence[str] | None = None) -> Estimate:
    interval = stats.accuracy if task.right_or_wrong else stats.mean
    return interval(scores, questions).within(task.lowest, task.highest).scaled(task.scale)


def _estimate_of(benchmark: Benchmark, answers: Sequence[Answer]) -> Estimate:
    counted = [answer for answer in answers if answer.score is not None]
    questions = [benchmark.question_of(answer.item) for answer in counted]
    return estimate(tasks.task_for(counted[0].item), [answer.score or 0 for answer in counted], questions)


def _part(benchmark: Benchmark, answers: Sequence[Answer], total: int) -> Part:
    answered = sum(answer.status == "scored" for answer in answers)
    return Part(_estimate_of(benchmark, answers) if answered else None, answered, total)


def mean_of_repeats(scores: Iterable[float | None]) -> float | None:
    """An item's score. Ties must stay ties, so repeats that agree keep their very score, and any other is rounded."""
    given = [score for score in scores if score is not None]
    if len(set(given)) > 1:
        return round(fmean(given), 12)
    return given[0] if given else None


def _by_item(plays: Sequence[Answer]) -> Sequence[Answer]:
    """One answer for each item, so that repeats never pass for more questions."""
    if all(play.repeat == 1 for play in plays):
        return plays
    return [
        min(repeats, key=lambda play: STATUS_PRECEDENCE.index(play.status))._replace(
            score=mean_of_repeats(play.score for play in repeats)
        )
        for repeats in _grouped_by_item(plays)
    ]


def _grouped_by_item(plays: Iterable[Answer]) -> list[list[Answer]]:
    by_id: dict[str, list[Answer]] = defaultdict(list)
    for play in plays:
        by_id[play.item.id].append(play)
    return list(by_id.values())


def _counts(task: Task, answers: Sequence[Answer]) -> Counts:
    refused = sum(task.judge_refused(answer.status, answer.score) for answer in answers)
    return Counts(Counter(answer.status for answer in answers), refused)


def summarise(benchmark: Benchmark, model: lookups.Model, plays: Sequence[Answer], items: Sequence[Item]) -> Summary:
    task = tasks.task_for(items[0])
    answers = _by_item(plays)
    grouped: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        grouped[answer.item.dimension].append(answer)
    totals = Counter(item.dimension for item in items if item.dimension)
    dimensions = {name: _part(benchmark, grouped[name], total) for name, total in totals.items()}
    overall, judge = _part(benchmark, answers, len(items)), None
    if task.kappa_on:
        overall = Part(_mean_kappa(task, plays), overall.answered, overall.total)
    elif not task.scores_the_model:
        stories = {name: [10 * a.score for a in grouped[name] if a.score is not None] for name in totals}
        judge = judgemark.from_stories(model, stories)
        score = None if judge.judgemark is None else Estimate(judge.judgemark)
        overall = Part(score, overall.answered, overall.total)
    elif benchmark.equal_dimensions and overall.score:
        # A dimension with no readable reply has no score of its own, and still counts against the whole.
        counted = [group for group in grouped.values() if any(answer.score is not None for answer in group)]
        parts = [_estimate_of(benchmark, group) for group in counted]
        overall = Part(stats.equal_mean(parts), overall.answered, overall.total)
    of_items, of_plays = _counts(task, answers), _counts(task, plays)
    return Summary(
        overall,
        dimensions,
        of_items.statuses,
        of_plays.statuses,
        done(of_items.statuses) == len(items),
        *why_unranked(task, overall, of_items, of_plays),
        judged_cut_off=sum(play.judged_cut_off for play in plays),
        warnings=warnings(task, _highest_numbers(plays), of_plays.judge_refused),
        feelings_read=_feelings_read(benchmark, plays),
        judge=judge,
    )


def _mean_kappa(task: Task, answers: Sequence[Answer]) -> Estimate | None:
    given, expected, item_numbers = [], [], []
    numbers_by_id: dict[str, int] = {}
    for answer in answers:
        reading, reference = task.reading_for_kappa(answer.status, answer.reading), task.expected(answer.item)
        if reading is not None and isinstance(reference, dict):
            given.append([reading[name] for name in task.kappa_on])
            expected.append([reference[name] for name in task.kappa_on])
            item_numbers.append(numbers_by_id.setdefault(answer.item.id, len(numbers_by_id)))
    kappa = agreement.mean_kappa(given, expected, item_numbers)
    return kappa and kappa.scaled(100)


def _feelings_read(benchmark: Benchmark, answers: Sequence[Answer]) -> Part:
    people = _grouped_by_item(answer for answer in answers if answer.felt)
    means = [(mean_of_repeats(map(feelings.score, repeats)), repeats[0].item) for repeats in people]
    read = [(score, item) for score, item in means if score is not None]
    scores = [score for score, _ in read]
    questions = [benchmark.question_of(item) for _, item in read]
    return Part(estimate(ratings.TASK, scores, questions) if read else None, len(read), len(people))


def done(statuses: Counter[str]) -> int:
    """How many items are settled, whatever came of them."""
    return statuses.total() - statuses["error"] - statuses["unjudged"]


def why_unranked(task: Task, overall: Part, of_items: Counts, of_plays: Counts) -> tuple[UnrankedReason, str]:
    """What keeps a run from being ranked, and the same in words."""
    reason, caveat = _why_unranked(task, overall, *of_items)
    if reason or of_plays == of_items:
        return reason, caveat
    # One readable reply in ten gives an item a score, and must not pass for ten.
    replies = Part(overall.score, of_plays.statuses["scored"], done(of_plays.statuses))
    return _why_unranked(task, replies, *of_plays)


def _why_unranked(task: Task, overall: Part, statuses: Counter[str], judge_refused: int) -> tuple[UnrankedReason, str]:
    settled, total = done(statuses), overall.total
    if settled < total == settled + statuses["unjudged"]:
        return UnrankedReason.NOT_JUDGED, "not judged yet" + (
            f" on {total - settled:,} of {total:,} items" if overall.answered else ""
        )
    if statuses["unjudged"] and not overall.answered and not statuses["error"]:
        return (
            UnrankedReason.PARTIAL,
            f"partial: {settled + statuses['unjudged']:,} of {total:,} items, and not judged yet",
        )
    if settled < total:
        return UnrankedReason.PARTIAL, f"partial: {settled:,} of {total:,} items"
    # An item to which no criterion applies is settled, and has nothing to be scored on.
    total -= statuses["not applicable"]
    if not total and statuses["not applicable"]:
        return UnrankedReason.NOTHING_APPLIES, "no criterion was found to apply to any item"
    if total - judge_refused < RANKED_SHARE * total:
        return UnrankedReason.JUDGE_REFUSED, f"the judge refused {judge_refused:,} of {total:,} replies"
    if not overall.answered:
        return (
            UnrankedReason.UNREADABLE,
            "every reply was empty, filtered or a faulty tool call" if task.judging else "no reply could be read",
        )
    if overall.score is None and not task.kappa_on:
        return UnrankedReason.UNREADABLE, f"a writer has no more than {judgemark.FEW_STORIES} readable verdicts"
    if overall.answered < task.least_readable * total:
        return UnrankedReason.UNREADABLE, f"only {overall.answered:,} of {total:,} replies could be read"
    return UnrankedReason.NONE, ""


def _highest_numbers(answers: Sequence[Answer]) -> list[float]:
    """One for each judge, as a panel's mean would hide one that uses another scale, or else one for the run."""
    numbers: dict[object, list[float]] = defaultdict(list)
    for answer in answers:
        for judgment in answer.judgments:
            if judgment.score is not None:
                numbers[judgment.rater].append(judgment.score)
        if not answer.judgments and isinstance(answer.reading, dict):
            numbers[None] += answer.reading.values()
    return [max(given) for given in numbers.values() if given]


def warnings(task: Task, highest_numbers: Iterable[float], judge_refused: int) -> list[str]:
    """Warnings about a score that is still ranked."""
    sentences = []
    if judge_refused:
        replies = "1 reply, which is" if judge_refused == 1 else f"{judge_refused:,} replies, which are"
        sentences.append(f"The judge or its content filter refused to judge {replies} left out of the score.")
    scale_warnings = dict.fromkeys(map(task.scale_warning, highest_numbers))
    return [*sentences, *filter(None, scale_warnings)]
