"""Setting the value of a widget that may be out of sight, in a closed popover.

The browser misses a value that is set while the widget is not drawn. On the next click it sends the old one back, as
if the visitor had just chosen that. So such a widget gets a new key whenever eqdash itself changes its value.
"""

import streamlit as st


def key_holding(name: str, value: object) -> str:
    renewals: dict[str, int] = st.session_state.setdefault("renewed keys", {})

    def key() -> str:
        return f"{name} {renewals[name]}" if name in renewals else name

    if st.session_state.get(key(), value) != value:
        renewals[name] = renewals.get(name, 0) + 1
    st.session_state[key()] = value
    return key()
