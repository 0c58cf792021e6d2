"""Multiple choice: pick one option, or one for each of two questions."""

import random
import re
from collections.abc import Mapping, Sequence

from eqdash.core import lookups
from eqdash.core.records import Answer, ChatMessage, ParsedAnswer
from eqdash.core.run_settings import Settings
from eqdash.parsing.choice import read_choice
from eqdash.parsing.text import split_reasoning
from eqdash.tasks.base import Task
from eqdash.tasks.choice.item import ChoiceItem
from eqdash.tasks.choice.layout import LAYOUT

_PART = re.compile(r"(?:answer|question) ([12])[*_ ]{0,3}[:.)]", re.IGNORECASE)


def prompt(item: ChoiceItem) -> str:
    """eqdash's own wording, which asks for a reason so that a wrong answer explains itself."""
    asked = f"{item.question}\n\n{_listed(item.options)}"
    if item.second:
        return (
            f"Question 1: {asked}\n\nQuestion 2: {item.second.question}\n\n{_listed(item.second.options)}\n\n"
            "Choose the best option for each question. Reply in this layout:\n\n"
            "Answer 1: <label>\nAnswer 2: <label>"
        )
    *others, last = item.options
    return (
        f"{asked}\n\nWhich option is best: {', '.join(others)} or {last}? "
        "Give your choice first, then your reason in one sentence."
    )


def _listed(options: Mapping[str, str]) -> str:
    return "\n".join(f"{label}. {text}" for label, text in options.items())


def messages(item: ChoiceItem, settings: Settings) -> list[ChatMessage]:
    return [{"role": "user", "content": item.prompt or prompt(item)}]


def _quoted_parts(item: ChoiceItem) -> list[str]:
    """Each option comes with its label, since a reply's "B" means nothing under another order."""
    if item.second:
        return []
    return [item.question, *(f"{label} {text}" for label, text in item.options.items())]


def read(item: ChoiceItem, text: str) -> tuple[ParsedAnswer | None, None]:
    if not item.second:
        return read_choice(text, item.options), None
    text = split_reasoning(text)[0]
    pieces = _PART.split(text)
    parts = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    if not parts and len(lines := [line for line in text.splitlines() if line.strip()]) == 2:
        parts = {"1": lines[0], "2": lines[1]}
    first = read_choice(parts.get("1", "").strip("*_ \n"), item.options)
    second = read_choice(parts.get("2", "").strip("*_ \n"), item.second.options)
    return (f"{first}+{second}" if first and second else None), None


def expected(item: ChoiceItem) -> str:
    return f"{item.answer}+{item.second.answer}" if item.second else item.answer


def score(item: ChoiceItem, reading: str) -> float:
    return float(reading == expected(item))


def reordered(item: ChoiceItem, order: Sequence[int], **fields: object) -> ChoiceItem:
    """The same question with its options in another order, under the same labels."""
    labels, texts = list(item.options), list(item.options.values())
    options = {label: texts[index] for label, index in zip(labels, order, strict=True)}
    answer = labels[list(order).index(labels.index(item.answer))]
    return item.changed(options=options, answer=answer, prompt="", **fields)


def rotations(item: ChoiceItem) -> list[ChoiceItem]:
    """The question with its right answer in each position. The first keeps the item's id and order."""
    count = len(item.options)
    return [
        reordered(
            item,
            [(index + turn) % count for index in range(count)],
            id=f"{item.id}~{turn}" if turn else item.id,
            group=item.group or item.id,
        )
        for turn in range(count)
    ]


def shuffled(item: ChoiceItem) -> ChoiceItem:
    order, right = list(range(len(item.options))), list(item.options).index(item.answer)
    while order[right] == right:
        random.shuffle(order)
    return reordered(item, order)


def emotion_named(option: str) -> str:
    """The emotion that an option names; a pair such as `Joy & Guilt` is one of its own."""
    return " & ".join(sorted(lookups.emotion(word).emotion for word in option.split("&")))


def _emotions(item: ChoiceItem) -> list[str]:
    """The right option, if that is an emotion."""
    right = item.options[item.answer]
    if len(right) >= 40:
        return []
    is_listed = all(lookups.emotion(word).family != "other" for word in right.split("&"))
    if is_listed or (item.dimension == "emotion" and " " not in right):
        return [emotion_named(right)]
    return []


def _errors(item: ChoiceItem, answer: Answer) -> list[tuple[str, float]]:
    if answer.score is None:
        return []
    return [(emotion, 1 - answer.score) for emotion in _emotions(item)]


def _quotes_an_option(item: ChoiceItem, reply: str) -> bool:
    """An option may itself decline something, and quoting it is no refusal of the task."""
    return any(len(option) > 20 and option in reply for option in item.options.values())


def _baselines(items: Sequence[ChoiceItem]) -> dict[str, list[float]]:
    scores: dict[str, list[float]] = {"chance": [], "the first option": [], "the longest option": []}
    for item in items:
        chance, first, longest = 100.0, 100.0, 100.0
        for part in (item, item.second) if item.second else (item,):
            chance /= len(part.options)
            first *= part.answer == next(iter(part.options))
            longest *= part.answer == max(part.options.items(), key=lambda option: len(option[1]))[0]
        for of_a_baseline, score in zip(scores.values(), (chance, first, longest), strict=True):
            of_a_baseline.append(score)
    return scores


TASK = Task(
    record=ChoiceItem,
    layout=LAYOUT,
    temperature=0.0,
    prompt=messages,
    gist=lambda item: item.question,
    details=lambda item: [_listed(item.options)],
    quoted_parts=_quoted_parts,
    open_question=lambda item: [{"role": "user", "content": item.question}],
    # A benchmark's own prompt asks for a bare label, which makes no demo.
    for_a_demo=lambda item: item.changed(prompt=""),
    rotations=rotations,
    shuffled=shuffled,
    reader=read,
    quotes_the_item=_quotes_an_option,
    score=score,
    expected=expected,
    pass_rule="An item passes when the option picked is the right one.",
    label_field="answer",
    unread_score=0.0,
    highest=1.0,
    scale=100,
    unit="Accuracy (%)",
    right_or_wrong=True,
    scores_the_model=True,
    baselines=_baselines,
    emotion_error="miss",
    emotions=_emotions,
    errors=_errors,
    # Two runs that disagree on a fifth of the items.
    spread=45.0,
)
