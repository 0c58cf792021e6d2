"""A pack's policy: what the assistant was meant to do, which the judge is shown with every item."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from eqdash.core import limits, tables
from eqdash.core.errors import UserError
from eqdash.core.records import Item, well_formed
from eqdash.packs import pack_wide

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
    return pack_wide.of(items).judge_policy


def given_to(items: Sequence[Item], policy: str) -> list[Item]:
    """The items with this policy, or with none if it is empty."""
    return pack_wide.given_to(items, pack_wide.of(items)._replace(judge_policy=policy))
