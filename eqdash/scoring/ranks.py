"""Ranks as ranges: from 1 + the runs that are better, to the number of runs that are not worse.

"Better" is Compare's verdict on the whole board: a paired test, with Holm's correction over all pairs.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from eqdash.scoring import stats
from eqdash.scoring.stats import Floats

# Up to this many runs, each pair gets the very test that Compare gives it. Beyond, all pairs are
# t-tested at once by matrix products.
ONE_BY_ONE = 25
Labels = NDArray[np.int64]
Flags = NDArray[np.bool_]
# For each pair of runs: the gap, and its p, which is NaN where there can be no test.
Tests = tuple[Floats, Floats]


def ahead(scores: Floats, questions: Labels, dimensions: Labels) -> Flags:
    """Whether the run of each row is clearly ahead of the run of each column.

    `scores` has a row for each run and a column for each item, with NaN where a run has no score.
    """
    if len(scores) <= ONE_BY_ONE:
        gaps, ps = _one_by_one(scores, questions, dimensions)
    else:
        if np.isnan(scores).any():
            gaps, ps = _with_gaps(scores, questions)
        else:
            gaps, ps = _whole(scores, questions, dimensions)
        if len(np.unique(questions)) < stats.FEW_QUESTIONS:
            ps = np.maximum(ps, _lowest_by_flipping(scores, questions))
    tested = np.triu(~np.isnan(ps), 1)
    real = np.zeros(ps.shape, dtype=bool)
    real[tested] = stats.holm(ps[tested]) < stats.LEVEL
    is_ahead: Flags = (real | real.T) & (gaps > 0)
    return is_ahead


def ranges(is_ahead: Flags) -> tuple[Labels, Labels]:
    return 1 + is_ahead.sum(axis=0), len(is_ahead) - is_ahead.sum(axis=1)


def _one_by_one(scores: Floats, questions: Labels, dimensions: Labels) -> Tests:
    gaps = np.zeros((len(scores), len(scores)))
    ps = np.full((len(scores), len(scores)), np.nan)
    for a, b in combinations(range(len(scores)), 2):
        differences = scores[a] - scores[b]
        if (both := ~np.isnan(differences)).any():
            gap = stats.paired(differences[both], questions[both], dimensions[both])
            gaps[a, b], gaps[b, a], ps[a, b] = gap.difference, -gap.difference, np.nan if gap.p is None else gap.p
    return gaps, ps


def _lowest_by_flipping(scores: Floats, questions: Labels) -> Floats:
    """Flipping the signs of k questions that differ can't give a p under 2 / 2^k, whatever the t-test says."""
    sums = _by_question(scores, questions)
    return np.array([2.0 ** (1 - (np.abs(sums - row) > 1e-9).sum(axis=1)) for row in sums])


def _by_question(values: Floats, questions: Labels) -> Floats:
    order = np.argsort(questions, kind="stable")
    return np.add.reduceat(values[:, order], np.unique(questions[order], return_index=True)[1], axis=1)


def _whole(scores: Floats, questions: Labels, dimensions: Labels) -> Tests:
    """Every run has every item, so a gap's variance is the squared distance between two runs' residuals."""
    means, residuals = [], []
    for dimension in np.unique(dimensions):
        part = scores[:, dimensions == dimension]
        labels = questions[dimensions == dimension]
        means.append(part.mean(axis=1))
        sums = _by_question(part - means[-1][:, None], labels)
        count = sums.shape[1]
        residuals.append(sums / part.shape[1] * np.sqrt(count / max(count - 1, 1)))
    mean, residual = np.mean(means, axis=0), np.hstack(residuals) / len(means)
    products = residual @ residual.T
    variance = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return _t_tests(mean[:, None] - mean, variance, np.full(variance.shape, residual.shape[1] - len(means)))


def _with_gaps(scores: Floats, questions: Labels) -> Tests:
    """Each pair is tested on the questions that both runs answered."""
    counts = _by_question((~np.isnan(scores)).astype(float), questions)
    values = _by_question(np.nan_to_num(scores), questions) / np.maximum(counts, 1)
    has = (counts > 0) * 1.0
    n, sums, squares = np.maximum(has @ has.T, 1), values @ has.T, values**2 @ has.T
    mean = (sums - sums.T) / n
    spread = squares + squares.T - 2 * values @ values.T - n * mean**2
    return _t_tests(mean, spread / np.maximum(n - 1, 1) / n, n - 1)


def _t_tests(gaps: Floats, variances: Floats, freedom: Floats) -> Tests:
    from scipy.special import stdtr

    ps, tested = np.full(gaps.shape, np.nan), np.triu(freedom > 0, 1)
    # The small term keeps rounding error between identical runs from passing for a gap.
    ps[tested] = 2 * stdtr(freedom[tested], -np.abs(gaps[tested]) / (np.sqrt(np.maximum(variances[tested], 0)) + 1e-9))
    return gaps, ps
