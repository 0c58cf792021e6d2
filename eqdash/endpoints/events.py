"""A bot's response as events: one JSON value, plain text, server-sent events or JSON lines.

Its own words tell which, since bots label them loosely. Rasa calls its JSON lines an event stream.
"""

import json
import re
from typing import Any, Literal, NamedTuple

_LINE_END = re.compile(r"\r\n|\r|\n")
_OPENS_AN_EVENT = re.compile(r"\s*(?:data|event):")
_OPENS_A_LABELLED_STREAM = re.compile(r"\s*(?:id|retry|):")
_STREAM_TYPES = ("event-stream", "ndjson", "jsonl", "json-seq", "stream+json")
DONE = "[DONE]"
_NOT_JSON = object()


class Event(NamedTuple):
    # Its JSON value, or else its text.
    value: Any
    text: str
    # What a server-sent event's own `event:` line calls it.
    name: str = ""

    @property
    def fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def is_done(self) -> bool:
        """Whether it is the mark with which OpenAI's streams, and those like them, end."""
        return self.text.strip() == DONE

    @property
    def kind(self) -> str:
        """What sort of event it says that it is."""
        kinds = (self.fields.get("type"), self.fields.get("event"), self.name)
        return next((kind for kind in kinds if kind and isinstance(kind, str)), "")


class Body(NamedTuple):
    form: Literal["json", "text", "stream"]
    # A JSON value or a plain text is one event.
    events: list[Event]
    # The stream stops in the middle of an event.
    is_cut: bool = False


def is_labelled_a_stream(content_type: str) -> bool:
    return any(name in content_type.lower() for name in _STREAM_TYPES)


def _value_of(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return _NOT_JSON


def _event(text: str, name: str = "") -> Event:
    value = _value_of(text)
    return Event(text if value is _NOT_JSON else value, text, name)


def read(text: str, content_type: str) -> Body:
    text = text.removeprefix("\ufeff")
    is_labelled = is_labelled_a_stream(content_type)
    if _OPENS_AN_EVENT.match(text) or (is_labelled and _OPENS_A_LABELLED_STREAM.match(text)):
        return _server_sent(text)
    whole = _value_of(text)
    if isinstance(whole, dict | list) and not is_labelled:
        return Body("json", [Event(whole, text)])
    if isinstance(whole, str) and "json" in content_type.lower():
        return Body("json", [Event(whole, text)])
    lines = [line for line in text.split("\n") if line.strip()]
    if lines and (isinstance(_value_of(lines[0]), dict) or (is_labelled and lines[0].startswith("{"))):
        events = [_event(line.strip()) for line in lines]
        is_cut = any(isinstance(event.value, str) and event.text != DONE for event in events)
        return Body("stream", events, is_cut)
    if isinstance(whole, dict | list):
        return Body("json", [Event(whole, text)])
    return Body("text", [Event(text, text)])


def _server_sent(text: str) -> Body:
    events = []
    name, data = "", list[str]()
    *whole_lines, unfinished_line = _LINE_END.split(text)
    for line in whole_lines:
        if not line:
            if data or name:
                events.append(_event("\n".join(data), name))
            name, data = "", []
        field, _, value = line.partition(":")
        if field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.strip()
    if unfinished_line.startswith("data:"):
        data.append(unfinished_line.removeprefix("data:").removeprefix(" "))
    elif unfinished_line.strip() and not unfinished_line.startswith(":"):
        return Body("stream", events, is_cut=True)
    if not (data or name):
        return Body("stream", events)
    # Some servers leave out the blank line after their last event.
    last = _event("\n".join(data), name)
    if isinstance(last.value, dict | list) or last.is_done:
        return Body("stream", [*events, last])
    return Body("stream", events, is_cut=True)
