"""One model's turn in the probe, as it is called."""

from collections.abc import Awaitable, Callable
from time import monotonic

from eqdash.core.errors import UserError
from eqdash.core.records import Judge
from eqdash.endpoints import local, prices
from eqdash.endpoints.presets import Target
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections, Failure
from eqdash.runner.probe.rounds import Turn
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import Ask, Caller, CallResult

TIMEOUT, MAX_TOKENS = 120.0, 4096


class TurnCalls:
    """The calls of one turn, and their log, which is the turn itself."""

    def __init__(self, turn: Turn) -> None:
        self._turn, self._began = turn, 0.0
        self._watcher = Watcher(self._progress, turn.warnings.append, asked_elsewhere=self._is_stopped)
        self._result: CallResult | None = None

    def call(
        self, target: Target, work: Callable[[Caller], Awaitable[CallResult]], judge: Judge | None = None
    ) -> CallResult:
        target = local.kept_running(target, self._watcher.preparing)
        self._progress("Waiting for the first words" if judge is None else "Waiting for the judge", None)
        local_cap = local.MAX_TOKENS if judge is None else local.LONG_MAX_TOKENS
        callee = Callee(
            target,
            prices.price_for(target),
            max_tokens=local_cap if target.local else MAX_TOKENS,
            timeout=None if target.local else TIMEOUT,
            patient=False,
            on_text=self._grown if judge is None else None,
        )
        calls = Calls({judge: callee}, self, self._watcher, Connections())
        self._began = monotonic()
        ending = calls.run([work], lambda job: job(calls))
        if not ending.jobs_done or self._result is None:
            raise UserError(ending.message or ending.last_error)
        return self._result

    def recall(self, ask: Ask) -> None:
        """A demo is always live."""

    def add_reply(self, ask: Ask, result: CallResult, cost: float | None, error: str) -> None:
        turn, reply, self._result = self._turn, result.reply, result
        turn.cost += prices.Total.of(cost)
        if ask.judge:
            turn.verdict = reply.text
        else:
            self._grown(reply.text, reply.reasoning)
            turn.conversation = reply.conversation
            turn.seconds, turn.cut_off = monotonic() - self._began, reply.finish == "length"

    def add_failure(self, ask: Ask, failure: Failure) -> None:
        if failure.usage is not None:
            self._turn.cost += prices.Total.of(failure.cost)

    def sync(self) -> None:
        """Nothing is on disk."""

    def _progress(self, doing: str, share: float | None) -> None:
        self._turn.doing, self._turn.share = doing, share

    def _grown(self, text: str, reasoning: str) -> None:
        if (text or reasoning) and self._turn.first_token is None:
            self._turn.first_token = monotonic() - self._began
        self._turn.text, self._turn.reasoning = text, reasoning

    def _is_stopped(self) -> bool:
        if self._turn.stop_asked:
            # Stop counts twice here, which drops the open call: nobody wants the rest of the stream.
            self._watcher.interrupt()
        return self._turn.stop_asked
