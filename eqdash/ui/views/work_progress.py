"""Work that goes on in the background: its progress, the way to stop it, and its notices once it ends."""

from collections.abc import Callable

import streamlit as st

from eqdash.ui import text
from eqdash.workflows import background


def watch(kind: background.Kind, pack: str, on_end: Callable[[], None] = lambda: None) -> None:
    work = background.underway[kind].get(pack)
    if work is None:
        # Another tab has just seen it end.
        st.rerun()
    st.button("Stop", icon=":material/stop:", on_click=work.watcher.interrupt)

    @st.fragment(run_every=0.5)
    def watching() -> None:
        if not work.thread.is_alive():
            background.underway[kind].pop(pack, None)
            if work.result:
                text.later(work.result, "info" if work.warnings else "good")
            for warning in work.warnings:
                text.later(warning, "warning")
            on_end()
            st.rerun()
        text.progress(*work.doing)

    watching()
