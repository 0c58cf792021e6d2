"""The checks in code on one play of a run. They are worked out as the run is read, so none is ever out of date."""

from collections.abc import Sequence

from eqdash import tasks
from eqdash.core.records import HELP_DESK, Item, digest
from eqdash.core.run_settings import FUNCTION_FINGERPRINT, TOOLS_FINGERPRINT
from eqdash.logs.entry import Entry
from eqdash.logs.runlog import RunLog
from eqdash.packs import offered_tools
from eqdash.tasks import checking, toolbox
from eqdash.tasks.checking import Conduct, Finding


def findings(log: RunLog, item: Item, entry: Entry) -> dict[str, Finding]:
    """By criterion. There are none until the conversation is whole."""
    judging = tasks.task_for(item).judging
    if not (judging and entry.transcript and judging.checks(item)):
        return {}
    conduct = Conduct.of_turns(step.tool_calls for step in entry.steps if step.is_the_candidates)
    if log.has_reported_calls and FUNCTION_FINGERPRINT in log.header.settings.fingerprints:
        # A function that returns its messages when it has called a tool may return plain text when it has not.
        conduct = conduct._replace(is_reported=True)
    imported = entry.steps[0].imported
    passed = imported.passed if imported else None
    if log.header.endpoint == HELP_DESK:
        return judging.checked(item, conduct._replace(is_imported=True, passed=passed))
    return judging.checked(item, conduct._replace(calls_of_earlier_tries=entry.calls_of_earlier_tries))


def scores(log: RunLog, item: Item, entry: Entry) -> dict[str, float | None] | None:
    """By criterion. None if any check can't be made: the play then has no score, or hiding a call would pay."""
    by_criterion = findings(log, item, entry)
    known = checking.scores(by_criterion)
    return known if len(known) == len(by_criterion) else None


def why_unchecked(log: RunLog, item: Item, entry: Entry) -> str:
    """Empty if all of its checks can be made."""
    return next((reason for outcome, reason in findings(log, item, entry).values() if outcome == "unreported"), "")


def had_other_results(log: RunLog, items: Sequence[Item]) -> bool:
    """Whether a tool that it called now has another mocked result. Its conversations were then other cases."""
    todays = offered_tools.of(items)
    if log.header.settings.fingerprints.get(TOOLS_FINGERPRINT) in (None, digest(todays)):
        return False
    then, now = toolbox.of(offered_tools.of(log.packs.asked() or ())), toolbox.of(todays)
    steps = (step for first in log.entries.values() for entry in first.every_repeat for step in entry.steps)
    called = {call.name for step in steps for call in step.tool_calls or ()}
    return any(then.results.get(name) != now.results.get(name) for name in called if name in now.names)


def hitch(log: RunLog, item: Item, entry: Entry) -> str:
    """A play's result in a few words, if its tool calls are why it has failed or has no score."""
    if entry.transcript:
        return checking.UNREPORTED if scores(log, item, entry) is None else ""
    last_calls = entry.steps[-1].tool_calls if entry.steps and entry.status == "unreadable" else None
    return checking.FAULTY_CALL if last_calls else ""
