"""One run from start to end: open its file, start what it needs, ask, and say how it went."""

import asyncio
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from eqdash import benchmarks
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.errors import UserError
from eqdash.packs import shelf
from eqdash.paths import writable
from eqdash.runner.asking import Asking, Role
from eqdash.runner.budget import Budget
from eqdash.runner.plan import Plan, find_match
from eqdash.runner.watcher import Watcher
from eqdash.store import lines, writer
from eqdash.store.lines import Stop
from eqdash.store.writer import Writer


@dataclass(frozen=True)
class Outcome:
    stop: Stop
    # Items asked for that still have no answer, and the last error that one of them met.
    left: int
    last_error: str = ""
    # The run could not get going: a wrong key, model or URL, no credit, or an endpoint that is down.
    mistake: bool = False


class _StoppedError(Exception):
    pass


def execute(plan: Plan, budget: Budget, watcher: Watcher) -> Outcome:
    """Carry out a plan. A new run that got no reply at all leaves no file behind."""
    opened, created = _open(plan)
    log = plan.log = opened.log
    try:
        with opened:
            _keep_pack(plan, opened)
            if not plan.left():
                return Outcome(Stop(reason="finished"), 0)
            asking = Asking(plan, opened, budget, watcher)
            options = plan.request.model_dump(include=set(lines.Start.model_fields))
            opened.append(lines.Start(asked=len(plan.items), **options))
            budget.new_model()
            stop = _ask(plan, asking, opened, watcher)
            # On a full disk this line is the first to go, and the run resumes without it.
            with suppress(UserError):
                opened.append(stop)
            mistake = stop.reason == "failed" and not asking.replies and not asking.gave_up
            return Outcome(stop, len(plan.left()), asking.last_error, mistake)
    finally:
        if created and not log.usage["model"].calls and not (log.stop and log.stop.reason == "finished"):
            log.path.unlink(missing_ok=True)


def _open(plan: Plan) -> tuple[Writer, bool]:
    # Two commands that start together must meet at one file, not make one each.
    with FileLock(writable("locks") / "start.lock"):
        found: Path | None = plan.log.path if plan.log else find_match(plan)
        return Writer(found or writer.create(plan.header)), found is None


def _keep_pack(plan: Plan, opened: Writer) -> None:
    benchmark = plan.benchmark
    if not benchmark.is_pack:
        return
    items = benchmark.items()
    benchmarks.keep(benchmark)
    if (version := shelf.version(items)) != opened.log.pack_version:
        opened.append(lines.Pack(version=version, items=list(items)))


def _ask(plan: Plan, asking: Asking, opened: Writer, watcher: Watcher) -> Stop:
    def progress(what: str, share: float | None) -> None:
        if watcher.interrupts or opened.asked_to_stop():
            raise _StoppedError
        watcher.progress(what, share)

    try:
        with ExitStack() as servers:
            targets: dict[Role, Target] = {"model": servers.enter_context(local.serving(plan.target, progress))}
            if plan.judge == plan.target:
                targets["judge"] = targets["model"]
            elif plan.judge:
                targets["judge"] = servers.enter_context(local.serving(plan.judge, progress))
            return asyncio.run(asking.run(targets))
    except _StoppedError:
        return Stop(reason="stopped", message="Stopped.")
    except UserError as error:
        return Stop(reason="failed", message=str(error))
