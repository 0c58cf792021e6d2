"""A line through two sets of scores, and EQ-Bench's first two versions against MMLU and the Arena of 2024."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from eqdash.analysis import words
from eqdash.scoring import stats
from eqdash.scoring.stats import Estimate
from eqdash.store.database import Store

# The correlations from which one score is said to follow another closely, and loosely.
CLOSE, LOOSE = 0.85, 0.5
REFERENCES = {"mmlu": "MMLU", "arena_elo": "Arena Elo"}
_POINTS = {
    "v2": """SELECT own.model, own.vendor, own.score AS y, arena.mmlu, arena.arena_elo
        FROM figures.published AS own
        JOIN figures.linked ON linked.model_id = own.model_id AND linked.file = 'lmsys.csv'
        JOIN figures.lmsys AS arena ON arena.model = linked.model WHERE own.benchmark = 'eq-bench-v2'""",
    "v1": """SELECT model, vendor, eq_bench_v1 AS y, mmlu, arena_elo
        FROM figures.eq_bench_v1_paper JOIN figures.linked USING (model) WHERE file = 'eq_bench_v1_paper.csv'""",
}


@dataclass(frozen=True)
class Fit:
    """Points with `x` and `y`, their least-squares line, and each one's `residual`."""

    points: pd.DataFrame
    r: Estimate | None
    slope: float = 0.0
    intercept: float = 0.0

    @property
    def off_the_line(self) -> pd.DataFrame:
        """Points more than two standard deviations from the line, furthest first."""
        distance = self.points["residual"].abs().sort_values(ascending=False)
        return self.points.reindex(distance.index[distance > 2 * self.points["residual"].std()])

    def closeness(self, close: str, loose: str, poor: str) -> str:
        """The one of these words that says how well the points follow the line."""
        if self.r is None or self.r.value < LOOSE:
            return poor
        return close if self.r.value >= CLOSE else loose

    def in_words(self) -> str:
        if self.r is None:
            return f"no correlation can be computed (n = {len(self.points)})"
        span = "" if self.r.low is None else f"95% interval {self.r.low:.2f} to {self.r.high:.2f}, "
        return f"r = {self.r.value:.2f} ({span}n = {len(self.points)})".replace("-", "−")


def fit(points: pd.DataFrame) -> Fit:
    points = points.dropna(subset=["x", "y"]).astype({"x": float, "y": float})
    r = stats.correlation(points["x"], points["y"]) if len(points) > 2 else None
    if r is None:
        return Fit(points.assign(residual=0.0), None)
    slope, intercept = np.polyfit(points["x"], points["y"], 1)
    return Fit(points.assign(residual=points["y"] - slope * points["x"] - intercept), r, slope, intercept)


@lru_cache(maxsize=8)
def against(store: Store, version: str, reference: str) -> Fit:
    points = store.query(f"{_POINTS[version]} ORDER BY y DESC")
    return fit(points.assign(x=points[reference], short=points["model"].str.rpartition("/")[2]))


def headline(store: Store, reference: str) -> str:
    name, first = REFERENCES[reference], against(store, "v1", reference)
    assert first.r
    return (
        f"EQ-Bench v2 follows {name} with {against(store, 'v2', reference).in_words()}.\n"
        f"The {'often quoted ' if reference == 'mmlu' else ''}r = {first.r.value:.2f} is the first version's, "
        f"on {len(first.points)} models."
    )


def outliers(fit: Fit, reference: str) -> str:
    far = fit.off_the_line
    descriptions = [
        f"{words.listing(side['short'])} ({where} than {REFERENCES[reference]} predicts)"
        for side, where in ((far[far["residual"] > 0], "higher"), (far[far["residual"] < 0], "lower"))
        if len(side)
    ]
    if descriptions:
        return f"Off the line: {'; '.join(descriptions)}."
    return "No model is over two standard deviations off the line."


def of_early_versions(store: Store) -> dict[tuple[str, str], Fit]:
    return {(version, name): against(store, version, name) for version in _POINTS for name in REFERENCES}


def table(fits: dict[tuple[str, str], Fit]) -> pd.DataFrame:
    """A row for each version and what it is held against."""
    rows = []
    for (version, reference), fitted in fits.items():
        r, low, high = fitted.r or (None, None, None)
        rows.append((version, reference, r, low, high, len(fitted.points), "; ".join(fitted.off_the_line["model"])))
    return pd.DataFrame(rows, columns=["version", "against", "r", "ci_low", "ci_high", "n", "off_the_line"])
