"""A scenario typed in the probe, and saving it to a pack."""

import streamlit as st

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.packs import editing, library
from eqdash.ui import shell, text


def scenario() -> Item | str | None:
    """With options and an answer it is a choice item, with criteria a rubric item, and otherwise a question."""
    question = st.text_area("Your scenario", key="typed question", height=110, persist_state="session").strip()
    with st.expander("Grade it", icon=":material/rule:"):
        options = st.text_area("Options, one on each line", key="typed options", persist_state="session")
        answer = st.text_input("The right option: its letter or its text", key="typed answer", persist_state="session")
        criteria = st.text_area(
            "Or criteria for a judge, one on each line", key="typed criteria", persist_state="session"
        )
    if not question or not (options.strip() or criteria.strip()):
        return question or None
    try:
        item = editing.typed(question, options, answer, criteria)
    except UserError as error:
        text.notice(str(error), "warning")
        return None
    with st.popover("Save to a pack", icon=":material/bookmark_add:"), shell.reporting():
        name = st.selectbox(
            "Pack",
            list(library.own()),
            index=None,
            accept_new_options=True,
            placeholder="Pick one, or type a new name",
            key="typed pack",
            persist_state="session",
        )
        _save((name or "").strip(), item)
    return item


def _save(name: str, item: Item) -> None:
    earlier = editing.same_id(name, item)
    if earlier in (None, item):
        saved = item if st.button("Save", disabled=not name) else None
    else:
        text.notice(f"{name} already has this scenario, with other options, answer or criteria.", "warning")
        with st.container(horizontal=True):
            replace, both = st.button("Replace it"), st.button("Keep both")
        saved = item if replace else editing.under_its_own_id(item) if both else None
    if saved:
        benchmarks.check_pack_name(name)
        editing.add(name, saved)
        text.notice(f"Saved to {name}.", "good")
