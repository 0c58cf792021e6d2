"""The filters of Items, and the items that they leave."""

from typing import NamedTuple

import pandas as pd
import streamlit as st

from eqdash.analysis import across_runs, failures, item_filters, items, themes, trend, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.themes import Count, Grouping
from eqdash.core import periods
from eqdash.core.periods import Span
from eqdash.store.results import Results
from eqdash.tasks import must_pass_criteria
from eqdash.tasks.base import FAIL_LINE
from eqdash.ui import access, url
from eqdash.ui.views import inspector

SHOW = {
    "failed": "Failures",
    "all": "All items",
    "unreadable": "Unreadable",
    "refused": "Refused",
    "truncated": "Cut off",
    "error": "Endpoint errors",
}
SHOW_OF_REPEATS = {"flaky": "Flaky"}
SHOW_OF_MUST_PASS = {"missed": "Misses", "unchecked": "Unchecked", "must": "Must-pass"}


class Selection(NamedTuple):
    """One play of each item that the filters keep, the score under which one has failed, and all that in words."""

    answers: pd.DataFrame
    line: float
    summary: str
    # The kinds of failure in the chosen period, and those of them that are chosen.
    grouping: Grouping
    themes: list[Count]
    period: Span | None
    criterion: str
    # Whether they are simply the run's failures, or its misses.
    is_every_failure: bool


def choose(results: Results, row: RunSummary, others: list[RunSummary], by_tag: dict[str, set[str]]) -> Selection:
    every = items.table(results, row)
    task, each_item = results.benchmark.task, items.each_item(results, row.key)
    families, emotions = item_filters.topics(each_item)
    fails_on_any_miss = bool(task.judging) and failures.any_miss_is_a_failure(results)
    has_failures = bool(fails_on_any_miss and failures.of(results, row)) or items.fails(results, every).any()
    default = "failed" if task.scores_the_model and has_failures else "all"
    if row.panel and "theme" in st.query_params and not themes.kept(results):
        # A criterion that stands in for a theme has every item that misses it.
        default = "any"
    shows = SHOW | (SHOW_OF_MUST_PASS if results.benchmark.has_must_pass else {})
    if row.panel:
        shows |= {"any": "Any criterion missed"}
    if row.has_repeats:
        shows |= SHOW_OF_REPEATS
    if len(row.panel) > 1:
        shows |= {"split": "Judges split"}
    status = url.select("Show", "show", shows, default, clears=["item"], width=130)
    with url.popover("Filter", icon=":material/filter_list:"):
        family = inspector.narrow("Emotion family", "family", families)
        emotion = inspector.narrow("Emotion", "emotion", emotions)
        dimensions = sorted(set(each_item["dimension"].tolist()) - {""})
        dimension = inspector.narrow("Dimension" if task.scores_the_model else "Writer", "dimension", dimensions)
        criterion = inspector.narrow("Criterion", "criterion", item_filters.criteria_of(each_item))
        period = _period(each_item)
        grouping = themes.of(results, [row], period) if task.judging else Grouping([], 0, "", {})
        theme_ids = _any_of(
            "Kinds of failure", "theme", {count.theme.id: count.theme.name for count in grouping.counts}
        )
        tagged = _any_of("Tagged", "tagged", {tag: f"{tag} ({len(names):,})" for tag, names in by_tag.items()})
        text = url.text_input("Item or reply contains", "text", clears=["item"])
        line = FAIL_LINE
        if task.scores_the_model and not task.right_or_wrong:
            line = float(url.select("An item has failed under", "under", list(map(str, range(11))), "5"))
        passed = url.toggle("Only items that the rest of the shortlist passed", "passed", disabled=not others)

    answers, summary = every, shows[status]
    if status == "failed" and fails_on_any_miss and not criterion and line == FAIL_LINE:
        answers = item_filters.with_any_miss(results, row, every)
    elif status == "any":
        answers, summary = item_filters.with_any_miss(results, row, every), "Items with a miss"
    elif status == "split":
        answers = every[every["split"]]
    elif status == "missed":
        missed_before = trend.missed_before_a_change(row) if row.is_of_a_help_desk else []
        answers = every[every["has_missed"] | every["item"].isin(missed_before)]
    elif status == "must":
        answers = every[every["item"].isin([item.id for item in each_item["asked"] if must_pass_criteria(item)])]
    elif status == "flaky":
        by_item = items.failures(results, row.key, line)
        answers = every[every["item"].isin([name for name, counts in by_item.items() if counts.is_flaky])]
    elif status == "unchecked":
        answers = every[every["item"].isin([unchecked.item for unchecked in row.clearance.lacking_verdicts])]
    elif status == "failed" and criterion:
        answers = item_filters.missing(every, criterion, line)
    elif status != "all":
        answers = every[items.fails(results, every, line) if status == "failed" else every["status"] == status]
    if family or emotion:
        answers = item_filters.about(results, answers, family, emotion)
        summary = f"{summary} on {emotion or family}"
    if dimension:
        answers = answers[answers["dimension"] == dimension]
        summary = f"{summary} in {dimension}"
    if criterion:
        answers = item_filters.on_criterion(answers, criterion)
        summary = f"{summary} judged on “{words.clipped(criterion, 60)}”"
    kinds = [count for count in grouping.counts if count.theme.id in theme_ids]
    if kinds:
        answers = item_filters.of_themes(answers, kinds)
        summary = f"{summary} of {'this kind' if len(kinds) == 1 else 'these kinds'}"
    if tagged:
        answers = answers[answers["item"].isin({item for tag in tagged for item in by_tag[tag]})]
        summary = f"{summary} tagged “{'” or “'.join(tagged)}”"
    if period:
        answers = item_filters.in_period(answers, *period)
        summary = f"{summary} of {periods.in_words(*period)}"
    if text:
        answers = item_filters.containing(results, row, answers, text, access.sees_real_text())
        summary = f"{summary} with “{text}”"
    if passed and others:
        answers = answers[answers["item"].isin(across_runs.passed_by(results, others, line))]
        summary += " that the rest of the shortlist passed"
    answers = items.one_for_each_item(answers)
    order = "the widest miss on it first" if "miss" in answers else "worst first"
    is_every_failure = summary in (SHOW["failed"], SHOW_OF_MUST_PASS["missed"])
    summary = f"{summary}: {len(answers):,}, {order}."
    return Selection(answers, line, summary, grouping, kinds, period, criterion, is_every_failure)


def _any_of(label: str, name: str, titles: dict[str, str]) -> list[str]:
    if titles:
        return url.several(label, name, titles, clears=["item"], placeholder="Any")
    if name in st.query_params:
        url.stale(name, st.query_params[name])
    return []


def _period(each_item: pd.DataFrame) -> Span | None:
    length = periods.parsed(url.value_of("every", periods.LENGTHS, "week"))
    starts = {start.isoformat(): start for start in item_filters.periods_of(each_item, length)}
    titles = {"": "Any"} | {
        day: periods.in_words(start, length).removeprefix("the week of ") for day, start in starts.items()
    }
    if starts:
        day = url.select(length.capitalize(), "period", titles, clears=["item"])
    else:
        day = url.value_of("period", titles)
    return Span(starts[day], length) if day in starts else None
