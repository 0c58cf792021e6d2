"""Checks in code as packs write them: "calls: refund" on a line, or {"calls": "refund"} in JSON."""

from collections.abc import Mapping
from typing import Any

from eqdash.core import turns
from eqdash.tasks.layout import Column, Entry, first_of, quoted, unpacked
from eqdash.tasks.rubric import checks
from eqdash.tasks.rubric.item import Criterion
from eqdash.tasks.toolbox import TOOL_NAME

_NEVER_CALLS = ("never_calls", "never calls", "never-calls", "nevercalls", "never_call")
KEYS = ("calls", *_NEVER_CALLS, "with")


def in_an_object(entry: Entry, where: Column, listed: Mapping[Any, object]) -> str:
    """The check of a criterion in JSON, as it is typed on a line. Empty if the criterion has none."""
    tools = {"calls": first_of(listed, "calls"), "never_calls": first_of(listed, *_NEVER_CALLS)}
    given = [(kind, tool) for kind, tool in tools.items() if tool is not None]
    arguments = first_of(listed, "with")
    if not given:
        if arguments is not None:
            entry.wrong(where, "“with” needs “calls” or “never_calls” beside it")
        return ""
    kind, tool = given[0]
    if len(given) > 1 or not (isinstance(tool, str) and TOOL_NAME.fullmatch(tool.strip())):
        entry.wrong(where, "a check names one tool, under “calls” or under “never_calls”")
    return f"{kind}: {tool}" if arguments is None else f"{kind}: {tool} with {turns.as_text(arguments)}"


def read(entry: Entry, where: Column, criterion: Criterion) -> Criterion:
    """The criterion with its check, if it is one. A kept pack has its checks in a field, under their names."""
    kept = unpacked(entry.value("checks"))
    typed = kept.get(criterion.text, criterion.text) if isinstance(kept, dict) else criterion.text
    try:
        check = checks.parsed(str(typed))
    except ValueError as error:
        entry.wrong(where, str(error))
        return criterion
    if check is None:
        if checks.looks_like_one(typed):
            entry.cautions.append(f"{quoted(typed)} is left to the judge: for a check in code, {checks.HOW_TO_WRITE}")
        return criterion
    if criterion.when:
        entry.wrong(
            where,
            "a check in code can't have a condition, as no judge reads it: give it only to the cases that need it",
        )
    return criterion._replace(check=check.typed, guidance="", must=criterion.must or checks.says_must(str(typed)))
