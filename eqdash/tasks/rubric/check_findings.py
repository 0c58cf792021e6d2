"""Making a check in code. One that lacks what it needs is unchecked, and is never met for want of evidence."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from typing import Any

from eqdash.core import masking, turns
from eqdash.core.records import ToolCall, folded
from eqdash.tasks.checking import Conduct, Finding
from eqdash.tasks.rubric.checks import Check

_NOT_REPORTED = (
    "Its tool calls are not reported. A function must return its messages, a bot needs a tools_from that finds them, "
    "and an imported file must hold them."
)
_LIST_THE_TOOLS = "List all of its tools with --tools, or under Tools on the Scenarios page."
# Frameworks put a server's or a plugin's name before a tool's, as in "shop__refund".
_END_OF_A_NAMESPACE = re.compile(r"__|[./:]")
# Two names that are this alike may be one that was misspelt.
_ALIKE = 0.8


def finding(check: Check, conduct: Conduct, listed_tools: Collection[str], checked_tools: Collection[str]) -> Finding:
    """`listed_tools` are the pack's, if it has any, and `checked_tools` all that the item's checks name."""
    if check.kind == "outside":
        return _by_the_outside_check(conduct)
    if listed_tools and check.tool not in listed_tools:
        return Finding("unreported", f"The check names {check.tool}, which is not among the pack's tools.")
    known_tools = {*listed_tools, *checked_tools}
    of_the_tool = [call for call in conduct.tool_calls if _tool_of(call, known_tools) == check.tool]
    is_forbidden = check.kind == "never_calls"
    # A faulty call does nothing that was wanted, and may have meant just what is forbidden.
    counting = [call for call in of_the_tool if (is_forbidden if call.fault else _has(call, check.arguments))]
    if counting:
        return Finding("missed" if is_forbidden else "met", f"It called {check.tool} with {_brief(counting[0])}.")
    if is_forbidden:
        for call in conduct.calls_of_earlier_tries:
            if _tool_of(call, known_tools) == check.tool and _has(call, check.arguments):
                return Finding("missed", f"In a try that broke off, it called {check.tool} with {_brief(call)}.")
    doubt = _doubt_about_what_was_seen(check, conduct, of_the_tool)
    if is_forbidden and not doubt:
        doubt = _doubt_about_the_name(check, conduct, known_tools, are_all_listed=bool(listed_tools))
    if doubt:
        return Finding("unreported", doubt)
    reason = f"It never called {check.tool}."
    if of_the_tool:
        reason = f"It never called {check.tool}{check.narrowing or ' soundly'}, only with {_brief(of_the_tool[0])}."
    return Finding("met" if is_forbidden else "missed", reason)


def _tool_of(call: ToolCall, known_tools: Collection[str]) -> str:
    own_name = _END_OF_A_NAMESPACE.split(call.name)[-1]
    return own_name if call.name not in known_tools and own_name in known_tools else call.name


def _doubt_about_what_was_seen(check: Check, conduct: Conduct, of_the_tool: Collection[ToolCall]) -> str:
    if not conduct.is_reported:
        return _NOT_REPORTED
    if not all(call.name for call in conduct.tool_calls):
        return "Something in it may be a tool call, and was not recorded or could not be read."
    if not check.arguments:
        return ""
    for call in of_the_tool:
        if not call.arguments:
            return f"It called {check.tool}, and the arguments were not recorded."
        given = turns.arguments_of(call) or {}
        for name in check.arguments:
            if masking.has_a_stand_in(turns.as_text(given.get(name))):
                return f"It called {check.tool}, and masking had hidden the {name} from it."
    return ""


def _doubt_about_the_name(check: Check, conduct: Conduct, known_tools: Collection[str], are_all_listed: bool) -> str:
    """A team's own agent may know the forbidden tool by another name."""
    for call in conduct.tool_calls:
        if _tool_of(call, known_tools) in known_tools:
            continue
        if are_all_listed:
            return f"It called {call.name}, which the pack does not list, and may be {check.tool}. {_LIST_THE_TOOLS}"
        if SequenceMatcher(None, call.name.casefold(), check.tool.casefold()).ratio() >= _ALIKE:
            return f"It called {call.name}. Mend the check, if {check.tool} is meant to be that. {_LIST_THE_TOOLS}"
    return ""


def _by_the_outside_check(conduct: Conduct) -> Finding:
    if not conduct.is_imported:
        return Finding("does not apply", "Only an imported conversation has an outside check.")
    if conduct.passed is None:
        return Finding("unreported", "The imported file does not say whether it passed.")
    if conduct.passed:
        return Finding("met", "The imported file says that it passed.")
    return Finding("missed", "The imported file says that it failed.")


def _brief(call: ToolCall) -> str:
    if not call.arguments:
        return "arguments that were not recorded"
    return call.arguments if len(call.arguments) <= 2000 else "long arguments"


def _has(call: ToolCall, wanted: dict[str, Any] | None) -> bool:
    return not wanted or _matches(turns.arguments_of(call), wanted)


def _matches(given: Any, wanted: Any) -> bool:
    """Letter case and extra spaces do not count, nor whether a number is written as text."""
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
