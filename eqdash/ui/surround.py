"""What stays the same from page to page. It imports little, so that it shows while the data is still loading."""

from functools import cache
from pathlib import Path

import streamlit as st

_HERE = Path(__file__).parent
LOGO = _HERE / "logo.svg"


def draw(with_charts: bool) -> None:
    st.html(_HERE / "style.css")
    st.logo(LOGO)
    st.html(_script(with_charts), unsafe_allow_javascript=True)


@cache
def _script(with_charts: bool) -> str:
    """Streamlit asks for Plotly only once a chart arrives. Asking now lets the browser load it while it waits."""
    bundles = Path(st.__file__).with_name("static").glob("static/js/PlotlyChart.*.js")
    early = "".join(f"import('./static/js/{bundle.name}');" for bundle in bundles if with_charts)
    return f"<script>{early}{(_HERE / 'history.js').read_text(encoding='utf-8')}</script>"
