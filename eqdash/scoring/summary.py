"""A run's answers summed up: its score, how sure that is, and whether it can be ranked."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from eqdash import lookups
from eqdash.benchmarks.base import Benchmark
from eqdash.records import Answer, Item, Kind
from eqdash.scoring import judgemark, stats
from eqdash.scoring.stats import Estimate
from eqdash.tasks import TASKS, ratings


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
    # Why the run is not ranked; empty when it is.
    caveat: str
    judge: judgemark.Figures | None = None


def estimate(kind: Kind, scores: Sequence[float], questions: Sequence[str] | None = None) -> Estimate:
    interval = stats.accuracy if kind == "choice" else stats.mean
    return interval(scores, questions).scaled(TASKS[kind].SCALE)


def _part(kind: Kind, answers: Sequence[Answer], total: int) -> Part:
    answered = sum(answer.status == "scored" for answer in answers)
    if not answered:
        return Part(None, 0, total)
    scores = [answer.score for answer in answers if answer.score is not None]
    questions = [answer.item.group or answer.item.id for answer in answers if answer.score is not None]
    return Part(estimate(kind, scores, questions), answered, total)


def summarise(benchmark: Benchmark, model: lookups.Model, answers: Sequence[Answer], items: Sequence[Item]) -> Summary:
    kind = items[0].kind
    grouped: dict[str, list[Answer]] = defaultdict(list)
    for answer in answers:
        grouped[answer.item.dimension].append(answer)
    totals = Counter(item.dimension for item in items if item.dimension)
    dimensions = {name: _part(kind, grouped[name], total) for name, total in totals.items()}
    overall, judge = _part(kind, answers, len(items)), None
    if kind == "judging":
        stories = {name: [10 * a.score for a in grouped[name] if a.score is not None] for name in totals}
        judge = judgemark.from_stories(model, stories)
        score = None if judge.judgemark is None else Estimate(judge.judgemark)
        overall = Part(score, overall.answered, overall.total)
    elif benchmark.equal_dimensions and overall.score:
        # A dimension with no readable reply has no score of its own, and still counts against the whole.
        counted = [[a for a in group if a.score is not None] for group in grouped.values()]
        parts = [
            estimate(kind, [a.score or 0 for a in group], [a.item.group or a.item.id for a in group])
            for group in counted
            if group
        ]
        overall = Part(stats.equal_mean(parts), overall.answered, overall.total)
    statuses: Counter[str] = Counter(answer.status for answer in answers)
    done = len(answers) - statuses["error"]
    return Summary(overall, dimensions, statuses, done == len(items), caveat(kind, overall, done), judge)


def caveat(kind: Kind, overall: Part, done: int) -> str:
    if done < overall.total:
        return f"partial: {done:,} of {overall.total:,} items"
    if not overall.answered:
        return "no reply could be read"
    if overall.score is None:
        return f"a writer has no more than {judgemark.FEW_STORIES} readable verdicts"
    if kind == "ratings" and overall.answered < ratings.RANKED_SHARE * overall.total:
        return f"only {overall.answered:,} of {overall.total:,} replies could be read"
    return ""
