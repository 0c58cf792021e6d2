"""Key presses, in order and with none lost. A button's own shortcut drops those that come while the page is busy."""

from collections.abc import Callable, Mapping
from pathlib import Path
from uuid import uuid4

import streamlit as st

_SCRIPT = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


def listen(actions: Mapping[str, Callable[[], None]], purpose: str) -> None:
    """Do the action of each key pressed since the last call. Keys pressed for another `purpose` are dropped."""
    # A browser that reconnects to a new session sends its old keys again, so the purpose names the session too.
    purpose = f"{st.session_state.setdefault('keyboard session', uuid4().hex)} {purpose}"
    mount = st.components.v2.component("eqdash_keyboard", js=_SCRIPT)
    data = {"wanted": list(actions), "purpose": purpose}
    sent = mount(key="keyboard", data=data, on_pressed_change=lambda: None).get("pressed")
    if not sent or sent["purpose"] != purpose:
        return
    # Streamlit may stop a script at any use of its session state, so nothing here uses that once keys are taken.
    taken: dict[str, int] = st.session_state.setdefault("keys taken", {})
    for key in sent["keys"][taken.setdefault(sent["batch"], 0) :]:
        taken[sent["batch"]] += 1
        actions[key]()
