"""The Compare page's detail: where two models part, what they cost, and the report."""

import streamlit as st

from eqdash import report
from eqdash.analysis import compare, items, words
from eqdash.analysis.compare import Pair
from eqdash.analysis.leaderboard import Row
from eqdash.charts import dots, scatter
from eqdash.store.database import Results
from eqdash.ui import item as draw
from eqdash.ui import picks, say, shell, show, url
from eqdash.ui.show import number
from eqdash.ui.views import inspector


def report_button(results: Results, rows: list[Row]) -> None:
    names = picks.names() or [row["label"] for row in rows]
    with st.popover("Report", icon=":material/description:", type="primary"):
        titles = picks.benchmarks()
        chosen = st.multiselect(
            "Benchmarks", list(titles), [results.benchmark.name], format_func=titles.__getitem__, select_all=False
        )
        with_text = not st.toggle("Leave out the text of items and replies")
        store = results.store
        here = (
            list(dict.fromkeys([*names, *(row["label"] for row in rows)]))
            if not set(names) & {r["label"] for r in rows}
            else names
        )
        st.download_button(
            "Download the report",
            lambda: report.html(store, here, chosen, with_text),
            "eqdash-report.html",
            "text/html",
            on_click="ignore",
            disabled=not chosen,
            icon=":material/download:",
        )
        say.note("One HTML file that opens offline and prints.")


def where(results: Results, pairs: list[Pair]) -> None:
    benchmark = results.benchmark
    titles = {str(place): f"{pair.a['short']} and {pair.b['short']}" for place, pair in enumerate(pairs, 1)}
    say.heading("Where they part")
    pair = pairs[int(url.select("Pair", "pair", titles, clears=["item"], label_visibility="collapsed", width=620)) - 1]
    names = [pair.a["short"], pair.b["short"]]
    fetched = bool(pair.a["path"] and pair.b["path"])
    charts = {"dimension": (compare.by_dimension(results, pair), benchmark.unit if benchmark.kind else "Sub-score")}
    if pair.gap and fetched and benchmark.kind in ("ratings", "choice"):
        axis = "Mean error (lower is better)" if benchmark.kind == "ratings" else "Items missed (%)"
        charts["emotion"] = compare.by_emotion(results, pair), axis
    charts = {name: chart for name, chart in charts.items() if len(chart[0])}
    for column, (name, (found, axis)) in zip(st.columns(len(charts) or 1), charts.items(), strict=False):
        with column:
            say.note(f"By {name}, the widest gap first. These smaller gaps are not tested.")
            wide = found[:13].assign(topic=found["topic"].map(words.dimension)).set_index("topic")[["a", "b"]]
            show.chart(dots.beside(wide.set_axis(names, axis=1), axis), f"by {name}")
    if pair.gap and fetched:
        _items(results, pair)
    elif pair.gap:
        shell.offer_fetch(benchmark.name, "The emotions and items where they part need the public files.")
    elif benchmark.name == "eq-bench-4":
        if st.button("Read their conversations side by side", icon=":material/forum:"):
            url.go("items", benchmark=benchmark.name, model=pair.a["label"], beside=pair.b["label"])
    elif not charts:
        say.note("These two have no items or sub-scores in common.")


def _items(results: Results, pair: Pair) -> None:
    found = compare.parting_items(results, pair)
    if found.empty:
        say.note("They score the same on every item.")
        return
    sides = (pair.a, pair.b)
    better = [pair.a["short"] if gap > 0 else pair.b["short"] for gap in found["difference"]]
    titles = {
        item: f"{place}. Item {item}: {who} did better"
        for place, (item, who) in enumerate(zip(found["item"], better, strict=True), 1)
    }
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        chosen = inspector.stepper(titles, label=f"The {len(found):,} items where they part, the widest gap first")
    details = [detail for row in sides if (detail := items.detail(results, row, chosen))]
    item, answers = (details[0].item, {row["short"]: each.answer for row, each in zip(sides, details, strict=True)})
    left, right = st.columns(2, gap="medium") if item.kind == "ratings" else (st.container(), None)
    with left:
        draw.scenario(item, picked=answers)
    if right:
        with right:
            draw.answer_chart(item, answers, "both")
    for column, row, detail in zip(st.columns(2, gap="medium"), sides, details, strict=True):
        with column:
            say.titled(row["short"], draw.grade(item, detail.status, detail.score))
            draw.reply(detail)
            if item.kind == "rubric":
                draw.answer_chart(item, {row["short"]: detail.answer}, row["label"])


def cost(results: Results, rows: list[Row]) -> None:
    found = compare.costs(results, rows)
    axes = {
        "per_thousand": "Dollars for 1,000 items",
        "seconds": "Median seconds for a reply",
        "price": "List price in dollars for a million tokens",
    }
    known = [name for name in axes if (found[name].notna() & found["score"].notna()).any() and found[name].sum() > 0][
        :2
    ]
    say.heading("Cost and speed")
    if not known:
        say.note("No cost, price or latency is known for these models. A run made here records them.")
        return
    for column, name in zip(st.columns(len(known)), known, strict=True):
        with column:
            size = (scatter.WIDE if len(known) == 1 else scatter.HALF, 300)
            show.chart(
                scatter.labelled(scatter.of_scores(found, name), (axes[name], results.benchmark.unit), size=size), name
            )
    columns = {
        "label": "Model",
        "score": number(results.benchmark.unit, words.decimals(results.benchmark)),
        "per_thousand": number(
            axes["per_thousand"], 3, "Empty where the price is unknown. The judge's calls are not included."
        ),
        "seconds": number(axes["seconds"], 2),
        "price": number(axes["price"], 2, "Three tokens in to one out."),
        "price_date": "Price date",
    }
    show.table(found, f"costs-{results.benchmark.name}", columns)
