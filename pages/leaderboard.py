"""Who leads, and how sure that is."""

import streamlit as st

from eqdash.analysis import arena, boards, leaderboard, ranking
from eqdash.ui import picks, shell, show, text, url
from eqdash.ui.views import board, empty_states, welcome


def page() -> None:
    # The box is there either way, so that what follows keeps its place.
    with st.container():
        welcome.draw()
    with show.toolbar():
        results = picks.benchmark("eq-bench-4")
        shortlist, absent = picks.shortlist(results)
        view = url.switch("View", "view", board.views(results), wrap=True)
        every = leaderboard.summaries(results)
        with url.popover("Filter", icon=":material/filter_list:"):
            vendors = url.several("Vendors", "vendor", sorted({row.vendor for row in every if row.vendor}))
            name = url.text_input("Name contains", "name")
            open_only = url.toggle("Open weights only", "open")

    picks.lacking(results, absent, "score")
    if open_only:
        text.notice(ranking.of_unknown_weights(ranking.filtered(every, vendors, name, open_only=False)), "neutral")
    if not every:
        empty_states.nothing_yet(results)
    elif rows := ranking.filtered(every, vendors, name, open_only):
        board.DRAW[view](results, rows, shortlist)
        show.sources(boards.sources_of(results, other_sources(results.benchmark.name, view)))
    else:
        text.headline("No model matches the filter.")
        st.button("Clear the filter", on_click=url.clear, args=("vendor", "name", "open"))


def other_sources(benchmark: str, view: str) -> list[str]:
    if view != "correlation":
        return []
    return [arena.FILE] if benchmark in arena.SKILLS else ["eq_bench_v1_paper.csv", "lmsys.csv"]


shell.show(page)
