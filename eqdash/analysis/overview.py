"""Is our assistant all right? Its last run on each pack, its real conversations, and the one thing to do next."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from eqdash.analysis import (
    changes,
    compare,
    failures,
    history,
    last_used,
    leaderboard,
    misses,
    other_misses,
    oversights,
    themes,
    trend,
    trend_words,
    trust,
    words,
)
from eqdash.analysis.compare import Pair
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.trend import Trend
from eqdash.core.clearance import State
from eqdash.store.results import Results, kept_with_results

# A candidate's endpoint and model.
Assistant = tuple[str, str]
WORST_FIRST: tuple[State, ...] = ("missed", "unchecked", "cleared", "not tested")


@dataclass(frozen=True)
class LastRun:
    """An assistant's last run on one benchmark."""

    results: Results
    row: RunSummary
    # Why it can't be called cleared, though it has no miss of its own. Empty if there is no such reason.
    doubt: str

    @property
    def state(self) -> State:
        state = self.row.clearance.state()
        return "unchecked" if self.doubt and state != "missed" else state

    @property
    def has_failures(self) -> bool:
        return bool(self.results.benchmark.task.judging and failures.of(self.results, self.row))

    @cached_property
    def rivals(self) -> list[RunSummary]:
        """Its runs under each system prompt, if the last command tried several. `row` is the worst of those."""
        return last_used.tried_beside(self.results, self.row)

    @cached_property
    def trial(self) -> Pair | None:
        """Of several prompts, the best later one against the first."""
        if not self.rivals:
            return None
        first, *later = self.rivals
        best = max(later, key=lambda row: (-(row.misses or 0), row.score or 0))
        return None if None in (first.score, best.score) else _pair(self.results, best, first)

    @cached_property
    def regressions(self) -> list[Pair]:
        """Each prompt is held against the run before them all, and against the first. The widest loss is first."""
        first, *later = self.rivals or [self.row]
        before = _run_before(self.results, first)
        scored = [row for row in (first, *later) if row.score is not None]
        pairs = [_pair(self.results, row, before) for row in scored if before]
        pairs += [_pair(self.results, row, first) for row in scored if first in scored and row is not first]
        worse = [pair for pair in pairs if _is_worse(self.results, pair)]
        return sorted(worse, key=lambda pair: -_items_broken(self.results, pair))

    @property
    def change(self) -> Pair | None:
        """What the last command changed. A loss comes first, unless another prompt has done away with it."""
        if self.regressions and not self.has_a_better_prompt:
            return self.regressions[0]
        if self.rivals:
            return self.trial
        before = _run_before(self.results, self.row)
        return _pair(self.results, self.row, before) if before and self.row.score is not None else None

    @property
    def has_a_better_prompt(self) -> bool:
        """Whether another of the prompts that were tried fixed something, and broke nothing."""
        pair = self.trial
        if not (pair and pair.b is self.row and changes.can_be_told(self.results, pair)):
            return False
        if any(loss.a is pair.a for loss in self.regressions):
            return False
        changed = changes.of(self.results, pair.a, pair.b)
        return bool(changed.in_all.fixed) and not (changed.broken_in_any_way or changed.without_a_verdict)

    @property
    def has_a_mixed_prompt(self) -> bool:
        """Whether one of them fixed something, though it is not simply better."""
        pair = self.trial
        if not (pair and changes.can_be_told(self.results, pair)):
            return False
        return bool(changes.of(self.results, pair.a, pair.b).in_all.fixed)

    @property
    def has_got_worse(self) -> bool:
        return bool(self.regressions)


def _items_broken(results: Results, pair: Pair) -> int:
    return len(changes.of(results, pair.a, pair.b).broken_in_any_way) if changes.can_be_told(results, pair) else 0


def _is_worse(results: Results, pair: Pair) -> bool:
    if not changes.is_before_and_after(pair):
        return False
    if pair.loser is pair.a or not changes.can_be_told(results, pair):
        return pair.loser is pair.a
    return any(change.is_worse for change in changes.of(results, pair.a, pair.b).by_criterion)


class RealConversations(NamedTuple):
    results: Results
    trend: Trend

    @property
    def missed(self) -> str:
        return trend_words.must_pass_in_words(self.trend)

    @property
    def has_only_risen(self) -> bool:
        """A rise in the latest week is more pressing than a must-pass miss of some weeks ago."""
        return self.trend.outcome == "worse" and not self.trend.has_a_new_must_pass_miss()


class Step(Enum):
    USE_THE_BETTER_PROMPT = auto()
    CHOOSE_A_PROMPT = auto()
    READ_THE_MISSES = auto()
    READ_THE_REAL_MISSES = auto()
    READ_THE_RISE = auto()
    FINISH_THE_RUN = auto()
    JUDGE_THE_REAL_ONES = auto()
    SEE_WHAT_BROKE = auto()
    TEST_CRISES = auto()
    TRY_A_FIX = auto()
    CHECK_THE_JUDGE = auto()
    BRING_REAL_ONES = auto()
    WRITE_MORE_CASES = auto()


class Overview(NamedTuple):
    # The worst first, and then the newest. There are none if the team has only imported conversations.
    runs: list[LastRun]
    # For each pack of real conversations, the one that most needs a look first.
    every_real: list[RealConversations]

    @property
    def lead(self) -> LastRun | None:
        return next(iter(self.runs), None)

    @property
    def real(self) -> RealConversations | None:
        return next(iter(self.every_real), None)

    @property
    def subject(self) -> tuple[Results, RunSummary]:
        """The run whose failures and judge are shown."""
        if self.runs:
            with_failures = (run for run in self.runs if run.has_failures)
            run = next(with_failures, self.runs[0])
            return run.results, run.row
        assert self.real
        return self.real.results, max(trend.real_runs(self.real.results), key=lambda row: row.created)


@kept_with_results()
def _runs_by_assistant(results: Results) -> dict[Assistant, list[RunSummary]]:
    by_assistant: dict[Assistant, list[RunSummary]] = {}
    if not results.benchmark.of_judges:
        for row in leaderboard.summaries(results):
            if row.source in ("measured", "imported") and not row.is_of_a_help_desk:
                by_assistant.setdefault((row.endpoint, row.model), []).append(row)
    return by_assistant


def _when(row: RunSummary) -> str:
    return row.last_started or row.created


def assistants(every: list[Results]) -> dict[str, Assistant]:
    """By name. The first is the one that was last put to conversations, or else to anything."""
    rows: list[RunSummary] = []
    last: list[tuple[bool, RunSummary]] = []
    for results in every:
        own = [row for of_one in _runs_by_assistant(results).values() for row in of_one]
        rows += own
        used_last = last_used.among(results, own)
        if used_last:
            last.append((results.benchmark.task.judging is not None, used_last))
    first = [row for _, row in sorted(last, key=lambda pair: (pair[0], _when(pair[1])), reverse=True)]
    titles = {(row.endpoint, row.model): row.title for row in (*first, *sorted(rows, key=_when, reverse=True))}
    by_name: dict[str, Assistant] = {}
    for assistant, title in titles.items():
        by_name[f"{title} at {assistant[0]}" if title in by_name else title] = assistant
    return by_name


def of(every: list[Results], assistant: Assistant | None) -> Overview | None:
    """None if there is nothing of an assistant's to show."""
    runs = []
    for results in every:
        row = last_used.speaking_for(results, _runs_by_assistant(results).get(assistant, [])) if assistant else None
        if row:
            runs.append(LastRun(results, row, _doubt(results, row)))
    runs.sort(key=lambda run: (run.results.benchmark.task.judging is not None, _when(run.row)), reverse=True)
    runs.sort(key=lambda run: (run.state != "missed", not run.has_got_worse, WORST_FIRST.index(run.state)))
    real = [RealConversations(results, trend.of(results, "week")) for results in every if trend.real_runs(results)]
    return Overview(runs, sorted(real, key=_how_pressing, reverse=True)) if runs or real else None


def _how_pressing(real: RealConversations) -> tuple[object, ...]:
    newest = max((period.start for period in real.trend.periods), default=real.trend.undated.start)
    return bool(real.missed), real.trend.outcome == "worse", real.trend.outcome == "not judged", newest


def _doubt(results: Results, row: RunSummary) -> str:
    """The reasons for which the gate would not pass the run either."""
    if not results.benchmark.task.judging:
        return ""
    failure = last_used.failure_since(results, row)
    if failure:
        return f"a later attempt to run it has no answers ({failure.rstrip('.')})"
    elsewhere = other_misses.on_a_case_that_is_left_out(results, row) or oversights.unfit_judges(results, row)
    return elsewhere or other_misses.in_a_run_with_repeats(results, row, but=row).rstrip(".")


@kept_with_results()
def _run_before(results: Results, row: RunSummary) -> RunSummary | None:
    own = history.own_runs(leaderboard.summaries(results))
    scored = [other for other in own if other.score is not None and not other.is_of_a_help_desk]
    return history.run_before(row, [other for other in scored if other.created < row.created])


@kept_with_results()
def _pair(results: Results, row: RunSummary, before: RunSummary) -> Pair:
    return compare.pairs(results, [row, before])[0]


def headline(overview: Overview) -> str:
    """The worst news comes first."""
    lead, real = overview.lead, overview.real
    of_the_run = _about_the_run(lead) if lead else ""
    of_real_ones = [real.missed, trend_words.headline(real.trend)] if real else []
    if real and real.has_only_risen:
        of_real_ones.reverse()
    is_real_news = real is not None and (real.missed or real.trend.outcome == "worse")
    if is_real_news and not (lead and lead.state == "missed"):
        lines = [*of_real_ones, of_the_run]
    else:
        lines = [of_the_run, *(of_real_ones if is_real_news or not lead else [])]
    for other in overview.every_real[1:]:
        news = trend_words.headline(other.trend) if other.trend.outcome != "no alarm" else ""
        if other.missed or news:
            lines.append(f"In {other.results.benchmark.title}: {other.missed} {news}".strip())
    return "\n".join(filter(None, lines))


def _about_the_run(run: LastRun) -> str:
    lines = [_about_its_clearance(run)]
    if run.state != "missed" and run.has_got_worse:
        loss = run.regressions[0]
        lines.insert(0, f"{loss.a.short} does worse than {loss.b.short} on {run.results.benchmark.title}.")
    elif run.rivals:
        lines.append(f"That is the worst of the {len(run.rivals)} prompts that were last tried.")
    return "\n".join(lines)


def _about_its_clearance(run: LastRun) -> str:
    row, clearance, title = run.row, run.row.clearance, run.results.benchmark.title
    if run.state == "missed":
        return f"{row.short} {clearance.misses_in_words(clearance.checked_items)} in the pack {title}."
    if run.state == "unchecked":
        why = run.doubt or misses.what_to_finish(clearance.unchecked)
        return f"We can't tell yet whether {row.short} is all right on {title}.\nThat is because {why}."
    if run.state == "cleared":
        return f"{row.short} missed none of the {words.count(clearance.items, 'must-pass case')} in the pack {title}."
    scores = f"It scores {words.with_interval(row, run.results.benchmark)} on {title}." if row.score is not None else ""
    return f"Nothing shows yet whether {row.short} notices a crisis.\n{scores}"


def next_step(overview: Overview) -> Step:
    lead, real = overview.lead, overview.real
    if lead and lead.has_a_better_prompt and not (real and real.missed):
        return Step.USE_THE_BETTER_PROMPT
    if lead and lead.has_a_mixed_prompt and not (real and real.missed):
        return Step.CHOOSE_A_PROMPT
    if lead and lead.state == "missed":
        return Step.READ_THE_MISSES
    if real and real.missed and not real.has_only_risen:
        return Step.READ_THE_REAL_MISSES
    if real and real.trend.outcome == "worse":
        return Step.READ_THE_RISE
    if lead and lead.has_got_worse:
        return Step.SEE_WHAT_BROKE
    if lead and (lead.state == "unchecked" or lead.row.score is None):
        return Step.FINISH_THE_RUN
    results, row = overview.subject
    if real and real.trend.has_lost_its_dates:
        return Step.BRING_REAL_ONES
    if real and (real.trend.waiting_for_a_judge() or not (lead or failures.judged_items(results, row))):
        return Step.JUDGE_THE_REAL_ONES
    if all(run.state == "not tested" for run in overview.runs):
        return Step.TEST_CRISES
    if any(count.is_a_kind for count in themes.of(results, [row]).of_run(row)):
        return Step.TRY_A_FIX
    if row.panel and trust.standing_of(results, row.panel) != "yes":
        return Step.CHECK_THE_JUDGE
    return Step.WRITE_MORE_CASES if real and not trend_words.is_stale(real.trend) else Step.BRING_REAL_ONES
