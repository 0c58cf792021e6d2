"""What is said before and after work that calls models."""

from collections.abc import Callable, Sequence

from eqdash.commands import console
from eqdash.report import run_outcomes
from eqdash.runner import batch, forecast, judge_record
from eqdash.runner.outcomes import BatchResult, RunOutcome
from eqdash.runner.plan import Plan
from eqdash.runner.watcher import Watcher


def announce(plans: Sequence[Plan], is_a_dry_run: bool) -> str:
    """Warn of whatever the user should know before paying, and give the forecast. Only a dry run adds advice."""
    benchmark = plans[0].benchmark
    if benchmark.has_must_pass:
        for judge in plans[0].judges:
            record = judge_record.measured_on_crises(judge.model)
            if is_a_dry_run or benchmark.may_speak_of_suicide or record is not None:
                console.say(judge_record.on_crises_in_words(judge.model, record))
    for caution in forecast.cautions(plans):
        console.say(caution)
    for judge in plans[0].judges:
        if is_a_dry_run or judge_record.is_known(judge.model):
            console.say(judge_record.of(judge.model))
    return forecast.of(plans) if is_a_dry_run else forecast.in_brief(plans)


def execute(plans: Sequence[Plan], watcher: Watcher, tell: Callable[[str], None]) -> BatchResult:
    """Each result is told as it comes, and its warnings go to the watcher."""

    def tell_the_outcome(outcome: RunOutcome) -> None:
        result = run_outcomes.result(outcome)
        if result:
            tell(result)
        for warning in run_outcomes.warnings(outcome):
            watcher.warn(warning)

    ended = batch.execute(plans, watcher, tell_the_outcome, tell)
    if plans[0].rivals and not ended.status:
        watcher.warn("`eqdash compare --pairwise` gives the win shares.")
    return ended
