"""The dashboard: page config and navigation. Start it with `eqdash`."""

from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from eqdash.ui import page_chrome, signin

HERE = Path(__file__).parent
# By job, each page's file and icon. Those under no job are always in sight.
PAGES = {
    "": {"leaderboard": "leaderboard", "emotions": "grid_on", "judges": "gavel", "probe": "bolt"},
    "Pick a model": {"choose": "flag", "decide": "task_alt", "compare": "compare_arrows"},
    "Test your own": {"scenarios": "edit_note", "runs": "play_circle"},
    "Read and check": {"items": "forum", "review": "rate_review"},
}


def to_the_root() -> None:
    parameters = {name: st.query_params.get_all(name) for name in st.query_params}
    st.switch_page(HERE / "pages" / "leaderboard.py", query_params=parameters)


def _page(name: str, icon: str) -> StreamlitPage:
    url_path = name.replace("leaderboard", "home")
    return st.Page(HERE / "pages" / f"{name}.py", title=name.title(), icon=f":material/{icon}:", url_path=url_path)


def main() -> None:
    st.set_page_config(page_icon=page_chrome.LOGO, layout="wide")
    pages = {job: [_page(name, icon) for name, icon in icons.items()] for job, icons in PAGES.items()}
    # Streamlit serves its first page only at the root, and /leaderboard should work like the other URLs.
    alias = st.Page(to_the_root, title="Leaderboard", url_path="leaderboard", visibility="hidden")
    page = st.navigation(pages | {"": [*pages[""], alias]}, position="top")
    page_chrome.draw()
    # Only now, so that the browser is loading while pandas and DuckDB are. The launcher's thread imports
    # this module first too, which keeps the two threads from meeting halfway through a library.
    import_module("eqdash.ui.shell")
    if st.session_state.get("page") != page.title.lower():
        st.session_state["page"] = page.title.lower()
        st.session_state.pop("connecting", None)
    page.run()
    page_chrome.draw_foot()


app = st.App(main, middleware=signin.middleware())
