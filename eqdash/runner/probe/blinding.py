"""Hiding which model is which, for a blind round."""

import re
from collections.abc import Iterable

from eqdash.core import lookups
from eqdash.tasks import verdicts


def _spellings(label: str) -> list[str]:
    """A label is "ENDPOINT:MODEL", "MODEL" or "MODEL at ADDRESS", and a model's own name may have a colon."""
    name = label.partition(" at ")[0]
    return list(filter(None, [name, name.partition(":")[2]]))


def _telling_words(name: str) -> list[str]:
    """Its whole name, unless that is only a version or a size; and its family and maker, where those are known."""
    bare = name.rpartition("/")[2]
    words = [] if re.fullmatch(r"v?[\d.]+\w?|latest|\w{1,3}", bare, re.IGNORECASE) else [bare]
    if vendor := lookups.model(name).vendor:
        words += [vendor, *re.findall(r"^[A-Za-z]{3,}", bare)]
    return words


def unnamed(text: str, labels: Iterable[str]) -> str:
    """The text without the name of any model in the round. Brand names go too, as an audience would know them."""
    names = [name for label in labels for name in _spellings(label)]
    for name in names:
        text = verdicts.anonymous(text, name)
    words = sorted({word for name in names for word in _telling_words(name)}, key=len, reverse=True)
    if not words:
        return text
    return re.sub(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?![^\W\d])", "[name]", text, flags=re.IGNORECASE)
