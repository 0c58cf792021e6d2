"""A simulated person's feelings over a conversation, as lines."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.charts import theme
from eqdash.charts.theme import plain
from eqdash.tasks.feelings import valence

# Warm for what hurts and cool for what helps, from the palettes of Okabe and Ito, and of Paul Tol.
_COLOURS = {
    -1: ("#D55E00", "#CC79A7", "#E69F00", "#AA4455"),
    1: ("#009E73", "#2B7FD4", "#56B4E9"),
    0: (theme.GREY, "#8A6BBE"),
}
_SYMBOLS = {"circle": "●", "square": "■", "triangle-up": "▲", "diamond": "◆", "x": "✕", "star": "★"}
# How far apart two names stand at least, on the scale of 10.
_APART = 1.05


def colours(names: Sequence[str]) -> dict[str, str]:
    turns = {sign: cycle(colours) for sign, colours in _COLOURS.items()}
    return {name: next(turns[valence(name)]) for name in names}


def lines(felt: Sequence[Mapping[str, float]], marked: int | None = None) -> go.Figure:
    """`felt` starts at the opening. The step after the reply that is `marked` is shaded."""
    last, traces = len(felt) - 1, list[dict[str, Any]]()
    names = {name: plain(words.clipped(name, 18)) for name in felt[0]}
    marks = {}
    for (name, colour), (symbol, glyph) in zip(colours(list(names)).items(), cycle(_SYMBOLS.items()), strict=False):
        marks[name] = f'<span style="color:{colour}">{glyph}</span>'
        traces.append(
            {
                "type": "scatter",
                "mode": "lines+markers",
                "x": list(range(len(felt))),
                "y": [feelings[name] for feelings in felt],
                "line": {"color": colour, "width": 3},
                "marker": {"size": 9, "symbol": symbol},
                "hovertext": [f"{names[name]} {feelings[name]:g}" for feelings in felt],
                "hoverinfo": "text",
                "cliponaxis": False,
            }
        )
    heights = _spread(felt[-1])
    # Lines may end at one point, so each name carries its line's mark.
    labels = [f"    {marks[name]} {names[name]} {felt[-1][name]:g}" for name in heights]
    traces.append(theme.texts([last] * len(heights), list(heights.values()), labels, "middle right", 14))
    band = {
        "type": "rect",
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": "rgba(213,69,27,0.12)",
        "line": {"width": 0},
    }
    return theme.figure(
        traces,
        height=max(235, 19 * len(names) + 70),
        margin={"l": 34, "r": theme.room_for(labels), "t": 14, "b": 52},
        xaxis={"tickvals": list(range(len(felt))), "ticktext": ["Start", *map(str, range(1, len(felt)))]}
        | {"range": [-0.15, last + 0.05], "showgrid": False, **theme.title("After reply")},
        yaxis={"range": [-0.4, max(10, *heights.values()) + 0.4], "tickvals": [0, 5, 10]},
        shapes=[band | {"x0": marked - 1, "x1": marked}] if marked and marked <= last else [],
        showlegend=False,
        least_plot=22 * len(felt),
    )


def _spread(ratings: Mapping[str, float]) -> dict[str, float]:
    """Where each name goes: at its line's end, or just above the name below."""
    heights, below = {}, -_APART
    for name in sorted(ratings, key=ratings.__getitem__):
        heights[name] = below = max(ratings[name], below + _APART)
    return heights
