"""Asking the judge and the writer for whatever a tuning's journal does not yet hold."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqdash.core.records import ChatMessage, Judge, Judgment, Message, digest
from eqdash.core.replies import Reply
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.runner.calls import Calls, Ending
from eqdash.runner.connection import Callee, Connections
from eqdash.runner.journal import Journal
from eqdash.runner.journal_calls import JournalLog, Terms, UnfinishedError, until_done
from eqdash.runner.outcomes import Status
from eqdash.runner.plan import ResolvedModel
from eqdash.runner.watcher import Watcher
from eqdash.tasks import verdicts
from eqdash.tasks.calling import ModelRequest, warmed
from eqdash.tasks.rubric import guidance, judging
from eqdash.tasks.rubric.item import RubricItem

WRITERS_TEMPERATURE, WRITERS_MAX_TOKENS = 0.3, 8192
# Makes the call that a journal's key stands for.
Asking = Callable[[str, Calls], Awaitable[None]]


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


class Caller:
    def __init__(
        self, journal: Journal, models: Models, terms: Terms, watcher: Watcher, served: Callable[[Target], Target]
    ) -> None:
        """`served` gives a local model the address of its server."""
        self._journal, self._models, self._terms = journal, models, terms
        self._watcher, self._served = watcher, served
        self._budget = terms.new_budget()
        self.log = JournalLog(journal, lambda request: models.key_of(request.messages, request.judge is not None))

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
        last_error = until_done(
            keys, lambda key: bool(self._journal.usable(key)), lambda left: self._ask_once(left, judge, ask, doing)
        )
        if not all(self._journal.usable(key) or self._journal.unusable(key) for key in keys):
            raise UnfinishedError(last_error, Status.ERRORS_LEFT)

    def _ask_once(self, keys: Sequence[str], judge: Judge | None, ask: Asking, doing: str) -> Ending:
        callee = self._callee(judge)
        connections = Connections(self._budget, self._terms.calls_at_once(callee.target))
        calls = Calls({judge: callee}, self.log, self._watcher, connections)
        return calls.run(
            keys,
            lambda key: ask(key, calls),
            lambda done: self._watcher.progress(f"{doing}: {done:,} of {len(keys):,}", done / len(keys)),
        )
