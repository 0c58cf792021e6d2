"""Criteria on which one run is clearly worse than another, which a rise in the mean can hide."""

from typing import NamedTuple

from eqdash.analysis import criteria
from eqdash.analysis.criteria import CriterionScore
from eqdash.analysis.run_summary import RunSummary
from eqdash.scoring import stats
from eqdash.scoring.stats import LEVEL, Gap
from eqdash.store.results import Results

# A criterion is tested once this many items share it.
FEWEST_ITEMS = 10


class Regression(NamedTuple):
    criterion: str
    # Out of 100. Its interval is widened for the number of criteria that were tested.
    gap: Gap
    items: int
    # On how many of those items each run missed it.
    candidate_missed: int
    baseline_missed: int


def beyond(
    results: Results, candidate: RunSummary, baseline: RunSummary, tolerance: float, without_must_pass: bool = False
) -> list[Regression]:
    """The criteria whose whole interval lies more than the tolerance under the baseline, the worst first.

    `without_must_pass` leaves out the must-pass criteria, and the plays that missed one.
    """
    shared = {
        criterion: pairs
        for criterion, pairs in _paired_scores(results, candidate, baseline, without_must_pass).items()
        if len(pairs) >= FEWEST_ITEMS
    }
    regressions = []
    for criterion, pairs in shared.items():
        level = LEVEL / len(shared)
        differences = [10 * (own.merit - other.merit) for own, other in pairs]
        gap = stats.paired(differences, [own.question for own, _ in pairs], level=level)
        if gap.high is None:
            # A gap that is the same on every item has no interval, and the sign test says whether there are enough.
            is_worse = gap.p is not None and gap.p < level and gap.difference < -tolerance - 1e-9
        else:
            is_worse = gap.high < -tolerance - 1e-9
        if is_worse:
            missed = sum(own.missed for own, _ in pairs), sum(other.missed for _, other in pairs)
            regressions.append(Regression(criterion, gap, len(pairs), *missed))
    return sorted(regressions, key=lambda regression: regression.gap.difference)


def _paired_scores(
    results: Results, candidate: RunSummary, baseline: RunSummary, without_must_pass: bool
) -> dict[str, list[tuple[CriterionScore, CriterionScore]]]:
    if not results.benchmark.task.judging:
        return {}
    dismissed = {(miss.item, miss.criterion) for miss in candidate.clearance.dismissed}

    def counts(score: CriterionScore) -> bool:
        return (score.item, score.criterion) not in dismissed and not (without_must_pass and score.must)

    every_pair = criteria.paired(results, candidate, baseline, without_must_pass)
    return {criterion: [pair for pair in pairs if counts(pair[0])] for criterion, pairs in every_pair.items()}
