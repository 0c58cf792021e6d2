"""Where a page of results leads: from a number to its replies, and from an empty view to the next step."""

import streamlit as st

from eqdash.analysis import leaderboard, runs, words
from eqdash.benchmarks import experts
from eqdash.store.database import Results
from eqdash.ui import access, text, url


def nothing_yet(results: Results) -> None:
    here = " here" if leaderboard.standings(results) else ""
    text.headline(f"No model has been run on {results.benchmark.title}{here} yet.", results.benchmark.about)
    if not access.read_only() and st.button("Run a model on it", type="primary", icon=":material/play_arrow:"):
        url.go("runs", benchmark=results.benchmark.name)


def nothing_here(sentence: str, results: Results) -> None:
    """An empty view of a board that has rows."""
    text.headline(sentence)
    if st.button("See the whole ranking", type="primary", icon=":material/leaderboard:"):
        url.go("leaderboard", benchmark=results.benchmark.name)


def offer_judging(results: Results) -> bool:
    """If there are only unjudged replies, say so with the ways on."""
    if not (waiting := runs.waiting_for_a_judge(results)):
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
    if name in experts.RATINGS:
        url.go("judges", benchmark=name, checking=row.model)
    text.later(
        f"{row.short} has only a published total on {results.benchmark.title}, with no replies behind it.", "info"
    )
