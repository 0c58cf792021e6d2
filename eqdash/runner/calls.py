"""`Calls`, the one way to call a model, for runs, judges, the probe and generation alike.

It keeps the budget, prices each call, tries again, writes the log, answers from it on a resume, and stops.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic
from typing import Literal, Protocol, TypeVar

from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import ParseResult
from eqdash.endpoints.faults import Fault
from eqdash.runner.connection import Callee, Connections, Failure
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import Addressee, CallResult, ModelRequest, UnusableReplyError

FAILURES_IN_A_ROW = 20
# How long open calls, which are paid for, get to finish once the user says stop.
GRACE = 10.0
Job = TypeVar("Job")
Reason = Literal["finished", "stopped", "budget", "failed"]


class CallLog(Protocol):
    """Where calls are kept. A call's line is written before its worker makes another."""

    def recall(self, request: ModelRequest) -> CallResult | None:
        """What an earlier command got from this very call, if it stopped before it was done with the item."""

    def add_reply(self, request: ModelRequest, result: CallResult, cost: float | None, error: str) -> None: ...
    def add_failure(self, request: ModelRequest, failure: Failure) -> None: ...
    def sync(self) -> None: ...


@dataclass
class Ending:
    """How the work went. It has `finished` when every job had its turn, even if some failed."""

    reason: Reason = "finished"
    message: str = ""
    jobs_done: int = 0
    replies: int = 0
    last_error: str = ""
    # It ended on many failures in a row, and not on one that no call could pass.
    gave_up: bool = False

    @property
    def could_not_start(self) -> bool:
        """A wrong key, model or URL, no credit, or an endpoint that is down."""
        return self.reason == "failed" and not self.replies and not self.gave_up


class _HaltedError(Exception):
    """Unwinds a job when the work is ending."""


class Calls:
    def __init__(
        self,
        callees: Mapping[Addressee, Callee],
        log: CallLog,
        watcher: Watcher,
        connections: Connections,
        as_written: bool = False,
        grace: float | None = None,
    ) -> None:
        """`grace` is for calls that take longer than `GRACE`."""
        self._grace = grace or GRACE
        self._as_written = as_written
        self._log, self._watcher, self._shared = log, watcher, connections
        self._connections = {who: connections.to(callee) for who, callee in callees.items()}
        self._ending = Ending()
        self._failures_in_a_row = 0
        self.in_flight = 0

    async def work(
        self,
        jobs: Sequence[Job],
        do: Callable[[Job], Awaitable[object]],
        on_progress: Callable[[int], None] = lambda jobs_done: None,
    ) -> Ending:
        """Do the jobs, several at once. `do` makes its calls with `ask`, and needs to catch nothing."""
        queue, count = iter(jobs), min(self._shared.concurrency, len(jobs))
        await self._watch({asyncio.create_task(self._worker(queue, do)) for _ in range(count)}, on_progress)
        return self._ending

    def run(
        self,
        jobs: Sequence[Job],
        do: Callable[[Job], Awaitable[object]],
        on_progress: Callable[[int], None] = lambda jobs_done: None,
    ) -> Ending:
        """`work`, for a caller with no event loop whose connections serve nothing else. It closes them."""

        async def alone() -> Ending:
            async with self._shared:
                return await self.work(jobs, do, on_progress)

        return asyncio.run(alone())

    async def ask(self, request: ModelRequest) -> CallResult:
        if recalled := self._log.recall(request):
            return recalled
        sent = request
        if request.item and masking.is_real(request.item) and not self._as_written:
            sent = replace(request, messages=masking.for_sending(request.item, request.messages))
        reply, cost = await self._connections[request.to].call(sent, self, partial(self._log.add_failure, request))
        self._ending.replies += 1
        try:
            result = CallResult(reply, request.read(reply))
        except UnusableReplyError as error:
            self._log.add_reply(request, CallResult(reply, ParseResult("error")), cost, str(error))
            raise Fault("item", str(error)) from None
        self._log.add_reply(request, result, cost, "")
        return result

    def check_going(self) -> None:
        if self._watcher.interrupts:
            self._end("stopped", "Stopped.")
        if self._is_ending:
            raise _HaltedError

    def halt_at_budget(self, message: str) -> None:
        self._end("budget", message)

    def warn_once(self, topic: str, message: str) -> None:
        if topic not in self._shared.warned:
            self._shared.warned.add(topic)
            self._watcher.warn(message)

    @property
    def _is_ending(self) -> bool:
        return self._ending.reason != "finished"

    def _end(self, reason: Reason, message: str) -> None:
        """The first reason to end stands."""
        if not self._is_ending:
            self._ending.reason, self._ending.message = reason, message

    async def _worker(self, queue: Iterator[Job], work: Callable[[Job], Awaitable[object]]) -> None:
        for job in queue:
            try:
                await work(job)
            except _HaltedError:
                return
            except Fault as fault:
                self._count_failure(fault)
            except UserError as error:
                self._end("failed", str(error))
            else:
                self._ending.jobs_done += 1
                self._failures_in_a_row = 0

    def _count_failure(self, fault: Fault) -> None:
        self._ending.last_error = fault.detail
        self._failures_in_a_row += 1
        if fault.stops_the_work:
            self._end("failed", fault.detail)
        elif self._failures_in_a_row >= max(FAILURES_IN_A_ROW, self._shared.concurrency) and not self._is_ending:
            self._ending.gave_up = True
            self._end("failed", f"{self._failures_in_a_row} items in a row failed. {fault.detail}")

    async def _watch(self, workers: set[asyncio.Task[None]], on_progress: Callable[[int], None]) -> None:
        """Report progress, flush to disk off the event loop, and wind down when the work is to end."""
        deadline, synced = None, monotonic()
        while workers:
            ended, workers = await asyncio.wait(workers, timeout=0.2)
            for worker in ended:
                worker.result()
            on_progress(self._ending.jobs_done)
            if workers and deadline is None and self._watcher.should_stop():
                self._end("stopped", "Stopped.")
                deadline = monotonic() + self._grace
            idle = self._is_ending and not self.in_flight
            out_of_time = deadline is not None and (self._watcher.interrupts > 1 or monotonic() > deadline)
            if workers and (idle or out_of_time):
                for worker in workers:
                    worker.cancel()
                await asyncio.gather(*workers, return_exceptions=True)
                return
            if monotonic() > synced + 1:
                await asyncio.to_thread(self._log.sync)
                synced = monotonic()
