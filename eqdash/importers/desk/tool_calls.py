"""An agent's tool calls among nested messages. Each result is put on its call, and the calls in a column."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from eqdash.core import foreign_messages, personal
from eqdash.core.records import ToolCall, well_formed
from eqdash.core.tables import column_key
from eqdash.core.turns import as_text

Fields = dict[str, Any]
COLUMN = "tool calls"
_MOST_PRIVATE_VALUES = 200


def are_reported_in(messages: Iterable[Fields]) -> bool:
    """Whether the messages say which tools were called, even if that is none."""
    return any(message.get("tool_calls") == [] or foreign_messages.parsed(message).calls for message in messages)


def folded_in(messages: Sequence[Fields]) -> list[Fields]:
    """The messages but for the tools' own, each with its calls and their results in one field."""
    folded = []
    every_parsed = foreign_messages.with_every_call(map(foreign_messages.parsed, messages))
    for message, parsed in zip(messages, every_parsed, strict=True):
        is_only_a_result = bool(parsed.results) and not parsed.text
        if parsed.role == "reasoning" or (is_only_a_result and not parsed.calls):
            continue
        calls = [call.model_dump(include={"name", "arguments", "result", "id"}) for call in parsed.calls]
        fields = {name: value for name, value in message.items() if name not in foreign_messages.CALL_FIELDS}
        if parsed.calls or "parts" in fields:
            fields |= {"role": message.get("role", parsed.role), "content": parsed.text}
        if is_only_a_result:
            fields["role"] = "assistant"
        folded.append(fields | {COLUMN: as_text(calls)})
    return folded


def in_a_cell(cell: str) -> tuple[ToolCall, ...] | None:
    """None if it holds no list of calls."""
    try:
        listed = json.loads(cell or "[]", strict=False)
    except (ValueError, RecursionError):
        return None
    if isinstance(listed, dict):
        listed = [listed]
    if not (isinstance(listed, list) and all(isinstance(call, dict) for call in listed)):
        return None
    return tuple(map(foreign_messages.call_in, listed))


def with_a_result(calls: Sequence[ToolCall], text: str) -> tuple[ToolCall, ...] | None:
    """A table has each result on a row of its own, in the order of the calls. None if no call waits for one."""
    for place, call in enumerate(calls):
        if call.result is None:
            return (*calls[:place], call.model_copy(update={"result": text}), *calls[place + 1 :])
    return None


def private_values(calls: Iterable[ToolCall]) -> dict[str, personal.Kind]:
    """Tools look customers up, so their fields hold names and addresses, as an export's columns may."""
    values: dict[str, personal.Kind] = {}
    for text in (text for call in calls for text in (call.arguments, call.result) if text):
        try:
            values |= _personal(json.loads(text, strict=False), "", "")
        except (ValueError, RecursionError):
            continue
    return dict(list(values.items())[:_MOST_PRIVATE_VALUES])


def _personal(value: object, field: str, outer_field: str) -> Iterator[tuple[str, personal.Kind]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _personal(inner, name, field)
    elif isinstance(value, list):
        for inner in value:
            yield from _personal(inner, field, outer_field)
    elif isinstance(value, str) and 0 < len(value.strip()) <= 100:
        kind = personal.kind_of(field)
        if kind and (kind != "name" or _is_a_persons_name(field, outer_field, value)):
            yield well_formed(value.strip()), kind


def _is_a_persons_name(field: str, outer_field: str, value: str) -> bool:
    """A plain "name" may be a product's, and "from" an airport."""
    if column_key(field) == "name":
        return personal.names_the_customer(outer_field) or (not outer_field and value.istitle() and " " in value)
    return "name" in column_key(field) or personal.names_the_customer(field)
