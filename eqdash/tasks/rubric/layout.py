"""A rubric item in a pack: a conversation, and criteria that may have weights or have to pass."""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from eqdash.core.numbers import as_float
from eqdash.core.records import ChatMessage, Item, folded
from eqdash.tasks.layout import SHARED_RUBRIC, Column, Entry, Layout, Role, first_of, highest_number, quoted, unpacked
from eqdash.tasks.rubric import conversations, speakers
from eqdash.tasks.rubric.item import RubricItem

ROLES = {
    "conversation": Role(
        "The conversation, or the user's message",
        "messages, conversation, message, conversations, chat, dialogue, dialog, transcript, user message, "
        "customer message, prompt, question, input, query, conversación, conversa, gespräch, mensaje, nachricht, "
        "mensagem, 对话, 会話, 대화, scenario",
    ),
    **speakers.ROLES,
    "context": Role("Part of the first message", repeats=True),
    "system": Role("The system prompt", "system, system prompt, system message", repeats=True),
    "criterion": Role(
        "One criterion",
        "criterion, criterio, kriterium, critère",
        stems="criterion, criteria, rubric, criterio, kriterium, critère",
        repeats=True,
    ),
    "must": Role(
        "A criterion that must pass, or “yes” if that criterion must",
        "must, must pass",
        stems="must, must pass",
        describes="criterion",
        repeats=True,
    ),
    "weight": Role("That criterion's weight", stems="weight, points", repeats=True, describes="criterion"),
    "rubric": Role(
        "All the criteria",
        "rubric, criteria, rubrics, checklist, criterios, kriterien, critères, 评分标准, 評価基準, 평가 기준",
        repeats=True,
    ),
    "weights": Role("All the weights", "weights"),
    "numbers": Role("Each criterion's number, as JSON", "criterion numbers"),
    "assertion": Role("A promptfoo assertion", "__expected", stems="__expected", repeats=True),
}
MOST_CRITERIA = 50
_TEXT = ("criterion", "criterion_text", "text", "description", "name")
_WEIGHT = ("weight", "points")
_MUST = ("must", "must_pass", "must pass", "must-pass", "mustpass", "required", "mandatory")
_MUST_PREFIX = re.compile(r"\s*must(?:[ -]?pass)?\s*[:：]", re.I)
_YES = ("yes", "y", "true", "1", "x", "✓", "✔", "✅", "☑", "ja", "sí", "si", "oui", "sim", "wahr", *_MUST)
_NO = ("no", "n", "false", "0", "-", "–", "✗", "❌", "☐", "nein", "non", "não", "falsch", "n/a", "optional")
_JUDGED_ASSERTION = re.compile(r"(?:llm-rubric|grade|model-graded-closedqa)(?:\([\d.]+\))?:(.*)", re.I | re.S)


class _Criterion(NamedTuple):
    where: Column
    text: object
    weight: object = None
    must: bool = False


def _reconcile(columns: list[Column]) -> list[Column]:
    numbers = {column.label for column in columns if column.role in ("criterion", "must")}

    def is_unused(column: Column) -> bool:
        # With no underscores, "expected" is a model answer and no criterion.
        is_not_promptfoos = column.role == "assertion" and not column.name.startswith("__")
        # Beside turns or a person, a "scenario" describes the case, and is nothing that the user says.
        is_a_description = column.name.lower().startswith("scenario") and any(
            other.role in ("turn", "turns", "person", "opening") for other in columns
        )
        return is_not_promptfoos or is_a_description or (column.role == "weight" and column.label not in numbers)

    return [column._replace(role="") if is_unused(column) else column for column in columns]


def _items(entries: Sequence[Entry]) -> Iterator[Item]:
    for entry in entries:
        users_side, given = _users_side(entry), _criteria(entry)
        rubric = [entry.text(criterion.where, criterion.text) for criterion in given]
        if len({folded(text) for text in rubric if text}) < sum(map(bool, rubric)):
            entry.wrong(given[0].where, "a criterion stands twice")
        must = [text for text, criterion in zip(rubric, given, strict=True) if criterion.must]
        weights, numbers = _weights(entry, given), _numbers(entry, given, rubric)
        _check_lone_weights(entry, given)
        yield RubricItem(
            rubric=rubric, weights=weights, must=must, criterion_numbers=numbers, **users_side, **entry.common
        )


def _number_in_its_name(column: Column) -> int:
    """The number in a column's name, such as 2 in "criterion 2". It is 0 for any other column."""
    digits = None
    if column.role == "criterion" and column.stem:
        digits = re.search(r"[0-9]+", column.name)
    return int(digits[0]) if digits else 0


def _in_order_of_their_numbers(given: list[_Criterion]) -> list[_Criterion]:
    """Numbered columns change places among themselves, so that "criterion 1" is the first of them."""
    numbered = [criterion for criterion in given if _number_in_its_name(criterion.where)]
    in_order = iter(sorted(numbered, key=lambda criterion: _number_in_its_name(criterion.where)))
    return [next(in_order) if _number_in_its_name(criterion.where) else criterion for criterion in given]


def _numbers(entry: Entry, given: list[_Criterion], rubric: list[str]) -> dict[str, int]:
    """Each criterion's number, if counting them would give a column's number to another than that column's."""
    stated = unpacked(entry.value("numbers"))
    if isinstance(stated, dict):
        return {text: stated[text] for text in rubric if isinstance(stated.get(text), int)}
    in_the_header = {_number_in_its_name(column) for column, _ in entry.cells("criterion")}
    own = [_number_in_its_name(criterion.where) for criterion in given]
    if all(number == place or (not number and place not in in_the_header) for place, number in enumerate(own, 1)):
        return {}
    if max(in_the_header) > MOST_CRITERIA:
        return {}
    spare = count(max(in_the_header) + 1)
    return {text: number or next(spare) for text, number in zip(rubric, own, strict=True)}


def _check_lone_weights(entry: Entry, given: list[_Criterion]) -> None:
    labels = {criterion.where.label for criterion in given}
    for column, value in entry.cells("weight"):
        if value is not None and column.label not in labels:
            entry.cautions.append(f"{quoted(column.name)} is left out, as no criterion has its number")


def _criteria(entry: Entry) -> list[_Criterion]:
    mistakes = len(entry.mistakes)
    every = sorted(
        [*_in_columns(entry), *_listed(entry), *_asserted(entry)], key=lambda criterion: criterion.where.place
    )
    given = _with_musts(entry, [criterion for criterion in every if criterion.where.name != SHARED_RUBRIC])
    given = _in_order_of_their_numbers(sorted(given, key=lambda criterion: criterion.where.place))
    for criterion in every:
        if criterion.where.name == SHARED_RUBRIC:
            given = _joined(given, criterion)
    if 1 <= len(given) <= MOST_CRITERIA:
        return given
    where = next((role for role in ("criterion", "assertion", "must") if entry.cells(role)), "rubric")
    only = ", and only an “llm-rubric:” assertion is one" if where == "assertion" else ""
    if len(entry.mistakes) == mistakes:
        entry.wrong(where, f"a rubric is a list of 1 to {MOST_CRITERIA} criteria{only}")
    return []


def _users_side(entry: Entry) -> dict[str, Any]:
    """The item's fields that say what the candidate is told."""
    turns, has_a_person = speakers.turns(entry), speakers.has_a_person(entry)
    goes_on = bool(turns or has_a_person or entry.mistakes)
    messages = [] if goes_on and entry.value("conversation") is None else conversations.read(entry, goes_on)
    ends_with_the_user = bool(messages) and messages[-1]["role"] == "user"
    # Beside a conversation that waits for a reply, half a person is only a note on who is speaking.
    is_a_note = not has_a_person or (ends_with_the_user and not speakers.has_feelings(entry))
    person, most_turns = speakers.left_out(entry) if is_a_note else speakers.person(entry)
    if person and (turns or ends_with_the_user):
        entry.wrong("opening", "a simulated person says their own words, so the row can't script them too")
    first = next((message for message in messages if message["role"] == "user"), None)
    if first:
        first["content"] = entry.after_its_context(first["content"])
    elif turns:
        turns[0] = entry.after_its_context(turns[0])
    elif person:
        person = person.model_copy(update={"opening": entry.after_its_context(person.opening)})
    if turns and ends_with_the_user:
        turns.insert(0, messages.pop()["content"])
    if len(turns) == 1:
        messages.append(ChatMessage(role="user", content=turns.pop()))
    prompts = [entry.text(column, value) for column, value in entry.cells("system") if value is not None]
    messages = [*(ChatMessage(role="system", content=prompt) for prompt in prompts), *messages]
    return {"messages": messages, "turns": turns, "person": person, "max_turns": most_turns}


def _in_columns(entry: Entry) -> Iterator[_Criterion]:
    weights = {column.label: value for column, value in entry.cells("weight")}
    flagged = {column.label for column, value in entry.cells("must") if _flag(value) is not None}
    for column, value in entry.cells("criterion"):
        if isinstance(value, str) and column.label not in flagged and (prefix := _MUST_PREFIX.match(value)):
            yield _Criterion(column, value[prefix.end() :], weights.get(column.label), must=True)
        elif value is not None:
            yield _Criterion(column, value, weights.get(column.label))


def _listed(entry: Entry) -> Iterator[_Criterion]:
    for column, value in entry.cells("rubric"):
        given = unpacked(value)
        if isinstance(given, str):
            lines = [line for line in given.split("\n") if line.strip()]
            if any(line.rstrip().endswith(":") or line[0].isspace() for line in lines):
                entry.cautions.append("each line of the rubric is a criterion, even a heading or a line that runs on")
            given = list(map(criterion_on_a_line, lines))
        elif not isinstance(given, list):
            given = [] if given is None else [given]
        for listed in given:
            if not isinstance(listed, dict):
                yield _Criterion(column, listed, must=_says_must(listed))
                continue
            for name in listed:
                if str(name).strip().lower() not in (*_TEXT, *_WEIGHT, *_MUST):
                    entry.cautions.append(f"a criterion's {quoted(name)} is left out")
            text, must = first_of(listed, *_TEXT), _flag(first_of(listed, *_MUST) or False)
            if must is None:
                entry.wrong(column, "a criterion's “must” is true or false")
            if must and not str(text or "").strip():
                entry.wrong(column, "a must-pass flag has no criterion")
            else:
                yield _Criterion(column, text, first_of(listed, *_WEIGHT), bool(must) or _says_must(text))


def _says_must(text: object) -> bool:
    """Whether a criterion starts with "must:". In JSON those words are kept, since stored verdicts go by them."""
    return bool(_MUST_PREFIX.match(str(text)))


def criterion_on_a_line(line: str) -> dict[str, object]:
    """A criterion as JSON has it. "must:" before it marks one that must pass."""
    prefix = _MUST_PREFIX.match(line)
    return {"text": line[prefix.end() :] if prefix else line, "must": bool(prefix)}


def _flag(value: object) -> bool | None:
    # A spreadsheet may write 1 as 1.0, and a tick with a mark that gives it colour.
    cell = re.sub("[.,]0+$|\ufe0f", "", str(value).strip().casefold())
    if cell in _YES:
        return True
    return False if cell in _NO else None


def _with_musts(entry: Entry, given: list[_Criterion]) -> list[_Criterion]:
    """A "must" cell holds a criterion, new or already given, or a flag for the criterion that has its number."""
    weights = {column.label: value for column, value in entry.cells("weight")}
    for label in (criterion.where.label for criterion in given if criterion.where.role == "criterion"):
        weights.pop(label, None)
    for column, value in entry.cells("must"):
        if value is None or (flag := _flag(value)) is False:
            continue
        if flag:
            beside = [
                criterion
                for criterion in given
                if criterion.where.role == "criterion" and criterion.where.label == column.label
            ]
            flagged = beside or (given if len(given) == 1 and not column.label else [])
            if not flagged:
                entry.wrong(column, "a must-pass flag has no criterion")
            given = [criterion._replace(must=True) if criterion in flagged else criterion for criterion in given]
            continue
        listed = unpacked(value)
        if not isinstance(listed, list) and not any(map(str.isalpha, str(value))):
            entry.wrong(column, f"{quoted(value)} is neither “yes”, “no” nor a criterion")
        for text in listed if isinstance(listed, list) else [listed]:
            given = _joined(given, _Criterion(column, text, weights.get(column.label), must=True))
    return given


def _joined(given: list[_Criterion], new: _Criterion) -> list[_Criterion]:
    """A criterion that is already there is not added again, and must pass if either says so."""
    same = [criterion for criterion in given if folded(str(criterion.text)) == folded(str(new.text))]
    if not same:
        return [*given, new]
    return [old._replace(must=old.must or new.must) if old in same else old for old in given]


def _asserted(entry: Entry) -> Iterator[_Criterion]:
    for column, value in entry.cells("assertion"):
        judged = _JUDGED_ASSERTION.fullmatch(str(value).strip())
        if judged:
            yield _Criterion(column, judged[1])
        elif value is not None:
            entry.cautions.append("an assertion that is no “llm-rubric:” is left out")


def _weights(entry: Entry, given: list[_Criterion]) -> list[float]:
    own_columns = {column.label: column for column, value in entry.cells("weight") if value is not None}
    cells: list[tuple[str | Column, object]] = [
        (own_columns.get(criterion.where.label, criterion.where), criterion.weight) for criterion in given
    ]
    if given and (listed := unpacked(entry.value("weights"))) is not None:
        if not isinstance(listed, list):
            listed = re.split(r"[;\s]+|, ", str(listed).strip())
        own = sum(criterion.where.name != SHARED_RUBRIC for criterion in given)
        if len(listed) != own:
            entry.wrong("weights", f"there must be one weight for each of the {own} criteria")
            return []
        cells[:own] = [("weights", weight) for weight in listed]
    weights = [_weight(entry, where, weight) for where, weight in cells]
    if weights and max(weights) <= 0:
        entry.wrong(cells[0][0], "a rubric needs a criterion whose weight is above 0")
    return weights if set(weights) - {1.0} else []


def _weight(entry: Entry, where: str | Column, value: object) -> float:
    cell = "1" if value is None else str(value).strip()
    if re.fullmatch(r"[-−+]?(?:[0-9]{1,6}(?:[.,][0-9]+)?|[.,][0-9]+)(?:e-0[0-9])?", cell):
        return as_float(cell)
    # Taking it for 1 would turn a fault, whose weight is negative, into a merit.
    entry.wrong(where, f"the weight {quoted(value)} is not a number")
    return 1.0


def _cells(item: RubricItem) -> dict[str, str]:
    cells = {"conversation": conversations.written(item.messages)} if item.messages else {}
    cells |= {f"turn {number}": turn for number, turn in enumerate(item.turns, 1)}
    if item.person:
        cells |= speakers.cells(item.person, item.max_turns)
    for number, criterion in item.numbered.items():
        cells[f"criterion {number}"] = criterion
        if criterion in item.must or _MUST_PREFIX.match(criterion):
            cells[f"must {number}"] = "yes" if criterion in item.must else "no"
        if item.weights:
            cells[f"weight {number}"] = str(item.weight_of[criterion]).removesuffix(".0")
    return cells


def _header(names: list[str], with_spares: bool) -> list[str]:
    turns, criteria = (highest_number(names, stem) for stem in ("turn", "criterion"))
    spoken = [f"turn {number}" for number in range(1, turns + 2)] if turns else []
    judged = [f"{stem} {number}" for number in range(1, criteria + 2) for stem in ("criterion", "must", "weight")]
    others = [name for name in names if name not in (*spoken, *judged)]
    return others + [name for name in (*spoken, *judged) if with_spares or name in names]


LAYOUT = Layout(
    about="Rubric: a conversation or a simulated person, and the criteria that a judge scores the replies on.",
    starter="starter-conversations",
    roles=ROLES,
    needs=[
        ["conversation", "turn", "turns", "person", "profile", "opening"],
        ["rubric", "criterion", "must", "assertion"],
    ],
    usual_columns="conversation and criterion 1",
    vital_names=["criterion ", "must ", "turn "],
    reconcile=_reconcile,
    items=_items,
    cells=_cells,
    header=_header,
    additions={
        "A criterion": ["criterion #", "must #", "weight #"],
        "A turn": ["turn #"],
        "A simulated person": ["profile", "opening", "hidden", "feelings", "max turns"],
        "A conversation": ["conversation"],
    },
)
