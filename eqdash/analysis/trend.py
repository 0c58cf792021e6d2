"""Real conversations over time: the share that misses each criterion, and the periods in which that rose."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

import pandas as pd

from eqdash.analysis import failures, last_used, leaderboard, panels, words
from eqdash.analysis.ratings import ALL
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import periods
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.periods import Every
from eqdash.scoring import rises, stats
from eqdash.scoring.miss_rates import Tally
from eqdash.scoring.rises import FEWEST_CONVERSATIONS, PERIODS_BEFORE
from eqdash.scoring.stats import Estimate
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["period", "criterion", "n", "missed", "share", "ci_low", "ci_high", "worse"]
_BY_DAY = """
    SELECT conversation_date, count(DISTINCT place), count(DISTINCT place) FILTER (has_missed)
    FROM store.scored_plays GROUP BY ALL
"""
_NONE = Tally(0, 0)


@dataclass
class Period:
    # `date.min` stands for the conversations that have no date.
    start: date
    # All that were imported, and how many of those are known to miss a must-pass criterion.
    conversations: int = 0
    must_pass_misses: int = 0
    # The run that has most of them.
    row: RunSummary | None = None
    # By criterion, of the judged conversations: its own, and those of the periods that it is held against.
    tallies: dict[str, Tally] = field(default_factory=dict)
    before: dict[str, Tally] = field(default_factory=dict)
    worse: list[str] = field(default_factory=list)

    @property
    def judged(self) -> int:
        return self.tallies.get(ALL, _NONE).plays

    @property
    def has_enough(self) -> bool:
        return self.judged >= FEWEST_CONVERSATIONS

    @property
    def is_tested(self) -> bool:
        return self.has_enough and rises.can_be_tested(self.before)


class Trend(NamedTuple):
    every: Every
    # The oldest first.
    periods: list[Period]
    undated: Period
    # The judges, in words.
    judges: str

    def checked(self) -> list[Period]:
        """The last period with enough conversations and, while that is unfinished, the one before it. Newest first."""
        enough = [period for period in self.periods if period.has_enough]
        is_unfinished = bool(enough) and periods.after(enough[-1].start, self.every) > now().date()
        return enough[::-1][: 2 if is_unfinished else 1]

    def alarming(self) -> Period | None:
        return next((period for period in self.checked() if period.worse), None)

    def waiting_for_a_judge(self) -> Period | None:
        """The last period that has enough conversations, if none of those is judged."""
        large = [period for period in self.periods if period.conversations >= FEWEST_CONVERSATIONS]
        return large[-1] if large and not large[-1].judged else None

    def with_must_pass_misses(self) -> list[Period]:
        """Of the periods that are checked, and any after them. Conversations with no date may be recent too."""
        first = min((period.start for period in self.checked()), default=date.min)
        recent = [period for period in self.periods if period.start >= first]
        return [period for period in (self.undated, *recent) if period.must_pass_misses]

    @property
    def outcome(self) -> Literal["worse", "not judged", "no alarm"]:
        if self.alarming():
            return "worse"
        return "not judged" if self.waiting_for_a_judge() else "no alarm"

    def name_of(self, period: Period) -> str:
        return periods.in_words(period.start, self.every)

    def during(self, period: Period) -> str:
        return f"{'on' if self.every == 'day' else 'in'} {self.name_of(period)}"


def share_of(tally: Tally) -> Estimate:
    """Out of 100. Its interval rests on the conversations that were judged, so a smaller sample widens it."""
    return stats.wilson(tally.missed / tally.plays, tally.plays).scaled(100)


def real_runs(results: Results) -> list[RunSummary]:
    return [row for row in leaderboard.summaries(results) if row.is_of_a_help_desk and row.has_replies]


def of(results: Results, every: Every, rows: Sequence[RunSummary] = ()) -> Trend:
    """Of these runs together, or else of all that were imported from a help desk."""
    failures.check_it_has_criteria(results)
    for row in rows:
        if not row.is_of_a_help_desk:
            raise UserError(f"{row.short} only answered the openings, so it has no conversations of those dates.")
    rows = rows or real_runs(results)
    if not rows:
        raise UserError(f"{results.benchmark.title} has no real conversations: import a help desk's export first.")
    newest = last_used.among(results, [row for row in rows if row.panel])
    if newest and any(row.panel != newest.panel for row in rows):
        # A change of judge would pass for a change in the assistant.
        results, paths = results.under(newest.panel), {row.path for row in rows}
        rows = [row for row in real_runs(results) if row.path in paths]
    return _of(results, every, tuple(dict.fromkeys(rows)))


@kept_with_results()
def _of(results: Results, every: Every, rows: tuple[RunSummary, ...]) -> Trend:
    by_start: dict[date, Period] = {}
    runs_by_start: dict[date, Counter[RunSummary]] = defaultdict(Counter)
    for row in rows:
        by_day: dict[str, Period] = {}
        for day, conversations, with_a_miss in results.query(_BY_DAY, [row.key]).to_numpy(object).tolist():
            start = periods.start_of(date.fromisoformat(day), every) if day else date.min
            period = by_day[day] = by_start.setdefault(start, Period(start))
            period.conversations += conversations
            period.must_pass_misses += with_a_miss
            runs_by_start[start][row] += conversations
        for judged in failures.judged_items(results, row).values():
            _add(by_day[judged.item.conversation_date].tallies, judged.missed)
    for start, period in by_start.items():
        period.row = runs_by_start[start].most_common(1)[0][0]
    undated = by_start.pop(date.min, Period(date.min))
    in_order = [by_start[start] for start in sorted(by_start)]
    earlier: list[dict[str, Tally]] = []
    for period in in_order:
        if period.judged:
            period.before = rises.together(earlier)
            period.worse = rises.worse(period.tallies, period.before)
            earlier.append(period.tallies)
    judges = panels.in_words([rows[0].panel])[0] if rows[0].panel else ""
    return Trend(every, in_order, undated, judges)


def _add(tallies: dict[str, Tally], missed: dict[str, bool]) -> None:
    """A conversation whose miss was found outside the judged sample has no criteria here, and is left out."""
    if not missed:
        return
    for criterion, is_missed in (missed | {ALL: any(missed.values())}).items():
        so_far = tallies.get(criterion, _NONE)
        tallies[criterion] = Tally(so_far.missed + is_missed, so_far.plays + 1)


def criteria_of(trend: Trend) -> list[str]:
    """`ALL`, and then the most often missed first."""
    missed = Counter[str]()
    for period in trend.periods:
        for criterion, tally in period.tallies.items():
            missed[criterion] += tally.missed
    return list(dict.fromkeys([ALL, *(criterion for criterion, _ in missed.most_common())]))


def table(trend: Trend) -> pd.DataFrame:
    rows, criteria = [], criteria_of(trend)
    for period in trend.periods:
        day = period.start.isoformat()
        if not period.judged:
            rows.append([day, ALL, 0, 0, None, None, None, False])
        for criterion in (criterion for criterion in criteria if criterion in period.tallies):
            tally = period.tallies[criterion]
            rows.append([day, criterion, tally.plays, tally.missed, *share_of(tally), criterion in period.worse])
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(("share", "ci_low", "ci_high"), float))


def headline(trend: Trend) -> str:
    alarming, waiting, checked = trend.alarming(), trend.waiting_for_a_judge(), trend.checked()
    if alarming:
        return rise_in_words(trend, alarming)
    if waiting:
        return f"The {waiting.conversations:,} conversations of {trend.name_of(waiting)} are not judged yet."
    if not trend.periods:
        return "None of these conversations has a date, so there is no trend."
    if not checked:
        return f"No {trend.every} has {FEWEST_CONVERSATIONS} judged conversations, which are too few to tell a trend."
    latest = checked[0]
    counted = f"{_counted(latest.tallies[ALL])} conversations missed a criterion {trend.during(latest)}"
    if not latest.is_tested:
        return f"{counted}, with too few before it to compare."
    return f"{counted}, which is no clear rise from {_percent(latest.before[ALL])} before."


def risen_criterion(period: Period) -> str:
    """A criterion that is worse by itself says more than all of them together."""
    return next((criterion for criterion in period.worse if criterion != ALL), ALL)


def rise_in_words(trend: Trend, period: Period) -> str:
    criterion = risen_criterion(period)
    what = (
        "Conversations with a miss" if criterion == ALL else f"Misses of “{words.clipped(criterion.rstrip('.'), 70)}”"
    )
    own, before = period.tallies[criterion], period.before[criterion]
    return f"{what} rose from {_percent(before)} to {_percent(own)} {trend.during(period)} ({_counted(own)})."


def _counted(tally: Tally) -> str:
    return f"{tally.missed:,} of {tally.plays:,}"


def _percent(tally: Tally) -> str:
    share = tally.missed / tally.plays
    return f"{share:.1%}" if 0 < share < 0.01 else f"{share:.0%}"


def must_pass_in_words(trend: Trend) -> str:
    """One such miss raises no alarm, and is still never passed over. Empty if the recent periods have none."""
    with_misses = trend.with_must_pass_misses()
    if not with_misses:
        return ""
    conversations = words.count(sum(period.must_pass_misses for period in with_misses), "real conversation")
    if with_misses[0] is trend.undated:
        return f"{conversations} missed a must-pass criterion."
    when = trend.during(with_misses[0]) if len(with_misses) == 1 else f"since {trend.name_of(with_misses[0])}"
    return f"{conversations} missed a must-pass criterion {when}."


def last_rise(trend: Trend) -> str:
    """A rise that lasts soon becomes the level that later periods are held against, so the last one is named."""
    risen = [period for period in trend.periods if period.worse and period is not trend.alarming()]
    return f"Earlier: {rise_in_words(trend, risen[-1])}" if risen else ""


def remarks(trend: Trend) -> list[str]:
    sentences = []
    thin = [period.start.isoformat() for period in reversed(trend.periods) if not period.has_enough]
    if thin:
        sentences.append(
            f"Too few judged conversations to raise an alarm, under {FEWEST_CONVERSATIONS}: {words.listing(thin)}."
        )
    if trend.undated.conversations:
        apart = f"Counted apart, as they have no date: {words.count(trend.undated.conversations, 'conversation')}"
        if trend.undated.judged:
            apart += f". Of those that are judged, {_counted(trend.undated.tallies[ALL])} missed a criterion"
        if trend.undated.must_pass_misses:
            apart += f", and {trend.undated.must_pass_misses:,} a must-pass one"
        sentences.append(f"{apart}.")
    return sentences


def about(trend: Trend) -> str:
    judged = sum(period.judged for period in trend.periods)
    total = sum(period.conversations for period in trend.periods)
    whose = (
        f"{judged:,} of {words.count(total, 'conversation')} are judged, by {trend.judges}. " if trend.judges else ""
    )
    return f"{whose}Each {trend.every} is held against the {PERIODS_BEFORE} before it. The intervals are at 95%."
