"""Charts, tables and sources, as every page shows them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import plotly.graph_objects as go
import pyarrow as pa
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import boards
from eqdash.charts import theme
from eqdash.core import tables
from eqdash.store.results import Results
from eqdash.ui import text
from eqdash.ui.page_chrome import CHART_WIDTHS


def toolbar() -> DeltaGenerator:
    """A row of controls. Those that don't fit go on to the next line."""
    return st.container(horizontal=True, vertical_alignment="bottom", wrap=True)


@contextmanager
def folded(label: str, key: str) -> Iterator[bool]:
    """An expander that says whether it is open, so that what is in it need not be drawn until then."""
    with st.expander(label, type="compact", key=key, on_change="rerun") as box:
        yield bool(box.open)


def chart(figure: go.Figure, key: str, clickable: bool = False) -> list[str] | None:
    """Draw a chart. If it is clickable and has just been clicked, give what the point stands for."""
    least = next((width for width in CHART_WIDTHS if width >= theme.least_width(figure)), CHART_WIDTHS[-1])
    with st.container(key=f"chart-{least}-{key}"):
        return _chart(figure, key, clickable)


def _chart(figure: go.Figure, key: str, clickable: bool) -> list[str] | None:
    drawn: dict[str, Any] = {"height": figure.layout.height, "theme": None, "config": {"displayModeBar": False}}
    if not clickable:
        st.plotly_chart(figure, key=key, **drawn)
        return None
    # Streamlit would set these once the chart is up, which draws it twice.
    figure.layout.clickmode, figure.layout.dragmode = "event+select", "pan"
    # A new key after each click, or coming back to the page would replay it.
    turn = st.session_state.setdefault("clicks", 0)
    event = st.plotly_chart(figure, key=f"{key}-{turn}", **drawn, on_select="rerun", selection_mode="points")
    for point in event["selection"]["points"]:
        if data := point.get("customdata"):
            st.session_state["clicks"] += 1
            return list(data.values() if isinstance(data, dict) else data)
    return None


def number(title: str, decimals: int = 1, help: str | None = None, **more: Any) -> Any:
    return st.column_config.NumberColumn(title, format=f"%.{decimals}f", help=help, **more)


def words_column(title: str, help: str | None = None, **more: Any) -> Any:
    return st.column_config.TextColumn(title, help=help, **more)


def table(rows: Sequence[Mapping[str, Any]], name: str, columns: Mapping[str, Any], **more: Any) -> Any:
    """A table with its CSV download. `columns` gives each a title or a config; empty ones are left out."""
    present = [column for column in columns if any(row.get(column) not in (None, "") for row in rows)]
    shown = pa.table(
        {column: pa.array([row.get(column) for row in rows], from_pandas=True) for column in present or columns}
    )
    more.setdefault("height", min(len(rows), 12) * 35 + 38)
    event = st.dataframe(shown, hide_index=True, column_config=dict(columns), placeholder="", **more)
    titles = {column: config if isinstance(config, str) else config["label"] for column, config in columns.items()}
    header = [titles[column] for column in shown.column_names]
    st.download_button(
        "Download as CSV",
        lambda: tables.written(header, (list(row.values()) for row in shown.to_pylist()), "csv"),
        f"eqdash-{name}.csv",
        "text/csv",
        key=f"download {name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
    return event


def earlier_upload(name: str, unfinished: str, forget: Callable[[], None]) -> None:
    """For a file that eqdash has kept while the visitor looked at another page."""
    with st.container(horizontal=True, vertical_alignment="center"):
        text.note(f"This is {name}, which you uploaded earlier and have not {unfinished}.")
        st.button("Put it away", on_click=forget)


def provenance(results: Results) -> str:
    return f"{results.benchmark.about} {boards.dated(results)}".strip()


def sources(rows: list[dict[str, str]]) -> None:
    if not rows:
        return
    with st.expander("Sources", icon=":material/menu_book:", type="compact"):
        for row in rows:
            where = text.link(row["source"].removeprefix("https://"), row["source"])
            about = text.escaped(f"{row['credit']}, {row['date'] or 'undated'}. {row['meaning']}")
            st.html(f'<p class="eq-note">{where}: {about}</p>')
