"""Charts with a dot and its 95% interval in each row: gaps, win shares and errors."""

import textwrap
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.compare import Pair
from eqdash.analysis.deciding import wording
from eqdash.analysis.deciding.decision import Decision
from eqdash.analysis.emotions import Cell
from eqdash.analysis.fairness import Kind
from eqdash.analysis.head_to_head import EVEN, PairwiseResult
from eqdash.charts import theme
from eqdash.charts.theme import plain

# A row's pixels, and those of one whose label has a second line on its must-pass criteria.
ROW, FLAGGED_ROW = 27, 46
# The label of a vetoed model in a legend.
MISSED = "Missed a must-pass"


def interval_bars(
    lows: Sequence[float | None], highs: Sequence[float | None], centres: list[float], colour: str
) -> dict[str, Any]:
    return {
        "type": "data",
        "array": [high - at if high is not None else None for high, at in zip(highs, centres, strict=True)],
        "arrayminus": [at - low if low is not None else None for low, at in zip(lows, centres, strict=True)],
        "color": colour,
        "thickness": 2.5,
        "width": 0,
    }


def upright_line(x: float, dash: str = "dot", top: float = 1) -> dict[str, Any]:
    style = {"color": theme.GREY, "width": 1.5, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": top, "line": style, "layer": "below"}


class _GapRow(NamedTuple):
    """A dot and its interval, in the row at `place`."""

    place: int
    difference: float
    low: float | None
    high: float | None
    is_real: bool
    hover: str


def gaps(pairs: list[Pair]) -> go.Figure:
    """Each paired gap with its interval, the higher-scoring model first."""
    rows, labels = [], []
    for place, pair in enumerate(pairs):
        sign = 1 if (pair.difference or 0) >= 0 else -1
        first, second = (pair.a, pair.b)[::sign]
        labels.append(f"{plain(first.short)}<br>− {plain(second.short)}")
        gap = pair.gap
        if gap:
            difference = gap.difference * sign
            low, high = sorted((end if end is not None else gap.difference) * sign for end in (gap.low, gap.high))
            hover = f"{difference:.2f} ({low:.2f} to {high:.2f})"
            rows.append(_GapRow(place, difference, low, high, bool(pair.winner), hover))
    return _gap_chart(rows, labels, "Too close to call")


def variant_gaps(kinds: Sequence[Kind]) -> go.Figure:
    """Each kind of person's gap with its interval."""
    rows = []
    for place, kind in enumerate(kinds):
        gap = kind.result.gap
        hover = f"{gap.difference:+.1f} on {words.count(gap.questions, 'case')}"
        rows.append(_GapRow(place, gap.difference, gap.low, gap.high, kind.result.is_real, hover))
    labels = ["<br>".join(map(plain, textwrap.wrap(kind.name, 22, max_lines=2, placeholder="…"))) for kind in kinds]
    return _gap_chart(rows, labels, "No clear gap")


def _gap_chart(rows: Sequence[_GapRow], labels: list[str], name_of_the_others: str) -> go.Figure:
    """A real gap is a filled dot."""
    traces = []
    for name, is_real, colour in (("A real gap", True, theme.FIRST), (name_of_the_others, False, theme.GREY)):
        own = [row for row in rows if row.is_real == is_real]
        xs = [row.difference for row in own]
        symbol = "circle" if is_real else "circle-open"
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": xs,
                "y": [row.place for row in own],
                "marker": {"color": colour, "size": 14, "symbol": symbol, "line": {"width": 2, "color": colour}},
                "error_x": interval_bars([row.low for row in own], [row.high for row in own], xs, colour),
                "hovertext": [row.hover for row in own],
                "hoverinfo": "text",
            }
        )
    return theme.figure(
        traces,
        height=len(labels) * 46 + theme.TOP + theme.BOTTOM,
        xaxis={"showgrid": True, **theme.title("Gap in points, with its 95% interval")},
        yaxis=theme.rows_axis(labels),
        shapes=[upright_line(0, "solid")],
        showlegend=True,
    )


def win_shares(pairwise: Sequence[PairwiseResult]) -> go.Figure:
    """Each pair's win share with its interval. One that is beyond chance is a filled dot."""
    xs = [result.win_share or 0 for result in pairwise]
    lows, highs = zip(*(result.interval or (x, x) for result, x in zip(pairwise, xs, strict=True)), strict=True)
    dot = {"size": 14, "color": theme.FIRST, "line": {"width": 2, "color": theme.FIRST}}
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": xs,
        "y": list(range(len(pairwise))),
        "marker": dot | {"symbol": ["circle" if result.winner else "circle-open" for result in pairwise]},
        "error_x": interval_bars(list(lows), list(highs), xs, theme.FIRST),
        "hovertext": [f"{x:.1f} ({low:.1f} to {high:.1f})" for x, low, high in zip(xs, lows, highs, strict=True)],
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    return theme.figure(
        [trace],
        height=len(pairwise) * 46 + 12 + theme.BOTTOM,
        margin={"t": 12},
        xaxis={"showgrid": True, "range": [-2, 102], **theme.title("Win share (%), with its 95% interval")},
        yaxis=theme.rows_axis([f"{plain(result.a.short)}<br>against {plain(result.b.short)}" for result in pairwise]),
        shapes=[upright_line(EVEN, "solid")],
        showlegend=False,
    )


def errors(cells: list[Cell], overall: float, standing_out: Collection[Cell], percent: bool) -> go.Figure:
    """One run's error on each emotion, with its interval. One that is beyond noise is a filled dot."""
    factor = 100 if percent else 1
    xs = [(cell.value or 0) * factor for cell in cells]
    lows, highs = (
        [end and end * factor for end in ends] for ends in zip(*((c.low, c.high) for c in cells), strict=True)
    )
    symbols = ["circle" if cell in standing_out else "circle-open" for cell in cells]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": xs,
        "y": list(range(len(cells))),
        "customdata": [[cell.topic] for cell in cells],
        "marker": {"color": theme.FIRST, "size": 13, "symbol": symbols, "line": {"width": 2, "color": theme.FIRST}},
        "error_x": interval_bars(lows, highs, xs, theme.FIRST),
        "hovertemplate": "%{x:.1f}<extra></extra>",
    }
    axis = "Items missed (%)" if percent else "Mean error"
    return theme.figure(
        [trace],
        height=len(cells) * ROW + 8 + theme.BOTTOM,
        margin={"t": 8},
        xaxis={"showgrid": True, "rangemode": "tozero", **theme.title(f"{axis}, with its 95% interval")},
        yaxis=theme.rows_axis([plain(f"{words.clipped(cell.topic.capitalize(), 30)} ({cell.n})") for cell in cells]),
        shapes=[upright_line(overall * factor)],
        showlegend=False,
    )


def contenders(decision: Decision) -> go.Figure:
    """Each model's overall win share with its interval. The choice is a diamond, and a vetoed model a red cross."""
    every, choice = decision.contenders, decision.choice
    traces = []
    groups = [MISSED if contender.vetoed else theme.group(contender.vendor) for contender in every]
    for name in dict.fromkeys(groups):
        own = {place: contender for place, contender in enumerate(every) if groups[place] == name}
        xs = [contender.win_share or 0 for contender in own.values()]
        colour, shape = (theme.MISSED, "x") if name == MISSED else (theme.colour(name), "circle")
        symbols = ["diamond" if contender is choice else shape for contender in own.values()]
        lows = [contender.ci_low for contender in own.values()]
        highs = [contender.ci_high for contender in own.values()]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": xs,
                "y": list(own),
                "customdata": [[contender.model] for contender in own.values()],
                "marker": {"color": colour, "size": 15, "symbol": symbols, "line": {"width": 2, "color": colour}},
                "error_x": interval_bars(lows, highs, xs, colour),
                "hovertext": [wording.share(contender) for contender in own.values()],
                "hoverinfo": "text",
                "cliponaxis": False,
            }
        )
    labels = [plain(words.clipped(contender.short, 28)) for contender in every]
    for place, contender in enumerate(every):
        if contender is choice:
            labels[place] = f"<b>{labels[place]}</b>"
        if not contender.is_eligible:
            labels[place] += f"<br>{theme.flagged(wording.clearance(contender), contender.vetoed)}"
    has_vendors = [trace["name"] for trace in traces] != [theme.OTHER]
    return theme.figure(
        traces,
        height=len(every) * FLAGGED_ROW + (theme.TOP if has_vendors else 8) + theme.BOTTOM,
        margin={} if has_vendors else {"t": 8},
        xaxis={"showgrid": True, "range": [-2, 102], **theme.title("Win share (%), with its 95% interval")},
        yaxis=theme.rows_axis(labels),
        shapes=[upright_line(EVEN, "solid")],
        showlegend=has_vendors,
    )
