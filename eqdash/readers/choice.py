"""Reads which option of a multiple-choice item a reply picks."""

import re
from collections.abc import Mapping

from eqdash.readers.mentions import Mention, outline
from eqdash.readers.text import normalise, own_turn, split_reasoning

# Ways of setting an answer apart that normalising would erase.
_BOXED = re.compile(r"\\boxed\{([^{}]*)\}|<answer>([^<>]*)</answer>", re.I)
_BOLD_LABEL = re.compile(r"\*\*(\w{1,2})\*\*")
_NEXT_ITEM = re.compile(
    r"\n[^\w\n]{0,6}(?:(?:next |new )?(?:question|scenario|story)|Q)(?: ?\d{1,3})?:|\[end of answer\]", re.I
)

# The patterns below read an outline, in which § stands for a mention of an option.
_SURELY = (
    r"(?:(?:most |very )?(?:likely|probably)|clearly|definitely|certainly|therefore|still|actually|indeed)"
)
_BEST = r"(?:correct|right|best|better|final|closest|most (?:\w{1,15}))"
_ANSWER = rf"(?:answer|(?:my|{_BEST}) (?:\w{{1,15}} )?(?:choice|option|response|pick|one|action|approach|label|emotion|fit))"
_IS = rf"(?: {_SURELY})?(?: is| (?:would|should|must|has to|seems to|appears to|will) be| remains)(?: {_SURELY})?"
_DECLARES = re.compile(
    rf"(?:\b{_ANSWER}(?: (?:here|to|for|in|among|from|that)\b[^.§\n]{{0,80}}?)?(?:{_IS}[:,]?|[\"']? ?[:=-])"
    r"|(?:^|[\"'])(?:choice|option|label|letter|selection|selected|verdict|conclusion|result|correct|answer)[\"']?[:=]?"
    rf"|\bI(?:'d|'ll|'m| would| will| am)?(?: {_SURELY}| have to)? (?:choose|chose|pick|select|answer|recommend"
    r"|(?:go|going) (?:with|for)|opt for|say):?|\banswer to)\s{0,2}(?:[->] )?§",
    re.I | re.M,
)
_PRAISED = re.compile(
    rf"§\.?(?:{_IS}| seems(?: like)?) (?:(?:the|my) (?:answer|{_BEST})|correct|right|best|most (?:appropriate|likely))\b"
    r"(?! (?:\w{1,15} )?(?:to avoid|avoided|only|if|tempting))|§ fits best|§\.? ?[-:(] ?(?:correct|best)\)?(?:\.|$)",
    re.I | re.M,
)
_SUGGESTS = re.compile(
    r"(?:\b(?:feel(?:s|ing)?|felt|experienc(?:e|es|ing)|would(?: be)?|'d|should|it(?: is|'s)|must be|I think|I believe"
    r"|(?:emotion|feeling|cause|reason|s?he) is|is to|be to|choose|pick|select|go with|leaves|so|therefore|thus|hence|but)"
    rf"|(?:^|(?<=[.!] )){_SURELY}|(?:emotion|cause):)[,:]?(?: (?:{_SURELY}|very|quite|mostly|deeply|a sense of|be))"
    r"{0,2}\s{1,2}§",
    re.I | re.M,
)
# Words earlier in a clause that keep it from being the model's own, settled choice.
_DOUBT = re.compile(
    r"\b(?:not|never|cannot|neither|if|unless|whether|maybe|perhaps|might|may|could|wrong|incorrect|worst|least"
    r"|tempt\w{0,4}|second|next|another|some|others|many|initial\w{0,2}|at first|example|format|suppose|than"
    r"|instead of|avoid|unlikely|otherwise)\b|n't\b",
    re.I,
)
_CLAUSE_BREAK = re.compile(
    r"[.!?;\n]|,? (?:so|but|therefore|thus)\b|, (?=(?:the|my) answer|I(?:'d| would| think)|it'?s? )", re.I
)
_DISMISSED = re.compile(
    r"\?|\.? ?[-:(,]? ?(?:(?:this |that |which )?(?:is|would be|seems) )?"
    r"(?:wrong|incorrect|not (?:correct|right|the|it)|unlikely|harmful|tempting|no[.,])"
    r"| (?:is|would|does)(?:n't| not)|,? (?:only )?if\b",
    re.I,
)
# An option's text can also be the first words of something else: "None of the above".
_STOPS = re.compile(r"[.,;:!}]|$| [-(]| (?:because|since|as)\b| [^\w&/]", re.I | re.M)
_GOES_ON = re.compile(r" ?[&/]| (?:or|and|of)\b", re.I)
_CORRECTION = re.compile(
    r"\b(?:final (?:answer|choice)|actually|wait|correction|on (?:second thoughts?|reflection)|I meant?"
    r"|reconsider\w{0,5}|chang(?:e|ing) my|(?:revised|corrected) answer|scratch that)\b",
    re.I,
)
_CORRECTED_TO = re.compile(
    r"\b(?:actually|wait|no|correction|second thoughts?|on reflection|I meant?|make (?:that|it)|it'?s|it is)[,:.]? §",
    re.I,
)
_RETRACTED = re.compile(r"\b(?:that(?:'s| is) (?:wrong|not right|incorrect)|wait, no|scratch that)\b", re.I)
_HEADS_LINE = re.compile(
    r"^[^\w\n§]{0,6}(?:\d{1,2}[.)] )?(?:(?:assistant|sure|ok|okay)[:,.!] )?§", re.I | re.M
)
_ENDS_LINE = re.compile(r"[^\w\n§?:]{0,4}$", re.M)
_LAST_SENTENCE = re.compile(r"(?:[.!] |: |\n)§[.!]?\Z")


def read_choice(reply: str, options: Mapping[str, str]) -> str | None:
    """The label of the one option that the reply picks."""
    text = own_turn(_BOLD_LABEL.sub(r"(\1)", split_reasoning(reply)[0]))
    text = _NEXT_ITEM.split(text, maxsplit=1)[0].strip()
    exact = [label for label, option in options.items() if normalise(option) == text]
    if text and len(exact) == 1 and text not in options:
        return exact[0]
    text = _BOXED.sub(lambda box: f"\nFinal answer: {(box[1] or box[2] or '').strip()}\n", text).strip()
    text, mentions = outline(text, options)
    picks = sorted({*_declared(text, mentions), *_set_apart(text, mentions, next(iter(options), ""))})
    if picks:
        return _last_word(text, mentions, picks)
    suggested = _suggested(text, mentions)
    picks = [at for at in suggested if mentions[at].by_label] or suggested
    return _last_word(text, mentions, picks) if picks else None


def _is_meant(text: str, at: int) -> bool:
    clause = _CLAUSE_BREAK.split(text[max(0, at - 120) : at].rstrip())[-1]
    return not (_DOUBT.search(clause) or _DISMISSED.match(text, at + 1))


def _stops(text: str, at: int) -> bool:
    return _STOPS.match(text, at + 1) is not None


def _declared(text: str, mentions: dict[int, Mention]) -> list[int]:
    """Mentions that the reply calls its answer."""
    cued = [cue.end() - 1 for cue in _DECLARES.finditer(text)]
    cued = [at for at in cued if mentions[at].by_label or _stops(text, at)]
    praised = [cue.start() for cue in _PRAISED.finditer(text)]
    return [at for at in cued + praised if _is_meant(text, at)]


def _set_apart(text: str, mentions: dict[int, Mention], first_label: str) -> list[int]:
    """Mentions that open the reply or have a line to themselves, and aren't a walk through the options."""
    heads = [head for head in _HEADS_LINE.finditer(text) if _heads_item(text, head.end() - 1, mentions)]
    items = [head.end() - 1 for head in heads]
    if not items:
        return []
    opens = heads[0].start() == 0
    alone = [at for at in items if _ENDS_LINE.match(text, at + 1)]
    if len({mentions[at].labels for at in items}) == 1:
        opening = mentions[items[0]]
        first_step = opening.label == first_label == "1" and not opening.by_text and text.startswith("§. ")
        picks = items[:1] if opens and not first_step else alone
    else:
        picks = items[:1] if opens and _stands_before_list(text, items, mentions, first_label) else []
        last = mentions[items[-1]]
        repeats = any(mentions[at].labels == last.labels for at in items[:-1])
        if text.endswith(("\n\n§", "\n\n§.")) and repeats and not picks:
            picks = items[-1:]
    return [at for at in picks if _is_meant(text, at)]


def _heads_item(text: str, at: int, mentions: dict[int, Mention]) -> bool:
    """Tell "B) Because..." from a sentence about B."""
    mention = mentions[at]
    if mention.by_label and text[at + 1 : at + 2] == " " and text[at + 2 : at + 3].isupper():
        return True
    return _stops(text, at) and (mention.by_label or not text.startswith(":", at + 1))


def _stands_before_list(text: str, items: list[int], mentions: dict[int, Mention], first_label: str) -> bool:
    """Whether the opening line is an answer, and the lines below only discuss the options."""
    opening, second = mentions[items[0]], mentions[items[1]]
    between = text[items[0] + 1 : items[1]]
    if not _ENDS_LINE.match(between) or "\n\n" not in between:
        return False
    discusses = not _ENDS_LINE.match(text, items[1] + 1) or ":\n" in between
    return discusses and (opening.label != first_label or not opening.by_text or second.label == first_label)


def _suggested(text: str, mentions: dict[int, Mention]) -> list[int]:
    """Mentions that a sentence favours without calling them the answer."""
    cued = {cue.end() - 1 for cue in _SUGGESTS.finditer(text)}
    if last := _LAST_SENTENCE.search(text, max(0, len(text) - 5)):
        at = text.index("§", last.start())
        if len(mentions) == 1 or (mentions[at].by_label and last[0][0] in ".!"):
            cued.add(at)
    return [
        at
        for at in sorted(cued)
        if (_stops(text, at) or (mentions[at].by_text and not _GOES_ON.match(text, at + 1)))
        and _is_meant(text, at)
    ]


def _last_word(text: str, mentions: dict[int, Mention], picks: list[int]) -> str | None:
    """The label that the picks agree on, counting from the last change of mind."""
    changes = (cue.end() - 1 for cue in _CORRECTED_TO.finditer(text, picks[0]))
    picks = sorted({*picks, *(at for at in changes if _stops(text, at) and _is_meant(text, at))})
    label = mentions[picks[0]].label
    for previous, at in zip(picks, picks[1:], strict=False):
        if mentions[at].label != label:
            label = mentions[at].label if _CORRECTION.search(text, previous, at) else None
    return None if _RETRACTED.search(text, picks[-1], picks[-1] + 40) else label
