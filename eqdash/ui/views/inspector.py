"""Stepping through a list of items."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

import streamlit as st

from eqdash import tasks
from eqdash.analysis import leaderboard, words
from eqdash.analysis.across_runs import RunOnItem
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import scatter
from eqdash.core.records import Item
from eqdash.store.results import Results
from eqdash.ui import kinds, show, text, url
from eqdash.ui.show import number

MENU = 400


def model(results: Results, labels: list[str]) -> RunSummary:
    """A link may spell the model in any known way."""
    named = st.query_params.get("model")
    rows = {row.label: row for row in leaderboard.summaries(results)}
    options = {}
    for label in labels:
        # A model's name comes to mean its later runs, so the address names the very run unless the link did not.
        row = rows[label]
        options[row.exact_name if row.source == "measured" and named != label else label] = row.short
    if named and named not in options and (meant := leaderboard.find(results, named)):
        url.put("model", meant.exact_name if meant.exact_name in options else meant.label)
    chosen = url.select("Model", "model", options, clears=["item"], always_named=True, width=225)
    return leaderboard.resolve(results, chosen)


def narrow(label: str, name: str, options: list[str]) -> str:
    choices = {"": "Any"} | {option: words.dimension(option) if name != "dimension" else option for option in options}
    if options:
        return url.select(label, name, choices, clears=["item"])
    return url.value_of(name, choices)


def stepper(titles: Mapping[str, str], known: Container[str] = (), label: str = "Item") -> str:
    """A menu with previous and next. An item in `known` opens from a link even if the filter hides it."""
    wanted = st.query_params.get("item", "")
    if wanted not in titles and wanted in known:
        titles = {wanted: wanted, **titles}
    names = list(titles)
    place = names.index(url.value_of("item", titles))
    near = names[max(0, place - MENU // 2) :][:MENU]
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False, key="stepper"):
        url.select(
            f"{label} ({place + 1:,} of {len(names):,})", "item", {name: titles[name] for name in near}, names[place]
        )
        for step, title, icon in ((-1, "Previous", "chevron_left"), (1, "Next", "chevron_right")):
            there = names[place + step] if 0 <= place + step < len(names) else None
            st.button(
                "",
                icon=f":material/{icon}:",
                help=title,
                key=title,
                disabled=there is None,
                on_click=url.put,
                args=("item", there),
            )
    return names[place]


def picker(
    table: Sequence[Mapping[str, Any]],
    name: str,
    columns: Mapping[str, Any],
    column: str,
    parameter: str = "item",
    **keep: str,
) -> None:
    """A table in which ticking a row opens it. `keep` are parameters to hold while it does."""
    key = f"pick {name}"

    def picked() -> None:
        for place in st.session_state[key]["selection"]["rows"]:
            url.put_all({**keep, parameter: table[place][column]})

    st.session_state[key] = {"selection": {"rows": []}}
    show.table(table, name, columns, key=key, on_select=picked, selection_mode="single-row")


def everyone(results: Results, row: RunSummary, item: Item, runs: list[RunOnItem], line: float) -> None:
    """How all runs did on an item."""
    if len(runs) < 2:
        return
    failures = sum(run.failures.failed > 0 for run in runs)
    if not tasks.task_for(item).scores_the_model:
        text.heading(f"{len(runs)} judges scored this item")
    else:
        text.heading(f"{failures:,} of {words.count(len(runs), 'run')} failed this item")
    kinds.of(item).everyone(runs)
    with show.folded("Each run's answer: tick one to read its reply", "everyone table") as is_open:
        if is_open:
            _each_run(results, row, item, runs, line)


def _each_run(results: Results, row: RunSummary, item: Item, runs: list[RunOnItem], line: float) -> None:
    scored = [run for run in runs if None not in (run.score, run.summary.score)]
    if len(scored) > 3 and not tasks.task_for(item).right_or_wrong:
        show.chart(scatter.on_one_item(scored, row, results.benchmark.unit, line), "everyone")
    table = [
        {"label": run.summary.label, "overall": run.summary.score}
        | {"result": _result(item, run)}
        | {"answer": re.sub(r'[{}"]|\.0\b', "", run.answer or "")}
        for run in runs
    ]
    columns = {"label": "Model", "result": "Result", "answer": "Answer", "overall": number("On all items")}
    picker(table, f"item-{results.benchmark.name}", columns, "label", "model", item=item.id)


def _result(item: Item, run: RunOnItem) -> str:
    if run.failures.is_of_several:
        return run.failures.in_words()
    return tasks.task_for(item).outcome(run.status, run.score, run.failures.has_missed)
