"""The kinds of failure at the top of Items: all of them, or the one whose items are being read."""

import streamlit as st

from eqdash.analysis import themes
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.themes import Count, Grouping
from eqdash.core import masking
from eqdash.store.results import Results
from eqdash.ui import access, show, text, url
from eqdash.ui.text import escaped
from eqdash.ui.views import theme_edits, two_prompts

_FIRST_SHOWN, _MOST_RUNS, _MOST_QUOTES = 4, 6, 3
# A count opens just its own items, so the other filters go.
_FILTERS = ("item", "show", "criterion", "dimension", "tagged", "text", "passed", "under")


def draw(results: Results, row: RunSummary, grouping: Grouping, chosen: list[Count], is_the_subject: bool) -> None:
    """Unless the failures are the subject, the list starts folded, so that the item that was asked for is in sight."""
    counts = grouping.of_run(row)
    if len(chosen) == 1:
        _one(results, chosen[0], grouping)
    elif counts:
        with st.expander("Kinds of failure", is_the_subject, icon=":material/category:", on_change="rerun") as box:
            if box.open:
                _every(results, row, grouping, counts)
    lapses = "" if chosen else themes.passed_with_a_miss(grouping, row)
    are_listed = st.query_params.get("show") in ("any", "all") or "criterion" in st.query_params
    if lapses and not are_listed:
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(lapses)
            st.button("Show those too", type="tertiary", on_click=url.put_all, args=({"show": "any", "item": None},))


def _title(count: Count) -> str:
    tag = text.tag(count.in_words(), "neutral")
    if count.has_a_miss:
        tag = text.tag(f"✗ {count.in_words()}", "bad")
    mask = masking.mask_for(count.failures[0].item, access.sees_real_text()) if count.failures else str
    missed = "Missed: " if count.is_a_criterion else ""
    return f"{missed}<b>{escaped(mask(count.theme.name))}</b>{tag}"


def _quotes(results: Results, count: Count, most: int) -> str:
    quotes = themes.quotes(results, count, most) if count.is_a_kind else []
    return "".join(f'<p class="eq-note">“{escaped(quote)}”</p>' for quote in quotes)


def _every(results: Results, row: RunSummary, grouping: Grouping, counts: list[Count]) -> None:
    is_whole = st.session_state.get("all kinds") or len(counts) <= _FIRST_SHOWN + 1
    with st.container(gap="xsmall"):
        for count in counts if is_whole else counts[:_FIRST_SHOWN]:
            with st.container(horizontal=True, vertical_alignment="center", key=f"row-theme-{count.theme.id}"):
                st.html(f"<div>{_title(count)}{_quotes(results, count, most=1)}</div>")
                changes = dict.fromkeys(_FILTERS) | {"theme": count.theme.id}
                st.button("Read them", key=f"read {count.theme.id}", on_click=url.put_all, args=(changes,))
                _try_it(results, count)
    with st.container(horizontal=True, vertical_alignment="center"):
        crosses = " A cross marks a kind with a must-pass miss." if any(count.has_a_miss for count in counts) else ""
        text.note(themes.about(grouping) + crosses)
        if not is_whole:
            more = f"Show {len(counts) - _FIRST_SHOWN} more"
            st.button(more, type="tertiary", on_click=st.session_state.update, args=({"all kinds": True},))
    theme_edits.offer_sorting(results, [row], grouping)


def _try_it(results: Results, count: Count, is_the_next_step: bool = False) -> None:
    can_be_tried = count.is_a_kind and count.failures and results.benchmark.task.open_question
    if access.read_only() or not can_be_tried:
        return
    if st.button("Try it", key=f"try {count.theme.id}", type="primary" if is_the_next_step else "secondary"):
        two_prompts.open_on(results, count)


def _one(results: Results, count: Count, grouping: Grouping) -> None:
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", key="row-chosen-theme"):
            st.html(f'<div>{_title(count)}<p class="eq-note">{escaped(count.theme.about)}</p></div>')
            theme_edits.rename_or_merge(results, count.theme)
            st.button("All kinds", icon=":material/close:", on_click=url.clear, args=("theme", "item"))
        st.html(f"<div>{_quotes(results, count, _MOST_QUOTES)}</div>")
        suggestion = themes.suggestion(count)
        if suggestion:
            with st.container(horizontal=True, vertical_alignment="center", key="do-next"):
                st.html(f'<p class="eq-plain"><b>To try in the system prompt:</b> {escaped(suggestion)}</p>')
                _try_it(results, count, is_the_next_step=True)
        if count.theme == themes.UNSORTED:
            theme_edits.offer_sorting(results, [count.row], grouping)
        elif len(themes.usual_runs(results)) > 1:
            with show.folded("In other runs", "theme in other runs") as is_open:
                if is_open:
                    _in_other_runs(results, count)


def _in_other_runs(results: Results, count: Count) -> None:
    rows = list(dict.fromkeys([count.row, *themes.usual_runs(results)]))[:_MOST_RUNS]
    grouping = themes.of(results, rows)
    for other in grouping.counts:
        if other.theme == count.theme and other.row is not count.row:
            unsorted = sum(len(one.failures) for one in grouping.of_run(other.row) if one.theme == themes.UNSORTED)
            text.note(
                f"{other.row.short}: {other.in_words()}{f', and {unsorted:,} not sorted yet' if unsorted else ''}"
            )
    if grouping.unsorted:
        theme_edits.offer_sorting(results, rows, grouping)
