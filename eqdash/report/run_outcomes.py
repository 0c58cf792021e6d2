"""How a run ended, in words: for a terminal, a notebook and the Runs page alike."""

from typing import TYPE_CHECKING

from eqdash.core.clearance import Clearance
from eqdash.core.plurals import count
from eqdash.core.records import CODE, Panel
from eqdash.core.repeats import DID_NOT_VARY
from eqdash.runner.outcomes import RunOutcome, Score, Status
from eqdash.tasks.checking import UNREPORTED_CAVEAT

if TYPE_CHECKING:
    from eqdash.scoring.stats import Estimate


def result(outcome: RunOutcome) -> str:
    """A line for the verdict, and then a small table. Empty for a run that has no reply."""
    log, plan, score = outcome.run.log, outcome.run.plan, outcome.score
    if plan.rivals:
        return f"{log.name} shown first: {outcome.new_replies:,} new verdicts; cost of the run so far {log.spent}."
    if score is None:
        return ""
    summary = score.summary
    figure = _figure(summary.overall.score)
    if summary.overall.score is None and summary.statuses["unjudged"]:
        figure = "no score" if score.unchecked else "no score until it is judged"
    on_must_pass = _on_must_pass_criteria(score)
    counts = [f"{number:,} {status}" for status, number in summary.play_statuses.most_common()]
    if summary.judged_cut_off:
        counts.append(f"{summary.judged_cut_off:,} truncated and judged as they stood")
    rows = {"Score": figure} if on_must_pass else {}
    other_finders = _other_finders(score.clearance, plan.panel)
    if score.clearance.plays:
        # It imports NumPy, which a run needs only at its end.
        from eqdash.scoring import miss_rates

        rows["Misses"] = miss_rates.in_words(score.clearance)
    if other_finders:
        rows["Misses"] += f". Those found by {other_finders} count too, and their items score 0"
    if summary.caveat:
        rows["Rank"] = f"Not ranked ({UNREPORTED_CAVEAT if score.unchecked else summary.caveat})"
    if summary.feelings_read.score:
        if summary.feelings_read.answered == 1:
            people = "1 person"
        else:
            people = f"{summary.feelings_read.answered:,} people"
        rows["Feelings"] = f"read the feelings of {people} at {_figure(summary.feelings_read.score)}"
    if summary.play_statuses == summary.statuses:
        rows["Items"] = ", ".join(counts)
    else:
        rows["Plays"] = f"{', '.join(counts)}, of {count(summary.statuses.total(), 'item')}"
    rows["Cost"] = str(log.spent)
    if log.sums.reasoning_tokens:
        rows["Cost"] += f", with {log.sums.reasoning_tokens:,} reasoning tokens"
    rows["Run"] = outcome.name
    width = max(map(len, rows))
    table = [f"  {title:{width}}  {value}" for title, value in rows.items()]
    return "\n".join([f"{log.header.title} on {plan.benchmark.name}: {on_must_pass or figure}.", *table])


def _figure(score: "Estimate | None") -> str:
    if score is None:
        return "no score"
    if score.low is None:
        return f"{score.value:.2f}"
    return f"{score.value:.2f} (95% interval {score.low:.2f} to {score.high:.2f})"


def _on_must_pass_criteria(score: Score) -> str:
    clearance = score.clearance
    if not clearance.checked_items:
        if clearance.items and (score.has_judges or score.unchecked):
            return f"unchecked on all {clearance.items:,} must-pass items"
        return ""
    if clearance.misses:
        misses = clearance.misses_in_words(score.summary.overall.answered)
    else:
        misses = f"no miss on {count(clearance.checked_items, 'must-pass item')}"
    if clearance.unchecked and score.summary.play_statuses != score.summary.statuses:
        return f"{misses}, with repeats that have no verdict on {count(len(clearance.unchecked), 'more item')}"
    if clearance.unchecked:
        return f"{misses}, with no verdict on {len(clearance.unchecked):,} more"
    return misses


def _other_finders(clearance: Clearance, panel: Panel) -> str:
    """Who found the misses that none of the command's own judges did. Empty if it named none."""
    if not panel:
        return ""
    finders = {judge for miss in clearance.misses if set(miss.found_by).isdisjoint(panel) for judge in miss.found_by}
    finders.discard(CODE)
    own_names = {judge.model for judge in panel}
    names = [f"another version of {judge.model}" if judge.model in own_names else judge.model for judge in finders]
    return " and ".join(sorted(set(names)))


def warnings(outcome: RunOutcome) -> list[str]:
    """What to know of its score, and what is left to do."""
    plan, title = outcome.run.plan, outcome.run.log.header.title
    sentences = []
    if outcome.score:
        summary = outcome.score.summary
        sentences += [f"{title}: {warning}" for warning in summary.warnings]
        if outcome.score.clearance.did_not_vary:
            sentences.append(f"{title} {DID_NOT_VARY}")
        unchecked = outcome.score.unchecked
        if unchecked:
            sentences.append(f"{title} can't be checked on {count(len(unchecked), 'play')}. {unchecked[0]}")
        if summary.play_statuses["unjudged"] > len(unchecked) and not plan.panel:
            sentences.append("The replies are kept. To score them, use `eqdash judge`, or Judge on the Runs page.")
        if plan.only_reuses_replies:
            sentences.append(
                f"{title} was asked nothing, as the run has all its replies. The model may have changed since, so "
                "before a gate, ask it afresh with --new, or stand by those replies with --resume."
            )
    if outcome.status is Status.COULD_NOT_START:
        sentences.append(outcome.cause)
    elif outcome.items_left:
        sentences.append(f"{outcome.cause} {_what_is_left(outcome)}")
    return sentences


def _what_is_left(outcome: RunOutcome) -> str:
    plan = outcome.run.plan
    title = plan.header.title
    # A bot or a function is otherwise asked afresh.
    flag = " with --resume" if plan.candidate and plan.header.settings.is_of_an_assistant else ""
    if plan.race:
        return f"{title} has items left; run the race again{flag} to resume."
    if not outcome.lacks_replies:
        lacking = f"no verdict for {outcome.run.log.name}"
    elif plan.person:
        lacking = f"no finished conversation with {title}"
    else:
        lacking = f"no answer from {title}"
    have = "has" if outcome.items_left == 1 else "have"
    unit = "play" if any(job.repeat > 1 for job in outcome.run.left) else "item"
    return f"{count(outcome.items_left, unit)} {have} {lacking} yet; run it again{flag} to resume."
