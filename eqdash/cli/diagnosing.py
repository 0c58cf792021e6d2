"""The commands that say what is wrong with an assistant, and since when."""

from typing import Annotated

import typer
from typer import Argument, Option

from eqdash.cli import output, working
from eqdash.cli.output import BenchmarkName, Form, Format
from eqdash.cli.running import Budget, Concurrency, DryRun, Timeout
from eqdash.commands import console


def themes(
    benchmark: BenchmarkName,
    writer: Annotated[
        str, Option(help="ENDPOINT:MODEL that names the themes and sorts the failures. With none, nothing is called.")
    ] = "",
    model: Annotated[
        list[str] | None, Option("--model", "-m", help="A model or run. By default, each model's last, and named runs.")
    ] = None,
    new: Annotated[bool, Option("--new", help="Name new themes, in place of those that the pack has.")] = False,
    base_url: Annotated[
        str, Option("--base-url", "--writer-base-url", help="The writer's OpenAI-compatible URL.")
    ] = "",
    api_key_env: Annotated[str, Option("--api-key-env", "--writer-api-key-env", help="Its key's variable.")] = "",
    price: Annotated[str, Option("--price", "--writer-price", metavar="IN,OUT", help="As in run.")] = "",
    budget: Budget = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """The kinds of failure, how often each happens, and what to try."""
    from eqdash.commands import diagnosing, opening
    from eqdash.runner.journal_calls import Terms
    from eqdash.runner.request import ModelSpec
    from eqdash.workflows import writing

    writer_spec = None
    if writer:
        spec = ModelSpec(model=writer, base_url=base_url, api_key_env=api_key_env, price=price)
        writer_spec = writing.writer_spec(spec, Terms(budget, concurrency, timeout), {}, run_code=True)
    order = diagnosing.ThemesOrder(
        benchmark=benchmark,
        models=model or (),
        judges=judge or (),
        tags=tag or (),
        writer=writer_spec,
        afresh=new,
        is_a_dry_run=dry_run,
    )
    written, table = diagnosing.find_themes(opening.store(model or ()), order, working.perform)
    output.show(table, form)
    if written.cause:
        console.say(f"{written.cause} The same command again resumes{', without --new' if new else ''}.")
    working.exit_with(written.status)


def trend(
    benchmark: Annotated[str, Argument(help="A pack of real conversations.")],
    every: output.Every = output.Period.week,
    check: Annotated[
        bool, Option("--check", help="Exit with 1 if the latest period is worse, and 3 if it is not judged.")
    ] = False,
    model: Annotated[list[str] | None, Option("--model", "-m", help="Whose conversations. By default, all.")] = None,
    judge: output.Judges = None,
    tag: output.Tags = None,
    form: Format = Form.table,
) -> None:
    """Misses in real conversations, week by week."""
    from eqdash.commands import diagnosing, opening

    measured, table = diagnosing.trend(
        opening.store(model or ()), benchmark, model or (), every, judge or (), tag or ()
    )
    output.show(table, form)
    if check:
        raise typer.Exit({"no alarm": 0, "worse": 1, "not judged": 3}[measured.outcome])
