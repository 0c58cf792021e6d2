"""Who leads, and how sure that is."""

import streamlit as st

from eqdash.analysis import boards, leaderboard, ranking
from eqdash.ui import picks, shell, show, text, url
from eqdash.ui.views import board, ways_on, welcome


def page() -> None:
    # The box is there either way, so that what follows keeps its place.
    with st.container():
        welcome.draw()
    with show.toolbar():
        results = picks.benchmark("eq-bench-4")
        shortlist, absent = picks.shortlist(results)
        view = url.switch("View", "view", board.views(results))
        every = leaderboard.standings(results)
        with st.popover("Filter", icon=":material/filter_list:"):
            vendors = url.several("Vendors", "vendor", sorted({row.vendor for row in every if row.vendor}))
            name = url.text_input("Name contains", "name")
            open_only = url.toggle("Open weights only", "open")

    picks.lacking(results, absent, "score")
    if not every:
        ways_on.nothing_yet(results)
    elif rows := ranking.filtered(every, vendors, name, open_only):
        board.DRAW[view](results, rows, shortlist)
        also = ("eq_bench_v1_paper.csv", "lmsys.csv") if view == "correlation" else ()
        show.sources(boards.sources_of(results, also))
    else:
        text.headline("No model matches the filter.")
        st.button("Clear the filter", on_click=url.clear, args=("vendor", "name", "open"))


shell.show(page)
