"""Scatter plots with labelled points."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.across_runs import RunOnItem
from eqdash.analysis.correlation import Fit
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import labels, theme
from eqdash.charts.theme import plain

# The plot's least width, alone or as one of two. Labels are placed for that, and a narrower screen scrolls.
WIDE, HALF = 840, 480
_RELATIONS = {"own": ("star", 20, "Its own writing"), "family": ("diamond", 14, "Its family's writing")}


Place = tuple[float, float]


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    short: str
    vendor: str | None = None
    # Half the height of its interval.
    half: float | None = None
    # How a writer is related to the judge: "own", "family", or not at all.
    relation: str = ""


class Plot(NamedTuple):
    """A plot's ranges and its size in pixels. On a log axis, `across` and points hold powers of ten."""

    across: list[float]
    up: list[float]
    width: int
    height: int
    log: bool

    def pixel(self, point: Place) -> Place:
        (left, right), (bottom, top) = self.across, self.up
        return (point[0] - left) / (right - left) * self.width, (point[1] - bottom) / (top - bottom) * self.height

    def value(self, pixel: Place) -> Place:
        """A pixel in the data's own units."""
        (left, right), (bottom, top) = self.across, self.up
        x = left + pixel[0] / self.width * (right - left)
        return 10**x if self.log else x, bottom + pixel[1] / self.height * (top - bottom)


def _range(values: list[float]) -> list[float]:
    pad = (max(values) - min(values)) * 0.08 or abs(values[0]) * 0.1 or 1
    return [min(values) - pad, max(values) + pad]


def labelled(
    points: list[Point],
    axes: tuple[str, str],
    named: Collection[str] | None = None,
    fit: Fit | None = None,
    log: bool = False,
    size: tuple[int, int] = (WIDE, 440),
) -> go.Figure:
    """Points in `named` are labelled, or all are; a label with no room is left to the hover."""
    rows = sorted(points, key=lambda row: row.relation != "own")
    xs = [math.log10(row.x) if log else row.x for row in rows]
    spans = [row.half or 0 for row in rows]
    across = _range(xs)
    up = _range([row.y + side * half for row, half in zip(rows, spans, strict=True) for side in (-1, 1)])
    texts = [words.clipped(row.short, 30) if named is None or row.short in named else "" for row in rows]
    line = []
    if fit and fit.r:
        line = [(x, fit.intercept + fit.slope * x) for x in np.linspace(across[0], across[1], 60)]
    plot = Plot(across, up, size[0], size[1] - theme.TOP - theme.BOTTOM, log)
    traces = _labels(plot, [(x, row.y) for x, row in zip(xs, rows, strict=True)], texts, line)
    if line:
        style = {"line": {"color": theme.GREY, "dash": "dash", "width": 1.5}, "hoverinfo": "skip"}
        ends = {"x": across, "y": [line[0][1], line[-1][1]]}
        traces.append({"type": "scatter", "mode": "lines", "name": "Fitted line", **ends, **style})
    for name in dict.fromkeys(theme.group(row.vendor) for row in rows):
        # The legend shows a trace's first symbol, which should be the plain one.
        own = sorted((row for row in rows if theme.group(row.vendor) == name), key=lambda row: _shape(row)[1])
        # A half-width chart has no room for the vendors' legend; there the hover names the vendor.
        traces.append(_points(name, own, axes) | {"showlegend": size[0] > HALF})
    for relation, (symbol, _, name) in _RELATIONS.items():
        if any(row.relation == relation for row in rows):
            marker = {"symbol": symbol, "size": 12, "color": theme.GREY}
            traces.append(
                {"type": "scatter", "mode": "markers", "x": [None], "y": [None], "name": name, "marker": marker}
            )
    ticks = {}
    if log:
        ticks = {"type": "log", "tickvals": [n * 10.0**power for power in range(-4, 5) for n in (1, 2, 5)]}
    return theme.figure(
        traces,
        height=size[1],
        margin={"l": 80},
        least_plot=size[0],
        xaxis={"range": across, "showgrid": True, **ticks, **theme.title(axes[0])},
        yaxis={"range": up, "showgrid": True, **theme.title(axes[1])},
        showlegend=True,
    )


def _labels(plot: Plot, points: list[Place], texts: list[str], line: list[Place]) -> list[dict[str, Any]]:
    """The labels, and thin lines to those that had to stand off from their points."""
    pixels = [plot.pixel(point) for point in points]
    spots = labels.place(pixels, texts, plot.width, plot.height, [plot.pixel(point) for point in line])
    placed = [(pixel, text, spot) for pixel, text, spot in zip(pixels, texts, spots, strict=True) if spot]
    starts = [plot.value((x + spot.dx, y + spot.dy)) for (x, y), _, spot in placed]
    joins: list[tuple[float | None, float | None]] = []
    for (x, y), _, spot in placed:
        reach = math.hypot(spot.dx, spot.dy)
        if reach > 20:
            share = 1 - (9 if spot.position == "middle center" else 3) / reach
            joins += [plot.value((x, y)), plot.value((x + spot.dx * share, y + spot.dy * share)), (None, None)]
    lines = {"type": "scatter", "mode": "lines", "x": [x for x, _ in joins], "y": [y for _, y in joins]}
    style = {"line": {"color": "rgba(128,128,128,0.55)", "width": 1}, "hoverinfo": "skip", "showlegend": False}
    written = theme.texts(
        [x for x, _ in starts],
        [y for _, y in starts],
        [plain(text) for _, text, _ in placed],
        [spot.position for _, _, spot in placed],
        12,
    )
    return [lines | style, written] if joins else [written]


def _shape(row: Point) -> tuple[str, int]:
    return _RELATIONS.get(row.relation, ("circle", 11))[:2]


def _points(name: str, rows: list[Point], axes: tuple[str, str]) -> dict[str, Any]:
    colour, shapes = theme.colour(name), list(map(_shape, rows))
    halves = [row.half for row in rows]
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "x": [row.x for row in rows],
        "y": [row.y for row in rows],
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
            f"<b>{plain(row.short)}</b> ({name})<br>{plain(axes[0])}: {row.x:.5g}<br>{plain(axes[1])}: {row.y:.5g}"
            for row in rows
        ],
        "hoverinfo": "text",
    }


def of_scores(across: Mapping[RunSummary, float | None]) -> list[Point]:
    """Runs as points, with the score upwards. Those with no score or no value across are left out."""
    return [
        Point(x, row.score, row.short, row.vendor, _half_interval(row))
        for row, x in across.items()
        if x is not None and row.score is not None
    ]


def _half_interval(summary: RunSummary) -> float | None:
    if summary.ci_low is None or summary.ci_high is None:
        return None
    return (summary.ci_high - summary.ci_low) / 2


def on_one_item(runs: list[RunOnItem], chosen: RunSummary, unit: str, line: float) -> go.Figure:
    """Every run's score on an item against its overall score, with one run named."""
    points = [
        Point(run.summary.score, run.score, run.summary.short, run.summary.vendor)
        for run in sorted(runs, key=lambda run: run.summary is not chosen)
        if run.summary.score is not None and run.score is not None
    ]
    named = {point.short for point in points} if len(points) <= 8 else {chosen.short}
    figure = labelled(points, (f"{unit} on all items", "Score on this item"), named, size=(WIDE, 320))
    failing = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": line, "y1": line, "layer": "below"}
    return figure.update_layout(shapes=[failing | {"line": {"color": theme.GREY, "dash": "dot", "width": 1.5}}])
