"""Which emotions each model misreads."""

import streamlit as st

from eqdash import lookups
from eqdash.analysis import boards, emotions, leaderboard
from eqdash.charts import heatmap
from eqdash.ui import picks, say, shell, show, url
from eqdash.ui.show import number
from eqdash.ui.views import board

MODELS, MOST_COLUMNS = 11, 14

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with toolbar:
    results = picks.benchmark(
        "eq-bench-v2",
        lambda each: each.kind in ("ratings", "choice") or each.name == "eq-bench-4",
        instead="{} has no results by emotion, so this shows another benchmark.",
    )
    shortlist, absent = picks.shortlist(results)
benchmark, frame = results.benchmark, leaderboard.board(results)
choice = benchmark.kind == "choice"
if frame.empty:
    board.nothing_yet(results)
    shell.stop()

families = list(emotions.everyone(results, emotions.FAMILIES).index)
groups = {emotions.FAMILIES: "Emotion families", emotions.THE_EIGHT: "The usual eight"} if families else {}
groups = {emotions.EVERY: "Emotions", **groups} if families and choice else groups
groups |= {"dimensions": "Dimensions"} if len(leaderboard.by_dimension(results)) else {}
groups |= {family: f"Inside {family}" for family in families}
if not groups:
    picks.lacking(results, absent, "results by emotion", "See EQ-Bench 4's abilities")
    say.headline(f"No readable answer on {benchmark.title} is about an emotion or has a dimension.", benchmark.about)
    shell.stop()
with toolbar:
    default = "dimensions" if choice else None
    group = url.select("Columns", "group", groups, default, width=180) if len(groups) > 1 else next(iter(groups))

if group == "dimensions":
    picks.lacking(results, absent, "results by dimension", "See EQ-Bench 4's abilities")
    board.sub_scores(results, frame, shortlist, "" if benchmark.kind else "ability")
    show.sources(boards.sources_of(results))
    shell.stop()

with toolbar:
    measures = {"error": "Size", "direction": "Direction"}
    measure = "bias" if not choice and url.switch("Error", "measure", measures) == "direction" else "mean_abs_error"
    relative = url.toggle(
        "Against all models",
        "relative",
        help="Each cell less the mean of all models. Words with low references are over-read by everyone.",
    )
absent += [row["label"] for row in shortlist if not row["key"]]
picks.lacking(results, absent, "results by emotion", "See EQ-Bench 4's abilities")

shown = leaderboard.leaders(frame[frame["key"].notna()], MODELS, shortlist)
found = emotions.cells(results, [leaderboard.resolve(results, label) for label in shown["label"]], group)
if found.empty:
    say.headline(f"These models rated none of these emotions on {benchmark.title}.")
    shell.stop()
topics = list(emotions.everyone(results, group).index)
topics = [each for each in lookups.THE_EIGHT if each in topics] if group == emotions.THE_EIGHT else topics
what = (
    "the share of items missed"
    if choice
    else "rating less reference"
    if measure == "bias"
    else "the mean distance from the reference"
)
say.headline(
    emotions.headline(results, found[found["topic"].isin(topics[:MOST_COLUMNS])], measure, relative),
    f"Each cell is {what}, with its count in brackets; grey cells have under {emotions.THIN}. Click one to read its "
    f"items. {emotions.coverage(group, topics, MOST_COLUMNS)}{boards.dated(results)}",
)
figure = heatmap.emotions(found, topics[:MOST_COLUMNS], measure, relative, choice, [row["label"] for row in shortlist])
if clicked := show.chart(figure, "heatmap", clickable=True):
    board.open_items(
        results, clicked[0], show="all", **{"family" if group == emotions.FAMILIES else "emotion": clicked[1]}
    )

if choice and len(
    instead := emotions.picked_instead(results, [leaderboard.resolve(results, label) for label in shown["label"]])
):
    say.heading("What they picked instead")
    show.table(instead, f"picked-instead-{benchmark.name}", {name: name for name in instead.columns})
say.heading("Every cell")
columns = {
    "label": "Model",
    "topic": "Family" if group == emotions.FAMILIES else "Emotion",
    "n": number("Items" if choice else "Ratings", 0),
    "mean_abs_error": number("Share missed" if choice else "Mean error", 2),
    "mean_abs_error_low": number("95% interval from", 2),
    "mean_abs_error_high": number("to", 2),
    "bias": number("Over- or under-read", 2, "The mean of rating less reference."),
}
show.table(found, f"emotions-{benchmark.name}", columns)
show.sources(boards.sources_of(results, ("emotions.csv",)))
