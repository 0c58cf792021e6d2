"""Charts of plain values, a row for each topic: as bars, or as markers side by side."""

from collections.abc import Mapping
from typing import Any

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.charts import theme
from eqdash.charts.theme import plain


def beside(
    series: Mapping[str, Mapping[str, float]],
    axis: str,
    limits: tuple[float, float] | None = None,
    bands: Mapping[str, tuple[float, float]] | None = None,
) -> go.Figure:
    """A row for each topic and a marker for each series, joined so that the gap shows.

    `bands` are the middle half of the other runs' values, by topic.
    """
    topics = list(next(iter(series.values())))
    values = [[scores[topic] for scores in series.values()] for topic in topics]
    traces = [_spans([(min(row), max(row)) for row in values], theme.GREY, 2) | {"showlegend": False}]
    if bands:
        # A little wider than the values, so that runs which all agree still leave a mark.
        wide = [(bands[topic][0] - 0.15, bands[topic][1] + 0.15) for topic in topics]
        traces.insert(0, _spans(wide, theme.BAND, 18) | {"name": "Half of the other runs", "legendrank": 2000})
    styles = [("circle", theme.FIRST, 15), ("diamond", theme.SECOND, 11)]
    if "Reference" in series:
        styles.insert(0, ("square-open", theme.GREY, 20))
    traces += [
        {
            "type": "scatter",
            "mode": "markers",
            "name": plain(words.clipped(name, 34)),
            "x": [scores[topic] for topic in topics],
            "y": list(range(len(topics))),
            "marker": {"symbol": symbol, "color": colour, "size": size, "line": {"width": 2.5, "color": colour}},
            "hovertemplate": "%{x:.3~g}",
            "cliponaxis": False,
        }
        for (name, scores), (symbol, colour, size) in zip(series.items(), styles, strict=False)
    ]
    scale = {"range": [limits[0] - 0.5, limits[1] + 0.5], "dtick": 2} if limits else {}
    return theme.figure(
        traces,
        height=len(topics) * 28 + theme.TOP + theme.BOTTOM,
        xaxis={"showgrid": True, **scale, **theme.title(axis)},
        yaxis=theme.rows_axis([plain(words.clipped(topic, 40)) for topic in topics]),
        showlegend=True,
    )


def _spans(ends: list[tuple[float, float]], colour: str, width: int) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "x": [x for low, high in ends for x in (low, high, None)],
        "y": [y for place in range(len(ends)) for y in (place, place, None)],
        "line": {"color": colour, "width": width},
        "hoverinfo": "skip",
    }


def bars(values: Mapping[str, float], axis: str, limits: tuple[float, float]) -> go.Figure:
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": list(values.values()),
        "y": list(range(len(values))),
        "text": [f"{value:.3g}".replace("-", "−") for value in values.values()],
        "textposition": "outside",
        "cliponaxis": False,
        "marker": {"color": [theme.FIRST if value >= 0 else theme.SECOND for value in values.values()]},
        "hoverinfo": "skip",
    }
    return theme.figure(
        [trace],
        height=len(values) * 26 + 8 + theme.BOTTOM,
        margin={"r": 36, "t": 8},
        xaxis={
            "range": list(limits),
            "showgrid": True,
            "dtick": 1 if limits[1] - limits[0] < 8 else None,
            **theme.title(axis),
        },
        yaxis=theme.rows_axis([plain(words.clipped(name, 40)) for name in values]),
    )
