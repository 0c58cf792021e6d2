"""The shortlist head to head."""

import pandas as pd
import streamlit as st

from eqdash.analysis import boards, compare, leaderboard
from eqdash.charts import dots
from eqdash.ui import picks, say, shell, show
from eqdash.ui.show import number
from eqdash.ui.views import board, parting

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with toolbar:
    results = picks.benchmark(boards.best_for(shell.store(), picks.names()))
    rows, absent = picks.shortlist(results)
benchmark = results.benchmark
picks.lacking(results, absent, "score", "Compare on EQ-Bench 4")
if not leaderboard.rows(results):
    board.nothing_yet(results)
    shell.stop()
note = "" if rows else "These are the leaders; use the shortlist to compare others. "
rows = rows or leaderboard.front_runners(results)
with toolbar:
    parting.report_button(results, rows)

pairs = compare.pairs(results, rows)
say.headline(compare.headline(results, rows, pairs), note + boards.dated(results))
if paired := [pair for pair in pairs if pair.gap and not pair.obstacle]:
    show.chart(dots.gaps(paired), "gaps")
elif len(scored := pd.DataFrame(rows).dropna(subset=["score"])):
    show.chart(dots.scores(scored, benchmark, leaderboard.overall_baselines(results)), "scores")
for pair in pairs[:15]:
    say.notice(pair.sentence, "good" if pair.winner else "neutral")
for warning in (*compare.other_boards(results, pairs), *compare.cautions(results, pairs)):
    say.notice(warning, "warning")

if pairs:
    parting.where(results, pairs)
parting.cost(results, rows)
if pairs:
    say.heading("Every pair")
    columns = {
        "a": "Model",
        "b": "Against",
        "items": number("Shared items", 0),
        "difference": number("Gap", 2),
        "ci_low": number("95% interval from", 2),
        "ci_high": number("to", 2),
        "p": number("p", 4, "A paired test on the items that both answered."),
        "p_holm": number("Corrected p", 4, "Holm's correction over all pairs. The verdict follows this."),
        "verdict": "Verdict",
    }
    show.table(compare.table(pairs, name="label"), f"compare-{benchmark.name}", columns)
show.sources(boards.sources_of(results))
