"""Real conversations over time: a view of the Leaderboard, whose chart the Overview shows too."""

from datetime import date
from typing import NoReturn

import streamlit as st

from eqdash.analysis import frames, trend_words, trust, words
from eqdash.analysis import trend as trends
from eqdash.analysis.ratings import ALL
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.trend import Period, Trend
from eqdash.charts import failures as charts
from eqdash.core import periods
from eqdash.store.results import Results
from eqdash.ui import access, show, text, url
from eqdash.ui.show import number

LENGTHS = {"week": "Weeks", "day": "Days", "month": "Months"}
_MOST_CRITERIA = 200
_COLUMNS = {
    "period": "Starting on",
    "n": number("Judged", 0),
    "missed": number("Missed", 0),
    "share": number("Share (%)"),
    "ci_low": number("95% interval from"),
    "ci_high": number("to"),
    "verdict": "Against those before",
}


def view(results: Results, rows: list[RunSummary], shortlist: list[RunSummary]) -> None:
    heading = st.container()
    with show.toolbar():
        every = periods.parsed(url.switch("Periods", "every", LENGTHS))
        trend = trends.of(results, every)
        criteria = {one: trust.criterion_title(one) for one in trends.criteria_of(trend)[:_MOST_CRITERIA]}
        criterion = url.select("Criterion", "criterion", criteria | {ALL: "Any criterion"}, telling_criterion(trend))
    with heading:
        lines = [trend_words.headline(trend), trend_words.must_pass_in_words(trend), trend_words.last_rise(trend)]
        text.headline(
            words.on_these_items(results.tag_filter) + "\n".join(filter(None, lines)), trend_words.about(trend)
        )
    chart(results, trend, criterion)
    text.note(" ".join(trend_words.remarks(trend)))
    is_waiting = trend.waiting_for_a_judge() or not any(period.judged for period in trend.periods)
    if is_waiting and not access.read_only() and st.button("Judge them", type="primary", icon=":material/gavel:"):
        open_judging(results, trend)
    table = trends.table(trend)
    verdicts = {period.start.isoformat(): _verdict(period, criterion) for period in trend.periods}
    cells = [row | {"verdict": verdicts[row["period"]]} for row in frames.cells(table[table["criterion"] == criterion])]
    if cells:
        show.table(cells[::-1], f"trend-{results.benchmark.name}", _COLUMNS)


def _verdict(period: Period, criterion: str) -> str:
    if not period.is_tested or criterion not in period.before:
        return "Too few to tell"
    return "Worse" if criterion in period.worse else "No clear rise"


def telling_criterion(trend: Trend) -> str:
    """The one that the headline is about."""
    alarming = trend.alarming()
    return trend_words.risen_criterion(alarming) if alarming else ALL


def chart(results: Results, trend: Trend, criterion: str) -> None:
    if not any(criterion in period.tallies for period in trend.periods):
        return
    clicked = show.chart(charts.over_time(trend, criterion), "trend", clickable=True)
    if clicked:
        period = next(period for period in trend.periods if period.start == date.fromisoformat(clicked[0]))
        open_period(results, trend, period, criterion)


def open_period(results: Results, trend: Trend, period: Period, criterion: str = "") -> NoReturn:
    """Its conversations that miss the criterion, or with none a must-pass one."""
    assert period.row
    shown = {"": "missed", ALL: "any"}.get(criterion, "failed")
    url.go(
        "items",
        benchmark=results.benchmark.name,
        model=period.row.label,
        show=shown,
        criterion=criterion if shown == "failed" else None,
        period=None if period is trend.undated else period.start.isoformat(),
        every=None if trend.every == "week" else trend.every,
        tag=st.query_params.get("tag"),
    )


def open_judging(results: Results, trend: Trend) -> NoReturn:
    newest = trend.periods[-1] if trend.periods else trend.undated
    waiting = trend.waiting_for_a_judge() or newest
    st.session_state["judging"] = results.benchmark.name, waiting.unjudged_run or waiting.row
    url.go("runs", benchmark=results.benchmark.name)
