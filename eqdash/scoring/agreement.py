"""How far two raters agree: Cohen's kappa with quadratic weights, and its interval."""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from eqdash.scoring.stats import Estimate, Floats, t_critical

RESAMPLES = 2000
# With fewer transcripts, or transcripts of fewer items, there is no kappa.
FEWEST_RATINGS, FEWEST_ITEMS = 10, 5


def varies(scores: ArrayLike) -> bool:
    return bool(np.ptp(np.asarray(scores, dtype=float)) > 1e-9)


def kappa(one: ArrayLike, other: ArrayLike, items: ArrayLike) -> Estimate | None:
    """None for too few ratings, or ratings that never vary. `items` says which transcripts are of one item."""
    index = np.unique(np.asarray(items), return_inverse=True)[1]
    if len(index) < FEWEST_RATINGS or index.max() + 1 < FEWEST_ITEMS or not (varies(one) and varies(other)):
        return None
    return _with_its_interval(
        _kappas(np.asarray(one, dtype=float), np.asarray(other, dtype=float), index), index.max() + 1
    )


def mean_kappa(one: ArrayLike, other: ArrayLike) -> Estimate | None:
    """Over criteria, from a row for each item and a column for each criterion.

    A rater who gives one score throughout agrees no more than chance, so that criterion counts as 0.
    """
    first, second = np.asarray(one, dtype=float), np.asarray(other, dtype=float)
    if len(first) < FEWEST_RATINGS:
        return None
    each = [_kappas(xs, ys, np.arange(len(xs))) for xs, ys in zip(first.T, second.T, strict=True)]
    return _with_its_interval(np.mean(each, axis=0), len(first))


def _kappas(xs: Floats, ys: Floats, index: ArrayLike) -> Floats:
    """The kappa of the ratings as they are, and then that of each resample of their items."""
    parts = (np.ones(len(xs)), xs, ys, xs**2 + ys**2, (xs - ys) ** 2)
    sums = np.stack([np.bincount(np.asarray(index), part) for part in parts], axis=1)
    totals = _draws(len(sums)) @ sums
    mean_x, mean_y, squares, within_pairs = (totals[:, 1:] / totals[:, :1]).T
    over_all_pairings = squares - 2 * mean_x * mean_y
    # A resample in which both raters give one and the same score shows no agreement beyond chance.
    share = np.divide(within_pairs, over_all_pairings, out=np.ones(len(totals)), where=over_all_pairings > 1e-9)
    return np.asarray(1 - share)


@lru_cache(maxsize=4)
def _draws(items: int) -> Floats:
    """How often each item is in each resample. The first row has each once."""
    drawn = np.random.default_rng(0).multinomial(items, np.full(items, 1 / items), RESAMPLES)
    return np.vstack([np.ones(items), drawn])


def _with_its_interval(kappas: Floats, items: int) -> Estimate:
    """Hesterberg's expanded percentile interval (2015), as the plain one is too narrow for few items."""
    tail = NormalDist().cdf(-math.sqrt(items / (items - 1)) * t_critical(items - 1))
    value, (low, high) = float(kappas[0]), np.quantile(kappas[1:], [tail, 1 - tail])
    return Estimate(value, min(float(low), value), max(float(high), value))
