"""The four steps, each of which goes on from where the journal stands."""

import math
import random
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from filelock import FileLock, Timeout

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.core.paths import writable
from eqdash.core.records import ParseResult
from eqdash.core.replies import Reply
from eqdash.core.run_settings import Settings
from eqdash.endpoints import local, prices
from eqdash.endpoints.presets import Target
from eqdash.logs import linefile
from eqdash.packs import editing, library
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Calls, Job
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.generation import scenarios
from eqdash.runner.generation.journal import Brief, Delivered, Exemplars, Journal
from eqdash.runner.generation.recording import JournalCallLog, Step
from eqdash.runner.plan import CONCURRENCY
from eqdash.runner.planning import require_price
from eqdash.runner.watcher import Watcher
from eqdash.scoring import baselines
from eqdash.tasks import choice
from eqdash.tasks.calling import ModelRequest
from eqdash.tasks.choice.item import ChoiceItem

DRAFTS, BATCH, LOCAL_BATCH, MOST = 20, 20, 3, 2000
# This many calls in a row with nothing new end a step: the model has run dry, or can't keep to the layout.
COUNT = 60
BARREN = 4
TEMPERATURE, MAX_TOKENS = 0.9, 8192


class StoppedError(Exception):
    """The work stopped in a state that resumes."""

    def __init__(self, message: str, budget: bool = False) -> None:
        super().__init__(message)
        self.budget = budget


@contextmanager
def opened(name: str, dimension: str = "", domain: str = "") -> Iterator[Journal]:
    """A generation's journal, locked. A new one needs a dimension and a domain."""
    benchmarks.check_pack_name(name)
    if dimension.strip().lower() in scenarios.DIMENSIONS:
        dimension = dimension.strip().lower()
    else:
        dimension = dimension.strip()
    try:
        with FileLock(writable("locks") / f"generation {name}.lock", timeout=0.5):
            journal = Journal(name)
            if journal.delivered and name not in library.own():
                # The pack that this generation made was deleted.
                library.set_generation_aside(name)
                journal = Journal(name)
            if journal.brief is None:
                benchmarks.check_unused(name)
                if not dimension or not domain.strip() or len(dimension + domain) > 4000:
                    raise UserError("Give a dimension and a domain, in up to 4,000 characters.")
                journal.append(Brief(dimension=dimension, domain=domain.strip()))
            elif dimension and (dimension, domain.strip()) != (journal.brief.dimension, journal.brief.domain):
                raise UserError(f"“{name}” was begun for another dimension or domain: choose another name.")
            journal.check_name_is_its_own()
            try:
                yield journal
            finally:
                if journal.is_empty:
                    journal.path.unlink()
    except Timeout:
        raise UserError(f"Another eqdash is already generating “{name}”.") from None


def choose(journal: Journal, ids: Sequence[str]) -> None:
    if not ids:
        raise UserError("Keep at least one draft as an exemplar; three or more give more varied scenarios.")
    journal.append(Exemplars(ids=list(ids)))


class Generator:
    def __init__(
        self,
        journal: Journal,
        target: Target,
        price: str,
        budget: float | None,
        watcher: Watcher,
        timeout: float | None = None,
    ) -> None:
        """A local model's target already has its server's address. With no `price`, the one given earlier stands."""
        self.journal = journal
        self._target = target
        self._watcher = watcher
        self._timeout = timeout
        self._given_price = price or journal.prices.get((target.endpoint, target.model), "")
        self._price = prices.price_for(target, self._given_price)
        self._budget = None if budget is None else Budget(budget)
        if self._budget:
            require_price(target, self._price, "--price")
        if journal.damaged:
            watcher.warn(linefile.damage_warning(journal.path, journal.damaged))

    def draft(self, count: int = DRAFTS) -> None:
        """Step 1: scenarios with no examples, spread over the dimension's topics."""
        self._write("draft", count)
        if not self.journal.drafts:
            raise StoppedError(f"{self._target.model} wrote no usable scenario: try a stronger model.")

    def finish(self, count: int) -> None:
        """Steps 3 and 4: more scenarios from three exemplars at a time, each checked, then put in the pack."""
        if not 1 <= count <= MOST:
            raise UserError(f"Ask for 1 to {MOST:,} scenarios.")
        if count != self.journal.count:
            self.journal.append(Exemplars(ids=[item.id for item in self.journal.exemplars], count=count))
        self._write("more", count - len(self.journal.exemplars))
        items = scenarios.balanced(self.journal.items[:count])
        try:
            self._check(items)
        finally:
            self._deliver(items)

    def _write(self, step: Literal["draft", "more"], wanted: int) -> None:
        journal, brief, is_local = self.journal, self.journal.brief, self._target.local
        assert brief
        written = journal.drafts if step == "draft" else journal.more
        topics = scenarios.topics(brief.dimension)
        batch = math.ceil(wanted / len(topics)) if step == "draft" else BATCH

        async def write(calls: Calls, count: int) -> None:
            barren = 0
            while len(written) < count and barren < BARREN:
                call, before = journal.calls[step], len(written)
                examples = random.Random(call).sample(journal.exemplars, min(3, len(journal.exemplars)))
                # One more than is still wanted, as some will be dropped.
                size = LOCAL_BATCH if is_local else min(batch, count - before + 1)
                topic = topics[call % len(topics)]
                prompt = scenarios.prompt(brief.dimension, brief.domain, size, topic, examples)
                await calls.ask(ModelRequest([{"role": "user", "content": prompt}], TEMPERATURE))
                barren = 0 if len(written) > before else barren + 1

        doing = "Drafting scenarios" if step == "draft" else "Writing scenarios"
        cap = local.LONG_MAX_TOKENS // 2 if is_local else MAX_TOKENS
        # Each call depends on what the last one brought, so the whole step is one job.
        jobs = [wanted] if len(written) < wanted else []
        self._call(step, cap, jobs, write, lambda _: self._watcher.progress(doing, min(1, len(written) / wanted)))
        if len(written) < wanted:
            self._watcher.warn(f"{BARREN} calls in a row brought nothing new, so there are fewer than you asked for.")

    def _check(self, items: list[ChoiceItem]) -> None:
        turns = [turn for item in items for turn in choice.rotations(item)]
        left = [turn for turn in turns if turn.hash not in self.journal.checks]

        async def check(calls: Calls, turn: ChoiceItem) -> None:
            def read(reply: Reply) -> ParseResult:
                return choice.TASK.read(turn, reply.text, reply.finish)

            await calls.ask(ModelRequest(choice.TASK.messages(turn, Settings()), choice.TASK.temperature, read, turn))

        def progress(done: int) -> None:
            self._watcher.progress("Checking each label in every order", 1 - (len(left) - done) / len(turns))

        self._call("check", local.MAX_TOKENS if self._target.local else choice.TASK.max_tokens, left, check, progress)

    def _call(
        self,
        step: Step,
        cap: int,
        jobs: Sequence[Job],
        work: Callable[[Calls, Job], Awaitable[None]],
        on_progress: Callable[[int], None],
    ) -> None:
        """Do all of a step's jobs, or raise the reason why not."""
        log = JournalCallLog(self.journal, step, self._target, self._given_price)
        callee = Callee(self._target, self._price, cap, self._timeout, cap_advice="Choose a model that reasons less.")
        connections = Connections(self._budget, 1 if self._target.local else CONCURRENCY)
        calls = Calls({None: callee}, log, self._watcher, connections)
        ending = calls.run(jobs, lambda job: work(calls, job), on_progress)
        if ending.reason == "failed" and not ending.gave_up:
            raise UserError(ending.message)
        if ending.jobs_done < len(jobs):
            raise StoppedError(ending.message or ending.last_error, budget=ending.reason == "budget")

    def _deliver(self, items: list[ChoiceItem]) -> None:
        journal, ready = self.journal, []
        journal.check_name_is_its_own()
        # The pack is asked too, in case the line that noted a delivery is damaged.
        in_pack = library.items_of(journal.name)
        delivered = journal.delivered | {item.id for item in in_pack}
        for item in items:
            turns = choice.rotations(item)
            if item.id not in delivered and all(turn.hash in journal.checks for turn in turns):
                picked = [turn.options.get(journal.checks[turn.hash] or "") for turn in turns]
                ready.append(item.changed(dispute=scenarios.dispute(item, picked)))
        if ready:
            editing.add(journal.name, *ready)
            journal.append(Delivered(ids=[item.id for item in ready]))


def count_to_go_on_with(journal: Journal) -> int:
    return journal.count or min(max(len(journal.items), COUNT), MOST)


def forecast(count: int, written: int, checks: int = 0) -> str:
    """About how many calls steps 3 and 4 have left, for scenarios with the three options that are asked for."""
    calls = math.ceil(max(count - written, 0) / BATCH) + max(3 * count - checks, 0)
    return f"That takes about {calls:,} calls, most of them short checks." if calls else ""


def tally(journal: Journal) -> str:
    calls, usable = sum(journal.calls.values()), len(journal.drafts) + len(journal.more)
    sentence = (
        f"{calls:,} {'call' if calls == 1 else 'calls'} (cost {journal.cost}) gave {usable:,} usable "
        f"scenarios. Dropped: {journal.unusable:,} unusable and {journal.duplicates:,} near-duplicates."
    )
    if journal.name not in library.own():
        return sentence
    pack = benchmarks.find(journal.name)
    in_all, disputed = len(pack.every_item()), len(pack.disputed)
    sentence += f" The pack {pack.name} has {in_all:,} items, {disputed:,} with a disputed label to review."
    return f"{sentence} {baselines.giveaway(pack)}".strip()
