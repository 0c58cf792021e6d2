"""Across benchmarks: each vendor's best, what is published of a model, list prices, and sources."""

from collections.abc import Iterable
from functools import cache, lru_cache

import pandas as pd

from eqdash.analysis import leaderboard, words
from eqdash.analysis.frames import Row
from eqdash.core import lookups
from eqdash.store.database import Results, Store

MAIN = ("eq-bench-4", "eq-bench-3", "eq-bench-v2", "awarellm", "judgemark-v4")
# A blended price assumes three tokens in for each token out.
INPUT_SHARE = 0.75
_NO_PRICE: Row = dict.fromkeys(["price", "price_in", "price_out", "price_date", "price_source", "seller"])


def best_of_vendors(rows: list[Row]) -> list[Row]:
    best: dict[str, Row] = {}
    for row in rows:
        if row["ranked"] and row["vendor"]:
            best.setdefault(row["vendor"], row)
    return list(best.values())


def vendors(store: Store) -> list[Row]:
    """A row for each vendor and a column for each main benchmark, in words, as the scales differ."""
    every = [store.results(name) for name in MAIN]
    blank = dict.fromkeys((results.benchmark.title for results in every), "")
    found: dict[str, Row] = {}
    for results in every:
        for row in best_of_vendors(leaderboard.rows(results)):
            cell = f"#{row['position']} {row['short']} ({words.figure(row['score'], results.benchmark)})"
            found.setdefault(row["vendor"], {"Vendor": row["vendor"]} | blank)[results.benchmark.title] = cell
    return list(found.values())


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


def with_prices(rows: list[Row]) -> list[Row]:
    """Rows with their list prices, which are None where the list does not name the model."""
    return [row | _list_prices().get(row["model_id"], _NO_PRICE) for row in rows]


@cache
def _list_prices() -> dict[str, Row]:
    found = {}
    for row in lookups.table("prices.csv"):
        price_in, price_out = float(row["price_in"]), float(row["price_out"])
        blended = price_in * INPUT_SHARE + price_out * (1 - INPUT_SHARE)
        found[row["model_id"]] = row | {"price_in": price_in, "price_out": price_out, "price": blended}
    return found


def best_value(priced: list[Row]) -> list[Row]:
    """Models that no cheaper model outscores, cheapest first."""
    found: list[Row] = []
    for row in sorted(priced, key=lambda row: (row["price"], -row["score"])):
        if not found or row["score"] > found[-1]["score"]:
            found.append(row)
    return found


def price_headline(results: Results, priced: list[Row]) -> str:
    *cheaper, top = best_value(priced)
    said = f"{top['short']} scores highest among models with a list price, at ${top['price']:.2f} a million tokens."
    if not cheaper:
        return said
    cheap = cheaper[-1]
    gap = words.figure(top["score"] - cheap["score"], results.benchmark)
    return f"{said} The best cheaper one is {cheap['short']}: ${cheap['price']:.2f}, and {gap} points lower."


def sources_of(results: Results, also: Iterable[str] = ()) -> list[dict[str, str]]:
    """Where a benchmark's published figures come from."""
    rows = leaderboard.rows(results)
    rescored = ["rescored"] if any(row["source"] == "rescored" for row in rows) else []
    files = dict.fromkeys([*(row["file"] for row in rows), *rescored, *also])
    return [row for file in files for row in lookups.table("figures/sources.csv") if row["file"] == file]


def dated(results: Results) -> str:
    """Whose the figures are: the judge, or the publisher with the date and whether that is old."""
    if results.benchmark.kind == "rubric" and (rows := leaderboard.rows(results)):
        judges = leaderboard.judge_names([row["settings"] for row in rows])
        return f"Judged by {words.listing(dict.fromkeys(judges))}."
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
