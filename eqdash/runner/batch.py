"""Several requests as one command: plan all, run them at once under one budget, and say how it ended."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from eqdash import benchmarks
from eqdash.benchmarks import downloads
from eqdash.core import lookups, masking
from eqdash.core.errors import UserError
from eqdash.endpoints import local, presets
from eqdash.endpoints.presets import Target
from eqdash.logs import attempts, names
from eqdash.logs.answers import mark, rated_sample
from eqdash.logs.writer import BusyError
from eqdash.packs.described import Description
from eqdash.runner import plan as planning
from eqdash.runner import race
from eqdash.runner import request as requests
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Ending
from eqdash.runner.connection import Connections
from eqdash.runner.plan import Plan
from eqdash.runner.request import Request
from eqdash.runner.run import Run
from eqdash.runner.watcher import InterruptedWorkError, Watcher

if TYPE_CHECKING:
    from eqdash.scoring.stats import Estimate

DONE, ERRORS_LEFT, MISTAKE, BUDGET, INTERRUPTED = 0, 1, 2, 3, 130


def prepare(
    asked: Sequence[Request],
    keys: Mapping[str, str],
    on_progress: downloads.OnProgress | None = None,
    run_code: bool = False,
) -> list[Plan]:
    """Plans for requests on one benchmark. `keys` were typed; `run_code` allows Python functions."""
    name, rubric = asked[0].benchmark, asked[0].rubric
    description = Description(asked[0].columns, asked[0].skip_bad_rows)
    benchmark = benchmarks.with_rubric(name, rubric, description) if rubric else benchmarks.find(name, description)
    for request in asked:
        requests.check(request, benchmark)
    if asked[0].mask:
        masked = benchmarks.of_pack(benchmark.name, masking.marked_as_real(benchmark.items()))
        benchmark = replace(masked, caution=benchmark.caution, origin=benchmark.origin)
    for contacts in ([each.candidate for each in asked if each.candidate], asked[0].judges):
        keyed = {(presets.endpoint_of(each.model, each.base_url), each.api_key_env) for each in contacts}
        variables = [variable for endpoint, variable in keyed if variable and endpoint != presets.PYTHON]
        if len(set(variables)) < len(variables):
            raise UserError("--api-key-env would send one key to several endpoints: run them in separate commands.")
    # A missing key should show before anything is downloaded.
    for contact in (each.candidate for each in asked if each.candidate and benchmark.files):
        planning.party(contact, keys, run_code)
    downloads.install(benchmark.files, on_progress=on_progress)
    plans = [planning.make(request, benchmark, keys, run_code) for request in asked]
    if asked[0].race:
        race.enter(plans)
    return plans


def noting_failure(asked: Sequence[Request]) -> AbstractContextManager[None]:
    """Tell the gate if these requests fail before they have a run, as for a missing key."""
    models = (
        (*reading, request.name)
        for request in asked
        if request.candidate
        for reading in presets.readings(request.candidate.model, request.candidate.base_url)
    )
    return attempts.noting_failure(benchmarks.name_of(asked[0].benchmark), models)


def execute(plans: Sequence[Plan], watcher: Watcher, tell: Callable[[str], None]) -> int:
    """Run the plans, telling each one's result, and give the command's exit status."""
    limit = plans[0].request.budget
    budget, statuses = None if limit is None else Budget(limit), [DONE]
    with ExitStack() as stack:
        turns = _turns(plans)
        opened: list[list[Run]] = [[] for _ in turns]
        with noting_failure([plan.request for plan in plans]):
            for place, plan in ((place, plan) for place, turn in enumerate(turns) for plan in turn):
                try:
                    opened[place].append(stack.enter_context(Run(plan, waiting=place > 0)))
                except BusyError as error:
                    watcher.warn(str(error))
                    statuses.append(MISTAKE)
        watcher.asked_elsewhere = lambda: any(run.asked_to_stop() for runs in opened for run in runs)
        if plans[0].race and MISTAKE in statuses:
            return MISTAKE
        for runs in filter(None, opened):
            racing = race.Race(runs) if plans[0].race else None
            endings = _together(runs, budget, watcher, racing)
            statuses += [_report(run, ending, watcher, tell) for run, ending in zip(runs, endings, strict=True)]
            if racing:
                tell(racing.report())
    return max(statuses)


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
    total = sum(len(run.left if run.plan.rivals else run.plan.items) for run in runs)
    who = runs[0].plan.header.title if len(runs) == 1 else f"{len(runs)} models"

    # The final interval needs SciPy. It loads once the first calls are out, as before that it would hold them up.
    loading = threading.Thread(target=import_module, args=["scipy.special"])

    def progress(place: int, jobs_done: int) -> None:
        if loading.ident is None:
            loading.start()
        done[place] = jobs_done
        finished = total - sum(len(run.left) for run in runs) + sum(done)
        if racing:
            finished = sum(len(run.plan.items) - len(run.left) for run in runs) + sum(done)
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
                name: servers.enter_context(local.serving(each, watcher.preparing)) for name, each in wanted.items()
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


_STATUSES = {"stopped": INTERRUPTED, "budget": BUDGET}


def _report(run: Run, ending: Ending, watcher: Watcher, tell: Callable[[str], None]) -> int:
    """Say how a run went, and give the exit status that it calls for."""
    if run.plan.rivals:
        tell(f"{run.log.name} shown first: {ending.replies:,} new verdicts; cost of the run so far {run.log.spent}.")
    elif run.log.sums.replies:
        _tell_the_score(run, watcher, tell)
    if not (left := len(run.left) - ending.jobs_done):
        return DONE
    cause = ending.message or ending.last_error
    if ending.could_not_start:
        watcher.warn(cause)
        return MISTAKE
    if run.plan.race:
        watcher.warn(
            f"{cause} {run.plan.header.title} has items left; run the race again{_resume_flag(run)} to resume."
        )
        return _STATUSES.get(ending.reason, ERRORS_LEFT)
    items = "1 item has" if left == 1 else f"{left:,} items have"
    lacks_reply = any(job.needs_reply or job.reads_feelings for job in run.plan.left())
    unfinished = "no finished conversation with" if run.plan.person else "no answer from"
    lacking = f"{unfinished} {run.plan.header.title}" if lacks_reply else f"no verdict for {run.log.name}"
    watcher.warn(f"{cause} {items} {lacking} yet; run it again{_resume_flag(run)} to resume.")
    return _STATUSES.get(ending.reason, ERRORS_LEFT)


def _resume_flag(run: Run) -> str:
    """A bot or a function is otherwise asked afresh."""
    return " with --resume" if run.plan.candidate and run.plan.header.settings.is_of_an_assistant else ""


def _figure(score: "Estimate") -> str:
    return f"{score.value:.2f}" + ("" if score.low is None else f" (95% interval {score.low:.2f} to {score.high:.2f})")


def _tell_the_score(run: Run, watcher: Watcher, tell: Callable[[str], None]) -> None:
    from eqdash.scoring.summary import summarise

    log, benchmark = run.log, run.plan.benchmark
    panel = run.plan.panel or max(log.panels, key=log.panels.__getitem__, default=())
    marked = rated_sample(mark(log, benchmark, run.pack_version, panel), panel)
    model = lookups.model(log.header.model, endpoint=log.header.endpoint)
    summary = summarise(benchmark, model, marked.answers, marked.items)
    figure = _figure(summary.overall.score) if summary.overall.score else "no score"
    counts = [f"{count:,} {status}" for status, count in summary.statuses.most_common()]
    counts += [f"{summary.judged_cut_off:,} truncated and judged as they stood"] if summary.judged_cut_off else []
    counts += [f"{log.sums.reasoning_tokens:,} reasoning tokens"] if log.sums.reasoning_tokens else []
    caveat = f" Not ranked ({summary.caveat})." if summary.caveat else ""
    about = f"{figure}; {', '.join(counts)}; cost {log.spent}; run {names.on_the_board(log)}"
    clearance = marked.clearance
    if clearance.checked_items:
        unknown = f", with no verdict on {len(clearance.unchecked):,} more" if clearance.unchecked else ""
        about = f"{clearance.misses_in_words(summary.overall.answered)}{unknown}; {about}"
    elif clearance.items and panel:
        about = f"unchecked on all {clearance.items:,} must-pass items; {about}"
    read = summary.feelings_read
    people = "1 person" if read.answered == 1 else f"{read.answered:,} people"
    feelings = f" It read the feelings of {people} at {_figure(read.score)}." if read.score else ""
    tell(f"{log.header.title} on {benchmark.name}: {about}.{caveat}{feelings}")
    for doubt in summary.doubts:
        watcher.warn(f"{log.header.title}: {doubt}")
    if summary.statuses["unjudged"] and not run.plan.panel:
        watcher.warn("The replies are kept. To score them, use `eqdash judge`, or Judge on the Runs page.")
    if run.plan.only_reuses_replies:
        watcher.warn(
            f"{log.header.title} was asked nothing, as the run has all its replies. The gate passes it again once "
            "you ask it afresh with --new, or stand by those replies with --resume."
        )
