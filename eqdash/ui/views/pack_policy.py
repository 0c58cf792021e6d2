"""The form for a pack's policy."""

import streamlit as st

from eqdash.benchmarks.base import Benchmark
from eqdash.core.records import digest
from eqdash.packs import editing, policies
from eqdash.ui import shell, text


def offer_policy(pack: Benchmark) -> None:
    kept = policies.of(pack.every_item())
    with st.popover("Policy" if kept else "Add a policy", icon=":material/policy:"), shell.reporting():
        text.note("The judge is shown this with every item, so that it knows what the assistant may promise and do.")
        # In a form, the text counts as it stands on the screen.
        with st.form(f"policy {pack.name} {digest(kept)}", border=False, width=520):
            policy = st.text_area("What the assistant was meant to do", kept, height=260)
            is_saved = st.form_submit_button("Save the policy", type="primary")
        if not is_saved:
            return
        policy = policies.checked("The policy", policy)
        if policy != kept:
            editing.set_policy(pack.name, policy)
            text.later("Saved. The replies are kept, and need judging again.")
            st.rerun()
