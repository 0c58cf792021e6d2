"""One model while it is being called. Each attempt is paced, paid for, and tried again if its fault may pass."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple, Protocol, Self

from eqdash.core.records import ToolCall
from eqdash.core.replies import Reply, Usage
from eqdash.endpoints import candidates, local, prices, wording
from eqdash.endpoints.bodies import OnText
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.fitting import ChatRequest, Fitting, adaptation
from eqdash.endpoints.pace import Pace
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Price
from eqdash.endpoints.retries import Retries
from eqdash.parsing.text import split_reasoning
from eqdash.runner.budget import Budget, Quote, Tariff
from eqdash.tasks.calling import ModelRequest
from eqdash.tasks.toolbox import USUAL_RESULT

TIMEOUT = 300.0
# After this many seconds under a rate limit, the user is told why nothing moves.
_LONG_WAIT = 3.0


@dataclass(frozen=True)
class Callee:
    """A model, and the terms on which it is called. A local one's target must have its server's address."""

    target: Target
    price: Price | None
    max_tokens: int
    timeout: float | None = None
    # Whether rate limits and outages are waited out. They are not while a person watches for the reply.
    patient: bool = True
    # With this, replies are streamed.
    on_text: OnText | None = None
    # What the user can do when reasoning uses up the cap.
    cap_advice: str = ""


class Failure(NamedTuple):
    """An attempt that brought no reply."""

    error: str
    # None if it was not billed. Otherwise `cost` is None where the amount is unknown.
    usage: Usage | None = None
    cost: float | None = None
    # Whether the call was given up on. If not, its item still waits for an answer.
    final: bool = False
    # Those that a bot had made by then.
    tool_calls: tuple[ToolCall, ...] = ()


class Supervisor(Protocol):
    """What a connection needs of the work that it serves."""

    # Its attempts that are with an endpoint, as against waiting for their turn.
    in_flight: int

    def check_going(self) -> None: ...
    def halt_at_budget(self, message: str) -> None: ...
    def warn_once(self, topic: str, message: str) -> None: ...


class Connections:
    """What all of a command's work shares: the budget, each endpoint's limit, and a connection to each model."""

    def __init__(self, budget: Budget | None = None, concurrency: int = 1) -> None:
        self.concurrency, self._budget = concurrency, budget
        self._paces: dict[str, Pace] = {}
        self._open: list[Connection] = []
        # The topics that the user has been warned of.
        self.warned: set[str] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for connection in self._open:
            await connection.candidate.close()

    def to(self, callee: Callee) -> "Connection":
        known = next((connection for connection in self._open if connection.callee == callee), None)
        if known:
            return known
        pace = self._paces.setdefault(callee.target.base_url or callee.target.model, Pace(self.concurrency))
        self._open.append(Connection(callee, self.concurrency, pace, self._budget))
        return self._open[-1]


class Connection:
    def __init__(self, callee: Callee, concurrency: int, pace: Pace, budget: Budget | None) -> None:
        self.callee, self.pace, self._budget = callee, pace, budget
        timeout = callee.timeout or (local.TIMEOUT if callee.target.local else TIMEOUT)
        self.candidate = candidates.connect(callee.target, concurrency, timeout)
        self._fitting, self._tariff = Fitting(), Tariff(callee.price or Price(0, 0))

    async def call(
        self, model_request: ModelRequest, work: Supervisor, record: Callable[[Failure], None]
    ) -> tuple[Reply, float | None]:
        """A reply and its cost, or a `Fault` that is fit to show. Billed and final failures go to `record`."""
        retries, target = Retries(self.pace, self.callee.patient), self.callee.target
        while True:
            async with self.pace.slot():
                request, quote = await self._admitted(model_request, work)
                try:
                    reply, cost = await self._attempt(request, quote, work, record)
                except Fault as raised:
                    fault = raised
                else:
                    self.pace.succeeded()
                    self._notice(model_request, request, reply, work)
                    return reply, cost
            if not (self._fitting.learn(request, fault) or await retries.allow(fault)):
                fault = wording.worded(fault, target)
                record(Failure(fault.detail, final=True))
                raise fault
            if fault.cause == "rate" and self.pace.held_back > _LONG_WAIT:
                self._warn(
                    work, "rate", f"{wording.worded(fault, target)} eqdash waits, and goes on with fewer at once."
                )

    async def _admitted(self, model_request: ModelRequest, work: Supervisor) -> tuple[ChatRequest, Quote | None]:
        """The request as it can be sent now. Both it and its quote may change while it waits for the budget."""
        budget = self._budget
        if budget:
            # Calls that were waiting for room go first, so that no model has the budget to itself.
            await asyncio.sleep(0)
        while True:
            work.check_going()
            request = self._request(model_request)
            if budget is None:
                return request, None
            quote = self._tariff.quote(request.billed, request.cap)
            if budget.is_used_up(quote):
                work.halt_at_budget(budget.stop_message())
            elif budget.admit(quote):
                return request, quote
            else:
                await budget.wait_for_room()

    def _request(self, request: ModelRequest) -> ChatRequest:
        callee = self.callee
        if not callee.target.is_chat:
            return ChatRequest(request.messages, {}, conversation=request.conversation, tools=request.tools)
        cap = callee.max_tokens * request.cap_factor
        fitted = self._fitting.request(request.messages, request.temperature, cap, callee.on_text is not None)
        if request.schema and not callee.target.local:
            fitted = self._fitting.with_a_schema(fitted, request.schema)
        return replace(fitted, tools=request.tools) if request.tools else fitted

    async def _attempt(
        self, request: ChatRequest, quote: Quote | None, work: Supervisor, record: Callable[[Failure], None]
    ) -> tuple[Reply, float | None]:
        work.in_flight += 1
        sent_at = datetime.now(UTC)
        try:
            reply = await self.candidate.send(request, self.callee.on_text)
        except BaseException as error:
            # Anything but a fault is a stop that dropped the call, which the endpoint may finish and bill.
            if isinstance(error, Fault):
                fault = error
            else:
                fault = Fault("passing", "the call was dropped", usage=Usage())
            cost = self._settle(request, quote, fault.usage, None, sent_at)
            if fault.usage is not None:
                cause = wording.worded(fault, self.callee.target).detail
                record(Failure(cause, fault.usage, cost, tool_calls=fault.tool_calls))
            raise
        finally:
            work.in_flight -= 1
        return reply, self._settle(request, quote, reply.usage, reply, sent_at)

    def _settle(
        self, request: ChatRequest, quote: Quote | None, usage: Usage | None, reply: Reply | None, sent_at: datetime
    ) -> float | None:
        """An attempt's cost, which is None where the price or the bill is unknown."""
        price = self.callee.price
        if usage is None:
            cost: float | None = 0.0
        elif reply is None and usage.unknown:
            cost = 0.0 if price == Price(0, 0) else None
        else:
            tokens_seen = prices.tokens_seen(reply, request.cap) if reply else 0
            cost = prices.cost(price, request.billed, usage, tokens_seen, sent_at)
            if quote and cost is not None:
                self._tariff.learn(request.billed, request.cap, usage, cost)
        if self._budget and quote:
            self._budget.settle(quote, cost)
        return cost

    def _notice(self, model_request: ModelRequest, request: ChatRequest, reply: Reply, work: Supervisor) -> None:
        """Warn of what endpoints do without an error."""
        model, counted = self.callee.target.model, reply.usage.tokens_in
        asked, served = (name.casefold().rpartition("/")[2] for name in (model, reply.served))
        stem = asked.removesuffix("-latest").removesuffix(":latest")
        if served and stem not in served and served not in asked:
            self._warn(work, "model", f"You asked for {model}, and the endpoint answered as {reply.served}.")
        wanted_cap = self.callee.max_tokens * model_request.cap_factor
        adapted = adaptation(reply.sent, wanted_cap, wanted_a_temperature=model_request.temperature is not None)
        if adapted:
            why = "As the credit is low" if request.short_of_credit else "To suit its endpoint"
            self._warn(work, "sent", f"{why}, {model} is asked with {adapted}.")
        if request.is_rearranged:
            how = "the user speaks first, with a plain hello if need be, and the sides take turns"
            self._warn(work, "turns", f"To suit the strict chat template of {model}, {how}.")
        if reply.awaits_results and model_request.turn_with and not request.tools:
            result = f"Each call is kept and answered with {USUAL_RESULT}, unless the item has a result for it"
            self._warn(work, "tools", f"{model} calls tools, and the pack offers none. {result}.")
        if reply.caution:
            self._warn(work, "reply", reply.caution)
        if prices.seems_cut(model_request.messages, reply.usage):
            self._warn(
                work,
                "cut",
                f"The endpoint counted {counted:,} tokens in a prompt of about "
                f"{prices.tokens(model_request.messages):,}, so it may be cutting prompts: raise its context length.",
            )
        if reply.finish == "length" and not split_reasoning(reply.text)[0].strip():
            cap = f"cap of {request.cap:,} tokens" if request.cap else "token cap"
            problem = f"{model} used up its {cap} on reasoning, and was cut off before it answered."
            self._warn(work, "reasoning", f"{problem} {self.callee.cap_advice}".strip())

    def _warn(self, work: Supervisor, topic: str, message: str) -> None:
        work.warn_once(f"{self.callee.target.model} {topic}", message)
