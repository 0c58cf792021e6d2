"""When a model drops out of a race: once it is all but sure to end behind the leader on the whole pack."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqdash.scoring.stats import Floats, t_critical

FIRST_LOOK, GROWTH = 20, 1.15
# The one-sided level of each look, shared among the other models. Looks that come close together mostly see the same
# items, so it is not divided among them: `python -m bench.race` gives the error that results.
LEVEL = 0.003
FEWEST_SHARED = 10


class Drop(NamedTuple):
    """Models go by their rows. The gap is the leader's mean less this one's, on the items that both have.

    It is None for a model that lacks so many scores that it could never be ranked.
    """

    model: int
    leader: int
    gap: float | None


def looks(total: int, growth: float = GROWTH) -> list[int]:
    """After how many items the models are compared."""
    sizes, asked = [], FIRST_LOOK
    while asked < total:
        sizes.append(asked)
        asked = max(asked + 4, math.ceil(asked * growth))
    return sizes


def drops(
    scores: Floats,
    total: int,
    started: int,
    level: float = LEVEL,
    least_readable: float = 0.0,
    may_beat: NDArray[np.bool_] | None = None,
) -> list[Drop]:
    """`scores` has a row for each model still in, and a column for each item asked, with NaN for no score.

    A model with too few scores to be ranked can't lead. `may_beat` says whether each row's model may knock out each
    column's, and by default any may.
    """
    counts, asked = (~np.isnan(scores)).sum(axis=1), scores.shape[1]
    if not (can_lead := counts >= max(FEWEST_SHARED, least_readable * asked)).any():
        return []
    means = np.where(can_lead, np.nansum(scores, axis=1) / np.maximum(counts, 1), -np.inf)
    dropped = []
    for model in range(len(scores)):
        rivals = means if may_beat is None else np.where(may_beat[:, model], means, -np.inf)
        if rivals.max() == -np.inf:
            continue
        leader = int(rivals.argmax())
        gaps = scores[leader] - scores[model]
        if least_readable and total - (asked - counts[model]) < least_readable * total:
            dropped.append(Drop(model, leader, None))
            continue
        gaps = gaps[~np.isnan(gaps)]
        if len(gaps) < FEWEST_SHARED:
            continue
        # The items that have been asked are known exactly, so the doubt is only about the rest.
        error = gaps.std(ddof=1) * math.sqrt((1 - asked / total) / len(gaps))
        if gaps.mean() > max(1e-9, error * t_critical(len(gaps) - 1, 1 - level / (started - 1))):
            dropped.append(Drop(model, leader, float(gaps.mean())))
    return dropped
