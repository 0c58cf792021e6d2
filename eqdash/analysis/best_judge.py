"""Which judge agrees best with experts, or with a team's own raters."""

from collections.abc import Sequence

from eqdash.analysis import leaderboard, ranking, words
from eqdash.analysis.agreement import Agreement
from eqdash.analysis.ratings import ALL
from eqdash.store.results import Results


def by_experts(results: Results) -> str:
    """Which judge agrees best with a published study's experts. The order and the ties are the Leaderboard's."""
    best, *others = [row for row in leaderboard.summaries(results) if row.ranked]
    close = ranking.too_close(results, best, others)
    figure = f"{words.with_interval(best, results.benchmark)} out of 100"
    return _sentence(best.short, f"{results.benchmark.title}'s experts", figure, [row.short for row in close])


def by_raters(agreements: Sequence[Agreement]) -> str:
    """Which judge agrees best with the team's raters, if several have a kappa. Overlapping intervals are a tie."""
    overall = [row for row in agreements if row.is_of_a_judge and row.criterion == ALL and row.kappa is not None]
    if len(overall) < 2:
        return ""
    best, *others = sorted(overall, key=lambda row: -(row.kappa or 0))
    close = [row.rater for row in others if (row.ci_high or 0) >= (best.ci_low or 0)]
    return _sentence(best.rater, "your raters", best.kappa_in_words, close)


def _sentence(best: str, raters: str, figure: str, close: Sequence[str]) -> str:
    if close:
        return f"{best} agrees most with {raters}, at {figure}, but too close to call against {words.listing(close)}."
    return f"{best} agrees best with {raters}, at {figure}, clearly ahead of the other judges."
