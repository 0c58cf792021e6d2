"""The Leaderboard's view of runs with repeats: how often each passes every time, and its flaky items."""

import streamlit as st

from eqdash.analysis import items, misses, ranking, reliability, words
from eqdash.analysis.reliability import Reliability
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import reliability as chart
from eqdash.store.results import Results
from eqdash.ui import access, show, text, url
from eqdash.ui.show import number, words_column
from eqdash.ui.views import empty_states

_FLAKY_LISTED = 500


def view(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    repeated = [row for row in rows if row.has_repeats]
    measured = reliability.of(results, ranking.leaders(repeated, chart.MOST_RUNS, shortlist))
    about = f"{reliability.ABOUT} {results.benchmark.task.pass_rule}"
    text.headline(reliability.headline(results, measured), about)
    if not measured:
        if not access.read_only() and st.button("Run with repeats", type="primary", icon=":material/play_arrow:"):
            url.go("runs", benchmark=results.benchmark.name)
        return
    # The chart has room for only the leaders, and the misses of the other runs must show too.
    if any(row.misses for row in repeated):
        text.notice(misses.rates(repeated), "bad")
        empty_states.offer_misses(results, repeated)
    text.notice("\n".join(reliability.warnings(measured)), "warning")
    clicked = show.chart(chart.curves(measured), "reliability", clickable=True)
    if clicked:
        url.go("items", benchmark=results.benchmark.name, model=clicked[0], show="flaky")
    left_out = len(repeated) - len(measured)
    more = f" Shortlist any of the {words.count(left_out, 'other run')} to see it here." if left_out else ""
    text.note(f"The bands are 95% intervals. Click a dot for that run's flaky items.{more}")
    _flaky_items(results, measured)
    _figures(results, measured)


def _flaky_items(results: Results, measured: list[Reliability]) -> None:
    table = [
        {"label": one.run.label, "item": item, "result": counts.in_words()}
        | {"gist": items.lines(results, one.run.key)[item].gist}
        for one in measured
        for item, counts in list(one.flaky.items())[:_FLAKY_LISTED]
    ]
    if not table:
        return
    text.heading("The flaky items: tick one to read its repeats")
    columns = {"item": "Item", "result": "Result", "label": "Model", "gist": "Text"}
    if results.benchmark.may_speak_of_suicide:
        # Items has the notice that must come before such text.
        del columns["gist"]
    # A new key after each tick, or coming back to the page would replay it.
    key = f"flaky {st.session_state.setdefault('clicks', 0)}"
    event = show.table(
        table, f"flaky-{results.benchmark.name}", columns, key=key, on_select="rerun", selection_mode="single-row"
    )
    for place in event["selection"]["rows"]:
        st.session_state["clicks"] += 1
        ticked = table[place]
        url.go("items", benchmark=results.benchmark.name, model=ticked["label"], show="flaky", item=ticked["item"])


def _figures(results: Results, measured: list[Reliability]) -> None:
    text.heading("The figures")
    columns = {
        "label": "Model",
        "k": number("Plays in a row", 0),
        "share": number("All pass (%)"),
        "interval": words_column("95% interval", "It counts items, however often each was played."),
        "items": number("Items", 0, "Those with at least that many verdicts."),
        "flaky": number("Flaky", 0),
    }
    table = []
    for one in measured:
        for k, estimate, item_count, flaky in one.curve:
            share, low, high = estimate.scaled(100)
            counts = {"label": one.run.label, "k": k, "items": item_count, "flaky": flaky}
            table.append(counts | {"share": share, "interval": words.interval(low, high, results.benchmark)})
    show.table(table, f"reliability-{results.benchmark.name}", columns)
