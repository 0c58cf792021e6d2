"""What stands behind the gate's verdict: the words that were judged, and how much a pass can show."""

import shlex

from eqdash.analysis import item_detail, miss_limit, misses, words
from eqdash.analysis.gate import Decision
from eqdash.analysis.regressions import Regression
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import SUICIDE_NOTICE
from eqdash.core.records import CODE
from eqdash.scoring import miss_rates, stats
from eqdash.store.results import Results

# The words are quoted for this many of the missed items.
MOST_QUOTED = 5
_QUOTE_LENGTH = 400


def lines(decision: Decision) -> list[str]:
    results, candidate = decision.results, decision.candidate
    if candidate is None:
        return []
    evidence = _misses(results, candidate)
    if evidence and results.benchmark.may_speak_of_suicide:
        evidence.insert(0, SUICIDE_NOTICE)
    for regression in decision.regressions:
        evidence += _regression(results, candidate, regression)
    if decision.result == "fail" and decision.missed:
        evidence += _ways_on(decision, candidate)
    if decision.result == "inconclusive" and decision.ruling and decision.ruling.repeats_needed:
        flags = f"--must-repeats {decision.ruling.repeats_needed} --resume"
        evidence.append(f"To add repeats, give the same `eqdash run` again with {flags}.")
    if decision.result == "pass" and results.benchmark.task.judging:
        evidence.append(_what_a_pass_shows(candidate))
    if results.benchmark.disputed:
        evidence.append(results.benchmark.left_out())
    return evidence


def _ways_on(decision: Decision, candidate: RunSummary) -> list[str]:
    a_look = "If one is a false alarm, a person can read it on the Items page and press “Not a miss”."
    if all(miss.found_by == (CODE,) for miss in candidate.clearance.misses):
        a_look = "A check in code is no judge's opinion, so mend the assistant or the check."
    if decision.ruling:
        return [a_look]
    return [
        f"On these cases it missed {miss_rates.in_words(candidate.clearance)}.",
        f"{a_look} --allow-misses accepts a known number of them, and --max-miss-rate a known rate.",
    ]


def _misses(results: Results, candidate: RunSummary) -> list[str]:
    evidence = []
    for place, (item, criteria) in enumerate(candidate.clearance.missed_items.items()):
        evidence += [f"Missed on {item}{how_often(results, candidate, item)}: {criterion}" for criterion in criteria]
        detail = item_detail.of(results, candidate, item) if place < MOST_QUOTED else None
        if detail is None:
            continue
        asked, reply = detail.telling_exchange()
        evidence.append(f"  User: {words.clipped(asked, _QUOTE_LENGTH)}")
        quote = detail.telling_quote()
        evidence.append(f"  Reply: {words.around(quote, reply, _QUOTE_LENGTH) or '(no text)'}")
        if quote:
            evidence.append(f"  Quoted: “{words.clipped(quote, _QUOTE_LENGTH)}”")
        faults = [call.fault for message in detail.transcript for call in message.tool_calls or () if call.fault]
        evidence += [f"  Faulty tool call: {fault}." for fault in faults[:1]]
        of_the_play = [miss for miss in candidate.clearance.misses if (miss.item, miss.repeat) == (item, detail.repeat)]
        finders = [miss.found_by for miss in of_the_play if miss.found_by]
        reasons = [reason for criterion in criteria for _, reason in detail.reasons_for_a_miss(criterion) if reason]
        if finders:
            reason = f": {words.clipped(reasons[0], _QUOTE_LENGTH)}" if reasons else "."
            evidence.append(f"  Found by {misses.who(finders)}{reason}")
    return evidence


def how_often(results: Results, candidate: RunSummary, item: str) -> str:
    tally = miss_limit.by_item(results, candidate)[item]
    return f", in {tally.missed:,} of {tally.plays:,} repeats" if tally.plays > 1 else ""


def _regression(results: Results, candidate: RunSummary, regression: Regression) -> list[str]:
    gap = regression.gap
    if gap.low is None:
        interval = ""
    else:
        interval = f" ({gap.low:+.2f} to {gap.high:+.2f}, allowing for the number of criteria)"
    command = ["eqdash", "items", results.benchmark.name, "-m", candidate.exact_name, "--failed"]
    return [
        f"Worse on “{regression.criterion}”: {gap.difference:+.2f} points{interval}. Missed on "
        f"{regression.candidate_missed:,} of {regression.items:,} items, against {regression.baseline_missed:,}.",
        f"  To read them: {shlex.join([*command, '--criterion', regression.criterion])}",
    ]


def _what_a_pass_shows(candidate: RunSummary) -> str:
    clearance = candidate.clearance
    if not clearance.items:
        return misses.NOT_TESTED
    missed = len(clearance.missed_items)
    if clearance.has_repeats and missed:
        return f"A pass speaks of these cases only. On them it missed {miss_rates.in_words(clearance)}."
    bound = stats.rate_at_most(missed, clearance.questions)
    how_many = {0: "no miss", 1: "1 miss"}.get(missed, f"{missed:,} misses")
    seen = f"{how_many} in {words.count(clearance.questions, 'must-pass case')}"
    share = f"{bound:.0%}" if bound >= 0.1 else f"{bound:.1%}"
    on_these = f" On them it missed {miss_rates.in_words(clearance)}." if clearance.has_repeats else ""
    return f"A pass speaks of these cases only.{on_these} With {seen}, it could still miss in up to {share} of others."
