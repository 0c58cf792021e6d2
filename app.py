"""The dashboard: page config and navigation. Start it with `eqdash`."""

import runpy
from importlib import import_module
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from eqdash.ui import page_chrome, signin

HERE = Path(__file__).parent
# By job, each page's file and icon. Those under no job are always in sight.
PAGES = {
    "": {
        "overview": "home",
        "items": "forum",
        "leaderboard": "leaderboard",
        "emotions": "grid_on",
        "judges": "gavel",
        "probe": "bolt",
    },
    "Pick a model": {"choose": "flag", "decide": "task_alt", "compare": "compare_arrows"},
    "Test your own": {"scenarios": "edit_note", "runs": "play_circle", "review": "rate_review"},
}


def _page(name: str, icon: str) -> StreamlitPage:
    return st.Page(HERE / "pages" / f"{name}.py", title=name.title(), icon=f":material/{icon}:", url_path=name)


def root() -> None:
    """The bare address opens the Overview once the team has runs. Otherwise this is the Leaderboard."""
    from eqdash.ui import url
    from eqdash.ui.views import welcome

    if st.session_state["has just arrived"] and not st.query_params and welcome.team_has_runs():
        url.open_in_its_place("overview")
        return
    page_chrome.mark_as_open("leaderboard")
    runpy.run_path(str(HERE / "pages" / "leaderboard.py"))


def main() -> None:
    st.set_page_config(page_icon=page_chrome.LOGO, layout="wide")
    pages = {job: [_page(name, icon) for name, icon in icons.items()] for job, icons in PAGES.items()}
    at_the_root = st.Page(root, title="Leaderboard", default=True, visibility="hidden")
    page = st.navigation(pages | {"": [at_the_root, *pages[""]]}, position="top")
    page_chrome.draw()
    # Only now, so that the browser is loading while pandas and DuckDB are. The launcher's thread imports
    # this module first too, which keeps the two threads from meeting halfway through a library.
    import_module("eqdash.ui.shell")
    st.session_state["has just arrived"] = st.session_state.get("path") != page.url_path
    if st.session_state["has just arrived"]:
        st.session_state.update(path=page.url_path, page=page.title.lower())
        st.session_state.pop("connecting", None)
        if page.url_path != "runs":
            st.session_state.pop("judging", None)
    page.run()
    page_chrome.draw_foot()


app = st.App(main, middleware=signin.middleware())
