"""The command that tunes a judge to a team's own ratings."""

from typing import Annotated

from typer import Argument, Option

from eqdash.cli import output, working
from eqdash.cli.running import Budget, Concurrency, DryRun, Timeout
from eqdash.commands import console
from eqdash.runner.watcher import Watcher


def align(
    benchmark: Annotated[str, Argument(help="A pack of yours that people have rated.")],
    judge: Annotated[str, Option(help="ENDPOINT:MODEL of the judge to tune.")],
    writer: Annotated[str, Option(help="ENDPOINT:MODEL that drafts the guidance. By default, the judge.")] = "",
    base_url: Annotated[str, Option("--base-url", "--judge-base-url", help="The judge's OpenAI-compatible URL.")] = "",
    api_key_env: Annotated[str, Option("--api-key-env", "--judge-api-key-env", help="Its key's variable.")] = "",
    price: Annotated[str, Option("--price", "--judge-price", metavar="IN,OUT", help="As in run.")] = "",
    writer_base_url: Annotated[str, Option(help="The writer's URL, if it is not the judge's.")] = "",
    writer_api_key_env: Annotated[str, Option(metavar="VAR", help="The variable that holds the writer's key.")] = "",
    writer_price: Annotated[str, Option(metavar="IN,OUT", help="The writer's price.")] = "",
    budget: Budget = None,
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
    form: output.Format = output.Form.table,
) -> None:
    """Draft guidance for a judge from half of people's ratings, and keep what helps on the other half."""
    from eqdash.commands import opening
    from eqdash.commands import tuning as wording
    from eqdash.runner.journal_calls import Terms
    from eqdash.workflows import tuning
    from eqdash.workflows.running import ModelOptions

    def options(name: str, url: str, variable: str, its_price: str) -> ModelOptions:
        names = [name] if name else []
        prices = [its_price] if its_price else []
        return ModelOptions(names, url, variable, prices)

    plan = wording.plan(
        opening.store(),
        benchmark,
        options(judge, base_url, api_key_env, price),
        options(writer, writer_base_url, writer_api_key_env, writer_price),
        Terms(budget, concurrency, timeout),
    )
    if dry_run:
        output.tell(tuning.forecast(plan))
        return
    console.say(tuning.forecast(plan))
    watcher = Watcher(warn=console.say)
    tuned = working.perform(watcher, lambda: tuning.execute(plan, watcher))
    if tuned.tuning:
        output.show(wording.table(tuned.tuning, tuned.spending), form)
    else:
        console.say(f"{tuned.cause} {tuned.spending} The same command again resumes.")
    working.exit_with(tuned.status)
