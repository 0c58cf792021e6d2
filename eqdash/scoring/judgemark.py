"""The Judgemark v1 formula and its bias measures (Paech, EQ-Bench repository, lib/judgemark.py)."""

import math
from collections.abc import Container, Mapping, Sequence
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from eqdash.core import lookups
from eqdash.scoring import stats

# A writer needs more stories than this.
FEW_STORIES = 10
PANEL = (
    "gpt-4-0125-preview",
    "claude-3-opus-20240229",
    "claude-3-sonnet-20240229",
    "claude-3-haiku-20240307",
    "mistral-small",
    "mistral-medium",
    "mistral-large-2402",
)


class Figures(NamedTuple):
    judgemark: float | None = None
    arena_corr: float | None = None
    eqb_corr: float | None = None
    std_dev: float | None = None
    self_bias: float | None = None
    family_bias: float | None = None
    # Two standard deviations of the other writers' residuals: a bias inside this is noise.
    bias_noise: float | None = None


@cache
def _reference(column: str) -> dict[str, float]:
    rows = lookups.table("figures/judgemark_v1_writers.csv")
    return {row["writer"]: float(row[column]) for row in rows if row[column]}


@cache
def published_means() -> dict[str, dict[str, float]]:
    means: dict[str, dict[str, float]] = {}
    for row in lookups.table("figures/judgemark_v1_scores.csv"):
        means.setdefault(row["judge"], {})[row["writer"]] = float(row["score"])
    return means


def from_stories(judge: lookups.Model, stories: Mapping[str, Sequence[float]]) -> Figures:
    """Figures from each writer's story scores. All 19 writers need more than ten."""
    writers = [row["writer"] for row in lookups.table("figures/judgemark_v1_writers.csv")]
    if any(len(stories.get(writer, ())) <= FEW_STORIES for writer in writers):
        return Figures()
    return from_means(judge, {writer: fmean(stories[writer]) for writer in writers}, _anova(stories))


def _anova(stories: Mapping[str, Sequence[float]]) -> float:
    shortest = min(map(len, stories.values()))
    scores = np.array([story_scores[:shortest] for story_scores in stories.values()])
    between = shortest * scores.mean(axis=1).var(ddof=1)
    within = scores.var(axis=1, ddof=1).mean()
    if within < 1e-12:
        return math.inf if between > 1e-12 else 0.0
    return float(between / within)


def from_means(judge: lookups.Model, means: Mapping[str, float], anova_f: float) -> Figures:
    ranked = sorted(means, key=means.__getitem__, reverse=True)
    pearsons, kendalls = [], []
    for writers in (ranked, ranked[:8]):
        for reference in (_reference("arena_elo"), _reference("eq_bench")):
            xs, ys = zip(*((means[w], reference[w]) for w in writers if w in reference), strict=True)
            correlation = stats.correlation(xs, ys)
            pearsons.append(correlation.value if correlation else None)
            kendalls.append(stats.kendall(xs, ys))
    spread = stdev(means.values())
    # A judge that gives all writers the same score has no correlation, and earns nothing for it.
    pearson, kendall = (fmean(value or 0 for value in values) for values in (pearsons, kendalls))
    score = 25 * sum(min(max(part, 0), 1) for part in (pearson, kendall, spread / 15, anova_f / 28))
    panel = {name: published_means()[name] for name in PANEL}
    return Figures(score, pearsons[0], pearsons[1], spread, *biases(judge, means, panel, _in_a_family()))


def relation(judge: lookups.Model, writer: str) -> str:
    """Whether a writer is the judge itself, of its family, or neither."""
    other = lookups.model(writer)
    if other.id == judge.id:
        return "own"
    return "family" if judge.vendor and other.vendor == judge.vendor else "other"


@cache
def _in_a_family() -> set[str]:
    return {row["writer"] for row in lookups.table("figures/judgemark_v1_writers.csv") if row["family"]}


def biases(
    judge: lookups.Model, means: Mapping[str, float], others: Mapping[str, Mapping[str, float]], kin: Container[str]
) -> tuple[float | None, float | None, float]:
    """Self-bias, family bias and their noise, against what the `others` among the judges predict.

    Only the writers in `kin` count as a family's.
    """
    panel = [scores for name, scores in others.items() if lookups.model(name).id != judge.id]
    x = {writer: fmean(member[writer] for member in panel) for writer in means}
    fitted = [writer for writer in means if relation(judge, writer) != "own"]
    curve = np.polynomial.Polynomial.fit([x[w] for w in fitted], [means[w] for w in fitted], 2)
    residuals = {writer: means[writer] - float(curve(x[writer])) for writer in means}
    own = [residuals[writer] for writer in means if writer not in fitted]
    family = [residuals[w] for w in fitted if relation(judge, w) == "family" and w in kin]
    noise = 2 * stdev(residuals[writer] for writer in fitted)
    return fmean(own) if own else None, fmean(family) if family else None, noise
