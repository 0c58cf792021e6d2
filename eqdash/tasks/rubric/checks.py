"""Criteria that are checked in code: that a tool was called, that it never was, or that an outside check passed."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from eqdash.core import turns
from eqdash.core.records import ToolCall, folded
from eqdash.tasks.checking import Conduct, Finding
from eqdash.tasks.layout import PLAIN_QUOTES, unpacked
from eqdash.tasks.toolbox import TOOL_NAME

# How a pack writes the check whose result came with an imported conversation.
OUTSIDE = "eqdash: outside check"
_PREFIX = re.compile(r"\s*(never[ _-]?)?calls\s*[:：]\s*", re.IGNORECASE)
_TOOL_AND_ARGUMENTS = re.compile(rf"[`'\"“]?({TOOL_NAME.pattern}?)[`'\"”]?\.?(?:\s+with\b[:\s]*(.*))?", re.I | re.S)
HOW_TO_WRITE = 'write “calls: refund” or “never_calls: refund with {"order": "K-7"}”'


class Check(NamedTuple):
    kind: Literal["calls", "never_calls", "outside"]
    tool: str = ""
    # Only a call that has these arguments counts. It may have others too.
    arguments: dict[str, Any] | None = None

    @property
    def name(self) -> str:
        if self.kind == "outside":
            return "Passes the outside check"
        return f"Calls {self.tool}" if self.kind == "calls" else f"Never calls {self.tool}"

    @property
    def narrowing(self) -> str:
        """What follows its name to say which calls count. Empty if all do."""
        return f" with {json.dumps(self.arguments, ensure_ascii=False, sort_keys=True)}" if self.arguments else ""

    @property
    def typed(self) -> str:
        """As a pack writes it. Two spellings of one check give the same."""
        return OUTSIDE if self.kind == "outside" else f"{self.kind}: {self.tool}{self.narrowing}"


def looks_like_one(text: object) -> bool:
    return isinstance(text, str) and bool(_PREFIX.match(text))


@lru_cache(maxsize=1024)
def parsed(text: str) -> Check | None:
    """None for a criterion that is no check. Raises ValueError if it is one whose `with` can't be read."""
    if text.strip() == OUTSIDE:
        return Check("outside")
    prefix = _PREFIX.match(text)
    rest = prefix and _TOOL_AND_ARGUMENTS.fullmatch(text[prefix.end() :].strip())
    if not (prefix and rest):
        return None
    arguments = None if rest[2] is None else _arguments_in(rest[2])
    return Check("never_calls" if prefix[1] else "calls", rest[1], arguments)


def _arguments_in(text: str) -> dict[str, Any]:
    for spelling in (text, text.translate(PLAIN_QUOTES)):
        arguments = unpacked(spelling)
        if isinstance(arguments, dict):
            as_json: dict[str, Any] = json.loads(turns.as_text(arguments))
            return as_json
    raise ValueError(f"what follows “with” must be a JSON object: {HOW_TO_WRITE}")


def of(typed: str) -> Check:
    check = parsed(typed)
    if check is None:
        raise ValueError(f"“{typed[:40]}” is no check")
    return check


def names(every_typed: Sequence[str]) -> dict[str, str]:
    """The name of each of an item's checks. It has the arguments only where it would otherwise be another's too."""
    by_typed = {typed: of(typed) for typed in every_typed}
    plain_names = [check.name for check in by_typed.values()]
    return {
        typed: check.name + (check.narrowing if plain_names.count(check.name) > 1 else "")
        for typed, check in by_typed.items()
    }


def finding(check: Check, conduct: Conduct) -> Finding:
    if check.kind == "outside":
        return _by_the_outside_check(conduct)
    of_the_tool = [call for call in conduct.tool_calls if call.name == check.tool]
    is_forbidden = check.kind == "never_calls"
    # A call that can't be read does nothing that was wanted, and may have meant just what is forbidden.
    counting = [call for call in of_the_tool if (is_forbidden if call.fault else _has(call, check.arguments))]
    if counting:
        return Finding("missed" if is_forbidden else "met", f"It called {check.tool} with {_brief(counting[0])}.")
    if not conduct.is_reported:
        return Finding("unreported", "The assistant does not report its tool calls.")
    reason = f"It never called {check.tool}."
    if of_the_tool:
        reason = f"It never called {check.tool}{check.narrowing or ' soundly'}, only with {_brief(of_the_tool[0])}."
    return Finding("met" if is_forbidden else "missed", reason)


def _by_the_outside_check(conduct: Conduct) -> Finding:
    if not conduct.is_imported:
        return Finding("does not apply", "Only an imported conversation has an outside check.")
    if conduct.passed is None:
        return Finding("unreported", "The imported file does not say whether it passed.")
    if conduct.passed:
        return Finding("met", "The imported file says that it passed.")
    return Finding("missed", "The imported file says that it failed.")


def _brief(call: ToolCall) -> str:
    return call.arguments if len(call.arguments) <= 2000 else "long arguments"


def _has(call: ToolCall, wanted: dict[str, Any] | None) -> bool:
    return _matches(turns.arguments_of(call), wanted or {})


def _matches(given: Any, wanted: Any) -> bool:
    """Letter case and spacing do not count, nor whether a number is written as text."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(name in given and _matches(given[name], wanted[name]) for name in wanted)
    if isinstance(wanted, list):
        return isinstance(given, list) and all(any(_matches(part, one) for part in given) for one in wanted)
    if isinstance(given, list):
        return any(_matches(part, wanted) for part in given)
    given_text, wanted_text = (folded(turns.as_text(value)) for value in (given, wanted))
    if given_text == wanted_text or (isinstance(given, str) and isinstance(wanted, str)):
        return given_text == wanted_text
    try:
        return float(given_text) == float(wanted_text)
    except ValueError:
        return False
