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
            "Pack", list(library.own()), index=None, accept_new_options=True, placeholder="Pick one, or type a new name"
        )
        if st.button("Save", disabled=not name) and name:
            benchmarks.check_pack_name(name.strip())
            editing.add(name.strip(), item)
            text.notice(f"Saved to {name.strip()}.", "good")
    return item
