"""What a first visit opens with: what eqdash is for, and the ways on."""

import streamlit as st

from eqdash.analysis import boards
from eqdash.store import home
from eqdash.ui import access, url

PURPOSE = "eqdash tests models and your own assistant on emotional intelligence, with the replies behind every number."


def team_has_runs() -> bool:
    return any(map(home.is_the_teams, home.own_run_files()))


def draw() -> None:
    """Draw the welcome, which shows on the bare address until the home has a run of its own."""
    is_bare = st.query_params.to_dict() in ({}, {"benchmark": boards.MAIN[0]})
    if not is_bare or team_has_runs():
        return
    with st.container(horizontal=True, vertical_alignment="center", key="welcome"):
        st.html(f'<p class="eq-plain">{PURPOSE}</p>')
        if st.button("Choose a model", type="primary", icon=":material/task_alt:"):
            url.go("decide" if access.read_only() else "choose")
        if not access.read_only() and st.button("Test your own assistant", icon=":material/smart_toy:"):
            url.go("choose", connect="assistant")
        if not access.read_only() and st.button("Write cases from your documents", icon=":material/note_add:"):
            url.go("scenarios", view="new")
        if st.button("Try it live", icon=":material/bolt:"):
            url.go("probe")
