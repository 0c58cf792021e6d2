"""A judge against people."""

import textwrap
from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from eqdash.analysis.agreement import Agreement
from eqdash.analysis.trust import criterion_title
from eqdash.charts import dots, scatter, theme
from eqdash.charts.scatter import Point
from eqdash.charts.theme import plain


def kappas(agreements: Sequence[Agreement], peoples: Mapping[str, float | None], who: str = "People") -> go.Figure:
    """One judge's kappa on each criterion, beside the people's with each other."""
    xs = [agreement.kappa or 0 for agreement in agreements]
    lows = [agreement.ci_low for agreement in agreements]
    highs = [agreement.ci_high for agreement in agreements]
    own = {
        place: kappa
        for place, agreement in enumerate(agreements)
        if (kappa := peoples[agreement.criterion]) is not None
    }
    judge = {
        "type": "scatter",
        "mode": "markers",
        "name": "The judge",
        "x": xs,
        "y": list(range(len(agreements))),
        "customdata": [[agreement.criterion] for agreement in agreements],
        "marker": {"color": theme.FIRST, "size": 13},
        "error_x": dots.interval_bars(lows, highs, xs, theme.FIRST),
        "hovertext": [
            f"{agreement.kappa:.2f} ({agreement.ci_low:.2f} to {agreement.ci_high:.2f}), n = {agreement.n:,}"
            for agreement in agreements
        ],
        "hoverinfo": "text",
    }
    people = {
        "type": "scatter",
        "mode": "markers",
        "name": who,
        "x": list(own.values()),
        "y": [place + 0.22 for place in own],
        "marker": {"color": theme.SECOND, "size": 11, "symbol": "diamond"},
        "hovertemplate": "%{x:.2f}<extra></extra>",
    }
    wrapped = (
        textwrap.wrap(criterion_title(agreement.criterion), 20, max_lines=3, placeholder="…")
        for agreement in agreements
    )
    return theme.figure(
        [judge, people] if own else [judge],
        height=max(len(agreements) * (54 if any(" " in agreement.criterion for agreement in agreements) else 42), 150)
        + theme.TOP
        + theme.BOTTOM,
        least_plot=160,
        xaxis={
            "showgrid": True,
            "range": [min([0, *filter(None, lows), *own.values()]) - 0.05, 1.05],
            **theme.title("Kappa, with its 95% interval"),
        },
        yaxis=theme.rows_axis(["<br>".join(map(plain, lines)) for lines in wrapped]),
        showlegend=True,
    )


def model_means(points: list[Point], highest: float) -> go.Figure:
    """Each model's mean by the judge against its mean by people. On the dashed line the two agree."""
    axes = (f"People's mean, out of {highest:g}", "The judge's mean")
    figure = scatter.labelled(points, axes, size=(scatter.HALF - 60, 400))
    line = {"type": "line", "x0": 0, "y0": 0, "x1": highest, "y1": highest, "layer": "below"}
    return figure.update_layout(shapes=[line | {"line": {"color": theme.GREY, "dash": "dash", "width": 1.5}}])
