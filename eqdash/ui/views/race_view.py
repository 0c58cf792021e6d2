"""A race as it goes: the intervals narrow, and models drop out."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from eqdash.analysis.runs import OwnRun
from eqdash.charts import score_chart
from eqdash.scoring.summary import UnrankedReason
from eqdash.ui import shell, show, text

_TAGS = {"dropped": "out after", "won": "won after"}


def draw(racers: Sequence[OwnRun]) -> None:
    benchmark = shell.store().benchmark(racers[0].benchmark)
    rows = [run.summary for run in racers]
    still_in = [row for row in rows if row.race_outcome != "dropped"]
    ending = next((row.race_why for row in still_in if row.race_outcome), "")
    if ending:
        text.notice(ending, "neutral")
    elif any(run.live for run in racers):
        text.heading(f"The race on {benchmark.title}: {len(still_in)} of {len(rows)} models are still in")
    else:
        text.notice(f"The race on {benchmark.title} stopped before it was decided.", "warning")
    # A race's runs are all partial, so that is not marked on each.
    shown = [
        replace(
            row,
            unranked_reason=UnrankedReason.NONE,
            short=f"{row.short} ({_TAGS.get(row.race_outcome, 'at')} {row.done:,})",
        )
        for row in rows
        if row.score is not None
    ]
    # The box is there either way, so that what follows keeps its place.
    with st.container():
        if shown:
            in_the_race = [row.label for row in still_in]
            show.chart(score_chart.scores(shown, benchmark, {}, in_the_race), "racers")
            text.note("Each score is on the items that it has been asked. Diamonds are still in.")
