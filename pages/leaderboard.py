"""Who leads, and how sure that is."""

import streamlit as st

from eqdash.analysis import boards, leaderboard
from eqdash.ui import picks, say, shell, show, url
from eqdash.ui.views import board

with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
    results = picks.benchmark("eq-bench-4")
    shortlist, absent = picks.shortlist(results)
    view = url.switch("View", "view", board.views(results))
    frame = leaderboard.board(results)
    with st.popover("Filter", icon=":material/filter_list:"):
        vendors = url.several("Vendors", "vendor", sorted(frame["vendor"].dropna().unique()))
        name = url.text("Name contains", "name")
        open_only = url.toggle("Open weights only", "open")

picks.lacking(results, absent, "score")
if frame.empty:
    board.nothing_yet(results)
    shell.stop()
frame = leaderboard.filtered(frame, vendors, name, open_only)
if frame.empty:
    say.headline("No model matches the filter.")
    st.button("Clear the filter", on_click=url.clear, args=("vendor", "name", "open"))
    shell.stop()

board.DRAW[view](results, frame, shortlist)
show.sources(boards.sources_of(results, ("eq_bench_v1_paper.csv", "lmsys.csv") if view == "correlation" else ()))
