"""Suiting a request to an endpoint, which may refuse a parameter or find the token cap too large."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eqdash.core.records import Message
from eqdash.endpoints.faults import Fault

SMALLEST_CAP = 512
CAPS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class ChatRequest:
    messages: list[Message]
    parameters: dict[str, Any]
    # What the endpoint said, if the cap is lower than was wanted only because the credit is low.
    short_of_credit: str = ""
    # The conversation that a bot is to go on with. Empty starts a new one.
    conversation: str = ""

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

    def request(self, messages: list[Message], temperature: float, cap: int, streaming: bool) -> ChatRequest:
        # One long prompt that fills the context must not shorten the replies to all the short ones.
        cap = min([cap, *(lower for lower, length in self._lowered.items() if 2 * _length(messages) >= length)])
        short_of_credit = ""
        if self._affordable is not None and self._affordable < cap:
            cap, short_of_credit = self._affordable, self._about_credit
        wanted: dict[str, Any] = {"temperature": temperature}
        wanted |= dict.fromkeys([name for name in CAPS if name not in self._refused][:1], cap)
        if streaming:
            wanted["stream_options"] = {"include_usage": True}
        parameters = {name: value for name, value in wanted.items() if name not in self._refused}
        return ChatRequest(messages, parameters, short_of_credit)

    def learn(self, request: ChatRequest, fault: Fault) -> bool:
        """Whether the next request will differ in a way that may mend the fault."""
        if fault.cause == "parameter":
            named = request.parameters.keys() & fault.parameters
            self._refused |= named
            return bool(named)
        if fault.cause not in ("too_big", "unaffordable") or request.cap is None or request.cap <= SMALLEST_CAP:
            return False
        half = max(SMALLEST_CAP, request.cap // 2)
        if fault.cause == "unaffordable":
            self._affordable, self._about_credit = min(half, self._affordable or half), fault.detail
        else:
            length = _length(request.messages)
            self._lowered[half] = min(length, self._lowered.get(half, length))
        return True


def cap_of(parameters: Mapping[str, float]) -> int | None:
    return next((int(parameters[name]) for name in CAPS if name in parameters), None)


def adaptation(sent: Mapping[str, float] | None, cap: int | None) -> str:
    """How a call differed from what was asked for, in words; empty if it did not."""
    if sent is None:
        return ""
    changes = [] if "temperature" in sent else ["its own default temperature"]
    taken = cap_of(sent)
    if taken and cap and taken < cap:
        changes.append(f"a cap of {taken} tokens")
    return " and ".join(changes)


def _length(messages: list[Message]) -> int:
    return sum(len(message["content"]) for message in messages)
