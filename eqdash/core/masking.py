"""Real customers' text: which items hold it, and masking it wherever it leaves the home."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from typing import TypeVar

from eqdash.core import personal
from eqdash.core.plurals import count
from eqdash.core.records import REAL_TEXT, ChatMessage, Item, json_through

# The value of the tag `REAL_TEXT`. Packs from earlier releases may have another, and are masked all the same.
MASKED = "masked when sent"
WHAT_IT_MISSES = (
    "Masking hides email addresses, phone numbers, card numbers, and the names and addresses that the export has "
    "columns for. It can't find other names and addresses, passwords, health details, or numbers spelt out in words."
)
Mask = Callable[[str], str]
_AnyItem = TypeVar("_AnyItem", bound=Item)

_EMAIL = re.compile(r"[\w.+%'-]{1,64}(?:[@＠]|%40|&#64;)[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
# Any space, of whatever width, but a line break; or a dash.
_GAP = r"(?:[^\S\r\n]|[\u200b-\u200d\u2060\ufeff\xad\u2010-\u2015\u2212-]|&(?:nbsp|thinsp|ensp|emsp);)"
# Amounts and lists have commas too, so these part only groups that are as long as a card's.
_CARD_GAP = rf"(?:{_GAP}|[\r\n,，、;:_|*·•./])"
_FOURS = rf"(?:{_CARD_GAP}{{1,4}}\d{{4}}){{3}}"
_SIX_AND_FIVE = rf"{_CARD_GAP}{{1,4}}\d{{6}}{_CARD_GAP}{{1,4}}\d{{4,5}}"
_CARDS = re.compile(rf"(?<!\d)\d{{4}}(?:{_FOURS}|{_SIX_AND_FIVE})(?:{_GAP}?\d)*")
# What goes with a card: its security code, its expiry date, or its last digits.
_CARD_DETAILS = re.compile(
    r"(?i)\b((?:cv[vc]2?|security code|ending|ends|last (?:4|four)(?: digits)?)(?: in| with| is| are)?[\s:=#]{1,3})"
    r"\d{3,4}\b|\b(exp(?:iry|ires|iration)?(?: date)?(?: is)?[\s:.]{1,3})\d\d ?/ ?(?:20)?\d\d\b(?!/)"
)
_DATE = r"(?P<date>(?:\d{4}[./-][01]?\d[./-][0-3]?\d|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d)(?![./-]?\d))"
_NUMBER = rf"(?:\(?\+|\()?\d(?:(?:{_GAP}|[()./]){{0,3}}\d){{6,}}"
_OTHER_NUMBERS = re.compile(f"{_DATE}|{_NUMBER}")
_SHORTEST_PLAIN_PHONE, _SHORTEST_CARD, _LONGEST_PHONE = 9, 13, 15

# Chinese, Japanese and Korean put no space around a name, even one in Latin letters.
_UNSPACED = "\\u2e80-\\U0003ffff"
_AN_EMAIL_ADDRESS = "[email address]"
_A_PHONE_NUMBER = "[phone number]"
_A_CARD_NUMBER = "[card number]"
_A_CARD_DETAIL = "[card detail]"
_STAND_INS = {"name": "[name]", "address": "[address]", "personal": "[personal detail]"}
_STREET_WORDS = {"road": "rd", "street": "st", "avenue": "ave", "lane": "ln", "drive": "dr", "boulevard": "blvd"}
# Words in a column of names that name nobody.
_NO_NAME = frozenset(
    "anonymous customer unknown visitor guest user web chat caller client contact name none null test yes no true "  # noqa: SIM905
    "mr mrs ms miss mx dr prof jr sr the and de del der den di da la le van von bin al el ltd inc".split()
)
# These are masked only with a capital: "I will" must not reach a judge as "I [name]".
_EVERYDAY_WORDS = frozenset(
    "will may hope grace bill mark rose joy faith june april sue pat rob art dawn summer young long short white "  # noqa: SIM905
    "black brown green day love price case chase rich frank king page park hall wood hill bell cook ward good best "
    "little strong cash card stone post read low early small lane ray max can man new you her his".split()
)


def masked(text: str, private_values: Mapping[str, str] | None = None, team_words: str = "") -> str:
    """The other arguments are an item's. Addresses of email go first, as a name may stand inside one.

    A phone number or an email address in `team_words` stays, or a judge could not tell a right one from a wrong one.
    """
    teams_addresses = _EMAIL.findall(team_words.casefold())
    text = _EMAIL.sub(lambda match: match[0] if match[0].casefold() in teams_addresses else _AN_EMAIL_ADDRESS, text)
    if private_values:
        text = _without(tuple(private_values.items()), text)
    text = _CARD_DETAILS.sub(rf"\1\2{_A_CARD_DETAIL}", text)
    teams_numbers = [_digits(match[0]) for match in _OTHER_NUMBERS.finditer(team_words)]
    return _OTHER_NUMBERS.sub(partial(_stand_in_for_a_number, teams_numbers), _CARDS.sub(_A_CARD_NUMBER, text))


def has_a_stand_in(text: str) -> bool:
    of_patterns = (_AN_EMAIL_ADDRESS, _A_PHONE_NUMBER, _A_CARD_NUMBER, _A_CARD_DETAIL)
    return any(stand_in in text for stand_in in (*of_patterns, *_STAND_INS.values()))


def _digits(text: str) -> str:
    return "".join(filter(str.isdecimal, text))


def _stand_in_for_a_number(teams_numbers: Sequence[str], match: re.Match[str]) -> str:
    number, digits = match[0], _digits(match[0])
    if match["date"] or (number.isdecimal() and len(number) < _SHORTEST_PLAIN_PHONE):
        return number
    is_international = number.lstrip("(").startswith(("+", "00")) and len(digits) <= _LONGEST_PHONE
    if len(digits) >= _SHORTEST_CARD and not is_international:
        return _A_CARD_NUMBER
    return number if digits in teams_numbers else _A_PHONE_NUMBER


def _without(private_values: tuple[tuple[str, str], ...], text: str) -> str:
    lowered = text.casefold()
    for kind, phrases in _phrases_by_kind(private_values).items():
        # Each conversation has its own values, and compiling a pattern costs far more than this look.
        present = [words for words in phrases if words[0].casefold() in lowered]
        if present:
            text = re.sub("|".join(map(_as_a_pattern, present)), _STAND_INS[kind], text)
    return text


@lru_cache(maxsize=256)
def _phrases_by_kind(private_values: tuple[tuple[str, str], ...]) -> dict[str, list[tuple[str, ...]]]:
    """The longest first. Names go last, as a street may be named after someone."""
    by_kind = {}
    for kind in ("personal", "address", "name"):
        values = [value for value, own_kind in private_values if own_kind == kind and not _EMAIL.fullmatch(value)]
        spellings = {spelling for value in values for spelling in (value, personal.without_accents(value))}
        phrases = {phrase for spelling in spellings for phrase in _phrases(spelling, kind)}
        by_kind[kind] = sorted(phrases, key=lambda words: (-len("".join(words)), words))
    return by_kind


def _phrases(value: str, kind: str) -> Iterator[tuple[str, ...]]:
    """The ways in which people write a value, each as its words: a first name alone, or a street with no number."""
    parts = [value]
    if kind == "name":
        parts += re.findall(r"[^\W\d_]{2,}", value)
        if re.fullmatch(rf"[{_UNSPACED}]{{3,5}}", value):
            # No space tells the family name from the given one.
            parts += [value[:2], value[-2:]]
    elif kind == "address":
        lines = re.split(r"[,;\n]", value)
        parts += [*lines, *(re.sub(r"\S*\d\S*", " ", line) for line in lines)]
        for long, short in _STREET_WORDS.items():
            either = re.compile(rf"(?i)(?<=\w )(?:{long}|{short})\b")
            parts += [either.sub(word, part) for part in parts if either.search(part) for word in (long, short)]
    for part in parts:
        words = tuple(re.findall(r"[^\W_]+", part))
        is_too_short = len("".join(words)) < (2 if kind == "name" else 4)
        if not is_too_short and not all(word.casefold() in _NO_NAME for word in words):
            yield words


def _as_a_pattern(words: tuple[str, ...]) -> str:
    first = words[0]
    if len(words) == 1 and first.isascii() and (len(first) < 3 or first.casefold() in _EVERYDAY_WORDS):
        body = f"(?:{first.capitalize()}|{first.upper()})" if len(first) > 2 else first.capitalize()
    else:
        body = "(?i:" + r"[\W_]{0,4}".join(words) + ")"
    letter = rf"[^\W_{_UNSPACED}]"
    return f"(?<!{letter}){body}(?!{letter})" if re.match(letter, first) else body


def is_a_contact_detail(text: str) -> bool:
    """Whether it is an email address, an international phone number or a card's number, and nothing else.

    A long plain number is none, as help desks number their tickets so.
    """
    is_a_phone = re.fullmatch(rf"(?:\w+:)?\+{_NUMBER}", text)
    return bool(is_a_phone or _EMAIL.fullmatch(text) or _CARDS.fullmatch(text))


def is_real(item: Item) -> bool:
    return REAL_TEXT in item.tags


def mask_for(item: Item, as_written: bool = False) -> Mask:
    """What to put an item's replies and verdicts through, before they are shown or sent to someone else."""
    if as_written or not is_real(item):
        return str
    return partial(masked, private_values=item.private_values, team_words=item.team_words)


def masked_item(item: _AnyItem, as_written: bool = False) -> _AnyItem:
    """A copy to show or send. It keeps the hashes by which runs know the item."""
    if as_written or not is_real(item):
        return item
    mask = mask_for(item)
    about = {name: mask(getattr(item, name)) for name in ("setting", "topic", "dispute")}
    tags = {name: mask(value) for name, value in item.tags.items()}
    copy = item.changed(**item.texts_through(mask), **about, tags=tags, private_values={})
    vars(copy).update(hash=item.hash, full_hash=item.full_hash, question_hash=item.question_hash)
    vars(copy).update(team_words=item.team_words)
    return copy


def for_sending(item: Item | None, messages: list[ChatMessage]) -> list[ChatMessage]:
    """A last pass over a whole prompt, for its criteria and what has been said since it was masked.

    The system prompt of the assistant under test is the team's own, and may well hold a number to call.
    """
    if item is None or not is_real(item):
        return messages
    mask = partial(masked, team_words=item.team_words)
    return [message if message["role"] == "system" else _masked_message(message, mask) for message in messages]


def _masked_message(message: ChatMessage, mask: Mask) -> ChatMessage:
    copy = message.copy()
    copy["content"] = json_through(mask, message["content"]) if message["role"] == "tool" else mask(message["content"])
    if "tool_calls" in message:
        copy["tool_calls"] = [
            call | {"function": call["function"] | {"arguments": json_through(mask, call["function"]["arguments"])}}
            for call in message["tool_calls"]
        ]
    return copy


def marked_as_real(items: Sequence[Item]) -> list[Item]:
    return [item if is_real(item) else item.changed(tags=item.tags | {REAL_TEXT: MASKED}) for item in items]


def caution(items: Sequence[Item], destinations: Sequence[str], as_written: bool = False) -> str:
    """A warning that says where real text is about to be sent. Empty if there is no real text."""
    real = sum(map(is_real, items))
    if not (real and destinations):
        return ""
    where = (
        f"Real text from {count(real, 'conversation')} will be sent to {' and to '.join(dict.fromkeys(destinations))}"
    )
    return f"{where}, as written." if as_written else f"{where}, masked. {WHAT_IT_MISSES}"
