"""Asking a writer for replies in a layout, with each reply kept in a journal."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from eqdash.core.replies import Reply
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.runner.calls import Calls, Ending
from eqdash.runner.connection import TIMEOUT, Callee, Connections
from eqdash.runner.journal import Journal
from eqdash.runner.journal_calls import JournalLog, Terms
from eqdash.runner.plan import ResolvedModel
from eqdash.runner.watcher import Watcher
from eqdash.runner.writing.prompting import Prompt
from eqdash.tasks.calling import ModelRequest, warmed

MAX_TOKENS = 16_384
_STOPPING = "Stopping once the open calls, which are paid for, have ended. Stop again to drop them"
_Job = TypeVar("_Job")


class WriterCalls:
    """One command's calls to its writer, under one budget."""

    def __init__(
        self, journal: Journal, model: ResolvedModel, terms: Terms, watcher: Watcher, served: Callable[[Target], Target]
    ) -> None:
        """`served` gives a local model the address of its server."""
        self.model = model
        self.log = JournalLog(journal, lambda request: request.name)
        self._journal, self._terms = journal, terms
        self._watcher, self._served = watcher, served
        self._budget = terms.new_budget()

    async def ask(self, calls: Calls, name: str, prompt: Prompt, read: Callable[[Reply], object]) -> None:
        """`read` raises for a reply that is of no use. Nothing is asked if the journal has one that is."""
        if self._journal.usable(name):
            return

        def check(reply: Reply) -> None:
            read(reply)

        attempt = len(self._journal.unusable(name)) + 1
        temperature = warmed(prompt.temperature, attempt, most=1)
        await calls.ask(
            ModelRequest(prompt.messages, temperature, check, attempt=attempt, schema=prompt.schema, name=name)
        )

    def try_each(self, jobs: Sequence[_Job], work: Callable[[Calls, _Job], Awaitable[None]], doing: str) -> Ending:
        """Give each job one turn."""
        target = self._served(self.model.target)
        cap = local.LONG_MAX_TOKENS if target.local else MAX_TOKENS
        advice = "Choose a model that reasons less."
        callee = Callee(target, self.model.price, cap, self._terms.timeout, cap_advice=advice)
        connections = Connections(self._budget, self._terms.calls_at_once(target))
        # A reply takes a minute or so, and is billed whether or not it is waited for.
        calls = Calls({None: callee}, self.log, self._watcher, connections, grace=self._terms.timeout or TIMEOUT)

        def progress(done: int) -> None:
            self._watcher.progress(_STOPPING if self._watcher.interrupts else doing, done / len(jobs))

        return calls.run(jobs, lambda job: work(calls, job), progress)
