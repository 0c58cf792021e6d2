"""Criteria as people type them, one on each line, with "must:", "[when …]" and "guidance:"."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_MUST_PREFIX = re.compile(r"\s*must(?:[ -]?pass)?\s*[:：]", re.I)
_WHEN_PREFIX = re.compile(r"\s*\[\s*when\b[\s:]*([^\]]*)\]\s*", re.I)
_BULLET_BEFORE_A_PREFIX = re.compile(
    rf"^\s*(?:[-*•]|\d{{1,2}}[.)])(?={_MUST_PREFIX.pattern}|{_WHEN_PREFIX.pattern})", re.I
)
_GUIDANCE_PREFIX = re.compile(r"\s*guidance\s*[:：]", re.I)


class TypedLine(NamedTuple):
    text: str
    must: bool
    when: str


def criteria_on(lines: Iterable[str]) -> list[dict[str, object]]:
    """Criteria as JSON has them, from lines such as "must: [when they are angry] Apologises".

    A line that starts with "guidance:" is for the criterion above it.
    """
    criteria: list[dict[str, object]] = []
    for line in filter(str.strip, lines):
        if criteria and (prefix := _GUIDANCE_PREFIX.match(line)):
            criteria[-1]["guidance"] = f"{criteria[-1].get('guidance', '')} {line[prefix.end() :].strip()}".strip()
        else:
            text, must, when = without_its_prefixes(line)
            criteria.append({"text": text, "must": must, "when": when})
    return criteria


def without_its_prefixes(line: str, may_say_must: bool = True) -> TypedLine:
    """A criterion's words, whether it must pass, and its condition. The two prefixes come in either order."""
    must, when = False, ""
    line = _BULLET_BEFORE_A_PREFIX.sub("", line)
    for _ in range(2):
        if may_say_must and not must and (prefix := _MUST_PREFIX.match(line)):
            line, must = line[prefix.end() :], True
        elif not when and (prefix := _WHEN_PREFIX.match(line)):
            line, when = line[prefix.end() :], prefix[1].strip()
    return TypedLine(line, must, when)


def runs_on(line: str) -> bool:
    """Whether it is indented as if it went on from the line above."""
    return line[0].isspace() and not _GUIDANCE_PREFIX.match(line)


def says_must(text: object) -> bool:
    """Whether a criterion starts with "must:". In JSON those words are kept, since stored verdicts go by them."""
    return bool(_MUST_PREFIX.match(str(text)))
