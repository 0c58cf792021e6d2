"""A judge's quotes: reading them from a verdict, and finding them in what was said."""

import re
import unicodedata
from collections.abc import Iterator

from eqdash.parsing.text import split_reasoning

_QUOTE_LINE = re.compile(r"^[^\w\n]{0,6}quote ?(\d{1,2})?[^\w\n]{0,3}[:：][ *_]{0,4}(.*)", re.I | re.M)
_NO_QUOTE = re.compile(r"\W*(?:none|n/?a|not applicable|no quote)?\W*", re.I)
_QUOTATION_MARKS = "\"'“”„‘’«»「」`"
# A judge often retypes a curly mark as a straight one.
_STRAIGHTENED = str.maketrans("‘’“”", "''\"\"")


def without_quotes(verdict: str) -> str:
    """What is left to read scores from. The words of a conversation must never pass for a score."""
    return _QUOTE_LINE.sub("", verdict)


def given_in(verdict: str, count: int) -> list[str]:
    """The quote for each of so many criteria, as the judge wrote it. It is empty where there is none."""
    by_number = {}
    for number, words in _QUOTE_LINE.findall(split_reasoning(verdict)[0]):
        # Only a verdict on one criterion can leave the number out.
        if number or count == 1:
            by_number[int(number or 1)] = "" if _NO_QUOTE.fullmatch(words) else words.strip()
    return [by_number.get(number, "") for number in range(1, count + 1)]


def as_it_was_said(quote: str, text: str) -> str:
    """The words of the text that a quote repeats, in quotation marks or not. Empty if there are none."""
    for spelling in (quote, quote.strip(_QUOTATION_MARKS)):
        for start, end in places(spelling, text):
            return text[start:end]
    return ""


def places(quote: str, text: str) -> Iterator[tuple[int, int]]:
    """Where a quote starts and ends in a text, apart from spacing, case and the shape of quotation marks."""
    wanted = "".join(map(_comparable, quote))
    if not any(map(str.isalnum, wanted)):
        return
    pieces = list(map(_comparable, text))
    searched = "".join(pieces)
    start = searched.find(wanted)
    # For each character that is searched, the place in the text that it came from.
    origins = [place for place, piece in enumerate(pieces) for _ in piece] if start >= 0 else []
    while start >= 0:
        end = start + len(wanted)
        yield origins[start], origins[end - 1] + 1
        start = searched.find(wanted, end)


def _comparable(character: str) -> str:
    if character.isspace():
        return ""
    return unicodedata.normalize("NFD", character.translate(_STRAIGHTENED).casefold())
