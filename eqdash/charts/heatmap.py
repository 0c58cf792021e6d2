"""Heatmaps of models by emotions or dimensions, whose cells can be clicked."""

import textwrap
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.charts import theme
from eqdash.charts.theme import plain

# ColorBrewer scales that colour-blind readers can follow.
ERRORS = ["#FFF7E6", "#FEE0A0", "#FEB24C", "#F0652E", "#A91D1D"]
SCORES = ["#F2F7FC", "#CFE1F2", "#8FC0E0", "#3D8BC4", "#0B4A8F"]
DIVERGING = ["#1F5FA8", "#8FC0E0", "#F7F7F7", "#F6A77F", "#B2222B"]
MUTED = "rgba(128,128,128,0.14)"


def _grid(
    cells: pd.DataFrame,
    columns: Mapping[str, str],
    colours: list[str],
    span: tuple[float, float],
    key: Mapping[str, Any],
    marked: Collection[str],
    **layout: Any,
) -> go.Figure:
    """`cells` has `label, short, topic, value, thin, text, hover`. A click gives the label and the topic."""
    names = dict(zip(cells["label"], cells["short"], strict=True))
    rows, places = {label: n for n, label in enumerate(names)}, {topic: n for n, topic in enumerate(columns)}
    found: list[Any] = cells[cells["topic"].isin(places) & cells["value"].notna()].to_dict("records")
    solid, muted = ([[None] * len(places) for _ in rows] for _ in range(2))
    ink = []
    for cell in found:
        (muted if cell["thin"] else solid)[rows[cell["label"]]][places[cell["topic"]]] = cell["value"]
        share = (cell["value"] - span[0]) / (span[1] - span[0] or 1)
        ink.append(theme.GREY if cell["thin"] else _ink(colours, share))
    shared = {"type": "heatmap", "xgap": 2, "ygap": 2, "hoverinfo": "skip"}
    scale = [[step / (len(colours) - 1), colour] for step, colour in enumerate(colours)]
    bar = {"thickness": 12, "len": 0.9, "outlinewidth": 0, "tickfont": {"size": 12}, **key}
    # A heatmap sends no click, so the cells' text is a scatter that does.
    text = {
        "type": "scatter",
        "mode": "markers+text",
        "x": [places[cell["topic"]] for cell in found],
        "y": [rows[cell["label"]] for cell in found],
        "text": [cell["text"] for cell in found],
        "textfont": {"color": ink, "size": 14},
        "marker": {"size": 26, "symbol": "square", "color": "rgba(0,0,0,0)"},
        "customdata": [[cell["label"], cell["topic"]] for cell in found],
        "hovertext": [cell["hover"] for cell in found],
        "hoverinfo": "text",
        "hoverlabel": {"bgcolor": "#1B1F27", "font": {"color": "#FFFFFF"}},
    }
    labels = [f"<b>{plain(short)}</b>" if label in marked else plain(short) for label, short in names.items()]
    heads = {"tickvals": list(places.values()), "ticktext": list(columns.values()), "tickangle": 0}
    return theme.figure(
        [
            shared | {"z": muted, "colorscale": [[0, MUTED], [1, MUTED]], "showscale": False},
            shared | {"z": solid, "colorscale": scale, "zmin": span[0], "zmax": span[1], "colorbar": bar},
            text,
        ],
        height=len(rows) * (54 if len(rows) <= 6 else 32 if len(rows) <= 13 else 27) + 110 * (len(rows) < 3) + 70,
        xaxis=heads | {"side": "top", "range": [-0.5, len(places) - 0.5], "showgrid": False, "tickfont": {"size": 13}},
        yaxis=theme.rows_axis(labels, showgrid=False),
        **{"hoverdistance": -1, "showlegend": False, "margin": {"l": 8, "r": 8, "t": 44, "b": 8}} | layout,
    )


def _ink(colours: list[str], share: float) -> str:
    """White or near-black, whichever reads better on the cell."""
    lights = [np.dot(list(bytes.fromhex(colour[1:])), (0.299, 0.587, 0.114)) for colour in colours]
    return "#FFFFFF" if np.interp(share, np.linspace(0, 1, len(colours)), lights) < 132 else "#1B1F27"


def _head(text: str, columns: int) -> str:
    """A column's name, broken so that it fits a laptop's screen."""
    width, lines = max(8, 160 // max(columns, 1)), []
    for line in textwrap.wrap(words.clipped(text, 48), width, break_long_words=False):
        cut = len(line) - 4 if line.endswith("ness") else (len(line) + 1) // 2
        lines += [line] if len(line) <= width else [f"{line[:cut]}-", line[cut:]]
    return "<br>".join(map(plain, lines))


def emotions(
    found: pd.DataFrame,
    topics: list[str],
    measure: str,
    relative: bool = False,
    percent: bool = False,
    marked: Collection[str] = (),
) -> go.Figure:
    """Each cell shows its value and, in small type, its number of ratings."""
    signed, factor = relative or measure == "bias", 100 if percent else 1
    form = f"{{:{'+' * signed}z.{0 if percent else 1}f}}{'%' * percent}"

    def shown(value: float, form: str = form) -> str:
        return form.format(value * factor).replace("-", "−")

    cells = found.assign(value=found[f"{measure}_relative" if relative else measure])
    texts, hovers = [], []
    for cell in cells.to_dict("records"):
        texts.append(f"{shown(cell['value'])}<span style='font-size:10px'> ({cell['n']})</span>")
        own = f"{{:{'+' * (measure == 'bias')}.{0 if percent else 2}f}}{'%' * percent}"
        low, high = cell[f"{measure}_low"], cell[f"{measure}_high"]
        span = f" (95% interval {shown(low, own)} to {shown(high, own)})" if words.known(low) else ""
        hovers.append(
            f"<b>{plain(cell['short'])}</b> on {plain(cell['topic'])}<br>{shown(cell[measure], own)}{span}<br>"
            f"{words.count(cell['n'], 'item' if percent else 'rating')}{', too few to trust' if cell['thin'] else ''}"
        )
    cells = cells.assign(text=texts, hover=hovers, value=cells["value"] * factor)
    solid = cells["value"][~cells["thin"] & cells["topic"].isin(topics)].abs()
    most = float(solid.max()) if solid.any() else 1.0
    ends = ("Under-reads", "Over-reads") if measure == "bias" else ("Better", "Worse")
    key: dict[str, Any] = {"title": {"text": "Missed (%)" if percent else "Error", "font": {"size": 13}}}
    if signed:
        key = {"tickvals": [-most * 0.9, 0, most * 0.9], "ticktext": [ends[0], "0", ends[1]]}
    columns = {topic: _head(words.dimension(topic), len(topics)) for topic in topics}
    return _grid(
        cells,
        columns,
        DIVERGING if signed else ERRORS,
        (-most if signed else float(solid.min()) * 0.8 if solid.any() else 0, most),
        key,
        marked,
    )


def dimensions(found: pd.DataFrame, unit: str, groups: Mapping[str, str], marked: Collection[str] = ()) -> go.Figure:
    """Scores by dimension. `groups` names the heading that a dimension stands under, if any."""
    topics = list(dict.fromkeys([*(name for name in groups if name in set(found["dimension"])), *found["dimension"]]))
    lines: list[Any] = found.to_dict("records")
    spans = [f"{c['ci_low']:.0f} to {c['ci_high']:.0f}" if words.known(c["ci_low"]) else "" for c in lines]
    roomy = len(topics) <= 6
    cells = found.assign(
        topic=found["dimension"],
        value=found["score"],
        thin=found["source"] == "baseline",
        text=[
            f"{cell['score']:.1f}" + (f"<span style='font-size:11px'>  ({span})</span>" if span and roomy else "")
            for cell, span in zip(lines, spans, strict=True)
        ],
        hover=[
            f"<b>{plain(cell['short'])}</b>, {plain(words.dimension(cell['dimension']))}<br>{cell['score']:.1f}"
            + (f" (95% interval {span})" if span else "")
            for cell, span in zip(lines, spans, strict=True)
        ],
    )
    headings = []
    for name in dict.fromkeys(groups[topic] for topic in topics if topic in groups):
        places = [place for place, topic in enumerate(topics) if groups.get(topic) == name]
        at = {"x": sum(places) / len(places), "yref": "paper", "y": 1, "yanchor": "bottom", "yshift": 24}
        headings.append({"text": f"<b>{name}</b>", "showarrow": False, **at})
    return _grid(
        cells,
        {topic: _head(words.dimension(topic), len(topics)) for topic in topics},
        SCORES,
        (float(found["score"].min()), float(found["score"].max())),
        {"title": {"text": unit, "font": {"size": 13}}},
        marked,
        annotations=headings,
        margin={"l": 8, "r": 8, "t": 52, "b": 8},
    )
