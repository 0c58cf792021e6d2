"""A run's answers summed up: its score, how sure that is, and whether it can be ranked."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from eqdash.benchmarks.base import Benchmark
from eqdash.core import lookups
from eqdash.core.records import Answer, Item, Kind
from eqdash.scoring import doubts, judgemark, stats
from eqdash.scoring.stats import Estimate
from eqdash.tasks import TASKS, ratings


class Flaw(StrEnum):
    """Why a run is not ranked. Decisions go by this, and people read the caveat."""

    NONE = ""
    PARTIAL = "partial"
    OUTDATED = "outdated"
    UNREADABLE = "unreadable"
    UNJUDGED = "unjudged"
    OTHER_JUDGE = "other judge"


@dataclass(frozen=True)
class Part:
    score: Estimate | None
    answered: int
    total: int


@dataclass(frozen=True)
class Summary:
    overall: Part
    dimensions: dict[str, Part]
    statuses: Counter[str]
    complete: bool
    flaw: Flaw
    caveat: str
    # Replies that ended at the token cap and were judged all the same. Their status is "scored".
    judged_cut_off: int
    # Warnings about a score that stands.
    doubts: list[str]
    judge: judgemark.Figures | None = None


def estimate(kind: Kind, scores: Sequence[float], questions: Sequence[str] | None = None) -> Estimate:
    interval, task = stats.accuracy if kind == "choice" else stats.mean, TASKS[kind]
    return interval(scores, questions).within(task.LOWEST, task.HIGHEST).scaled(task.SCALE)


def _estimate_of(benchmark: Benchmark, answers: Sequence[Answer]) -> Estimate:
    counted = [answer for answer in answers if answer.score is not None]
    questions = [benchmark.question_of(answer.item) for answer in counted]
    return estimate(counted[0].item.kind, [answer.score or 0 for answer in counted], questions)


def _part(benchmark: Benchmark, answers: Sequence[Answer], total: int) -> Part:
    answered = sum(answer.status == "scored" for answer in answers)
    return Part(_estimate_of(benchmark, answers) if answered else None, answered, total)


def summarise(benchmark: Benchmark, model: lookups.Model, answers: Sequence[Answer], items: Sequence[Item]) -> Summary:
    kind = items[0].kind
    grouped: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        grouped[answer.item.dimension].append(answer)
    totals = Counter(item.dimension for item in items if item.dimension)
    dimensions = {name: _part(benchmark, grouped[name], total) for name, total in totals.items()}
    overall, judge = _part(benchmark, answers, len(items)), None
    if kind == "judging":
        stories = {name: [10 * a.score for a in grouped[name] if a.score is not None] for name in totals}
        judge = judgemark.from_stories(model, stories)
        score = None if judge.judgemark is None else Estimate(judge.judgemark)
        overall = Part(score, overall.answered, overall.total)
    elif benchmark.equal_dimensions and overall.score:
        # A dimension with no readable reply has no score of its own, and still counts against the whole.
        counted = [group for group in grouped.values() if any(answer.score is not None for answer in group)]
        parts = [_estimate_of(benchmark, group) for group in counted]
        overall = Part(stats.equal_mean(parts), overall.answered, overall.total)
    statuses: Counter[str] = Counter(answer.status for answer in answers)
    done = len(answers) - statuses["error"]
    unjudged = sum(answer.status == "refused" and answer.score is None for answer in answers) if kind == "rubric" else 0
    return Summary(
        overall,
        dimensions,
        statuses,
        done == len(items),
        *flaw_of(kind, overall, done, unjudged),
        judged_cut_off=sum(answer.judged_cut_off for answer in answers),
        doubts=doubts.about(kind, answers, unjudged),
        judge=judge,
    )


def flaw_of(kind: Kind, overall: Part, done: int, unjudged: int = 0) -> tuple[Flaw, str]:
    """What keeps a run from being ranked, and the same in words."""
    if done < overall.total:
        return Flaw.PARTIAL, f"partial: {done:,} of {overall.total:,} items"
    if overall.total - unjudged < ratings.RANKED_SHARE * overall.total:
        return Flaw.UNJUDGED, f"the judge refused {unjudged:,} of {overall.total:,} replies"
    if not overall.answered:
        return Flaw.UNREADABLE, "no reply could be read"
    if overall.score is None:
        return Flaw.UNREADABLE, f"a writer has no more than {judgemark.FEW_STORIES} readable verdicts"
    if kind == "ratings" and overall.answered < ratings.RANKED_SHARE * overall.total:
        return Flaw.UNREADABLE, f"only {overall.answered:,} of {overall.total:,} replies could be read"
    return Flaw.NONE, ""
