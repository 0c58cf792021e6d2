"""The one look that all charts share."""

import html
import math
import re
from collections.abc import Iterable, Mapping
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
GREY, INK = "#8A8F98", "#1B1F27"
# The page's style turns text of this colour into its own text colour.
TEXT = "#808080"
FONT = '"Source Sans", system-ui, sans-serif'
GRID = "rgba(128,128,128,0.18)"
BAND = "rgba(232,163,61,0.3)"
# For two things side by side, where the colours stand for no vendor.
FIRST, SECOND = "#6366F1", "#E8A33D"
# For a missed must-pass criterion, and for one with no verdict. Both can be read in either theme.
MISSED, UNCHECKED = "#E0332B", "#B87800"
OTHER = "Other vendors"
# Pixels for a legend over the plot, and for an axis with its title under it.
TOP, BOTTOM = 44, 58


def colour(vendor: object) -> str:
    return VENDORS.get(str(vendor), GREY)


def group(vendor: object) -> str:
    return str(vendor) if vendor in VENDORS else OTHER


def plain(text: object) -> str:
    """Plotly draws tags and links in any label, so outside text is escaped."""
    return html.escape(str(text), quote=False)


def flagged(text: str, is_a_miss: bool) -> str:
    """eqdash's own words on a run's must-pass criteria, for a label."""
    return f'<span style="color:{MISSED if is_a_miss else UNCHECKED}"><b>{text}</b></span>'


def room_for(labels: Iterable[str]) -> int:
    """About how many pixels the widest of these labels takes, erring on the wide side."""
    texts = (html.unescape(re.sub("</?(?:b|span)(?: [^>]*)?>", "", label)) for label in labels)
    texts = (line for text in texts for line in text.split("<br>"))
    return max((sum(9 if letter.isupper() else 7 for letter in text) for text in texts), default=0) + 16


def figure(
    traces: list[dict[str, Any]],
    height: int,
    margin: Mapping[str, int] | None = None,
    least_plot: int = 130,
    **layout: Any,
) -> go.Figure:
    """Margins start wide enough for the labels. Plotly can widen them, but then draws the whole chart again.

    `least_plot` is the fewest pixels between the margins in which its labels stay apart.
    """
    for name in ("xaxis", "yaxis"):
        shared = {
            "automargin": True,
            "fixedrange": True,
            "zeroline": False,
            "gridcolor": GRID,
            "ticks": "",
            "ticklabelstandoff": 6,
        }
        layout[name] = shared | {"tickfont": {"size": 14}} | layout.get(name, {})
    defaults = {
        "height": height,
        "margin": {
            "l": room_for(layout["yaxis"].get("ticktext", ())),
            "r": 20,
            "t": TOP,
            "b": BOTTOM,
            **(margin or {}),
        },
        "font": {"size": 14, "family": FONT, "color": TEXT},
        "legend": legend(),
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": INK, "bordercolor": GREY, "font": {"size": 14, "family": FONT, "color": "#FFFFFF"}},
        "dragmode": False,
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        # Streamlit hands each new figure to Plotly twice. With these and no template, Plotly draws it only once.
        "autosize": True,
        "datarevision": 1,
    }
    made = go.Figure({"data": traces, "layout": defaults | layout | {"template": {}}})
    left, right = made.layout.margin.l, made.layout.margin.r
    # An axis's title is centred on the plot, and may run on under the margins.
    under = room_for([made.layout.xaxis.title.text or ""]) * 0.9 - 2 * min(left, right)
    made.layout.meta = {"least_width": round(left + max(least_plot, under, _room_for_legend(made)) + right)}
    made.layout.template = None
    return made


def _room_for_legend(made: go.Figure) -> int:
    """A legend wraps to the plot's width, and takes its height from the plot. This holds it to three lines."""
    names = [trace.name for trace in made.data if trace.name and trace.showlegend is not False]
    return (room_for(names) + 30) * math.ceil(len(names) / 3) if made.layout.showlegend else 0


def least_width(made: go.Figure) -> int:
    return int(made.layout.meta["least_width"])


def legend(above: float = 0) -> dict[str, Any]:
    """A row over the plot, raised by a share of the plot's height."""
    return {"orientation": "h", "x": 1, "xanchor": "right", "y": 1 + above, "yanchor": "bottom", "font": {"size": 13}}


def rows_axis(labels: list[str], **more: Any) -> dict[str, Any]:
    """A row for each label, from the top. Rows are numbered, so that equal or numeric labels stay apart."""
    places = list(range(len(labels)))
    return {"tickvals": places, "ticktext": labels, "range": [len(labels) - 0.45, -0.55], **more}


def texts(xs: list[float], ys: list[float], words: list[str], position: str | list[str], size: int) -> dict[str, Any]:
    """Words on the plot, as a trace: annotations take far longer to draw."""
    return {
        "type": "scatter",
        "mode": "text",
        "x": xs,
        "y": ys,
        "text": words,
        "textposition": position,
        "textfont": {"size": size},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def title(text: str) -> dict[str, Any]:
    return {"title": {"text": plain(text), "font": {"size": 14}, "standoff": 8}}
