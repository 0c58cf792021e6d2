"""The commands that ask candidates and judges."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eqdash.cli import console, output
from eqdash.runner.watcher import Watcher

if TYPE_CHECKING:
    from eqdash.runner.plan import Plan
    from eqdash.runner.request import Contact

BaseUrl = Annotated[str, Option(help="An OpenAI-compatible URL. The model's name is then used as typed.")]
KeyVariable = Annotated[str, Option(metavar="VAR", help="The variable that holds the key.")]
Prices = Annotated[
    list[str] | None,
    Option(metavar="IN,OUT", help="Dollars for a million tokens in and out: one for all, one each, or MODEL=IN,OUT."),
]
Judges = Annotated[list[str] | None, Option(help="ENDPOINT:MODEL that scores rubric items. Several are a panel.")]
Concurrency = Annotated[int | None, Option(help="Calls at once to each endpoint: 8, or 1 for local models.")]
DryRun = Annotated[bool, Option("--dry-run", help="Say what it would take, and call nothing.")]
Timeout = Annotated[float | None, Option(help="Seconds that one call may take: 300 by default.")]
Mask = Annotated[
    bool, Option("--mask", help="Hide email addresses, phone and card numbers from models, for this pack from now on.")
]
Budget = Annotated[float | None, Option(help="Dollars that this command may spend, to within one call.")]


def run(
    benchmark: Annotated[str, Argument(help="A benchmark's name, or a pack's name or path.")],
    model: Annotated[
        list[str], Option("--model", "-m", help="ENDPOINT:MODEL, BOT:VERSION or python:FILE:FUNCTION. Repeatable.")
    ],
    base_url: BaseUrl = "",
    api_key_env: KeyVariable = "",
    limit: Annotated[int | None, Option(help="Ask only a sample of this many items.")] = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    price: Prices = None,
    dry_run: DryRun = False,
    new: Annotated[bool, Option("--new", help="Start afresh, and don't resume.")] = False,
    race: Annotated[bool, Option("--race", help="Stop asking each model once it is sure to lose.")] = False,
    revise: Annotated[bool, Option("--revise", "--revision", help="Ask for a revision pass on ratings.")] = False,
    rotate: Annotated[bool, Option("--rotate", help="Ask each choice in every rotation of its options.")] = False,
    system: Annotated[str, Option(help="A system prompt.")] = "",
    system_file: Annotated[Path | None, Option(help="A file that holds the system prompt.")] = None,
    temperature: Annotated[float | None, Option(help="Instead of the benchmark's own.")] = None,
    max_tokens: Annotated[int | None, Option(help="The cap on a reply, reasoning included.")] = None,
    reasoning: Annotated[str, Option(metavar="none|low|medium|high", help="How hard the model should think.")] = "",
    param: Annotated[list[str] | None, Option(metavar="KEY=JSON", help="Any other field of the request.")] = None,
    name: Annotated[list[str] | None, Option(help="A name of your own for the run; one for each model.")] = None,
    timeout: Timeout = None,
    judge: Judges = None,
    judge_base_url: BaseUrl = "",
    judge_api_key_env: KeyVariable = "",
    judge_price: Prices = None,
    rubric: output.Rubric = "",
    mask: Mask = False,
    person: Annotated[str, Option(help="ENDPOINT:MODEL that plays the simulated people.")] = "",
    person_base_url: BaseUrl = "",
    person_api_key_env: KeyVariable = "",
    person_price: Annotated[str, Option(metavar="IN,OUT", help="Dollars for a million tokens in and out.")] = "",
    read_feelings: Annotated[
        bool, Option("--read-feelings", help="Afterwards, ask the candidate how each simulated person felt.")
    ] = False,
) -> None:
    """Run a benchmark or pack. The same command again resumes.

    Exits 0 when every item asked for has an answer, 1 with errors left, and 3 on a budget stop.
    """
    options = dict(locals())
    from eqdash.core.errors import UserError
    from eqdash.runner import batch, request

    models = list(dict.fromkeys(model))
    asked = [request.Request(benchmark=benchmark, candidate=each) for each in contacts(models, base_url, api_key_env)]
    asked = [
        each.model_copy(update={"name": given})
        for each, given in zip(asked, [*(name or ()), *[""] * len(asked)], strict=False)
    ]
    with nullcontext() if dry_run else batch.noting_failure(asked), console.progress() as progress:
        if name and not len(models) == len(name) == len(set(name)):
            raise UserError("Give one --name for each model, in their order, and no name twice.")
        candidates = contacts(models, base_url, api_key_env, price, "--price")
        judges = contacts(
            list(filter(None, judge or ())), judge_base_url, judge_api_key_env, judge_price, "--judge-price"
        )
        played_by = request.Contact(
            model=person, base_url=person_base_url, api_key_env=person_api_key_env, price=person_price
        )
        options |= {
            "person": request.judge_beside(played_by, candidates[0]) if person else None,
            "judges": [request.judge_beside(each, candidates[0]) for each in judges],
            "system": _system_prompt(system_file) if system_file else system,
            "params": request.parsed_params(param or ()),
            "reasoning": reasoning.strip().lower(),
        }
        asked = [
            request.Request.model_validate(options | {"candidate": candidate, "name": each.name})
            for candidate, each in zip(candidates, asked, strict=True)
        ]
        todo = batch.prepare(asked, {}, progress, run_code=True)
    if len(models) > 1 and price and len(price) == 1 and "=" not in price[0]:
        console.say("The one price that you gave counts for each of the models.")
    announce_and_carry_out(todo, dry_run)


def judge(
    benchmark: Annotated[str, Argument(help="A rubric pack's name or path.")],
    judge: Annotated[list[str], Option(help="ENDPOINT:MODEL. Several are a panel.")],
    model: Annotated[list[str] | None, Option("--model", "-m", help="A model or run. By default, all yours.")] = None,
    base_url: Annotated[str, Option("--base-url", "--judge-base-url", help="The judges' OpenAI-compatible URL.")] = "",
    api_key_env: Annotated[str, Option("--api-key-env", "--judge-api-key-env", help="Their key's variable.")] = "",
    price: Annotated[list[str] | None, Option("--price", "--judge-price", metavar="IN,OUT", help="As in run.")] = None,
    budget: Budget = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    rubric: output.Rubric = "",
    mask: Mask = False,
    pairwise: Annotated[
        bool, Option("--pairwise", help="Choose between each two runs' conversations, in both orders.")
    ] = False,
) -> None:
    """Have stored replies judged. No candidate is called, and no judge twice on the same reply and criteria."""
    from eqdash.analysis import runs
    from eqdash.runner import batch
    from eqdash.runner.request import Request

    results = output.results(benchmark, rubric=rubric)
    results.store.keep(results.benchmark.name)
    judges = contacts(judge, base_url, api_key_env, price, "--price")
    terms = Request(
        benchmark=benchmark,
        candidate=None,
        judges=judges,
        rubric=rubric,
        mask=mask,
        budget=budget,
        concurrency=concurrency,
        timeout=timeout,
    )
    chosen = runs.to_judge(results, model or ())
    rivals = runs.rivals(chosen) if pairwise else {each.run_id: [] for each in chosen}
    asked = [terms.model_copy(update={"resume": run_id, "against": against}) for run_id, against in rivals.items()]
    if pairwise and not dry_run:
        console.say("`eqdash compare --pairwise` gives the win shares.")
    announce_and_carry_out(batch.prepare(asked, {}, run_code=True), dry_run)


def contacts(
    models: Sequence[str], base_url: str, api_key_env: str, prices: Sequence[str] | None = None, flag: str = ""
) -> "list[Contact]":
    from eqdash.runner.request import Contact, prices_for

    models = list(dict.fromkeys(models))
    each_price = prices_for(models, prices or (), flag) if models else []
    return [
        Contact(model=model, base_url=base_url, api_key_env=api_key_env, price=price)
        for model, price in zip(models, each_price, strict=True)
    ]


def announce_and_carry_out(todo: "list[Plan]", dry_run: bool = False) -> None:
    from eqdash.runner import batch, forecast, judge_record

    for caution in (*forecast.cautions(todo), *(judge_record.of(judge.model) for judge in todo[0].judges)):
        console.say(caution)
    if forecast.sends_unmasked(todo):
        console.say("To mask it, add --mask. With --dry-run, nothing is sent.")
    (print if dry_run else console.say)(console.printable(forecast.of(todo)))
    if dry_run:
        return
    watcher = Watcher(warn=console.say)
    with console.on_interrupt(watcher.interrupt), console.progress() as watcher.progress:
        status = batch.carry_out(todo, watcher, lambda result: print(console.printable(result), flush=True))
    raise typer.Exit(status)


def _system_prompt(file: Path) -> str:
    from eqdash.core import tables

    prompt = tables.read_text(file).replace("\r\n", "\n").strip()
    if not prompt:
        console.say(f"The system file {file} is empty, so the model is asked with no system prompt.")
    return prompt
