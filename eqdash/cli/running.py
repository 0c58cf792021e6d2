"""Commands that call models."""

import sys
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eqdash.cli import console
from eqdash.runner.watcher import Watcher

if TYPE_CHECKING:
    from eqdash.core.records import ChoiceItem
    from eqdash.runner.plan import Plan

BaseUrl = Annotated[str, Option(help="An OpenAI-compatible URL. The model's name is then used as typed.")]
KeyVariable = Annotated[str, Option(metavar="VAR", help="The variable that holds the key.")]
Price = Annotated[str, Option(metavar="IN,OUT", help="Dollars for a million tokens in and out.")]
Budget = Annotated[float | None, Option(help="Dollars that this command may spend, to within one call.")]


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
    revise: Annotated[bool, Option("--revise", "--revision", help="Ask for a revision pass on ratings.")] = False,
    rotate: Annotated[bool, Option("--rotate", help="Ask each choice in every rotation of its options.")] = False,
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
    from eqdash.runner import batch, plan

    requests = [plan.Request.model_validate(options | {"model": each}) for each in dict.fromkeys(model)]
    with nullcontext() if dry_run else batch.noting_failure(requests), console.progress() as progress:
        if system_file:
            prompt = _system_prompt(system_file)
            requests = [request.model_copy(update={"system": prompt}) for request in requests]
        todo = batch.prepare(requests, {}, progress)
    for caution in dict.fromkeys(caution for each in todo for caution in batch.cautions(each)):
        console.say(caution)
    if price and len(todo) > 1:
        console.say("The one price that you gave counts for each of the models.")
    if todo[0].judge:
        console.say(batch.judge_record(todo[0].judge.model))
    (print if dry_run else console.say)(plan.forecast(todo))
    if not dry_run:
        carry_out(todo)


def _system_prompt(file: Path) -> str:
    from eqdash.core import limits, tables

    prompt = tables.decoded(str(file), tables.read_file(file, limits.MB)).replace("\r\n", "\n").strip()
    if not prompt:
        console.say(f"The system file {file} is empty, so the model is asked with no system prompt.")
    return prompt


def carry_out(todo: "list[Plan]") -> None:
    from eqdash.runner import batch

    watcher = Watcher(warn=console.say)
    with console.on_interrupt(watcher.interrupt), console.progress() as watcher.progress:
        status = batch.carry_out(todo, watcher, lambda result: print(console.printable(result), flush=True))
    raise typer.Exit(status)


def generate(
    name: Annotated[str, Argument(help="The new pack's name.")],
    model: Annotated[str, Option("--model", "-m", help="ENDPOINT:MODEL that writes and checks. Use a strong one.")],
    dimension: Annotated[str, Option(help="capability, mission, emotion, perspective, or your own words.")],
    domain: Annotated[str, Option(help="Where the scenarios are set, in your own words.")],
    count: Annotated[int, Option(min=1, max=2000, help="How many scenarios the pack should have.")] = 60,
    drafts: Annotated[int, Option(min=1, max=200, help="How many drafts to choose exemplars from.")] = 20,
    exemplars: Annotated[str, Option(help="The drafts to keep, as 1,3,4 or all. A terminal asks.")] = "",
    draft_only: Annotated[bool, Option("--draft-only", help="List the drafts, and stop.")] = False,
    base_url: BaseUrl = "",
    api_key_env: KeyVariable = "",
    budget: Budget = None,
    price: Price = "",
) -> None:
    """Make a pack of choice scenarios as AwareLLM did. The same command again resumes."""
    from eqdash.endpoints import local, presets, prices
    from eqdash.runner.generation import steps

    target, watcher = presets.target(model, base_url, api_key_env), Watcher(warn=console.say)
    # A mistake in the price should show before a local model loads.
    prices.price_for(target, price)
    with steps.opened(name, dimension, domain) as journal, ExitStack() as stack:
        with console.progress() as progress:
            target = stack.enter_context(local.serving(target, progress))
        generator = steps.Generator(journal, target, price, budget, watcher)
        try:
            if not journal.exemplars:
                with console.on_interrupt(watcher.interrupt), console.progress() as watcher.progress:
                    generator.draft(drafts)
                if draft_only:
                    print(_listed(journal.drafts))
                    return
                steps.choose(journal, _kept(journal.drafts, exemplars))
            with console.on_interrupt(watcher.interrupt), console.progress() as watcher.progress:
                generator.finish(count)
        except steps.StoppedError as stop:
            console.say(f"{stop} The same command again resumes.")
            raise typer.Exit(3 if stop.budget else 130 if watcher.interrupts else 1) from None
        finally:
            if not journal.is_empty:
                print(console.printable(steps.tally(journal)))


def _listed(drafts: "list[ChoiceItem]") -> str:
    from eqdash.runner.generation.scenarios import written

    return console.printable("\n".join(f"[{number}] {written(item)}\n" for number, item in enumerate(drafts, 1)))


def _kept(drafts: "list[ChoiceItem]", typed: str) -> list[str]:
    from eqdash.core.errors import UserError

    if not typed and sys.stdin.isatty():
        console.say(_listed(drafts))
        typed = typer.prompt("Which are pertinent and clear? Give their numbers", "all", err=True)
    elif not typed:
        console.say("Nobody is here to choose exemplars, so all drafts are kept; --exemplars chooses.")
    numbered = {str(number): item.id for number, item in enumerate(drafts, 1)}
    chosen = list(numbered) if typed.strip().lower() in ("", "all") else typed.replace(",", " ").split()
    if not set(chosen) <= numbered.keys():
        raise UserError(f"Give the exemplars as numbers from 1 to {len(drafts)}, or as all.")
    return [numbered[number] for number in chosen]
