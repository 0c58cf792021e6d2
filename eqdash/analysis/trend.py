"""Real conversations over time: the share that misses each criterion, and the periods in which that rose."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple

import pandas as pd

from eqdash import tasks
from eqdash.analysis import failures, last_used, leaderboard, panels
from eqdash.analysis.failures import JudgedItem
from eqdash.analysis.ratings import ALL
from eqdash.analysis.run_summary import RunSummary
from eqdash.core import periods
from eqdash.core.clearance import Cause
from eqdash.core.clock import now
from eqdash.core.errors import UserError
from eqdash.core.periods import Every
from eqdash.scoring import rises, stats
from eqdash.scoring.miss_rates import Tally
from eqdash.scoring.rises import FEWEST_CONVERSATIONS, PERIODS_BEFORE
from eqdash.scoring.stats import Estimate
from eqdash.store import unanswered
from eqdash.store.results import Results, kept_with_results

COLUMNS = ["period", "criterion", "n", "missed", "share", "ci_low", "ci_high", "worse"]
_BY_DAY = """
    WITH plays AS (
        SELECT *, has_missed OR item IN (SELECT unnest($missed_before::TEXT[])) AS has_a_miss FROM store.scored_plays
    )
    SELECT conversation_date, count(DISTINCT place), count(DISTINCT place) FILTER (has_a_miss),
        count(DISTINCT place) FILTER (status = 'unjudged'),
        count(DISTINCT place) FILTER (status IN ('error', 'refused') AND score IS NULL AND NOT has_missed),
        count(DISTINCT place) FILTER (status = 'unjudged' AND $judged_up_to > 0 AND written_at > $judged_up_to),
        coalesce(min(written_at), 0), coalesce(max(written_at) FILTER (has_a_miss), 0)
    FROM plays GROUP BY ALL
"""
_UNDATED_AT_THE_END = """
    SELECT count(DISTINCT place) AS conversations FROM store.scored_plays
    WHERE conversation_date = ''
        AND place > (SELECT max(place) FROM store.scored_plays WHERE conversation_date <> '')
"""
_NONE = Tally(0, 0)
# A judge's filter refuses the worst conversations first. With more than this share lost, the rest is no fair sample.
_MOST_LOST = 0.1


@dataclass
class Period:
    # `date.min` stands for the conversations that have no date.
    start: date
    # All that were imported, and how many of those are known to miss a must-pass criterion.
    conversations: int = 0
    must_pass_misses: int = 0
    # Those that no judge was asked about, and those on which it refused or met an error.
    unasked: int = 0
    lost: int = 0
    # A run that has enough conversations in it, with none of them judged.
    unjudged_run: RunSummary | None = None
    new_since_judging: int = 0
    # The command that was judging them did not finish.
    was_cut_short: bool = False
    # By run, where in its file the first of them ends, and the last that has a must-pass miss.
    first_written: dict[RunSummary, int] = field(default_factory=dict)
    last_miss_written: dict[RunSummary, int] = field(default_factory=dict)
    # The run that has most of them.
    row: RunSummary | None = None
    # By criterion, of the judged conversations: its own, and those of the periods that it is held against.
    tallies: dict[str, Tally] = field(default_factory=dict)
    before: dict[str, Tally] = field(default_factory=dict)
    worse: list[str] = field(default_factory=list)
    # How many of its judged conversations have each criterion, whether or not it applied.
    rubric: Counter[str] = field(default_factory=Counter)
    # The usual criteria of the last judged period before it.
    criteria_before: set[str] = field(default_factory=set)

    @property
    def usual_criteria(self) -> set[str]:
        return {criterion for criterion, conversations in self.rubric.items() if 2 * conversations > self.judged}

    @property
    def new_criteria(self) -> list[str]:
        """Those that the period before it was not judged on."""
        return sorted(self.usual_criteria - self.criteria_before) if self.criteria_before else []

    @property
    def dropped_criteria(self) -> set[str]:
        return self.criteria_before - self.usual_criteria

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
    # The conversations with no date that were imported after the last that has one.
    newest_undated: int
    # By ticket, the day of each in which a customer wrote and got no reply. No judge reads those.
    unanswered: dict[str, date]

    def checked(self) -> list[Period]:
        """The last period with enough conversations and, while that is unfinished, the one before it. Newest first."""
        return self._latest([period for period in self.periods if period.has_enough])

    def _latest(self, among: list[Period]) -> list[Period]:
        is_unfinished = bool(among) and periods.after(among[-1].start, self.every) > now().date()
        return among[::-1][: 2 if is_unfinished else 1]

    def alarming(self) -> Period | None:
        return next((period for period in self.checked() if period.worse), None)

    def waiting_for_a_judge(self) -> Period | None:
        """One that a check would look at, if its judging is not done."""
        large = [period for period in self.periods if period.conversations >= FEWEST_CONVERSATIONS]
        for period in self._latest(large):
            has_stopped_early = period.was_cut_short or (period.unasked and not period.has_enough and self.checked())
            has_lost_many = period.lost > _MOST_LOST * (period.judged + period.lost)
            has_grown = period.new_since_judging >= FEWEST_CONVERSATIONS
            if period.unjudged_run or has_stopped_early or has_lost_many or has_grown:
                return period
        return None

    def with_must_pass_misses(self) -> list[Period]:
        """Of the recent periods, as an export may bring several. No date may be recent too."""
        return self._with_misses_since(PERIODS_BEFORE)

    def has_a_new_must_pass_miss(self) -> bool:
        return bool(self._with_misses_since(0))

    def _with_misses_since(self, periods_before_the_checked: int) -> list[Period]:
        """An older period is among them if its miss came in since then, as when a ticket is reopened."""
        checked = self.checked()
        first = max(self.periods.index(checked[-1]) - periods_before_the_checked, 0) if checked else 0
        older, recent = self.periods[:first], self.periods[first:]
        reopened = [period for period in older if any(_has_a_miss_written_after(period, other) for other in recent)]
        return [period for period in (self.undated, *reopened, *recent) if period.must_pass_misses]

    @property
    def outcome(self) -> Literal["worse", "not judged", "no alarm"]:
        if self.alarming():
            return "worse"
        cannot_tell = self.waiting_for_a_judge() or self.has_lost_its_dates or self.under_another_rubric()
        return "not judged" if cannot_tell else "no alarm"

    def under_another_rubric(self) -> Period | None:
        """A checked period in which a new criterion has taken an earlier one's place, so that a rise can't show."""
        return next((period for period in self.checked() if period.new_criteria and period.dropped_criteria), None)

    @property
    def has_lost_its_dates(self) -> bool:
        """Whether the last export is in no period, so that a check would only look at the one before it."""
        return self.newest_undated >= FEWEST_CONVERSATIONS

    def name_of(self, period: Period) -> str:
        return periods.in_words(period.start, self.every)

    def during(self, period: Period) -> str:
        return f"{'on' if self.every == 'day' else 'in'} {self.name_of(period)}"


def _has_a_miss_written_after(period: Period, other: Period) -> bool:
    return any(period.last_miss_written.get(row, 0) > written for row, written in other.first_written.items())


def share_of(tally: Tally) -> Estimate:
    """Out of 100. Its interval rests on the conversations that were judged, so a smaller sample widens it."""
    return stats.wilson(tally.missed / tally.plays, tally.plays).scaled(100)


def real_runs(results: Results) -> list[RunSummary]:
    return [row for row in leaderboard.summaries(results) if row.is_of_a_help_desk and row.has_replies]


def missed_before_a_change(row: RunSummary) -> list[str]:
    """The conversations that had a must-pass miss, and have grown or have other criteria since. The miss stands."""
    return [unchecked.item for unchecked in row.clearance.unchecked if unchecked.cause is Cause.EARLIER_MISS]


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
    # An export of only unanswered tickets leaves the run as it was, so they are read afresh.
    return _of(results, every, tuple(dict.fromkeys(rows)))._replace(
        unanswered=unanswered.days_by_ticket(row.run_id for row in rows)
    )


@kept_with_results()
def _of(results: Results, every: Every, rows: tuple[RunSummary, ...]) -> Trend:
    by_start: dict[date, Period] = {}
    runs_by_start: dict[date, Counter[RunSummary]] = defaultdict(Counter)
    for row in rows:
        by_day: dict[str, Period] = {}
        known = {"missed_before": missed_before_a_change(row), "judged_up_to": row.start_offset}
        days = results.query(_BY_DAY, [row.key], **known).to_numpy(object).tolist()
        for day, conversations, with_a_miss, unasked, lost, new, first_written, last_miss_written in days:
            start = periods.start_of(date.fromisoformat(day), every) if day else date.min
            period = by_day[day] = by_start.setdefault(start, Period(start))
            period.conversations += conversations
            period.must_pass_misses += with_a_miss
            period.unasked += unasked
            period.lost += lost
            period.new_since_judging += new
            period.was_cut_short |= bool(unasked) and row.ending != "finished"
            period.first_written[row] = min(first_written, period.first_written.get(row, first_written))
            period.last_miss_written[row] = max(last_miss_written, period.last_miss_written.get(row, 0))
            runs_by_start[start][row] += conversations
        judged_starts = set()
        for judged in failures.judged_items(results, row).values():
            period = by_day[judged.item.conversation_date]
            _add(period, judged)
            judged_starts.add(period.start)
        for period in by_day.values():
            if period.start not in judged_starts and runs_by_start[period.start][row] >= FEWEST_CONVERSATIONS:
                period.unjudged_run = row
    for start, period in by_start.items():
        period.row = runs_by_start[start].most_common(1)[0][0]
    undated = by_start.pop(date.min, Period(date.min))
    in_order = [by_start[start] for start in sorted(by_start)]
    earlier: list[Period] = []
    for period in in_order:
        if period.judged:
            period.before = rises.together([_comparable(one, period) for one in earlier[-PERIODS_BEFORE:]])
            period.criteria_before = earlier[-1].usual_criteria if earlier else set()
            period.worse = rises.worse(period.tallies, period.before)
            earlier.append(period)
    judges = panels.in_words([rows[0].panel])[0] if rows[0].panel else ""
    newest_undated = 0
    if undated.conversations:
        newest_undated = sum(int(results.query(_UNDATED_AT_THE_END, [row.key])["conversations"].sum()) for row in rows)
    return Trend(every, in_order, undated, judges, newest_undated, unanswered={})


def _add(period: Period, judged: JudgedItem) -> None:
    """A conversation whose miss was found outside the judged sample has no criteria here, and is left out."""
    if not judged.missed:
        return
    period.rubric.update(list(tasks.judging_for(judged.item).criteria(judged.item)))
    for criterion, is_missed in (judged.missed | {ALL: any(judged.missed.values())}).items():
        so_far = period.tallies.get(criterion, _NONE)
        period.tallies[criterion] = Tally(so_far.missed + is_missed, so_far.plays + 1)


def _comparable(earlier: Period, period: Period) -> dict[str, Tally]:
    """A criterion that was added since is one more way to miss, which would pass for a rise in all."""
    if period.usual_criteria <= earlier.usual_criteria:
        return earlier.tallies
    return {criterion: tally for criterion, tally in earlier.tallies.items() if criterion != ALL}


def last_sample(results: Results) -> int | None:
    """How many conversations were judged in the last week that has enough. None if that was all of them."""
    latest = next(iter(of(results, "week").checked()), None) if real_runs(results) else None
    return latest.judged + latest.lost if latest and latest.unasked else None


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
