"""Ready-made settings for bots that are built on a known framework: what each is sent, and how it answers."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import JsonValue

from eqdash.core import foreign_messages, turns
from eqdash.core.records import ChatMessage, Message
from eqdash.endpoints import langgraph_stream
from eqdash.endpoints.bot_turn import BotTurn
from eqdash.endpoints.events import Body, Event


@dataclass(frozen=True, kw_only=True)
class Framework:
    title: str
    # What its address usually looks like.
    example_url: str
    body: JsonValue
    read: Callable[[Sequence[Event], BotTurn], None]
    # Whether an event could only be this framework's.
    is_its_event: Callable[[Event], bool]
    conversation_from: str = ""
    # What `{messages}` stands for.
    history: Callable[[list[ChatMessage]], Any] = turns.only_words
    # A field of the request that takes a new id each time.
    request_id: str = ""
    # Each conversation is a thread, which has to be made first.
    has_threads: bool = False


def _read_dify(events: Sequence[Event], turn: BotTurn) -> None:
    # A reply that is not streamed is one event, which says what mode its app is in.
    turn.has_ended = len(events) == 1 and "mode" in events[0].fields
    for event in events:
        fields = event.fields
        if event.kind in ("message", "agent_message"):
            turn.say(str(fields.get("answer") or ""))
        elif event.kind == "message_replace":
            turn.say_instead(str(fields.get("answer") or ""))
        elif event.kind == "agent_thought":
            _add_difys_calls(fields, turn)
        elif event.kind == "message_end":
            turn.has_ended = True
    turn.drop_a_closing_repeat()


def _add_difys_calls(thought: dict[str, Any], turn: BotTurn) -> None:
    """Only an agent app has thoughts. One is sent again as it grows, and may name several tools."""
    turn.reports_calls = True

    def of_the_tool(text: object, name: str) -> object:
        try:
            by_tool = json.loads(text) if isinstance(text, str) else text
        except (ValueError, RecursionError):
            by_tool = None
        return by_tool[name] if isinstance(by_tool, dict) and name in by_tool else text or None

    for place, name in enumerate(filter(None, str(thought.get("tool") or "").split(";"))):
        arguments, result = (of_the_tool(thought.get(field), name) for field in ("tool_input", "observation"))
        turn.call(f"{thought.get('id') or thought.get('position') or name}-{place}", name, arguments, result)


def _read_vercel(events: Sequence[Event], turn: BotTurn) -> None:
    turn.reports_calls, turn.has_ended = True, False
    for event in events:
        fields = event.fields
        call_id = fields.get("toolCallId")
        if event.kind == "text-start":
            turn.new_paragraph()
        elif event.kind == "text-delta":
            turn.say(str(fields.get("delta") or ""))
        elif event.kind in ("tool-input-start", "tool-input-available", "tool-input-error"):
            turn.call(call_id, fields.get("toolName"), fields.get("input"), fields.get("errorText"))
        elif event.kind in ("tool-output-available", "tool-output-error"):
            turn.call(call_id, result=fields.get("errorText") or fields.get("output"))
        elif event.kind == "tool-output-denied":
            turn.call(call_id, result="The call was denied.")
        elif event.kind == "abort" or fields.get("finishReason") == "error":
            turn.error = "it broke the reply off"
        elif event.kind == "finish":
            turn.has_ended = True


def _in_turns(messages: list[ChatMessage]) -> list[Message]:
    parsed = foreign_messages.with_their_results(map(foreign_messages.parsed, messages))
    spoken = (turns.one_round(one.text, one.calls)._replace(role=one.role) for one in parsed if one.role != "tool")
    return turns.taking_turns(spoken)


def _vercels_history(messages: list[ChatMessage]) -> list[dict[str, Any]]:
    history = []
    for number, message in enumerate(_in_turns(messages), 1):
        parts: list[dict[str, Any]] = []
        for words, calls in turns.rounds_of(message):
            step: list[dict[str, Any]] = [{"type": "text", "text": words}] if words else []
            for call in calls:
                outcome = {"state": "output-available", "input": turns.arguments_of(call) or {}, "output": call.result}
                step.append({"type": f"tool-{call.name}", "toolCallId": call.id, **outcome})
            if step and message.role == "assistant":
                parts.append({"type": "step-start"})
            parts += step
        history.append({"id": f"message-{number}", "role": message.role, "parts": parts})
    return history


def _read_ag_ui(events: Sequence[Event], turn: BotTurn) -> None:
    turn.reports_calls, turn.has_ended = True, False
    message_id = call_id = None
    for event in events:
        fields = event.fields
        # A chunk that names no call or message adds to the last one.
        call_id = fields.get("toolCallId") or call_id
        if event.kind in ("TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK"):
            if fields.get("messageId") not in (None, message_id):
                message_id = fields["messageId"]
                turn.new_paragraph()
            turn.say(str(fields.get("delta") or ""))
        elif event.kind in ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK"):
            turn.call(call_id, fields.get("toolCallName"))
            turn.add_to_arguments(call_id, fields.get("delta"))
        elif event.kind == "TOOL_CALL_RESULT":
            turn.call(call_id, result=fields.get("content"))
        elif event.kind == "RUN_FINISHED":
            turn.has_ended = True


def _ag_uis_history(messages: list[ChatMessage]) -> list[dict[str, Any]]:
    names = {"tool_calls": "toolCalls", "tool_call_id": "toolCallId"}
    return [
        {"id": f"message-{number}"} | {names.get(name, name): value for name, value in message.items()}
        for number, message in enumerate(messages, 1)
    ]


def _read_rasa(events: Sequence[Event], turn: BotTurn) -> None:
    messages = [one for event in events for one in (event.value if isinstance(event.value, list) else [event.value])]
    if not messages:
        turn.error = "it sent no message, as Rasa does when it fails inside"
    for message in messages:
        if isinstance(message, dict) and message.get("text"):
            turn.new_paragraph()
            turn.say(str(message["text"]))


FRAMEWORKS = {
    "dify": Framework(
        title="Dify",
        example_url="https://api.dify.ai/v1/chat-messages",
        body={
            "query": "{message}",
            "inputs": {},
            "user": "eqdash",
            "response_mode": "streaming",
            "conversation_id": "{conversation}",
        },
        conversation_from="conversation_id",
        read=_read_dify,
        is_its_event=lambda event: (
            event.fields.get("event") in ("agent_message", "agent_thought", "message_end")
            or (event.fields.get("event") == "message" and {"answer", "task_id"} <= event.fields.keys())
        ),
    ),
    "vercel": Framework(
        title="Vercel AI SDK",
        example_url="https://example.com/api/chat",
        body={"id": "{conversation}", "messages": "{messages}", "trigger": "submit-message"},
        history=_vercels_history,
        read=_read_vercel,
        is_its_event=lambda event: (
            event.kind in ("text-delta", "tool-input-available") and bool({"id", "toolCallId"} & event.fields.keys())
        ),
    ),
    "ag-ui": Framework(
        title="AG-UI",
        example_url="https://example.com/agent",
        body={
            "threadId": "{conversation}",
            "messages": "{messages}",
            "tools": [],
            "context": [],
            "state": {},
            "forwardedProps": {},
        },
        request_id="runId",
        history=_ag_uis_history,
        read=_read_ag_ui,
        is_its_event=lambda event: event.kind in ("RUN_STARTED", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK"),
    ),
    "langgraph": Framework(
        title="LangGraph",
        example_url="https://my-agent.example.com",
        body={
            "assistant_id": "agent",
            "input": {"messages": [{"role": "user", "content": "{message}"}]},
            "stream_mode": ["values", "messages-tuple"],
        },
        has_threads=True,
        read=langgraph_stream.read,
        is_its_event=lambda event: event.name == "values" and "messages" in event.fields,
    ),
    "rasa": Framework(
        title="Rasa",
        example_url="https://example.com/webhooks/rest/webhook",
        body={"sender": "{conversation}", "message": "{message}"},
        read=_read_rasa,
        is_its_event=lambda event: {"recipient_id", "text"} <= event.fields.keys(),
    ),
}


def named(name: str) -> str:
    """A framework's key, however its name is spelt. Raises ValueError if there is none."""

    def letters(text: str) -> str:
        return "".join(filter(str.isalpha, text.lower()))

    for key, framework in FRAMEWORKS.items():
        if letters(name) in (letters(key), letters(framework.title)):
            return key
    raise ValueError(f"its framework must be one of {', '.join(FRAMEWORKS)}")


def recognised(body: Body) -> str:
    """The key of the framework that sent a stream. Empty if it is none of them."""
    if body.form != "stream":
        return ""
    return next((key for key, framework in FRAMEWORKS.items() if any(map(framework.is_its_event, body.events))), "")
