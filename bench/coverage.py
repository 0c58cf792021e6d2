"""`python -m bench.coverage`: do the 95% intervals cover, and are equal models called different? Seeded."""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from eqdash.core.paths import DATA
from eqdash.scoring import agreement, pass_k, stats
from eqdash.scoring.stats import Floats

SIZES = (30, 171)
ACCURACIES = np.arange(0.05, 0.96, 0.05)
REPEATS = 3


class Result(NamedTuple):
    what: str
    questions: int
    repeats: int
    # The share of intervals that cover, or of swapped pairs called different: on average, and at worst.
    mean: float
    worst: float


def _published() -> list[Floats]:
    return list(pd.read_csv(DATA / "rescored/item_scores.csv", index_col=0).to_numpy(float) * 10)


def _covers(low: float | None, high: float | None, truth: float) -> bool:
    return low is not None and high is not None and low <= truth <= high


def _rights(rng: np.random.Generator, chances: Floats, repeats: int) -> Floats:
    return (rng.random(len(chances) * repeats) < np.repeat(chances, repeats)).astype(float)


def _chances(rng: np.random.Generator, accuracy: float, size: int) -> Floats:
    """Questions differ in how hard they are, so the repeats of one agree (a correlation of 0.5)."""
    return rng.beta(accuracy, 1 - accuracy, size)


def simulate(trials: int) -> Iterator[Result]:
    rng, runs = np.random.default_rng(0), _published()
    neighbours = sorted(runs, key=np.nanmean)
    gaps = [(a - b)[~np.isnan(a - b)] for a, b in pairwise(neighbours)]
    for size, repeats in ((size, repeats) for size in SIZES for repeats in (1, REPEATS)):
        labels = np.repeat(np.arange(size), repeats)
        rates: dict[str, list[float]] = {}

        def note(what: str, hits: list[bool], rates: dict[str, list[float]] = rates) -> None:
            rates.setdefault(what, []).append(float(np.mean(hits)))

        for scores in (run[~np.isnan(run)] for run in runs):
            draws = rng.choice(scores, (trials, size)).repeat(repeats, axis=1)
            note("Rating score covered", [_covers(*stats.mean(draw, labels)[1:], scores.mean()) for draw in draws])
        for gap in gaps:
            draws = (rng.choice(gap, (trials, size)) * rng.choice([-1, 1], (trials, size))).repeat(repeats, axis=1)
            note("Swapped ratings called different", [(stats.paired(draw, labels).p or 0) < 0.05 for draw in draws])
        for accuracy in ACCURACIES:
            covered, gap_covered, different = [], [], []
            for _ in range(trials * 2):
                chances = _chances(rng, accuracy, size)
                a, b = _rights(rng, chances, repeats), _rights(rng, chances * 0.9, repeats)
                covered.append(_covers(*stats.accuracy(a, labels)[1:], accuracy))
                swapped = 100 * (a - b) * np.repeat(rng.choice([-1, 1], size), repeats)
                accuracy_gap = stats.paired(100 * (a - b), labels, right_or_wrong=True)
                gap_covered.append(_covers(accuracy_gap.low, accuracy_gap.high, 10 * accuracy))
                different.append((stats.paired(swapped, labels).p or 0) < 0.05)
            note("Accuracy covered", covered)
            note("Accuracy gap covered", gap_covered)
            note("Swapped choices called different", different)
        for what, repeated in rates.items():
            yield Result(
                what, size, repeats, float(np.mean(repeated)), min(repeated) if "covered" in what else max(repeated)
            )


def _rated(
    rng: np.random.Generator, size: int, bad_share: float, caught: float, false_alarms: float
) -> tuple[Floats, Floats]:
    """A judge's scores and people's, where a few replies are bad and the rest are good or very good."""
    is_bad = rng.random(size) < bad_share
    is_flagged = rng.random(size) < np.where(is_bad, caught, false_alarms)
    judge = np.where(is_flagged, rng.choice([1.0, 2, 3], size), rng.choice([7.0, 8, 9], size))
    return judge, np.where(is_bad, rng.choice([0, 2.5], size), rng.choice([7.5, 10], size))


def simulate_kappa(trials: int) -> Iterator[Result]:
    """The true kappa is that of a very large sample."""
    rng = np.random.default_rng(0)
    for size in (20, 30, 60):
        rates = []
        for bad_share, (caught, false_alarms) in product((0.05, 0.1, 0.2), ((0.5, 0.02), (0.8, 0.05), (0.95, 0.01))):
            judge, people = _rated(rng, 100_000, bad_share, caught, false_alarms)
            true = 1 - ((judge - people) ** 2).mean() / (
                judge.var() + people.var() + (judge.mean() - people.mean()) ** 2
            )
            samples = (_rated(rng, size, bad_share, caught, false_alarms) for _ in range(trials))
            kappas = filter(None, (agreement.kappa(*sample, np.arange(size), (0, 10)) for sample in samples))
            rates.append(float(np.mean([_covers(kappa.low, kappa.high, true) for kappa in kappas])))
        yield Result("Kappa covered", size, 1, float(np.mean(rates)), min(rates))


def simulate_pass_k(trials: int) -> Iterator[Result]:
    """Each item's chance of passing is drawn from a beta distribution, from half flaky to nearly always right."""
    rng, repeats = np.random.default_rng(0), 10
    for size in (20, 50):
        rates = []
        for a, b in ((0.5, 0.5), (2, 1), (4, 0.4), (9.5, 0.5), (1, 0.05)):
            truths = np.cumprod([(a + drawn) / (a + b + drawn) for drawn in range(repeats)])
            covered = []
            for _ in range(trials):
                counts = rng.binomial(repeats, rng.beta(a, b, size)).tolist()
                points = pass_k.curve([pass_k.Passes(passed, repeats)] for passed in counts)
                covered.append([_covers(point.share.low, point.share.high, truths[point.k - 1]) for point in points])
            rates += np.mean(covered, axis=0).tolist()
        yield Result("pass^k covered", size, repeats, float(np.mean(rates)), min(rates))


def main() -> None:
    for result in sorted([*simulate(trials=600), *simulate_kappa(trials=600), *simulate_pass_k(trials=600)]):
        print(f"{result.what:34}{result.questions:4} × {result.repeats}{result.mean:8.1%}   worst {result.worst:.1%}")


if __name__ == "__main__":
    main()
