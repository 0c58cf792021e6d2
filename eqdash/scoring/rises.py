"""Whether a period has more misses than those before it: Fisher's one-sided test, with Holm's correction."""

from collections.abc import Mapping, Sequence

import numpy as np

from eqdash.scoring import stats
from eqdash.scoring.miss_rates import Tally

PERIODS_BEFORE = 4
# A period with fewer judged conversations is not tested, and nor is one whose earlier periods have fewer together.
FEWEST_CONVERSATIONS = 10


def chance_of_so_many(now: Tally, before: Tally) -> float:
    """The hypergeometric tail. scipy.stats has it, and takes two seconds to import."""
    from scipy.special import gammaln

    misses = now.missed + before.missed
    own = np.arange(max(0, misses - before.plays), min(misses, now.plays) + 1)
    cells = own, now.plays - own, misses - own, before.plays - misses + own
    logs = -np.sum([gammaln(cell + 1) for cell in cells], axis=0)
    chances = np.exp(logs - logs.max())
    return float(chances[own >= now.missed].sum() / chances.sum())


def together(periods: Sequence[Mapping[str, Tally]]) -> dict[str, Tally]:
    """The tallies of the last few periods as one, by criterion."""
    sums: dict[str, Tally] = {}
    for period in periods[-PERIODS_BEFORE:]:
        for criterion, tally in period.items():
            so_far = sums.get(criterion, Tally(0, 0))
            sums[criterion] = Tally(so_far.missed + tally.missed, so_far.plays + tally.plays)
    return sums


def can_be_tested(tallies: Mapping[str, Tally]) -> bool:
    return any(tally.plays >= FEWEST_CONVERSATIONS for tally in tallies.values())


def worse(now: Mapping[str, Tally], before: Mapping[str, Tally]) -> list[str]:
    """The criteria on which a period is worse, the surest first."""
    if not (can_be_tested(now) and can_be_tested(before)):
        return []
    shared = [criterion for criterion in now if criterion in before]
    corrected = stats.holm([chance_of_so_many(now[criterion], before[criterion]) for criterion in shared])
    return [criterion for p, criterion in sorted(zip(corrected, shared, strict=True)) if p < stats.LEVEL]
