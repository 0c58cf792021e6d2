"""The Leaderboard's view of a pack's runs over time."""

import streamlit as st

from eqdash.analysis import boards, history, misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import history as charts
from eqdash.store.results import Results
from eqdash.ui import show, text, url
from eqdash.ui.show import number

_COLUMNS = {
    "date": "Date",
    "run": "Run",
    "missed": "Must-pass missed",
    "score": "Score",
    "outcome": "Result",
    "changes": "What changed",
    "before": "Against",
    "better": number("Items better", 0),
    "worse": number("Items worse", 0),
}


def view(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    benchmark = results.benchmark
    steps = history.steps(results, tuple(rows))
    if not steps:
        text.headline("None of these runs is your own.")
        st.button("Clear the filter", on_click=url.clear, args=("vendor", "name", "open"))
        return
    how = "Each run is held against the last of the same model, or else the last of any. Click one to read its items."
    text.headline(
        words.on_these_items(results.tag_filter) + history.headline(results, steps), f"{how} {boards.dated(results)}"
    )
    scored = [step for step in steps if step.run.score is not None]
    if scored and (clicked := show.chart(charts.scores(scored, benchmark), "history", clickable=True)):
        url.go("items", benchmark=benchmark.name, model=clicked[0], tag=st.query_params.get("tag"))
    last = steps[-1].pair
    if last and st.button("See where the last two part", icon=":material/compare_arrows:"):
        url.go(
            "compare", benchmark=benchmark.name, shortlist=[last.a.label, last.b.label], tag=st.query_params.get("tag")
        )
    table = [
        vars(step)
        | {"outcome": step.outcome.replace("\n", " ")}
        | {"date": step.run.created[:16].replace("T", " "), "run": step.run.label, "missed": misses.counted(step.run)}
        | {"score": words.with_interval(step.run, benchmark), "before": step.pair.b.label if step.pair else ""}
        for step in reversed(steps)
    ]
    show.table(table, f"over-time-{benchmark.name}", _COLUMNS)
