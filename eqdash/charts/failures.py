"""Charts of what went wrong: the kinds of failure, and misses in real conversations over time."""

import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from eqdash.analysis import trend as trends
from eqdash.analysis.themes import Count
from eqdash.analysis.trend import Period, Trend
from eqdash.charts import dots, theme
from eqdash.charts.theme import plain

# With more periods than this, their intervals are a band and not bars.
_MOST_BARS = 20


def kinds(counts: Sequence[Count]) -> go.Figure:
    """Each kind's share of the judged items, with its interval. A cross marks one that has a must-pass miss."""
    shares = [count.share.value if count.share else 0 for count in counts]
    lows = [count.share.low if count.share else None for count in counts]
    highs = [count.share.high if count.share else None for count in counts]
    colours = [theme.MISSED if count.has_a_miss else theme.FIRST for count in counts]
    trace = {
        "type": "scatter",
        "mode": "markers",
        "x": shares,
        "y": list(range(len(counts))),
        "customdata": [[count.theme.id] for count in counts],
        "marker": {"color": colours, "size": 14, "symbol": ["x" if count.has_a_miss else "circle" for count in counts]},
        "error_x": dots.interval_bars(lows, highs, shares, theme.GREY),
        "hovertext": [count.in_words() for count in counts],
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    labels = []
    for count in counts:
        lines = textwrap.wrap(count.theme.name, 26, max_lines=2, placeholder="…")
        labels.append(f"{'<br>'.join(map(plain, lines))} ({len(count.failures):,})")
    return theme.figure(
        [trace],
        height=len(counts) * 44 + 8 + theme.BOTTOM,
        margin={"t": 8},
        least_plot=100,
        xaxis={"showgrid": True, "rangemode": "tozero", **theme.title("% of items")},
        yaxis=theme.rows_axis(labels, showgrid=False),
        showlegend=False,
    )


def over_time(trend: Trend, criterion: str) -> go.Figure:
    """A dot for each period. One that is worse is a red diamond, and one with too few conversations is hollow."""
    periods = [period for period in trend.periods if criterion in period.tallies]
    days = [period.start.isoformat() for period in periods]
    estimates = [trends.share_of(period.tallies[criterion]) for period in periods]
    shares, lows, highs = (list(column) for column in zip(*estimates, strict=True))
    are_worse = [criterion in period.worse for period in periods]
    has_a_band = len(periods) > _MOST_BARS
    usual_size = 7 if has_a_band else 11
    points: dict[str, Any] = {
        "type": "scatter",
        "mode": "lines+markers+text",
        "x": days,
        "y": shares,
        "customdata": [[day] for day in days],
        "line": {"color": theme.GREY, "width": 1.5},
        "marker": {
            "color": [theme.MISSED if is_worse else theme.FIRST for is_worse in are_worse],
            "size": [15 if is_worse else usual_size for is_worse in are_worse],
            "symbol": [_symbol(period, criterion) for period in periods],
            "opacity": 1,
        },
        "text": [theme.flagged("worse ", is_a_miss=True) if is_worse else "" for is_worse in are_worse],
        "textposition": "middle left",
        "hovertext": [_hover(trend, period, criterion) for period in periods],
        "hoverinfo": "text",
        "cliponaxis": False,
    }
    traces = [points]
    if has_a_band:
        band = {"x": [*days, *days[::-1]], "y": [*highs, *lows[::-1]], "fill": "toself", "fillcolor": theme.GRID}
        traces.insert(0, {"type": "scatter", "mode": "none", "hoverinfo": "skip", **band})
    else:
        points["error_y"] = dots.interval_bars(lows, highs, shares, theme.GRID.replace("0.18", "0.5"))
    ticks = periods[:: -(1 + len(periods) // 5)]
    label = "%b<br>%Y" if trend.every == "month" else "%d %b<br>%Y"
    return theme.figure(
        traces,
        height=300,
        margin={"l": 64, "r": 30, "t": 12},
        least_plot=220,
        xaxis={
            "type": "date",
            "showgrid": False,
            "tickangle": 0,
            "tickvals": [period.start.isoformat() for period in ticks],
            "ticktext": [period.start.strftime(label).lstrip("0") for period in ticks],
        },
        yaxis={"showgrid": True, "rangemode": "tozero", **theme.title("Conversations that missed (%)")},
        showlegend=False,
    )


def _symbol(period: Period, criterion: str) -> str:
    if criterion in period.worse:
        return "diamond"
    return "circle" if period.has_enough else "circle-open"


def _hover(trend: Trend, period: Period, criterion: str) -> str:
    tally = period.tallies[criterion]
    _, low, high = trends.share_of(tally)
    counted = f"{tally.missed:,} of {tally.plays:,} ({low:.0f} to {high:.0f}%) {trend.during(period)}"
    return counted if period.has_enough else f"{counted}<br>Too few to tell"
