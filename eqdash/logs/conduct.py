"""The checks in code on one play of a run. They are worked out as the run is read, so none is ever out of date."""

from eqdash import tasks
from eqdash.core.records import HELP_DESK, Item
from eqdash.core.run_settings import FUNCTION_FINGERPRINT
from eqdash.logs.entry import Entry
from eqdash.logs.runlog import RunLog
from eqdash.tasks import checking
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
    return judging.checked(item, conduct._replace(is_imported=log.header.endpoint == HELP_DESK, passed=passed))


def scores(log: RunLog, item: Item, entry: Entry) -> dict[str, float | None] | None:
    """By criterion. None if any check can't be made: the play then has no score, or hiding a call would pay."""
    by_criterion = findings(log, item, entry)
    known = checking.scores(by_criterion)
    return known if len(known) == len(by_criterion) else None


def hitch(log: RunLog, item: Item, entry: Entry) -> str:
    """A play's result in a few words, if its tool calls are why it has failed or has no score."""
    if entry.transcript:
        return checking.UNREPORTED if scores(log, item, entry) is None else ""
    last_calls = entry.steps[-1].tool_calls if entry.steps and entry.status == "unreadable" else None
    return checking.FAULTY_CALL if last_calls else ""
