"""Messages with tool calls, as other programs write them: OpenAI's form, and the forms that are near it.

Those are the Responses interface's, Anthropic's, LangChain's and OpenTelemetry's.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from eqdash.core import turns
from eqdash.core.records import Message, ToolCall, well_formed

Fields = Mapping[str, Any]
_ROLES = {"ai": "assistant", "model": "assistant", "human": "user", "developer": "system", "function": "tool"}
_CALL_TYPES = ("tool_call", "tool_use", "function_call", "tool-call")
_RESULT_TYPES = ("tool_call_response", "tool_result", "function_call_output", "tool-result")
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")
ARGUMENTS = ("arguments", "args", "input", "parameters")
RESULT = ("result", "response", "output", "content")


class Result(NamedTuple):
    # Either may be empty.
    call_id: str
    tool: str
    text: str


class Parsed(NamedTuple):
    """One message, taken apart."""

    role: str
    text: str
    calls: list[ToolCall]
    results: list[Result]


def first_given(fields: Fields, names: Iterable[str]) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _call_id(fields: Fields) -> str:
    call_id = first_given(fields, ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "id"))
    return "" if call_id is None else turns.as_text(call_id)


def call_in(fields: Fields) -> ToolCall:
    """A call, with or without OpenAI's `function` around it, and with any result that stands beside it."""
    function = fields["function"] if isinstance(fields.get("function"), Mapping) else fields
    name = first_given(function, ("name", "toolName", "tool"))
    result = first_given(fields, ("result", "output"))
    return turns.tool_call(name, first_given(function, ARGUMENTS), _call_id(fields), result)


def _result_in(fields: Fields) -> Result:
    value = first_given(fields, RESULT)
    is_in_parts = isinstance(value, list) and all(isinstance(part, dict) and "text" in part for part in value)
    if is_in_parts and value:
        value = "\n".join(str(part["text"]) for part in value)
    return Result(_call_id(fields), str(fields.get("name") or ""), turns.as_text("" if value is None else value))


def parsed(fields: Fields) -> Parsed:
    kind = fields.get("type")
    if kind in _CALL_TYPES:
        return Parsed("assistant", "", [call_in(fields)], [])
    if kind in _RESULT_TYPES:
        return Parsed("tool", "", [], [_result_in(fields)])
    role = str(fields.get("role") or kind or "").strip().lower()
    role = _ROLES.get(role, role)
    content = first_given(fields, ("content", "parts", "refusal"))
    parts = content if isinstance(content, list) else [content]
    objects = [part for part in parts if isinstance(part, Mapping)]
    results = [_result_in(part) for part in objects if part.get("type") in _RESULT_TYPES]
    if role == "tool":
        return Parsed(role, "", [], results or [_result_in(fields)])
    return Parsed(role, text_of(content).strip(), _calls_in(fields, objects), results)


def text_of(content: object) -> str:
    """The words of a message's content, which is a text or a list of parts."""
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, Mapping):
            part = first_given(part, ("text", "content", "refusal")) if part.get("type") in _TEXT_TYPES else None
        if part is not None:
            texts.append(str(part))
    return well_formed("\n".join(texts))


def _calls_in(fields: Fields, parts: Sequence[Fields]) -> list[ToolCall]:
    listed = []
    for name in ("tool_calls", "toolCalls", "invalid_tool_calls", "function_call"):
        given = fields.get(name)
        listed += [call for call in (given if isinstance(given, list) else [given]) if isinstance(call, Mapping)]
    # LangChain has a call both in the list and among the parts.
    return [call_in(call) for call in listed or [part for part in parts if part.get("type") in _CALL_TYPES]]


def with_their_results(messages: Iterable[Parsed]) -> list[Parsed]:
    """The same messages, with each result put on its call.

    Some agents use one id again and again, so a result goes to the latest calls that still wait for one.
    """
    answered = [message._replace(calls=list(message.calls)) for message in messages]
    waiting: list[tuple[list[ToolCall], int]] = []
    for message in answered:
        waiting[:0] = [(message.calls, place) for place, call in enumerate(message.calls) if call.result is None]
        for result in message.results:
            at = next((at for at, (calls, place) in enumerate(waiting) if _answers(result, calls[place])), None)
            if at is not None:
                calls, place = waiting.pop(at)
                calls[place] = calls[place].model_copy(update={"result": result.text})
    return answered


def _answers(result: Result, call: ToolCall) -> bool:
    if result.call_id and call.id:
        return result.call_id == call.id
    return result.tool in ("", call.name)


def assistants_turn(added: Iterable[Fields]) -> Message:
    """One turn, from the messages that it added to a conversation."""
    turn = Message("assistant", "", tool_calls=())
    for message in with_their_results(map(parsed, added)):
        if message.role == "assistant":
            turn = turns.joined(turn, turns.one_round(message.text, message.calls))
    return turn


def after_the_user(messages: Sequence[Fields]) -> Sequence[Fields]:
    """What follows the user's last words, in a list that may hold the whole conversation."""
    for place in reversed(range(len(messages))):
        message = parsed(messages[place])
        if message.role == "user" and not message.results:
            return messages[place + 1 :]
    return messages
