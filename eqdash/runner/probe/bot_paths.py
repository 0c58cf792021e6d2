"""Where a bot's response may hold its reply, its conversation's id, its tool calls and its end: as JMESPaths."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from eqdash.core import foreign_messages
from eqdash.endpoints import bot_reading
from eqdash.endpoints.events import DONE, Body, Event
from eqdash.endpoints.templates import WHOLE, with_every_element

_MOST_PATHS = 50
_OF_A_CONVERSATION = re.compile("conversation|session|chat|thread", re.IGNORECASE)
_AN_ID = re.compile("id$|conversation|session|thread", re.IGNORECASE)
_NOT_SPOKEN = re.compile("reason|think|thought|tool|status|source|debug|meta|progress|citation", re.IGNORECASE)
_OF_TOOLS = re.compile("tool|action|function|calls", re.IGNORECASE)


def replies(body: Body, message: str) -> dict[str, str]:
    """Each path that may be the reply's, with what it finds, the likeliest first."""
    if body.form == "text":
        return {WHOLE: body.events[0].text} if body.events[0].text.strip() else {}
    if body.form == "json":
        return _replies(body.events[0].value, message)
    pieces: dict[str, list[str]] = {}
    for event in body.events:
        if not isinstance(event.value, dict | list):
            if not event.is_done:
                pieces.setdefault(WHOLE, []).append(bot_reading.words_in(event, WHOLE, is_a_piece=True) or "")
            continue
        for path, value in _values(event.value, ""):
            if isinstance(value, str) and path not in ("type", "event"):
                pieces.setdefault(_only_in_its_kind(event, path), []).append(value)
    texts = {path: "".join(parts) for path, parts in pieces.items()}

    def unlikeliness(path: str) -> tuple[bool, int]:
        return bool(_NOT_SPOKEN.search(path)) or texts[path] == message, -len(texts[path].split())

    return {path: texts[path] for path in sorted(texts, key=unlikeliness)[:_MOST_PATHS]}


def _is_of_its_kind(event: Event) -> str:
    """A path that is true of the events that are of this one's kind. Empty if it names none."""
    if not (event.kind and re.fullmatch(r"[\w .:/-]+", event.kind)):
        return ""
    return f"{'type' if event.fields.get('type') == event.kind else 'event'} == '{event.kind}'"


def _only_in_its_kind(event: Event, path: str) -> str:
    """Reasoning and a tool's arguments often come in a field of the same name as the words."""
    return " && ".join(filter(None, [_is_of_its_kind(event), path]))


def tool_calls(body: Body) -> dict[str, str]:
    """Each path that may be the tool calls', with the names that it finds, the likeliest first."""
    names: dict[str, list[str]] = {}
    result_paths: dict[str, None] = {}
    for event in body.events:
        for path, calls in _calls(event.value, ""):
            names.setdefault(_only_in_its_kind(event, path), []).extend(calls)
        is_a_result = _OF_TOOLS.search(event.kind) and event.fields.keys() & {"result", "output"}
        if is_a_result and not bot_reading.is_like_a_call(event.value):
            result_paths[_only_in_its_kind(event, WHOLE)] = None
    ordered = sorted(names, key=lambda path: (not _OF_TOOLS.search(path), not names[path]))[:_MOST_PATHS]
    return {" || ".join([path, *result_paths]): ", ".join(names[path]) or "none this time" for path in ordered}


def _calls(value: object, path: str) -> Iterator[tuple[str, list[str]]]:
    if bot_reading.is_like_a_call(value):
        assert isinstance(value, dict)
        yield with_every_element(path).removesuffix("[*]") or WHOLE, [foreign_messages.call_in(value).name]
    elif value == [] and _OF_TOOLS.search(path.rpartition(".")[2]):
        yield with_every_element(path), []
    else:
        for inner_path, inner in _children(value, path):
            yield from _calls(inner, inner_path)


def ending(body: Body) -> str:
    """What `ends_with` would be for this stream. Empty if it gives no sign of its end."""
    if body.form != "stream" or not body.events:
        return ""
    last = body.events[-1]
    if last.is_done:
        return DONE
    return _is_of_its_kind(last) if bot_reading.is_an_end(last) and last.kind not in _kinds(body.events[:-1]) else ""


def _kinds(events: Sequence[Event]) -> set[str]:
    return {event.kind for event in events}


def _replies(response: object, message: str) -> dict[str, str]:
    """A list may be one reply in several bubbles, so all of it is offered first, even while it has only one.

    One that holds the message is the conversation so far, and there the reply is at its end.
    """
    texts = {path: value for path, value in _values(response, "") if isinstance(value, str)}
    bubbles: dict[str, list[str]] = {}
    for path, text in texts.items():
        bubbles.setdefault(with_every_element(path), []).append(text)
    options = {}
    for every, parts in bubbles.items():
        if message not in parts:
            options[every] = parts
    for path, text in texts.items():
        parts = bubbles[with_every_element(path)]
        if len(parts) > 1 or message in parts:
            options[path] = [text]

    def unlikeliness(path: str) -> tuple[bool, int]:
        # A reply has more words than an id or a status has, and is no echo of what was sent.
        return options[path] == [message], -max(len(part.split()) for part in options[path])

    return {path: " | ".join(options[path]) for path in sorted(options, key=unlikeliness)[:_MOST_PATHS]}


def ids(body: Body, headers: Mapping[str, str]) -> dict[str, str]:
    """What may be the conversation's id, by what `conversation_from` would be, the likeliest first."""
    objects = [event.value for event in body.events if isinstance(event.value, dict | list)]
    values = (pair for value in objects for pair in _values(value, ""))
    options = {path: str(value) for path, value in values if len(str(value).split()) == 1}
    options |= {f"header:{name}": value for name, value in headers.items() if _AN_ID.search(name)}
    likeliest = sorted(options, key=lambda path: (not _OF_A_CONVERSATION.search(path), not _AN_ID.search(path)))
    return {path: options[path] for path in likeliest[:_MOST_PATHS]}


def _values(value: object, path: str) -> Iterator[tuple[str, str | int]]:
    if isinstance(value, str | int) and not isinstance(value, bool):
        yield path or WHOLE, value
    for inner_path, inner in _children(value, path):
        yield from _values(inner, inner_path)


def _children(value: object, path: str) -> Iterator[tuple[str, object]]:
    if isinstance(value, list):
        for place, inner in enumerate(value[:_MOST_PATHS]):
            yield f"{path}[{-1 if place == len(value) - 1 else place}]", inner
    elif isinstance(value, dict):
        for name, inner in value.items():
            step = name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else json.dumps(name)
            yield f"{path}.{step}" if path else step, inner
