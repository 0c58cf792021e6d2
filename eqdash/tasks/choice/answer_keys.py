"""Which option a pack's answer means. It may be a label, an option's text, or a place counted from 0 or from 1."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash.core.records import folded
from eqdash.tasks.layout import Entry, quoted

_SAY_WHICH = "name the column “answer index” if it counts from 0, or “answer number” if from 1, or use letters"


class Question(NamedTuple):
    entry: Entry
    text: str
    options: dict[str, str]
    # As the file gives it.
    answer: object
    # The options came as a bare list, with no labels of their own.
    is_a_list: bool
    # The labels of the columns that options may stand in. An empty one still takes up a place.
    columns: Sequence[str] = ()


def labels(questions: Sequence[Question]) -> Iterator[str]:
    """The right option's label for each. What a number means is told from the whole file, not from its own row."""
    answered = [question for question in questions if question.options and question.answer is not None]
    numbered = [(question, number) for question in answered if (number := _whole_number(question.answer)) is not None]
    are_places = 2 * len(numbered) > len(answered) and _are_places(numbered)
    first = _first_place(numbered) if are_places else None
    for question in questions:
        number = _whole_number(question.answer)
        if not question.options:
            yield ""
        elif question.answer is None:
            yield _from_its_own_column(question)
        elif not are_places or number is None:
            yield _named(question)
        elif first is None:
            is_text = "an option's text, " if _matches(question) else ""
            may_be = f"may be {is_text}a place counted from 0, or one counted from 1"
            question.entry.wrong("answer", f"{quoted(number)} is ambiguous, as it {may_be}: {_SAY_WHICH}")
            yield ""
        else:
            question.entry.cautions.append(f"the answer is read as the option's place, counted from {first}")
            yield _at(question, "answer", number, first)


def _whole_number(value: object) -> int | None:
    if isinstance(value, list | dict):
        match = None
    else:
        match = re.fullmatch(r"([0-9]{1,6})(?:\.0)?", str(value).strip())
    return int(match[1]) if match else None


def _are_places(numbered: list[tuple[Question, int]]) -> bool:
    """Whether numbers stand, or may stand, for places in the list, and not for labels or texts.

    Among "Sad" and "Glad", a 1 is a place. Among "1" and "2" it may be either, and among "1" and "40" with an answer
    of 40 elsewhere in the file, it is a text.
    """
    fitting = [(question, number) for question, number in numbered if number <= len(question.options)]
    unmatched = sum(not _matches(question) for question, _ in fitting)
    if unmatched:
        # Where most are a label or a text, the few that are not are slips, and must not change the others' keys.
        has_a_zero_for_labels_from_1 = any(not number and "1" in question.options for question, number in fitting)
        return 2 * unmatched >= len(numbered) or (has_a_zero_for_labels_from_1 and _none_is_the_last(numbered))
    # Each is also an option's text. That is what it means, unless a program may have written an index.
    by_a_program = all(
        question.is_a_list and (question.entry.in_a_sheet or type(question.answer) is int) for question, _ in numbered
    )
    return by_a_program and len(fitting) == len(numbered)


def _none_is_the_last(numbered: list[tuple[Question, int]]) -> bool:
    return all(number < len(question.options) for question, number in numbered)


def _first_place(numbered: list[tuple[Question, int]]) -> int | None:
    """Only places counted from 0 hold a 0, and only those counted from 1 reach the number of options."""
    if all(_matches(question) for question, _ in numbered):
        return None
    zeros = sum(number == 0 for _, number in numbered)
    lasts = sum(number == len(question.options) for question, number in numbered)
    if zeros == lasts:
        return None
    return 0 if zeros > lasts else 1


def _from_its_own_column(question: Question) -> str:
    entry = question.entry
    for role, first in (("answer index", 0), ("answer number", 1)):
        value = entry.value(role)
        if value is not None:
            return _at(question, role, value, first)
    roles = [role for role in ("answer", "answer index", "answer number") if entry.cells(role)]
    entry.wrong(roles[0] if roles else "answer", "this is missing or empty")
    return ""


def _at(question: Question, role: str, value: object, first: int) -> str:
    by_place = dict(enumerate(question.columns or question.options, first))
    number = _whole_number(value)
    label = "" if number is None else by_place.get(number, "")
    if label not in question.options:
        question.entry.wrong(role, f"{quoted(value)} is not an option's place from {first} to {max(by_place)}")
    return label


def _matches(question: Question) -> list[str]:
    answer = str(question.answer).strip()
    if answer in question.options and not question.entry.in_a_sheet:
        return [answer]
    spelled = folded(answer)
    bare = spelled.removeprefix("option ").strip("().:")
    return [
        label
        for label, text in question.options.items()
        if bare == label.casefold() or spelled in (folded(text), folded(f"{label}. {text}"), folded(f"{label}) {text}"))
    ]


def _named(question: Question) -> str:
    entry, answer = question.entry, quoted(question.answer)
    matches = _matches(question)
    if not matches:
        entry.wrong("answer", f"{answer} is none of the labels {', '.join(question.options)}, nor an option")
    elif len(matches) > 1:
        choices = " or ".join(f"“option {label}”" for label in matches)
        entry.wrong("answer", f"{answer} is one option's label and another's text: write {choices}")
    return "".join(matches[:1])
