"""A pack's policy: what the assistant was meant to do, which the judge is shown with every item."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item, well_formed
from eqdash.tasks.rubric.item import RubricItem

# In place of a file's name, it takes a pack's policy away.
NONE = "none"


def read(name: str) -> str:
    path = Path(name).expanduser()
    if name.lower() == NONE and not path.is_file():
        return ""
    if path.suffix.lower() in (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages"):
        raise UserError(f"{name} is no plain text: save the policy as .txt or .md.")
    policy = checked(name, tables.read_text(path))
    if not policy:
        raise UserError(f"{name} is empty. To take a pack's policy away, give --policy {NONE}.")
    return policy


def checked(name: str, text: str) -> str:
    """The policy as a pack keeps it, so that the same words saved in another way ask no judge again."""
    limits.check_count(name, len(text), limits.POLICY_CHARACTERS, "characters")
    lines = [line.rstrip() for line in well_formed(text).splitlines()]
    return unicodedata.normalize("NFC", "\n".join(lines)).strip()


def of(items: Sequence[Item]) -> str:
    return next((item.judge_policy for item in items if isinstance(item, RubricItem) and item.judge_policy), "")


def given_to(items: Sequence[Item], policy: str) -> list[Item]:
    """The items with this policy, or with none if it is empty."""
    return [
        item.changed(judge_policy=policy) if isinstance(item, RubricItem) and item.judge_policy != policy else item
        for item in items
    ]


def on_every_item(items: Sequence[Item]) -> list[Item]:
    """Items that have joined a pack take its policy."""
    return given_to(items, of(items))


def on_the_first_item(items: Sequence[Item]) -> list[Item]:
    """How a file holds it, so that a long policy is not written again for each item."""
    return [*given_to(items[:1], of(items)), *given_to(items[1:], "")]
