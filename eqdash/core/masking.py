"""Real customers' text: which items hold it, and masking it on its way to a model."""

import re
from collections.abc import Sequence

from eqdash.core.plurals import count
from eqdash.core.records import Item, Message

# The tag of an item that holds real text, and its two values.
TAG, MASKED, AS_WRITTEN = "real text", "masked when sent", "sent as written"
WHAT_IT_MISSES = (
    "Masking hides email addresses, phone numbers and card numbers. It misses names, street addresses, dates of "
    "birth, passwords, health details, plain numbers of under nine digits, and anything spelt out in words."
)
_EMAIL = r"(?P<email>[\w.+%'-]{1,64}(?:@|%40|&#64;)[\w-]{1,63}(?:\.[\w-]{1,63}){1,8})"
_DATE = r"(?P<date>(?:\d{4}[./-][01]?\d[./-][0-3]?\d|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d)(?![./-]?\d))"
_NUMBER = r"(?P<number>(?:\(?\+|\()?\d(?:(?:[ \xa0()./\u2010-\u2015-]|&nbsp;){0,3}\d){6,})"
_PRIVATE = re.compile("|".join([_EMAIL, _DATE, _NUMBER]))
_SHORTEST_PLAIN_PHONE, _SHORTEST_CARD, _LONGEST_PHONE = 9, 13, 15


def masked(text: str) -> str:
    return _PRIVATE.sub(_stand_in, text)


def _stand_in(match: re.Match[str]) -> str:
    found = match[0]
    if match["email"]:
        return "[email address]"
    if match["date"] or (found.isdecimal() and len(found) < _SHORTEST_PLAIN_PHONE):
        return found
    digits = sum(map(str.isdecimal, found))
    is_international = found.lstrip("(").startswith(("+", "00")) and digits <= _LONGEST_PHONE
    return "[phone number]" if digits < _SHORTEST_CARD or is_international else "[card number]"


def is_real(item: Item) -> bool:
    return TAG in item.tags


def is_masked(item: Item) -> bool:
    """A value that was mistyped masks too."""
    return item.tags.get(TAG, AS_WRITTEN).casefold() != AS_WRITTEN


def for_sending(item: Item | None, messages: list[Message]) -> list[Message]:
    if item is None or not is_masked(item):
        return messages
    return [Message(role=each["role"], content=masked(each["content"])) for each in messages]


def turned_on(items: Sequence[Item]) -> list[Item]:
    """With masking on for the real ones, or for all if none is marked as real."""
    has_real = any(map(is_real, items))
    return [item.changed(tags=item.tags | {TAG: MASKED}) if is_real(item) or not has_real else item for item in items]


def caution(items: Sequence[Item], destinations: Sequence[str]) -> str:
    """Where real text is about to go. Empty if there is none."""
    if not (real := list(filter(is_real, items))) or not destinations:
        return ""
    plain = sum(not is_masked(item) for item in real)
    how = "masked" if not plain else "as written" if plain == len(real) else f"{plain:,} of them as written"
    return (
        f"Real text from {count(len(real), 'conversation')} will be sent to "
        f"{' and to '.join(dict.fromkeys(destinations))}, {how}. {WHAT_IT_MISSES}"
    )
