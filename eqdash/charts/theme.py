"""The one look that all charts share."""

import html
from typing import Any

import plotly.graph_objects as go

# From the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
VENDORS = {
    "OpenAI": "#009E73",
    "Anthropic": "#D55E00",
    "Google": "#2B7FD4",
    "Meta": "#56B4E9",
    "Mistral AI": "#E69F00",
    "Alibaba": "#CC79A7",
    "DeepSeek": "#8A6BBE",
    "xAI": "#999933",
}
GREY = "#8A8F98"
GRID = "rgba(128,128,128,0.18)"
# For two things side by side, where the colours stand for no vendor.
FIRST, SECOND = "#6366F1", "#E8A33D"
OTHER = "Other vendors"


def colour(vendor: object) -> str:
    return VENDORS.get(str(vendor), GREY)


def group(vendor: object) -> str:
    return str(vendor) if vendor in VENDORS else OTHER


def plain(text: object) -> str:
    """Plotly draws tags and links in any label, so outside text is escaped."""
    return html.escape(str(text), quote=False)


def figure(traces: list[dict[str, Any]], height: int, **layout: Any) -> go.Figure:
    for name in ("xaxis", "yaxis"):
        shared = {"automargin": True, "fixedrange": True, "zeroline": False, "gridcolor": GRID}
        layout[name] = shared | {"tickfont": {"size": 14}} | layout.get(name, {})
    defaults = {
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 30, "b": 8},
        "font": {"size": 14},
        "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yref": "container", "yanchor": "top"},
        "hovermode": "closest",
        "hoverlabel": {"font": {"size": 14}},
        "dragmode": False,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
    }
    # Validating takes far longer than building, and the tests validate every chart.
    return go.Figure({"data": traces, "layout": defaults | layout}, _validate=False)


def rows_axis(labels: list[str], **more: Any) -> dict[str, Any]:
    """A row for each label, from the top. Rows are numbered, so that equal or numeric labels stay apart."""
    places = list(range(len(labels)))
    return {"tickvals": places, "ticktext": labels, "range": [len(labels) - 0.45, -0.55], **more}


def title(text: str) -> dict[str, Any]:
    return {"title": {"text": plain(text), "font": {"size": 14}}}


def unselectable() -> dict[str, Any]:
    """A click opens something, and should not dim the rest of the chart."""
    return {"unselected": {"marker": {"opacity": 1}}}
