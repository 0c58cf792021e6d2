"""One run from start to end: open its file, start what it needs, ask, and close it."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self

from filelock import FileLock

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.core.paths import writable
from eqdash.core.records import Role
from eqdash.endpoints import local
from eqdash.logs import attempts, lines, names, runlog, writer
from eqdash.logs.attempts import Attempt
from eqdash.logs.writer import Writer
from eqdash.packs import library
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Calls, Ending
from eqdash.runner.connection import Callee
from eqdash.runner.plan import Plan, find_match
from eqdash.runner.recording import RunCallLog
from eqdash.runner.watcher import InterruptedWorkError, Watcher
from eqdash.tasks import playing, rubric

_MODEL_ADVICE = "Raise the cap with --max-tokens, or under More settings on the Runs page."
_JUDGE_ADVICE = "Resuming the run gives the judge twice the room on those items."


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    # Items asked for that still have no answer.
    left: int

    @property
    def mistake(self) -> bool:
        """The run could not get going: a wrong key, model or URL, no credit, or an endpoint that is down."""
        return self.ending.reason == "failed" and not self.ending.replies and not self.ending.gave_up


class Run:
    """A run that is open for writing. It is on the list of runs from then on, whether or not its turn comes."""

    def __init__(self, plan: Plan, waiting: bool) -> None:
        self.plan, self._waiting, self._closed = plan, waiting, False
        self._writer, self._is_new = _open(plan)
        self.log = plan.log = self._writer.log
        try:
            attempts.note(Attempt.at_run(self.log.header))
            self._keep_pack()
            self.left = plan.left()
            self._note_start()
        except BaseException:
            self._writer.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close(Ending("stopped", "The command ended before this run did."))

    def asked_to_stop(self) -> bool:
        return not self._closed and self._writer.asked_to_stop()

    def ask(self, budget: Budget | None, watcher: Watcher) -> Outcome:
        """Ask for all that is left, and close the run."""
        try:
            ending = self._call(budget, watcher) if self.left else Ending()
        except InterruptedWorkError:
            ending = Ending("stopped", "Stopped.")
        except UserError as error:
            ending = Ending("failed", str(error))
        self.close(ending)
        return Outcome(ending, len(self.left) - ending.jobs_done)

    def close(self, ending: Ending) -> None:
        """A new run that failed with nothing to show or pay for leaves no file, only a note for the gate."""
        if self._closed:
            return
        self._closed = True
        # On a full disk these lines are the first to go, and the run resumes without them.
        with self._writer, suppress(UserError):
            if self.left:
                self._writer.append(lines.Stop(reason=ending.reason, message=ending.message))
        if self._is_new and ending.reason == "failed" and not (self.log.sums["model"].replies or self.log.spent.known):
            self.log.path.unlink(missing_ok=True)
            with suppress(UserError):
                attempts.note(Attempt.at_run(self.log.header, failure=ending.message))

    def _keep_pack(self) -> None:
        benchmark = self.plan.benchmark
        if not benchmark.is_pack:
            return
        items = benchmark.items()
        benchmarks.keep(benchmark)
        version = library.version(items)
        if {self.log.pack_version, self.log.newest_pack_version} != {version} or self.log.pack() is None:
            self._writer.append(lines.Pack(version=version, items=list(items)))

    def _note_start(self) -> None:
        if self.left:
            options = self.plan.request.model_dump(include=set(lines.Start.model_fields))
            self._writer.append(lines.Start(asked=len(self.plan.items), waiting=self._waiting, **options))

    def _call(self, budget: Budget | None, watcher: Watcher) -> Ending:
        plan, total = self.plan, len(self.plan.items)
        if self._waiting:
            self._waiting = False
            self._note_start()

        def progress(jobs_done: int) -> None:
            done = total - len(self.left) + jobs_done
            watcher.progress(f"{plan.target.model}: {done:,} of {total:,}", done / total)

        with ExitStack() as servers:
            callees = self._callees(servers, watcher)
            log = RunCallLog(self._writer, plan.items, {role: each.target.model for role, each in callees.items()})
            calls = Calls(callees, log, watcher, budget, plan.concurrency)
            return calls.run(self.left, partial(playing.play, settings=plan.header.settings, calls=calls), progress)

    def _callees(self, servers: ExitStack, watcher: Watcher) -> dict[Role, Callee]:
        plan, timeout = self.plan, self.plan.request.timeout
        model = servers.enter_context(local.serving(plan.target, watcher.preparing))
        cap = plan.header.settings.max_tokens or rubric.MAX_TOKENS
        callees: dict[Role, Callee] = {"model": Callee(model, plan.price, cap, timeout, cap_advice=_MODEL_ADVICE)}
        if plan.judge:
            same = plan.judge == plan.target
            judge = model if same else servers.enter_context(local.serving(plan.judge, watcher.preparing))
            cap = local.LONG_MAX_TOKENS if judge.local else rubric.MAX_TOKENS
            callees["judge"] = Callee(judge, plan.judge_price, cap, timeout, cap_advice=_JUDGE_ADVICE)
        return callees


def _open(plan: Plan) -> tuple[Writer, bool]:
    """The run's writer, and whether the run is new."""
    # Two commands that start together must meet at one file, not make one each.
    with FileLock(writable("locks") / "start.lock"):
        if log := plan.log or find_match(plan):
            return Writer(log.path), False
        taken = [header.name for header in runlog.own_headers(plan.benchmark.name).values()]
        name = names.distinct([*taken, plan.header.name])[-1]
        return Writer(writer.create(plan.header.model_copy(update={"name": name}))), True
