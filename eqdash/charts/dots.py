"""Charts with a row for each thing: scores with intervals, gaps, and two answers side by side."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.compare import Pair
from eqdash.analysis.deciding import wording
from eqdash.analysis.deciding.decision import Decision
from eqdash.analysis.emotions import Cell
from eqdash.analysis.head_to_head import EVEN, Duel
from eqdash.analysis.standings import Standing
from eqdash.benchmarks.base import Benchmark
from eqdash.charts import theme
from eqdash.charts.theme import plain

ROW = 27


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


def _line(x: float, dash: str = "dot", top: float = 1) -> dict[str, Any]:
    style = {"color": theme.GREY, "width": 1.5, "dash": dash}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": top, "line": style, "layer": "below"}


def scores(
    rows: list[Standing],
    benchmark: Benchmark,
    baselines: Mapping[str, float],
    marked: Collection[str] = (),
    width: int = 300,
) -> go.Figure:
    """Dots with 95% intervals. Marked rows are diamonds, and rows that are not ranked are hollow.

    `width` is the fewest pixels that the plot will have if there are captions, which must stay apart.
    """
    places = {row: place for place, row in enumerate(rows)}
    traces = []
    for name in dict.fromkeys(theme.group(row.vendor) for row in rows):
        own, colour = [row for row in rows if theme.group(row.vendor) == name], theme.colour(name)
        xs = [row.score or 0 for row in own]
        symbols = [("diamond" if r.label in marked else "circle") + ("" if r.ranked else "-open") for r in own]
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
    plot, captioned = max(len(rows) * ROW, 130), 18 * len({each["yshift"] for each in captions})
    return theme.figure(
        [*traces, written],
        height=plot + captioned + theme.TOP + theme.BOTTOM,
        margin={"r": theme.room_for(figures), "t": theme.TOP + captioned},
        least_plot=width if captions else 160,
        legend=theme.legend(above=captioned / plot),
        xaxis={"range": [low - pad, high + pad], "showgrid": True, **theme.title(_axis(rows, benchmark))},
        yaxis=theme.rows_axis(labels),
        shapes=[_line(each["x"], top=1 + each["yshift"] / plot) for each in captions],
        annotations=captions,
        showlegend=[trace["name"] for trace in traces] != [theme.OTHER],
    )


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


def _axis(rows: list[Standing], benchmark: Benchmark) -> str:
    known = [row.ci_low is not None for row in rows]
    if not any(known):
        return f"{benchmark.unit} (no intervals are known)"
    return f"{benchmark.unit}, with its 95% interval{'' if all(known) else ' where one is known'}"


def _hover(row: Standing, benchmark: Benchmark) -> str:
    vendor = row.vendor or "Vendor unknown"
    lines = [
        vendor,
        words.with_interval(row, benchmark),
        f"{row.source.capitalize()}, {row.date}",
        row.differs,
        row.note,
    ]
    return "<br>".join([f"<b>{plain(row.label)}</b>", *map(plain, filter(None, lines))])


def gaps(pairs: list[Pair]) -> go.Figure:
    """Each paired gap with its interval, the higher-scoring model first. A real gap is a filled dot."""
    traces, labels = [], []
    signs = [1 if (pair.difference or 0) >= 0 else -1 for pair in pairs]
    for pair, sign in zip(pairs, signs, strict=True):
        first, second = (pair.a, pair.b)[::sign]
        labels.append(f"{plain(first.short)}<br>− {plain(second.short)}")
    for name, real, colour in (("A real gap", True, theme.FIRST), ("Too close to call", False, theme.GREY)):
        own = [
            (n, p.gap, s) for n, (p, s) in enumerate(zip(pairs, signs, strict=True)) if p.gap and bool(p.winner) == real
        ]
        xs = [gap.difference * sign for _, gap, sign in own]
        ends = [
            sorted((end if end is not None else gap.difference) * sign for end in (gap.low, gap.high))
            for _, gap, sign in own
        ]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": xs,
                "y": [place for place, *_ in own],
                "marker": {
                    "color": colour,
                    "size": 14,
                    "symbol": "circle" if real else "circle-open",
                    "line": {"width": 2, "color": colour},
                },
                "error_x": interval_bars([low for low, _ in ends], [high for _, high in ends], xs, colour),
                "hovertext": [f"{x:.2f} ({low:.2f} to {high:.2f})" for x, (low, high) in zip(xs, ends, strict=True)],
                "hoverinfo": "text",
            }
        )
    return theme.figure(
        traces,
        height=len(pairs) * 46 + theme.TOP + theme.BOTTOM,
        xaxis={"showgrid": True, **theme.title("Gap in points, with its 95% interval")},
        yaxis=theme.rows_axis(labels),
        shapes=[_line(0, "solid")],
        showlegend=True,
    )


def win_shares(duels: Sequence[Duel]) -> go.Figure:
    """Each pair's win share with its interval. One that is beyond chance is a filled dot."""
    xs = [each.win_share or 0 for each in duels]
    lows, highs = zip(*(each.interval or (x, x) for each, x in zip(duels, xs, strict=True)), strict=True)
    dot = {"size": 14, "color": theme.FIRST, "line": {"width": 2, "color": theme.FIRST}}
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": xs,
        "y": list(range(len(duels))),
        "marker": dot | {"symbol": ["circle" if each.winner else "circle-open" for each in duels]},
        "error_x": interval_bars(list(lows), list(highs), xs, theme.FIRST),
        "hovertext": [f"{x:.1f} ({low:.1f} to {high:.1f})" for x, low, high in zip(xs, lows, highs, strict=True)],
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    return theme.figure(
        [trace],
        height=len(duels) * 46 + 12 + theme.BOTTOM,
        margin={"t": 12},
        xaxis={"showgrid": True, "range": [-2, 102], **theme.title("Win share (%), with its 95% interval")},
        yaxis=theme.rows_axis([f"{plain(each.a.short)}<br>against {plain(each.b.short)}" for each in duels]),
        shapes=[_line(EVEN, "solid")],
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
        shapes=[_line(overall * factor)],
        showlegend=False,
    )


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
    values = [[each[topic] for each in series.values()] for topic in topics]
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
            "x": [each[topic] for topic in topics],
            "y": list(range(len(topics))),
            "marker": {"symbol": symbol, "color": colour, "size": size, "line": {"width": 2.5, "color": colour}},
            "hovertemplate": "%{x:.3~g}",
            "cliponaxis": False,
        }
        for (name, each), (symbol, colour, size) in zip(series.items(), styles, strict=False)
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


def contenders(decision: Decision) -> go.Figure:
    """Each model's overall win share with its interval. The choice is a diamond, and a vetoed model is hollow."""
    every, choice = decision.contenders, decision.choice
    traces = []
    for name in dict.fromkeys(theme.group(each.vendor) for each in every):
        own = {place: each for place, each in enumerate(every) if theme.group(each.vendor) == name}
        xs, colour = [each.win_share or 0 for each in own.values()], theme.colour(name)
        symbols = [
            ("diamond" if each is choice else "circle") + ("-open" if each.vetoed else "") for each in own.values()
        ]
        lows, highs = [each.ci_low for each in own.values()], [each.ci_high for each in own.values()]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": xs,
                "y": list(own),
                "marker": {"color": colour, "size": 15, "symbol": symbols, "line": {"width": 2, "color": colour}},
                "error_x": interval_bars(lows, highs, xs, colour),
                "hovertext": [wording.share(each) for each in own.values()],
                "hoverinfo": "text",
                "cliponaxis": False,
            }
        )
    labels = [plain(words.clipped(each.short, 28)) + (" (vetoed)" if each.vetoed else "") for each in every]
    has_vendors = [trace["name"] for trace in traces] != [theme.OTHER]
    return theme.figure(
        traces,
        height=len(every) * 40 + (theme.TOP if has_vendors else 8) + theme.BOTTOM,
        margin={} if has_vendors else {"t": 8},
        xaxis={"showgrid": True, "range": [-2, 102], **theme.title("Win share (%), with its 95% interval")},
        yaxis=theme.rows_axis(
            [f"<b>{text}</b>" if each is choice else text for text, each in zip(labels, every, strict=True)]
        ),
        shapes=[_line(EVEN, "solid")],
        showlegend=has_vendors,
    )
