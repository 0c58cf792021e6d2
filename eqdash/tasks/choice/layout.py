"""A choice item in a pack: the ways in which teams and public sets write a question and its options."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from string import ascii_uppercase

from eqdash.core.records import Item, digest, folded
from eqdash.tasks.choice import answer_keys
from eqdash.tasks.choice.answer_keys import Question
from eqdash.tasks.choice.item import ChoiceItem
from eqdash.tasks.layout import Column, Entry, Layout, Role, first_of, quoted, unpacked

ROLES = {
    "question": Role(
        "The question",
        "question, question text, stem, prompt, query, problem, input, text, ctx, sentence, goal, "
        "pregunta, frage, pergunta, 问题, 質問, 問題, 질문",
    ),
    "context": Role(
        "Part of the question",
        "context, background, scenario, situation, story, dialogue, dialog, conversation, message, messages, "
        "customer message, passage, premise, contexto, kontext, contexte, escenario, szenario, 场景, 状況, 상황",
        repeats=True,
    ),
    "option": Role(
        "One option",
        stems=", option, choice, answer, ans, opt, op, ending, sol, opción, opção, antwort, choix, 选项, 選択肢, 보기",
        repeats=True,
        lettered=True,
    ),
    "options": Role(
        "The options, all in one",
        "options, choices, answer choices, answer options, answers, endings, candidates, alternatives, mc1 targets, "
        "target scores, opciones, optionen, choix, opções, 选项, 選択肢, 보기",
    ),
    "answer": Role(
        "The right answer",
        "answer, correct answer, right answer, best answer, answer key, correct option, correct choice, correct, key, "
        "label, gold, cop, target, ideal, solution, expected, expected answer, respuesta, respuesta correcta, antwort, "
        "richtige antwort, lösung, réponse, bonne réponse, resposta, resposta correta, "
        "答案, 正确答案, 正解, 答え, 정답",
    ),
    "answer index": Role(
        "The right option's place, from 0", "answer index, answer idx, correct index, gold index, label index"
    ),
    "answer number": Role("The right option's place, from 1", "answer number, answer no, correct number"),
    "wrong answer": Role(
        "One wrong answer",
        "wrong answer, incorrect answer, best incorrect answer, distractor",
        stems="wrong answer, incorrect answer, distractor, wrong, incorrect",
        repeats=True,
    ),
    "wrong answers": Role("All the wrong answers", "wrong answers, incorrect answers, distractors, wrong, incorrect"),
}
_LABEL = re.compile(r"[A-Za-z]|\d\d?")
_LABELLED_LINE = re.compile(r"\(?([A-Za-z1-9])[.):] +(.+)")


def _reconcile(columns: list[Column]) -> list[Column]:
    options = _run_of_options([column for column in columns if column.role == "option"])
    has_options = bool(options) or any(column.role == "options" for column in columns)
    unused = ("option", "wrong answer", "wrong answers") if has_options else ("option",)
    return [
        options.get(column.place) or (column._replace(role="") if column.role in unused else column)
        for column in columns
    ]


def _run_of_options(columns: list[Column]) -> dict[int, Column]:
    """Options are named in one way and run on from A, 0 or 1. So a lone column N is a row number."""
    numbers = list(map(str, range(27)))
    runs = []
    for stem in dict.fromkeys(column.stem for column in columns):
        by_label = {column.label: column for column in columns if column.stem == stem}
        for labels in (ascii_uppercase, numbers, numbers[1:]):
            runs.append([by_label[label] for label in takewhile(by_label.__contains__, labels)])
    runs = [run for run in runs if len(run) > 1]
    from_zero = next((run for run in runs if run[0].label == "0"), None)
    if from_zero and runs[0][0].label != "A":
        runs = [[column._replace(label=label) for column, label in zip(from_zero, ascii_uppercase, strict=False)]]
    # Some items of a pack may have letters and others numbers. But beside A and B, "answer 1" and "answer 2" are more
    # likely to be two raters' answers.
    usual = [run for run in runs if run[0].stem in ("", "option", "choice")]
    return {column.place: column for run in usual or runs[:1] for column in run}


def _items(entries: Sequence[Entry]) -> Iterator[Item]:
    questions = list(map(_question, entries))
    for question, answer in zip(questions, answer_keys.labels(questions), strict=True):
        yield ChoiceItem(question=question.text, options=question.options, answer=answer, **question.entry.common)


def _question(entry: Entry) -> Question:
    asked, listed = entry.value("question"), entry.value("options")
    if isinstance(asked, dict) and (stem := first_of(asked, "stem", "text", "question")):
        listed = listed or first_of(asked, "choices", "options")
        asked = stem
    has_no_question = asked is None and not (entry.in_a_sheet and entry.cells("question"))
    if has_no_question and entry.value("context") is not None:
        # The scenario asks the question itself.
        text = entry.context()
    else:
        text = entry.after_its_context(entry.text("question", asked))
    answer = _answer(entry)
    in_columns = sorted(entry.cells("option"), key=lambda cell: (len(cell[0].label), cell[0].label))
    if any(value is not None for _, value in in_columns) and (entry.in_a_sheet or listed is None):
        if listed is not None:
            entry.cautions.append("the options stand in columns of their own, so the list of them is left out")
        options = _checked(entry, _from_columns(entry, in_columns))
        labels = [column.label for column, _ in in_columns]
        return Question(entry, text, options, answer, is_a_list=False, columns=labels)
    if entry.cells("wrong answer") or entry.cells("wrong answers"):
        return _with_wrong_answers(entry, text, answer)
    given, marked = _from_one_field(listed)
    is_a_list = not isinstance(listed, dict) and any(label == "A" for _, label, _ in given)
    return Question(entry, text, _checked(entry, given), marked if answer is None else answer, is_a_list)


def _answer(entry: Entry) -> object:
    answer = entry.value("answer")
    return answer[0] if isinstance(answer, list) and len(answer) == 1 else answer


Option = tuple[str | Column, str, object]


def _from_columns(entry: Entry, cells: list[tuple[Column, object]]) -> list[Option]:
    options: list[Option] = [(column, column.label, value) for column, value in cells if value is not None]
    if len(options) < 2:
        entry.wrong(next((column for column, value in cells if value is None), "option"), _HOW_MANY)
    return options


_HOW_MANY = "a question needs 2 to 26 options"


def _lettered(where: str, texts: Sequence[object]) -> list[Option]:
    return [(where, chr(ord("A") + place), text) for place, text in enumerate(texts)]


def _from_one_field(listed: object) -> tuple[list[Option], object]:
    """The options, and the right one's label where the list itself marks it."""
    given = unpacked(listed)
    if isinstance(given, str):
        given = _in_a_cell(given)
    if isinstance(given, dict) and isinstance(texts := first_of(given, "text", "choices"), list):
        # A list of texts beside a list of labels, or of marks.
        labels = first_of(given, "label", "labels")
        if not isinstance(labels, list) or len(labels) != len(texts):
            return _lettered("options", texts), None
        if _are_marks(labels):
            return _lettered("options", texts), chr(ord("A") + labels.index(1))
        return [("options", str(label), text) for label, text in zip(labels, texts, strict=True)], None
    if (
        isinstance(given, dict)
        and _are_marks(marks := list(given.values()))
        and not all(map(_LABEL.fullmatch, map(str, given)))
    ):
        return _lettered("options", list(given)), chr(ord("A") + marks.index(1))
    if isinstance(given, dict):
        return [("options", str(label), text) for label, text in given.items()], None
    return _from_a_list(given if isinstance(given, list) else [])


def _in_a_cell(cell: str) -> list[str] | dict[str, str]:
    """Options on lines or between separators, by their labels if they start with those."""
    parts = _split(cell)
    matches = [match for part in parts if (match := _LABELLED_LINE.fullmatch(part))]
    labels = "".join(match[1] for match in matches).upper()
    is_labelled = len(matches) == len(parts) and labels in (ascii_uppercase[: len(parts)], "123456789"[: len(parts)])
    return {match[1].upper(): match[2] for match in matches} if is_labelled else parts


def _from_a_list(given: list[object]) -> tuple[list[Option], object]:
    options, marked = list[Option](), []
    for where, label, option in _lettered("options", given):
        if isinstance(option, dict):
            label = str(first_of(option, "label", "key") or label)
            if first_of(option, "correct", "is_correct") is True:
                marked.append(label)
            option = first_of(option, "text", "content", "value")
        options.append((where, label, option))
    return options, marked[0] if len(marked) == 1 else None


def _are_marks(values: list[object]) -> bool:
    """Whether these are a 1 for the right option, and a 0 for each of the others."""
    return values.count(1) == 1 and values.count(0) == len(values) - 1


def _split(cell: str) -> list[str]:
    separator = next((mark for mark in "\n|;" if mark in cell.strip()), "\n")
    return [part.strip() for part in cell.split(separator) if part.strip()]


def _with_wrong_answers(entry: Entry, text: str, answer: object) -> Question:
    several = unpacked(entry.value("wrong answers"))
    if isinstance(several, str):
        several = _split(several)
    if isinstance(several, list):
        wrong = several
    else:
        wrong = [several] if several is not None else []
    right = entry.text("answer", answer)
    others = [entry.text("wrong answers", answer) for answer in wrong]
    others += [entry.text(column, value) for column, value in entry.cells("wrong answer") if value is not None]
    if not others:
        entry.wrong("wrong answers" if entry.cells("wrong answers") else "wrong answer", "this is missing or empty")
    if entry.mistakes:
        return Question(entry, text, {}, right, is_a_list=False)
    # The order is as good as random, so the right answer is not always A. It is the same on every reading.
    texts = sorted(dict.fromkeys([right, *others]), key=lambda option: digest([folded(text), folded(option)]))
    options = _checked(entry, _lettered("answer", texts))
    if right in others:
        entry.wrong("answer", f"{quoted(right)} stands among the wrong answers too")
    return Question(entry, text, options, f"option {chr(ord('A') + texts.index(right))}", is_a_list=False)


def _checked(entry: Entry, given: list[Option]) -> dict[str, str]:
    if not 2 <= len(given) <= 26:
        if all(mistake.cause != _HOW_MANY for mistake in entry.mistakes):
            entry.wrong("option" if entry.cells("option") and not given else "options", _HOW_MANY)
        return {}
    options: dict[str, str] = {}
    seen = set()
    for where, name, value in given:
        label = name.strip()
        text = entry.text(where, str(value) if isinstance(value, bool) else value)
        if not _LABEL.fullmatch(label) or label.upper() in map(str.upper, options):
            entry.wrong(where, f"the label {quoted(label)} must be a letter or number, used once")
        if text and folded(text) in seen:
            entry.wrong(where, f"{quoted(text)} stands twice among the options")
        seen.add(folded(text))
        options[label] = text
    return options


def _cells(item: ChoiceItem) -> dict[str, str]:
    clash = item.answer.casefold() in map(str.casefold, item.options.values())
    return {"question": item.question, **item.options, "answer": ("option " if clash else "") + item.answer}


LAYOUT = Layout(
    about="Choice: a question, its options and the right one.",
    starter="starter-awareness",
    roles=ROLES,
    needs=[
        ["question", "context"],
        ["options", "option", "wrong answers", "wrong answer"],
        ["answer", "answer index", "answer number"],
    ],
    usual_columns="question, A, B and answer",
    vital_names=["answer", "correct answer", "option "],
    reconcile=_reconcile,
    items=_items,
    cells=_cells,
    additions={"An option": ["@"]},
)
