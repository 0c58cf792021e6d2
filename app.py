"""The dashboard: page config and navigation. Start it with `eqdash`."""

from pathlib import Path

import streamlit as st

from eqdash.ui import signin

HERE = Path(__file__).parent
PAGES = {
    "leaderboard": "leaderboard",
    "compare": "compare_arrows",
    "emotions": "grid_on",
    "judges": "gavel",
    "items": "forum",
    "probe": "bolt",
    "runs": "play_circle",
    "scenarios": "edit_note",
}


def main() -> None:
    # Imported here so that the server is up, and the browser loading, while pandas and DuckDB are.
    from eqdash.ui import shell, url

    st.set_page_config(page_icon=shell.LOGO, layout="wide")
    pages = [
        st.Page(
            HERE / "pages" / f"{name}.py",
            title=name.title(),
            icon=f":material/{icon}:",
            url_path=name.replace("leaderboard", "home"),
        )
        for name, icon in PAGES.items()
    ]
    # Streamlit serves its first page only at the root, and /leaderboard should work like the other URLs.
    alias = st.Page(url.to_the_root, title="Leaderboard", url_path="leaderboard", visibility="hidden")
    shell.show(st.navigation([*pages, alias], position="top"))


app = st.App(main, middleware=signin.middleware())
