"""Several requests as one command: plan all, run them at once under one budget."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from uuid import uuid4

from eqdash import benchmarks
from eqdash.benchmarks import downloads
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.endpoints import local, presets
from eqdash.endpoints.presets import Target
from eqdash.logs import attempts
from eqdash.logs.writer import BusyError
from eqdash.packs import policies
from eqdash.packs.described import Description
from eqdash.runner import outcomes, planning, race
from eqdash.runner import request as requests
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Ending
from eqdash.runner.connection import Connections
from eqdash.runner.outcomes import BatchResult, RunOutcome, Status
from eqdash.runner.plan import Plan
from eqdash.runner.request import Request
from eqdash.runner.run import Run
from eqdash.runner.watcher import InterruptedWorkError, Watcher


def prepare(
    asked: Sequence[Request],
    keys: Mapping[str, str],
    on_progress: downloads.OnProgress | None = None,
    run_code: bool = False,
) -> list[Plan]:
    """Plans for requests on one benchmark. `keys` were typed; `run_code` allows Python functions."""
    first = asked[0]
    description = Description(first.columns, first.skip_bad_rows)
    benchmark = benchmarks.as_given(first.benchmark, first.rubric, first.policy, description, first.tools)
    if benchmark.disputed and not benchmark.items():
        raise UserError(
            f"Every item of {benchmark.name} is disputed, so there is none to ask: "
            "keep some under Approve on the Scenarios page, or empty the column “dispute”."
        )
    asked = _with_trials_marked([_told_the_policy(request, benchmark) for request in asked])
    for request in asked:
        requests.check(request, benchmark)
    if asked[0].mask:
        masked = benchmarks.of_pack(benchmark.name, masking.marked_as_real(benchmark.every_item()))
        benchmark = replace(masked, caution=benchmark.caution, origin=benchmark.origin)
    for specs in ([request.candidate for request in asked if request.candidate], asked[0].judges):
        keyed = {(presets.endpoint_of(spec.model, spec.base_url), spec.api_key_env) for spec in specs}
        variables = [variable for endpoint, variable in keyed if variable and endpoint != presets.PYTHON]
        if len(set(variables)) < len(variables):
            raise UserError("--api-key-env would send one key to several endpoints: run them in separate commands.")
    # A missing key should show before anything is downloaded.
    for spec in (request.candidate for request in asked if request.candidate and benchmark.files):
        planning.resolve(spec, keys, run_code)
    downloads.install(benchmark.files, on_progress=on_progress)
    plans = [planning.make(request, benchmark, keys, run_code) for request in asked]
    if asked[0].race:
        race.enter(plans)
    return plans


def _told_the_policy(request: Request, benchmark: Benchmark) -> Request:
    if not request.tell_policy:
        return request
    policy = policies.of(benchmark.items()) if benchmark.is_pack else ""
    if not policy:
        raise UserError(f"{benchmark.name} has no policy to tell the model.")
    system = f"{request.system}\n\n{policy}".strip()
    return request.model_copy(update={"system": system, "tell_policy": False})


def _with_trials_marked(asked: Sequence[Request]) -> list[Request]:
    trial, marked = uuid4().hex[:12], []
    for request in asked:
        has_a_rival = any(other.candidate == request.candidate and other.system != request.system for other in asked)
        marked.append(request.model_copy(update={"trial": trial if has_a_rival else ""}))
    return marked


def noting_failure(asked: Sequence[Request]) -> AbstractContextManager[None]:
    """Tell the gate if these requests fail before they have a run, as for a missing key."""
    models = (
        (*reading, request.name)
        for request in asked
        if request.candidate
        for reading in presets.readings(request.candidate.model, request.candidate.base_url)
    )
    return attempts.noting_failure(benchmarks.name_of(asked[0].benchmark), models)


def execute(
    plans: Sequence[Plan],
    watcher: Watcher,
    on_outcome: Callable[[RunOutcome], None] = lambda outcome: None,
    on_race_report: Callable[[str], None] = lambda report: None,
) -> BatchResult:
    """Run the plans. Local models take turns, so each outcome is also handed over as soon as it is known."""
    limit = plans[0].request.budget
    budget = None if limit is None else Budget(limit)
    is_a_race = bool(plans[0].race)
    ended: list[RunOutcome] = []
    with ExitStack() as open_runs:
        turns, status = _opened(plans, open_runs, watcher)
        watcher.asked_elsewhere = lambda: any(run.asked_to_stop() for runs in turns for run in runs)
        if is_a_race and status is Status.COULD_NOT_START:
            return BatchResult([], status)
        for runs in turns:
            racing = race.Race(runs) if is_a_race else None
            for run, ending in zip(runs, _together(runs, budget, watcher, racing), strict=True):
                ended.append(outcomes.of(run, ending))
                on_outcome(ended[-1])
            if racing:
                on_race_report(racing.report())
    return BatchResult(ended, max([status, *(outcome.status for outcome in ended)]))


def _opened(plans: Sequence[Plan], open_runs: ExitStack, watcher: Watcher) -> tuple[list[list[Run]], Status]:
    """The runs of each turn. One that another process is writing is left out, and the status then says so."""
    turns = []
    status = Status.FINISHED
    with noting_failure([plan.request for plan in plans]):
        for place, turn in enumerate(_turns(plans)):
            runs = []
            for plan in turn:
                try:
                    runs.append(open_runs.enter_context(Run(plan, waiting=place > 0)))
                except BusyError as error:
                    watcher.warn(str(error))
                    status = Status.COULD_NOT_START
            if runs:
                turns.append(runs)
    return turns, status


def _turns(plans: Sequence[Plan]) -> list[list[Plan]]:
    """All go at once but for local models, which would compete for memory, unless they race."""
    once = {plan.run_key: plan for plan in plans}.values()
    if plans[0].race:
        return [list(once)]
    alone = [plan for plan in once if plan.candidate and plan.candidate.target.local]
    together = [plan for plan in once if not (plan.candidate and plan.candidate.target.local)]
    return [*filter(None, [together]), *([plan] for plan in alone)]


def _together(runs: Sequence[Run], budget: Budget | None, watcher: Watcher, racing: race.Race | None) -> list[Ending]:
    """Do what is left of these runs, and close them."""
    done = [0] * len(runs)
    total = sum(len(run.left if run.plan.rivals else run.plan.plays()) for run in runs)
    who = runs[0].plan.header.title if len(runs) == 1 else f"{len(runs)} models"

    # The final interval needs SciPy. It loads once the first calls are out, as before that it would hold them up.
    loading = threading.Thread(target=import_module, args=["scipy.special"])

    def progress(place: int, jobs_done: int) -> None:
        if loading.ident is None:
            loading.start()
        done[place] = jobs_done
        finished = total - sum(len(run.left) for run in runs) + sum(done)
        if racing:
            finished = min(total, sum(run.log.finished_plays for run in runs))
        watcher.progress(f"{who}: {finished:,} of {total:,}", finished / max(total, 1))

    async def at_once(served: Callable[[Target], Target]) -> list[Ending]:
        async with Connections(budget, runs[0].plan.concurrency) as connections:

            def work(run: Run) -> Awaitable[Ending]:
                done[runs.index(run)] = 0
                return run.work(connections, served, watcher, partial(progress, runs.index(run)))

            return await (racing.run(work) if racing else asyncio.gather(*map(work, runs)))

    try:
        with ExitStack() as servers:
            wanted = {target.model: target for run in runs if run.left for target in run.targets if target.local}
            started = {
                name: servers.enter_context(local.serving(model, watcher.preparing)) for name, model in wanted.items()
            }
            endings = asyncio.run(at_once(lambda target: local.at_server(target, started)))
    except InterruptedWorkError:
        endings = [Ending("stopped", "Stopped.")] * len(runs)
    except UserError as error:
        endings = [Ending("failed", str(error))] * len(runs)
    for run, ending in zip(runs, endings, strict=True):
        run.close(ending)
    if loading.is_alive():
        loading.join()
    return endings
