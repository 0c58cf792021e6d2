"""How far two raters agree: Cohen's kappa with quadratic weights, and its interval."""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eqdash.scoring.stats import LEVEL, Estimate, Floats, t_critical

RESAMPLES = 2000
# In items: both raters at the bottom of the scale, both at the top, and one at each end.
# `python -m bench.coverage` shows how well the interval holds with these.
UNSEEN_WEIGHTS = (0.5, 0.5, 1.0)
# With this many items rated on each half of the scale, the sample shows the rare ones well enough by itself.
ENOUGH_OF_THE_RARE = 50
# With fewer transcripts, or transcripts of fewer items, there is no kappa.
FEWEST_RATINGS, FEWEST_ITEMS = 10, 5


def varies(scores: ArrayLike) -> bool:
    return bool(np.ptp(np.asarray(scores, dtype=float)) > 1e-9)


def kappa(
    one: ArrayLike, other: ArrayLike, items: ArrayLike, scale: tuple[float, float] | None = None
) -> Estimate | None:
    """None for too few ratings, or ratings that never vary. `items` says which transcripts are of one item.

    `scale` has the lowest and the highest rating that could be given. By default they are those that were.
    """
    index = np.unique(np.asarray(items), return_inverse=True)[1]
    if len(index) < FEWEST_RATINGS or index.max() + 1 < FEWEST_ITEMS or not (varies(one) and varies(other)):
        return None
    xs, ys = np.asarray(one, dtype=float), np.asarray(other, dtype=float)
    sums = _sums(xs, ys, index)
    plain = _with_its_interval(_kappas(_draws(len(sums)) @ sums), len(sums))
    scale = scale or (min(xs.min(), ys.min()), max(xs.max(), ys.max()))
    if min(_items_on_the_rarer_half(scores, index, scale) for scores in (xs, ys)) >= ENOUGH_OF_THE_RARE:
        return plain
    low, high = _allowing_for_the_unseen(sums, scale)
    return Estimate(plain.value, min(low, plain.low or 0), max(high, plain.high or 0))


def _items_on_the_rarer_half(scores: Floats, index: ArrayLike, scale: tuple[float, float]) -> int:
    is_low = scores < sum(scale) / 2
    return min(len(np.unique(np.asarray(index)[half])) for half in (is_low, ~is_low))


def _allowing_for_the_unseen(sums: Floats, scale: tuple[float, float]) -> tuple[float, float]:
    """A resample holds only what was seen, and kappa turns on the rare bad replies, of which few or none may have been.

    So this Bayesian bootstrap adds half an item for each way in which two raters can meet at the scale's ends.
    """
    bottom, top = scale
    firsts = np.array([bottom, top, bottom, top], float)
    seconds = np.array([bottom, top, top, bottom], float)
    # The two ways to disagree share one item, so that it doesn't matter which rater is named first.
    unseen = _sums(firsts, seconds, [0, 1, 2, 2])
    unseen *= sums[:, 0].mean() / unseen[:, :1]
    low, high = np.quantile(_kappas(_weights(len(sums)) @ np.vstack([sums, unseen])), [LEVEL / 2, 1 - LEVEL / 2])
    return float(low), float(high)


def mean_kappa(one: ArrayLike, other: ArrayLike, items: ArrayLike | None = None) -> Estimate | None:
    """Over criteria, from a row for each rating and a column for each criterion. `items` numbers the rows' items.

    A rater who gives one score throughout agrees no more than chance, so that criterion counts as 0.
    """
    first, second = np.asarray(one, dtype=float), np.asarray(other, dtype=float)
    index = np.arange(len(first)) if items is None else np.asarray(items)
    item_count = len(np.unique(index))
    if item_count < FEWEST_RATINGS:
        return None
    if first.shape[1] == 1 and varies(first) and varies(second):
        return kappa(first[:, 0], second[:, 0], index)
    sums = [_sums(xs, ys, index) for xs, ys in zip(first.T, second.T, strict=True)]
    by_criterion = [_kappas(_draws(item_count) @ of_criterion) for of_criterion in sums]
    return _with_its_interval(np.mean(by_criterion, axis=0), item_count)


def _sums(xs: Floats, ys: Floats, index: ArrayLike) -> Floats:
    """A row for each item, with all that kappa needs to know of its ratings."""
    parts = (np.ones(len(xs)), xs, ys, xs**2 + ys**2, (xs - ys) ** 2)
    return np.stack([np.bincount(np.asarray(index), part) for part in parts], axis=1).astype(float)


def _kappas(totals: Floats) -> Floats:
    """A kappa for each row, which adds up the items' sums."""
    mean_x, mean_y, squares, within_pairs = (totals[:, 1:] / totals[:, :1]).T
    over_all_pairings = squares - 2 * mean_x * mean_y
    # A resample in which both raters give one and the same score shows no agreement beyond chance.
    share = np.divide(within_pairs, over_all_pairings, out=np.ones(len(totals)), where=over_all_pairings > 1e-9)
    # Rounding makes agreement by chance exactly 0.
    return np.asarray(np.round(1 - share, 12) + 0.0)


@lru_cache(maxsize=4)
def _draws(items: int) -> Floats:
    """How often each item is in each resample. The first row has each once."""
    drawn = np.random.default_rng(0).multinomial(items, np.full(items, 1 / items), RESAMPLES)
    return np.vstack([np.ones(items), drawn])


@lru_cache(maxsize=4)
def _weights(items: int) -> Floats:
    shapes = [*[1.0] * items, *UNSEEN_WEIGHTS]
    return np.random.default_rng(0).gamma(shapes, size=(RESAMPLES, len(shapes)))


def _with_its_interval(kappas: Floats, items: int) -> Estimate:
    """Hesterberg's expanded percentile interval (2015), as the plain one is too narrow for few items."""
    tail = NormalDist().cdf(-math.sqrt(items / (items - 1)) * t_critical(items - 1))
    value, (low, high) = float(kappas[0]), np.quantile(kappas[1:], [tail, 1 - tail])
    return Estimate(value, min(float(low), value), max(float(high), value))


class Gain(NamedTuple):
    """A rater's kappa against another, before and after a change. The interval is that of the difference."""

    before: float
    after: float
    low: float
    high: float


def gain(before: ArrayLike, after: ArrayLike, other: ArrayLike, items: ArrayLike) -> Gain | None:
    """Both kappas come from the same resamples of the items. None for too few items, or if `other` never varies.

    A rater who gives one score throughout agrees no more than chance, and so has a kappa of 0.
    """
    index = np.unique(np.asarray(items), return_inverse=True)[1]
    if not len(index) or index.max() + 1 < FEWEST_ITEMS or not varies(other):
        return None
    count, others = int(index.max()) + 1, np.asarray(other, dtype=float)
    earlier, later = (
        _kappas(_draws(count) @ _sums(np.asarray(scores, dtype=float), others, index)) for scores in (before, after)
    )
    difference = _with_its_interval(later - earlier, count)
    return Gain(float(earlier[0]), float(later[0]), difference.low or 0.0, difference.high or 0.0)
