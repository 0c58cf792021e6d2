"""When a message was sent, however that is spelt. Only the order of the times is used."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime

_DAY_AND_MONTH = re.compile(r"(?:[^\W\d]{2,9}\.?,? )?(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d),?(.*)")
_NUMBER = re.compile(r"\d{1,16}(?:[.,]\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})[./](\d\d?)[./](\d\d?)(?!\d),?(.*)")
# Of a spreadsheet's day 0 before 1970, and a count above which a number is seconds and then milliseconds.
_SPREADSHEET_DAYS, _SECONDS_FROM, _MILLISECONDS_FROM = 25_569, 1e6, 1e11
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


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Whether a file's dates such as 03/04/2026 start with the day. None if nothing in them tells."""
    has_others = False
    for found in filter(None, map(_DAY_AND_MONTH.fullmatch, texts)):
        if int(found[1]) > 12 or int(found[3]) > 12:
            return int(found[1]) > 12
        has_others = has_others or found[2] != "."
    # Nobody who writes dots puts the month first.
    return None if has_others else True


def looks_like_one(text: str) -> bool:
    """A small number is more likely to be a count of minutes than a spreadsheet's day."""
    return (":" in text or len(text) >= 8) and any(seconds(text, way) is not None for way in (True, False))


def has_unknown_zones(texts: Iterable[str]) -> bool:
    zones = {found[0] for text in texts if (found := _ZONE.search(text))}
    return len(zones) > 1 and not zones <= _ZONES.keys()


def has_no_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d\d?[:.]\d\d(?:[:.]\d\d(?:[.,]\d+)?)? ?(?:[A-Za-z. ]{1,9}|Z|[+-][\d:]{2,5})?", text))


def has_seconds(text: str) -> bool:
    return bool(re.search(r":\d\d:\d\d|^\d{9}", text))


def seconds(text: str, day_first: bool) -> float | None:
    """None if it can't be read. A time with no zone is taken to be in the same one as all the others."""
    if _NUMBER.fullmatch(text):
        number = float(text.replace(",", "."))
        if number < _SECONDS_FROM:
            return (number - _SPREADSHEET_DAYS) * 86_400
        return number / 1000 if number > _MILLISECONDS_FROM else number
    if found := _DAY_AND_MONTH.fullmatch(text):
        day, month = (found[1], found[3]) if day_first else (found[3], found[1])
        if int(month) > 12:
            return None
        text = f"{found[4].rjust(3, '0').rjust(4, '2')}-{month:0>2}-{day:0>2}{found[5]}"
    elif found := _YEAR_FIRST.fullmatch(text):
        text = f"{found[1]}-{found[2]:0>2}-{found[3]:0>2}{found[4]}"
    with suppress(ValueError, OverflowError):
        when = _parsed(text)
        return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()
    return None


def _parsed(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        from dateutil import parser

        return parser.parse(
            text[:100], default=_ANY_DAY, tzinfos=lambda name, offset: offset or 3600 * _ZONES.get(name, 0)
        )
