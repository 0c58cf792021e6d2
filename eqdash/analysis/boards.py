"""Across benchmarks: each vendor's best, what is published of a model, list prices, and sources."""

from functools import lru_cache

import pandas as pd

from eqdash import lookups
from eqdash.analysis import leaderboard, words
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


@lru_cache(maxsize=4)
def list_prices(store: Store) -> pd.DataFrame:
    return store.query(
        "SELECT *, price_in * $share + price_out * (1 - $share) AS price FROM figures.prices",
        share=INPUT_SHARE,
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
    found = store.query("FROM figures.sources WHERE file IN (SELECT unnest($files::TEXT[]))", files=files)
    return [{str(name): value for name, value in row.items()} for row in found.fillna("").to_dict("records")]


def sources_of(results: Results, also: tuple[str, ...] = ()) -> list[dict[str, str]]:
    """Where a benchmark's published figures come from."""
    frame = leaderboard.board(results)
    rescored = ["rescored"] if (frame["source"] == "rescored").any() else []
    return sources(results.store, [*frame["file"].dropna().unique(), *rescored, *also])
