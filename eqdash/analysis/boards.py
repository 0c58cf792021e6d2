"""Across benchmarks: each vendor's best, what is published of a model, list prices, and sources."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

import pandas as pd

from eqdash.analysis import frames, leaderboard, panels, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import lookups
from eqdash.packs import tags
from eqdash.store.database import Store
from eqdash.store.results import Results

MAIN = ("eq-bench-4", "eq-bench-3", "eq-bench-v2", "awarellm", "judgemark-v4")
# A blended price assumes three tokens in for each token out.
INPUT_SHARE = 0.75


@dataclass(frozen=True)
class ListPrice:
    """Dollars for a million tokens. `price` blends the two."""

    price: float
    price_in: float
    price_out: float
    price_date: str
    price_source: str
    seller: str


class Priced(NamedTuple):
    summary: RunSummary
    listed: ListPrice


def best_of_vendors(rows: list[RunSummary]) -> list[RunSummary]:
    best: dict[str, RunSummary] = {}
    for row in rows:
        if row.ranked and row.vendor:
            best.setdefault(row.vendor, row)
    return list(best.values())


def vendors(store: Store) -> list[dict[str, str]]:
    """A row for each vendor and a column for each main benchmark, in words, as the scales differ."""
    every = [store.sides(name)[0] for name in MAIN]
    blank = dict.fromkeys((results.benchmark.title for results in every), "")
    by_vendor: dict[str, dict[str, str]] = {}
    for results in every:
        for row in best_of_vendors(leaderboard.summaries(results)):
            cell = f"#{row.position} {row.short} ({words.figure(row.score, results.benchmark)})"
            by_vendor.setdefault(vendor := row.vendor or "", {"Vendor": vendor} | blank)[results.benchmark.title] = cell
    return list(by_vendor.values())


@lru_cache(maxsize=4)
def _published(store: Store) -> pd.DataFrame:
    return store.query(
        """SELECT *, model AS label, model AS short,
        rank() OVER (PARTITION BY benchmark ORDER BY score DESC) AS position,
        count(*) OVER (PARTITION BY benchmark) AS size FROM figures.published"""
    )


def published_about(store: Store, name: str) -> dict[str, str]:
    """For each board that lists a model, its figure in words."""
    every = _published(store)
    listed, sentences = every[every["model_id"] == lookups.model(name).id], {}
    for summary, board, size in zip(frames.typed(listed, RunSummary), listed["benchmark"], listed["size"], strict=True):
        benchmark = store.benchmark(board).board or store.benchmark(board)
        sentences[board] = (
            f"{benchmark.title} {words.with_interval(summary, benchmark)}, position {summary.position} of {size}"
        )
    return {name: sentences[name] for name in store.names() if name in sentences}


def is_known(store: Store, name: str) -> bool:
    """Whether a name may mean something on some benchmark: a published model, or a run that is here."""
    model = lookups.model(name.rpartition("@")[0] or name)
    headers = [file.header for files in store.run_files().values() for file in files]
    if lookups.is_listed(model) or any(lookups.model(header.model).id == model.id for header in headers):
        return True
    every = store.every({header.benchmark for header in headers}, warn=lambda _: None)
    return any(leaderboard.find(results, name) for results in every)


def list_price(summary: RunSummary) -> ListPrice | None:
    return _list_prices().get(summary.model_id)


def with_prices(summaries: list[RunSummary]) -> list[Priced]:
    """The rows that have a score and a list price."""
    return [Priced(row, listed) for row in summaries if row.score is not None and (listed := list_price(row))]


@cache
def _list_prices() -> dict[str, ListPrice]:
    by_model = {}
    for row in lookups.table("prices.csv"):
        price_in, price_out = float(row["price_in"]), float(row["price_out"])
        blended = price_in * INPUT_SHARE + price_out * (1 - INPUT_SHARE)
        about = row["price_date"], row["price_source"], row["seller"]
        by_model[row["model_id"]] = ListPrice(blended, price_in, price_out, *about)
    return by_model


def _score(priced: Priced) -> float:
    return priced.summary.score or 0


def best_value(priced: list[Priced]) -> list[Priced]:
    """Models that no cheaper model outscores, cheapest first."""
    frontier: list[Priced] = []
    for model in sorted(priced, key=lambda model: (model.listed.price, -_score(model))):
        if not frontier or _score(model) > _score(frontier[-1]):
            frontier.append(model)
    return frontier


def price_headline(results: Results, priced: list[Priced]) -> str:
    *cheaper, top = best_value(priced)
    price = f"${top.listed.price:.2f} a million tokens"
    sentence = f"{top.summary.short} scores highest among models with a list price, at {price}."
    if not cheaper:
        return sentence
    cheap = cheaper[-1]
    gap = words.figure(_score(top) - _score(cheap), results.benchmark)
    return (
        f"{sentence}\nThe best cheaper one is {cheap.summary.short}: ${cheap.listed.price:.2f}, and {gap} points lower."
    )


def sources_of(results: Results, also: Iterable[str] = ()) -> list[dict[str, str]]:
    """Where a benchmark's published figures come from."""
    rows = leaderboard.summaries(results)
    rescored = ["rescored"] if any(row.source == "rescored" for row in rows) else []
    files = dict.fromkeys([*(row.file for row in rows), *rescored, *also])
    return [row for file in files for row in lookups.table("figures/sources.csv") if row["file"] == file]


def dated(results: Results) -> str:
    """Whose the figures are, and on which items."""
    only = ""
    if results.tag_filter:
        only = f"Only items with {tags.in_words(results.tag_filter)} count."
    rows = leaderboard.summaries(results)
    people = dict.fromkeys(row.settings.person for row in rows if row.settings.person and row.replied)
    players = words.listing(panels.labels(filter(None, people)).values())
    played = ""
    if people:
        what = "feelings" if results.benchmark.has_feelings else "words"
        played = f"The people are played by {players}, so their {what} are model-labelled."
    is_mixed = len({row.is_of_a_help_desk for row in rows if row.score is not None}) > 1
    unlike = ""
    if is_mixed:
        unlike = "The imported conversations are scored whole, and the other runs only on a first reply."
    return " ".join(filter(None, [only, _whose(results), played, unlike, results.benchmark.disclaimer]))


def _whose(results: Results) -> str:
    """The judge, or the publisher with the date and whether that is old."""
    if results.panel:
        others = [row.panel for row in leaderboard.summaries(results) if row.panel]
        sample = ""
        if any(judge.is_human for judge in results.panel):
            sample = ", on the items that were rated"
        return f"Judged by {panels.in_words([results.panel, *others])[0]}{sample}."
    sources = sources_of(results)
    if not sources:
        return ""
    return f"Source: {sources[0]['credit']}, {sources[0]['date']}. {words.age(sources[0]['date'])}".strip()


def best_for(store: Store, names: list[str]) -> str:
    """The benchmark on which most of a shortlist can be compared, preferring today's board."""
    if len(names) < 2:
        return MAIN[0]
    options = dict.fromkeys([*MAIN[:3], *store.run_files()])
    every = store.every(options, lambda _: None)
    return max(every, key=lambda results: len(leaderboard.shortlisted(results, names)[0])).benchmark.name
