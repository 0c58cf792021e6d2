"""Ranks as ranges: from 1 + the runs that are better, to the number of runs that are not worse.

"Better" is Compare's verdict on the whole board: a paired test, with Holm's correction over all pairs.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqdash.scoring import stats
from eqdash.scoring.stats import Floats

# Up to this many runs, each pair gets the very test that Compare gives it. Beyond, all pairs are
# t-tested at once by matrix products.
ONE_BY_ONE = 25
Labels = NDArray[np.int64]
Flags = NDArray[np.bool_]


class TTests(NamedTuple):
    """For each pair of runs: the gap, its variance, and the degrees of freedom, which are 0 where there is no test."""

    gaps: Floats
    variances: Floats
    freedom: NDArray[np.int32]


def ahead(scores: Floats, questions: Labels, dimensions: Labels) -> Flags:
    """Whether the run of each row is clearly ahead of the run of each column.

    `scores` has a row for each run and a column for each item, with NaN where a run has no score.
    """
    if len(scores) <= ONE_BY_ONE:
        return _one_by_one(scores, questions, dimensions)
    if np.isnan(scores).any():
        tests = _with_gaps(scores, questions)
    else:
        tests = _whole(scores, questions, dimensions)
    differing = None
    if len(np.unique(questions)) < stats.FEW_QUESTIONS:
        differing = _questions_that_differ(scores, questions)
    return _all_at_once(tests, differing)


def ranges(is_ahead: Flags) -> tuple[Labels, Labels]:
    return 1 + is_ahead.sum(axis=0), len(is_ahead) - is_ahead.sum(axis=1)


def _one_by_one(scores: Floats, questions: Labels, dimensions: Labels) -> Flags:
    gaps = np.zeros((len(scores), len(scores)))
    ps = np.full((len(scores), len(scores)), np.nan)
    for a, b in combinations(range(len(scores)), 2):
        differences = scores[a] - scores[b]
        if (both := ~np.isnan(differences)).any():
            gap = stats.paired(differences[both], questions[both], dimensions[both])
            gaps[a, b], gaps[b, a], ps[a, b] = gap.difference, -gap.difference, np.nan if gap.p is None else gap.p
    tested = ~np.isnan(ps)
    is_real = np.zeros(ps.shape, dtype=bool)
    is_real[tested] = stats.holm(ps[tested]) < stats.LEVEL
    is_ahead: Flags = (is_real | is_real.T) & (gaps > 0)
    return is_ahead


def _all_at_once(tests: TTests, differing: NDArray[np.uint8] | None) -> Flags:
    """Holm's procedure in rounds, which needs no p for each of half a million pairs.

    A round finds the gaps that are real at the level divided by the number of pairs still open. That closes them, and
    so eases the level of the next round.
    """
    # Each pair is taken once, with its better run first. The small term keeps rounding error between identical runs
    # from passing for a gap.
    is_tested = tests.freedom > 0
    candidates = np.flatnonzero(is_tested & (tests.gaps > 0))
    errors = np.sqrt(np.maximum(tests.variances.take(candidates), 0)) + 1e-9
    t_values = tests.gaps.take(candidates) / errors
    freedom = tests.freedom.take(candidates)
    open_count = (np.count_nonzero(is_tested) - np.count_nonzero(is_tested.diagonal())) // 2
    is_ahead = np.zeros(tests.gaps.size, dtype=bool)
    while len(candidates):
        level = stats.LEVEL / open_count
        fewest, most = freedom.min(), freedom.max()
        critical = -stats.t_critical(np.arange(fewest, most + 1), level / 2)
        is_real = t_values > (critical if fewest == most else critical[freedom - fewest])
        if differing is not None:
            # Flipping the signs of k questions that differ can't give a p under 2 / 2^k, whatever the t-test says.
            is_real &= differing.take(candidates) > np.log2(2 / level)
        if not is_real.any():
            break
        is_ahead[candidates.compress(is_real)] = True
        open_count -= np.count_nonzero(is_real)
        left = np.flatnonzero(~is_real)
        candidates, t_values, freedom = candidates[left], t_values[left], freedom[left]
    return is_ahead.reshape(tests.gaps.shape)


def _questions_that_differ(scores: Floats, questions: Labels) -> NDArray[np.uint8]:
    """For each pair of runs, on how many of the questions that both answered their scores differ."""
    counts = np.zeros((len(scores), len(scores)), dtype=np.uint8)
    for sums in _by_question(scores, questions).round(8).T:
        # Each distinct score gets a small number, since those compare many times faster.
        codes = np.unique(sums, return_inverse=True)[1].astype(np.min_scalar_type(len(sums)))
        differs = codes[:, None] != codes
        differs[np.isnan(sums)] = False
        differs[:, np.isnan(sums)] = False
        counts += differs.view(np.uint8)
    return counts


def _by_question(values: Floats, questions: Labels) -> Floats:
    order = np.argsort(questions, kind="stable")
    return np.add.reduceat(values[:, order], np.unique(questions[order], return_index=True)[1], axis=1)


def _whole(scores: Floats, questions: Labels, dimensions: Labels) -> TTests:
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
    squares = products.diagonal().copy()
    # This is done in place, as each matrix has a million cells for a thousand runs.
    variance = np.multiply(products, -2, out=products)
    variance += squares
    variance += squares[:, None]
    return TTests(
        mean[:, None] - mean, variance, np.full(variance.shape, residual.shape[1] - len(means), dtype=np.int32)
    )


def _with_gaps(scores: Floats, questions: Labels) -> TTests:
    """Each pair is tested on the questions that both runs answered."""
    counts = _by_question((~np.isnan(scores)).astype(float), questions)
    values = _by_question(np.nan_to_num(scores), questions) / np.maximum(counts, 1)
    has = (counts > 0) * 1.0
    n, sums, squares = np.maximum(has @ has.T, 1), values @ has.T, values**2 @ has.T
    mean = (sums - sums.T) / n
    spread = squares + squares.T - 2 * values @ values.T - n * mean**2
    return TTests(mean, spread / np.maximum(n - 1, 1) / n, (n - 1).astype(np.int32))
