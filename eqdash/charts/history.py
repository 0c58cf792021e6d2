"""Runs in the order that they were made."""

from collections.abc import Sequence

import plotly.graph_objects as go

from eqdash.analysis import words
from eqdash.analysis.history import Step
from eqdash.benchmarks.base import Benchmark
from eqdash.charts import dots, theme
from eqdash.charts.theme import plain


def scores(steps: Sequence[Step], benchmark: Benchmark) -> go.Figure:
    """Evenly spaced, as runs come in bursts. A line joins each to the one that it is held against."""
    places = {step.run: place for place, step in enumerate(steps)}
    joined = [(step.pair.b, step.run) for step in steps if step.pair and step.pair.gap and step.pair.b in places]
    lines = {
        "type": "scatter",
        "mode": "lines",
        "x": [place for old, new in joined for place in (places[old], places[new], None)],
        "y": [score for old, new in joined for score in (old.score, new.score, None)],
        "line": {"color": theme.GREY, "width": 1.5},
        "hoverinfo": "skip",
    }
    runs, values = list(places), [step.run.score or 0 for step in steps]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": list(places.values()),
        "y": values,
        "customdata": [[run.label] for run in runs],
        "marker": {
            "color": theme.FIRST,
            "size": 13,
            "symbol": ["circle" if run.ranked else "circle-open" for run in runs],
            "line": {"width": 2, "color": theme.FIRST},
        },
        "error_y": dots.interval_bars([run.ci_low for run in runs], [run.ci_high for run in runs], values, theme.FIRST),
        "hovertext": [
            "<br>".join(
                map(plain, [step.run.label, words.with_interval(step.run, benchmark), words.clipped(step.changes, 90)])
            )
            for step in steps
        ],
        "hoverinfo": "text",
    }
    labels = [f"{plain(words.clipped(run.short.partition('@')[0], 16))}<br>{run.date}" for run in runs]
    return theme.figure(
        [lines, points],
        height=340,
        margin={"l": 70, "t": 12},
        least_plot=120 * len(runs),
        xaxis={
            "tickvals": list(places.values()),
            "ticktext": labels,
            "range": [-0.5, len(runs) - 0.5],
            "showgrid": False,
        },
        yaxis={"showgrid": True, **theme.title(f"{benchmark.unit}, with its 95% interval")},
        showlegend=False,
    )
