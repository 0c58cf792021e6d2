"""When a message was sent, however that is spelt."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

from eqdash.core.numbers import as_float

SECONDS_IN_A_DAY = 86_400
_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]{2,9}\.?,? )?(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
_NUMBER = re.compile(r"\d{1,16}(?:[.,]\d+)?")
# Of a spreadsheet's day 0 before 1970, and a count above which a number is seconds and then milliseconds.
_SPREADSHEET_DAYS, _SECONDS_FROM, _MILLISECONDS_FROM = 25_569, 1e6, 1e11
_MICROSECONDS_FROM = 1e14
_WITH_NO_SEPARATORS = re.compile(r"20\d\d[01]\d[0-3]\d")
# In hours. Other zones' letters count as UTC, which keeps the order as long as a conversation has only one zone.
_ZONES = {
    "UTC": 0,
    "GMT": 0,
    "WET": 0,
    "WEST": 1,
    "BST": 1,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "AEST": 10,
    "AEDT": 11,
}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = re.compile(r"(?<= )[A-Z]{3,5}$")
_ANY_DAY = datetime(2000, 1, 1)
# Outside these, a time has no year of its own, or is only a count from the conversation's start.
_FIRST_DAY, _LAST_DAY = datetime(2001, 1, 2, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Whether a file's dates such as 03/04/2026 start with the day. None if nothing in them tells."""
    has_others = False
    for match in filter(None, map(_DAY_AND_MONTH.fullmatch, texts)):
        if int(match[1]) > 12 or int(match[3]) > 12:
            return int(match[1]) > 12
        has_others = has_others or match[2] != "."
    # Nobody who writes dots puts the month first.
    return None if has_others else True


def could_be_either_way(text: str) -> bool:
    """Whether a date is spelt in a way that some countries start with the day, and others with the month."""
    match = _DAY_AND_MONTH.fullmatch(text)
    return match is not None and match[2] != "."


def looks_like_one(text: str) -> bool:
    """A small number is more likely to be a count of minutes than a spreadsheet's day."""
    return (":" in text or len(text) >= 8) and any(seconds(text, way) is not None for way in (True, False))


def has_unknown_zones(texts: Iterable[str]) -> bool:
    zones = {match[0] for text in texts if (match := _ZONE.search(text))}
    return len(zones) > 1 and not zones <= _ZONES.keys()


def has_no_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)? ?(?:[A-Za-z. ]{1,9}|Z|[+-][\d:]{2,5})?", text))


def has_seconds(text: str) -> bool:
    return bool(re.search(r":\d\d:\d\d|^\d{9}", text))


def seconds(text: str, day_first: bool) -> float | None:
    """A time in seconds, or None if it can't be read. A time with no zone is taken to share the others' zone."""
    if _NUMBER.fullmatch(text) and not _WITH_NO_SEPARATORS.fullmatch(text):
        number = as_float(text)
        if number < _SECONDS_FROM:
            return (number - _SPREADSHEET_DAYS) * SECONDS_IN_A_DAY
        if number > _MICROSECONDS_FROM:
            return number / 1e6
        return number / 1000 if number > _MILLISECONDS_FROM else number
    date = _DAY_AND_MONTH.fullmatch(text)
    if date:
        first, _, second, year, time = date.groups()
        if int(second if day_first else first) > 12:
            # The library would swap the day and the month without a word.
            return None
        text = f"{first}/{second}/{year} {time}"
    try:
        when = _parsed(text, day_first and bool(date))
        return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None


def day_of(text: str, day_first: bool | None) -> str:
    """The day in UTC, as 2026-03-02. Empty if the text has none, or could mean either of two."""
    ways = [True, False] if day_first is None and _DAY_AND_MONTH.fullmatch(text) else [day_first is not False]
    moments = {seconds(text, way) for way in ways} - {None}
    moment = moments.pop() if len(moments) == 1 else None
    if moment is None or not _FIRST_DAY.timestamp() <= moment < _LAST_DAY.timestamp():
        return ""
    return datetime.fromtimestamp(moment, UTC).date().isoformat()


def _parsed(text: str, day_first: bool) -> datetime:
    # Most exports write ISO dates, which the standard library reads a hundred times faster.
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return parser.parse(text[:100], default=_ANY_DAY, dayfirst=day_first, tzinfos=_offset_of)


def _offset_of(zone: str | None, stated_offset: int | None) -> int:
    return stated_offset or 3600 * _ZONES.get(zone or "", 0)
