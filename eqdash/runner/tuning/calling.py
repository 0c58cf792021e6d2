"""Asking the judge and the writer for whatever a tuning's journal does not yet hold."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from eqdash.core.errors import UserError
from eqdash.core.records import ChatMessage, Judge, Judgment, Message, ParseResult, digest
from eqdash.core.replies import Reply
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Total
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Calls
from eqdash.runner.connection import Callee, Connections, Failure
from eqdash.runner.outcomes import Status
from eqdash.runner.plan import CONCURRENCY, ResolvedModel
from eqdash.runner.tuning.journal import Call, Journal
from eqdash.runner.watcher import Watcher
from eqdash.tasks import verdicts
from eqdash.tasks.calling import CallResult, ModelRequest, warmed
from eqdash.tasks.rubric import guidance, judging
from eqdash.tasks.rubric.item import RubricItem

# How often one command asks for a reply that keeps coming back unusable.
TRIES = 3
WRITERS_TEMPERATURE, WRITERS_MAX_TOKENS = 0.3, 8192
# Makes the call that a journal's key stands for.
Asking = Callable[[str, Calls], Awaitable[None]]


class UnfinishedError(Exception):
    """The work stopped in a state that resumes."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.status = status


class Case(NamedTuple):
    """What a judge is asked about."""

    item: RubricItem
    replies: Sequence[Message]

    @property
    def messages(self) -> list[ChatMessage]:
        return judging.messages(self.item, self.replies)


@dataclass(frozen=True)
class Models:
    identity: Judge
    judge: ResolvedModel
    writer: ResolvedModel

    def key_of(self, messages: list[ChatMessage], is_to_the_judge: bool) -> str:
        return digest([self.identity if is_to_the_judge else self.writer.target.as_judge, messages])


@dataclass
class _Log:
    journal: Journal
    models: Models
    calls: int = 0
    cost: Total = field(default_factory=Total)

    def _key(self, request: ModelRequest) -> str:
        return self.models.key_of(request.messages, request.judge is not None)

    def recall(self, request: ModelRequest) -> CallResult | None:
        """Unusable replies are recalled, so that the next attempt is made differently."""
        unusable = self.journal.unusable(self._key(request))
        if len(unusable) < request.attempt:
            return None
        return CallResult(unusable[request.attempt - 1].as_a_reply, ParseResult("error"), recalled=True)

    def add_reply(self, request: ModelRequest, result: CallResult, cost: float | None, error: str) -> None:
        reply = result.reply
        self._add(Call(request=self._key(request), reply=reply.text, finish=reply.finish, cost=cost, error=error))

    def add_failure(self, request: ModelRequest, failure: Failure) -> None:
        if failure.usage is not None:
            self._add(Call(request=self._key(request), reply=None, cost=failure.cost, error=failure.error))

    def sync(self) -> None:
        """The journal flushes each line as it writes it."""

    def _add(self, call: Call) -> None:
        self.journal.append(call)
        self.calls += 1
        self.cost += Total.of(call.cost)


@dataclass(frozen=True)
class Terms:
    budget: float | None = None
    concurrency: int | None = None
    timeout: float | None = None


class Caller:
    def __init__(
        self, journal: Journal, models: Models, terms: Terms, watcher: Watcher, served: Callable[[Target], Target]
    ) -> None:
        """`served` gives a local model the address of its server."""
        self._journal, self._models, self._terms = journal, models, terms
        self._watcher, self._served = watcher, served
        self._budget = None if terms.budget is None else Budget(terms.budget)
        self.log = _Log(journal, models)

    def verdicts(self, cases: Sequence[Case], doing: str) -> list[dict[str, Judgment]]:
        """One for each case, by criterion. It is empty where the judge declines, or never gives a usable one."""
        keys = [self._models.key_of(case.messages, True) for case in cases]
        by_key = dict(zip(keys, cases, strict=True))

        async def ask(key: str, calls: Calls) -> None:
            await verdicts.ask_for(*by_key[key], self._models.identity, calls)

        self._ask_until_usable(list(by_key), self._models.identity, ask, doing)
        return [self._verdict_on(case, key) for case, key in zip(cases, keys, strict=True)]

    def _verdict_on(self, case: Case, key: str) -> dict[str, Judgment]:
        call = self._journal.usable(key)
        if call is None:
            return {}
        scores = verdicts.read(case.item, call.as_a_reply.text, call.finish, 1).reading
        if not isinstance(scores, dict):
            return {}
        reasons = judging.reasons(call.as_a_reply.text, len(case.item.judged))
        return {
            criterion: Judgment(self._models.identity, criterion, scores.get(criterion), reason)
            for criterion, reason in zip(case.item.judged, reasons, strict=True)
        }

    def drafts(self, prompts: Mapping[str, list[ChatMessage]]) -> dict[str, str]:
        """The writer's guidance, by criterion as the prompts are."""
        keys = {criterion: self._models.key_of(messages, False) for criterion, messages in prompts.items()}
        by_key = {key: prompts[criterion] for criterion, key in keys.items()}

        def read(reply: Reply) -> None:
            guidance.read(reply)

        async def ask(key: str, calls: Calls) -> None:
            attempt = len(self._journal.unusable(key)) + 1
            temperature = warmed(WRITERS_TEMPERATURE, attempt, most=1)
            await calls.ask(ModelRequest(by_key[key], temperature, read, attempt=attempt))

        self._ask_until_usable(list(by_key), None, ask, "Drafting guidance")
        drafts = {}
        for criterion, key in keys.items():
            call = self._journal.usable(key)
            if call is None:
                raise UnfinishedError(self._journal.unusable(key)[-1].error, Status.ERRORS_LEFT)
            drafts[criterion] = guidance.read(call.as_a_reply)
        return drafts

    def _callee(self, judge: Judge | None) -> Callee:
        """The judge, or with none the writer."""
        model, cap = self._models.writer, WRITERS_MAX_TOKENS
        if judge:
            model, cap = self._models.judge, judging.JUDGING.max_tokens
        if model.target.local:
            cap = local.LONG_MAX_TOKENS
        return Callee(self._served(model.target), model.price, cap, self._terms.timeout)

    def _ask_until_usable(self, keys: Sequence[str], judge: Judge | None, ask: Asking, doing: str) -> None:
        """Afterwards each request has had a reply, though perhaps only unusable ones."""
        last_error = ""
        for _ in range(TRIES):
            left = [key for key in keys if not self._journal.usable(key)]
            if left:
                last_error = self._ask_once(left, judge, ask, doing)
        if not all(self._journal.usable(key) or self._journal.unusable(key) for key in keys):
            raise UnfinishedError(last_error, Status.ERRORS_LEFT)

    def _ask_once(self, keys: Sequence[str], judge: Judge | None, ask: Asking, doing: str) -> str:
        """Gives the last error, if there was one."""
        callee = self._callee(judge)
        connections = Connections(self._budget, self._terms.concurrency or (1 if callee.target.local else CONCURRENCY))
        calls = Calls({judge: callee}, self.log, self._watcher, connections)
        ending = calls.run(
            keys,
            lambda key: ask(key, calls),
            lambda done: self._watcher.progress(f"{doing}: {done:,} of {len(keys):,}", done / len(keys)),
        )
        if ending.could_not_start:
            raise UserError(ending.message)
        if ending.reason != "finished":
            statuses = {"budget": Status.OUT_OF_BUDGET, "stopped": Status.STOPPED, "failed": Status.ERRORS_LEFT}
            raise UnfinishedError(ending.message, statuses[ending.reason])
        return ending.last_error
