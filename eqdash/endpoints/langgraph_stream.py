"""LangGraph's stream, which has the graph's whole state after each step, and pieces of messages between those."""

from collections.abc import Sequence
from typing import Any

from eqdash.core import foreign_messages, turns
from eqdash.core.records import ToolCall
from eqdash.endpoints.bot_turn import BotTurn
from eqdash.endpoints.events import Event

Messages = list[dict[str, Any]]


def read(events: Sequence[Event], turn: BotTurn) -> None:
    """The last state has the whole turn. Until that comes, the pieces of its messages stand in."""
    turn.reports_calls = True
    places = [place for place, event in enumerate(events) if _is_a_state(event)]
    first_state = _state_in(events[places[0]]) if places else []
    last_state = _state_in(events[places[-1]]) if places else []
    later_events = events[places[-1] :] if places else events
    pieces = [piece for event in later_events for piece in _pieces_in(event)]

    history = first_state[: len(first_state) - len(foreign_messages.after_the_user(first_state))]
    asked = foreign_messages.parsed(history[-1]).text if history else ""
    added = foreign_messages.after_the_user(last_state, asked)
    # A subgraph's calls, and those of messages that a node has removed, are not in the last state.
    accounted_for = _calls_by_id(history) | _calls_by_id(last_state)
    others = [call for call_id, call in _every_call(events).items() if call_id not in accounted_for]
    turn.add(turns.one_round("", others))
    turn.add(foreign_messages.assistants_turn(added))
    turn.new_paragraph()
    for piece in pieces:
        if str(piece.get("type")).lower().startswith("ai"):
            turn.say(foreign_messages.text_of(piece.get("content")))

    last = foreign_messages.parsed(added[-1]) if added else None
    has_had_the_last_word = last is not None and last.role == "assistant" and not (last.calls or pieces)
    says_so = any(event.name == "end" or "__interrupt__" in event.fields for event in events)
    turn.has_ended = has_had_the_last_word or says_so


def _is_a_state(event: Event) -> bool:
    return event.name == "values" and isinstance(event.fields.get("messages"), list)


def _state_in(event: Event) -> Messages:
    return [message for message in event.fields["messages"] if isinstance(message, dict)]


def _pieces_in(event: Event) -> Messages:
    if event.name != "messages" or not isinstance(event.value, list):
        return []
    return [piece for piece in event.value[:1] if isinstance(piece, dict)]


def _every_call(events: Sequence[Event]) -> dict[str, ToolCall]:
    """By id. A state knows more of a call than a piece does."""
    calls: dict[str, ToolCall] = {}
    for event in events:
        if _is_a_state(event):
            calls |= _calls_by_id(_state_in(event))
        for call_id, call in _calls_by_id(_pieces_in(event)).items():
            calls.setdefault(call_id, call)
    return calls


def _calls_by_id(messages: Messages) -> dict[str, ToolCall]:
    """A chunk has only the start of a call's arguments, so those count as not reported."""
    calls = {}
    every_parsed = foreign_messages.with_every_call(map(foreign_messages.parsed, messages))
    for message, parsed in zip(messages, every_parsed, strict=True):
        is_a_chunk = str(message.get("type")).endswith("Chunk")
        for call in (call for call in parsed.calls if call.id and call.name):
            calls[call.id] = turns.tool_call(call.name, None, call.id) if is_a_chunk else call
    return calls
