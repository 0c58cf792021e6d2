"""Criteria that are checked in code: that a tool was called, that it never was, or that an outside check passed.

This is how they are written and named. `check_findings.py` makes them.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from eqdash.core import turns
from eqdash.tasks.layout import PLAIN_QUOTES, unpacked
from eqdash.tasks.toolbox import TOOL_NAME

# How a pack writes the check whose result came with an imported conversation.
OUTSIDE = "eqdash: outside check"
_CALLS = r"\s*(?P<must>must[ _-]?)?(?P<never>(?:never|not|does[ _-]?not|doesn['’]?t)[ _-]?)?calls?"
_PREFIX = re.compile(rf"{_CALLS}\s*[:：]\s*", re.IGNORECASE)
# "Calls back" is a criterion for a judge, so with no colon there is only a caution.
_WITH_NO_COLON = re.compile(rf"{_CALLS}[\s=]+[\w.-]+(?:\s*\(.*|\s+with\s*\{{.*)?\s*", re.IGNORECASE | re.DOTALL)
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
    return isinstance(text, str) and bool(_PREFIX.match(text) or _WITH_NO_COLON.fullmatch(text))


def says_must(text: str) -> bool:
    """As "must call: hand_over" does."""
    prefix = _PREFIX.match(text)
    return bool(prefix and prefix["must"])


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
    return Check("never_calls" if prefix["never"] else "calls", rest[1], arguments)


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
