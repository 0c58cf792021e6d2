"""pass^k: the chance that k plays of an item all pass (Yao and others, 2024)."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Estimate, Floats

RESAMPLES = 10_000
FEWEST_TO_RESAMPLE = 10


class Passes(NamedTuple):
    """One item: how many of its repeats passed, of those that have a verdict."""

    passed: int
    repeats: int

    @property
    def is_flaky(self) -> bool:
        return 0 < self.passed < self.repeats


class AtK(NamedTuple):
    k: int
    # From 0 to 1, over the items that have at least k repeats.
    share: Estimate
    items: int
    flaky: int


def curve(questions: Iterable[list[Passes]]) -> list[AtK]:
    """A point for each k. Items that ask one question come in one list, and are resampled together."""
    kinds = Counter(tuple(sorted(items)) for items in questions)
    points: list[AtK] = []
    # The items that count change only where k passes one of their numbers of repeats.
    for last_k in sorted({item.repeats for kind in kinds for item in kind}):
        counted: Counter[tuple[Passes, ...]] = Counter()
        for kind, times in sorted(kinds.items()):
            with_enough = tuple(item for item in kind if item.repeats >= last_k)
            if with_enough:
                counted[with_enough] += times
        points += _points(counted, len(points) + 1, last_k)
    return points


def _chances(item: Passes, last_k: int) -> Floats:
    """C(passed, k) ÷ C(repeats, k), for each k from 1."""
    drawn = np.arange(last_k)
    return np.asarray(np.cumprod(np.maximum(item.passed - drawn, 0) / (item.repeats - drawn)))


def _points(kinds: Counter[tuple[Passes, ...]], first_k: int, last_k: int) -> list[AtK]:
    """Questions with the same counts are one kind, so resampling takes no longer for a large pack."""
    times = np.array(list(kinds.values()))
    sizes = np.array([len(kind) for kind in kinds])
    sums = np.array([np.sum([_chances(item, last_k) for item in kind], axis=0) for kind in kinds])[:, first_k - 1 :]
    questions, items = int(times.sum()), int(times @ sizes)
    flaky = sum(count * item.is_flaky for kind, count in kinds.items() for item in kind)
    draws = np.random.default_rng(0).multinomial(questions, times / questions, RESAMPLES)
    resampled = (draws @ sums) / (draws @ sizes)[:, None]
    lows, highs = np.quantile(resampled, [LEVEL / 2, 1 - LEVEL / 2], axis=0).tolist()
    shares = (times @ sums / items).tolist()
    return [
        AtK(k, _estimate(share, low, high, questions), items, flaky)
        for k, (share, low, high) in enumerate(zip(shares, lows, highs, strict=True), first_k)
    ]


def _estimate(share: float, low: float, high: float, questions: int) -> Estimate:
    if questions < 2:
        return Estimate(share)
    if questions < FEWEST_TO_RESAMPLE or high - low < 1e-12:
        # Resampling a few items, or items that are all alike, would claim far more certainty than they give.
        return stats.wilson(share, questions)
    # A resample holds only what was seen. This share of all items could always fail, or always pass, and be unseen.
    unseen = stats.wilson(0, questions).high or 0
    return Estimate(share, min(low, share * (1 - unseen)), max(high, share + (1 - share) * unseen))
