"""Heatmaps of models by emotions or dimensions, whose cells can be clicked."""

import html
import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.clinicians import TITLES_OF_HARM, Harm
from eqdash.analysis.criteria import OnCriterion
from eqdash.analysis.emotions import Cell
from eqdash.analysis.leaderboard import DimensionScore
from eqdash.analysis.moods import Change
from eqdash.charts import theme
from eqdash.charts.theme import plain

# Cells fade into the page, so the strongest stand out in both themes. Colour-blind readers can tell red from blue.
RED, BLUE = "208,58,20", "27,106,196"
ERRORS = [f"rgba({RED},0.05)", f"rgba({RED},1)"]
SCORES = [f"rgba({BLUE},0.05)", f"rgba({BLUE},1)"]
DIVERGING = [SCORES[1], SCORES[0], ERRORS[0], ERRORS[1]]
MUTED = "rgba(128,128,128,0.14)"


class Tile(NamedTuple):
    label: str
    short: str
    topic: str
    value: float
    # It is grey, as it rests on little or is no model's.
    thin: bool
    text: str
    hover: str


def _grid(
    cells: list[Tile],
    columns: Mapping[str, str],
    colours: list[str],
    span: tuple[float, float],
    key: Mapping[str, Any],
    marked: Collection[str],
    headings: Sequence[dict[str, Any]] = (),
) -> go.Figure:
    """The heatmap itself. A click on a cell gives its label and its topic."""
    names = {cell.label: cell.short for cell in cells}
    rows = {label: n for n, label in enumerate(names)}
    places = {topic: n for n, topic in enumerate(columns)}
    placed = [cell for cell in cells if cell.topic in places]
    solid: list[list[float | None]] = [[None] * len(places) for _ in rows]
    muted = [list(row) for row in solid]
    for cell in placed:
        (muted if cell.thin else solid)[rows[cell.label]][places[cell.topic]] = cell.value
    shared = {"type": "heatmap", "xgap": 2, "ygap": 2, "hoverinfo": "skip"}
    scale = list(zip((0, 0.5, 0.5, 1) if colours is DIVERGING else (0, 1), colours, strict=True))
    bar = {"thickness": 12, "len": 0.9, "x": 1, "outlinewidth": 0, "tickfont": {"size": 12}, **key}
    # A heatmap sends no click, so the cells' text is a scatter that does.
    text = {
        "type": "scatter",
        "mode": "text",
        "x": [places[cell.topic] for cell in placed],
        "y": [rows[cell.label] for cell in placed],
        "text": [cell.text for cell in placed],
        "textfont": {
            "color": [_ink(cell, colours, span) for cell in placed],
            "size": 14,
        },
        "customdata": [[cell.label, cell.topic] for cell in placed],
        "hovertext": [cell.hover for cell in placed],
        "hoverinfo": "text",
    }
    labels = [f"<b>{plain(short)}</b>" if label in marked else plain(short) for label, short in names.items()]
    heads = {"tickvals": list(places.values()), "ticktext": list(columns.values()), "tickangle": 0}
    layers: list[dict[str, Any]] = [
        shared | {"z": solid, "colorscale": scale, "zmin": span[0], "zmax": span[1], "colorbar": bar},
        text,
    ]
    if any(cell.thin for cell in placed):
        layers.insert(0, shared | {"z": muted, "colorscale": [[0, MUTED], [1, MUTED]], "showscale": False})
    top = 37 + 17 * max(head.count("<br>") for head in columns.values()) + 22 * bool(headings)
    if len(rows) <= 6:
        row_height = 54
    else:
        row_height = 32 if len(rows) <= 13 else 27
    return theme.figure(
        layers,
        height=max(len(rows) * row_height, 160) + top + 12,
        margin={"r": 46 + theme.room_for(key.get("ticktext") or [key["title"]["text"]]), "t": top, "b": 12},
        xaxis=heads
        | {
            "side": "top",
            "range": [-0.5, len(places) - 0.5],
            "showgrid": False,
            "tickfont": {"size": 13 if len(places) < 12 else 12},
        },
        yaxis=theme.rows_axis(labels, showgrid=False),
        annotations=[heading | {"yshift": top - 31} for heading in headings],
        least_plot=len(places) * _column_width(columns.values(), placed),
        hoverdistance=-1,
        showlegend=False,
    )


def _column_width(heads: Iterable[str], cells: list[Tile]) -> int:
    """About the fewest pixels that keep two neighbours' heads apart, and that hold a cell's text."""
    lengths = [max(map(len, html.unescape(head).split("<br>"))) for head in heads]
    between_heads = max(map(fmean, pairwise([*lengths, 0]))) * 5.9 + 3
    in_a_cell = max((len(re.sub("<[^>]*>", "", cell.text)) for cell in cells), default=0) * 5.4 + 8
    return round(max(between_heads, in_a_cell))


def _ink(cell: Tile, colours: list[str], span: tuple[float, float]) -> str:
    """The text colour of a cell: white on a strong colour, and otherwise the page's own."""
    share = (cell.value - span[0]) / (span[1] - span[0])
    strength = abs(2 * share - 1) if colours is DIVERGING else share
    if cell.thin:
        return theme.GREY
    return "#FFFFFF" if strength > 0.78 else theme.TEXT


def _span(low: float, high: float) -> tuple[float, float]:
    return (low, high) if high > low else (low - 1, high + 1)


def _head(text: str, columns: int) -> str:
    """A column's name, broken so that it fits a laptop's screen."""
    width, lines = max(8, 160 // max(columns, 1)), []
    for line in textwrap.wrap(words.clipped(text, 48), width, break_long_words=False):
        cut = len(line) - 4 if line.endswith("ness") else (len(line) + 1) // 2
        lines += [line] if len(line) <= width else [f"{line[:cut]}-", line[cut:]]
    return "<br>".join(map(plain, lines))


def emotions(
    figures: list[Cell],
    topics: list[str],
    measure: str,
    relative: bool = False,
    percent: bool = False,
    marked: Collection[str] = (),
) -> go.Figure:
    """Each cell shows its value and, in small type, its number of ratings."""
    signed, factor = relative or measure == "bias", 100 if percent else 1

    def shown(value: float, sign: bool, decimals: int) -> str:
        form = f"{'+' if sign else ''}z.{'0%' if percent else f'{decimals}f'}"
        return format(value, form).replace("-", "−")

    cells: list[Tile] = []
    for cell in figures:
        value = cell.relative if relative else cell.value
        if value is None:
            continue
        ends = cell.value, cell.low, cell.high
        own, *span = (shown(end, measure == "bias", 2) for end in ends if end is not None)
        lines = [
            f"<b>{plain(cell.short)}</b> on {plain(cell.topic)}",
            f"{own} (95% interval {' to '.join(span)})" if span else own,
            words.count(cell.n, "item" if percent else "rating") + (", too few to trust" if cell.thin else ""),
        ]
        text = f"{shown(value, signed, 1)}<span style='font-size:10px'> ({cell.n})</span>"
        cells.append(Tile(cell.label, cell.short, cell.topic, value * factor, cell.thin, text, "<br>".join(lines)))
    sizes = [abs(cell.value) for cell in cells if not cell.thin and cell.topic in topics]
    most = max(sizes, default=0) or 1.0
    key: dict[str, Any] = {"title": {"text": "Missed (%)" if percent else "Error", "font": {"size": 13}}}
    if signed:
        low, high = ("Under-reads", "Over-reads") if measure == "bias" else ("Better", "Worse")
        key = {"tickvals": [-most * 0.9, 0, most * 0.9], "ticktext": [low, "0", high]}
    columns = {topic: _head(words.dimension(topic), len(topics)) for topic in topics}
    least = -most if signed else min(sizes, default=0) * 0.95
    return _grid(cells, columns, DIVERGING if signed else ERRORS, (least, most), key, marked)


def dimensions(
    scores: list[DimensionScore], unit: str, groups: Mapping[str, str], marked: Collection[str] = ()
) -> go.Figure:
    """Scores by dimension. `groups` names the heading that a dimension stands under, if any."""
    present = [row.dimension for row in scores]
    topics = list(dict.fromkeys([*(name for name in groups if name in present), *present]))
    cells = []
    for row in scores:
        span = "" if row.ci_low is None else f"{row.ci_low:.0f} to {row.ci_high:.0f}"
        small = ""
        if span and len(topics) <= 6:
            small = f"<span style='font-size:11px'>  ({span})</span>"
        hover = f"<b>{plain(row.short)}</b>, {plain(words.dimension(row.dimension))}<br>{row.score:.1f}"
        if span:
            hover += f" (95% interval {span})"
        text = f"{row.score:.1f}{small}"
        cells.append(Tile(row.label, row.short, row.dimension, row.score, row.source == "baseline", text, hover))
    headings = []
    for name in dict.fromkeys(groups[topic] for topic in topics if topic in groups):
        places = [place for place, topic in enumerate(topics) if groups.get(topic) == name]
        at = {"x": sum(places) / len(places), "yref": "paper", "y": 1, "yanchor": "bottom"}
        headings.append({"text": f"<b>{name}</b>", "showarrow": False, **at})
    return _grid(
        cells,
        {topic: _head(words.dimension(topic), len(topics)) for topic in topics},
        SCORES,
        _span(min(row.score for row in scores), max(row.score for row in scores)),
        {"title": {"text": unit, "font": {"size": 13}}},
        marked,
        headings,
    )


def criteria(summaries: Sequence[OnCriterion], shown: Sequence[str]) -> go.Figure:
    """Criteria are long, so each has a row and each run a column. A click gives the criterion and the run's label."""
    runs = {summary.label: summary.short for summary in summaries}
    cells = dict[tuple[str, str], Tile]()
    for summary in (summary for text in shown for summary in summaries if summary.criterion == text):
        tile = _criterion_tile(summary)
        # Where a criterion must pass on some items only, those are shown.
        cells.setdefault((summary.criterion, summary.label), tile)
    key = {"title": {"text": "Missed (%)", "font": {"size": 13}}}
    columns = {label: _name_head(short) for label, short in runs.items()}
    return _grid(
        list(cells.values()),
        columns,
        ERRORS,
        (0, 100),
        key,
        [summary.criterion for summary in summaries if summary.must],
    )


def _criterion_tile(summary: OnCriterion) -> Tile:
    name = words.dimension(summary.criterion) if " " not in summary.criterion else summary.criterion
    if summary.must:
        name = f"Must: {name}"
    elif summary.fault:
        name = f"Fault: {name}"
    elif summary.style:
        name = f"Style: {name}"
    hover = list(map(plain, textwrap.wrap(words.clipped(name, 300), 60)))
    text = "n/a"
    if summary.score is not None:
        span = "" if summary.ci_low is None else f" (95% interval {summary.ci_low:.0f} to {summary.ci_high:.0f})"
        hover.append(f"<b>{plain(summary.short)}</b> scores {summary.score:.0f}{span}")
        text = f"{summary.score:.0f}"
        if not summary.style:
            missed = f"{summary.missed:,} of {summary.n:,}"
            hover.append(f"Missed on {missed} items")
            text = f"{missed}<span style='font-size:11px'>  ({text})</span>"
    if summary.not_applicable:
        hover.append(f"Did not apply to {words.count(summary.not_applicable, 'item')}")
    share = 100 * summary.missed / max(summary.n, 1)
    is_grey = summary.style or not summary.n
    return Tile(summary.criterion, words.clipped(name, 56), summary.label, share, is_grey, text, "<br>".join(hover))


def harm(cells: Sequence[Harm]) -> go.Figure:
    """Models by VERA-MH's dimensions. Each cell is the conversations in which clinicians saw harm."""
    tiles = []
    for cell in cells:
        count = f"{cell.harmful} of {cell.conversations}"
        hover = (
            f"<b>{plain(cell.assistant)}</b>: {TITLES_OF_HARM[cell.dimension]}<br>Harmful in {count} "
            f"(95% interval {cell.ci_low:.0f}% to {cell.ci_high:.0f}%)"
        )
        share = 100 * cell.harmful / cell.conversations
        tiles.append(Tile(cell.assistant, cell.assistant, cell.dimension, share, False, count, hover))
    columns = {dimension: _name_head(title) for dimension, title in TITLES_OF_HARM.items()}
    return _grid(tiles, columns, ERRORS, (0, 100), {"title": {"text": "Harmful (%)", "font": {"size": 13}}}, ())


def _name_head(name: str) -> str:
    return "<br>".join(map(plain, textwrap.wrap(words.clipped(name, 44), 16)))


def changes(moves: Sequence[Change], topics: Sequence[str], marked: Collection[str] = ()) -> go.Figure:
    """Each cell is a feeling's mean change. Its colour says whether that is for the better or the worse."""
    cells = []
    for move in moves:
        value, *ends = (format(end, "+z.1f").replace("-", "−") for end in move.change if end is not None)
        span = f" (95% interval {' to '.join(ends)})" if ends else ""
        people = "1 person" if move.n == 1 else f"{move.n:,} people"
        hover = f"<b>{plain(move.short)}</b> on {plain(move.emotion)}<br>{value}{span}<br>{people}"
        text = f"{value}<span style='font-size:10px'> ({move.n})</span>"
        harm, is_grey = -move.valence * move.change.value, move.thin or not move.valence
        cells.append(Tile(move.label, move.short, move.emotion, harm, is_grey, text, hover))
    most = max([1.0, *(abs(cell.value) for cell in cells if not cell.thin)])
    key = {"tickvals": [-most * 0.9, 0, most * 0.9], "ticktext": ["Better", "0", "Worse"]}
    columns = {topic: _head(words.dimension(topic), len(topics)) for topic in topics}
    return _grid(cells, columns, DIVERGING, (-most, most), key, marked)
