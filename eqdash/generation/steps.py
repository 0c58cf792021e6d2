"""The four steps, each of which goes on from where the journal stands."""

import asyncio
import math
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from filelock import FileLock, Timeout

from eqdash import benchmarks, tasks
from eqdash.endpoints import local, prices
from eqdash.endpoints.chat import TIMEOUT, Chat, ends_run
from eqdash.endpoints.faults import Fault
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Price
from eqdash.errors import UserError
from eqdash.generation import scenarios
from eqdash.generation.journal import Brief, Checked, Delivered, Exemplars, Journal, Written
from eqdash.packs import editing, shelf
from eqdash.paths import writable
from eqdash.records import ChoiceItem, Message, Reply, Settings
from eqdash.runner.budget import Budget
from eqdash.runner.plan import CONCURRENCY
from eqdash.runner.watcher import Watcher
from eqdash.scoring import baselines
from eqdash.tasks import choice

DRAFTS, BATCH, LOCAL_BATCH, MOST = 20, 20, 3, 2000
# This many calls in a row with nothing new end a step: the model has run dry, or can't keep to the layout.
BARREN = 4
TEMPERATURE, MAX_TOKENS, TOKENS_EACH = 0.9, 8192, 110


class StoppedError(Exception):
    """The work stopped in a state that resumes."""

    def __init__(self, message: str, budget: bool = False) -> None:
        super().__init__(message)
        self.budget = budget


@contextmanager
def opened(name: str, dimension: str = "", domain: str = "") -> Iterator[Journal]:
    """A generation's journal, locked. A new one needs a dimension and a domain."""
    benchmarks.check_pack_name(name)
    dimension = dimension.strip().lower() if dimension.strip().lower() in scenarios.DIMENSIONS else dimension.strip()
    try:
        with FileLock(writable("locks") / f"generation {name}.lock", timeout=0.5):
            journal = Journal(name)
            if journal.brief is None:
                benchmarks.check_unused(name)
                if not dimension or not domain.strip() or len(dimension + domain) > 4000:
                    raise UserError("Give a dimension and a domain, in up to 4,000 characters.")
                journal.append(Brief(dimension=dimension, domain=domain.strip()))
            elif dimension and (dimension, domain.strip()) != (journal.brief.dimension, journal.brief.domain):
                raise UserError(f"“{name}” was begun for another dimension or domain: choose another name.")
            try:
                yield journal
            finally:
                if not any(journal.calls.values()):
                    journal.path.unlink()
    except Timeout:
        raise UserError(f"Another eqdash is already generating “{name}”.") from None


def choose(journal: Journal, ids: Sequence[str]) -> None:
    if not ids:
        raise UserError("Keep at least one draft as an exemplar; three or more give more varied scenarios.")
    journal.append(Exemplars(ids=list(ids)))


@dataclass
class Generator:
    journal: Journal
    # A local model's target already has its server's address.
    target: Target
    price: Price | None
    budget: Budget
    watcher: Watcher

    def __post_init__(self) -> None:
        if self.budget.limit is not None and self.price is None:
            raise UserError(f"A budget needs a price, and {self.target.model}'s is unknown: give one.")

    def draft(self, count: int = DRAFTS) -> None:
        """Step 1: scenarios with no examples, spread over the dimension's topics."""
        self._with_chat(lambda chat: self._write(chat, "draft", count))
        if not self.journal.drafts:
            raise StoppedError(f"{self.target.model} wrote no usable scenario: try a stronger model.")

    def finish(self, count: int) -> None:
        """Steps 3 and 4: more scenarios from three exemplars at a time, each checked, then put in the pack."""
        if not 1 <= count <= MOST:
            raise UserError(f"Ask for 1 to {MOST:,} scenarios.")
        self._with_chat(lambda chat: self._write(chat, "more", count - len(self.journal.exemplars)))
        items = scenarios.balanced(self.journal.items[:count])
        try:
            self._with_chat(lambda chat: self._check(chat, items))
        finally:
            self._deliver(items)

    def _with_chat(self, step: Callable[[Chat], Awaitable[None]]) -> None:
        async def connected() -> None:
            async with Chat(self.target, CONCURRENCY, local.TIMEOUT if self.target.local else TIMEOUT) as chat:
                await step(chat)

        self.budget.new_model()
        asyncio.run(connected())

    async def _write(self, chat: Chat, step: Literal["draft", "more"], wanted: int) -> None:
        journal, barren = self.journal, 0
        assert journal.brief
        found, topics = (journal.drafts if step == "draft" else journal.more, scenarios.topics(journal.brief.dimension))
        batch = LOCAL_BATCH if self.target.local else math.ceil(wanted / len(topics)) if step == "draft" else BATCH
        while len(found) < wanted and barren < BARREN:
            self.watcher.progress(f"{'Drafting' if step == 'draft' else 'Writing'} scenarios", len(found) / wanted)
            call, before = journal.calls[step], len(found)
            examples = random.Random(call).sample(journal.exemplars, min(3, len(journal.exemplars)))
            asked = scenarios.prompt(
                journal.brief.dimension, journal.brief.domain, batch, topics[call % len(topics)], examples
            )
            cap = local.LONG_MAX_TOKENS // 2 if self.target.local else MAX_TOKENS
            reply, cost = await self._ask(
                chat, [{"role": "user", "content": asked}], TEMPERATURE, cap, batch * TOKENS_EACH
            )
            journal.append(Written(type=step, model=self.target.model, reply=reply.text, cost=cost))
            barren = 0 if len(found) > before else barren + 1
        if len(found) < wanted:
            self.watcher.warn(f"{BARREN} calls in a row brought nothing new, so there are fewer than you asked for.")

    async def _check(self, chat: Chat, items: list[ChoiceItem]) -> None:
        checks = self.journal.checks
        left = [turn for item in items for turn in choice.rotations(item) if turn.hash not in checks]
        queue, total = iter(left), len(left) + len(checks)
        cap = local.MAX_TOKENS if self.target.local else choice.MAX_TOKENS

        async def work() -> None:
            for turn in queue:
                self.watcher.progress("Checking each label in every order", len(checks) / total)
                reply, cost = await self._ask(chat, tasks.messages(turn, Settings()), choice.TEMPERATURE, cap, 40)
                answer = tasks.read(turn, reply.text, reply.finish).reading
                label = answer if isinstance(answer, str) else None
                self.journal.append(
                    Checked(model=self.target.model, hash=turn.hash, reply=reply.text, answer=label, cost=cost)
                )

        # Each worker ends by itself, so that no paid call is dropped when another stops.
        for outcome in await asyncio.gather(
            *(work() for _ in range(1 if self.target.local else CONCURRENCY)), return_exceptions=True
        ):
            if outcome:
                raise outcome

    async def _ask(
        self, chat: Chat, messages: list[Message], temperature: float, cap: int, likely: int
    ) -> tuple[Reply, float | None]:
        if self.watcher.interrupts:
            raise StoppedError("Stopped.")
        if not await self.budget.admit(self.price.of(prices.tokens(messages), likely) if self.price else 0):
            raise StoppedError(self.budget.stopped(), budget=True)
        cost = None
        try:
            reply = await chat.ask(messages, temperature, cap)
            cost = prices.cost(self.price, messages, reply)
        except Fault as fault:
            raise (UserError if ends_run(fault) else StoppedError)(fault.detail) from None
        finally:
            self.budget.settle(cost)
        return reply, cost

    def _deliver(self, items: list[ChoiceItem]) -> None:
        journal, ready = self.journal, []
        for item in items:
            turns = choice.rotations(item)
            if item.id not in journal.delivered and all(turn.hash in journal.checks for turn in turns):
                picked = [turn.options.get(journal.checks[turn.hash] or "") for turn in turns]
                ready.append(item.changed(dispute=scenarios.dispute(item, picked)))
        if ready:
            editing.add(journal.name, *ready)
            journal.append(Delivered(ids=[item.id for item in ready]))


def forecast(count: int, written: int, checks: int = 0) -> str:
    """About how many calls steps 3 and 4 have left, for scenarios with the three options that are asked for."""
    calls = math.ceil(max(count - written, 0) / BATCH) + max(3 * count - checks, 0)
    return f"That takes about {calls:,} calls, most of them short checks." if calls else ""


def tally(journal: Journal) -> str:
    calls, usable = sum(journal.calls.values()), len(journal.drafts) + len(journal.more)
    said = (
        f"{calls:,} calls (cost {prices.dollars(journal.cost)}) gave {usable:,} usable "
        f"scenarios. Dropped: {journal.unusable:,} unusable and {journal.duplicates:,} near-duplicates."
    )
    if journal.name not in shelf.own():
        return said
    pack = benchmarks.find(journal.name)
    disputed = sum(bool(item.dispute) and not item.reviewed for item in pack.items())
    said += f" The pack {pack.name} has {len(pack.items()):,} items, {disputed:,} with a disputed label to review."
    return f"{said} {baselines.giveaway(pack)}".strip()
