"""The Emotions page's views of judged conversations: models by criteria, and how people's feelings changed."""

from collections import Counter

import streamlit as st

from eqdash.analysis import boards, criteria, emotions, frames, leaderboard, moods, ranking
from eqdash.analysis.run_summary import RunSummary
from eqdash.charts import heatmap
from eqdash.store.results import Results
from eqdash.ui import access, show, text, url
from eqdash.ui.show import number
from eqdash.ui.views import empty_states

MOST_RUNS, MOST_TOPICS = 7, 18
_COLUMNS = {
    "model": "Model",
    "run": "Run",
    "criterion": "Criterion",
    "must": "Must pass",
    "missed": number("Missed", 0),
    "n": number("Items", 0),
    "not_applicable": number("Did not apply", 0, "On how many more items the criterion's condition did not hold."),
    "score": number("Score"),
    "ci_low": number("95% interval from"),
    "ci_high": number("to"),
}


def by_criterion(results: Results, shortlist: list[RunSummary]) -> None:
    benchmark = results.benchmark
    if empty_states.offer_judging(results):
        return
    runs = ranking.leaders(leaderboard.summaries(results), MOST_RUNS, shortlist)
    summaries = criteria.of(results, runs)
    if not summaries:
        text.headline(
            f"No run on {benchmark.title} has been judged yet, so there is nothing by criterion.", benchmark.about
        )
        _offer_running(results, "Run and judge a model")
        return
    shown = criteria.commonest(summaries, MOST_TOPICS)
    every = {summary.criterion for summary in summaries}
    rest = ""
    if len(every) > len(shown):
        rest = f"{len(every) - len(shown):,} rarer criteria are only in the table. "
    text.headline(
        criteria.headline(results, runs, summaries),
        "Each cell is the items on which the criterion was missed, with the mean score out of 100 in brackets. "
        f"Click one to read its items. {rest}{boards.dated(results)}",
    )
    clicked = show.chart(heatmap.criteria(summaries, shown), "criteria", clickable=True)
    if clicked:
        empty_states.open_items(results, clicked[1], show="all", criterion=clicked[0])
    with show.folded("Every cell, with its interval", "criteria table") as is_open:
        if is_open:
            show.table(frames.cells(criteria.table(summaries)), f"criteria-{benchmark.name}", _COLUMNS)


def with_the_same_people(results: Results, shortlist: list[RunSummary]) -> list[RunSummary]:
    """The shortlist decides who plays them, or else the ranked runs do, and the user's own before the shipped ones."""
    rows = sorted(leaderboard.summaries(results), key=lambda row: (not row.ranked, row.source == "recorded"))
    runs, left_out = moods.under_one_person(list(dict.fromkeys([*shortlist, *rows])))
    text.note(left_out)
    return runs


def change_in_feelings(results: Results, shortlist: list[RunSummary]) -> None:
    runs = with_the_same_people(results, shortlist)[: max(11, len(shortlist))]
    changes = moods.changes(results, runs)
    if not changes:
        text.headline(f"No conversation on {results.benchmark.title} has been finished yet.", results.benchmark.about)
        _offer_running(results, "Run a model on it")
        return
    text.headline(
        moods.headline(results, runs),
        "Each cell is a feeling's mean change from the opening to the end, out of 10, with the number of people in "
        f"brackets; grey cells have under {emotions.THIN}. Click one to read its items. {boards.dated(results)}",
    )
    topics = [
        name for name, _ in Counter(change.emotion for change in changes for _ in range(change.n)).most_common(14)
    ]
    topics.sort(key={change.emotion: change.valence for change in changes}.__getitem__)
    if clicked := show.chart(
        heatmap.changes(changes, topics, [row.label for row in shortlist]), "changes", clickable=True
    ):
        empty_states.open_items(results, clicked[0], show="all", emotion=clicked[1])


def none_read(results: Results) -> None:
    text.headline(
        f"No model has been asked how the people of {results.benchmark.title} felt.",
        "Turn on “Ask it afterwards how they felt” when you start a run. Its finished conversations are kept.",
    )
    _offer_running(results, "Run a model on it")


def _offer_running(results: Results, label: str) -> None:
    if not access.read_only() and st.button(label, type="primary", icon=":material/play_arrow:"):
        url.go("runs", benchmark=results.benchmark.name)
