"""What `themes` and `trend` do and say, at a terminal and in Python alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from eqdash.analysis import items, leaderboard, themes, trend_words, words
from eqdash.analysis import trend as trends
from eqdash.benchmarks.base import SUICIDE_NOTICE
from eqdash.commands import console, opening
from eqdash.commands.table import Table
from eqdash.commands.writing import Perform
from eqdash.core import periods
from eqdash.core.errors import UserError
from eqdash.runner.outcomes import Status
from eqdash.runner.watcher import Watcher
from eqdash.store.database import Store
from eqdash.workflows import themes as sorting
from eqdash.workflows.writing import WriterSpec, Written

Names = Sequence[str]
_UNMEASURED = (
    "A sentence to try is only a suggestion. To measure it, run both prompts and use `compare --by criterion`."
)


@dataclass(frozen=True, kw_only=True)
class ThemesOrder:
    benchmark: str
    models: Names
    judges: Names
    tags: Names
    # With no writer, the themes that are kept are counted, or else the criteria.
    writer: WriterSpec | None
    afresh: bool
    is_a_dry_run: bool


def find_themes(store: Store, order: ThemesOrder, perform: Perform) -> tuple[Written, Table]:
    """The table has all that is sorted, even if the work stopped early. A dry run's has only the forecast."""
    if order.afresh and not order.writer:
        raise UserError("Name a writer to find new themes.")
    results = opening.results(store, order.benchmark, order.models, order.judges, order.tags)
    rows = list(dict.fromkeys(leaderboard.resolve(results, name) for name in order.models))
    for row in rows:
        items.check_replies(results, row)
    rows = rows or themes.usual_runs(results)
    written = Written(Status.FINISHED, "")
    if order.writer:
        plan = sorting.plan(results, rows, order.writer, order.afresh)
        for warning in plan.warnings:
            console.say(warning)
        if order.is_a_dry_run:
            return written, Table(pd.DataFrame(columns=themes.COLUMNS), [sorting.forecast(plan)], shown=[])
        console.say(sorting.forecast(plan))
        watcher = Watcher(warn=console.say)
        written = perform(watcher, lambda: sorting.execute(plan, watcher))
    grouping = themes.of(results, rows)
    before = [themes.commonest(grouping, row) for row in rows[:4]]
    if not grouping.counts:
        before = [themes.about(grouping), "`eqdash items --failed` lists them." if grouping.failures else ""]
    elif results.benchmark.may_speak_of_suicide:
        before.insert(0, SUICIDE_NOTICE)
    before += [themes.passed_with_a_miss(grouping, row) for row in rows[:4]]
    warnings = [f"{row.short} is not ranked ({row.caveat})." for row in rows if row.caveat] + [written.summary]
    if grouping.unsorted and not order.writer:
        warnings.append(f"Give --writer to sort {words.count(grouping.unsorted, 'failure')} under these themes.")
    return written, Table(
        themes.table(results, grouping),
        before,
        _suggestions(grouping),
        warnings,
        footnotes=[f"{themes.about(grouping)} {_UNMEASURED}"] if grouping.counts else [],
        shown=None if grouping.counts else [],
    )


def _suggestions(grouping: themes.Grouping) -> list[str]:
    with_failures = {count.theme: count for count in grouping.counts if count.failures and count.is_a_kind}
    if not grouping.writer:
        return [f"Try: {themes.suggestion(count)}" for count in list(with_failures.values())[:3]]
    return [f"For “{theme.name}”, try: {theme.suggestion}" for theme in with_failures]


def trend(
    store: Store, benchmark: str, models: Names, every: str, judges: Names, tags: Names
) -> tuple[trends.Trend, Table]:
    results = opening.results(store, benchmark, models, judges, tags)
    measured = trends.of(results, periods.parsed(every), [leaderboard.resolve(results, name) for name in models])
    return measured, Table(
        trends.table(measured),
        before=[trend_words.headline(measured), trend_words.must_pass_in_words(measured)],
        after=[trend_words.last_rise(measured), *trend_words.remarks(measured)],
        footnotes=[trend_words.about(measured)],
        shown=None if measured.periods else [],
    )
