"""The review queue: a person keeps, relabels or drops each item, disputed ones first."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash import tasks
from eqdash.analysis import words
from eqdash.core.records import digest
from eqdash.packs import editing, library
from eqdash.ui import item as draw
from eqdash.ui import kinds, notice_first, picks, text, url


def view(toolbar: DeltaGenerator) -> None:
    own = library.own()
    if not own:
        text.headline("There is no pack of your own to review yet.")
        st.button("Make one", type="primary", on_click=url.put, args=("view", "new"))
        return
    with toolbar:
        pack = picks.pack(lambda benchmark: benchmark.name in own)
    skipped: list[str] = st.session_state.setdefault(f"skipped {pack.name}", [])
    reviews: list[editing.Review] = st.session_state.setdefault(f"reviews {pack.name}", [])
    waiting = editing.queue(pack.every_item(), skipped)
    with toolbar:
        st.space("stretch")
        if st.button("Undo", icon=":material/undo:", disabled=not reviews):
            editing.undo(pack.name, reviews.pop())
            st.rerun()
        if st.button("Run it", type="secondary" if waiting else "primary", icon=":material/play_arrow:"):
            url.go("runs", benchmark=pack.name)
    if not waiting:
        text.headline(f"A person has reviewed all {words.count(len(pack.every_item()), 'item')} of {pack.name}.")
        return
    item, disputed = waiting[0], sum(bool(item.dispute) for item in waiting)
    text.headline(
        f"{words.count(len(waiting), 'item')} to review in {pack.name}, {disputed:,} with a disputed label.",
        "Disputed items come first, and stay out of runs until they are kept.",
    )
    notice_first.require(pack)
    left, right = st.columns([3, 2], gap="medium")
    with left:
        text.titled(
            f"Item {item.id}",
            ("Disputed" if item.dispute else "", "warning"),
            ("Model-labelled" if item.labelled_by == "model" else "", "neutral"),
        )
        draw.scenario(item)
        original = next((other for other in pack.every_item() if other.id == item.variant_of), None)
        if original:
            text.heading(f"That is meant to be {item.variant}. The original:")
            draw.scenario(original)
        for twin in pack.every_item():
            if f"much like {twin.id}." in item.dispute:
                text.heading(f"Item {twin.id}, which it is said to be like")
                draw.scenario(twin)
    with right:
        text.notice(item.dispute, "warning")
        # If someone edits the item meanwhile, its label and buttons are new ones, and a click on the old does nothing.
        shown = digest([pack.name, item.id, item.full_hash, tasks.task_for(item).expected(item)])
        label = kinds.of(item).review(item, f"label {shown}")
        relabelled = label not in (None, tasks.task_for(item).expected(item))
        with st.container(horizontal=True):
            keep = st.button(
                "Relabel" if relabelled else "Keep",
                type="primary",
                icon=":material/check:",
                key=f"keep-{shown}",
            )
            drop = st.button("Drop", icon=":material/delete:", key=f"drop-{shown}")
            st.button("Skip", icon=":material/skip_next:", on_click=skipped.append, args=(item.id,))
    if keep or drop:
        if keep:
            editing.accept(pack.name, item, label)
        else:
            editing.drop(pack.name, item)
        reviews.append(editing.reviewed(pack.name, pack.every_item()))
        st.rerun()
