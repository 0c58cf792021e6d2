"""What a check in code is given, and what it gives back. `rubric/checks.py` has the checks themselves."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eqdash.core.clearance import CheckOutcome
from eqdash.core.records import ToolCall

# An item's result in a few words, where its tool calls are why it has failed or has no score.
FAULTY_CALL, UNREPORTED = "Faulty tool call", "Can't be checked"
UNREPORTED_CAVEAT = "unchecked, as a check in code can't be made"
_SCORES: dict[CheckOutcome, float | None] = {"met": 10.0, "missed": 0.0, "does not apply": None}


class Conduct(NamedTuple):
    """What is known of what an assistant did in one conversation."""

    tool_calls: Sequence[ToolCall]
    # Whether those are known to be all of its calls.
    is_reported: bool
    is_imported: bool = False
    # What a check outside eqdash made of an imported conversation.
    passed: bool | None = None
    # Those of tries that broke off and were played again. They were made all the same, so a forbidden one counts.
    calls_of_earlier_tries: Sequence[ToolCall] = ()

    @classmethod
    def of_turns(cls, calls_by_turn: Iterable[Sequence[ToolCall] | None]) -> "Conduct":
        """None is a turn whose calls were not reported."""
        every_turn = list(calls_by_turn)
        return cls([call for calls in every_turn for call in calls or ()], None not in every_turn)


class Finding(NamedTuple):
    outcome: CheckOutcome
    reason: str


def scores(findings: Mapping[str, Finding]) -> dict[str, float | None]:
    """By criterion, out of 10, as a judge's are. One that is unreported has none, and is left out."""
    return {name: _SCORES[outcome] for name, (outcome, _) in findings.items() if outcome != "unreported"}
