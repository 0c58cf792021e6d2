"""On Compare: what one run fixed and what it broke, by theme and by criterion. Each count opens its items."""

from collections.abc import Sequence, Set

import streamlit as st

from eqdash.analysis import changes, themes, words
from eqdash.analysis.changes import Change
from eqdash.analysis.compare import Pair
from eqdash.core.records import digest
from eqdash.store.results import Results
from eqdash.ui import text, url
from eqdash.ui.views import theme_edits

_FIRST_SHOWN = 6
_BY_THEME = "By kind of failure"
_OUTCOMES = {"fixed": "fixed", "broken": "broke", "left": "still wrong"}


def draw(results: Results, pair: Pair) -> Sequence[str]:
    """Gives the items of the count that the reader has opened, if any. `pair.a` is the later run."""
    changed = changes.of(results, pair.a, pair.b)
    must_pass = {miss.criterion for row in (pair.a, pair.b) for miss in row.clearance.misses}
    by_heading = {
        "": [changed.whole_items],
        _BY_THEME: changes.by_theme(results, pair.a, pair.b),
        "By criterion": [change for change in changed.by_criterion if change.fixed or change.broken or change.left],
    }
    links = {
        _link(heading, change, outcome): (heading, change, outcome)
        for heading, own in by_heading.items()
        for change in own
        for outcome in _OUTCOMES
        if getattr(change, outcome)
    }
    opened = url.value_of("change", ["", *links])
    with st.container(gap="xsmall"):
        if opened:
            heading, change, outcome = links[opened]
            _row(heading, change, must_pass, opened)
            st.button(
                "All changes", icon=":material/close:", type="tertiary", on_click=url.clear, args=("change", "item")
            )
            items: Sequence[str] = getattr(change, outcome)
            return items
        text.heading(f"From {pair.b.short} to {pair.a.short}")
        if changed.whole_items.broken != changed.in_all.broken:
            text.note("An item broke if it misses any criterion that it met before, even where it still passes.")
        for heading, own in by_heading.items():
            _section(heading, own, must_pass)
            if heading == _BY_THEME and own:
                grouping = themes.of(results, [pair.a, pair.b])
                if grouping.unsorted:
                    theme_edits.offer_sorting(results, [pair.a, pair.b], grouping)
    return ()


def _link(heading: str, change: Change, outcome: str) -> str:
    return f"{outcome}-{digest([heading, change.name])[:8]}" if heading else outcome


def _section(heading: str, own: Sequence[Change], must_pass: Set[str]) -> None:
    if not own:
        return
    text.note(heading)
    # Whatever broke is always in sight.
    shown = max(_FIRST_SHOWN, sum(bool(change.broken) for change in own))
    if st.session_state.get(f"all {heading}"):
        shown = len(own)
    for change in sorted(own, key=lambda change: not change.broken)[:shown]:
        _row(heading, change, must_pass)
    if len(own) > shown:
        label, everything = f"Show {len(own) - shown:,} more", {f"all {heading}": True}
        st.button(label, type="tertiary", key=f"more {heading}", on_click=st.session_state.update, args=(everything,))


def _row(heading: str, change: Change, must_pass: Set[str], opened: str = "") -> None:
    verdict = ""
    if change.is_real:
        verdict = text.tag("✗ Clearly worse", "bad") if change.is_worse else text.tag("✓ Clearly better", "good")
    name = text.escaped(words.clipped(change.name, 160))
    if change.name in must_pass:
        name += text.tag("Must pass", "info")
    with st.container(horizontal=True, vertical_alignment="center", key=f"row-{_link(heading, change, 'change')}"):
        st.html(f"<div>{name if heading else f'<b>{name}</b>'}{verdict}</div>")
        for outcome, words_for_it in _OUTCOMES.items():
            link, count = _link(heading, change, outcome), len(getattr(change, outcome))
            st.button(
                f"{count:,} {words_for_it}",
                key=f"miss-{link}" if outcome == "broken" and count else f"count-{link}",
                type="primary" if link == opened else "secondary",
                disabled=not count,
                on_click=url.put_all,
                args=({"change": link, "item": None},),
                size="small",
                width=108,
            )
