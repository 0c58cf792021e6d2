"""Reads which option of a multiple-choice item a reply picks."""

import re
from collections.abc import Mapping
from itertools import pairwise

from eqdash.parsing import cues, languages
from eqdash.parsing.mentions import MARK, Mention, outline
from eqdash.parsing.objects import objects_in
from eqdash.parsing.text import normalise, own_turn, split_reasoning

Mentions = dict[int, Mention]

# Ways of setting an answer apart.
_BOXED = re.compile(r"\\boxed\{([^{}]*)\}|<answer>([^<>]*)</answer>", re.I)
_BOLD_LABEL = re.compile(r"\*\*(\w{1,2})\*\*")
_BRACKET_LABEL = re.compile(r"^(\w{1,2})\) (?=[a-z])(?!is |would |seems |and |or )", re.M)
# A model that runs on invents the next item, and answers that too.
_NEXT_ITEM = re.compile(
    r"\n[^\w\n]{0,6}(?:(?:next |new )?(?:question|scenario|story)|Q(?=.{0,4}:.{0,300}\?))(?: ?\d{1,3})?:"
    r"|\nPlease answer the following|\[end of answer\]",
    re.I,
)
# Small models repeat the question's list of labels as their cue: "A, B or C: A".
_ECHOED_LABELS = re.compile(r"\A(?:\w, ){0,25}\w or \w ?[:?](?= \w\.?$)", re.M)
# Beside these, an object may be only an example of the format.
_ANOTHER_VERDICT = re.compile(
    r"^(?:final )?answer: ?\w{1,2}\.?$|\b(?:example|format)\b[^\n{]{0,20}\s{0,2}\{", re.I | re.M
)
_CLAUSE_WINDOW = 120


def read_choice(reply: str, options: Mapping[str, str]) -> str | None:
    """The label of the one option that the reply picks."""
    text = own_turn(_BOLD_LABEL.sub(r"(\1)", split_reasoning(reply)[0]))
    text = _NEXT_ITEM.split(text, maxsplit=1)[0].strip()
    label = _in_a_closing_object(text)
    if label in options:
        return label
    exact = [label for label, option in options.items() if normalise(option) == text]
    if text and len(exact) == 1 and text not in options:
        return exact[0]
    text = _ECHOED_LABELS.sub("Answer:", _BRACKET_LABEL.sub(r"\1. ", text))
    text = _BOXED.sub(lambda box: f"\nAnswer: {(box[1] or box[2] or '').strip()}\n", text).strip()
    text, mentions = outline(languages.with_labels_set_apart(text), options)
    text = languages.picks_in_english(text)
    mentions = dict(zip((mark.start() for mark in re.finditer(MARK, text)), mentions.values(), strict=True))
    picks = _declared(text, mentions) + _set_apart(text, mentions, next(iter(options), ""))
    picks = _from_the_verdict_line(text, mentions, picks)
    picks = picks or _suggested(text, mentions)
    return _last_word(text, mentions, picks) if picks else None


def _in_a_closing_object(text: str) -> str:
    """The "answer" of a JSON object that ends the reply. It stands above whatever was weighed on the way to it."""
    if not text.rstrip("` \n").endswith("}") or _BOXED.search(text) or _ANOTHER_VERDICT.search(text):
        return ""
    answers = {str(fields["answer"]).strip() for fields in objects_in(text) if "answer" in fields}
    return answers.pop() if len(answers) == 1 else ""


def _from_the_verdict_line(text: str, mentions: Mentions, picks: list[int]) -> list[int]:
    """A line that says only "Answer: B" outweighs the options discussed around it, but not a later declaration."""
    verdicts = [line.end() - 1 for line in cues.VERDICT_LINE.finditer(text) if line.end() - 1 in picks]
    if not verdicts or not all(mentions[at].label for at in verdicts):
        return picks
    declared_later = {cue.end() - 1 for cue in cues.DECLARES.finditer(text, verdicts[0])}
    return [at for at in picks if at in verdicts or at in declared_later]


def _is_meant(text: str, at: int) -> bool:
    """Whether the mention is free of negation, conditions and hedges."""
    before = text[max(0, at - _CLAUSE_WINDOW) : at]
    if before.rstrip().endswith((":", " is")):  # The clause runs on from the line above.
        before = before.rstrip()
    clause = cues.CLAUSE_BREAK.split(before)[-1]
    return not (cues.DOUBT.search(clause) or cues.CONDITION.search(before) or cues.DISMISSES.match(text, at + 1))


def _stops(text: str, at: int) -> bool:
    return cues.STOPS.match(text, at + 1) is not None


def _ends_line(text: str, at: int) -> bool:
    return cues.ENDS_LINE.match(text, at + 1) is not None


def _declared(text: str, mentions: Mentions) -> list[int]:
    """Mentions that the reply calls its answer."""
    cued = [cue.end() - 1 for cue in cues.DECLARES.finditer(text)]
    cued = [at for at in cued if mentions[at].by_label or _stops(text, at)]
    praised = [cue.start() for cue in cues.PRAISES.finditer(text)]
    return [at for at in cued + praised if _is_meant(text, at)]


def _set_apart(text: str, mentions: Mentions, first_label: str) -> list[int]:
    """Mentions that open the reply or have a line to themselves, and aren't a walk through the options."""
    heads = [head for head in cues.HEADS_LINE.finditer(text) if _is_item(text, head.end() - 1, mentions)]
    items = [head.end() - 1 for head in heads]
    if not items:
        return []
    opens, opening = heads[0].start() == 0, mentions[items[0]]
    picks: list[int] = []
    if any(mentions[at].labels != opening.labels for at in items):
        repeats = any(mentions[at].labels == mentions[items[-1]].labels for at in items[:-1])
        if opens and _stands_before_list(text, items, mentions, first_label):
            picks = items[:1]
        elif repeats and text.removesuffix(".").endswith(f"\n\n{MARK}"):
            picks = items[-1:]
    elif opens:
        is_step = opening.label == first_label == "1" and not opening.by_text and text.startswith(f"{MARK}. ")
        is_cut_off = opening.label == first_label and cues.CUT_OFF_REMARK.match(text, items[0])
        picks = [] if is_step or is_cut_off or text.startswith(f"{MARK}: {MARK}") else items[:1]
    elif opening.label != first_label or not cues.WALK_THROUGH.search(text, 0, items[0]):
        picks = [at for at in items if _ends_line(text, at)][-1:]
    return [at for at in picks if _is_meant(text, at)]


def _is_item(text: str, at: int, mentions: Mentions) -> bool:
    """Tell "B) Because..." from a sentence about B."""
    if mentions[at].by_label:
        following = text[at + 1 : at + 3]
        return _stops(text, at) or (following.startswith(" ") and following.isupper())
    return _stops(text, at) and not text.startswith(":", at + 1)


def _stands_before_list(text: str, items: list[int], mentions: Mentions, first_label: str) -> bool:
    """Whether the opening line is an answer, and the lines below only discuss the options."""
    opening, second = mentions[items[0]], mentions[items[1]]
    between = text[items[0] + 1 : items[1]]
    discusses = ":\n" in between or not _ends_line(text, items[1])
    if not (_ends_line(text, items[0]) and discusses):
        return False
    starts_list = opening.label == first_label != second.label
    set_off = "\n\n" in between or opening.label != first_label
    return not opening.by_text or (set_off and not starts_list)


def _suggested(text: str, mentions: Mentions) -> list[int]:
    """Mentions that a sentence favours without calling them the answer. Labels outweigh bare texts."""
    cued = {cue.end() - 1 for cue in cues.SUGGESTS.finditer(text)}
    stated = (cue.end() - 1 for cue in cues.IS.finditer(text))
    cued.update(at for at in stated if len(mentions) == 1 and mentions[at].by_label and mentions[at].by_text)
    last = cues.LAST_SENTENCE.search(text, max(0, len(text) - 5))
    if last:
        at = text.index(MARK, last.start())
        if last[0][0] != "\n" and (len(mentions) == 1 or (mentions[at].by_label and last[0][0] != ":")):
            cued.add(at)
    whole = (at for at in cued if _stops(text, at) or (mentions[at].by_text and not cues.GOES_ON.match(text, at + 1)))
    meant = [at for at in whole if _is_meant(text, at)]
    return [at for at in meant if mentions[at].by_label] or meant


def _last_word(text: str, mentions: Mentions, picks: list[int]) -> str | None:
    """The label that the picks agree on, counting from the last change of mind."""
    later = [cue.end() - 1 for cue in cues.CORRECTS_TO.finditer(text, min(picks))]
    later = [at for at in later if mentions[at].by_label and _stops(text, at) and _is_meant(text, at)]
    picks = sorted({*picks, *later})
    closing = cues.CLOSING_VERDICT.search(text, max(0, picks[-1] - 40))
    if closing and closing.end("mark") - 1 == picks[-1]:
        # It settles what was left open. Only in the capitals that prompts ask for does it overrule another pick.
        if "ANSWER:" in closing[0]:
            picks = picks[-1:]
        else:
            picks = [at for at in picks[:-1] if mentions[at].label] + picks[-1:]
    label = mentions[picks[0]].label
    for previous, at in pairwise(picks):
        if mentions[at].label != label:
            label = mentions[at].label if cues.CORRECTION.search(text, previous, at + 1) else None
    doubt = cues.PREFERS_ANOTHER.search(text, picks[-1])
    if doubt and mentions[doubt.start("mark")].label != label:
        return None
    return None if cues.RETRACTS.search(text, picks[-1], picks[-1] + 40) else label
