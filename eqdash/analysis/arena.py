"""Today's Arena board: a model's general strength, and whether today's boards simply follow it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from eqdash.analysis import correlation, frames, words
from eqdash.analysis.correlation import Fit
from eqdash.core import lookups
from eqdash.store.database import Store

FILE = "arena.csv"
# The boards of today's models, and what each measures.
SKILLS = {"eq-bench-4": "emotional skill", "eq-bench-3": "emotional skill", "judgemark-v4": "skill as a judge"}
MOST_NAMED = 2


@dataclass(frozen=True)
class Rating:
    model_id: str
    arena_elo: float
    half_width: float
    # Empty unless Arena lists the model only at a stated effort, such as "high".
    effort: str = ""

    def __str__(self) -> str:
        figure = f"{self.arena_elo:.0f} ±{self.half_width:.0f}"
        return f"{figure} ({self.effort})" if self.effort else figure


@lru_cache(maxsize=4)
def ratings(store: Store) -> dict[str, Rating]:
    """Arena's ratings, by model id."""
    return {rating.model_id: rating for rating in frames.typed(store.query("FROM figures.todays_arena"), Rating)}


def source() -> dict[str, str]:
    return next(row for row in lookups.table("figures/sources.csv") if row["file"] == FILE)


def about() -> str:
    return f"Arena rates general strength by people's votes; this is its board of {source()['date']}."


@lru_cache(maxsize=8)
def fit(store: Store, benchmark: str) -> Fit:
    """A board's published scores against Arena's ratings, for the models that are on both."""
    points = store.query(
        """SELECT model, vendor, score AS y, (ci_high - ci_low) / 2 AS half, arena_elo AS x, half_width, effort
        FROM figures.published JOIN figures.todays_arena USING (model_id)
        WHERE benchmark = $benchmark ORDER BY y DESC""",
        benchmark=benchmark,
    )
    return correlation.fit(points.assign(short=points["model"].str.rpartition("/")[2]))


def clear_of_the_line(fitted: Fit) -> tuple[list[str], list[str]]:
    """The models above the line and those below it, furthest first, if both boards' intervals can't explain that."""
    points = fitted.points.sort_values("residual")
    noise = np.hypot(points["half"].fillna(0), fitted.slope * points["half_width"])
    above = points[points["residual"] > noise]
    below = points[points["residual"] < -noise]
    return above["short"].tolist()[::-1], below["short"].tolist()


def headline(store: Store, benchmark: str) -> str:
    fitted = fit(store, benchmark)
    assert fitted.r
    degree = fitted.closeness("closely", "only in part", "hardly at all")
    above, below = clear_of_the_line(fitted)
    title = store.benchmark(benchmark).title
    return (
        f"On {title}, {SKILLS[benchmark]} follows general strength {degree}.\n"
        f"{words.listing(above[:MOST_NAMED])} stand furthest above the line, "
        f"and {words.listing(below[:MOST_NAMED])} furthest below."
    )


def method(store: Store, benchmark: str) -> str:
    fitted = fit(store, benchmark)
    return f"The line is the score that a model's Arena rating predicts: {fitted.in_words()}. {about()}"


def correlations(store: Store) -> pd.DataFrame:
    """Today's boards against today's Arena, and then the first two versions of EQ-Bench against figures of 2024."""
    todays = {(benchmark, "arena_elo"): fit(store, benchmark) for benchmark in SKILLS}
    return correlation.table(todays | correlation.of_early_versions(store))
