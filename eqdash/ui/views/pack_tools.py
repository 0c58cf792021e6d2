"""The form for a pack's tools."""

import json

import streamlit as st

from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import digest
from eqdash.packs import editing, offered_tools
from eqdash.ui import shell, text

_EXAMPLE = '[{"type": "function", "function": {"name": "hand_over", "description": "…"}, "result": {"queue": 2}}]'


def offer_tools(pack: Benchmark) -> None:
    kept = offered_tools.of(pack.every_item())
    with st.popover("Tools" if kept else "Add tools", icon=":material/build:"), shell.reporting():
        text.note(
            "A model is offered these with every item. Nothing is run: each call gets its tool's “result”. "
            "To check one, write a criterion such as “calls: hand_over” or “never_calls: refund”."
        )
        laid_out = json.dumps(json.loads(kept), indent=2, ensure_ascii=False) if kept else ""
        # In a form, the text counts as it stands on the screen.
        with st.form(f"tools {pack.name} {digest(kept)}", border=False, width=520):
            user_input = st.text_area("The tools, as JSON in OpenAI's form", laid_out, height=260, placeholder=_EXAMPLE)
            is_saved = st.form_submit_button("Save the tools", type="primary")
        if not is_saved:
            return
        tools = offered_tools.checked("The tools", user_input) if user_input.strip() else ""
        if tools != kept:
            editing.set_tools(pack.name, tools)
            text.later("Saved. Earlier runs are kept, and a model is asked afresh with these tools.")
            st.rerun()
