"""A span of a trace, whichever convention recorded it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from eqdash.core import foreign_messages
from eqdash.core.foreign_messages import Parsed
from eqdash.core.records import ToolCall

# OpenInference writes this in place of what it was told to hide.
_HIDDEN = "__REDACTED__"
# Anthropic's content, which may have been recorded without its message.
_BLOCKS = ("text", "tool_use", "thinking", "redacted_thinking")


@dataclass
class Span:
    trace: str
    id: str
    parent: str
    # In seconds since 1970, or 0 if that was not recorded.
    start: float
    # The conversation's id, if this very span has it.
    conversation: str = ""
    kind: Literal["model", "tool", "other"] = "other"
    # For a call to a model: what it was sent, and what it answered.
    sent: list[Parsed] = field(default_factory=list)
    answered: list[Parsed] = field(default_factory=list)
    offers_tools: bool = False
    has_failed: bool = False
    # For a tool's span.
    call: ToolCall | None = None

    @property
    def has_content(self) -> bool:
        """Whether the user's words were recorded. A call that failed has no answer, and still has those."""
        is_hidden = any(message.text == _HIDDEN for message in (*self.sent, *self.answered))
        return not is_hidden and any(
            message.text or message.results for message in self.sent if message.role != "system"
        )


def decoded(value: Any) -> Any:
    """A value that may have been written as JSON text, even twice over."""
    for _ in range(2):
        if isinstance(value, str) and value.lstrip()[:1] in ("[", "{", '"'):
            try:
                value = json.loads(value, strict=False)
            except ValueError:
                break
    return value


def messages_in(value: Any, usual_role: str) -> list[Parsed]:
    """From a list of messages, one message, a request or a response that holds them, or a plain text."""
    value = decoded(value)
    if isinstance(value, Mapping):
        if value.get("choices"):
            value = value["choices"][0].get("message")
        else:
            value = foreign_messages.first_given(value, ("messages", "input", "output")) or value
    if isinstance(value, str):
        return [Parsed(usual_role, value.strip(), [], [])] if value.strip() else []
    listed = value if isinstance(value, list) else [value]
    if listed and all(isinstance(part, Mapping) and part.get("type") in _BLOCKS for part in listed):
        listed = [{"content": listed}]
    messages = [foreign_messages.parsed(message) for message in listed if isinstance(message, Mapping)]
    return [message._replace(role=message.role or usual_role) for message in messages]
