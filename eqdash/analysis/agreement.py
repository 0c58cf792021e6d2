"""Do judges agree with people, and how far do the people agree with each other?"""

from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from eqdash.analysis import frames
from eqdash.analysis.ratings import Ratings
from eqdash.core.records import PEOPLE
from eqdash.scoring import agreement, stats
from eqdash.scoring.catches import Catches, catches

COLUMNS = ["criterion", "rater", "against", "n", "kappa", "ci_low", "ci_high", "bias", "model_r", "pairs", "reversed"]
# For a must-pass criterion: the misses that `against` found, how many of those `rater` did, and `rater`'s others.
COLUMNS += ["misses", "caught", "false_alarms"]


class Reversal(NamedTuple):
    """Two models that both raters tell apart, in opposite ways. The gaps are `better` less `worse`."""

    better: str
    worse: str
    peoples_gap: float
    raters_gap: float


@dataclass(frozen=True)
class Agreement:
    """One rater against another on one criterion. It has no kappa if that can't be told yet."""

    criterion: str
    rater: str
    against: str
    # Transcripts that both have scored, and the items that those are of.
    n: int
    items: int
    kappa: float | None
    ci_low: float | None
    ci_high: float | None
    bias: float
    model_r: float | None
    # Pairs of models that both have scored on the same items.
    pairs: int
    reversals: tuple[Reversal, ...]
    # The one score that each gave throughout, if it never varied.
    raters_only_score: float | None
    againsts_only_score: float | None
    # The items that have this criterion, rated or not, where that is known.
    items_with_it: int | None = None
    # None for a criterion that need not pass.
    catches: Catches | None = None

    @property
    def is_of_a_judge(self) -> bool:
        return self.against == PEOPLE.model

    @property
    def kappa_in_words(self) -> str:
        return f"kappa {self.kappa:z.2f} ({self.ci_low:z.2f} to {self.ci_high:z.2f})".replace("-", "−")


@dataclass(frozen=True)
class Disagreement:
    item: str
    model: str
    rater: float
    against: float


@lru_cache(maxsize=8)
def of(ratings: Ratings) -> list[Agreement]:
    """Each person against each other, and then each judge against the people's median."""
    sides = [*combinations(ratings.people, 2), *((judge, PEOPLE.model) for judge in ratings.judges)]
    agreements = (between(ratings, criterion, *raters) for raters in sides for criterion in ratings.by_criterion)
    return [agreement for agreement in agreements if agreement]


def between(ratings: Ratings, criterion: str, rater: str, against: str = PEOPLE.model) -> Agreement | None:
    """How well two raters agree on a criterion, or None if they have scored no transcript in common."""
    if criterion not in ratings.by_criterion or (both := ratings.both(criterion, rater, against)).empty:
        return None
    one, other = both["rater"].to_numpy(), both["against"].to_numpy()
    items, means = pd.factorize(both["item"])[0], model_means(both)
    # Two points always lie on a line.
    model_r = stats.correlation(means["rater"], means["against"]) if len(means) > 2 else None
    kappa, low, high = agreement.kappa(one, other, items, (ratings.lowest, ratings.highest)) or (None, None, None)
    pairs, reversals = _pairs(both)
    misses = ratings.misses(criterion, rater, against)
    return Agreement(
        criterion,
        rater,
        against,
        n=len(both),
        items=int(items.max()) + 1,
        kappa=kappa,
        ci_low=low,
        ci_high=high,
        bias=float((one - other).mean()),
        model_r=model_r.value if model_r else None,
        pairs=pairs,
        reversals=reversals,
        raters_only_score=None if agreement.varies(one) else float(one[0]),
        againsts_only_score=None if agreement.varies(other) else float(other[0]),
        items_with_it=ratings.items_with.get(criterion),
        catches=catches(misses["rater"].tolist(), misses["against"].tolist()) if len(misses) else None,
    )


def model_means(both: pd.DataFrame) -> pd.DataFrame:
    return both.groupby("model", as_index=False)[["rater", "against"]].mean()


def _pairs(both: pd.DataFrame) -> tuple[int, tuple[Reversal, ...]]:
    (items, _), (columns, models) = pd.factorize(both["item"]), pd.factorize(both["model"])
    scores = np.full((len(models), items.max() + 1, 2), np.nan)
    scores[columns, items] = both[["against", "rater"]].to_numpy()
    pairs, reversals = 0, []
    for first, second in combinations(range(len(models)), 2):
        gaps = scores[first] - scores[second]
        gaps = gaps[~np.isnan(gaps[:, 0])]
        if not len(gaps):
            continue
        pairs += 1
        peoples, raters = gaps.mean(axis=0)
        if peoples * raters < 0 and all(map(is_a_gap, gaps.T)):
            better, worse = (first, second) if peoples > 0 else (second, first)
            reversals.append(Reversal(models[better], models[worse], abs(peoples), -abs(raters)))
    return pairs, tuple(sorted(reversals, key=lambda reversal: reversal.raters_gap - reversal.peoples_gap))


def is_a_gap(differences: stats.Floats) -> bool:
    p = stats.paired(differences).p
    return p is not None and p < stats.LEVEL


def largest_disagreements(ratings: Ratings, criterion: str, judge: str, most: int) -> list[Disagreement]:
    both = ratings.both(criterion, judge)
    gaps = (both["rater"] - both["against"]).abs()
    return frames.typed(both.loc[gaps[gaps > 1e-9].nlargest(most).index], Disagreement)


def table(agreements: list[Agreement]) -> pd.DataFrame:
    rows = []
    for measured in agreements:
        counts = measured.catches._asdict() if measured.catches else {}
        rows.append(asdict(measured) | {"reversed": len(measured.reversals)} | counts)
    frame = pd.DataFrame(rows, columns=COLUMNS)
    frame = frame.astype(dict.fromkeys(COLUMNS[4:9], float) | dict.fromkeys(COLUMNS[9:], "Int64"))
    frame.loc[frame["pairs"] == 0, ["pairs", "reversed"]] = None
    return frame
