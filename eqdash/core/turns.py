"""An assistant's turn, with its words and its tool calls in order, and the same as OpenAI's messages."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from eqdash.core.records import ChatMessage, Message, ToolCall, digest, well_formed

BETWEEN_PARAGRAPHS = "\n\n"
NOT_JSON = "Its arguments are not a JSON object"
# What stands for a result that nobody reported, where a chat must have one.
_NO_RESULT = "(no result)"
GAP = ToolCall(name="", arguments="")


def paragraphs(text: str) -> list[str]:
    return text.split(BETWEEN_PARAGRAPHS) if text else []


def as_text(value: object) -> str:
    """Arguments or a result, which may come as text or as the values themselves."""
    if isinstance(value, str):
        return well_formed(value)
    return well_formed(json.dumps(value, ensure_ascii=False, default=str))


def arguments_of(call: ToolCall) -> dict[str, Any] | None:
    """None if they are not a JSON object."""
    try:
        arguments = json.loads(call.arguments, strict=False)
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def tool_call(name: object, arguments: object, call_id: object = None, result: object = None) -> ToolCall:
    """A call from values that a vendor, a bot or a file gave."""
    call = ToolCall(
        name=as_text(name or "")[:200],
        arguments=as_text("" if arguments is None else arguments).strip(),
        id=as_text("" if call_id is None else call_id),
        result=None if result is None else as_text(result),
    )
    if not call.arguments or arguments_of(call) is not None:
        return call
    return call.model_copy(update={"fault": NOT_JSON})


def joined(first: Message, second: Message) -> Message:
    """One side's two messages in a row, as one. The second's calls are later rounds."""
    tool_calls = first.tool_calls
    if second.tool_calls is not None:
        rounds = first.tool_calls[-1].round if first.tool_calls else 0
        said_before = len(paragraphs(first.text))
        later_calls = [
            call.model_copy(
                update={"round": rounds + call.round, "after_paragraphs": said_before + call.after_paragraphs}
            )
            for call in second.tool_calls
        ]
        tool_calls = (*(first.tool_calls or ()), *later_calls)
    return first._replace(
        text=BETWEEN_PARAGRAPHS.join(filter(None, [first.text, second.text])),
        tool_calls=tool_calls,
        echoes=(*first.echoes, *second.echoes),
        is_unfinished=second.is_unfinished,
    )


def one_round(text: str, calls: Iterable[ToolCall]) -> Message:
    """An assistant's words, and then calls that it made together."""
    said_before = len(paragraphs(text))
    placed = [call.model_copy(update={"round": 1, "after_paragraphs": said_before}) for call in calls]
    return Message("assistant", text, tool_calls=tuple(placed))


def taking_turns(messages: Iterable[Message]) -> list[Message]:
    """The messages, with those in a row from one side joined."""
    turns: list[Message] = []
    for message in messages:
        if turns and turns[-1].role == message.role:
            turns[-1] = joined(turns[-1], message)
        else:
            turns.append(message)
    return turns


def rounds_of(message: Message) -> Iterator[tuple[str, list[ToolCall]]]:
    """Each round's words and calls, and last the closing words with no call. Any of the words may be empty."""
    every_paragraph = paragraphs(message.text)
    start = 0
    for _, in_a_round in groupby(message.tool_calls or (), key=lambda call: call.round):
        calls = list(in_a_round)
        end = max(start, calls[0].after_paragraphs)
        yield BETWEEN_PARAGRAPHS.join(every_paragraph[start:end]), calls
        start = end
    yield BETWEEN_PARAGRAPHS.join(every_paragraph[start:]), []


def in_order(message: Message) -> list[str | ToolCall]:
    """What was said and done, as it happened."""
    if not message.tool_calls:
        return [message.text]
    parts: list[str | ToolCall] = []
    for words, calls in rounds_of(message):
        parts += filter(None, [words])
        parts += calls
    return parts


def as_sent(message: Message) -> list[ChatMessage]:
    """The messages in which an assistant hears its own turn again."""
    if not (message.tool_calls or message.echoes):
        return [message.for_a_chat()]
    sent: list[ChatMessage] = []
    for place, (words, calls) in enumerate(rounds_of(message)):
        if not calls and message.is_unfinished:
            break
        own = ChatMessage(role="assistant", content=words)
        if place < len(message.echoes) and message.echoes[place]:
            own["echo"] = message.echoes[place]
        if calls:
            own["tool_calls"] = [_in_openais_form(call) for call in calls]
        sent.append(own)
        for call in calls:
            result = _NO_RESULT if call.result is None else call.result
            sent.append(ChatMessage(role="tool", content=result, tool_call_id=_id_of(call)))
    return sent


def _id_of(call: ToolCall) -> str:
    return call.id or digest([call.round, call.name, call.arguments])[:9]


def _in_openais_form(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name or "unknown", "arguments": call.arguments or "{}"}
    return {"id": _id_of(call), "type": "function", "function": function, **call.echo}


def only_words(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """A chat without its tool calls and their results, for a bot that keeps those to itself."""
    spoken: list[ChatMessage] = []
    is_within_a_turn = False
    for message in messages:
        if message["role"] == "tool":
            continue
        text = message["content"]
        if is_within_a_turn and message["role"] == "assistant":
            text = BETWEEN_PARAGRAPHS.join(filter(None, [spoken.pop()["content"], text]))
        spoken.append(ChatMessage(role=message["role"], content=text))
        is_within_a_turn = "tool_calls" in message
    return spoken


def in_words(message: Message, with_results: bool = True) -> str:
    """A turn as plain text, with a line for each call and result."""
    lines = []
    for part in in_order(message):
        if isinstance(part, str):
            lines.append(part)
            continue
        lines.append(f"[{part.in_words}]")
        if part.fault:
            lines.append(f"[{part.fault}]")
        if part.result is not None and with_results:
            lines.append(f"[The tool returns {part.result}]")
    return "\n".join(lines)
