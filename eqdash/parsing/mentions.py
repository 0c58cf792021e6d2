"""Finds where a reply names an option, by its label, its text or both."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from eqdash.parsing.text import Phrases, phrase_pattern

# Stands for a mention in the outline. `normalise` removes it from replies.
MARK = "§"


class Mention(NamedTuple):
    labels: frozenset[str]  # What it may mean: empty for a label not offered, a list or a contradiction.
    by_label: bool
    by_text: bool
    start: int
    end: int

    @property
    def label(self) -> str | None:
        return min(self.labels) if len(self.labels) == 1 else None


# Not part of a word, "I'd", "e.g.", "B-list", "2.5", "3:30" or "4%".
_ALONE = r"(?<!\w)(?<!\w['.-])(?<!\d[,:]){}(?![\w%+]|['-]\w|\.(?!(?:[A-Z][a-z]|I ))\w|[,:]\d\d)"
_LETTER = re.compile(_ALONE.format("[A-Za-z]"))
_DIGITS = re.compile(_ALONE.format("[0-9]{1,2}"))
# "A", "I" and numbers are ordinary words when another follows, unless it's one that follows only labels.
_AFTER_A_LABEL = (
    r"is|because|since|or|and|but|seems|fits|as|vs|would be|in this|over [A-Z]"
    r"|es|est|ist|é|porque|pois|parce|weil|denn|wählen|nehmen|[\u3040-\u9fff\uac00-\ud7af]+"
)
_NEXT_WORD = re.compile(rf" [\"']?(?!(?:{_AFTER_A_LABEL})\b)\w", re.I)
_CALLED_A_LABEL = re.compile(r"\b(?:option|choice|letter|label|number|answer) $", re.I)
_CUT_AT_ARTICLE = re.compile(r"\w a\Z")

_LABEL_THEN_TEXT = re.compile(r"[)\]\"']{0,2}(?: ?[.:,=-])? ?[(\"']{0,2}")
_TEXT_THEN_LABEL = re.compile(r"[.\"']{0,2} ?[(\[](?:option |choice |label )?", re.I)
_LIST = re.compile(
    r"[)\]\"']{0,2}(?:\.(?=[,;]| (?:or|and) ))?"
    r" ?(?:[,;/&+]|,?\s?\(?(?:and/or|or|and|nor|vs\.?|(?:and )?then|as well as)"
    r"(?: (?:maybe|perhaps|possibly|also))?)? ?(?:option |choice )?[(\[\"']{0,2}",
    re.I,
)
# In "B, and C is wrong" the second option starts a clause of its own.
_OWN_CLAUSE = re.compile(r"[)\]]? (?:is|would|does|seems)(?:n't| not| wrong| incorrect| too| be too)", re.I)
_DECLARED = re.compile(r"answer(?: is|:) \(?$", re.I)
_REMARK = re.compile(r" is(?:n't| not) (?!(?:the |a )?(?:right|correct|answer|best|good|it)\b)", re.I)
_PARTS = r"(?:(?:the )?(?:option|choice|letter|label|number) #?)"
_WRAPPED = re.compile(rf"{_PARTS}?[(\[\"'<]{{0,3}}{_PARTS}?{MARK}[)\]\"'>]{{0,3}}", re.I)


def outline(text: str, options: Mapping[str, str]) -> tuple[str, dict[int, Mention]]:
    """The text with one mark for each mention, and the mentions by their mark's position.

    Words inside an option's text, such as "not" or "answer", are then out of the way of the cues.
    """
    mentions = _join_lists(text, _pair_up(text, sorted(_find(text, options), key=lambda m: m.start)))
    ends = [0, *(mention.end for mention in mentions)]
    gaps = [text[end : mention.start] for end, mention in zip(ends, mentions, strict=False)]
    marked = _WRAPPED.sub(MARK, MARK.join([*gaps, text[ends[-1] :]]))
    positions = (mark.start() for mark in re.finditer(MARK, marked))
    return marked, dict(zip(positions, mentions, strict=True))


def _find(text: str, options: Mapping[str, str]) -> Iterator[Mention]:
    offered = {label.upper(): frozenset([label]) for label in options}
    keys = {label: phrase_pattern(option).casefold() for label, option in options.items()}
    # Options whose texts read alike can be told apart only by their labels.
    alike = {options[one]: frozenset(other for other in keys if keys[other] == keys[one]) for one in keys}
    covered: set[int] = set()
    starts: set[int] = set()
    for option, start, end in Phrases(alike).find(text):
        if text[start:end].upper() not in offered:
            covered.update(range(start, end))
            starts.add(start)
            if option.rstrip("\"'”’").endswith("?") and text.startswith("?", end):
                end += 1  # The option's own question mark casts no doubt on the pick.
            yield Mention(alike[option], False, True, start, end)
    for token in (_DIGITS if all(map(str.isdigit, options)) else _LETTER).finditer(text):
        if token.start() not in covered and (token.end() + 1 in starts or _is_label(text, token)):
            yield Mention(offered.get(token[0].upper(), frozenset()), True, False, *token.span())


def _is_label(text: str, token: re.Match[str]) -> bool:
    start, end = token.span()
    if token[0] not in "AaIi" and not token[0].isdigit():
        return True
    if token[0] not in "aIi" and _CALLED_A_LABEL.search(text, max(0, start - 8), start):
        return True
    return not (_NEXT_WORD.match(text, end) or _CUT_AT_ARTICLE.match(text, max(0, start - 2)))


def _pair_up(text: str, mentions: list[Mention]) -> list[Mention]:
    """Make one mention of "B. Offer to listen" and of "Uneasy (2)"."""
    paired: list[Mention] = []
    for mention in mentions:
        last = paired[-1] if paired else None
        link = _LABEL_THEN_TEXT if mention.by_text else _TEXT_THEN_LABEL
        completes = last and (last.by_label, last.by_text) == (mention.by_text, mention.by_label)
        if last and completes and link.fullmatch(text, last.end, mention.start) and not _apart(text, last, mention):
            paired[-1] = Mention(last.labels & mention.labels, True, True, last.start, mention.end)
        else:
            paired.append(mention)
    return paired


def _apart(text: str, label: Mention, words: Mention) -> bool:
    """In "The answer is B. Uneasy is not a pleasant state", the option's text opens a sentence of its own."""
    is_declared = _DECLARED.search(text, max(0, label.start - 12), label.start)
    full_stop = "." in text[label.end : words.start]
    return bool(is_declared and full_stop and label.labels == words.labels and _REMARK.match(text, words.end))


def _join_lists(text: str, mentions: list[Mention]) -> list[Mention]:
    """Make one mention, which means no option, of "B or C"."""
    joined: list[Mention] = []
    for mention in mentions:
        last = joined[-1] if joined else None
        link = _LIST.fullmatch(text, last.end, mention.start) if last else None
        if last and link and not _OWN_CLAUSE.match(text, mention.end):
            joined[-1] = last._replace(labels=last.labels & mention.labels, end=mention.end)
        else:
            joined.append(mention)
    return joined
