"""pass^k as k grows, with a line for each run."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.reliability import Reliability, cover_different_items, share_in_words
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import theme
from eqdash.charts.theme import plain
from eqdash.scoring.pass_k import AtK

# Several runs are often of one vendor, so the colours stand for none, and each line has a shape of its own.
_COLOURS = (theme.FIRST, theme.SECOND, "#44AA99", "#AA4499", theme.GREY, "#88CCEE")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star")
MOST_RUNS = len(_COLOURS)
_MOST_TICKS = 10


def curves(measured: Sequence[Reliability]) -> go.Figure:
    bands, lines = [], []
    says_the_items = cover_different_items(measured)
    for place, reliability in enumerate(measured[:MOST_RUNS]):
        name = plain(reliability.run.short)
        if says_the_items:
            name += f" (on {words.count(reliability.curve[-1].items, 'item')})"
        # Where the items that count change, the line breaks, as a step there says nothing of the assistant.
        for number, (_, points) in enumerate(groupby(reliability.curve, key=lambda point: point.items)):
            stretch = list(points)
            bands.append(_band(stretch, _COLOURS[place]))
            legend = {"name": name, "showlegend": number == 0}
            lines.append(_line(reliability.run, stretch, place, len(measured)) | legend)
    last_k = max(len(reliability.curve) for reliability in measured)
    step = next(step for step in (1, 2, 5, 10, 20, 50, 100) if last_k <= step * _MOST_TICKS)
    return theme.figure(
        [*bands, *lines],
        height=380,
        margin={"l": 64},
        least_plot=220,
        xaxis={"tickvals": list(range(1, last_k + 1)) if step == 1 else [1, *range(max(step, 4), last_k + 1, step)]}
        | {"range": [1 - last_k / 40, last_k + last_k / 40], "showgrid": False, **theme.title("Plays in a row (k)")},
        yaxis={"range": [-2, 102], "ticksuffix": "%", **theme.title("Chance that all pass")},
        showlegend=True,
    )


def _line(run: RunSummary, curve: Sequence[AtK], place: int, runs: int) -> dict[str, Any]:
    name = plain(run.short)
    # Each run's marks are a little smaller than the last one's, so that runs with the same figures all show.
    size = 9 + min(4, 10 // runs) * (runs - 1 - place)
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "legendgroup": str(place),
        "x": [point.k for point in curve],
        "y": [100 * point.share.value for point in curve],
        "line": {"color": _COLOURS[place], "width": 3},
        "marker": {"size": size, "symbol": _SYMBOLS[place], "maxdisplayed": 25},
        "customdata": [[run.label]] * len(curve),
        "hovertext": [
            f"{name}<br>{point.k:,} in a row: {share_in_words(point)}, on {words.count(point.items, 'item')}"
            for point in curve
        ],
        "hoverinfo": "text",
        "cliponaxis": False,
    }


def _band(curve: Sequence[AtK], colour: str) -> dict[str, Any]:
    """The 95% interval, drawn along its top and back along its bottom."""
    points = [point for point in curve if point.share.low is not None]
    highs = [100 * (point.share.high or 0) for point in points]
    lows = [100 * (point.share.low or 0) for point in points]
    ks = [point.k for point in points]
    return {
        "type": "scatter",
        "mode": "none",
        "x": ks + ks[::-1],
        "y": highs + lows[::-1],
        "fill": "toself",
        "fillcolor": colour,
        "opacity": 0.14,
        "hoverinfo": "skip",
        "showlegend": False,
    }
