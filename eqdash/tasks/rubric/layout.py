"""A rubric item in a pack: a conversation, and criteria that may have weights or have to pass."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from eqdash.core import limits
from eqdash.core.records import ChatMessage, Item
from eqdash.core.turns import as_text
from eqdash.tasks import toolbox
from eqdash.tasks.layout import PLAIN_QUOTES, Column, Entry, Layout, Role, highest_number, unpacked
from eqdash.tasks.rubric import conversations, criteria, speakers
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
    **criteria.ROLES,
    "judge_policy": Role("The policy that the judge is shown, on any one row", "judge policy"),
    "offered_tools": Role("The tools that a model is offered, as JSON, on any one row", "offered tools"),
    "tool_results": Role("What tools return in this case, as JSON", "tool results, tool result"),
}


def _reconcile(columns: list[Column]) -> list[Column]:
    numbers = {column.label for column in columns if column.role in ("criterion", "must")}

    def is_unused(column: Column) -> bool:
        # With no underscores, "expected" is a model answer and no criterion.
        is_not_promptfoos = column.role == "assertion" and not column.name.startswith("__")
        # Beside turns or a person, a "scenario" describes the case, and is nothing that the user says.
        is_a_description = column.name.lower().startswith("scenario") and any(
            other.role in ("turn", "turns", "person", "opening") for other in columns
        )
        describes_nothing = column.role in ("weight", "when", "guidance") and column.label not in numbers
        # A kept pack has its conditions and guidance in fields with no number.
        if column.role != "weight" and not column.label:
            describes_nothing = False
        return is_not_promptfoos or is_a_description or describes_nothing

    return [column._replace(role="") if is_unused(column) else column for column in columns]


def _items(entries: Sequence[Entry]) -> Iterator[Item]:
    of_the_pack: dict[str, Any] = {"judge_policy": _policy(entries), "offered_tools": _offered_tools(entries)}
    for entry in entries:
        own = _users_side(entry) | criteria.fields(entry)
        yield RubricItem(**own, tool_results=_tool_results(entry), **of_the_pack, **entry.common)


def _offered_tools(entries: Sequence[Entry]) -> str:
    """A pack has one list, which may stand on one row or on all."""
    tools = ""
    for entry in entries:
        given = entry.value("offered_tools")
        if given is None or given == tools:
            continue
        try:
            own = toolbox.as_kept(json.loads(given) if isinstance(given, str) else given)
        except (ValueError, RecursionError) as error:
            entry.wrong("offered_tools", f"these can't be read ({error})")
            continue
        if tools and own != tools:
            entry.wrong("offered_tools", "a pack has one list of tools, and an earlier row has another")
        tools = tools or own
    return tools


def _tool_results(entry: Entry) -> dict[str, Any]:
    given = entry.value("tool_results")
    if given is None:
        return {}
    results = unpacked(given)
    if isinstance(results, str):
        results = unpacked(results.translate(PLAIN_QUOTES))
    if not isinstance(results, dict):
        entry.wrong("tool_results", 'write these by tool, as {"refund": {"error": "declined"}}')
        return {}
    as_json: dict[str, Any] = json.loads(as_text(results), parse_constant=str)
    return as_json


def _policy(entries: Sequence[Entry]) -> str:
    """A pack has one, which may stand on one row or on all."""
    policy = ""
    for entry in entries:
        own = entry.field("judge_policy", needed=False)
        if len(own) > limits.POLICY_CHARACTERS:
            entry.wrong("judge_policy", f"it is over the limit of {limits.POLICY_CHARACTERS:,} characters")
        elif own and policy and own != policy:
            entry.wrong("judge_policy", "a pack has one policy, and an earlier row has another")
        else:
            policy = policy or own
    return policy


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


def _cells(item: RubricItem) -> dict[str, str]:
    cells = {"conversation": conversations.written(item.messages)} if item.messages else {}
    cells |= {f"turn {number}": turn for number, turn in enumerate(item.turns, 1)}
    if item.person:
        cells |= speakers.cells(item.person, item.max_turns)
    if item.tool_results:
        cells["tool results"] = as_text(item.tool_results)
    return cells | criteria.cells(item)


def _header(names: list[str], with_spares: bool) -> list[str]:
    turns, highest = (highest_number(names, stem) for stem in ("turn", "criterion"))
    spoken = [f"turn {number}" for number in range(1, turns + 2)] if turns else []
    judged = [f"{stem} {number}" for number in range(1, highest + 2) for stem in criteria.STEMS]
    others = [name for name in names if name not in (*spoken, *judged)]
    # Few criteria have a condition or guidance, so the editor adds those columns only when it is asked to.
    spares = [name for name in (*spoken, *judged) if with_spares and not name.startswith(("when", "guidance"))]
    return others + [name for name in (*spoken, *judged) if name in spares or name in names]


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
        "When each criterion applies": ["when *"],
        "Guidance for the judge": ["guidance *"],
        "A turn": ["turn #"],
        "A simulated person": ["profile", "opening", "hidden", "feelings", "max turns"],
        "A conversation": ["conversation"],
        "What tools return": ["tool results"],
    },
)
