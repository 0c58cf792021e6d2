"""What answering without reading the question would score."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import ChoiceItem, Item, RatingItem
from eqdash.tasks import ratings

CONSTANT = 3.0


class Baseline(NamedTuple):
    baseline: str
    # Empty for the overall score.
    dimension: str
    score: float


def of(benchmark: Benchmark, items: Sequence[Item]) -> list[Baseline]:
    choices = [item for item in items if isinstance(item, ChoiceItem)]
    dialogues = [item for item in items if isinstance(item, RatingItem)]
    found = []
    for name, scores in (_choosing(choices) if choices else _rating(dialogues) if dialogues else {}).items():
        grouped = defaultdict(list)
        for item, score in zip(items, scores, strict=True):
            grouped[item.dimension].append(score)
        means = {dimension: fmean(each) for dimension, each in grouped.items()}
        found.append(Baseline(name, "", fmean(means.values() if benchmark.equal_dimensions else scores)))
        found += [Baseline(name, dimension, mean) for dimension, mean in means.items() if dimension]
    return found


def giveaway(pack: Benchmark) -> str:
    """A warning when a rule that never reads the question beats chance by over ten points."""
    scores = {line.baseline: line.score for line in of(pack, pack.items()) if not line.dimension}
    return " ".join(
        f"Always picking {rule} scores {scores[rule]:.0f}%, against {scores['chance']:.0f}% by chance: {remedy}."
        for rule, remedy in (("the longest option", "even out the lengths"), ("the first option", "run it rotated"))
        if "chance" in scores and scores[rule] > scores["chance"] + 10
    )


def _choosing(items: Sequence[ChoiceItem]) -> dict[str, list[float]]:
    scores: dict[str, list[float]] = {"chance": [], "the first option": [], "the longest option": []}
    for item in items:
        chance, first, longest = 100.0, 100.0, 100.0
        for part in (item, item.second) if item.second else (item,):
            chance /= len(part.options)
            first *= part.answer == next(iter(part.options))
            longest *= part.answer == max(part.options.items(), key=lambda option: len(option[1]))[0]
        for each, score in zip(scores.values(), (chance, first, longest), strict=True):
            each.append(score)
    return scores


def _rating(items: Sequence[RatingItem]) -> dict[str, list[float]]:
    references = defaultdict(list)
    for item in items:
        for word, reference in item.ratings.items():
            references[word].append(reference)
    medians = {
        (word, own): _median_without(ordered, ordered.index(own))
        for word, ordered in ((word, sorted(each)) for word, each in references.items())
        for own in set(ordered)
    }
    return {
        "a constant rating": [10 * ratings.score(item, dict.fromkeys(item.ratings, CONSTANT)) for item in items],
        "the per-word median": [
            10 * ratings.score(item, {word: medians[word, own] for word, own in item.ratings.items()}) for item in items
        ],
    }


def _median_without(ordered: list[float], index: int) -> float:
    """The median of the other items' references, so that an item never sees its own."""
    count = len(ordered) - 1
    if not count:
        return CONSTANT
    return fmean(ordered[place + (place >= index)] for place in ((count - 1) // 2, count // 2))
