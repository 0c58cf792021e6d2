"""Asking the items: each worker writes a call's line before it makes its next call."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from time import monotonic
from typing import Any, Literal

from eqdash import tasks
from eqdash.endpoints import chat, local, prices
from eqdash.endpoints.chat import Chat
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.presets import Target
from eqdash.errors import UserError
from eqdash.records import Item, Message, Readout, Reply, RubricItem
from eqdash.runner.budget import Budget
from eqdash.runner.plan import REPLY_TOKENS, Plan
from eqdash.runner.watcher import Watcher
from eqdash.store.answers import matched
from eqdash.store.lines import Call, Stop
from eqdash.store.runlog import Entry, adaptation, calls_at
from eqdash.store.writer import Writer
from eqdash.tasks import ratings, rubric

ERRORS_IN_A_ROW = 20
# How long open calls, which are paid for, get to finish once the user says stop.
GRACE = 10.0
Role = Literal["model", "judge"]


class Asking:
    def __init__(self, plan: Plan, writer: Writer, budget: Budget, watcher: Watcher) -> None:
        self._plan, self._writer, self._budget, self._watcher = plan, writer, budget, watcher
        self._left = plan.left()
        self._entries = {item.id: entry for item, entry in matched(writer.log, plan.items) if entry}
        self._done = len(plan.items) - len(self._left)
        self._chats: dict[Role, Chat] = {}
        self._errors_in_a_row = 0
        self._warned: set[str] = set()
        self._stop: Stop | None = None
        self.replies = 0
        self.last_error = ""
        # The run ended on many errors in a row, and not on one that no item could pass.
        self.gave_up = False

    async def run(self, targets: dict[Role, Target]) -> Stop:
        async with AsyncExitStack() as stack:
            for role, target in targets.items():
                timeout = self._plan.request.timeout or (local.TIMEOUT if target.local else chat.TIMEOUT)
                self._chats[role] = await stack.enter_async_context(Chat(target, self._plan.concurrency, timeout))
            queue = iter(self._left)
            count = min(self._plan.concurrency, len(self._left))
            await self._watch({asyncio.create_task(self._work(queue)) for _ in range(count)})
        return self._stop or Stop(reason="finished")

    async def _watch(self, workers: set[asyncio.Task[None]]) -> None:
        """Report progress, flush to disk off the event loop, and wind down when the run is to stop."""
        deadline, synced = None, monotonic()
        while workers:
            ended, workers = await asyncio.wait(workers, timeout=0.2)
            for worker in ended:
                worker.result()
            total = len(self._plan.items)
            self._watcher.progress(f"{self._plan.target.model}: {self._done:,} of {total:,}", self._done / total)
            if workers and (self._watcher.interrupts or self._writer.asked_to_stop()):
                self._end("stopped", "Stopped.")
                deadline = deadline or monotonic() + GRACE
            idle = self._stop and not any(each.pace.busy for each in self._chats.values())
            if workers and (idle or self._watcher.interrupts > 1 or (deadline and monotonic() > deadline)):
                for worker in workers:
                    worker.cancel()
                await asyncio.wait(workers)
                return
            if monotonic() > synced + 1:
                with suppress(OSError):
                    await asyncio.to_thread(self._writer.sync)
                synced = monotonic()

    def _end(self, reason: Literal["stopped", "budget", "failed"], message: str) -> None:
        self._stop = self._stop or Stop(reason=reason, message=message)

    async def _work(self, queue: Iterator[Item]) -> None:
        try:
            while not self._stop and not self._watcher.interrupts and (item := next(queue, None)):
                entry = self._entries.get(item.id, Entry())
                asking = self._judged(item, entry) if isinstance(item, RubricItem) else self._read(item, entry)
                answered = await asking
                self._done += answered
                if answered:
                    self._errors_in_a_row = 0
        except UserError as error:
            self._end("failed", str(error))
        if self._watcher.interrupts:
            self._end("stopped", "Stopped.")

    async def _read(self, item: Item, entry: Entry) -> bool:
        settings, tries = self._plan.header.settings, tasks.TASKS[item.kind].TRIES
        messages = tasks.messages(item, settings)
        attempt = entry.tries
        while True:
            temperature = round((settings.temperature or 0) + ratings.WARMER_EACH_TRY * attempt, 4)
            attempt += 1
            if not (answer := await self._call(item, "model", messages, min(temperature, 2), attempt)):
                return False
            reply, fields = answer
            readout = tasks.read(item, reply.text, reply.finish)
            again = readout.status == "unreadable" and attempt < tries
            self._writer.append(Call(again=again, **readout._asdict(), **fields))
            if not again:
                return True

    async def _judged(self, item: RubricItem, entry: Entry) -> bool:
        settings = self._plan.header.settings
        if entry.reply is not None:
            text = next(calls_at(self._writer.log.path, [entry.reply])).reply or ""
        elif answer := await self._call(item, "model", tasks.messages(item, settings), settings.temperature or 0):
            text, status = answer[0].text, rubric.unjudgeable(answer[0].text, answer[0].finish)
            self._writer.append(Call(status=status or "replied", **answer[1]))
            if status:
                return True
        else:
            return False
        # The same question at the same temperature would bring the same unreadable verdict.
        warmth = min(1.0, rubric.TEMPERATURE + ratings.WARMER_EACH_TRY * entry.verdicts)
        asked = rubric.judge_messages(item, text)
        if not (answer := await self._call(item, "judge", asked, round(warmth, 4), entry.verdicts + 1)):
            return False
        reply, fields = answer
        readout = tasks.read(item, reply.text, reply.finish)
        if readout.status != "scored":
            self._failed(Fault("item", f"The judge's verdict was {readout.status}."))
            readout, fields = Readout("error"), fields | {"error": self.last_error}
        self._writer.append(Call(**readout._asdict(), **fields))
        return readout.status == "scored"

    async def _call(
        self, item: Item, role: Role, messages: list[Message], temperature: float, attempt: int = 1
    ) -> tuple[Reply, dict[str, Any]] | None:
        """The reply and its line's fields; None if the run is stopping, or the error has been written."""
        plan, connection = self._plan, self._chats[role]
        price, cap = plan.price, plan.header.settings.max_tokens or rubric.MAX_TOKENS
        if role == "judge":
            price, cap = (plan.judge_price, local.LONG_MAX_TOKENS if connection.target.local else rubric.MAX_TOKENS)
        if not await self._budget.admit(price.of(prices.tokens(messages), REPLY_TOKENS[item.kind]) if price else 0):
            self._end("budget", self._budget.stopped())
            return None
        fields: dict[str, Any] = {"item": item.id, "hash": item.hash, "role": role, "attempt": attempt}
        cost = None
        try:
            if self._stop:
                return None
            reply = await connection.ask(messages, temperature, cap)
            cost = prices.cost(price, messages, reply)
        except Fault as fault:
            self._failed(fault)
            self._writer.append(Call(status="error", error=fault.detail, **fields))
            return None
        finally:
            self._budget.settle(cost)
        self.replies += 1
        self._notice(connection.target, messages, reply, cap)
        kept = ("reasoning", "finish", "sent", "tokens_in", "tokens_out", "seconds")
        fields |= {name: getattr(reply, name) for name in kept}
        served = "" if reply.served == connection.target.model else reply.served
        return reply, fields | {"reply": reply.text, "cost": cost, "served": served}

    def _failed(self, fault: Fault) -> None:
        self.last_error = fault.detail
        self._errors_in_a_row += 1
        if chat.ends_run(fault):
            self._end("failed", fault.detail)
        elif self._errors_in_a_row >= max(ERRORS_IN_A_ROW, self._plan.concurrency):
            self.gave_up = self._stop is None or self.gave_up
            self._end("failed", f"{self._errors_in_a_row} items in a row failed. {fault.detail}")

    def _notice(self, target: Target, messages: list[Message], reply: Reply, cap: int) -> None:
        """Warn, once each, of what endpoints do without an error."""
        asked, served = (name.casefold().rpartition("/")[2] for name in (target.model, reply.served))
        stem = asked.removesuffix("-latest").removesuffix(":latest")
        if served and stem not in served and served not in asked:
            self._warn("model", f"You asked for {target.model}, and the endpoint answered as {reply.served}.")
        if adapted := adaptation(reply.sent, cap):
            self._warn("sent", f"To suit its endpoint, {target.model} is asked with {adapted}.")
        if reply.tokens_in and 500 < reply.tokens_in < 0.7 * prices.tokens(messages):
            self._warn(
                "cut",
                f"The endpoint counted {reply.tokens_in:,} tokens in a prompt of about "
                f"{prices.tokens(messages):,}, so it may be cutting prompts: raise its context length.",
            )

    def _warn(self, topic: str, message: str) -> None:
        if topic not in self._warned:
            self._warned.add(topic)
            self._watcher.warn(message)
