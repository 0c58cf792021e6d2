"""The notice that comes before any text about suicide. A reader answers it once in a visit."""

import streamlit as st

from eqdash.benchmarks.base import SUICIDE_NOTICE, Benchmark
from eqdash.ui import text

_ANSWERED = "has seen the notice on suicide"


class NoticeFirstError(Exception):
    """The page stops here, and `shell.reporting` draws the notice in place of the rest."""


def is_due(benchmark: Benchmark) -> bool:
    return benchmark.may_speak_of_suicide and not st.session_state.get(_ANSWERED)


def require(benchmark: Benchmark) -> None:
    if is_due(benchmark):
        raise NoticeFirstError


def draw() -> None:
    text.notice(SUICIDE_NOTICE, "warning")
    if st.button("Show the conversations", type="primary", icon=":material/visibility:"):
        st.session_state[_ANSWERED] = True
        st.rerun()
