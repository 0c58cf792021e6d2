"""A rubric item in a pack: a conversation, and criteria that may have weights."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqdash.core.records import Item, Message, folded
from eqdash.tasks.layout import Column, Entry, Layout, Role, first_of, quoted, unpacked
from eqdash.tasks.rubric import conversations
from eqdash.tasks.rubric.item import RubricItem

ROLES = {
    "conversation": Role(
        "The conversation, or the user's message",
        "messages, conversation, message, conversations, chat, dialogue, dialog, transcript, user message, "
        "customer message, prompt, question, input, query, conversación, conversa, gespräch, mensaje, nachricht, "
        "mensagem, 对话, 会話, 대화",
    ),
    "context": Role("Part of the first message", repeats=True),
    "system": Role("The system prompt", "system, system prompt, system message", repeats=True),
    "criterion": Role(
        "One criterion",
        "criterion, criterio, kriterium, critère",
        stems="criterion, criteria, rubric, criterio, kriterium, critère",
        repeats=True,
    ),
    "weight": Role("That criterion's weight", stems="weight, points", repeats=True),
    "rubric": Role(
        "All the criteria",
        "rubric, criteria, rubrics, checklist, criterios, kriterien, critères, 评分标准, 評価基準, 평가 기준",
        repeats=True,
    ),
    "weights": Role("All the weights", "weights"),
    "assertion": Role("A promptfoo assertion", "__expected", stems="__expected", repeats=True),
}
_TEXT, _WEIGHT = ("criterion", "text", "description", "name"), ("weight", "points")
_JUDGED_ASSERTION = re.compile(r"(?:llm-rubric|grade|model-graded-closedqa)(?:\([\d.]+\))?:(.*)", re.I | re.S)


class _Criterion(NamedTuple):
    where: Column
    text: object
    weight: object = None


def _reconcile(columns: list[Column]) -> list[Column]:
    numbers = {column.label for column in columns if column.role == "criterion"}

    def is_unused(column: Column) -> bool:
        # With no underscores, "expected" is a model answer and no criterion.
        is_not_promptfoos = column.role == "assertion" and not column.name.startswith("__")
        return is_not_promptfoos or (column.role == "weight" and column.label not in numbers)

    return [column._replace(role="") if is_unused(column) else column for column in columns]


def _items(entries: Sequence[Entry]) -> Iterator[Item]:
    for entry in entries:
        messages = _messages(entry)
        given = sorted([*_in_columns(entry), *_listed(entry), *_asserted(entry)], key=lambda each: each.where.place)
        if not 1 <= len(given) <= 50:
            where = next((role for role in ("criterion", "assertion") if entry.cells(role)), "rubric")
            only = ", and only an “llm-rubric:” assertion is one" if where == "assertion" else ""
            entry.wrong(where, f"a rubric is a list of 1 to 50 criteria{only}")
            given = []
        rubric = [entry.text(each.where, each.text) for each in given]
        if len({folded(text) for text in rubric if text}) < sum(map(bool, rubric)):
            entry.wrong(given[0].where, "a criterion stands twice")
        yield RubricItem(messages=messages, rubric=rubric, weights=_weights(entry, given), **entry.common)


def _messages(entry: Entry) -> list[Message]:
    messages = conversations.read(entry)
    if first := next((message for message in messages if message["role"] == "user"), None):
        first["content"] = entry.after_its_context(first["content"])
    prompts = [entry.text(column, value) for column, value in entry.cells("system") if value is not None]
    return [*(Message(role="system", content=prompt) for prompt in prompts), *messages]


def _in_columns(entry: Entry) -> Iterator[_Criterion]:
    weights = {column.label: value for column, value in entry.cells("weight")}
    for column, value in entry.cells("criterion"):
        if value is not None:
            yield _Criterion(column, value, weights.get(column.label))


def _listed(entry: Entry) -> Iterator[_Criterion]:
    for column, value in entry.cells("rubric"):
        given = unpacked(value)
        if isinstance(given, str):
            given = [line for line in given.split("\n") if line.strip()]
            if any(line.rstrip().endswith(":") or line[0].isspace() for line in given):
                entry.cautions.append("each line of the rubric is a criterion, even a heading or a line that runs on")
        elif not isinstance(given, list):
            given = [] if given is None else [given]
        for each in given:
            if not isinstance(each, dict):
                yield _Criterion(column, each)
                continue
            for name in each:
                if str(name).strip().lower() not in (*_TEXT, *_WEIGHT):
                    entry.cautions.append(f"a criterion's {quoted(name)} is left out")
            yield _Criterion(column, first_of(each, *_TEXT), first_of(each, *_WEIGHT))


def _asserted(entry: Entry) -> Iterator[_Criterion]:
    for column, value in entry.cells("assertion"):
        if judged := _JUDGED_ASSERTION.fullmatch(str(value).strip()):
            yield _Criterion(column, judged[1])
        elif value is not None:
            entry.cautions.append("an assertion that is no “llm-rubric:” is left out")


def _weights(entry: Entry, given: list[_Criterion]) -> list[float]:
    typed: list[tuple[str | Column, object]] = [(each.where, each.weight) for each in given]
    if given and (listed := unpacked(entry.value("weights"))) is not None:
        listed = listed if isinstance(listed, list) else re.split(r"[;\s]+|, ", str(listed).strip())
        if len(listed) != len(given):
            entry.wrong("weights", f"there must be one weight for each of the {len(given)} criteria")
            return []
        typed = [("weights", weight) for weight in listed]
    weights = [_weight(entry, weight) for _, weight in typed]
    if weights and max(weights) <= 0:
        entry.wrong(typed[0][0], "a rubric needs a criterion whose weight is above 0")
    return weights if set(weights) - {1.0} else []


def _weight(entry: Entry, value: object) -> float:
    typed = "1" if value is None else str(value).strip().replace("−", "-").replace(",", ".")
    if re.fullmatch(r"[+-]?(?:[0-9]{1,6}(?:\.[0-9]+)?|\.[0-9]+)(?:e-0[0-9])?", typed):
        return float(typed)
    entry.cautions.append("a weight is not a number, so that criterion's weight is 1")
    return 1.0


def _cells(item: RubricItem) -> dict[str, str]:
    cells = {"conversation": conversations.written(item.messages)}
    for number, criterion in enumerate(item.rubric, 1):
        cells[f"criterion {number}"] = criterion
        if item.weights:
            cells[f"weight {number}"] = str(item.weight_of[criterion]).removesuffix(".0")
    return cells


LAYOUT = Layout(
    about="Rubric: a conversation, and the criteria that a judge scores the reply on.",
    starter="starter-conversations",
    roles=ROLES,
    needs=[["conversation"], ["rubric", "criterion", "assertion"]],
    usual_columns="conversation and criterion 1",
    vital_names=["criterion "],
    reconcile=_reconcile,
    items=_items,
    cells=_cells,
)
