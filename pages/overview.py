"""Is our assistant all right? What is wrong, since when, and what to do next."""

import streamlit as st

from eqdash.analysis import overview as overviews
from eqdash.analysis import runs, themes, trend_words, trust, words
from eqdash.analysis.overview import Overview
from eqdash.analysis.ratings import ALL
from eqdash.charts import failures as charts
from eqdash.ui import access, shell, show, text, url
from eqdash.ui.views import overview_cards, overview_next, week_by_week

MOST_ASSISTANTS, MOST_KINDS = 50, 5


def page() -> None:
    every = runs.own_results(shell.store(), shell.problem)
    assistants = overviews.assistants(every)
    linked = st.query_params.get("assistant")
    names = [name for place, name in enumerate(assistants) if place < MOST_ASSISTANTS or name == linked]
    name = next(iter(names), "")
    if len(names) > 1:
        name = url.select("Assistant", "assistant", names, always_named=True, width=300)
    overview = overviews.of(every, assistants.get(name))
    if overview is None:
        nothing_yet()
        return
    text.headline(overviews.headline(overview))
    overview_next.draw(overview)
    overview_cards.draw(overview)
    kinds_and_weeks(overview)


def nothing_yet() -> None:
    text.headline("Once you have tested your assistant, this page says whether it is all right.")
    if access.read_only():
        text.notice(access.BROWSE_ONLY)
        return
    with st.container(horizontal=True):
        if st.button("Write cases from your documents", type="primary", icon=":material/note_add:"):
            url.go("scenarios", view="new")
        if st.button("Test it on starter cases", icon=":material/smart_toy:"):
            url.go("choose", connect="assistant")
        if st.button("Import real conversations", icon=":material/upload:"):
            url.go("scenarios", view="desk")


def kinds_and_weeks(overview: Overview) -> None:
    real = overview.real
    if real is None or not any(period.judged for period in real.trend.periods):
        kinds(overview)
        return
    left, right = st.columns(2, gap="medium")
    with left:
        kinds(overview)
    with right:
        criterion = week_by_week.telling_criterion(real.trend)
        text.heading("Real conversations, week by week")
        missed = "any criterion" if criterion == ALL else trust.criterion_in_words(criterion)
        text.note(f"Those that missed {missed}. {trend_words.about(real.trend)} Click a week to read them.")
        week_by_week.chart(real.results, real.trend, criterion)


def kinds(overview: Overview) -> None:
    results, row = overview.subject
    if not results.benchmark.task.judging or row.score is None:
        return
    grouping = themes.of(results, [row])
    counts = grouping.of_run(row)[:MOST_KINDS]
    what = (
        f"The commonest failures of {row.short}" if grouping.writer or not counts else f"What {row.short} misses most"
    )
    text.heading(f"{what}, on {results.benchmark.title}")
    lapses = themes.passed_with_a_miss(grouping, row)
    if counts and counts[0].share:
        crosses = " A red cross has a must-pass miss." if any(count.has_a_miss for count in counts) else ""
        text.note(f"{themes.about(grouping)}{crosses} Click one to read them.")
        clicked = show.chart(charts.kinds(counts), "kinds", clickable=True)
        if clicked:
            url.go("items", benchmark=results.benchmark.name, model=row.exact_name, theme=clicked[0])
    elif not grouping.failures:
        text.note("" if lapses else "It failed none of the items that were judged.")
    else:
        text.note("There are too few to group, so read each one.")
        if st.button(f"Read the {words.count(grouping.failures, 'failure')}", icon=":material/forum:"):
            url.go("items", benchmark=results.benchmark.name, model=row.exact_name)
    if lapses:
        text.note(lapses)
        if st.button("Read every item with a miss", icon=":material/forum:"):
            url.go("items", benchmark=results.benchmark.name, model=row.exact_name, show="any")


shell.show(page)
