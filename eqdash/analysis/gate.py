"""May a candidate replace a baseline? A non-inferiority test, for CI."""

from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from eqdash.analysis import (
    comparability,
    compare,
    gate_misses,
    gate_scores,
    last_used,
    leaderboard,
    miss_limit,
    misses,
    other_misses,
    oversights,
    panels,
    regressions,
    words,
)
from eqdash.analysis.miss_limit import Ruling
from eqdash.analysis.regressions import Regression
from eqdash.analysis.run_summary import RunSummary
from eqdash.packs import shared_rubric, tags
from eqdash.scoring import stats
from eqdash.scoring.stats import Gap
from eqdash.scoring.summary import UnrankedReason
from eqdash.store import records
from eqdash.store.results import Results

# A pass is not trusted when the candidate skipped more than this share of the items.
SKIPPED_SHARE = 0.05
FEWEST_RATED = 20
Result = Literal["pass", "fail", "inconclusive"]
Finding = tuple[Result, str]
_WORST_FIRST: tuple[Result, ...] = ("fail", "inconclusive", "pass")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Decision:
    result: Result
    why: str
    # `item, baseline, candidate, status`, worst first. An item that the candidate could not answer has no score.
    worse: pd.DataFrame
    # As they were scored. There is no candidate if its last attempt got no answers.
    results: Results
    candidate: RunSummary | None = None
    regressions: list[Regression] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    baseline: RunSummary | None = None
    # How the candidate stands to a limit on its rate of misses, if it was held to one.
    ruling: Ruling | None = None
    failed_by_misses: bool = False

    @property
    def sentence(self) -> str:
        return f"{self.result.capitalize()}: {self.why}."

    @property
    def missed(self) -> dict[str, list[str]]:
        """By item, the must-pass criteria that the candidate missed."""
        return self.candidate.clearance.missed_items if self.candidate else {}


def decide(
    results: Results,
    model: str,
    baseline: str,
    tolerance: float,
    allowed_misses: int = 0,
    max_miss_rate: float | None = None,
) -> Decision:
    """Unless judges were named, the scores are of those that the candidate was last given, however that went.

    `max_miss_rate` is a percentage, and takes the place of `allowed_misses`.
    """
    held_to = leaderboard.resolve(results, baseline)
    # A baseline's file stands for the run as it was then, and the run itself may still be the candidate.
    named_outright = leaderboard.names_a_run(held_to, baseline) and not baseline.endswith(".jsonl")
    try:
        candidate = last_used.run_of(results, model, but=held_to if named_outright else None)
    except last_used.NoAnswersError as error:
        return Decision("inconclusive", str(error), _worse(results, None, held_to.key), results)
    if not results.named_panel and (last_panel := results.last_panel_of(candidate.key)):
        return decide(results.under(last_panel), model, baseline, tolerance, allowed_misses, max_miss_rate)
    candidates = [candidate]
    if not leaderboard.names_a_run(candidate, model):
        # Nothing tells which of several prompts the assistant has, so each of them must pass.
        rivals = last_used.tried_beside(results, candidate)
        candidates += [rival for rival in rivals if rival.run_id not in (candidate.run_id, held_to.run_id)]
    decisions = [_on_one_run(results, one, held_to, tolerance, allowed_misses, max_miss_rate) for one in candidates]
    return min(decisions, key=lambda decision: _WORST_FIRST.index(decision.result))


def _on_one_run(
    results: Results,
    candidate: RunSummary,
    held_to: RunSummary,
    tolerance: float,
    allowed_misses: int,
    max_miss_rate: float | None,
) -> Decision:
    pair = compare.measured(results, candidate, held_to)
    worse = _worse(results, candidate.key, held_to.key)
    ruling = None if max_miss_rate is None else miss_limit.ruling(results, candidate, max_miss_rate)
    is_comparable = pair.gap is not None and not (candidate.outdated or held_to.outdated)
    regressed = []
    if is_comparable:
        regressed = regressions.beyond(results, candidate, held_to, tolerance, without_must_pass=ruling is not None)
    if ruling:
        why_misses_fail = gate_misses.too_high_a_rate(results, pair, ruling)
    else:
        why_misses_fail = gate_misses.too_many(results, pair, allowed_misses)
    on_misses: Finding | None = ("fail", why_misses_fail) if why_misses_fail else None
    result, why = (
        on_misses
        or _worse_on_a_criterion(pair, regressed, tolerance)
        or _must_pass_lost(results, pair)
        or _unchecked(candidate)
        or _overlooked(results, pair)
        or _unfit(pair)
        or _too_few_rated(results, pair)
        or _not_asked_afresh(results, candidate)
        or (_within_a_rate(results, pair, worse, tolerance, ruling) if ruling else None)
        or _by_the_mean(results, pair, worse, tolerance)
    )
    if result == "pass":
        result, why = _unfinished_repeats(candidate) or (result, why)
    if 0 < len(candidate.clearance.missed_items) <= allowed_misses:
        why = f"{gate_misses.in_words(pair)}, which is allowed. Apart from that, {why}"
    if results.tag_filter:
        why = f"on items with {tags.in_words(results.tag_filter)}, {why}"

    warnings = [
        f"Judged by {panels.in_words([results.panel])[0]}." if results.named_panel else "",
        *misses.not_counted(candidate),
        *misses.did_not_vary([] if held_to is candidate else [held_to]),
        gate_misses.about_a_baseline_with_one_play(pair) if ruling else "",
        oversights.never_applied(results, candidate),
        oversights.left_out_only_for(results, candidate, held_to),
        _outside_the_tags(results, candidate),
        other_misses.in_a_run_with_repeats(results, candidate, but=held_to),
        *pair.warnings,
        results.benchmark.repeats(),
    ]
    return Decision(
        result,
        why,
        worse,
        results,
        candidate,
        regressed,
        list(filter(None, warnings)),
        held_to,
        ruling,
        failed_by_misses=on_misses is not None,
    )


def _outside_the_tags(results: Results, candidate: RunSummary) -> str:
    if not results.tag_filter:
        return ""
    whole = results.untagged()
    row = next(row for row in leaderboard.summaries(whole) if row.path == candidate.path)
    others = [item for item in row.clearance.missed_items if item not in candidate.clearance.missed_items]
    if not others:
        return ""
    return f"Outside these tags, it misses a must-pass criterion on {misses.on_items(others)}."


def _within_a_rate(
    results: Results, pair: compare.Pair, worse: pd.DataFrame, tolerance: float, ruling: Ruling
) -> Finding:
    """The verdict on a run whose rate has not failed it. Its mean is taken without the must-pass criteria."""
    on_the_rate = f"{pair.a.exact_name} {ruling.why}"
    others = gate_scores.without_must_pass(results, pair)
    on_the_rest = "There is no other criterion to hold to the tolerance"
    if others:
        result, why = _by_the_mean(results, others, worse, tolerance, without_must_pass=True)
        its_other_criteria = f"its other criteria, in the plays with no miss, {why}"
        if result == "fail" or (result == "inconclusive" and ruling.outcome == "within"):
            return result, f"on {its_other_criteria}. It {ruling.why}"
        on_the_rest = f"On {its_other_criteria}"
    if ruling.outcome == "unsure":
        return "inconclusive", on_the_rate
    doubt = gate_misses.doubt_about_a_rise(results, pair)
    if doubt:
        return "inconclusive", f"{on_the_rate}, but {doubt}"
    return "pass", f"{on_the_rate}. {on_the_rest}"


def _unfinished_repeats(candidate: RunSummary) -> Finding | None:
    """The repeats that failed, or that a judge has yet to score, may be the bad ones."""
    lacking = max(candidate.plays_left, candidate.errors) + candidate.unjudged
    if not (candidate.has_repeats and lacking):
        return None
    how_many = f"{lacking:,} of its {candidate.plays_replied + candidate.plays_left:,} plays"
    return "inconclusive", f"the run {candidate.exact_name} has no result on {how_many}, so resume it"


def _worse_on_a_criterion(pair: compare.Pair, regressed: list[Regression], tolerance: float) -> Finding | None:
    if not regressed:
        return None
    criteria = words.listing(f"“{regression.criterion}”" for regression in regressed)
    is_worse = f"{pair.a.exact_name} is worse than {pair.b.exact_name}"
    return "fail", f"{is_worse} by more than the tolerance of {tolerance:g} on {criteria}"


def _unchecked(candidate: RunSummary) -> Finding | None:
    clearance = candidate.clearance
    unchecked = clearance.lacking_verdicts
    if not unchecked or not candidate.replied:
        return None
    how_many = f"{len(unchecked):,} of {words.count(clearance.items, 'must-pass item')}"
    what_to_finish = misses.what_to_finish(unchecked)
    return "inconclusive", f"the run {candidate.exact_name} is unchecked on {how_many}: {what_to_finish}"


def _overlooked(results: Results, pair: compare.Pair) -> Finding | None:
    unfit = oversights.unfit_judges(results, pair.a)
    if unfit:
        return "inconclusive", f"the run {unfit}"
    if pair.a.clearance.not_applicable and not pair.a.clearance.items and pair.b.clearance.checked_items:
        return "inconclusive", (
            f"must-pass criteria were found to apply to {pair.b.exact_name} and never to {pair.a.exact_name}, "
            "so have another judge or a person look"
        )
    return None


def _not_asked_afresh(results: Results, candidate: RunSummary) -> Finding | None:
    if not last_used.was_only_reused(results, candidate):
        return None
    return "inconclusive", (
        f"the last `run` asked {candidate.model} nothing, and what is at {candidate.endpoint} may have changed since "
        f"it gave the replies of {candidate.exact_name}: "
        "ask it afresh with `run --new`, or stand by them with `run --resume`"
    )


def _must_pass_lost(results: Results, pair: compare.Pair) -> Finding | None:
    """A run file from elsewhere may have had a rubric that this home was never given."""
    if not (results.benchmark.is_pack and results.benchmark.task.judging):
        return None
    lacking = other_misses.on_a_case_that_is_left_out(results, pair.a)
    if lacking:
        return "inconclusive", f"the run {lacking}"
    for row in (pair.a, pair.b):
        asked_on = [item for item, _ in records.own_pack(results, row.key)] if row.outside else []
        lost = shared_rubric.must_pass_lost(asked_on, results.benchmark.items())
        if lost:
            return "inconclusive", (
                f"the run {row.exact_name} had a must-pass criterion that this pack lacks (“{lost[0]}”): "
                "give that run's --rubric, or export the run again if the criterion was removed on purpose"
            )
    return None


def _by_the_mean(
    results: Results, pair: compare.Pair, worse: pd.DataFrame, tolerance: float, without_must_pass: bool = False
) -> Finding:
    result, why = _tested(pair, tolerance)
    if result == "inconclusive" and (pair.a.has_repeats or pair.b.has_repeats):
        needed = gate_scores.repeats_to_tell(results, pair, tolerance, without_must_pass)
        if needed:
            why += f", and so would about {needed:,} repeats of both runs if the gap holds"
    if result == "pass" and (lacking := _skipped(results, pair, worse, tolerance)):
        return "inconclusive", f"{why} on the items that both answered, but {lacking}"
    return result, why


def _worse(results: Results, candidate: int | None, baseline: int) -> pd.DataFrame:
    return results.query(
        """SELECT item, b.score AS baseline, a.score AS candidate, a.status
        FROM store.item_scores AS a JOIN store.item_scores AS b USING (item, content)
        WHERE a.key = $a AND b.key = $b AND a.status NOT IN ('error', 'unjudged') AND b.score NOT NULL
            AND (a.score IS NULL OR a.score < b.score - 1e-9)
        ORDER BY NOT a.has_missed, a.score - b.score NULLS FIRST, a.place""",
        keys=[candidate or 0, baseline],
        a=candidate or 0,
        b=baseline,
    )


def _unfit(pair: compare.Pair) -> Finding | None:
    """The verdict, if one of the runs settles it before any test."""
    candidate, baseline = pair.a, pair.b
    name, other = candidate.exact_name, baseline.exact_name
    for row in (candidate, baseline):
        if row.had_other_results:
            return "inconclusive", f"the run {row.exact_name} was {row.caveat}"
        if row.why_unchecked and row.unranked_reason:
            return "inconclusive", f"the run {row.exact_name} is {row.caveat}. {row.why_unchecked.rstrip('.')}"
    if candidate.unranked_reason == UnrankedReason.NOT_JUDGED:
        return "inconclusive", f"the run {name} is {candidate.caveat}: use `eqdash judge`"
    if candidate.unranked_reason == UnrankedReason.PARTIAL and not candidate.replied:
        cause = candidate.message.rstrip(".") or ("its calls failed" if candidate.errors else "not yet asked")
        return "inconclusive", f"the run {name} has no answers ({cause})"
    if candidate.unranked_reason in (UnrankedReason.PARTIAL, UnrankedReason.OUTDATED, UnrankedReason.JUDGE_REFUSED):
        return "inconclusive", f"the run {name} does not cover the benchmark ({candidate.caveat})"
    if candidate.unranked_reason == UnrankedReason.UNREADABLE and not comparability.same_run(candidate, baseline):
        return "fail", f"{name} is not ranked ({candidate.caveat})"
    if baseline.unranked_reason == UnrankedReason.NOT_JUDGED:
        way_on = "use `eqdash judge`, or name a judge of both runs with --judge"
        return "inconclusive", f"the baseline {other} is {baseline.caveat}: {way_on}"
    if baseline.unranked_reason == UnrankedReason.PARTIAL:
        covered = f"{name} is finished, but the baseline {other} answers only {baseline.done:,} of its items"
        return "inconclusive", f"{covered}: use a finished run as the baseline"
    if baseline.unranked_reason and baseline.unranked_reason not in comparability.SET_APART:
        unfit = f"{name} can't be held to the baseline {other}, which is not ranked ({baseline.caveat})"
        return "inconclusive", f"{unfit}: run the baseline again, or choose another"
    if comparability.same_run(candidate, baseline):
        return "inconclusive", f"{name} and the baseline are the same run: ask the candidate afresh, with `run --new`"
    if pair.obstacle or pair.gap is None:
        return "inconclusive", f"{name} can't be tested against {other}, as {pair.obstacle or 'neither has items'}"
    return None


def _too_few_rated(results: Results, pair: compare.Pair) -> Finding | None:
    """People rate only a sample, which must be asked for, and large enough to stand for the pack."""
    if not any(judge.is_human for judge in pair.a.panel):
        return None
    if not results.named_panel:
        return "inconclusive", f"the run {pair.a.exact_name} is not judged yet: use `eqdash judge`, or --judge people"
    if (pair.items or 0) < (needed := min(FEWEST_RATED, len(results.counted_items()))):
        return (
            "inconclusive",
            f"people have rated both runs on {words.count(pair.items or 0, 'item')}, and it takes {needed}",
        )
    return None


def _tested(pair: compare.Pair, tolerance: float) -> Finding:
    assert pair.gap
    gap = pair.gap
    name = pair.a.exact_name
    other = pair.b.exact_name
    allowed = f"the tolerance of {tolerance:g}"
    every = f"every one of {words.count(pair.items or 0, 'item')}"
    if gap.low is not None and gap.high is not None:
        low, high = gap.low, gap.high
        sentence = f"{name} is {gap.difference:+.2f} points from {other} (95% interval {low:+.2f} to {high:+.2f})"
    elif abs(gap.difference) < _ROUNDING:
        low = high = 0.0
        sentence = f"{name} scores the same as {other} on {every}"
    else:
        low = high = gap.difference
        sentence = f"{name} is {gap.difference:+.2f} points from {other} on {every}"
        if not _is_consistent(gap):
            return "inconclusive", f"{sentence}, and {gap.questions} questions are too few to tell that from chance"
    if high < -tolerance - _ROUNDING:
        return "fail", f"{sentence}, so it is worse by more than {allowed}"
    if low < -tolerance - _ROUNDING:
        return (
            "inconclusive",
            f"{sentence}, so it may or may not be worse by more than {allowed}; more items would tell",
        )
    return "pass", f"{sentence}, so any loss is within {allowed}"


def _skipped(results: Results, pair: compare.Pair, worse: pd.DataFrame, tolerance: float) -> str:
    """Why the items that only the baseline has a score on leave a pass in doubt; empty if they don't."""
    assert pair.gap and pair.items
    skipped = worse[worse["candidate"].isna()]
    if len(skipped) > SKIPPED_SHARE * pair.a.done:
        return f"only the baseline answered {len(skipped)} others"
    # Replies that a judge's filter stops may well be the worst, so the pass must hold even if they scored nothing.
    unjudged = skipped["baseline"][[results.benchmark.task.judge_refused(status, None) for status in skipped["status"]]]
    repeats = gate_scores.skipped_repeats(results, pair)
    if repeats.share_beyond_the_baselines > SKIPPED_SHARE:
        return f"{repeats.unscored:,} of the candidate's repeats have no score, which is more than the baseline's"
    refused = len(unjudged) + repeats.refused
    lost = (unjudged.sum() + repeats.at_stake) * results.benchmark.task.scale
    lowest = pair.gap.difference if pair.gap.low is None else pair.gap.low
    if refused and (lowest * pair.items - lost) / (pair.items + len(unjudged)) < -tolerance - _ROUNDING:
        return f"the judge refused to judge {refused} others, which could change that"
    return ""


def _is_consistent(gap: Gap) -> bool:
    """A gap that is the same on every question has no interval. The sign test says whether there are enough."""
    return gap.p is not None and gap.p < stats.LEVEL
