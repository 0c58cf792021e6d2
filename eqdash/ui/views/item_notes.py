"""From a failure to a regression test: tags and notes on items, and saving some as a pack."""

from collections.abc import Sequence

import streamlit as st

from eqdash import benchmarks
from eqdash.analysis import items, notes, ratings, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import masking
from eqdash.core.records import Item
from eqdash.packs import editing, library
from eqdash.store.home import Note
from eqdash.store.results import Results
from eqdash.ui import access, shell, text, url
from eqdash.ui.text import escaped
from eqdash.workflows import annotating

MOST_TAGS = 8


def peoples_ratings(results: Results, row: RunSummary, item: Item, repeat: int) -> None:
    rated = ratings.on_item(results, row, item.id, repeat)
    if not rated:
        return
    text.heading("People's ratings")
    lines = []
    for criterion in dict.fromkeys(rating for own in rated.values() for rating in own):
        given = {rater: own[criterion] for rater, own in rated.items() if criterion in own}
        tags = (text.tag(f"{rater}: {_in_words(rating.score)}", "neutral") for rater, rating in given.items())
        lines.append(escaped(criterion) + "".join(tags))
    text.boxes(lines)
    reasons = (f"{rater}: {rating.reason}" for rater, own in rated.items() for rating in own.values() if rating.reason)
    text.note(_mask_on(results, row, item.id)("\n".join(dict.fromkeys(reasons))))


def _in_words(score: float | None) -> str:
    return "does not apply" if score is None else f"{score:.3g} / 10"


def _mask_on(results: Results, row: RunSummary, item: str) -> masking.Mask:
    """What people write about a conversation may quote it."""
    return masking.mask_for(items.lines(results, row.key)[item].asked, access.sees_real_text())


def on_item(results: Results, row: RunSummary, name: str) -> None:
    for note in notes.by_item(results, row).get(name, []):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            label = text.tag(note.tag, "warning") if note.tag else ""
            st.html(f'<p class="eq-plain">{label}{escaped(_mask_on(results, row, name)(note.text))}</p>')
            if not access.read_only() and st.button("Remove", key=f"remove {note.id}", type="tertiary"):
                annotating.remove_note(note)
                st.rerun()
    if access.read_only():
        return
    # Each item keeps what was typed for it. New keys close the box and empty it, once that is saved.
    saves = st.session_state.setdefault("notes saved", 0)
    box = st.popover("Tag or note", icon=":material/sell:", key=f"noting {saves}", on_change="rerun")
    with box, shell.reporting():
        if not box.open:
            return
        key = f"{results.benchmark.name} {row.run_id} {name} {saves}"
        hint = "Pick one, or type a new one"
        tag = st.selectbox(
            "Its tag",
            notes.tags(results),
            None,
            accept_new_options=True,
            placeholder=hint,
            key=f"tag {key}",
            persist_state="session",
        )
        note_text = st.text_area("Your note", key=f"note {key}", persist_state="session", width=420)
        if st.button("Save the note", type="primary"):
            annotating.add_note(results, row, name, tag or "", note_text)
            st.session_state["notes saved"] += 1
            st.rerun()


def counts(by_tag: dict[str, set[str]]) -> None:
    if by_tag:
        tags = (text.tag(f"{tag}: {len(names):,}", "warning") for tag, names in list(by_tag.items())[:MOST_TAGS])
        more = ""
        if len(by_tag) > MOST_TAGS:
            more = f"and {len(by_tag) - MOST_TAGS:,} more, under Filter"
        st.html(f'<p class="eq-note">Items by tag: {"".join(tags)}{more}</p>')


def offer_saving(results: Results, chosen: Sequence[Item], noted: dict[str, list[Note]]) -> None:
    if access.read_only() or not results.benchmark.task.layout:
        return
    with st.popover("Save these as a pack", icon=":material/bookmark_add:"), shell.reporting():
        pack_name = st.text_input(
            "Name of the pack", f"{results.benchmark.name.removeprefix('starter-')}-failures"
        ).strip()
        joins = "They join those that it has." if pack_name in library.own() else "Run it after each change."
        text.note(f"{words.count(len(chosen), 'item')}, with their criteria and tags. {joins}")
        if st.button("Save the pack", type="primary"):
            if pack_name not in library.own():
                benchmarks.check_unused(pack_name)
            added = editing.copy_to(pack_name, notes.as_cases(results, chosen, noted))
            text.later(f"Saved {words.count(added, 'new item')} to {pack_name}.")
            url.go("runs", benchmark=pack_name)
