"""Ranks as ranges: from 1 + the runs that are better, to the number of runs that are not worse."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from eqdash.scoring import stats
from eqdash.scoring.stats import Floats

# Up to this many runs, each pair gets the very test that Compare gives it. Beyond, all pairs are
# t-tested at once by matrix products.
ONE_BY_ONE = 25
Labels = NDArray[np.int64]


def ranges(scores: Floats, questions: Labels, dimensions: Labels) -> tuple[Labels, Labels]:
    """`scores` has a row for each run and a column for each item, with NaN where a run has no score."""
    if len(scores) <= ONE_BY_ONE:
        ahead = _one_by_one(scores, questions, dimensions)
    elif np.isnan(scores).any():
        ahead = _with_gaps(scores, questions)
    else:
        ahead = _whole(scores, questions, dimensions)
    if len(scores) > ONE_BY_ONE and len(np.unique(questions)) < stats.FEW_QUESTIONS:
        # Flipping signs can't reach 5% with fewer than six questions that differ, whatever the t-test says.
        sums = _by_question(scores, questions)
        ahead &= np.array([(np.abs(sums - row) > 1e-9).sum(axis=1) >= 6 for row in sums])
    return 1 + ahead.sum(axis=0), len(scores) - ahead.sum(axis=1)


def _one_by_one(scores: Floats, questions: Labels, dimensions: Labels) -> NDArray[np.bool_]:
    ahead = np.zeros((len(scores), len(scores)), dtype=bool)
    for a, b in combinations(range(len(scores)), 2):
        differences = scores[a] - scores[b]
        if (both := ~np.isnan(differences)).any():
            gap = stats.paired(differences[both], questions[both], dimensions[both])
            if gap.p is not None and gap.p < 0.05:
                ahead[(a, b) if gap.difference > 0 else (b, a)] = True
    return ahead


def _by_question(values: Floats, questions: Labels) -> Floats:
    order = np.argsort(questions, kind="stable")
    return np.add.reduceat(values[:, order], np.unique(questions[order], return_index=True)[1], axis=1)


def _whole(scores: Floats, questions: Labels, dimensions: Labels) -> NDArray[np.bool_]:
    """Every run has every item, so a gap's variance is the squared distance between two runs' residuals."""
    means, residuals = [], []
    for dimension in np.unique(dimensions):
        part, labels = scores[:, dimensions == dimension], questions[dimensions == dimension]
        means.append(part.mean(axis=1))
        sums = _by_question(part - means[-1][:, None], labels)
        count = sums.shape[1]
        residuals.append(sums / part.shape[1] * np.sqrt(count / max(count - 1, 1)))
    mean, residual = np.mean(means, axis=0), np.hstack(residuals) / len(means)
    products = residual @ residual.T
    variance = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return _ahead(mean[:, None] - mean, variance, np.full(variance.shape, residual.shape[1] - len(means)))


def _with_gaps(scores: Floats, questions: Labels) -> NDArray[np.bool_]:
    """Each pair is tested on the questions that both runs answered."""
    counts = _by_question((~np.isnan(scores)).astype(float), questions)
    values, has = _by_question(np.nan_to_num(scores), questions) / np.maximum(counts, 1), (counts > 0) * 1.0
    n, sums, squares = np.maximum(has @ has.T, 1), values @ has.T, values**2 @ has.T
    mean = (sums - sums.T) / n
    spread = squares + squares.T - 2 * values @ values.T - n * mean**2
    return _ahead(mean, spread / np.maximum(n - 1, 1) / n, (n - 1).astype(int))


def _ahead(gap: Floats, variance: Floats, freedom: Labels) -> NDArray[np.bool_]:
    critical = stats.t_critical(np.maximum(np.arange(freedom.max() + 1), 1))[freedom]
    ahead: NDArray[np.bool_] = (freedom > 0) & (gap > critical * np.sqrt(np.maximum(variance, 0)) + 1e-9)
    return ahead
