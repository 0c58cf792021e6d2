"""The Leaderboard page's views."""

from dataclasses import replace

import streamlit as st

from eqdash.analysis import (
    arena,
    boards,
    clinicians,
    correlation,
    emotions,
    frames,
    history,
    leaderboard,
    misses,
    orders,
    other_misses,
    ranking,
    trend,
    trust,
    words,
)
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import vera_mh
from eqdash.benchmarks.awarellm import AWARENESS
from eqdash.charts import by_topic, heatmap, scatter, score_chart
from eqdash.store.results import Results
from eqdash.ui import access, show, text, url
from eqdash.ui.show import number
from eqdash.ui.views import against_arena, board_table, empty_states, every_time, over_time, week_by_week

SHOWN = 13
_DOTTED = "Dotted lines are baselines, which never read the question. "
_CLICK = "Click a dot for what stands behind it, or tick rows to shortlist them."
_STYLE = "These describe style, so higher is not better."


def views(results: Results) -> dict[str, str]:
    benchmark = results.benchmark
    current = benchmark.name in board_table.CURRENT and not benchmark.runnable
    # A pack has no published sub-scores, so its items alone tell, which is quicker.
    may_have_dimensions = not benchmark.is_pack or results.has_dimensions()
    offered = {
        "ranking": "Ranking",
        "dimensions": (benchmark.task.scores_the_model or not benchmark.runnable)
        and may_have_dimensions
        and len(leaderboard.by_dimension(results))
        and ("Sub-scores" if current else "Dimensions"),
        "reliability": benchmark.task.scores_the_model and results.runs["most_repeats"].max() > 1 and "Reliability",
        "order": benchmark.task.rotations and results.runs["answered"].any() and "Option order",
        "history": benchmark.is_pack and len(history.own_runs(leaderboard.summaries(results))) > 1 and "Run by run",
        "trend": benchmark.is_pack and trend.real_runs(results) and "Week by week",
        "vendors": benchmark.name in boards.MAIN and not benchmark.board and "Vendors",
        "correlation": benchmark.name == "eq-bench-v2" and "Correlation",
        "price": current and "Price",
    }
    if benchmark.name in arena.SKILLS and not benchmark.runnable:
        offered["correlation"] = "Arena"
    if (
        offered["trend"]
        and not any(row.ranked for row in leaderboard.summaries(results))
        and trend.last_sample(results)
    ):
        # With only samples judged nothing is ranked, so the weeks are what there is to see.
        offered = {"trend": offered["trend"]} | offered
    return {name: str(title) for name, title in offered.items() if title}


def _headline(results: Results, rows: list[RunSummary], sentence: str, note: str) -> None:
    text.headline(ranking.scope(results, rows) + sentence, note)


def _dots(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    top = ranking.leaders(rows, SHOWN, shortlist)
    if not top:
        return
    figure = score_chart.scores(
        top, results.benchmark, leaderboard.overall_baselines(results), [r.label for r in shortlist]
    )
    clicked = show.chart(figure, "scores", clickable=True)
    if clicked:
        row = leaderboard.find(results, clicked[0])
        if row and row.misses:
            empty_states.open_misses(results.benchmark.name, row)
        empty_states.open_items(results, clicked[0])


def _ranking(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    benchmark = results.benchmark
    if empty_states.offer_judging(results):
        board_table.draw(results, rows, shortlist)
        return
    _headline(results, rows, ranking.headline(results, rows), show.provenance(results))
    empty_states.offer_misses(results, rows)
    text.notice(trust.distrusted(results), "warning")
    text.notice(" ".join(other_misses.on_the_board(results)), "warning")
    text.note(
        " ".join([misses.rates(rows), *(sentence for row in rows for sentence in misses.not_counted(row))]).strip()
    )
    _dots(results, rows, shortlist)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.note(f"{_DOTTED if leaderboard.overall_baselines(results) else ''}{_CLICK}")
        if benchmark.nearest and not access.read_only():
            nearest = results.store.benchmark(benchmark.nearest).title
            about = f"eqdash can't run this board itself. {nearest} is the nearest that it can."
            if st.button(f"Run {nearest}", icon=":material/play_arrow:", help=about):
                url.go("runs", benchmark=benchmark.nearest)
        if st.button("Decide", icon=":material/task_alt:", disabled=len(shortlist) < 2):
            url.go("decide")
        if st.button("Compare the shortlist", icon=":material/compare_arrows:", disabled=len(shortlist) < 2):
            url.go("compare", benchmark=benchmark.name)
    board_table.draw(results, rows, shortlist)


def sub_scores(results: Results, rows: list[RunSummary], shortlist: list[RunSummary], aspect: str = "") -> None:
    """A heatmap of dimensions. On EQ-Bench 4, `aspect` is "ability" or "trait"."""
    benchmark, every = results.benchmark, leaderboard.by_dimension(results)
    if benchmark.name == vera_mh.MODELS:
        every = every.replace({"dimension": clinicians.TITLES_OF_SCORES})
    labels = [row.label for row in rows]
    every = every[every["label"].isin(labels) & every["score"].notna() & every["dimension"].str.startswith(aspect)]
    scored = set(every["label"].tolist())
    top = [row.label for row in ranking.leaders([row for row in rows if row.label in scored], SHOWN, shortlist)]
    scores = every[every["label"].isin(top) & every["dimension"].isin(every["dimension"].unique()[:14])]
    if scores.empty:
        if not empty_states.offer_judging(results):
            empty_states.nothing_here("These models have no sub-scores that compare.", results)
        return
    if aspect == "trait" or (benchmark.name == "eq-bench-3" and not benchmark.runnable):
        _headline(results, rows, emotions.style_headline(scores), f"{_STYLE} {show.provenance(results)}")
    else:
        stretched = ""
        if aspect == "ability":
            stretched = "Abilities are stretched from 1 for the worst listed model to 10 for the best. "
        _headline(
            results,
            rows,
            misses.before(rows, emotions.dimension_headline(scores)),
            stretched + show.provenance(results),
        )
    groups = {}
    if benchmark.task.right_or_wrong:
        groups = {name: f"{side.title()} awareness" for name, side in AWARENESS.items()}
    figure = heatmap.dimensions(
        [
            *frames.typed(scores, leaderboard.DimensionScore),
            *leaderboard.baseline_scores(results, set(scores["dimension"])),
        ],
        benchmark.unit if benchmark.runnable else "Sub-score",
        groups,
        [r.label for r in shortlist],
    )
    clicked = show.chart(figure, "dimensions", clickable=True)
    if clicked:
        empty_states.open_items(
            results, clicked[0], **({"dimension": clicked[1], "show": "all"} if benchmark.runnable else {})
        )
    wide = every.pivot(index="label", columns="dimension", values="score").reindex(every["label"].unique())
    columns = {name: number(words.dimension(name)) for name in every["dimension"].unique()}
    show.table(
        frames.cells(wide.reset_index(names=" model")), f"dimensions-{benchmark.name}", {" model": "Model"} | columns
    )


def _dimensions(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    aspects = {"ability": "Abilities", "trait": "Style traits"}
    aspect = ""
    if results.benchmark.name == "eq-bench-4":
        aspect = url.switch("Sub-scores", "kind", aspects, label_visibility="collapsed")
    sub_scores(results, rows, shortlist, aspect)


def _order(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    measures = orders.table(results, ranking.leaders([row for row in rows if row.has_scores], SHOWN, shortlist))
    if measures.empty:
        empty_states.nothing_here("None of these models has a run with readable answers.", results)
        return
    _headline(
        results,
        rows,
        orders.headline(measures),
        "A model that understands a question gets it right wherever the right option stands.",
    )
    rotated = measures[measures["questions"] > 0]
    if rotated.empty:
        show.chart(
            by_topic.bars(
                dict(zip(measures["short"], measures["position_bias"], strict=True)),
                "Position bias, in points",
                (0, 100),
            ),
            "bias",
        )
        text.note("Consistency needs a run that asks in every order: choose “Rotate the options” when you start one.")
    else:
        both = {
            title: dict(zip(rotated["short"], rotated[column], strict=True))
            for column, title in (("score", "Accuracy"), ("consistency", "Right in every order"))
        }
        show.chart(by_topic.beside(both, "Percent"), "order")
    columns = {
        "label": "Model",
        "score": number("Accuracy (%)"),
        "consistency": number("Right in every order (%)"),
        "ci_low": number("95% interval from"),
        "ci_high": number("to"),
        "questions": number("Questions asked in several orders", 0),
        "favoured_position": number("Favoured position", 0),
        "position_bias": number(
            "Position bias", 1, "How many points more often it picks that position than the position is right."
        ),
    }
    show.table(frames.cells(measures), f"order-{results.benchmark.name}", columns)


def _vendors(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    if best := boards.best_of_vendors(rows):
        top = best[0]
        score = words.with_interval(top, results.benchmark)
        _headline(
            results,
            rows,
            f"{top.vendor} has the top model on {results.benchmark.title}: {top.short}, with {score}.",
            show.provenance(results),
        )
        _dots(results, [replace(row, short=f"{row.vendor}: {row.short}") for row in best], shortlist)
    text.heading("Each vendor's best model on each board")
    table = boards.vendors(results.store)
    show.table(table, "vendors", {name: name for name in table[0]})


def _correlation(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    if results.benchmark.name in arena.SKILLS:
        against_arena.view(results, shortlist)
        return
    reference = url.switch("Against", "against", correlation.REFERENCES, label_visibility="collapsed")
    name = correlation.REFERENCES[reference]
    text.headline(
        correlation.headline(results.store, reference),
        "The versions have different items and scales, so each has its own chart. All listed models count, "
        "whatever the filter. These figures are old: they date from 2024.",
    )
    for column, version in zip(st.columns(2), ("v2", "v1"), strict=True):
        fit = correlation.against(results.store, version, reference)
        named = {*fit.off_the_line["short"], *(row.model.rpartition("/")[2] for row in shortlist)}
        with column:
            text.heading(f"EQ-Bench {version}: {fit.in_words()}")
            show.chart(
                scatter.labelled(
                    frames.typed(fit.points, scatter.Point),
                    (name, f"EQ-Bench {version}"),
                    named,
                    fit,
                    size=(scatter.HALF, 350),
                ),
                version,
            )
            text.note(correlation.outliers(fit, reference))
            columns = {
                "model": "Model",
                "y": number("EQ-Bench"),
                "x": number(name),
                "residual": number("Off the line by"),
            }
            show.table(frames.cells(fit.points), f"eq-bench-{version}-against-{reference}", columns)


def _price(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    priced = boards.with_prices(rows)
    if not priced:
        empty_states.nothing_here("The price list names none of these models.", results)
        return
    _headline(
        results,
        rows,
        boards.price_headline(results, priced),
        f"List prices read on {priced[0].listed.price_date} from {priced[0].listed.price_source}, blended as three "
        f"tokens in to one out. The list names {len(priced)} of these {len(rows)} models. "
        "A model that reasons at length costs more than its price suggests.",
    )
    first = {row.short for row in (*(model.summary for model in boards.best_value(priced)), *shortlist)}
    in_order = sorted(priced, key=lambda model: model.summary.short not in first)
    points = scatter.of_scores({summary: listed.price for summary, listed in in_order})
    axes = ("List price in dollars for a million tokens (log scale)", results.benchmark.unit)
    show.chart(scatter.labelled(points, axes, first if len(points) > 35 else None, log=True), "price")
    columns = {
        "label": "Model",
        "score": number(results.benchmark.unit, 0),
        "price_in": number("$ a million tokens in", 2),
        "price_out": number("$ a million tokens out", 2),
        "price": number("Blended", 2),
        "seller": "Sold by",
        "price_date": "Price date",
    }
    show.table(
        [vars(summary) | vars(listed) for summary, listed in priced], f"prices-{results.benchmark.name}", columns
    )


DRAW = {
    "ranking": _ranking,
    "dimensions": _dimensions,
    "reliability": every_time.view,
    "order": _order,
    "history": over_time.view,
    "trend": week_by_week.view,
    "vendors": _vendors,
    "correlation": _correlation,
    "price": _price,
}
