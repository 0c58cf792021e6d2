"""The order of events that a page which refreshes itself brings about only now and then."""

import streamlit as st

from eqdash.ui import closed_widgets


def test_a_widget_that_was_replaced_cannot_bring_its_old_value_back(monkeypatch):
    monkeypatch.setattr(st, "session_state", {})
    choices = []
    replaced = closed_widgets.holding("models", [], choices.append)
    current = closed_widgets.holding("models", ["desk:v1"], choices.append)
    replaced["on_change"]()
    assert choices == []

    st.session_state[current["key"]] = ["desk:v2"]
    current["on_change"]()
    assert choices == [["desk:v2"]]
