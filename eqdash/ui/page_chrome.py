"""What stays the same from page to page. It imports little, so that it shows while the data is still loading."""

from pathlib import Path

import streamlit as st

_HERE = Path(__file__).parent
LOGO = _HERE / "logo.svg"


def draw() -> None:
    st.html(_HERE / "style.css")
    st.logo(LOGO)
