"""The intervals of `stats.mean` and `stats.accuracy`, for thousands of groups of scores at once."""

import numpy as np
from numpy.typing import NDArray

from eqdash.scoring import stats
from eqdash.scoring.stats import Estimate, Floats

Numbers = NDArray[np.int64]


def by_group(scores: Floats, groups: Numbers, questions: Numbers, right_or_wrong: bool) -> dict[int, Estimate]:
    """The mean and interval of each group that has a score. Groups and questions are numbered from 0."""
    if not len(scores):
        return {}
    question_count = int(questions.max()) + 1
    clusters, cluster_of_score = np.unique(groups * question_count + questions, return_inverse=True)
    present, group_of_cluster = np.unique(clusters // question_count, return_inverse=True)
    cluster_sums = np.bincount(cluster_of_score, scores)
    cluster_sizes = np.bincount(cluster_of_score)

    sizes = np.bincount(group_of_cluster, cluster_sizes)
    counts = np.bincount(group_of_cluster)
    means = np.bincount(group_of_cluster, cluster_sums) / sizes
    squares = np.bincount(group_of_cluster, (cluster_sums - cluster_sizes * means[group_of_cluster]) ** 2)
    freedom = np.maximum(counts - 1, 1)
    variances = squares / sizes**2 * counts / freedom
    variances[variances <= stats.NO_VARIANCE] = 0
    if right_or_wrong:
        estimates = list(map(stats.accuracy_of, means.tolist(), variances.tolist(), sizes.tolist(), counts.tolist()))
    else:
        halves = stats.t_critical(freedom) * np.sqrt(variances)
        estimates = list(map(_around, means.tolist(), halves.tolist()))
    return dict(zip(present.tolist(), estimates, strict=True))


def _around(mean: float, half: float) -> Estimate:
    if not half:
        return Estimate(mean)
    return Estimate(mean, mean - half, mean + half)
