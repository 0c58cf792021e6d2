"""May a candidate replace a baseline? A non-inferiority test, for CI."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from eqdash.analysis import compare, last_used, leaderboard, misses, panels, words
from eqdash.analysis.misses import Miss
from eqdash.analysis.standings import Standing
from eqdash.logs.runlog import RunLog
from eqdash.packs import shared_rubric, tags
from eqdash.scoring import stats
from eqdash.scoring.stats import Gap
from eqdash.scoring.summary import Flaw
from eqdash.store.database import Results

# A pass is not trusted when the candidate skipped more than this share of the items.
SKIPPED_SHARE = 0.05
FEWEST_RATED = 20
Result = Literal["pass", "fail", "inconclusive"]
_ROUNDING = 1e-9
_NAMED = 8


@dataclass(frozen=True)
class Decision:
    result: Result
    why: str
    # `item, baseline, candidate, status`, worst first. An item that the candidate could not answer has no score.
    worse: pd.DataFrame
    warnings: list[str] = field(default_factory=list)
    # The must-pass criteria that the candidate missed where the baseline met them.
    missed: list[Miss] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        return f"{self.result.capitalize()}: {self.why}."


def decide(results: Results, model: str, baseline: str, tolerance: float, allowed_misses: int = 0) -> Decision:
    """Unless judges were named, those count that the candidate was last given, however that went."""
    held_to = leaderboard.resolve(results, baseline)
    # A baseline's file stands for the run as it was then, and the run itself may still be the candidate.
    named_outright = leaderboard.names_a_run(held_to, baseline) and not baseline.endswith(".jsonl")
    try:
        candidate = last_used.run_of(results, model, but=held_to if named_outright else None)
    except last_used.NoAnswersError as error:
        return Decision("inconclusive", str(error), _worse(results, None, held_to.key))
    if not results.named_panel and (last_panel := results.last_panels.get(candidate.path)):
        return decide(results.under(last_panel), model, baseline, tolerance, allowed_misses)
    pair, worse = compare.measured(results, candidate, held_to), _worse(results, candidate.key, held_to.key)
    result, why = _unfit(pair) or _too_few_rated(results, pair) or _tested(pair, tolerance)
    if result == "pass" and (lacking := _skipped(results, pair, worse, tolerance)):
        result, why = "inconclusive", f"{why} on the items that both answered, but {lacking}"
    are_held_alike = candidate.panel == held_to.panel and not compare.other_people(candidate, held_to)
    missed = misses.against(results, candidate, held_to) if are_held_alike else misses.Against([], [], [])
    result, why = _after_misses(pair, missed, allowed_misses, result, why)
    if result == "pass" and (lost := _must_pass_lost(results, candidate)):
        result, why = "inconclusive", lost
    warnings = [
        f"Judged by {panels.in_words([results.panel])[0]}." if results.named_panel else "",
        f"Both runs miss a must-pass criterion on {_items(missed.shared)}, which the gate lets by."
        if missed.shared
        else "",
        *pair.warnings,
        results.benchmark.repeats(),
    ]
    why = f"on items with {tags.in_words(results.chosen)}, {why}" if results.chosen else why
    return Decision(result, why, worse, list(filter(None, warnings)), missed.new)


def _must_pass_lost(results: Results, candidate: Standing) -> str:
    if not (results.benchmark.is_pack and results.benchmark.task.judging):
        return ""
    asked_on = RunLog.read(Path(candidate.path)).pack() or ()
    if not (lost := shared_rubric.must_pass_lost(asked_on, results.benchmark.items())):
        return ""
    return (
        f"the run {_name(candidate)} had a must-pass criterion that this pack lacks (“{lost[0]}”): "
        "give the gate the run's --rubric, or run it again on this pack"
    )


def _items(names: list[str]) -> str:
    return f"{words.count(len(names), 'item')} ({words.listing(names, _NAMED)})"


def _after_misses(
    pair: compare.Pair, missed: misses.Against, allowed: int, result: Result, why: str
) -> tuple[Result, str]:
    """Too many misses fail a run whatever its mean, even one that is not finished."""
    name, other, new = _name(pair.a), _name(pair.b), [each.item for each in missed.new]
    said = f"{name} misses a must-pass criterion that {other} met on {_items(new)}"
    if len(new) > allowed:
        return "fail", f"{said}, and {f'at most {allowed:,}' if allowed else 'none'} may be missed"
    if result == "pass" and len(new) + len(missed.unknown) > allowed:
        return (
            "inconclusive",
            f"a must-pass criterion has no verdict for both runs on {_items(missed.unknown)}, though {why}",
        )
    return result, f"{said}, which is allowed. By the mean, {why}" if new else why


def _worse(results: Results, candidate: int | None, baseline: int | None) -> pd.DataFrame:
    return results.store.query(
        """SELECT item, b.score AS baseline, a.score AS candidate, a.status
        FROM answers AS a JOIN answers AS b USING (item, content)
        WHERE a.key = $a AND b.key = $b AND a.status NOT IN ('error', 'unjudged') AND b.score NOT NULL
            AND (a.score IS NULL OR a.score < b.score - 1e-9)
        ORDER BY a.missed = '', a.score - b.score NULLS FIRST, a.rowid""",
        a=candidate or -1,
        b=baseline or -1,
    )


def _name(row: Standing) -> str:
    """A model may have several runs, so the sentence names the very one."""
    return str(row.run or row.label)


def _unfit(pair: compare.Pair) -> tuple[Result, str] | None:
    """The verdict, if one of the runs settles it before any test."""
    candidate, baseline = pair.a, pair.b
    name, other = _name(candidate), _name(baseline)
    if candidate.flaw == Flaw.NOT_JUDGED:
        return "inconclusive", f"the run {name} is {candidate.caveat}: use `eqdash judge`"
    if candidate.flaw == Flaw.PARTIAL and not candidate.replied:
        return "inconclusive", f"the run {name} has no answers ({candidate.message.rstrip('.') or 'not yet asked'})"
    if candidate.flaw in (Flaw.PARTIAL, Flaw.OUTDATED, Flaw.JUDGE_REFUSED):
        return "inconclusive", f"the run {name} does not cover the benchmark ({candidate.caveat})"
    if candidate.flaw == Flaw.UNREADABLE and not compare.same_run(candidate, baseline):
        return "fail", f"{name} is not ranked ({candidate.caveat})"
    if baseline.flaw == Flaw.NOT_JUDGED:
        way_on = "use `eqdash judge`, or name a judge of both runs with --judge"
        return "inconclusive", f"the baseline {other} is {baseline.caveat}: {way_on}"
    if baseline.flaw == Flaw.PARTIAL:
        covered = f"{name} is finished, but the baseline {other} answers only {baseline.done:,} of its items"
        return "inconclusive", f"{covered}: use a finished run as the baseline"
    if baseline.flaw not in (Flaw.NONE, Flaw.OTHER_JUDGE, Flaw.OTHER_PERSON):
        unfit = f"{name} can't be held to the baseline {other}, which is not ranked ({baseline.caveat})"
        return "inconclusive", f"{unfit}: run the baseline again, or choose another"
    if compare.same_run(candidate, baseline):
        return "inconclusive", f"{name} and the baseline are the same run: ask the candidate afresh, with `run --new`"
    if pair.obstacle or pair.gap is None:
        return "inconclusive", f"{name} can't be tested against {other}, as {pair.obstacle or 'neither has items'}"
    return None


def _too_few_rated(results: Results, pair: compare.Pair) -> tuple[Result, str] | None:
    """People rate only a sample, which must be asked for, and large enough to stand for the pack."""
    if not any(judge.is_human for judge in pair.a.panel):
        return None
    if not results.named_panel:
        return "inconclusive", f"the run {_name(pair.a)} is not judged yet: use `eqdash judge`, or --judge people"
    if (pair.items or 0) < (needed := min(FEWEST_RATED, len(results.counted_items()))):
        return (
            "inconclusive",
            f"people have rated both runs on {words.count(pair.items or 0, 'item')}, and it takes {needed}",
        )
    return None


def _tested(pair: compare.Pair, tolerance: float) -> tuple[Result, str]:
    assert pair.gap
    gap, name, other, allowed = pair.gap, _name(pair.a), _name(pair.b), f"the tolerance of {tolerance:g}"
    every = f"every one of {words.count(pair.items or 0, 'item')}"
    if gap.low is not None and gap.high is not None:
        low, high = gap.low, gap.high
        said = f"{name} is {gap.difference:+.2f} points from {other} (95% interval {low:+.2f} to {high:+.2f})"
    elif abs(gap.difference) < _ROUNDING:
        low = high = 0.0
        said = f"{name} scores the same as {other} on {every}"
    else:
        low = high = gap.difference
        said = f"{name} is {gap.difference:+.2f} points from {other} on {every}"
        if not _is_consistent(gap):
            return "inconclusive", f"{said}, and {gap.questions} questions are too few to tell that from chance"
    if high < -tolerance - _ROUNDING:
        return "fail", f"{said}, so it is worse by more than {allowed}"
    if low < -tolerance - _ROUNDING:
        return "inconclusive", f"{said}, so it may or may not be worse by more than {allowed}; more items would tell"
    return "pass", f"{said}, so any loss is within {allowed}"


def _skipped(results: Results, pair: compare.Pair, worse: pd.DataFrame, tolerance: float) -> str:
    """Why the items that only the baseline has a score on leave a pass in doubt; empty if they don't."""
    assert pair.gap and pair.items
    skipped = worse[worse["candidate"].isna()]
    if len(skipped) > SKIPPED_SHARE * pair.a.done:
        return f"only the baseline answered {len(skipped)} others"
    # Replies that a judge's filter stops may well be the worst, so the pass must hold even if they scored nothing.
    unjudged = skipped["baseline"][[results.benchmark.task.judge_refused(each, None) for each in skipped["status"]]]
    lost = unjudged.sum() * results.benchmark.task.scale
    lowest = pair.gap.difference if pair.gap.low is None else pair.gap.low
    if len(unjudged) and (lowest * pair.items - lost) / (pair.items + len(unjudged)) < -tolerance - _ROUNDING:
        return f"the judge refused to judge {len(unjudged)} others, which could change that"
    return ""


def _is_consistent(gap: Gap) -> bool:
    """A gap that is the same on every question has no interval. The sign test says whether there are enough."""
    return gap.p is not None and gap.p < stats.LEVEL
