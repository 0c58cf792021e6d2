"""The chart of a benchmark's scores, with its baselines captioned above it."""

from collections.abc import Collection, Mapping
from typing import Any

import plotly.graph_objects as go

from eqdash.analysis import misses, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import Benchmark
from eqdash.charts import theme
from eqdash.charts.dots import FLAGGED_ROW, MISSED, ROW, interval_bars, upright_line
from eqdash.charts.theme import plain


def scores(
    rows: list[RunSummary],
    benchmark: Benchmark,
    baselines: Mapping[str, float],
    marked: Collection[str] = (),
    width: int = 300,
) -> go.Figure:
    """Dots with 95% intervals. Marked rows are diamonds, unranked ones are hollow, and misses are red crosses.

    `width` is the fewest pixels that the plot will have if there are captions, which must stay apart.
    """
    places = {row: place for place, row in enumerate(rows)}
    traces = []
    groups = {row: MISSED if row.misses else theme.group(row.vendor) for row in rows}
    for name in dict.fromkeys(groups.values()):
        own = [row for row in rows if groups[row] == name]
        colour = theme.MISSED if name == MISSED else theme.colour(name)
        xs = [row.score or 0 for row in own]
        symbols = [_symbol(row, row.label in marked) for row in own]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": xs,
                "y": [places[row] for row in own],
                "customdata": [[row.label] for row in own],
                "marker": {"color": colour, "size": 13, "symbol": symbols, "line": {"width": 2, "color": colour}},
                "error_x": interval_bars([row.ci_low for row in own], [row.ci_high for row in own], xs, colour),
                "hovertext": [_hover(row, benchmark) for row in own],
                "hoverinfo": "text",
            }
        )
    ends = [end for row in rows for end in (row.score, row.ci_low, row.ci_high) if end is not None]
    low, high = min([*ends, *baselines.values()]), max([*ends, *baselines.values()])
    pad = (high - low) * 0.04 or 1
    figures = [f"\u2002{words.with_interval(row, benchmark)}" for row in rows]
    written = theme.texts([high + pad] * len(rows), list(range(len(rows))), figures, "middle right", 14)
    lines: dict[float, list[str]] = {}
    for name, score in sorted(baselines.items(), key=lambda pair: pair[1]):
        lines.setdefault(round(score, 1), []).append(name)
    # A caption over the middle of the plot may run into a margin, but not far.
    width = max([width, *(2 * (theme.room_for([_caption(*line)]) - 120) for line in lines.items())])
    captions = _captions(lines, low - pad, high + pad, width)
    labels = [plain(row.short) + words.remark(row) for row in rows]
    labels = [f"<b>{text}</b>" if row.label in marked else text for text, row in zip(labels, rows, strict=True)]
    flags = [misses.flag(row) for row in rows]
    for place, row in enumerate(rows):
        if flags[place]:
            labels[place] += f"<br>{theme.flagged(flags[place], bool(row.misses))}"
    row_height = FLAGGED_ROW if any(flags) else ROW
    plot = max(len(rows) * row_height, 130)
    captioned = 18 * len({caption["yshift"] for caption in captions})
    return theme.figure(
        [*traces, written],
        height=plot + captioned + theme.TOP + theme.BOTTOM,
        margin={"r": theme.room_for(figures), "t": theme.TOP + captioned},
        least_plot=width if captions else 160,
        legend=theme.legend(above=captioned / plot),
        xaxis={"range": [low - pad, high + pad], "showgrid": True, **theme.title(_axis(rows, benchmark))},
        yaxis=theme.rows_axis(labels),
        shapes=[upright_line(caption["x"], top=1 + caption["yshift"] / plot) for caption in captions],
        annotations=captions,
        showlegend=[trace["name"] for trace in traces] != [theme.OTHER],
    )


def _symbol(row: RunSummary, is_marked: bool) -> str:
    shape = "diamond" if is_marked else "circle"
    return ("x" if row.misses else shape) + ("" if row.ranked else "-open")


def _caption(score: float, names: list[str]) -> str:
    return f"{words.listing(names).capitalize()}: {score:.1f}"


def _captions(lines: dict[float, list[str]], low: float, high: float, pixels: int) -> list[dict[str, Any]]:
    """A caption over each baseline, a line higher where it would run into the one before."""
    captions: list[dict[str, Any]] = []
    taken: list[float] = []
    # From the right, so that the line up to a raised caption passes to the left of those under it.
    for score, names in reversed(lines.items()):
        text = _caption(score, names)
        at, width = (score - low) / (high - low), len(text) * 6.5 / pixels
        flip = at > 0.5 and at + width > 1.15
        start = at - width * flip
        level = next((level for level, end in enumerate(taken) if start + width < end), len(taken))
        taken[level : level + 1] = [start]
        place = {"x": score, "yref": "paper", "y": 1, "yanchor": "bottom", "xanchor": "right" if flip else "left"}
        captions.append(
            {
                "text": text,
                "font": {"size": 13},
                "yshift": 18 * level,
                "xshift": 4 if flip else -4,
                "showarrow": False,
                **place,
            }
        )
    return captions


def _axis(rows: list[RunSummary], benchmark: Benchmark) -> str:
    known = [row.ci_low is not None for row in rows]
    if not any(known):
        return f"{benchmark.unit} (no intervals are known)"
    return f"{benchmark.unit}, with its 95% interval{'' if all(known) else ' where one is known'}"


def _hover(row: RunSummary, benchmark: Benchmark) -> str:
    vendor = row.vendor or "Vendor unknown"
    lines = [
        vendor,
        words.with_interval(row, benchmark),
        f"{row.source.capitalize()}, {row.date}",
        row.differs,
        row.note,
    ]
    return "<br>".join([f"<b>{plain(row.label)}</b>", *map(plain, filter(None, lines))])
