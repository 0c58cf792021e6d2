"""Finds `name: score` pairs in a reply, for the ratings reader and the verdict reader."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash.core.numbers import as_float
from eqdash.parsing.layouts import as_lines
from eqdash.parsing.text import Phrases, own_turn, split_reasoning


class Score(NamedTuple):
    name: str
    value: float | None  # None: not applicable, out of range, or not one number.
    listed: bool  # Laid out as an answer, not mentioned in a sentence.
    start: int
    end: int
    unchanged: bool = False  # The reply says "same" in place of a number.
    does_not_apply: bool = False  # The reply says "N/A" in place of a number.


_WORDS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBER = rf"(?:[0-9]{{1,9}}(?:[.,][0-9]{{1,9}})?|\.[0-9]{{1,9}}|{'|'.join(_WORDS)})(?!\w)"
_OF_TEN = r"(?: ?(?:/|\(?out of|of) ?10(?:\.0)?\b)"
_LABEL = r"(?:score|rating|intensity)"
_ARROW = r"(?:→|-{1,2}>|=>|⇒)"

# Before a name that is laid out as an answer: "2. ", "My scores: ", or an earlier score on its line.
_BULLET = r"[^\w\n]{0,8}(?:(?:\d{1,2}|[a-z])[.):] ?|\d{1,2} - )?[^\w\n]{0,3}"
_HEADING_WORD = r"(?:scores?|ratings?|answer|verdict|revised?|final|correction|assistant|pass|emotion)"
_LINE_START = re.compile(
    rf"(?:[^\n]{{0,80}}?\b{_HEADING_WORD} ?: ?)?{_BULLET}(?:(?:revised|final|{_LABEL} for) )?", re.I
)
_UNKNOWN_PAIR = r"(?:[,;] [^:,;\n]{1,60}: \d{1,2})"
_NEXT_IN_ROW = re.compile(
    rf"[\])\"']?(?: ?\([^()\n]{{0,200}}\))?{_UNKNOWN_PAIR}{{0,8}}[ ,;.|/]{{0,3}}(?:and |- |\d{{1,2}}[.)] )?"
)
_QUALIFIED = re.compile(r"\b(?:not|less|more) $", re.I)

# Between a name and its score: "Hurt (0-10): ", "Criterion 1 - Warmth: ", "Hurt: High (".
_ASIDE = rf"[)\"']?(?: ?\((?!{_NUMBER}{_OF_TEN}?\))[^()\n]{{1,60}}\))?(?:,? {_LABEL})?"
_TITLE = r"(?:(?<=\d) - [a-z][a-z /&-]{1,40}(?=:))?"
# A hyphen that touches only the number is a minus sign.
_SEPARATOR = rf"(?: ?(?:[:=]|{_ARROW}|- |\.{{3,40}})|(?<!\d)(?:-|,(?=\d))| (?=[(\[0-9])|(?=\n))"
_DEGREE = r"(?:very )?(?:high|low|moderate|medium|mild|strong|none)"
_ON_THE_SCALE = r"(?:(?:on a scale (?:of|from) 0 ?(?:-|to) ?10|out of 10),? )"
_I_GIVE = rf"I(?:'d| would)? (?:give|rate|score|award)(?: it| this)?(?: reply| response)?(?: an?)?(?: {_LABEL} of)? "
_PREAMBLE = rf"(?:{_DEGREE} (?=\()|(?<=\n)- (?=\d)|(?:- )?{_LABEL}(?::| of)? |{_ON_THE_SCALE}?{_I_GIVE})?"
_LINK = re.compile(rf"{_ASIDE}{_TITLE}{_SEPARATOR}\s{{0,2}}{_PREAMBLE}", re.I)
_PROSE_LINK = re.compile(
    rf"\"?(?: {_LABEL})?(?: (?:is|at|as|to|gets|should be|would be|an?|{_LABEL} of|rated|scores)){{1,3}} ", re.I
)
# A score may follow the explanation, on the name's line or labelled just below it. A short line in
# between could be the heading of a criterion that we don't know, so it must look like a sentence.
_REASON = r"(?:[:(]| [-(])[^\n]{0,1000}"
_SENTENCE = r"(?:[^\n]{30,1000}|[^\n]{1,30}\.)\n{1,2}"
_LINK_AFTER_REASON = re.compile(
    rf"{_REASON}?(?:[.,;(-] ?{_LABEL}: ?|[.\"]: (?=\d)|(?:\.| -) (?=\d[\d.]{{0,3}}/10))"
    rf"|(?:{_REASON})?\n{{1,2}}(?:{_SENTENCE})?(?:- )?{_LABEL}: ?",
    re.I,
)

# The score itself. Of an old value and a new one, the new one counts.
_CHANGED = r"(?:revised|changed|adjusted|increased|decreased|raised|lowered|reduced|corrected)"
_OLD_VALUE = (
    rf"(?:~~{_NUMBER}~~ ?|{_NUMBER}{_OF_TEN}? ?(?:{_ARROW}|[(,] ?{_CHANGED}(?: to|:)) ?"
    rf"|(?:{_CHANGED} )?from {_NUMBER} to )"
)
_OPENERS = r"(?:[\[(\"']|<(?=[\d.]{1,4}>)){0,2}"
_VALUE = re.compile(
    rf"{_OPENERS}{_OLD_VALUE}{{0,3}}(?:~|about |around )?(?P<number>-?{_NUMBER})(?P<of_ten>{_OF_TEN})?", re.I
)
_NOT_APPLICABLE = re.compile(r"[\[(\"']?(?:n/?a|not applicable|null)\b", re.I)
# What makes an "N/A" no plain one: a doubt or a score later on its line, or a score on the next.
_IN_DOUBT = re.compile(
    r"\?|[^\n]{0,300}?(?:\b(?:wait|actually|otherwise|if|unless)\b|(?<!reply )(?<!turn )\b\d{1,2}\b)"
    r"|[^\n]*\n{1,2}\W{0,4}(?:score|correction)\b[^\n]*\d",
    re.I,
)
_FURTHEST_DOUBT = 1000
_UNCHANGED = re.compile(r"\(?(?:unchanged|no changes?|(?:remains |stays )?(?:the )?same)\)?(?![^.,;\n])", re.I)
_TEMPLATE = re.compile(r"[\[(<]?0 ?(?:-|to) ?10\b")

# After a number. Another scale, a range or "N/A" makes it no single score out of ten.
_OTHER_SCALE = r" ?(?:%|/ ?\d|\(?out of \d|\(?on a (?:scale of )?\d ?(?:-|to) ?(?!10)\d)"
_RANGE = r"(?: ?[-~] ?|,? \(?(?:to|or|maybe|or maybe) )\d{1,2}(?:[.,]\d)?"
_SECOND_NUMBER = rf"(?:,| and| or)? {_NUMBER}(?![^,\n])"
_TAKEN_BACK = rf" ?{_ARROW} ?(?:n/a|$)|[.,( -]{{1,5}}(?:no|wait|actually|I mean)[,.]? {_NUMBER}"
_SPOILED = re.compile(
    rf"{_OTHER_SCALE}|(?! - \d{{1,2}} [a-z]){_RANGE}|[.,]\d|\+|{_SECOND_NUMBER}|{_TAKEN_BACK}"
    r"|,? ?[(-]? ?(?:n/a|not applicable)\b",
    re.I,
)
# "3 of the scenes", "2 or 3 scenes" and "3-act" count something; "3 because" and "3 She" end the score.
_CONNECTIVE = r"(?:because|as|since|due|given|and|but|points?|for|with|on|to|or|out|not|instead)\b"
_COUNTS = re.compile(rf"-[^\W\d]|:|(?:(?! - ){_RANGE})? (?!{_CONNECTIVE}|{_DEGREE}(?![^\n]))[a-z]")
_LINE_ENDS = re.compile(r"[\])>\"'.,;}]{0,4} ?(?:$|<|Reason)", re.M)


def scan(reply: str, names: Sequence[str], *, quotes_chat: bool = False) -> tuple[str, list[Score]]:
    """The reply's answer in plain lines, and every score that it gives to one of the names."""
    phrases = Phrases(names)
    text = as_lines(own_turn(split_reasoning(reply)[0], quotes_chat=quotes_chat), phrases)
    return text, list(_scores(text, list(phrases.find(text))))


def _scores(text: str, labels: list[tuple[str, int, int]]) -> Iterator[Score]:
    starts = {start for _, start, _ in labels}
    heads = [start for _, start, _ in labels if _heads_line(text, start)]
    # An explanation may name other emotions, so it runs to the next name that heads a line.
    limits = dict(zip(heads, [*heads[1:], len(text)], strict=False))
    last: Score | None = None
    for name, start, end in labels:
        in_row = bool(last and last.listed and _NEXT_IN_ROW.fullmatch(text, last.end, start))
        blank = Score(name, None, start in limits or in_row, start, end)
        score = _beside(text, blank, starts)
        if score is None and start in limits:
            score = _after_reason(text, blank, limits[start])
        if score and not _QUALIFIED.search(text, max(0, start - 5), start):
            last = score
            yield score


def _heads_line(text: str, start: int) -> bool:
    _, newline, before = text[max(0, start - 120) : start].rpartition("\n")
    return bool((newline or start <= 120) and _LINE_START.fullmatch(before))


def _beside(text: str, blank: Score, starts: set[int]) -> Score | None:
    """The score right after the name."""
    link = _LINK.match(text, blank.end)
    if link is None:
        link = _PROSE_LINK.match(text, blank.end)
        return _value(text, blank._replace(listed=False), link.end(), starts) if link else None
    score = _value(text, blank, link.end(), starts)
    if score is None:
        return None
    ends_line = bool(_LINE_ENDS.match(text, score.end))
    if "\n" in link[0] and not ends_line and not text.startswith((" (", " - "), score.end):
        return None  # The number opens a list or a sentence of its own.
    own_sentence = ends_line and text.endswith(". ", 0, score.start)
    return score._replace(listed=score.listed or own_sentence)


def _after_reason(text: str, blank: Score, limit: int) -> Score | None:
    link = _LINK_AFTER_REASON.match(text, blank.end, limit)
    score = _value(text, blank, link.end(), set()) if link else None
    return score if score and _LINE_ENDS.match(text, score.end) else None


def _value(text: str, blank: Score, at: int, starts: set[int]) -> Score | None:
    """Fill in the score that stands at a position; `starts` are the positions of names."""
    if word := _NOT_APPLICABLE.match(text, at):
        furthest = at + _FURTHEST_DOUBT
        next_name = next((place for place in range(at + 1, furthest) if place in starts), furthest)
        # "Na" also opens sentences in German and Portuguese.
        is_a_word = word[0].lower().endswith("na") and not _stops(text, word.end())
        is_plain = not (is_a_word or _IN_DOUBT.match(text, word.end(), next_name))
        return blank._replace(end=word.end(), does_not_apply=is_plain)
    if word := _UNCHANGED.match(text, at):
        return blank._replace(end=word.end(), unchanged=True)
    match = _VALUE.match(text, at)
    if match is None or _TEMPLATE.match(text, at):
        return None
    end = match.end()
    if not match["of_ten"] and end + 1 not in starts and _COUNTS.match(text, end):
        return None
    number = match["number"].lower()
    if number in _WORDS:  # "One" and "two" open too many sentences to count with words after them.
        if not _stops(text, end):
            return None
        return blank._replace(end=end, value=float(_WORDS.index(number)))
    valid = number[-1].isdigit() and number[0] != "-" and as_float(number) <= 10
    return blank._replace(end=end, value=as_float(number) if valid and not _SPOILED.match(text, end) else None)


def _stops(text: str, at: int) -> bool:
    return bool(_LINE_ENDS.match(text, at)) or text.startswith(",", at)
