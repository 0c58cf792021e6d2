"""Suiting a request to an endpoint, which may refuse a parameter or find the token cap too large."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from eqdash.core.records import ChatMessage
from eqdash.core.replies import BotSession
from eqdash.endpoints.faults import Fault

SMALLEST_CAP = 512
_ABOUT_TURNS = re.compile(r"alternat|first (non-system )?(message|turn)|(start|begin) with|template|\broles?\b", re.I)
_NO_SYSTEM_ROLE = re.compile(r"system (role|message|prompt)s? (is |are )?not supported", re.I)
CAPS = ("max_tokens", "max_completion_tokens")
FORMAT = "response_format"


@dataclass(frozen=True)
class ChatRequest:
    messages: list[ChatMessage]
    parameters: dict[str, Any]
    # What the endpoint said, if the cap is lower than was wanted only because the credit is low.
    short_of_credit: str = ""
    # The conversation that a bot is to go on with. None starts a new one.
    conversation: BotSession | None = None
    # Its messages were changed to suit a strict chat template.
    is_rearranged: bool = False
    # The tools to offer, in OpenAI's form.
    tools: Sequence[dict[str, Any]] = ()

    @property
    def billed(self) -> list[ChatMessage]:
        """What its size and its price go by. A vendor writes the tools into the prompt."""
        if not self.tools:
            return self.messages
        return [ChatMessage(role="system", content=json.dumps(self.tools, ensure_ascii=False)), *self.messages]

    @property
    def cap(self) -> int | None:
        return cap_of(self.parameters)


class Fitting:
    """What an endpoint's refusals have taught us. It lasts for one command, so a resumed run starts whole."""

    def __init__(self) -> None:
        self._refused: set[str] = set()
        # For each lowered cap, the length of the shortest prompt that needed it.
        self._lowered: dict[int, int] = {}
        self._affordable: int | None = None
        self._about_credit = ""
        self._takes_turns_strictly = self._has_no_system_role = False

    def request(self, messages: list[ChatMessage], temperature: float | None, cap: int, streaming: bool) -> ChatRequest:
        # One long prompt that fills the context must not shorten the replies to all the short ones.
        cap = min([cap, *(lower for lower, length in self._lowered.items() if 2 * _length(messages) >= length)])
        short_of_credit = ""
        if self._affordable is not None and self._affordable < cap:
            cap, short_of_credit = self._affordable, self._about_credit
        wanted: dict[str, Any] = {} if temperature is None else {"temperature": temperature}
        wanted |= dict.fromkeys([name for name in CAPS if name not in self._refused][:1], cap)
        if streaming:
            wanted["stream_options"] = {"include_usage": True}
        parameters = {name: value for name, value in wanted.items() if name not in self._refused}
        sent = _without_a_system_role(messages) if self._has_no_system_role else messages
        if self._takes_turns_strictly:
            sent = _in_strict_turns(sent)
        return ChatRequest(sent, parameters, short_of_credit, is_rearranged=sent != messages)

    def with_a_schema(self, request: ChatRequest, schema: dict[str, Any]) -> ChatRequest:
        if FORMAT in self._refused:
            return request
        response_format = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
        return replace(request, parameters=request.parameters | {FORMAT: response_format})

    def _learn_its_template(self, messages: list[ChatMessage], error: str) -> bool:
        if _NO_SYSTEM_ROLE.search(error) and _without_a_system_role(messages) != messages:
            self._has_no_system_role = True
            return True
        if _ABOUT_TURNS.search(error) and _in_strict_turns(messages) != messages:
            self._takes_turns_strictly = True
            return True
        return False

    def learn(self, request: ChatRequest, fault: Fault) -> bool:
        """Whether the next request will differ in a way that may mend the fault."""
        if fault.cause in ("item", "passing") and self._learn_its_template(request.messages, fault.detail):
            return True
        # Endpoints refuse a schema in many different words, and the prompt asks for the same layout.
        names_another = bool(request.parameters.keys() & fault.parameters)
        if FORMAT in request.parameters and fault.cause in ("item", "parameter") and not names_another:
            self._refused.add(FORMAT)
            return True
        if fault.cause == "parameter":
            named = request.parameters.keys() & fault.parameters
            self._refused |= named
            return bool(named)
        if fault.cause not in ("too_big", "unaffordable") or request.cap is None or request.cap <= SMALLEST_CAP:
            return False
        half = max(SMALLEST_CAP, request.cap // 2)
        if fault.cause == "unaffordable":
            self._affordable = min(half, self._affordable or half)
            self._about_credit = fault.detail
        else:
            length = _length(request.messages)
            self._lowered[half] = min(length, self._lowered.get(half, length))
        return True


def _in_strict_turns(messages: list[ChatMessage]) -> list[ChatMessage]:
    """The user speaks first, and the sides take turns. A greeting by the assistant gets a plain hello before it."""
    turns: list[ChatMessage] = []
    for message in messages:
        # Each tool's result stays a message of its own.
        if turns and turns[-1]["role"] == message["role"] != "tool":
            message = {**message, "content": f"{turns.pop()['content']}\n\n{message['content']}"}
        turns.append(message)
    first = int(turns[0]["role"] == "system")
    if len(turns) > first and turns[first]["role"] == "assistant":
        turns.insert(first, ChatMessage(role="user", content="Hello."))
    return turns


def _without_a_system_role(messages: list[ChatMessage]) -> list[ChatMessage]:
    if all(message["role"] != "system" for message in messages):
        return messages
    return _in_strict_turns([{**message, "role": message["role"].replace("system", "user")} for message in messages])


def cap_of(parameters: Mapping[str, float]) -> int | None:
    return next((int(parameters[name]) for name in CAPS if name in parameters), None)


def adaptation(sent: Mapping[str, float] | None, cap: int | None, wanted_a_temperature: bool) -> str:
    """How a call differed from what was asked for, in words; empty if it did not."""
    if sent is None:
        return ""
    changes = [] if "temperature" in sent or not wanted_a_temperature else ["its own default temperature"]
    taken = cap_of(sent)
    if taken and cap and taken < cap:
        changes.append(f"a cap of {taken} tokens")
    return " and ".join(changes)


def _length(messages: list[ChatMessage]) -> int:
    return sum(len(message["content"]) for message in messages)
