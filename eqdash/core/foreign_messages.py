"""Messages with tool calls, as other programs write them: OpenAI's form, and the forms that are near it.

Those are the Responses interface's, Anthropic's, Gemini's, LangChain's and OpenTelemetry's. What can't be read of a
call stays as a gap, since a call that is dropped would pass for one that was never made.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from eqdash.core import turns
from eqdash.core.records import Message, ToolCall, well_formed

Fields = Mapping[str, Any]
_ROLES = {"ai": "assistant", "model": "assistant", "human": "user", "developer": "system", "function": "tool"}
_CALL_TYPE = re.compile(r"(?:\w+_)?(?:tool_use|tool[_-]call)|function_call|mcp_call")
_RESULT_TYPE = re.compile(r"(?:\w+_)?tool[_-]result|tool_call_response|(?:function|custom_tool)_call_output")
CALL_FIELDS = ("tool_calls", "toolCalls", "invalid_tool_calls", "function_call", "functionCall")
_NAME = ("name", "toolName", "tool_name", "tool", "action")
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")
ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "tool_input", "toolInput")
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


def function_in(call: Fields) -> Fields:
    function = call.get("function")
    return function if isinstance(function, Mapping) else call


def arguments_in(call: Fields) -> Any:
    return first_given(function_in(call), ARGUMENTS)


def call_in(fields: Fields) -> ToolCall:
    """A call, with or without OpenAI's `function` around it, and with any result that stands beside it."""
    name = first_given(function_in(fields), _NAME)
    result = first_given(fields, ("result", "output"))
    return turns.tool_call(name, arguments_in(fields), _call_id(fields), result)


def _result_in(fields: Fields) -> Result:
    value = first_given(fields, RESULT)
    is_in_parts = isinstance(value, list) and all(isinstance(part, dict) and "text" in part for part in value)
    if is_in_parts and value:
        value = "\n".join(str(part["text"]) for part in value)
    return Result(_call_id(fields), str(fields.get("name") or ""), turns.as_text("" if value is None else value))


def _is_of_type(pattern: re.Pattern[str], fields: Fields) -> bool:
    return bool(pattern.fullmatch(str(fields.get("type"))))


def _results_among(parts: Sequence[Fields]) -> list[Result]:
    of_gemini = (first_given(part, ("function_response", "functionResponse")) for part in parts)
    results = [part for part in parts if _is_of_type(_RESULT_TYPE, part)]
    return [_result_in(result) for result in (*results, *of_gemini) if isinstance(result, Mapping)]


def parsed(fields: Fields) -> Parsed:
    kind = fields.get("type")
    if _is_of_type(_CALL_TYPE, fields):
        return Parsed("assistant", "", [call_in(fields)], [])
    if _is_of_type(_RESULT_TYPE, fields):
        return Parsed("tool", "", [], [_result_in(fields)])
    role = str(fields.get("role") or kind or "").strip().lower()
    role = _ROLES.get(role, role)
    content = first_given(fields, ("content", "parts", "refusal"))
    parts = content if isinstance(content, list) else [content]
    objects = [part for part in parts if isinstance(part, Mapping)]
    results = _results_among(objects)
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
    """LangChain has one call in up to three places, so only the first place that has any counts."""
    listed = _in_its_call_fields(fields)
    if not listed:
        for part in parts:
            listed += [part] if _is_of_type(_CALL_TYPE, part) else _in_its_call_fields(part)
    if not listed and isinstance(fields.get("additional_kwargs"), Mapping):
        listed = _in_its_call_fields(fields["additional_kwargs"])
    return [call_in(call) if isinstance(call, Mapping) else turns.GAP for call in listed]


def _in_its_call_fields(fields: Fields) -> list[object]:
    listed: list[object] = []
    for given in filter(None, map(fields.get, CALL_FIELDS)):
        if isinstance(given, str):
            with suppress(ValueError, RecursionError):
                given = json.loads(given, strict=False) or []
        listed += given if isinstance(given, list) else [given]
    return listed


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


def with_every_call(messages: Iterable[Parsed]) -> list[Parsed]:
    """As `with_their_results`, for a whole turn or conversation. A result with no call shows that one was made."""
    whole = with_their_results(messages)
    ids, names = set[str](), set[str]()
    for message in whole:
        ids.update(call.id for call in message.calls)
        names.update(call.name for call in message.calls)
        for result in message.results:
            is_known_by_name = result.tool in names if result.tool else bool(names)
            if not (result.call_id in ids if result.call_id and "" not in ids else is_known_by_name):
                message.calls.append(turns.tool_call(result.tool, None, result.call_id, result.text))
    return whole


def assistants_turn(added: Iterable[Fields]) -> Message:
    """One turn, from the messages that it added to a conversation.

    A guard rail may speak as the user within it, to have a draft written again. The draft's calls were still made.
    """
    turn = Message("assistant", "", tool_calls=())
    messages = with_every_call(map(parsed, added))
    last_prompt = max((place for place, message in enumerate(messages) if _is_the_users(message)), default=0)
    for place, message in enumerate(messages):
        is_spoken = message.role == "assistant" and place >= last_prompt
        turn = turns.joined(turn, turns.one_round(message.text if is_spoken else "", message.calls))
    return turn


def _is_the_users(message: Parsed) -> bool:
    return message.role == "user" and not message.results


def after_the_user(messages: Sequence[Fields], asked: str = "") -> Sequence[Fields]:
    """What follows the user's last words, in a list that may hold the whole conversation. `asked` is those words."""
    every_parsed = list(map(parsed, messages))
    users = [place for place, message in enumerate(every_parsed) if _is_the_users(message)]
    with_those_words = [place for place in users if asked.strip() in every_parsed[place].text]
    if with_those_words:
        return messages[with_those_words[-1] + 1 :]
    # A list that opens with the user has the history, in words that the agent has changed.
    has_the_history = users and all(message.role == "system" for message in every_parsed[: users[0]])
    return messages[users[-1] + 1 :] if has_the_history else messages
