"""Finds `name: score` pairs in a reply, for the ratings reader and the verdict reader."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash.readers.layouts import as_lines
from eqdash.readers.text import Phrases, own_turn, split_reasoning


class Score(NamedTuple):
    name: str
    value: float | None  # None: not applicable, out of range, or not one number.
    listed: bool  # Laid out as an answer, not mentioned in a sentence.
    start: int
    end: int
    unchanged: bool = False  # The reply says "same" in place of a number.


_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBER = rf"(?:[0-9]{{1,9}}(?:[.,][0-9]{{1,9}})?|\.[0-9]{{1,9}}|{'|'.join(_WORDS)})(?!\w)"
_OF_TEN = r"(?: ?(?:/|\(?out of|of) ?10(?:\.0)?\b)"
_LABEL = r"(?:score|rating|intensity)"
_CHANGED = r"(?:revised|changed|adjusted|increased|decreased|raised|lowered|reduced|corrected)"
_ARROW = r"(?:→|-{1,2}>|=>|⇒)"

# Between a name and its score. A hyphen that touches only the number is a minus sign.
_ASIDE = rf"[)\"']?(?: ?\([^()\n]{{1,60}}\))?(?: {_LABEL})?"
_SEPARATOR = rf"(?: ?(?:[:=]|{_ARROW}|- |\.{{3,40}})|-| (?=[(\[0-9])|(?=\n))"
_LINK = re.compile(rf"{_ASIDE}{_SEPARATOR}\s{{0,2}}(?:(?:- )?{_LABEL}(?::| of)? )?", re.I)
_PROSE_LINK = re.compile(
    rf"\"?(?: {_LABEL})?(?: (?:is|at|as|to|gets|should be|would be|a|an|{_LABEL} of|rated|scores)){{1,3}} ",
    re.I,
)
_OLD_VALUE = rf"(?:~~{_NUMBER}~~ ?|{_NUMBER}{_OF_TEN}? ?(?:{_ARROW}|[(,] ?{_CHANGED} to) ?|(?:{_CHANGED} )?from {_NUMBER} to )"
_VALUE = re.compile(
    rf"[\[(<\"']{{0,2}}{_OLD_VALUE}?(?:~|about |around )?(?P<number>-?{_NUMBER})(?P<of_ten>{_OF_TEN})?", re.I
)
_NOT_APPLICABLE = re.compile(r"[\[(\"']?(?:n/?a|not applicable|null)\b", re.I)
_UNCHANGED = re.compile(
    r"\(?(?:unchanged|no changes?|(?:remains |stays )?(?:the )?same)\)?(?=[.,;\n]|$)", re.I
)
_SCALE = re.compile(r"[\[(<]?0 ?(?:-|to) ?10\b")

# After a number: another scale, a range or a second number makes it no single score out of ten.
_SPOILED = re.compile(
    r" ?(?:%|/ ?\d|\(?out of \d|[.,]\d|\+|(?:-|~|,? ?\(?(?:to|or|maybe|or maybe) )(?: ?\d))"
    r"|, ?\d{1,2}(?:,|\n|$)| ?[(-] ?(?:n/a|not applicable)\)?$",
    re.I | re.M,
)
# "3 of the scenes" and "3-act" count something; "3 because" and "3 She" end the score.
_COUNTS = re.compile(r"-[^\W\d]|:| (?!(?:because|as|since|due|given|and|but|points?|for|with)\b)[a-z]")
_LINE_ENDS = re.compile(r"[\])>\"'.,;}]{0,4} ?(?:$|<|Reason)", re.M)

# Before a name that is laid out as an answer.
_BULLET = r"[^\w\n]{0,8}(?:(?:\d{1,2}|[a-z])[.):] ?|\d{1,2} - )?[^\w\n]{0,3}"
_INLINE_HEADING = r"[^\n]{0,80}?\b(?:scores?|ratings?|answer|verdict|revised|correction|assistant|pass) ?: ?"
_LINE_START = re.compile(rf"(?:{_INLINE_HEADING})?{_BULLET}(?:(?:revised|final|{_LABEL} for) )?", re.I)
_NEXT_IN_ROW = re.compile(r"[\])\"']?(?: ?\([^()\n]{0,200}\))?[ ,;.|/]{0,3}(?:and |- |\d{1,2}[.)] )?", re.I)
_NEGATED = re.compile(r"\b(?:not|less|more) $", re.I)

# A score that follows the explanation: on the name's line, or labelled just below it.
_SCORE_AFTER_REASON = re.compile(
    rf"(?:[:(]| [-(])[^\n]{{0,1000}}?(?:[.,;(-] ?{_LABEL}: ?|[.\"]: |(?:\.| -) (?=\d[\d.]{{0,3}}/10))"
    rf"|(?:(?:[:(]| [-(])[^\n]{{0,1000}})?\n{{1,2}}(?:(?:[^\n]{{30,1000}}|[^\n]{{0,20}}[:.][^\n]{{1,30}}\.)\n{{1,2}})?"
    rf"(?:- )?{_LABEL}: ?",
    re.I,
)

_REVISION_WORD = (
    r"revis(?:ed?|ion|ing)|correct(?:ion|ed|ing)|(?:me|to) correct|updated?|adjusted|amended|reconsider\w{0,5}"
    r"|final|second (?:pass|thoughts?)|(?:up)?on (?:further )?reflection|actually,|wait[,.!]|I meant"
)
_REVISION = re.compile(rf"\b(?:{_REVISION_WORD})(?!\w)", re.I)
# A passing "final" or "updated" is no mark: the line must introduce the scores, or start with the word.
_INTRODUCES = re.compile(
    rf"[^\w\n]{{0,8}}(?:(?:my|the) )?(?:{_REVISION_WORD})(?!\w)|.*(?::|(?:scores|ratings|that)\.)\W{{0,6}}$",
    re.I,
)
_NOT_A_REVISION = re.compile(
    r"\b(?:if|no|not|before|alternatively|final (?:line|words?|remark|scene))\b", re.I
)
REVISED_HEADING = re.compile(
    r"^[^\w\n]{0,8}(?:revised|final|corrected|updated)(?: (?:pass )?(?:scores?|ratings?|answers?))? ?(?::|$)",
    re.I | re.M,
)


def scan(reply: str, names: Sequence[str]) -> tuple[str, list[Score]]:
    """The reply's answer in plain lines, and every score that it gives to one of the names."""
    phrases = Phrases(names)
    text = as_lines(own_turn(split_reasoning(reply)[0]), phrases)
    return text, list(_scores(text, list(phrases.find(text))))


def marks_revision(lead: str) -> bool:
    """Whether the text between two scores announces the second as a revision."""
    if REVISED_HEADING.search(lead):
        return True
    line = lead.rstrip("\n -#>[{`1.)").rpartition("\n")[2][-200:]
    line = lead[lead.rfind(line) :].partition("\n")[0][:210]
    sentence = line.rpartition(". ")[2]
    return bool(_REVISION.search(line) and _INTRODUCES.match(line) and not _NOT_A_REVISION.search(sentence))


def _scores(text: str, found: list[tuple[str, int, int]]) -> Iterator[Score]:
    heads = [_starts_line(text, start) for _, start, _ in found]
    # An explanation may name other emotions, so it runs to the next name that heads a line.
    limits = iter([start for (_, start, _), head in zip(found, heads, strict=True) if head][1:])
    last: Score | None = None
    for index, (name, start, end) in enumerate(found):
        head = heads[index]
        limit = next(limits, len(text)) if head else end
        following = found[index + 1][1] if index + 1 < len(found) else len(text)
        if _NEGATED.search(text, max(0, start - 5), start):
            continue
        in_row = last is not None and last.listed and bool(_NEXT_IN_ROW.fullmatch(text, last.end, start))
        blank = Score(name, None, head or in_row, start, end)
        score = _beside(text, blank, following) or _after_reason(text, blank, limit)
        if score:
            last = score
            yield score


def _starts_line(text: str, start: int) -> bool:
    return _LINE_START.fullmatch(text[max(0, start - 120) : start].rpartition("\n")[2]) is not None


def _beside(text: str, score: Score, following: int) -> Score | None:
    """The score right after the name."""
    if link := _LINK.match(text, score.end):
        found = _value(text, score, link.end(), following)
        if found is None:
            return None
        ends_line = bool(_LINE_ENDS.match(text, found.end))
        if "\n" in link[0] and not ends_line and not text.startswith((" (", " - "), found.end):
            return None  # The number opens a list or a sentence of its own.
        own_sentence = ends_line and text.endswith(". ", 0, score.start)
        return found._replace(listed=found.listed or own_sentence)
    if link := _PROSE_LINK.match(text, score.end):
        return _value(text, score._replace(listed=False), link.end(), following)
    return None


def _after_reason(text: str, score: Score, limit: int) -> Score | None:
    link = _SCORE_AFTER_REASON.match(text, score.end, limit)
    found = _value(text, score, link.end(), limit) if link else None
    return found if found and _LINE_ENDS.match(text, found.end) else None


def _value(text: str, score: Score, at: int, following: int) -> Score | None:
    if word := _NOT_APPLICABLE.match(text, at):
        return score._replace(end=word.end())
    if word := _UNCHANGED.match(text, at):
        return score._replace(end=word.end(), unchanged=True)
    match = _VALUE.match(text, at)
    if match is None or _SCALE.match(text, at):  # "0-10" is the prompt's template, echoed.
        return None
    score = score._replace(end=match.end())
    if _SPOILED.match(text, score.end):
        return score
    if not match["of_ten"] and following != score.end + 1 and _COUNTS.match(text, score.end):
        return None
    number = match["number"].casefold().replace(",", ".")
    if number[-1].isdigit():
        return score._replace(value=abs(float(number))) if 0 <= float(number) <= 10 else score
    return score._replace(value=float(_WORDS.index(number))) if number in _WORDS else score
