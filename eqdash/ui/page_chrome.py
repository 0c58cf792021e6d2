"""What stays the same from page to page. It imports little, so that it shows while the data is still loading."""

from pathlib import Path

import streamlit as st

from eqdash.endpoints.presets import variable
from eqdash.ui import access

_HERE = Path(__file__).parent
LOGO = _HERE / "logo.svg"
# A chart's box has the least width that the chart can be read at in its key. On a narrower screen it scrolls, and a
# column that holds it moves under its neighbour first.
CHART_WIDTHS = range(200, 2001, 20)
_ROOM_FOR_CHARTS = "".join(
    f'[class*="st-key-chart-{width}-"] {{ --least: {width}px }}'
    f'[data-testid="stColumn"]:has([class*="st-key-chart-{width}-"]) {{ min-width: min(100%, {width}px) }}'
    f'@container (width < {width}px) {{ [class*="st-key-chart-{width}-"]::before {{ display: block }} }}'
    for width in CHART_WIDTHS
)


def draw() -> None:
    st.html(f"<style>{(_HERE / 'style.css').read_text(encoding='utf-8')}{_ROOM_FOR_CHARTS}</style>")
    st.logo(LOGO)
    _run_script("key_presses.js")


def mark_as_open(page: str) -> None:
    """For a page that is drawn at another address than its own, where Streamlit would mark no link."""
    link = f'a[data-testid="stTopNavLink"][href$="/{page}"]'
    st.html(f"<style>{link} {{ background: rgba(151, 166, 195, 0.25) }} {link} p {{ font-weight: 600 }}</style>")


@st.fragment(run_every="12h")
def _redraw_on_reconnecting() -> None:
    """When its connection comes back, a browser asks for the page again only if something on it polls.

    Without that, clicks after a restart would go to fragments that the new server has never heard of.
    """


def draw_foot() -> None:
    _redraw_on_reconnecting()
    _run_script("charts.js")
    _run_script("buttons.js")
    if variable(access.PASSWORD):
        st.html('<p class="eq-note"><a href="./sign-out" target="_self">Sign out</a></p>')
        _run_script("sign_in_again.js")


def _run_script(name: str) -> None:
    script = (_HERE / name).read_text(encoding="utf-8")
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)
