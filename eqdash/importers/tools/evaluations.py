"""What a general evaluation tool's file comes to: its own cases, and each candidate's attempts at them.

`promptfoo.py` and `inspect_logs.py` read their files into these records, and `placing.py` makes runs of them.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from eqdash.core.run_settings import Settings
from eqdash.importers.base import Bill, Grade
from eqdash.packs.shared_rubric import Criteria

# By a name's last word, so that `api_key` and `accessToken` are secrets, and `key_facts` and `author` are not.
_SECRET_WORDS = ("key", "apikey", "token", "secret", "password", "auth", "authorization", "credential", "credentials")
_LONGEST_TAG, _MOST_TAGS = 100, 20


@dataclass(eq=False)
class Case:
    """One test or sample. `fields` and `criteria` are its item's, as a line of a pack has them."""

    fields: dict[str, object]
    tags: dict[str, str]
    criteria: Criteria = field(default_factory=list)
    # Why it can be no item unless a benchmark has it, in words that follow "as".
    obstacle: str = ""


class Trial(NamedTuple):
    """One candidate's go at one case. It has no `reply` if the call failed, or the tool kept none."""

    case: Case
    # The whole prompt, and then any other spelling of what was asked.
    spellings: list[str]
    reply: str | None
    failed: bool = False
    finish: str = "stop"
    # The tool's own, from 0 to 1. None if the tool left it out of its mean.
    score: float | None = None
    grades: Mapping[str, Grade] = {}
    # How the tool scores it in a way that eqdash does not, in words that follow "on 3 items".
    scored_otherwise: str = ""
    bill: Bill = Bill()
    # Inspect's epoch, or which of promptfoo's repeats it is.
    repeat: int = 1


@dataclass
class Column:
    """All that one candidate did under one prompt. It becomes a run."""

    model: str
    name: str
    settings: Settings
    trials: list[Trial]
    notes: list[str] = field(default_factory=list)
    # How often each case was to be tried.
    repeats: int = 1


@dataclass
class Evaluation:
    tool: str
    # The tool's word for a case.
    unit: str
    # The name for a pack that is made from the file.
    name: str
    created: datetime | None
    columns: list[Column]
    grader: str = ""


def tags_in(metadata: object) -> dict[str, str]:
    """A case's short, plain metadata. Whatever is named like a key is left out."""
    pairs = metadata.items() if isinstance(metadata, dict) else ()
    plain = {name: str(value) for name, value in pairs if isinstance(value, str | int | float)}
    usable = [(name, text) for name, text in plain.items() if len(text) <= _LONGEST_TAG and not is_secret(name)]
    return dict(usable[:_MOST_TAGS])


def is_secret(name: str) -> bool:
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)
    return bool(words) and words[-1].lower() in _SECRET_WORDS


def text_of(content: object) -> str:
    """A message's words, whether it is plain text or a list of parts."""
    if isinstance(content, list):
        return "\n".join(str(part["text"]) for part in content if isinstance(part, dict) and "text" in part)
    return str(content or "")
