"""Charts, tables and sources, as every page shows them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from eqdash import exports
from eqdash.analysis import boards
from eqdash.store.database import Results
from eqdash.ui import say

_CONFIG = {"displayModeBar": False}


def chart(figure: go.Figure, key: str, clickable: bool = False) -> list[str] | None:
    """Draw a chart. If it is clickable and has just been clicked, give what the point stands for."""
    height = figure.layout.height
    if not clickable:
        st.plotly_chart(figure, key=key, config=_CONFIG, height=height)
        return None
    # A new key after each click, or coming back to the page would replay it.
    turn = st.session_state.setdefault("clicks", 0)
    event = st.plotly_chart(
        figure, key=f"{key}-{turn}", config=_CONFIG, height=height, on_select="rerun", selection_mode="points"
    )
    for point in event["selection"]["points"]:
        if data := point.get("customdata"):
            st.session_state["clicks"] += 1
            return list(data.values() if isinstance(data, dict) else data)
    return None


def number(title: str, decimals: int = 1, help: str | None = None, **more: Any) -> Any:
    return st.column_config.NumberColumn(title, format=f"%.{decimals}f", help=help, **more)


def words_column(title: str, help: str | None = None, **more: Any) -> Any:
    return st.column_config.TextColumn(title, help=help, **more)


def table(frame: pd.DataFrame, name: str, columns: Mapping[str, Any], **more: Any) -> Any:
    """A table with its CSV download. `columns` gives each a title or a config; empty ones are left out."""
    present = [each for each in columns if each in frame and (frame[each].notna() & (frame[each] != "")).any()]
    shown = frame[present or [each for each in columns if each in frame]]
    more.setdefault("height", min(len(shown), 12) * 35 + 38)
    event = st.dataframe(shown, hide_index=True, column_config=dict(columns), placeholder="", **more)
    titles = {each: config if isinstance(config, str) else config["label"] for each, config in columns.items()}
    st.download_button(
        "Download as CSV",
        lambda: exports.encoded(shown.rename(columns=titles), "csv"),
        f"eqdash-{name}.csv",
        "text/csv",
        key=f"download {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    return event


def provenance(results: Results) -> str:
    return f"{results.benchmark.about} {boards.dated(results)}".strip()


def sources(found: list[dict[str, str]]) -> None:
    if not found:
        return
    with st.expander("Sources", icon=":material/menu_book:", type="compact"):
        for row in found:
            where = say.link(row["source"].removeprefix("https://"), row["source"])
            about = say.escaped(f"{row['credit']}, {row['date'] or 'undated'}. {row['meaning']}")
            st.html(f'<p class="eq-note">{where}: {about}</p>')
