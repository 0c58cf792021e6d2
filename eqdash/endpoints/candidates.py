"""Whoever can be called: a chat endpoint, a team's HTTP bot, or a Python function."""

from typing import Protocol

from eqdash.core.replies import Reply
from eqdash.endpoints.bodies import OnText
from eqdash.endpoints.fitting import ChatRequest
from eqdash.endpoints.presets import Target


class Candidate(Protocol):
    async def send(self, request: ChatRequest, on_text: OnText | None = None) -> Reply:
        """One attempt at one call: a reply, or a `Fault`. `on_text` follows the reply if it can be streamed."""

    async def close(self) -> None: ...


def connect(target: Target, concurrency: int, timeout: float) -> Candidate:
    # Each client is imported only when it is needed, as openai alone takes over a second.
    if target.function:
        from eqdash.endpoints.functions import FunctionCandidate

        return FunctionCandidate(target.function, timeout)
    if target.bot:
        from eqdash.endpoints.bots import Bot

        return Bot(target, target.bot, concurrency, timeout)
    from eqdash.endpoints.chat import Chat

    return Chat(target, concurrency, timeout)
