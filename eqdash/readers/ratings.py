"""Reads a rating from 0 to 10 for each named emotion, in a first pass and perhaps a revised one."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from eqdash.readers.scores import REVISED_HEADING, Score, marks_revision, scan


class Passes(NamedTuple):
    first: dict[str, float] | None
    revised: dict[str, float] | None


# Once there are ratings, these end the answer or start an invented item.
_ANSWER_ENDS = re.compile(
    r"\[end (?:of )?(?:answer|dialogue)\]|^[^\w\n]{0,8}(?:at the end of this dialogue|your task is"
    r"|(?:new|next) (?:dialogue|scene|question)|first pass scores)",
    re.I | re.M,
)
# A critique quotes and tries out numbers, and none of them is an answer.
_CRITIQUE = re.compile(r"^[^\w\n]{0,8}critique\b", re.I | re.M)
_STANDS = r"(?:unchanged|(?:remains?|stays?|are|is) the same|stands?)"
_REST_STANDS = re.compile(rf"\b(?:others?|rest|else|remaining)\b[^.\n]{{0,30}}\b{_STANDS}\b", re.I)
_NO_CHANGE = re.compile(
    r"\W{0,6}(?:no (?:changes?|revisions?)|none|unchanged|(?:the )?same"
    rf"|(?:(?:the|my|all) )?(?:scores|ratings) (?:remain |are )?{_STANDS})\b(?![^\n]{{0,80}}(?:except|but|\d))",
    re.I,
)
_CORRECTS = re.compile(r"\b(?:correction|actually|wait|I meant|second thoughts?)\b[^\n]{0,50}$", re.I)


def read_ratings(reply: str, emotions: Sequence[str]) -> Passes:
    """Both passes, each whole or None.

    A revision that is cut off, partial or out of range is None, and the first pass stays. One that says
    "no change", says the rest is unchanged, or corrects a rating in a sentence is filled from the pass before.
    """
    text, scores = scan(reply, emotions)
    listed = [score for score in scores if score.listed]
    if {score.name for score in listed} != set(emotions):
        listed = scores  # With no list to go by, ratings in sentences count.
    if not listed:
        return Passes(None, None)
    text = text[: _end_of_answer(text, listed, len(set(emotions)))]
    opening, *revisions = _sections(text, [score for score in listed if score.end <= len(text)])
    first = _whole(_before_critique(text, opening), emotions, None)
    revised = None
    for section, following in zip(revisions, [*revisions[1:], None], strict=False):
        tail = text[section[-1].end : following[0].start if following else len(text)]
        revised = _revision(section, tail, emotions, revised or first) or revised
    last = (revisions or [opening])[-1][-1]
    afterwards = [score for score in scores if last.end <= score.start < len(text)]
    return Passes(first, _afterthought(text, last.end, afterwards, revised or first) or revised)


def _end_of_answer(text: str, scores: list[Score], count: int) -> int:
    marker = _ANSWER_ENDS.search(text, scores[min(count, len(scores)) - 1].end)
    # Some models close the first pass with the marker and then go on to revise it.
    if marker and _goes_on(text[marker.end() : marker.end() + 40].lstrip()):
        marker = _ANSWER_ENDS.search(text, marker.end())
    return marker.start() if marker else len(text)


def _goes_on(text: str) -> bool:
    return bool(_CRITIQUE.match(text) or REVISED_HEADING.match(text))


def _sections(text: str, scores: list[Score]) -> list[list[Score]]:
    """The scores, split wherever a revision is announced."""
    sections = [scores[:1]]
    for previous, score in zip(scores, scores[1:], strict=False):
        if marks_revision(text[previous.end : score.start]):
            sections.append([])
        sections[-1].append(score)
    return sections


def _before_critique(text: str, scores: list[Score]) -> list[Score]:
    critique = _CRITIQUE.search(text, scores[0].end)
    return [score for score in scores if critique is None or score.start < critique.start()]


def _whole(
    scores: list[Score], emotions: Sequence[str], earlier: dict[str, float] | None
) -> dict[str, float] | None:
    """The ratings, if every emotion has one value and no other."""
    ratings: dict[str, float] = {}
    for score in scores:
        value = (earlier or ratings).get(score.name) if score.unchanged else score.value
        if value is None or ratings.setdefault(score.name, value) != value:
            return None
    return {name: ratings[name] for name in emotions} if len(ratings) == len(set(emotions)) else None


def _revision(
    scores: list[Score], tail: str, emotions: Sequence[str], earlier: dict[str, float] | None
) -> dict[str, float] | None:
    scores = scores[: len(emotions)]  # The mark covers one set; what follows it is commentary.
    if earlier and _REST_STANDS.search(tail):
        given = {score.name for score in scores}
        scores = scores + [Score(name, earlier[name], True, 0, 0) for name in earlier if name not in given]
    return _whole(scores, emotions, earlier)


def _afterthought(
    text: str, start: int, scores: list[Score], latest: dict[str, float] | None
) -> dict[str, float] | None:
    """The latest pass as the text after its last rating confirms or corrects it."""
    if latest is None:
        return None
    if heading := REVISED_HEADING.search(text, start):
        return dict(latest) if _NO_CHANGE.match(text, heading.end()) else None
    corrections = {
        score.name: score.value
        for score in _before_critique(text, [Score("", None, False, start, start), *scores])
        if score.value is not None and _CORRECTS.search(text, max(start, score.start - 70), score.start)
    }
    return latest | corrections if corrections else None
