"""The commands that ask candidates and judges."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from eqdash.cli import output, working
from eqdash.commands import console
from eqdash.runner.watcher import Watcher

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
Mask = Annotated[bool, Option("--mask", help="Mask this pack from now on, as imported conversations always are.")]
Budget = Annotated[float | None, Option(help="Dollars that this command may spend, to within one call.")]


def run(
    benchmark: Annotated[str, Argument(help="A benchmark's name, or a pack's name or path.")],
    model: Annotated[
        list[str], Option("--model", "-m", help="ENDPOINT:MODEL, BOT:VERSION or python:FILE:FUNCTION. Repeatable.")
    ],
    base_url: BaseUrl = "",
    api_key_env: KeyVariable = "",
    limit: Annotated[int | None, Option(help="Ask only a sample of this many items.")] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Play each item N times, at the model's own temperature.")
    ] = None,
    must_repeats: Annotated[int | None, Option(metavar="N", help="Likewise, each must-pass item.")] = None,
    max_miss_rate: Annotated[
        str | None,
        Option(metavar="PERCENT", help="Say how many repeats would show a miss rate this low, and their cost."),
    ] = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    price: Prices = None,
    dry_run: DryRun = False,
    new: Annotated[bool, Option("--new", help="Start afresh, and don't resume.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with the last run of a bot or a function.")] = False,
    race: Annotated[bool, Option("--race", help="Stop asking each model once it is sure to lose.")] = False,
    revise: Annotated[bool, Option("--revise", help="Ask for a revision pass on ratings.")] = False,
    rotate: Annotated[bool, Option("--rotate", help="Ask each choice in every rotation of its options.")] = False,
    system: Annotated[list[str] | None, Option(help="A system prompt. Repeat it to try each on every model.")] = None,
    system_file: Annotated[list[Path] | None, Option(help="A file that holds a system prompt. Repeatable.")] = None,
    tell_policy: Annotated[
        bool, Option("--tell-policy", help="Add the pack's policy to the system prompt, for a bare model.")
    ] = False,
    temperature: Annotated[float | None, Option(help="Instead of the benchmark's own.")] = None,
    max_tokens: Annotated[int | None, Option(help="The cap on a reply, reasoning included.")] = None,
    reasoning: Annotated[str, Option(metavar="EFFORT", help="none, minimal, low, medium, high, xhigh or max.")] = "",
    param: Annotated[list[str] | None, Option(metavar="KEY=JSON", help="Any other field of the request.")] = None,
    name: Annotated[
        list[str] | None, Option(help="A name of your own for the run; one for each model and prompt.")
    ] = None,
    timeout: Timeout = None,
    judge: Judges = None,
    judge_base_url: BaseUrl = "",
    judge_api_key_env: KeyVariable = "",
    judge_price: Prices = None,
    rubric: output.Rubric = "",
    policy: output.Policy = "",
    tools: Annotated[
        str, Option(metavar="FILE", help="A JSON list of tools to offer, with mocked results. It stays with the pack.")
    ] = "",
    mask: Mask = False,
    no_mask: output.NoMask = False,
    column: Annotated[
        list[str] | None, Option(metavar="NAME=ROLE", help="What a pack's column holds, such as Story=context.")
    ] = None,
    skip_bad_rows: output.SkipBadRows = False,
    person: Annotated[str, Option(help="ENDPOINT:MODEL that plays the simulated people.")] = "",
    person_base_url: BaseUrl = "",
    person_api_key_env: KeyVariable = "",
    person_price: Annotated[str, Option(metavar="IN,OUT", help="Dollars for a million tokens in and out.")] = "",
    read_feelings: Annotated[
        bool, Option("--read-feelings", help="Afterwards, ask the candidate how each simulated person felt.")
    ] = False,
) -> None:
    """Run a benchmark or pack. The same command again resumes a model, and asks a bot or a function afresh.

    Exits 0 when every item asked for has an answer, 1 with errors left, and 3 on a budget stop.
    """
    from eqdash.core.repeats import parsed_rate
    from eqdash.runner.request import Request
    from eqdash.workflows import running

    terms = Request(
        benchmark=benchmark,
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
        rubric=rubric,
        policy=policy,
        tools=tools,
        mask=mask,
        no_mask=no_mask,
        skip_bad_rows=skip_bad_rows,
        tell_policy=tell_policy,
        temperature=temperature,
        max_tokens=max_tokens,
        reasoning=reasoning,
        read_feelings=read_feelings,
        columns=running.column_roles(column or ()),
    )
    order = running.RunOrder(
        terms=terms,
        candidates=running.ModelOptions(model, base_url, api_key_env, price or ()),
        run_names=name or (),
        judges=running.ModelOptions(
            list(filter(None, judge or ())), judge_base_url, judge_api_key_env, judge_price or ()
        ),
        person=running.ModelOptions([person] if person else [], person_base_url, person_api_key_env, [person_price]),
        system_prompts=system or (),
        system_files=system_file or (),
        params=param or (),
        is_a_dry_run=dry_run,
    )
    with console.progress() as progress:
        plans = running.plan(order, Watcher(progress, console.say))
    working.execute(plans, dry_run)


def judge(
    benchmark: Annotated[str, Argument(help="A rubric pack's name or path.")],
    judge: Annotated[list[str], Option(help="ENDPOINT:MODEL. Several are a panel.")],
    model: Annotated[list[str] | None, Option("--model", "-m", help="A model or run. By default, all yours.")] = None,
    base_url: Annotated[str, Option("--base-url", "--judge-base-url", help="The judges' OpenAI-compatible URL.")] = "",
    api_key_env: Annotated[str, Option("--api-key-env", "--judge-api-key-env", help="Their key's variable.")] = "",
    price: Annotated[list[str] | None, Option("--price", "--judge-price", metavar="IN,OUT", help="As in run.")] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="Judge only a random sample: N conversations of each period.")
    ] = None,
    every: output.Every = output.Period.week,
    budget: Budget = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    rubric: output.Rubric = "",
    policy: output.Policy = "",
    mask: Mask = False,
    no_mask: output.NoMask = False,
    pairwise: Annotated[
        bool, Option("--pairwise", help="Choose between each two runs' conversations, in both orders.")
    ] = False,
) -> None:
    """Have stored replies judged. No candidate is called, and no judge twice on the same reply and criteria."""
    from eqdash.commands import opening
    from eqdash.core import periods
    from eqdash.runner.request import Request
    from eqdash.workflows import judging, running

    terms = Request(
        benchmark=benchmark,
        candidate=None,
        rubric=rubric,
        policy=policy,
        mask=mask,
        no_mask=no_mask,
        sample=limit,
        sample_every=periods.parsed(every),
        budget=budget,
        concurrency=concurrency,
        timeout=timeout,
    )
    judges = running.ModelOptions(judge, base_url, api_key_env, price or ())
    order = judging.JudgeOrder(terms=terms, judges=judges, models=model or (), pairwise=pairwise)
    working.execute(judging.plan(opening.store(), order, console.say), dry_run)
