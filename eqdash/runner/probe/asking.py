"""One model's turn in the probe, as it is called."""

from collections.abc import Awaitable, Callable, Mapping
from time import monotonic
from typing import NamedTuple, TypeVar

from eqdash import tasks
from eqdash.core import masking, turns
from eqdash.core.errors import UserError
from eqdash.core.records import Judge, ToolCall
from eqdash.endpoints import local, prices
from eqdash.endpoints.presets import Target
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections, Failure
from eqdash.runner.probe.rounds import Turn
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import Addressee, Caller, CallResult, ModelRequest
from eqdash.tasks.conversing import finished, turn_with

TIMEOUT, MAX_TOKENS = 120.0, 4096
Result = TypeVar("Result")
_DOING = {"model": "Waiting for the first words", "person": "They are reading the reply"}


class _Watched(NamedTuple):
    """A caller that reports each call as it begins."""

    calls: Calls
    on_ask: Callable[[ModelRequest], None]

    async def ask(self, request: ModelRequest) -> CallResult:
        self.on_ask(request)
        return await self.calls.ask(request)


class TurnCalls:
    """The calls of one turn, and their log, which is the turn itself."""

    def __init__(self, turn: Turn) -> None:
        self._turn, self._began = turn, 0.0
        self._watcher = Watcher(self._progress, turn.warnings.append, asked_elsewhere=self._is_stopped)

    def call(self, targets: Mapping[Addressee, Target], work: Callable[[Caller], Awaitable[Result]]) -> Result:
        callees = {who: self._callee(who, target) for who, target in targets.items()}
        calls, results = Calls(callees, self, self._watcher, Connections()), []

        async def do(_: object) -> None:
            results.append(await work(_Watched(calls, self._begin)))

        ending = calls.run([None], do)
        if not results:
            raise UserError(ending.message or ending.last_error)
        return results[0]

    def _callee(self, who: Addressee, target: Target) -> Callee:
        target = local.kept_running(target, self._watcher.preparing)
        local_cap = local.LONG_MAX_TOKENS if isinstance(who, Judge) else local.MAX_TOKENS
        return Callee(
            target,
            prices.price_for(target),
            max_tokens=local_cap if target.local else MAX_TOKENS,
            timeout=None if target.local else TIMEOUT,
            patient=False,
            on_text=self._grown if who is None else None,
        )

    def _begin(self, request: ModelRequest) -> None:
        self._began = monotonic()
        self._progress("Waiting for the judge" if request.judge else _DOING[request.part], None)

    def recall(self, request: ModelRequest) -> None:
        """Recall nothing, since the probe always asks afresh."""

    def add_reply(self, request: ModelRequest, result: CallResult, cost: float | None, error: str) -> None:
        turn, reply, parse_result = self._turn, result.reply, result.parse_result
        turn.cost += prices.Total.of(cost)
        if request.judge:
            turn.verdict = reply.text
        elif request.part == "person":
            assert request.item
            message = tasks.judging_for(request.item).conversation.persons_message(request.item, reply.text)
            if message and parse_result and parse_result.status == "scored":
                turn.replies = [*turn.replies, message]
        else:
            self._add_the_candidates(request, result)

    def _add_the_candidates(self, request: ModelRequest, result: CallResult) -> None:
        turn, reply = self._turn, result.reply
        message = request.turn_with(reply) if request.turn_with else turn_with(reply)
        self._grown(message.text if message.tool_calls else reply.text, reply.reasoning, message.tool_calls or ())
        turn.conversation = reply.conversation
        turn.messages = masking.for_sending(request.item, request.messages)
        last_asked = max(place for place, sent in enumerate(turn.messages) if sent["role"] == "user")
        turn.history = [*turn.messages[: last_asked + 1], *turns.as_sent(message)]
        turn.seconds = (turn.seconds or 0) + monotonic() - self._began
        turn.cut_off |= reply.finish == "length"
        if request.item:
            # The reply now stands in the conversation, and no longer at its growing end.
            turn.text, turn.tool_calls = "", ()
            turn.replies = [*finished(turn.replies), message]
            turn.status = result.parse_result.status if result.parse_result else None

    def add_failure(self, request: ModelRequest, failure: Failure) -> None:
        if failure.usage is not None:
            self._turn.cost += prices.Total.of(failure.cost)

    def sync(self) -> None:
        """Do nothing, since the probe writes no file here."""

    def _progress(self, doing: str, share: float | None) -> None:
        self._turn.doing, self._turn.share = doing, share

    def _grown(self, text: str, reasoning: str, tool_calls: tuple[ToolCall, ...]) -> None:
        if (text or reasoning) and self._turn.first_token is None:
            self._turn.first_token = monotonic() - self._began
        self._turn.text, self._turn.reasoning = text, reasoning
        self._turn.tool_calls = tool_calls or self._turn.tool_calls

    def _is_stopped(self) -> bool:
        if self._turn.stop_asked:
            # Stop counts twice here, which drops the open call: nobody wants the rest of the stream.
            self._watcher.interrupt()
        return self._turn.stop_asked
