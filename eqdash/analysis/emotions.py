"""Which emotions does each model misread, and in which direction?"""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from eqdash.analysis import frames, leaderboard, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.scoring import stats
from eqdash.store import records
from eqdash.store.results import Results, kept_with_results
from eqdash.tasks import choice as choice_task
from eqdash.tasks.choice.item import ChoiceItem

THIN = 5
FAMILIES, THE_EIGHT, EVERY = "families", "eight", "every"
_SUMS = "sum(n)::INT AS n, fsum(abs_error) AS abs_error, fsum(error) AS error, fsum(squared_error) AS squared"


@dataclass(frozen=True)
class Cell:
    """One run on one topic, in one measure."""

    label: str
    short: str
    topic: str
    n: int
    thin: bool
    value: float | None = None
    low: float | None = None
    high: float | None = None
    # The value less the mean of all models.
    relative: float | None = None


def in_measure(frame: pd.DataFrame, measure: str) -> list[Cell]:
    """`cells` as records of `mean_abs_error` or of `bias`."""
    names = {measure: "value", **{f"{measure}_{part}": part for part in ("low", "high", "relative")}}
    return frames.typed(frame.rename(columns=names), Cell)


def _topic(grouping: str) -> tuple[str, list[str]]:
    """The column that names a cell's topic, and the emotions or the family that count. With none, all do."""
    if grouping == FAMILIES:
        return "family", []
    if grouping == THE_EIGHT:
        return "emotion", list(lookups.THE_EIGHT)
    return "emotion", [] if grouping == EVERY else [grouping]


def cells(results: Results, rows: list[RunSummary], grouping: str = EVERY) -> pd.DataFrame:
    """For each run and topic: n, `mean_abs_error` and `bias` with intervals, and both relative to all models.

    On a choice benchmark the error is the share of items missed, and there is no bias.
    """
    benchmark = results.benchmark
    if not benchmark.emotion_error:
        raise UserError(
            f"{benchmark.title} has no results by emotion; for its sub-scores, "
            f"run `eqdash leaderboard {benchmark.name} --by dimension`."
        )
    runs = {row.key: row for row in rows if row.key}
    sums, means = _sums(results, tuple(runs), grouping), everyone(results, grouping)
    sums = sums.iloc[np.argsort(pd.Index(runs).get_indexer(pd.Index(sums["key"])), kind="stable")]
    columns: dict[str, Any] = {name: sums[name].to_numpy() for name in ("key", "topic", "n")}
    columns |= {
        name: [getattr(runs[key], name) for key in columns["key"]] for name in ("model", "run", "label", "short")
    }
    n, squared = sums["n"].to_numpy(float), sums["squared"].to_numpy(float)
    for measure, total in (("mean_abs_error", "abs_error"), ("bias", "error")):
        mean = columns[measure] = sums[total].to_numpy(float) / n
        if benchmark.emotion_error == "miss" and measure != "bias":
            ends = [stats.wilson(share, size) for share, size in zip(mean, n, strict=True)]
            low = np.array([end.low for end in ends], float)
            high = np.array([end.high for end in ends], float)
        else:
            low, high = stats.mean_intervals(n, mean, squared)
        # A rating runs from 0 to 10, so no error is larger than that.
        columns[f"{measure}_low"] = np.maximum(low, -10 if measure == "bias" else 0)
        columns[f"{measure}_high"] = np.minimum(high, 10)
        columns[f"{measure}_relative"] = mean - means[measure].reindex(columns["topic"]).to_numpy(float)
    return pd.DataFrame(columns | {"thin": n < THIN})


@kept_with_results()
def _sums(results: Results, keys: tuple[int, ...], grouping: str) -> pd.DataFrame:
    topic, within = _topic(grouping)
    column = "emotion" if grouping == THE_EIGHT else "family"
    counted = f"len($within::TEXT[]) = 0 OR list_contains($within::TEXT[], {column})"
    sums = results.query(
        f"SELECT key, {topic} AS topic, {_SUMS} FROM store.emotion_errors "
        f"WHERE {counted} GROUP BY ALL ORDER BY topic, key",
        keys,
        within=within,
    )
    # A miss has no direction.
    return sums.assign(error=np.nan) if results.benchmark.emotion_error == "miss" else sums


@kept_with_results(most=64)
def everyone(results: Results, grouping: str) -> pd.DataFrame:
    """The mean over the ranked runs (or all, if none is ranked), by topic, most often rated first."""
    frame = leaderboard.board(results)
    runs = frame[frame["key"].notna()]
    keys = runs["key"][runs["ranked"]] if runs["ranked"].any() else runs["key"]
    return _everyone(results, tuple(keys.tolist()), grouping)


def _everyone(results: Results, keys: tuple[int, ...], grouping: str) -> pd.DataFrame:
    sums = _sums(results, keys, grouping)
    means = sums.assign(mean_abs_error=sums["abs_error"] / sums["n"], bias=sums["error"] / sums["n"])
    by_topic = means.groupby("topic").agg({"n": "max", "mean_abs_error": "mean", "bias": "mean"})
    return by_topic.sort_values("n", ascending=False, kind="stable")


def headline(results: Results, cells: list[Cell], measure: str, relative: bool) -> str:
    solid = [cell for cell in cells if not cell.thin]
    caution = "" if solid else f"\nEvery cell has fewer than {THIN} ratings, so take it as a hint."
    values = {
        cell: value for cell in solid or cells if (value := cell.relative if relative else cell.value) is not None
    }
    if not values:
        return "No other run has these emotions to compare with."
    worst = max(values, key=lambda cell: abs(values[cell]) if measure == "bias" else values[cell])
    topics = sorted({cell.topic for cell in values})
    means = pd.Series({topic: fmean(values[cell] for cell in values if cell.topic == topic) for topic in topics})
    choice = results.benchmark.emotion_error == "miss"
    amount = "{:.0%}" if choice else "{:.1f} points"
    if relative:
        side = "above" if values[worst] > 0 else "below"
        what = "its ratings there are" if measure == "bias" else "its error there is"
        return (
            f"{worst.short} stands out most on {worst.topic}: {what} "
            f"{amount.format(abs(values[worst]))} {side} the mean of all models.{caution}"
        )
    if measure == "bias":
        over, under = means.idxmax(), means.idxmin()
        leanings = [f"over-read {over} most ({means.max():+.1f} points)"] if means.max() > 0 else []
        if means.min() < 0:
            leanings.append(f"under-read {under} most ({means.min():+.1f} points)")
        return f"These models {' and '.join(leanings) or 'lean neither way'}.".replace("(-", "(−") + caution
    size = f"{means.max():.0%} of items missed" if choice else f"off by {means.max():.1f} points out of 10"
    return (
        f"These models misread {means.idxmax()} most ({size}).\nThe largest error is "
        f"{worst.short} on {worst.topic}, at {amount.format(values[worst])}.{caution}"
    )


def weakest(results: Results, row: RunSummary, most: int = 3) -> pd.DataFrame:
    """A run's worst families of emotion, among those with enough ratings."""
    families = cells(results, [row], FAMILIES)
    return families[~families["thin"] & (families["mean_abs_error"] > 0)].nlargest(most, "mean_abs_error")


def picked_instead(results: Results, rows: list[RunSummary]) -> pd.DataFrame:
    """On items that ask for an emotion: what the runs chose when they were wrong."""
    counts: Counter[tuple[str, str]] = Counter()
    for row in rows:
        counts.update(_confusions(results, row.key))
    lines = [(*pair, times) for pair, times in counts.most_common()]
    return pd.DataFrame(lines, columns=["Right emotion", "Picked instead", "Times"])


@kept_with_results(most=256)
def _confusions(results: Results, key: int) -> list[tuple[str, str]]:
    wrong = results.query("SELECT item, answer FROM store.answers WHERE status = 'scored' AND repeat = 1", [key])
    picks = {item: answer.partition("+")[0] for item, answer in wrong.to_numpy()}
    return [
        (right[0], choice_task.emotion_named(item.options[picks[item.id]]))
        for item in records.items(results, key)
        if isinstance(item, ChoiceItem)
        and picks.get(item.id) in item.options.keys() - {item.answer}
        and (right := choice_task.TASK.emotions(item))
    ]


def dimension_headline(scores: pd.DataFrame) -> str:
    """The headline for sub-scores where higher is better."""
    scores = scores[scores["score"].notna()]
    means = scores.groupby("dimension")["score"].mean()
    low = scores.nsmallest(1, "score").iloc[0]
    lowest = words.listing(
        words.dimension(str(name)).lower() for name in means.index[means <= means.min() + abs(means.min()) / 50]
    )
    return (
        f"These models score lowest on {lowest} ({means.min():.1f} on average).\n"
        f"The lowest cell is {low['short']}'s {words.dimension(str(low['dimension'])).lower()}, at {low['score']:.1f}."
    )


def style_headline(scores: pd.DataFrame) -> str:
    """The headline for sub-scores that only describe a style."""
    widest = str(scores.groupby("dimension")["score"].agg(np.ptp).idxmax())
    ordered = scores[scores["dimension"] == widest].sort_values("score")
    low, high = ordered.iloc[0], ordered.iloc[-1]
    return (
        f"In style, these models differ most on “{words.dimension(widest).lower()}”: "
        f"from {low['score']:.1f} for {low['short']} to {high['score']:.1f} for {high['short']}."
    )


def coverage(grouping: str, topics: list[str], most: int) -> str:
    """What a heatmap's columns leave out, if anything."""
    if grouping == THE_EIGHT and (missing := [family for family in lookups.THE_EIGHT if family not in topics]):
        return f"No item here has {words.listing(missing, 8)}. "
    return f"The {len(topics) - most} rarest are only in the table. " if len(topics) > most else ""
