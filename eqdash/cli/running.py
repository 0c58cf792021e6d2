"""Commands that call models."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from eqdash.cli import console

BaseUrl = Annotated[str, Option(help="An OpenAI-compatible URL. The model's name is then used as typed.")]
KeyVariable = Annotated[str, Option(metavar="VAR", help="The variable that holds the key.")]
Price = Annotated[str, Option(metavar="IN,OUT", help="Dollars for a million tokens in and out.")]
Budget = Annotated[float | None, Option(help="The most dollars that this command may spend.")]


def run(
    benchmark: Annotated[str, Argument(help="A benchmark's name, or a pack's name or path.")],
    model: Annotated[list[str], Option("--model", "-m", help="ENDPOINT:MODEL. Repeat it for several.")],
    base_url: BaseUrl = "",
    api_key_env: KeyVariable = "",
    limit: Annotated[int | None, Option(help="Ask only a sample of this many items.")] = None,
    concurrency: Annotated[int | None, Option(help="Calls at once: 8, or 1 for local models.")] = None,
    budget: Budget = None,
    price: Price = "",
    dry_run: Annotated[bool, Option("--dry-run", help="Say what it would take, and call nothing.")] = False,
    new: Annotated[bool, Option("--new", help="Start afresh, and don't resume.")] = False,
    revise: Annotated[
        bool, Option("--revise", "--revision", help="Ask for a revision pass on ratings.")
    ] = False,
    rotate: Annotated[
        bool, Option("--rotate", help="Ask each choice in every rotation of its options.")
    ] = False,
    system: Annotated[str, Option(help="A system prompt.")] = "",
    system_file: Annotated[Path | None, Option(help="A file that holds the system prompt.")] = None,
    temperature: Annotated[float | None, Option(help="Instead of the benchmark's own.")] = None,
    max_tokens: Annotated[int | None, Option(help="The cap on a reply, reasoning included.")] = None,
    timeout: Annotated[float | None, Option(help="Seconds that one call may take: 300 by default.")] = None,
    judge: Annotated[str, Option(help="ENDPOINT:MODEL that scores rubric items.")] = "",
    judge_base_url: BaseUrl = "",
    judge_api_key_env: KeyVariable = "",
    judge_price: Price = "",
) -> None:
    """Run a benchmark or pack. The same command again resumes.

    Exits 0 when every item asked for has an answer, 1 with errors left, and 3 on a budget stop.
    """
    options = dict(locals())
    from eqdash import limits, tables
    from eqdash.runner import batch, plan
    from eqdash.runner.asking import Watcher

    if system_file:
        text = tables.decoded(str(system_file), tables.read_file(system_file, limits.MB))
        options["system"] = text.replace("\r\n", "\n").strip()
    requests = [plan.Request.model_validate(options | {"model": each}) for each in dict.fromkeys(model)]
    with console.progress() as progress:
        todo = batch.prepare(requests, {}, progress)
    for caution in dict.fromkeys(caution for each in todo for caution in batch.cautions(each)):
        console.say(caution)
    if todo[0].judge:
        console.say(batch.judge_record(todo[0].judge.model))
    for each in todo:
        (print if dry_run else console.say)(plan.forecast(each))
    if dry_run:
        return
    watcher = Watcher(warn=console.say)

    def interrupt() -> None:
        watcher.interrupts += 1

    with console.on_interrupt(interrupt), console.progress() as watcher.progress:
        status = batch.carry_out(todo, watcher, lambda result: print(console.printable(result), flush=True))
    raise typer.Exit(status)
