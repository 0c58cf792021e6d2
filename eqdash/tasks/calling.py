"""What a task needs in order to call a model. `runner.calls.Calls` provides it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol

from eqdash.core.records import ChatMessage, Item, Judge, Message, ParseResult
from eqdash.core.replies import BotSession, Reply

WARMER_EACH_TRY = 0.15
# What a call is for, unless it is to a judge: the candidate's reply, a simulated person's, or the candidate's
# reading of that person's feelings.
Part = Literal["model", "person", "feelings"]
# Whom a call goes to. None is the candidate.
Addressee = Judge | Literal["person"] | None


class UnusableReplyError(Exception):
    """Raised while reading a reply that is no answer and no fault of the candidate's."""


@dataclass(frozen=True, slots=True)
class ModelRequest:
    """One call that a task wants made."""

    messages: list[ChatMessage]
    # None sends none, and leaves it to the model.
    temperature: float | None
    # The reply's reading is stored with it. None means that it settles nothing yet.
    read: Callable[[Reply], ParseResult | None] = lambda reply: None
    item: Item | None = None
    repeat: int = 1
    # Counts this item's calls to this model, from 1.
    attempt: int = 1
    # Whether the task will ask again if the reply is unreadable.
    more_tries: bool = False
    # How many times the model's usual token cap to allow.
    cap_factor: int = 1
    # Whom to ask, if not the candidate.
    judge: Judge | None = None
    # The conversation to go on with, as an earlier reply named it. None starts a new one.
    conversation: BotSession | None = None
    part: Part = "model"
    # How many replies of its conversation came before it, and whether more are due after a given one.
    place: int = 0
    goes_on: Callable[[Reply], bool] = lambda reply: False
    # For a judge's verdict: the replies as it is shown them, which its quotes are checked against.
    replies: Sequence[Message] = ()
    # For a judge's choice between two conversations: the hash that names them, in their order.
    pair: str = ""
    # The tools to offer, in OpenAI's form.
    tools: Sequence[dict[str, Any]] = ()
    # For the candidate in a conversation: its whole turn so far, once a given reply is added to it.
    turn_with: Callable[[Reply], Message] | None = None
    # The JSON schema of the reply, which an endpoint is held to if it can be.
    schema: dict[str, Any] | None = None
    # What a journal knows it by.
    name: str = ""

    @property
    def to(self) -> Addressee:
        return "person" if self.part == "person" else self.judge


class CallResult(NamedTuple):
    reply: Reply
    parse_result: ParseResult | None
    # It comes from the log of an earlier command, and no call was made.
    recalled: bool = False


class Caller(Protocol):
    async def ask(self, request: ModelRequest) -> CallResult: ...


class CallsOfARepeat(NamedTuple):
    """Marks each call with its repeat, so that a task need not know which one it is playing."""

    calls: Caller
    repeat: int

    async def ask(self, request: ModelRequest) -> CallResult:
        return await self.calls.ask(replace(request, repeat=self.repeat))


def warmed(temperature: float | None, attempt: int, most: float) -> float | None:
    if temperature is None:
        return None
    return min(most, round(temperature + WARMER_EACH_TRY * (attempt - 1), 4))
