"""Calling models for work that keeps a journal: its terms, its bill, and the ways in which it stops early."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypeVar

from eqdash.core.errors import UserError
from eqdash.core.plurals import count
from eqdash.core.records import ParseResult
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.endpoints.prices import Total
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Ending
from eqdash.runner.connection import Failure
from eqdash.runner.journal import Call, Journal
from eqdash.runner.outcomes import Status
from eqdash.runner.plan import CONCURRENCY, ResolvedModel
from eqdash.runner.request import check_concurrency
from eqdash.runner.watcher import Watcher
from eqdash.tasks.calling import CallResult, ModelRequest

# How often one command asks for a reply that keeps coming back unusable.
TRIES = 3
_Job = TypeVar("_Job")


class UnfinishedError(Exception):
    """The work stopped in a state that resumes."""

    def __init__(self, message: str, status: Status) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Terms:
    budget: float | None = None
    concurrency: int | None = None
    timeout: float | None = None

    def check(self) -> None:
        self.new_budget()
        check_concurrency(self.concurrency)
        if self.timeout is not None and not self.timeout > 0:
            raise UserError("The timeout must be above zero.")

    def new_budget(self) -> Budget | None:
        return None if self.budget is None else Budget(self.budget)

    def calls_at_once(self, target: Target) -> int:
        return self.concurrency or (1 if target.local else CONCURRENCY)


@dataclass
class JournalLog:
    """A journal as the log of one command's calls."""

    journal: Journal
    key_of: Callable[[ModelRequest], str]
    calls: int = 0
    cost: Total = field(default_factory=Total)

    def recall(self, request: ModelRequest) -> CallResult | None:
        """Unusable replies are recalled, so that the next attempt is made differently."""
        unusable = self.journal.unusable(self.key_of(request))
        if len(unusable) < request.attempt:
            return None
        return CallResult(unusable[request.attempt - 1].as_a_reply, ParseResult("error"), recalled=True)

    def add_reply(self, request: ModelRequest, result: CallResult, cost: float | None, error: str) -> None:
        reply = result.reply
        self._add(Call(request=self.key_of(request), reply=reply.text, finish=reply.finish, cost=cost, error=error))

    def add_failure(self, request: ModelRequest, failure: Failure) -> None:
        if failure.usage is not None:
            self._add(Call(request=self.key_of(request), reply=None, cost=failure.cost, error=failure.error))

    def sync(self) -> None:
        """The journal flushes each line as it writes it."""

    def _add(self, call: Call) -> None:
        self.journal.append(call)
        self.calls += 1
        self.cost += Total.of(call.cost)

    @property
    def spending(self) -> str:
        return f"{count(self.calls, 'call')}, cost {self.cost}."


def until_done(jobs: Sequence[_Job], is_done: Callable[[_Job], bool], try_once: Callable[[list[_Job]], Ending]) -> str:
    """Try the jobs that are not done, up to `TRIES` times. Gives the last error, if there was one."""
    last_error = ""
    for _ in range(TRIES):
        left = [job for job in jobs if not is_done(job)]
        if left:
            ending = try_once(left)
            _check_finished(ending)
            last_error = ending.last_error
    return last_error


def _check_finished(ending: Ending) -> None:
    """Raise the reason why some jobs never had their turn, if there is one."""
    if ending.could_not_start:
        raise UserError(ending.message)
    if ending.reason != "finished":
        statuses = {"budget": Status.OUT_OF_BUDGET, "stopped": Status.STOPPED, "failed": Status.ERRORS_LEFT}
        raise UnfinishedError(ending.message, statuses[ending.reason])


def serving(servers: ExitStack, watcher: Watcher) -> Callable[[Target], Target]:
    """Gives a local model the address of its server, which is started when it is first needed."""
    started: dict[str, Target] = {}

    def served(target: Target) -> Target:
        if target.local and target.model not in started:
            started[target.model] = servers.enter_context(local.serving(target, watcher.preparing))
        return local.at_server(target, started)

    return served


def cost_of(model: ResolvedModel, tokens_in: int, tokens_out: int) -> Total:
    """For a forecast of one call."""
    return Total.of(model.price.of(tokens_in, tokens_out) if model.price else None)


def forecast_in_words(cost: Total) -> str:
    return f"about {cost}" if cost.whole else "at a price that is unknown"
