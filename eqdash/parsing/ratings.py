"""Reads a rating from 0 to 10 for each named emotion, in a first pass and perhaps a revised one."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from eqdash.parsing.revisions import REVISED_HEADING, marks_correction, marks_revision
from eqdash.parsing.scores import Score, scan

Ratings = dict[str, float]


class Passes(NamedTuple):
    first: dict[str, float] | None
    revised: dict[str, float] | None


class _Section(NamedTuple):
    """Scores under one announcement, with the text before and after them."""

    lead: str
    scores: list[Score]
    tail: str


# Once there are ratings, these end the answer or start an invented item.
_ANSWER_ENDS = re.compile(
    r"\[end (?:of )?(?:answer|dialogue)\]|^[^\w\n]{0,8}(?:at the end of this dialogue, [^\n]{1,40} feel\.\.\."
    r"|your task is|(?:new|next) (?:dialogue|scene|question)|first pass scores)",
    re.I | re.M,
)
_FIRST_HEADING = re.compile(r"^[^\w\n]{0,8}first pass\b", re.I | re.M)
# A critique quotes and tries out numbers, and none of them is an answer.
_CRITIQUE = re.compile(r"^[^\w\n]{0,8}critique\b", re.I | re.M)
_STANDS = r"(?:unchanged|(?:remains?|stays?|are|is) the same|stands?)"
_REST_STANDS = re.compile(rf"\b(?:others?|rest|else|remaining)\b[^.\n]{{0,30}}\b{_STANDS}\b", re.I)
_NO_CHANGE = re.compile(
    r"\W{0,6}(?:no (?:changes?|revisions?)|none|unchanged|(?:the )?same"
    rf"|(?:(?:the|my|all) )?(?:scores|ratings) (?:remain |are )?{_STANDS})\b"
    r"(?![^\n]{0,80}(?:except|but|\d))",
    re.I,
)


def read_ratings(reply: str, emotions: Sequence[str]) -> Passes:
    """Both passes, each whole or None.

    A revision that is cut off, partial or out of range is None, and the first pass stays. One that says
    "no change", says that the rest stands, or corrects a slip is filled from the pass before it.
    """
    emotions = list(dict.fromkeys(emotions))
    text, scores = scan(reply, emotions)
    listed = [score for score in scores if score.listed]
    if {score.name for score in listed} != set(emotions):
        listed = scores  # With no list to go by, ratings in sentences count.
    if not listed:
        return Passes(None, None)
    text = text[: _end_of_answer(text, listed[: len(emotions)][-1].end)]
    sections = _sections(text, [score for score in listed if score.end <= len(text)])
    end = sections[-1].scores[-1].end
    first = revised = None
    if not (_FIRST_HEADING.search(sections[0].lead) and REVISED_HEADING.search(sections[0].lead)):
        opening = sections.pop(0).scores
        first = _whole(_before_critique(text, opening[0].end, opening), emotions, {})
    for section in sections:
        revised = _revision(section, emotions, revised or first or {}) or revised
    if latest := revised or first:
        revised = _afterthought(text, end, scores, latest) or revised
    return Passes(first, revised)


def _end_of_answer(text: str, start: int) -> int:
    marker = _ANSWER_ENDS.search(text, start)
    if marker:
        # Some models close the first pass with the marker and then go on to revise it.
        following = text[marker.end() :].lstrip()
        goes_on = _CRITIQUE.match(following) or REVISED_HEADING.match(following)
        if goes_on and not REVISED_HEADING.search(text, 0, marker.start()):
            marker = _ANSWER_ENDS.search(text, marker.end())
    return marker.start() if marker else len(text)


def _sections(text: str, scores: list[Score]) -> list[_Section]:
    """The scores, split wherever a revision is announced."""
    gaps, groups = [text[: scores[0].start]], [scores[:1]]
    for previous, score in pairwise(scores):
        gap = text[previous.end : score.start]
        # In "Revised Hurt: 8" on every line, only the first starts a section.
        if marks_revision(gap) and (len(groups) == 1 or gap.strip().lower() not in ("revised", "final")):
            gaps.append(gap)
            groups.append([])
        groups[-1].append(score)
    gaps.append(text[scores[-1].end :])
    return [_Section(lead, group, tail) for (lead, tail), group in zip(pairwise(gaps), groups, strict=True)]


def _before_critique(text: str, start: int, scores: list[Score]) -> list[Score]:
    critique = _CRITIQUE.search(text, start)
    return [score for score in scores if score.end <= (critique.start() if critique else len(text))]


def _whole(scores: list[Score], emotions: list[str], earlier: Ratings) -> Ratings | None:
    """The ratings, if every emotion has one value and no other."""
    ratings: Ratings = {}
    for score in scores:
        value = (earlier or ratings).get(score.name) if score.unchanged else score.value
        if value is None or ratings.setdefault(score.name, value) != value:
            return None
    return {name: ratings[name] for name in emotions} if len(ratings) == len(emotions) else None


def _revision(section: _Section, emotions: list[str], earlier: Ratings) -> Ratings | None:
    scores = section.scores[: len(emotions)]  # The mark covers one set; what follows it is commentary.
    stub = section.tail.strip("\n :-").lower()
    cut_off = bool(stub) and any(name.lower().startswith(stub) for name in emotions)
    mends_a_slip = marks_correction(section.lead) and len(scores) <= len(emotions) / 2 and not cut_off
    if mends_a_slip or _REST_STANDS.search(section.tail):
        rest = set(emotions) - {score.name for score in scores}
        scores += [Score(name, None, True, 0, 0, unchanged=True) for name in rest]
    return _whole(scores, emotions, earlier)


def _afterthought(text: str, end: int, scores: list[Score], latest: Ratings) -> Ratings | None:
    """The latest pass, if the text after it confirms it or corrects it in a sentence."""
    if heading := REVISED_HEADING.search(text, end):
        return dict(latest) if _NO_CHANGE.match(text, heading.end()) else None
    corrections: Ratings = {}
    correcting = False
    for score in _before_critique(text, end, [score for score in scores if score.start >= end]):
        lead, end = text[end : score.start], score.end
        correcting = marks_correction(lead) or (correcting and "\n" not in lead and ". " not in lead)
        if correcting and score.value is not None:
            corrections[score.name] = score.value
    return latest | corrections if corrections else None
