"""The command that makes a pack of scenarios."""

import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eqdash.cli import console
from eqdash.cli.running import BaseUrl, Budget, KeyVariable
from eqdash.runner.watcher import Watcher

if TYPE_CHECKING:
    from eqdash.tasks.choice.item import ChoiceItem

Price = Annotated[str, Option(metavar="IN,OUT", help="Dollars for a million tokens in and out.")]


def generate(
    name: Annotated[str, Argument(help="The new pack's name.")],
    model: Annotated[str, Option("--model", "-m", help="ENDPOINT:MODEL that writes and checks. Use a strong one.")],
    dimension: Annotated[str, Option(help="capability, mission, emotion, perspective, or your own words.")],
    domain: Annotated[str, Option(help="Where the scenarios are set, in your own words.")],
    count: Annotated[int | None, Option(min=1, max=2000, help="Scenarios in the pack: 60, or as last time.")] = None,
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

    target, watcher = presets.target(model, base_url, api_key_env, run_code=True), Watcher(warn=console.say)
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
                generator.finish(count or journal.count or steps.COUNT)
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
