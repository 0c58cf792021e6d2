"""Several requests as one command: plan all, run each under one budget, and say how it ended."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from importlib import import_module

from eqdash import benchmarks
from eqdash.benchmarks import downloads
from eqdash.core import lookups
from eqdash.core.errors import UserError
from eqdash.endpoints import presets
from eqdash.logs import attempts, names
from eqdash.logs.answers import mark
from eqdash.logs.writer import BusyError
from eqdash.packs import library
from eqdash.runner import plan as plans
from eqdash.runner.budget import Budget
from eqdash.runner.calls import Ending
from eqdash.runner.plan import Plan, Request
from eqdash.runner.run import Outcome, Run
from eqdash.runner.watcher import Watcher

DONE, ERRORS_LEFT, MISTAKE, BUDGET, INTERRUPTED = 0, 1, 2, 3, 130


def prepare(
    requests: Sequence[Request], keys: Mapping[str, str], on_progress: downloads.OnProgress | None = None
) -> list[Plan]:
    """Plans for requests on one benchmark. Every mistake shows before anything is downloaded or called."""
    benchmark = benchmarks.find(requests[0].benchmark)
    for request in requests:
        plans.check(request, benchmark)
    if len({plans.targets(request, keys)[0].endpoint for request in requests}) > 1 and requests[0].api_key_env:
        raise UserError("--api-key-env would send one key to several endpoints: run them in separate commands.")
    downloads.install(benchmark.files, on_progress=on_progress)
    return [plans.make(request, benchmark, keys) for request in requests]


def noting_failure(requests: Sequence[Request]) -> AbstractContextManager[None]:
    """Tell the gate if these requests fail before they have a run, as for a missing key."""
    models = (each for request in requests for each in presets.readings(request.model, request.base_url))
    return attempts.noting_failure(benchmarks.name_of(requests[0].benchmark), models)


def cautions(plan: Plan) -> list[str]:
    found = list(filter(None, [plan.benchmark.caution, plan.benchmark.repeats(), *plan.warnings]))
    judge, model = plan.judge, plan.target
    if judge and (kin := kinship(judge.model, model.model, judge.endpoint, model.endpoint)):
        found.append(kin)
    if library.holds_another(plan.benchmark.name, plan.benchmark.items()):
        found.append(
            f"This file differs from the pack “{plan.benchmark.name}” in the home, and takes its place; "
            "the one that it replaces goes to packs/earlier."
        )
    if disputed := sum(bool(item.dispute) and not item.reviewed for item in plan.benchmark.items()):
        found.append(f"{disputed} of the pack's labels are disputed and not yet reviewed on the Scenarios page.")
    return found


def carry_out(todo: Sequence[Plan], watcher: Watcher, tell: Callable[[str], None]) -> int:
    """Run each plan, telling its result, and give the command's exit status."""
    limit = todo[0].request.budget
    budget, worst = None if limit is None else Budget(limit), DONE
    # The final interval needs SciPy, which can load while the first calls are out.
    loading = threading.Timer(0.2, import_module, ["scipy.special"])
    with ExitStack() as stack:
        runs: list[Run] = []
        with noting_failure([plan.request for plan in todo]):
            for plan in _once_each(todo):
                try:
                    runs.append(stack.enter_context(Run(plan, waiting=bool(runs))))
                except BusyError as error:
                    watcher.warn(str(error))
                    worst = MISTAKE
        watcher.asked_elsewhere = lambda: any(run.asked_to_stop() for run in runs)
        loading.start()
        for place, run in enumerate(runs):
            outcome = run.ask(budget, watcher)
            loading.join()
            if run.log.sums["model"].replies:
                _report(run, watcher, tell)
            if not outcome.left:
                continue
            watcher.warn(_trouble(run.plan, outcome))
            if outcome.ending.reason in ("stopped", "budget"):
                _set_aside(runs[place + 1 :], outcome.ending, watcher)
                return BUDGET if outcome.ending.reason == "budget" else INTERRUPTED
            worst = max(worst, MISTAKE if outcome.mistake else ERRORS_LEFT)
    return worst


def _once_each(todo: Sequence[Plan]) -> list[Plan]:
    """Two spellings of one endpoint's model are one run."""
    return list({plan.log.path if plan.log else plan.header.identity(): plan for plan in todo}.values())


def _set_aside(waiting: Sequence[Run], ending: Ending, watcher: Watcher) -> None:
    for run in waiting:
        run.close(Ending(ending.reason, ending.message))
    if models := [run.plan.target.model for run in waiting if run.left]:
        watcher.warn(f"Not started, and kept to resume: {', '.join(models)}.")


def _trouble(plan: Plan, outcome: Outcome) -> str:
    cause = outcome.ending.message or outcome.ending.last_error
    if outcome.mistake:
        return cause
    left = "1 item has" if outcome.left == 1 else f"{outcome.left:,} items have"
    return f"{cause} {left} no answer from {plan.target.model} yet; run it again to resume."


def _report(run: Run, watcher: Watcher, tell: Callable[[str], None]) -> None:
    from eqdash.scoring.summary import summarise

    log, benchmark = run.log, run.plan.benchmark
    marked = mark(log, benchmark, log.pack_version)
    model = lookups.model(log.header.model, endpoint=log.header.endpoint)
    summary = summarise(benchmark, model, marked.answers, marked.items)
    score, figure = summary.overall.score, "no score"
    if score:
        figure = f"{score.value:.2f}"
        figure += "" if score.low is None else f" (95% interval {score.low:.2f} to {score.high:.2f})"
    counts = [f"{count:,} {status}" for status, count in summary.statuses.most_common()]
    counts += [f"{summary.judged_cut_off:,} truncated and judged as they stood"] if summary.judged_cut_off else []
    caveat = f" Not ranked ({summary.caveat})." if summary.caveat else ""
    about = f"{figure}; {', '.join(counts)}; cost {log.spent}; run {names.on_the_board(log)}"
    tell(f"{log.header.model} on {benchmark.name}: {about}.{caveat}")
    for doubt in summary.doubts:
        watcher.warn(f"{log.header.model}: {doubt}")


def kinship(judge: str, candidate: str, judge_endpoint: str = "", endpoint: str = "") -> str:
    """A warning if a judge and a candidate share a vendor."""
    one, other = lookups.model(judge, endpoint=judge_endpoint), lookups.model(candidate, endpoint=endpoint)
    if one.id != other.id and not (one.vendor and one.vendor == other.vendor):
        return ""
    return f"The judge {judge} and the candidate {candidate} share a vendor, and judges may favour their own."


def judge_record(name: str) -> str:
    """What the Judgemark boards say of a model that is about to judge."""
    wanted, found = lookups.model(name).id, []
    for version in ("v4", "v2.1", "v2", "v1"):
        file = f"judgemark_{version}_judges.csv"
        for row in lookups.table(f"figures/{file}"):
            if lookups.model(row["judge"], file).id == wanted:
                score = float(row["score"]) * 100 if version == "v4" else float(row["judgemark"])
                found.append(f"{score:.1f} on Judgemark {version}")
    if not found:
        return f"No Judgemark score is published for the judge {name}; running judgemark-v1 on it measures one."
    return f"The judge {name} has a published score of {' and '.join(found)}, out of 100."
