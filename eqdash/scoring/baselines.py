"""What answering without reading the question would score."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import Item


class Baseline(NamedTuple):
    baseline: str
    # Empty for the overall score.
    dimension: str
    score: float


def of(benchmark: Benchmark, items: Sequence[Item]) -> list[Baseline]:
    baselines = []
    for name, scores in benchmark.task.baselines(items).items():
        grouped = defaultdict(list)
        for item, score in zip(items, scores, strict=True):
            grouped[item.dimension].append(score)
        means = {dimension: fmean(scores_of_it) for dimension, scores_of_it in grouped.items()}
        baselines.append(Baseline(name, "", fmean(means.values() if benchmark.equal_dimensions else scores)))
        baselines += [Baseline(name, dimension, mean) for dimension, mean in means.items() if dimension]
    return baselines


def giveaway(pack: Benchmark) -> str:
    """A warning when a rule that never reads the question beats chance by over ten points."""
    scores = {line.baseline: line.score for line in of(pack, pack.items()) if not line.dimension}
    return " ".join(
        f"Always picking {rule} scores {scores[rule]:.0f}%, against {scores['chance']:.0f}% by chance: {remedy}."
        for rule, remedy in (("the longest option", "even out the lengths"), ("the first option", "run it rotated"))
        if "chance" in scores and scores[rule] > scores["chance"] + 10
    )
