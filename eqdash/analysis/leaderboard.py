"""Who leads: every run and published total of a benchmark, in order, with how sure each place is."""

from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype

from eqdash.analysis import comparability, frames, settings, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import Benchmark
from eqdash.core import lookups, naming
from eqdash.core.clock import discard_future_date
from eqdash.core.errors import UserError, unknown
from eqdash.core.naming import Named
from eqdash.core.run_settings import Settings
from eqdash.packs import tags
from eqdash.scoring import baselines as unread
from eqdash.scoring import ranks
from eqdash.scoring.summary import UnrankedReason
from eqdash.store.database import Store
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["model", "run", "vendor", "source", "date", "score", "ci_low", "ci_high", "answered", "total"]
_WHOLE_NUMBERS = (
    *("answered", "total", "asked", "replied", "finished", "done", "unreadable", "refused", "truncated", "errors"),
    *("plays", "plays_replied", "plays_finished", "plays_left", "most_repeats", "unjudged"),
    *("misses", "must_pass_items", "people_read", "reasoning_tokens", "position", "rank_low", "rank_high", "key"),
)


@kept_with_results()
def board(results: Results) -> pd.DataFrame:
    """A row for each run or published total, best first. Its `label` is a name that resolves to it alone."""
    runs, totals = results.runs.copy(), _totals(results.store, results.benchmark.name)
    if results.benchmark.board:
        totals = totals[:0]
    runs["date"] = runs["created"].astype(str).str[:10]
    runs["differs"] = _how_they_differ(runs)
    _set_apart(results, runs)
    rescored = runs["model_id"].where(runs["source"] == "rescored")
    runs["published"] = rescored.map(dict(zip(totals["model_id"], totals["score"], strict=True)))
    parts = [runs, totals[~totals["model_id"].isin(rescored.dropna())]]
    rows = pd.concat([part for part in parts if len(part)] or [runs], ignore_index=True)
    rows = rows.reindex(columns=list(dict.fromkeys([*runs.columns, *totals.columns])))
    for column in ("unranked_reason", "caveat", "warnings", "differs"):
        rows[column] = rows[column].astype(object).fillna("")
    rows["ranked"] = rows["unranked_reason"] == UnrankedReason.NONE
    rows = rows.sort_values(["ranked", "score"], ascending=False, kind="stable", ignore_index=True)
    rows["position"] = rows["score"].where(rows["ranked"]).rank(method="min", ascending=False)
    keys = rows["key"][rows["ranked"] & rows["key"].notna()].astype(int)
    if len(keys) and results.benchmark.task.scores_the_model:
        low, high = ranks.ranges(_ahead(results, tuple(keys)))
        rows["rank_low"], rows["rank_high"] = pd.Series(low, keys.index), pd.Series(high, keys.index)
    else:
        rows["rank_low"] = rows["rank_high"] = np.nan
    # Published totals have no counts, and their gaps would turn the runs' counts into floats.
    for column in _WHOLE_NUMBERS:
        if not is_integer_dtype(rows[column]):
            rows[column] = rows[column].astype("Int64")
    return _labelled(rows).assign(note=_notes(results, rows))


@lru_cache(maxsize=32)
def _totals(store: Store, benchmark: str) -> pd.DataFrame:
    return store.query("SELECT * EXCLUDE (benchmark) FROM figures.published WHERE benchmark = $name", name=benchmark)


def _set_apart(results: Results, runs: pd.DataFrame) -> None:
    """Leave unranked the runs whose scores don't compare with the rest."""
    sound = runs.loc[runs["unranked_reason"] == UnrankedReason.NONE, ["panel", "settings", "endpoint"]]
    terms = [
        comparability.terms_of(panel, _settings(text).person, endpoint)
        for panel, text, endpoint in sound.to_numpy().tolist()
    ]
    reasons = comparability.set_apart(terms, results.panel, results.benchmark.has_people)
    if reasons:
        rows = sound.index[list(reasons)]
        runs.loc[rows, "unranked_reason"] = [str(reason) for reason, _ in reasons.values()]
        runs.loc[rows, "caveat"] = [caveat for _, caveat in reasons.values()]


@lru_cache(maxsize=4096)
def _settings(stored: str) -> Settings:
    return Settings.model_validate_json(stored)


def _how_they_differ(runs: pd.DataFrame) -> "pd.Series[str]":
    """For the runs of a model that has several, what sets each apart."""
    if runs["model_id"].is_unique:
        return pd.Series("", runs.index, dtype=str)
    differences: dict[int, str] = {}
    for _, same in runs[runs["model_id"].duplicated(keep=False)].groupby("model_id"):
        unlike = settings.unlike(list(map(_settings, same["settings"])))
        if same["endpoint"].nunique() > 1:
            unlike |= {"endpoint": same["endpoint"].tolist()}
        for place, row in enumerate(same.index):
            differences[row] = "; ".join(f"{title} {values[place]}" for title, values in unlike.items())
    return pd.Series([differences.get(row, "") for row in runs.index], runs.index, dtype=str)


@kept_with_results(most=1)
def _ahead(results: Results, keys: tuple[int, ...]) -> ranks.Flags:
    editions = {key: results.scope.runs[key].edition for key in keys}
    items = results.store.query(
        """SELECT key, hash(item, content) AS item, hash(question) AS question, hash(dimension) AS dimension
        FROM store.items WHERE list_contains($editions, key) ORDER BY key, place""",
        editions=list(set(editions.values())),
    )
    # An item that is the same in two editions has one column.
    columns, _ = pd.factorize(items["item"], sort=True)
    columns_by_edition = {edition: columns[items["key"] == edition] for edition in set(editions.values())}
    items = items.iloc[np.unique(columns, return_index=True)[1]]
    matrix = np.full((len(keys), len(items)), np.nan)
    by_key = results.item_scores(keys)
    for row, key in enumerate(keys):
        if key in by_key:
            places, scores = by_key[key]
            matrix[row].put(columns_by_edition[editions[key]].take(places), scores)
    matrix *= results.benchmark.task.scale
    is_scored = ~np.isnan(matrix).all(axis=0)
    matrix, items = matrix[:, is_scored], items[is_scored]
    weight_classes = pd.factorize(items["dimension"])[0] * results.benchmark.equal_dimensions
    return ranks.ahead(matrix, pd.factorize(items["question"])[0], weight_classes)


def clearly_behind(results: Results, leader: RunSummary) -> set[int]:
    """The keys of the runs that a ranked run is clearly ahead of, by the tests behind the rank ranges."""
    keys = tuple(row.key for row in summaries(results) if row.rank_low)
    behind = _ahead(results, keys)[keys.index(leader.key)]
    return {key for key, is_behind in zip(keys, behind, strict=True) if is_behind}


def _labelled(rows: pd.DataFrame) -> pd.DataFrame:
    run_names = rows["run"].tolist()
    asked = zip(*(rows[column].tolist() for column in ("settings", "endpoint", "model")), strict=True)
    titles = [
        _settings(text).title_of(endpoint, model) if isinstance(text, str) else model for text, endpoint, model in asked
    ]
    title_counts = Counter(titles)
    shares_its_model = rows["model_id"].duplicated(keep=False).tolist()
    labels, shorts = [], []
    for run, title, is_shared in zip(run_names, titles, shares_its_model, strict=True):
        is_a_run = isinstance(run, str)
        if is_a_run and not run.startswith(f"{title}@"):
            # A run that the user has named goes by that name.
            labels.append(run)
            shorts.append(run)
            continue
        label = title
        if is_shared or title_counts[title] > 1:
            label = run if is_a_run else f"{title}@published"
        labels.append(label)
        shorts.append(_short(label))
    short_counts = Counter(shorts)
    shorts = [label if short_counts[short] > 1 else short for label, short in zip(labels, shorts, strict=True)]
    return rows.assign(label=pd.Series(labels, dtype=str), short=pd.Series(shorts, dtype=str))


def _short(label: str) -> str:
    name = label.rpartition("/")[2] or label
    return name if len(name) <= 44 else f"{name[:24]}…{name[-19:]}"


@kept_with_results()
def baselines(results: Results) -> pd.DataFrame:
    """`baseline, dimension, score`, where an empty dimension is the overall score."""
    benchmark = results.benchmark
    if benchmark.name == "judgemark-v1":
        sql = "SELECT 'random scores' AS baseline, '' AS dimension, judgemark AS score"
        return results.store.query(f"{sql} FROM figures.judgemark_v1_judges WHERE is_baseline")
    if benchmark.runnable and benchmark.fetched:
        baseline_rows = _computed_baselines(benchmark, results.tag_filter)
    else:
        shipped = [row for row in lookups.table("rescored/baselines.csv") if row["benchmark"] == benchmark.name]
        baseline_rows = [unread.Baseline(row["baseline"], row["dimension"], float(row["score"])) for row in shipped]
    return pd.DataFrame(baseline_rows, columns=list(unread.Baseline._fields))


@lru_cache(maxsize=32)
def _computed_baselines(benchmark: Benchmark, chosen: tags.Filter) -> list[unread.Baseline]:
    return unread.of(benchmark, [item for item in benchmark.items() if tags.keeps(chosen, item)])


@kept_with_results()
def overall_baselines(results: Results) -> dict[str, float]:
    baseline_rows = baselines(results)
    baseline_rows = baseline_rows[baseline_rows["dimension"] == ""].sort_values("score", ascending=False, kind="stable")
    return dict(zip(baseline_rows["baseline"], baseline_rows["score"], strict=True))


def _notes(results: Results, rows: pd.DataFrame) -> list[str]:
    best = next(iter(overall_baselines(results).items()), None)
    columns = [rows[name].tolist() for name in ("caveat", "score", "ci_low", "model")]
    notes = []
    for caveat, score, low, model in zip(*columns, strict=True):
        remarks = [f"not ranked ({caveat})"] if caveat else []
        if best and words.known(score) and score <= best[1] + 1e-9:
            remarks.append(f"does not beat {best[0]}")
        elif best and words.known(low) and low <= best[1]:
            remarks.append(f"not clearly above {best[0]}")
        if (results.benchmark.name, model) == ("judgemark-v2", "liquid/lfm-7b"):
            remarks.append("its source marks the run as incomplete")
        notes.append("; ".join(remarks))
    return notes


@kept_with_results()
def summaries(results: Results) -> list[RunSummary]:
    return frames.typed(board(results), RunSummary, settings=_settings, unranked_reason=UnrankedReason)


def names_a_run(summary: RunSummary, name: str) -> bool:
    """Whether a name points at this very run or total, as against at its model."""
    is_its_file = name.endswith(".jsonl") and summary.path == str(Path(name).absolute())
    is_its_own_label = name == summary.label and name != summary.model
    return is_its_file or is_its_own_label or name == summary.run


def named_run(results: Results, name: str) -> RunSummary | None:
    return next((row for row in summaries(results) if names_a_run(row, name)), None)


def named(row: RunSummary) -> Named:
    return Named(row.endpoint, row.model, row.model_id)


def find(results: Results, name: str) -> RunSummary | None:
    """The row that a name means: a run by its name or file, or a model's newest that is complete or has a miss."""
    if row := named_run(results, name):
        return row
    meant = naming.meant(name, map(named, summaries(results)))
    return max((row for row in summaries(results) if named(row) in meant), key=_preference, default=None)


def _preference(row: RunSummary) -> tuple[object, ...]:
    if not row.has_scores:
        return (False,)
    created = discard_future_date(datetime.fromisoformat(row.created))
    # An unfinished run that has missed is not passed over for an older one.
    is_telling = bool(row.misses or (row.complete and not row.outdated))
    return True, not row.outside, is_telling, created, row.misses or 0


def resolve(results: Results, name: str) -> RunSummary:
    if row := find(results, name):
        return row
    if not summaries(results):
        raise UserError(f"Nothing has been run on {results.benchmark.name} yet, so “{name}” has no result there.")
    raise unknown("model or run", name, (row.label for row in summaries(results)), f" on {results.benchmark.name}")


def side_with(sides: Sequence[Results], names: Sequence[str]) -> Results:
    """The published board or the runs made here, whichever has more of these names. A tie goes to the runs."""
    return max(reversed(sides), key=lambda side: sum(find(side, name) is not None for name in names))


def check_one_scale(sides: Sequence[Results], names: Sequence[str]) -> None:
    chosen = side_with(sides, names)
    for name in (name for name in names if not find(chosen, name) and any(find(side, name) for side in sides)):
        has = "only a published figure" if chosen.benchmark.runnable else "only a score measured here"
        raise UserError(f"{name} has {has} on {chosen.benchmark.title}, and the two scales do not compare.")


def check_new_name(results: Results, row: RunSummary, name: str) -> None:
    other = find(results, name.strip())
    if other and other.path != row.path:
        raise UserError(f"“{name.strip()}” already means {other.label} on {results.benchmark.name}.")


def shortlisted(results: Results, names: list[str]) -> tuple[list[RunSummary], list[str]]:
    """The rows of a shortlist, and the names that have none here. A run's name stands for its model elsewhere."""
    by_name = {name: find(results, name) or find(results, name.rpartition("@")[0] or name) for name in names}
    distinct = {row.label: row for row in by_name.values() if row}
    return list(distinct.values()), [name for name, row in by_name.items() if not row]


@dataclass(frozen=True)
class DimensionScore:
    label: str
    short: str
    source: str
    dimension: str
    score: float
    ci_low: float | None = None
    ci_high: float | None = None


def baseline_scores(results: Results, dimensions: Container[str]) -> list[DimensionScore]:
    return [
        DimensionScore(name, f"Baseline: {name}", "baseline", dimension, score)
        for name, dimension, score in baselines(results).to_numpy()
        if dimension in dimensions
    ]


@kept_with_results()
def by_dimension(results: Results) -> pd.DataFrame:
    """The board with a row for each model and dimension. Published totals give their sub-scores."""
    frame, figures = board(results), ["score", "ci_low", "ci_high", "answered", "total"]
    about = frame.drop(columns=figures).reset_index(names="place")
    own = results.by_dimension()
    published = results.store.query(
        "SELECT model, dimension, score FROM figures.published_dimensions WHERE benchmark = $name",
        name=results.benchmark.name,
    )
    parts = [about[about["key"].notna()].merge(own, on="key"), about[about["key"].isna()].merge(published, on="model")]
    dimensions = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    dimensions = dimensions.reindex(columns=[*about.columns, "dimension", *figures])
    dimensions = dimensions.astype({"answered": "Int64", "total": "Int64"})
    return dimensions.sort_values("place", kind="stable", ignore_index=True)


def columns_for(results: Results) -> list[str]:
    """The board's columns that only a pack with must-pass criteria or simulated people has."""
    columns = []
    if results.benchmark.has_must_pass:
        columns += ["misses", "must_pass_items"]
    if results.benchmark.has_feelings:
        columns += ["feelings_read", "feelings_low", "feelings_high", "people_read"]
    return columns
