"""Where a page of results leads: from a number to its replies, and from an empty view to the next step."""

from collections.abc import Sequence
from typing import NoReturn

import streamlit as st

from eqdash.analysis import leaderboard, misses, runs, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import experts, vera_mh
from eqdash.core.records import digest
from eqdash.store.results import Results
from eqdash.ui import access, shell, text, url

MOST_MISSES_OFFERED = 6


def nothing_yet(results: Results) -> None:
    here = " here" if leaderboard.summaries(results) else ""
    text.headline(f"No model has been run on {results.benchmark.title}{here} yet.", results.benchmark.about)
    if not access.read_only() and st.button("Run a model on it", type="primary", icon=":material/play_arrow:"):
        url.go("runs", benchmark=results.benchmark.name)


def nothing_here(sentence: str, results: Results) -> None:
    """An empty view of a board that has rows."""
    text.headline(sentence)
    if st.button("See the whole ranking", type="primary", icon=":material/leaderboard:"):
        url.go("leaderboard", benchmark=results.benchmark.name)


def offer_judging(results: Results) -> bool:
    """If there are only unjudged replies, say so, and offer the ways to judge them."""
    waiting = runs.waiting_for_a_judge(results)
    if not waiting:
        return False
    benchmark = results.benchmark
    text.headline(
        f"{benchmark.title} has the replies of {words.count(len(waiting), 'run')}, and no judge has scored them yet.",
        benchmark.about,
    )
    with st.container(horizontal=True):
        if st.button("Read the replies", type="primary", icon=":material/forum:"):
            open_items(results, waiting[0].label)
        if not access.read_only() and st.button("Judge them", icon=":material/gavel:"):
            st.session_state["judging"] = benchmark.name, runs.to_judge(results, [])[-1]
            url.go("runs", benchmark=benchmark.name)
        if not access.read_only() and st.button("Run a model on it", icon=":material/play_arrow:"):
            url.go("runs", benchmark=benchmark.name)
    return True


def offer_misses(results: Results, rows: Sequence[RunSummary], place: str = "") -> None:
    """A button for each of the runs that missed, the most first, which opens its first miss."""
    missing = sorted((row for row in rows if row.misses), key=lambda row: -(row.misses or 0))[:MOST_MISSES_OFFERED]
    if not missing:
        return
    with st.container(horizontal=True):
        for row in missing:
            label = f"Read the {misses.number_of(row)} of {text.as_label(row.short)}"
            if st.button(label, key=f"miss-{digest([place, row.label])}", icon=":material/error:"):
                open_misses(results.benchmark.name, row)


def open_misses(benchmark: str, row: RunSummary) -> NoReturn:
    url.go("items", benchmark=benchmark, model=row.label, show="missed", tag=st.query_params.get("tag"))


def published_if_in_doubt(benchmark: str) -> str:
    """The `scale` of a link to a published board: where runs were made here too, a model's name may mean either."""
    return "" if shell.results(benchmark).runs.empty else "published"


def open_items(results: Results, label: str, **filters: str) -> None:
    """Go to what stands behind a row's number, or say that nothing does."""
    row, name = leaderboard.find(results, label), results.benchmark.name
    if row is None:
        text.later("A baseline is computed from the right answers, and has no replies.", "info")
        return
    if row.has_scores or name == "eq-bench-4":
        url.go("items", benchmark=name, model=label, tag=st.query_params.get("tag"), **filters)
    if name in ("judgemark-v1", "judgemark-v2") and row.source == "published":
        url.go("judges", benchmark=name, judge=label)
    if name == vera_mh.MODELS and row.model in vera_mh.RATED_MODELS:
        url.go("items", benchmark=name, scale=published_if_in_doubt(name), model=row.model)
    if name in experts.RATINGS:
        url.go("judges", benchmark=name, checking=row.model)
    text.later(
        f"{row.short} has only a published total on {results.benchmark.title}, with no replies behind it.", "info"
    )
