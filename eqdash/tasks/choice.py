"""Multiple choice: pick one option, or one for each of two questions."""

import re
from collections.abc import Mapping, Sequence

from eqdash.core.records import ChoiceItem, Message, Reading, Settings
from eqdash.readers.choice import read_choice
from eqdash.readers.text import split_reasoning

PROMPT_VERSION = 1
TEMPERATURE = 0.0
MAX_TOKENS = 4096
TRIES = 1
UNREAD_SCORE: float | None = 0.0
SCALE = 100
LOWEST, HIGHEST = 0.0, 1.0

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


def messages(item: ChoiceItem, settings: Settings) -> list[Message]:
    return [{"role": "user", "content": item.prompt or prompt(item)}]


def read(item: ChoiceItem, text: str) -> tuple[Reading | None, None]:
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
