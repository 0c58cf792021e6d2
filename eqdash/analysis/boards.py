"""Across benchmarks: each vendor's best, what is published of a model, list prices, and sources."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import pandas as pd

from eqdash import lookups
from eqdash.analysis import leaderboard, words
from eqdash.records import Settings
from eqdash.store.database import Results, Store

MAIN = ("eq-bench-4", "eq-bench-3", "eq-bench-v2", "awarellm", "judgemark-v4")
# A blended price assumes three tokens in for each token out.
INPUT_SHARE = 0.75


def best_of_vendors(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[frame["ranked"] & frame["vendor"].notna()].drop_duplicates("vendor")


def vendors(store: Store) -> pd.DataFrame:
    """A row for each vendor and a column for each main benchmark, in words, as the scales differ."""
    columns = {}
    for name in MAIN:
        results = store.results(name)
        best = best_of_vendors(leaderboard.board(results))
        columns[results.benchmark.title] = {
            vendor: f"#{position} {short} ({words.figure(score, results.benchmark)})"
            for vendor, position, short, score in best[["vendor", "position", "short", "score"]].to_numpy()
        }
    return pd.DataFrame(columns).fillna("").reset_index(names="Vendor")


@lru_cache(maxsize=4)
def _published(store: Store) -> pd.DataFrame:
    return store.query(
        """SELECT *, rank() OVER (PARTITION BY benchmark ORDER BY score DESC) AS position,
        count(*) OVER (PARTITION BY benchmark) AS size FROM published"""
    )


def published_about(store: Store, name: str) -> dict[str, str]:
    """For each board that lists a model, its figure in words."""
    found = _published(store)
    said = {}
    for row in found[found["model_id"] == lookups.model(name).id].to_dict("records"):
        benchmark = store.benchmark(row["benchmark"])
        place = f"position {row['position']} of {row['size']}"
        said[benchmark.name] = f"{benchmark.title} {words.with_interval(row, benchmark)}, {place}"
    return {name: said[name] for name in store.names() if name in said}


def is_known(store: Store, name: str) -> bool:
    """Whether a name may mean something on some benchmark: a published model, or a run that is here."""
    model = lookups.model(name.rpartition("@")[0] or name)
    headers = [file.header for files in store.run_files().values() for file in files]
    if lookups.is_listed(model) or any(lookups.model(header.model).id == model.id for header in headers):
        return True
    every = store.every({header.benchmark for header in headers}, warn=lambda _: None)
    return any(leaderboard.find(results, name) for results in every)


@lru_cache(maxsize=4)
def list_prices(store: Store) -> pd.DataFrame:
    return store.query(
        "SELECT *, price_in * $share + price_out * (1 - $share) AS price FROM figures.prices", share=INPUT_SHARE
    )


def with_prices(results: Results, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.merge(list_prices(results.store), on="model_id", how="left")


def best_value(priced: pd.DataFrame) -> pd.DataFrame:
    """Models that no cheaper model outscores."""
    ordered = priced.sort_values(["price", "score"], ascending=[True, False])
    return ordered[ordered["score"] > ordered["score"].cummax().shift(fill_value=float("-inf"))]


def price_headline(results: Results, priced: pd.DataFrame) -> str:
    benchmark, value = results.benchmark, best_value(priced)
    top, cheap = value.iloc[-1], value.iloc[max(len(value) - 2, 0)]
    said = f"{top['short']} scores highest among models with a list price, at ${top['price']:.2f} a million tokens."
    if len(value) < 2:
        return said
    gap = words.figure(top["score"] - cheap["score"], benchmark)
    return f"{said} The best cheaper one is {cheap['short']}: ${cheap['price']:.2f}, and {gap} points lower."


def sources(store: Store, files: list[str]) -> list[dict[str, str]]:
    return [row for file in dict.fromkeys(files) for row in _sources(store) if row["file"] == file]


@lru_cache(maxsize=4)
def _sources(store: Store) -> list[Any]:
    return store.query("FROM figures.sources").fillna("").to_dict("records")


def sources_of(results: Results, also: Iterable[str] = ()) -> list[dict[str, str]]:
    """Where a benchmark's published figures come from."""
    frame = leaderboard.board(results)
    rescored = ["rescored"] if (frame["source"] == "rescored").any() else []
    return sources(results.store, [*frame["file"].dropna().unique(), *rescored, *also])


def dated(results: Results) -> str:
    """Whose the figures are: the judge, or the publisher with the date and whether that is old."""
    if results.benchmark.kind == "rubric" and len(results.runs):
        judges = dict.fromkeys(Settings.model_validate_json(text).judge for text in results.runs["settings"])
        return f"Judged by {words.listing(judges)}."
    if not (found := sources_of(results)):
        return ""
    return f"Source: {found[0]['credit']}, {found[0]['date']}. {words.age(found[0]['date'])}".strip()


def best_for(store: Store, names: list[str]) -> str:
    """The benchmark on which most of a shortlist can be compared, preferring today's board."""
    if len(names) < 2:
        return MAIN[0]
    options = dict.fromkeys([*MAIN[:3], *store.run_files()])
    counts = {
        each.benchmark.name: len(leaderboard.shortlisted(each, names)[0])
        for each in store.every(options, lambda _: None)
    }
    return max(counts, key=counts.__getitem__)
