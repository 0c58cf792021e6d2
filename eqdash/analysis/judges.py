"""Which judges agree with Chatbot Arena about who writes well?"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from eqdash.analysis import correlation, frames, leaderboard, ranking, words
from eqdash.analysis.correlation import Fit
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.scoring import judgemark
from eqdash.store.database import Store
from eqdash.store.results import Results, kept_with_results

COLUMNS = [
    *("judge", "source", "date", "judgemark", "recomputed"),
    *("arena_corr", "eqb_corr", "std_dev", "self_bias", "family_bias"),
]
REFERENCES = {"arena_elo": "Arena Elo", "eq_bench": "EQ-Bench score"}
_FIGURES = {
    "judgemark-v1": """SELECT judge AS model, pearson_arena_elo AS arena_corr, pearson_eq_bench AS eqb_corr,
        std_dev, self_bias, family_bias, anova_f, cost_usd AS cost FROM figures.judgemark_v1_judges""",
    "judgemark-v2": """SELECT judge AS model, stability, human_corr, corr(calibrated_mean, arena_elo) AS arena_corr
        FROM figures.judgemark_v2_judges JOIN figures.judgemark_v2_scores USING (judge)
        JOIN figures.judgemark_v2_writers USING (writer) GROUP BY ALL""",
    "judgemark-v2.1": """SELECT judge AS model, stability, separability, human_corr, cost_usd AS cost
        FROM figures."judgemark_v2.1_judges" """,
    "judgemark-v4": "SELECT judge AS model, cost_usd AS cost FROM figures.judgemark_v4_judges",
}
_WRITERS = {
    "judgemark-v1": """SELECT writer, score AS y, NULL::DOUBLE AS half, arena_elo, eq_bench
        FROM figures.judgemark_v1_scores JOIN figures.judgemark_v1_writers USING (writer) WHERE judge = $judge""",
    "judgemark-v2": """SELECT writer, calibrated_mean AS y, calibrated_ci95 AS half, arena_elo, NULL::DOUBLE AS eq_bench
        FROM figures.judgemark_v2_scores JOIN figures.judgemark_v2_writers USING (writer) WHERE judge = $judge""",
}
BENCHMARKS = list(_FIGURES)


@kept_with_results()
def table(results: Results) -> pd.DataFrame:
    """The board with each judge's metrics. `recomputed` is eqdash's own result from the writer means."""
    name = results.benchmark.name
    if name not in _FIGURES:
        raise UserError(f"{results.benchmark.title} has no judges: choose from {', '.join(BENCHMARKS)}.")
    published = _published(results.store, name)
    lines = [
        line | {"recomputed": summary.score} if summary.has_scores else line | published.get(summary.model, {})
        for line, summary in zip(frames.cells(leaderboard.board(results)), leaderboard.summaries(results), strict=True)
    ]
    frame = pd.DataFrame(lines).assign(judge=lambda f: f["model"], judgemark=lambda f: f["score"])
    numbers = [*COLUMNS[3:], "bias_noise", "cost", "stability", "separability", "human_corr", "ci_low", "ci_high"]
    return frame.reindex(columns=list(dict.fromkeys([*frame.columns, *numbers]))).astype(dict.fromkeys(numbers, float))


@dataclass(frozen=True)
class Metrics:
    """What is known of a judge beside its score."""

    arena_corr: float | None = None
    cost: float | None = None
    self_bias: float | None = None
    family_bias: float | None = None
    bias_noise: float = 0.0


@kept_with_results()
def metrics(results: Results) -> dict[RunSummary, Metrics]:
    return dict(zip(leaderboard.summaries(results), frames.typed(table(results), Metrics), strict=True))


@lru_cache(maxsize=8)
def _published(store: Store, name: str) -> dict[str, dict[Any, Any]]:
    by_model = {row["model"]: row for row in store.query(_FIGURES[name]).to_dict("records")}
    if name == "judgemark-v1":
        for judge, means in judgemark.published_means().items():
            figures = judgemark.from_means(lookups.model(judge), means, by_model[judge]["anova_f"])
            by_model[judge] |= {"recomputed": figures.judgemark, "bias_noise": figures.bias_noise}
    every = _calibrated_means() if name == "judgemark-v2" else {}
    for judge, means in every.items():
        biases = judgemark.biases(lookups.model(judge), means, every, kin=means)
        by_model[judge] |= dict(zip(("self_bias", "family_bias", "bias_noise"), biases, strict=True))
    return by_model


def _calibrated_means() -> dict[str, dict[str, float]]:
    """Judgemark v2's score for each writer, by judge."""
    means: dict[str, dict[str, float]] = {}
    for row in lookups.table("figures/judgemark_v2_scores.csv"):
        means.setdefault(row["judge"], {})[row["writer"]] = float(row["calibrated_mean"])
    return means


def april_2024(results: Results) -> pd.DataFrame:
    """The nine rows of Symbl.ai's table, under its spellings and its date."""
    if results.benchmark.name != "judgemark-v1":
        raise UserError("The table of April 2024 is of judgemark-v1.")
    listed = results.store.query(
        """SELECT judge, model_id, judgemark, date FROM figures.judgemark_v1_symbl
        JOIN figures.linked ON model = judge JOIN figures.sources USING (file) WHERE file = 'judgemark_v1_symbl.csv'"""
    )
    known = table(results).drop(columns=["judge", "judgemark", "date"])
    return listed.merge(known[known["key"].isna()], on="model_id").sort_values("judgemark", ascending=False)


def with_writers(results: Results) -> list[RunSummary]:
    """The judges whose score for each writer is known."""
    every = leaderboard.summaries(results) if results.benchmark.name in _WRITERS else []
    return [row for row in every if (row.answered if row.has_scores else row.source == "published")]


@kept_with_results(most=64)
def writers(results: Results, label: str, reference: str) -> tuple[Fit, list[str]]:
    """A judge's score for each writer against the writer's reference value, and the writers that have none."""
    row = leaderboard.resolve(results, label)
    if row.has_scores:
        scores = results.store.query(
            """SELECT writer, score AS y, ci_high - score AS half, arena_elo, eq_bench FROM store.dimensions
            JOIN figures.judgemark_v1_writers ON writer = dimension WHERE key = $key AND score NOT NULL""",
            key=row.key,
        )
    else:
        scores = results.store.query(_WRITERS[results.benchmark.name], judge=row.model)
    judge = lookups.Model(row.model_id, row.vendor)
    scores = scores.sort_values("y", ascending=False).assign(
        x=scores[reference],
        short=lambda f: [name.rpartition("/")[2] for name in f["writer"]],
        vendor=lambda f: [lookups.model(name).vendor or "" for name in f["writer"]],
        relation=lambda f: [judgemark.relation(judge, name) for name in f["writer"]],
    )
    missing = scores[scores["x"].isna()]
    return correlation.fit(scores), [f"{name} ({score:.1f})" for name, score in missing[["short", "y"]].to_numpy()]


def agreement(row: RunSummary, fit: Fit, reference: str) -> str:
    if fit.r is None:
        return f"{row.short} has scored too few writers, or scored them all alike: {fit.in_words()}."
    degree = fit.closeness("closely", "loosely", "poorly")
    return f"{row.short}'s scores for the writers follow their {REFERENCES[reference]} {degree}: {fit.in_words()}."


def bias(results: Results, row: RunSummary) -> str:
    """A judge's favour for its own and its family's writing, beside the size that chance would give."""
    line = metrics(results)[row]
    biases = {"its own writing": line.self_bias, "its family's writing": line.family_bias}
    parts = {name: value for name, value in biases.items() if value is not None}
    if not parts:
        return ""
    beyond = "beyond" if max(map(abs, parts.values())) > line.bias_noise else "within"
    # Judgemark v2 scores out of 10, and v1 out of 100.
    places = 2 if line.bias_noise < 1 else 1
    scored = " and ".join(f"{name} {value:+.{places}f}" for name, value in parts.items()).replace("-", "−")
    noise = f"±{line.bias_noise:.{places}f}"
    return f"Against the panel, it scores {scored} points: {beyond} the {noise} seen for other writers."


def favours_itself(results: Results, rows: list[RunSummary]) -> str:
    """A warning that names those of the judges whose favour for their own writing is beyond noise."""
    measured = [(row, metrics(results)[row]) for row in rows]
    return " ".join(
        f"{row.short} favours its own writing, by {figures.self_bias:.2f} points more than the other judges predict. "
        f"Noise would explain up to {figures.bias_noise:.2f}."
        for row, figures in measured
        if figures.self_bias is not None and figures.self_bias > figures.bias_noise
    )


def self_favour_unknown(results: Results, rows: list[RunSummary]) -> str:
    """Names those of the judges whose own writing was never scored, so that silence is not taken for fairness."""
    unknown = [row.short for row in rows if metrics(results)[row].self_bias is None]
    if not unknown:
        return ""
    if with_writers(results):
        why = "it is not among the writers that were judged"
    else:
        why = "only totals are published"
    return f"For {words.listing(unknown)}, we can't tell whether it favours its own writing, as {why}."


def headline(results: Results, frame: pd.DataFrame) -> str:
    """Who leads is said as the Leaderboard says it."""
    sentence = ranking.by_score(results, leaderboard.summaries(results))
    ranked = frame[frame["ranked"]]
    if ranked["arena_corr"].notna().any():
        closest = ranked.nlargest(1, "arena_corr").iloc[0]
        sentence += f"\n{closest['short']} agrees most with Arena (r = {closest['arena_corr']:.2f})."
    return sentence
