"""“More like these” on Items: new cases around chosen failures, to test a fix on what it was not written for."""

from collections.abc import Sequence

import streamlit as st

from eqdash import tasks
from eqdash.analysis import words
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.records import Item, digest
from eqdash.packs import library, shared_rubric
from eqdash.runner.writing import orders
from eqdash.ui import access, show, text
from eqdash.ui.views import writer_form
from eqdash.workflows import writing

_OPEN = "more like these"
_MOST_CHOSEN, _MOST_OFFERED = 20, 400


def offer(benchmark: Benchmark) -> None:
    if access.read_only() or not (benchmark.is_pack and benchmark.kind == shared_rubric.KIND):
        return
    to_open = None if st.session_state.get(_OPEN) == benchmark.name else benchmark.name
    st.button("More like these", on_click=lambda: st.session_state.update({_OPEN: to_open}))


def form(benchmark: Benchmark, listed: Sequence[Item]) -> None:
    """`listed` are the items that the filters have left, worst first."""
    if st.session_state.get(_OPEN) != benchmark.name:
        return
    by_id = {item.id: item for item in listed[:_MOST_OFFERED]}
    with st.container(border=True):
        text.note(
            "A model writes new cases that are hard in the same way, with the same criteria. "
            "Run them before and after your fix, which was not written for them."
        )
        chosen = st.multiselect(
            f"Cases to write more like, of the {len(by_id):,} that are listed",
            list(by_id),
            list(by_id)[:_MOST_CHOSEN],
            format_func=lambda item_id: _title(by_id[item_id]),
            select_all=False,
            key=f"like {digest(list(by_id))}",
        )
        with show.toolbar():
            about = "It counts any that the pack already has like these, so raise it for more."
            total = st.number_input("Cases in all", 1, orders.MOST_CASES, 20, help=about, width=140)
            usual = f"{library.usable_name(benchmark.name.removeprefix('starter-'))}-more"
            pack = st.text_input("Pack to put them in", usual, width=260).strip()
        if pack in library.own():
            text.note(f"They join the {words.count(len(library.items_of(pack)), 'item')} that it has.")
        failures = [by_id[item_id] for item_id in chosen]
        if writer_form.offer("Write them", lambda writer: writing.more_like(pack, failures, total, writer)):
            del st.session_state[_OPEN]
            writer_form.go_and_watch(pack, then="packs")


def _title(item: Item) -> str:
    shown = masking.masked_item(item)
    return f"{shown.topic or words.clipped(tasks.task_for(item).gist(shown), 50)} ({item.id})"
