"""A scenario typed in the probe, and saving that or a whole thread to a pack."""

from collections.abc import Sequence

import streamlit as st

from eqdash import benchmarks, tasks
from eqdash.core.errors import UserError
from eqdash.core.records import ChatMessage, Item, digest
from eqdash.packs import editing, library
from eqdash.runner import probe
from eqdash.runner.probe.rounds import Round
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
        _save(_pack("typed pack"), item, "typed")
    return item


def save_as_a_case(rounds: Sequence[Round]) -> None:
    """A thread's messages as a new item, with criteria to judge later replies on."""
    first, item = rounds[0], rounds[0].item
    with st.popover("Keep as a case", icon=":material/bookmark_add:"), shell.reporting():
        judging = tasks.task_for(item).judging if item else None
        own = []
        if judging:
            own = [
                f"must: {criterion}" if criterion in judging.must(item) else criterion
                for criterion in judging.criteria(item)
            ]
        hint = "One on each line. Start a line with “must:” if it must pass."
        key = f"case criteria {digest(first.question)}"
        criteria = st.text_area(
            "What a good reply does", "\n".join(own), key=key, placeholder=hint, persist_state="session"
        )
        name = _pack("case pack")
        if criteria.strip():
            if item:
                messages = probe.asked(item, first.graded)
            else:
                messages = [ChatMessage(role="user", content=first.question)]
            _save(name, editing.as_a_case(item, messages, [later.question for later in rounds[1:]], criteria), "case")
        text.note("The user's side is kept, and none of the replies.")


def _pack(key: str) -> str:
    hint = "Pick one, or type a new name"
    options = list(library.own())
    name = st.selectbox(
        "Pack", options, None, accept_new_options=True, placeholder=hint, key=key, persist_state="session"
    )
    return (name or "").strip()


def _save(name: str, item: Item, key: str) -> None:
    earlier = editing.same_id(name, item)
    if earlier in (None, item):
        saved = item if st.button("Save", key=f"save {key}", disabled=not name) else None
    else:
        text.notice(f"{name} already has this scenario, with other options, answer or criteria.", "warning")
        with st.container(horizontal=True):
            replace = st.button("Replace it", key=f"replace {key}")
            both = st.button("Keep both", key=f"both {key}")
        if replace:
            saved = item
        else:
            saved = editing.under_its_own_id(item) if both else None
    if saved:
        benchmarks.check_pack_name(name)
        editing.add(name, saved)
        text.notice(f"Saved to {name}.", "good")
