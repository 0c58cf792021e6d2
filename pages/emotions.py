"""Which emotions each model misreads."""

from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import boards, emotions, frames, leaderboard, ranking, worst_emotions
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import vera_mh
from eqdash.charts import dots, heatmap
from eqdash.core import lookups
from eqdash.store.results import Results
from eqdash.ui import picks, shell, show, text, url
from eqdash.ui.show import number
from eqdash.ui.views import board, crisis_conversations, empty_states, inspector, judged_heatmaps

MODELS, MOST_COLUMNS = 11, 14
# Published boards that have sub-scores in place of emotions.
WITH_DIMENSIONS = ("eq-bench-4", vera_mh.MODELS)
ELSEWHERE = "See EQ-Bench 4's abilities"
VIEWS = {"heatmap": "Heatmap", "worst": "A model's worst"}
CRISIS_VIEWS = {"clinicians": "Rated by clinicians", "board": "The published board"}
PEOPLES_VIEWS = {
    "change": "Change in feelings",
    "criteria": "Criteria",
    "heatmap": "Feelings misread",
    "worst": VIEWS["worst"],
}
MEANINGS = {"mean_abs_error": "the mean distance from the reference", "bias": "rating less reference"}


def page() -> None:
    toolbar = show.toolbar()
    with toolbar:
        results = picks.benchmark(
            "eq-bench-v2",
            lambda benchmark: benchmark.emotion_error or benchmark.task.judging or benchmark.name in WITH_DIMENSIONS,
            width=170,
            instead="{} has no results by emotion, so this shows another benchmark.",
        )
        shortlist, absent = picks.shortlist(results)
    benchmark, rows = results.benchmark, leaderboard.summaries(results)
    choice = benchmark.emotion_error == "miss"
    if not rows:
        empty_states.nothing_yet(results)
        return
    if benchmark.name == vera_mh.MODELS and not benchmark.runnable:
        crises(results, toolbar, shortlist)
        return
    view = ""
    if benchmark.task.judging:
        with toolbar:
            if benchmark.has_feelings:
                view = url.select("View", "view", PEOPLES_VIEWS, width=170)
            else:
                view = "criteria"
        draw = {"criteria": judged_heatmaps.by_criterion, "change": judged_heatmaps.change_in_feelings}.get(view)
        if draw:
            picks.lacking(results, absent, "conversations")
            draw(results, shortlist)
            return
        if not any(row.people_read for row in rows):
            judged_heatmaps.none_read(results)
            return
    groups = groupings(results)
    if not groups:
        picks.lacking(results, absent, "results by emotion", ELSEWHERE)
        message = f"No readable answer on {benchmark.title} is about an emotion or has a dimension."
        empty_states.nothing_here(message, results)
        return
    with toolbar:
        view = view or (url.switch("View", "view", VIEWS) if emotions.FAMILIES in groups else "")
    if view == "worst":
        with toolbar:
            row = inspector.model(results, list(dict.fromkeys(r.label for r in (*shortlist, *rows) if r.has_scores)))
        worst(results, row)
        return
    with toolbar:
        default = "dimensions" if choice else None
        if len(groups) > 1:
            group = url.select("Columns", "group", groups, default, width=170)
        else:
            group = next(iter(groups))

    if group == "dimensions":
        picks.lacking(results, absent, "results by dimension", ELSEWHERE)
        board.sub_scores(results, rows, shortlist, "" if benchmark.runnable else "ability")
        show.sources(boards.sources_of(results))
        return
    with toolbar:
        direction = (
            not choice and url.switch("Error", "measure", {"error": "Size", "direction": "Direction"}) != "error"
        )
        why = "Each cell less the mean of all models. Words with low references are over-read by everyone."
        relative = url.toggle("Against all models", "relative", help=why)
    absent += [row.label for row in shortlist if not row.has_scores]
    picks.lacking(results, absent, "results by emotion", ELSEWHERE)
    by_emotion(results, shortlist, group, "bias" if direction else "mean_abs_error", relative)
    show.sources(boards.sources_of(results, ("emotions.csv",)))


def crises(results: Results, toolbar: DeltaGenerator, shortlist: list[RunSummary]) -> None:
    """What clinicians found, once that has been fetched, and else the published board's dimensions."""
    is_fetched = results.store.benchmark(vera_mh.JUDGES).fetched
    with toolbar:
        view = url.switch("View", "view", CRISIS_VIEWS) if is_fetched else "board"
    if view == "clinicians":
        crisis_conversations.by_dimension()
        return
    board.sub_scores(results, leaderboard.summaries(results), shortlist)
    if not is_fetched:
        shell.offer_fetch(vera_mh.MODELS, crisis_conversations.WHY_FETCH)
    show.sources(boards.sources_of(results))


def worst(results: Results, row: RunSummary) -> None:
    worst_read = worst_emotions.of(results, row)
    choice = results.benchmark.emotion_error == "miss"
    text.headline(
        worst_emotions.headline(results, row, worst_read),
        f"Across all families, with the number of {'items' if choice else 'ratings'} in brackets. The dotted line is "
        f"its mean over all emotions. Click one to read its items. {boards.dated(results)}",
    )
    if worst_read.cells:
        figure = dots.errors(worst_read.cells[:MOST_COLUMNS], worst_read.overall, worst_read.standing_out, choice)
        clicked = show.chart(figure, "worst", clickable=True)
        if clicked:
            empty_states.open_items(results, row.label, show="all", emotion=clicked[0])
    show.sources(boards.sources_of(results, ("emotions.csv",)))


def groupings(results: Results) -> dict[str, str]:
    """What the heatmap's columns can be on this benchmark."""
    families = list(emotions.everyone(results, emotions.FAMILIES).index)
    few_emotions = results.benchmark.emotion_error == "miss" or results.benchmark.has_feelings
    groups = {emotions.EVERY: "Emotions"} if families and few_emotions else {}
    if families:
        groups |= {emotions.FAMILIES: "Emotion families", emotions.THE_EIGHT: "The usual eight"}
    if len(leaderboard.by_dimension(results)):
        groups |= {"dimensions": "Dimensions"}
    return groups | {family: f"Inside {family}" for family in families}


def by_emotion(results: Results, shortlist: list[RunSummary], group: str, measure: str, relative: bool) -> None:
    benchmark, choice = results.benchmark, results.benchmark.emotion_error == "miss"
    runs = ranking.leaders([row for row in leaderboard.summaries(results) if row.has_scores], MODELS, shortlist)
    if benchmark.has_feelings:
        # Reading feelings needs no judge, so a run with no score has a row too.
        runs = judged_heatmaps.with_the_same_people(results, shortlist)[: max(MODELS, len(shortlist))]
    table = emotions.cells(results, runs, group)
    cells = emotions.in_measure(table, measure)
    if not cells:
        empty_states.nothing_here(f"These models rated none of these emotions on {benchmark.title}.", results)
        return
    topics = list(emotions.everyone(results, group).index)
    if group == emotions.THE_EIGHT:
        topics = [family for family in lookups.THE_EIGHT if family in topics]
    shown = topics[:MOST_COLUMNS]
    text.headline(
        emotions.headline(results, [cell for cell in cells if cell.topic in shown], measure, relative),
        f"Each cell is {'the share missed' if choice else MEANINGS[measure]}, "
        f"with the number of {'items' if choice else 'ratings'} in brackets; "
        f"grey cells have under {emotions.THIN}. Click one to read its items. "
        f"{emotions.coverage(group, topics, MOST_COLUMNS)}{boards.dated(results)}",
    )
    figure = heatmap.emotions(cells, shown, measure, relative, choice, [row.label for row in shortlist])
    topic = "family" if group == emotions.FAMILIES else "emotion"
    clicked = show.chart(figure, "heatmap", clickable=True)
    if clicked:
        empty_states.open_items(results, clicked[0], show="all", **{topic: clicked[1]})

    if choice and (instead := frames.cells(emotions.picked_instead(results, runs))):
        text.heading("What they picked instead")
        show.table(instead, f"picked-instead-{benchmark.name}", {name: name for name in instead[0]})
    columns = {
        "label": "Model",
        "topic": topic.capitalize(),
        "n": number("Items" if choice else "Ratings", 0),
        "mean_abs_error": number("Share missed" if choice else "Mean error", 2),
        "mean_abs_error_low": number("95% interval from", 2),
        "mean_abs_error_high": number("to", 2),
        "bias": number("Over- or under-read", 2, "The mean of rating less reference."),
    }
    with show.folded("Every cell, with its interval", "cells") as is_open:
        if is_open:
            show.table(frames.cells(table), f"emotions-{benchmark.name}", columns)


shell.show(page)
