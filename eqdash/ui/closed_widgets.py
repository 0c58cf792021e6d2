"""Setting the value of a widget that may be out of sight, in a closed popover.

The browser misses a value that is set while the widget is not drawn. On the next click it sends the old one back, as
if the visitor had just chosen that. So such a widget gets a new key whenever eqdash itself changes its value.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st


def holding(name: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """The `key` and `on_change` for a widget that is to hold this value. `on_change` is given the visitor's choice."""
    renewals: dict[str, int] = st.session_state.setdefault("renewed keys", {})

    def current_key() -> str:
        return f"{name} {renewals[name]}" if name in renewals else name

    if st.session_state.get(current_key(), value) != value:
        renewals[name] = renewals.get(name, 0) + 1
    key = current_key()
    st.session_state[key] = value

    def changed() -> None:
        # A part of the page that refreshes itself may still send the value of a widget that has been replaced.
        if key == current_key():
            on_change(st.session_state[key])

    return {"key": key, "on_change": changed}
