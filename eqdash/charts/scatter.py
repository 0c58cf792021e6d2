"""Scatter plots with labelled points."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.correlation import Fit
from eqdash.charts import labels, theme
from eqdash.charts.theme import plain

# The plot's width on the narrowest screen that the pages are made for, alone or as one of two.
WIDE, HALF = 1060, 480
_RELATIONS = {"own": ("star", 20, "Its own writing"), "family": ("diamond", 14, "Its family's writing")}


def _range(values: list[float]) -> list[float]:
    pad = (max(values) - min(values)) * 0.08 or abs(values[0]) * 0.1 or 1
    return [min(values) - pad, max(values) + pad]


def labelled(
    points: pd.DataFrame,
    axes: tuple[str, str],
    named: Collection[str] | None = None,
    fit: Fit | None = None,
    log: bool = False,
    size: tuple[int, int] = (WIDE, 440),
) -> go.Figure:
    """`points` has `x, y, short, vendor`, and may have `half` (of an interval) and `relation`.

    Those in `named` are labelled, or all are; a label with no room is left to the hover.
    """
    rows: list[Any] = sorted(points.to_dict("records"), key=lambda row: row.get("relation") != "own")
    xs = [math.log10(row["x"]) if log else row["x"] for row in rows]
    spans = [row["half"] if words.known(row.get("half")) else 0 for row in rows]
    across = _range(xs)
    up = _range([row["y"] + side * half for row, half in zip(rows, spans, strict=True) for side in (-1, 1)])
    width, height = size[0], size[1] - 105

    def pixel(x: float, y: float) -> tuple[float, float]:
        return (x - across[0]) / np.ptp(across) * width, (y - up[0]) / np.ptp(up) * height

    pixels = [pixel(x, row["y"]) for x, row in zip(xs, rows, strict=True)]
    texts = [words.clipped(row["short"], 30) if named is None or row["short"] in named else "" for row in rows]
    steps = np.linspace(across[0], across[1], 60) if fit and fit.r else ()
    line = [pixel(x, fit.intercept + fit.slope * x) for x in steps if fit]
    notes = [
        {"x": x, "y": row["y"], "text": plain(text), "ax": offset[0], "ay": -offset[1], "font": {"size": 12}}
        | {"arrowcolor": "rgba(128,128,128,0.55)", "arrowwidth": 1, "arrowhead": 0, "standoff": 6, "borderpad": 0}
        for x, row, text, offset in zip(xs, rows, texts, labels.place(pixels, texts, width, height, line), strict=True)
        if offset
    ]
    traces = [
        _points(name, [row for row in rows if theme.group(row["vendor"]) == name], axes)
        for name in dict.fromkeys(theme.group(row["vendor"]) for row in rows)
    ]
    # A half-width chart has no room for the vendors' legend; there the hover names the vendor.
    keys = [(trace["name"], "circle", theme.colour(trace["name"])) for trace in traces if size[0] > HALF]
    shown = {row.get("relation") for row in rows}
    keys += [(name, symbol, theme.GREY) for relation, (symbol, _, name) in _RELATIONS.items() if relation in shown]
    for name, symbol, colour in keys:
        marker = {"symbol": symbol, "size": 12, "color": colour}
        traces.append({"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": name, "marker": marker})
    if fit and fit.r:
        ys = [fit.intercept + fit.slope * x for x in across]
        style = {"line": {"color": theme.GREY, "dash": "dash", "width": 1.5}, "hoverinfo": "skip"}
        traces.insert(0, {"type": "scatter", "mode": "lines", "x": across, "y": ys, "name": "Fitted line", **style})
    ticks = {"type": "log", "tickvals": [n * 10.0**power for power in range(-4, 5) for n in (1, 2, 5)]} if log else {}
    return theme.figure(
        traces,
        height=size[1],
        margin={"l": 64, "r": 12, "t": 34, "b": 56},
        xaxis={"range": across, "showgrid": True, **ticks, **theme.title(axes[0])},
        yaxis={"range": up, "showgrid": True, **theme.title(axes[1])},
        annotations=notes,
        showlegend=True,
    )


def _points(name: str, rows: list[dict[str, Any]], axes: tuple[str, str]) -> dict[str, Any]:
    colour, shapes = (theme.colour(name), [_RELATIONS.get(row.get("relation", ""), ("circle", 11)) for row in rows])
    halves = [row["half"] if words.known(row.get("half")) else None for row in rows]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "showlegend": False,
        "x": [row["x"] for row in rows],
        "y": [row["y"] for row in rows],
        "marker": {
            "color": colour,
            "symbol": [shape[0] for shape in shapes],
            "size": [shape[1] for shape in shapes],
            "opacity": 1,
            "line": {"width": 0},
        },
        "error_y": {
            "type": "data",
            "array": halves,
            "color": colour,
            "width": 0,
            "thickness": 1.2,
            "visible": any(halves),
        },
        "hovertext": [
            f"<b>{plain(row['short'])}</b> ({name})<br>"
            f"{plain(axes[0])}: {row['x']:.5g}<br>{plain(axes[1])}: {row['y']:.5g}"
            for row in rows
        ],
        "hoverinfo": "text",
    }


def of_scores(frame: pd.DataFrame, x: str) -> pd.DataFrame:
    """Rows of a board as points, with the score upwards."""
    points = frame.assign(x=frame[x], y=frame["score"], half=(frame["ci_high"] - frame["ci_low"]) / 2)
    return points.dropna(subset=["x", "y"])


def on_one_item(found: pd.DataFrame, label: str, unit: str, line: float) -> go.Figure:
    """Every run's score on an item against its overall score, with one run named."""
    points = found.assign(x=found["overall"], y=found["score"]).dropna(subset=["x", "y"])
    named = points["short"] if len(points) <= 8 else points["short"][points["label"] == label]
    points = points.sort_values("label", key=lambda labels: labels != label)
    figure = labelled(points, (f"{unit} on all items", "Score on this item"), set(named), size=(WIDE, 320))
    failing = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": line, "y1": line, "layer": "below"}
    return figure.update_layout(shapes=[failing | {"line": {"color": theme.GREY, "dash": "dot", "width": 1.5}}])
