"""Making and changing themes on a page: having a model sort failures, and renaming, merging and reassigning."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from eqdash.analysis import failures, themes, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.themes import Grouping
from eqdash.core.errors import UserError
from eqdash.runner.themes.journal import Theme
from eqdash.store.results import Results
from eqdash.ui import access, connect, shell, text, url
from eqdash.ui.views import work_progress, writer_form
from eqdash.workflows import background
from eqdash.workflows import themes as sorting

_OPEN = "sorting failures"


def offer_sorting(results: Results, rows: Sequence[RunSummary], grouping: Grouping) -> None:
    pack = results.benchmark.name
    if access.read_only():
        return
    if pack in background.underway["themes"]:
        work_progress.watch("themes", pack)
    elif st.session_state.get(_OPEN) == pack:
        with st.container(border=True):
            _form(results, rows, afresh=not grouping.unsorted)
    elif grouping.unsorted or not grouping.writer:
        label = "Have a model name the kinds"
        if grouping.writer:
            label = f"Sort {words.count(grouping.unsorted, 'new failure')}"
        st.button(label, icon=":material/category:", on_click=_open, args=(pack, rows[0]))
    elif grouping.failures >= themes.FEWEST_FAILURES:
        st.button("Name the kinds afresh", type="tertiary", on_click=_open, args=(pack, rows[0]))


def _open(pack: str, row: RunSummary) -> None:
    st.session_state[_OPEN] = pack
    for judge in row.panel:
        if connect.can_call(judge.endpoint, judge.model):
            connect.suggest("writer", judge.endpoint, judge.model)


def _form(results: Results, rows: Sequence[RunSummary], afresh: bool) -> None:
    pack = results.benchmark.name
    if afresh and themes.kept(results):
        text.notice("These take the place of the pack's kinds, and of your changes to them, for every run.", "warning")
    writer = writer_form.choose("Model that sorts the failures")
    with shell.reporting():
        plan = sorting.plan(results, rows, writer, afresh) if writer else None
        if plan:
            writer_form.announce(plan.writer, plan.warnings, sorting.forecast(plan))
        with st.container(horizontal=True):
            is_started = st.button("Sort them", type="primary", key="press-sort", disabled=plan is None)
            st.button("Close", type="tertiary", on_click=st.session_state.pop, args=(_OPEN, None))
        if plan and is_started:
            if pack in background.underway["themes"]:
                raise UserError(f"The failures of {pack} are already being sorted.")
            background.underway["themes"][pack] = background.Work(partial(sorting.in_the_background, plan))
            del st.session_state[_OPEN]
            st.rerun()


def rename_or_merge(results: Results, theme: Theme) -> None:
    pack, kept = results.benchmark.name, themes.kept(results)
    if access.read_only() or theme not in kept:
        return
    with st.popover("Rename or merge", icon=":material/edit:"), shell.reporting():
        name = st.text_input("Its name", theme.name, key=f"name of {theme.id}", persist_state="session", width=420)
        if st.button("Save the name"):
            sorting.rename(pack, theme.id, name)
            st.rerun()
        others = {other.id: other.name for other in kept if other != theme}
        into = st.selectbox("Or merge it into", others, None, format_func=others.__getitem__, key=f"merge {theme.id}")
        if st.button("Merge them", disabled=not into) and into:
            sorting.merge(pack, theme.id, into)
            url.put("theme", into)
            st.rerun()


def reassign(results: Results, row: RunSummary, item: str) -> None:
    """Beside a failure: its theme, and the way to give it another."""
    kept = themes.kept(results) if results.benchmark.task.judging else []
    failure = failures.judged_items(results, row).get(item) if kept else None
    if failure is None or not failure.has_failed:
        return
    theme = themes.kept_for(results, failure)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.note(f"Its kind of failure: {theme.name}")
        if access.read_only():
            return
        with st.popover("Move it", type="tertiary", key=f"move {failure.key} {theme.id}"), shell.reporting():
            others = {other.id: other.name for other in (*kept, themes.OTHER) if other != theme}
            chosen = st.selectbox("To the kind", others, format_func=others.__getitem__, width=420)
            if st.button("Move it there"):
                sorting.reassign(results.benchmark.name, failure, chosen)
                url.put("item", item)
                st.rerun()
