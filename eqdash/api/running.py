"""The functions that call models."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from eqdash.api import arguments, fingerprints, session
from eqdash.api.arguments import Model, Name, Names, OnePrice, Pairs, Price, pairs, text, texts
from eqdash.api.session import public
from eqdash.commands import calling, console
from eqdash.core import periods
from eqdash.core.errors import UserError
from eqdash.core.periods import Every
from eqdash.core.repeats import parsed_rate
from eqdash.importers import published_runs
from eqdash.logs import names as run_names
from eqdash.logs import runfolders
from eqdash.runner import outcomes
from eqdash.runner.plan import Plan
from eqdash.runner.request import Request
from eqdash.runner.watcher import Watcher
from eqdash.workflows import importing, judging, running

Status = Literal["finished", "errors", "budget", "stopped", "dry run"]
STATUSES: dict[outcomes.Status, Status] = {
    outcomes.Status.FINISHED: "finished",
    outcomes.Status.ERRORS_LEFT: "errors",
    outcomes.Status.OUT_OF_BUDGET: "budget",
    outcomes.Status.STOPPED: "stopped",
}


@dataclass(frozen=True)
class Outcome:
    """How work that calls models ended. It is true only if that finished.

    Whatever was answered is kept, and the same call again goes on from there, with `resume` for a bot or a function.

    Attributes:
        status: "finished"; "errors" if some calls failed; "budget" if that ran out; "stopped" if the Runs page stopped
            it; or "dry run".
        runs: The names of its runs, for `compare`, `gate` and `items`.
        summary: What the command prints: the scores, or for a dry run the forecast.
    """

    status: Status
    runs: list[str] = field(default_factory=list)
    summary: str = field(default="", repr=False)

    @property
    def finished(self) -> bool:
        return self.status == "finished"

    def __bool__(self) -> bool:
        return self.finished


class Teller:
    """Says each sentence as it comes, and keeps it."""

    def __init__(self) -> None:
        self.sentences: list[str] = []

    def __call__(self, sentence: str) -> None:
        self.sentences.append(sentence)
        console.say(sentence)


def _execute(plans: Sequence[Plan], dry_run: bool = False) -> Outcome:
    forecast = calling.announce(plans, dry_run)
    console.say(forecast)
    if dry_run:
        return Outcome("dry run", summary=forecast)
    results, warnings = Teller(), Teller()
    watcher = Watcher(warn=warnings)
    functions = [model.spec.function for plan in plans for model in plan.models]
    with fingerprints.running([function.call for function in functions if function]):
        ended = session.perform(watcher, lambda: calling.execute(plans, watcher, results))
    if ended.status is outcomes.Status.COULD_NOT_START:
        raise UserError("\n".join(dict.fromkeys(warnings.sentences)))
    names = [outcome.name for outcome in ended.outcomes if outcome.run.log.path.exists()]
    return Outcome(STATUSES[ended.status], names, "\n".join(results.sentences))


@public
def run(
    benchmark: Name,
    model: Model | Sequence[Model],
    *,
    name: Names = None,
    base_url: str = "",
    api_key_env: str = "",
    price: Price = None,
    budget: float | None = None,
    dry_run: bool = False,
    new: bool = False,
    resume: bool = False,
    limit: int | None = None,
    repeats: int | None = None,
    must_repeats: int | None = None,
    max_miss_rate: float | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    race: bool = False,
    system: str | Sequence[str] = (),
    system_file: Names = None,
    tell_policy: bool = False,
    temperature: float | None = None,
    max_tokens: int | None = None,
    reasoning: Literal["", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = "",
    param: Pairs = None,
    revise: bool = False,
    rotate: bool = False,
    judge: Model | Sequence[Model] | None = None,
    judge_base_url: str = "",
    judge_api_key_env: str = "",
    judge_price: Price = None,
    rubric: Name | None = None,
    policy: Name | None = None,
    tools: Name | None = None,
    mask: bool = False,
    no_mask: bool = False,
    column: Pairs = None,
    skip_bad_rows: bool = False,
    person: Model | None = None,
    person_base_url: str = "",
    person_api_key_env: str = "",
    person_price: OnePrice | None = None,
    read_feelings: bool = False,
) -> Outcome:
    """Put a benchmark or pack to one or more candidates.

    For a model, the same call again resumes, and pays only for what is left. A bot or a function is asked afresh.

    Args:
        benchmark: A benchmark's name, or a pack's name or path.
        model: "ENDPOINT:MODEL", a bare name with `base_url`, or a function from the messages to the reply's text,
            plain or async. A list runs several. `judge` and `person` take the same.
        name: Your own name for the run, one for each model and system prompt.
        base_url: An OpenAI-compatible URL, with its key in the variable that `api_key_env` names.
        price: Dollars for a million tokens in and out, as (3, 15), where eqdash has no list price.
        budget: Dollars that this call may spend, to within one request.
        dry_run: Say what it would take, and call nothing.
        new: Start afresh, and don't resume.
        resume: Go on with the last run of a bot or a function. If that is unfinished, give this or `new`.
        limit: Ask only a sample of this many items.
        repeats: Play each item this often. Unless you give a `temperature`, none is then sent.
        must_repeats: Likewise, each item with a must-pass criterion.
        max_miss_rate: A percentage. The forecast says how many repeats would show a rate that low, and their cost.
        race: Stop asking each model once it is sure to lose.
        system: A system prompt, or a list of them to try on every model. `system_file` takes files of them.
        param: Other fields of each request, as {"top_p": 0.9}.
        judge: Who scores rubric items. Several are a panel.
        rubric: A file of criteria for every item, or "crisis" for eqdash's own. They stay with the pack.
        policy: A file that says what the assistant was meant to do, for the judge. It stays with the pack.
        tools: A JSON file of tools to offer, with their mocked results. It stays with the pack too.
        no_mask: Send real customers' text as it is written.
        person: Who plays the simulated people.

    The other keywords are the flags of `eqdash run --help`.
    """
    terms = Request(
        benchmark=text(benchmark),
        candidate=None,
        limit=limit,
        repeats=repeats,
        must_repeats=must_repeats,
        max_miss_rate=parsed_rate(max_miss_rate),
        concurrency=concurrency,
        budget=budget,
        timeout=timeout,
        new=new,
        resume=resume,
        race=race,
        revise=revise,
        rotate=rotate,
        rubric=text(rubric),
        policy=text(policy),
        tools=text(tools),
        mask=mask,
        no_mask=no_mask,
        skip_bad_rows=skip_bad_rows,
        tell_policy=tell_policy,
        temperature=temperature,
        max_tokens=max_tokens,
        reasoning=text(reasoning),
        read_feelings=read_feelings,
        columns=running.column_roles(pairs(column)),
    )
    order = running.RunOrder(
        terms=terms,
        candidates=arguments.models(model, base_url, api_key_env, price, texts(name)),
        run_names=texts(name),
        judges=arguments.models(judge, judge_base_url, judge_api_key_env, judge_price),
        person=arguments.models(person, person_base_url, person_api_key_env, person_price),
        system_prompts=texts(system) if system else (),
        system_files=[Path(name) for name in texts(system_file) if name],
        params=arguments.params(param),
        is_a_dry_run=dry_run,
    )
    with console.progress() as progress:
        plans = running.plan(order, Watcher(progress, console.say))
    return _execute(plans, dry_run)


@public
def judge(
    benchmark: Name,
    judge: Model | Sequence[Model],
    *,
    model: Names = None,
    pairwise: bool = False,
    limit: int | None = None,
    every: Every = "week",
    base_url: str = "",
    api_key_env: str = "",
    price: Price = None,
    budget: float | None = None,
    dry_run: bool = False,
    concurrency: int | None = None,
    timeout: float | None = None,
    rubric: Name | None = None,
    policy: Name | None = None,
    mask: bool = False,
    no_mask: bool = False,
) -> Outcome:
    """Have stored replies judged. No candidate is called, and no judge twice on the same reply and criteria.

    Args:
        judge: A judge, named as a model is in `run`. Several are a panel. `base_url`, `api_key_env` and `price` are
            theirs.
        model: The models or runs to judge. By default, all of yours.
        pairwise: Choose between each two runs' conversations, in both orders, for `compare(..., pairwise=True)`.
        limit: Judge only a random sample of this many conversations, from `every` "day", "week" or "month".
    """
    judges = arguments.models(judge, base_url, api_key_env, price)
    terms = Request(
        benchmark=text(benchmark),
        candidate=None,
        rubric=text(rubric),
        policy=text(policy),
        mask=mask,
        no_mask=no_mask,
        sample=limit,
        sample_every=periods.parsed(text(every)),
        budget=budget,
        concurrency=concurrency,
        timeout=timeout,
    )
    order = judging.JudgeOrder(terms=terms, judges=judges, models=texts(model), pairwise=pairwise)
    plans = judging.plan(session.store(), order, console.say)
    return _execute(plans, dry_run)


@public
def import_(
    *paths: Names,
    benchmark: Name | None = None,
    model: str = "",
    judge: Model | Sequence[Model] | None = None,
    judge_base_url: str = "",
    judge_api_key_env: str = "",
    judge_price: Price = None,
    budget: float | None = None,
    rubric: Name | None = None,
    policy: Name | None = None,
    tools: Name | None = None,
    mask: bool = False,
    no_mask: bool = False,
    speaker: Pairs = None,
    column: Pairs = None,
    dates: Literal["", "dmy", "mdy"] = "",
    scale: str = "",
    rater: str = "",
    hand_picked: bool = False,
    skip_bad_rows: bool = False,
) -> Outcome:
    """Bring in files or folders: other tools' results, run files, replies, a help desk's export or people's ratings.

    This is `eqdash import`, whose name Python keeps for itself. The keywords are that command's flags.

    Args:
        benchmark: The benchmark or pack that the files are of, or a name for a new pack.
        model: The model, where a file does not name it.
        judge: Who is to score the replies at once, if they take a judge.
    """
    judges = arguments.models(judge, judge_base_url, judge_api_key_env, judge_price)
    tell = Teller()
    options = importing.options(text(rubric), pairs(speaker), pairs(column), text(dates))
    options = options._replace(
        mask=mask, scale=text(scale), rater=text(rater), picked=hand_picked, skip_bad_rows=skip_bad_rows
    )
    files = list(map(Path, texts(*paths)))
    imported, passed_over = importing.import_files(
        files, text(model), text(benchmark), options, judges, text(policy), text(tools)
    )
    for imported_run in imported:
        tell(imported_run.message)
    for cause in passed_over:
        console.say(cause)
    plans = importing.plan_judging(imported, judges, budget, no_mask)
    judged = _execute(plans) if plans else Outcome("finished")
    runs = [run_names.current(result.path) for result in imported if result.path.parent == runfolders.own_folder()]
    return Outcome(judged.status, runs, "\n".join(filter(None, [*tell.sentences, judged.summary])))


@public
def fetch(*benchmarks: Names, from_: Name | None = None) -> int:
    """Download the public items and published replies of these benchmarks, or of all, and count the new files.

    `from_` is a mirror: a folder or a URL.
    """
    with console.progress() as progress:
        return published_runs.fetch(texts(*benchmarks), text(from_), progress, console.say)
