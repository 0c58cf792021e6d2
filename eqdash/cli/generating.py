"""The command that makes a pack of scenarios."""

import sys
from typing import Annotated

import typer
from typer import Argument, Option

from eqdash.cli import output, working
from eqdash.cli.running import BaseUrl, Budget, KeyVariable, Timeout
from eqdash.commands import console
from eqdash.runner.watcher import Watcher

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
    timeout: Timeout = None,
) -> None:
    """Make a pack of choice scenarios as AwareLLM did. The same command again resumes."""
    from eqdash.runner.request import ModelSpec
    from eqdash.workflows import generating

    def choose(listed: str) -> str:
        if not exemplars and sys.stdin.isatty():
            console.say(listed)
            return str(typer.prompt("Which are pertinent and clear? Give their numbers", "all", err=True))
        if not exemplars:
            console.say("Nobody is here to choose exemplars, so all drafts are kept; --exemplars chooses.")
        return exemplars

    order = generating.GenerateOrder(name, dimension, domain, count, drafts, draft_only, budget, timeout)
    writer = ModelSpec(model=model, base_url=base_url, api_key_env=api_key_env, price=price)
    generated = generating.generate(order, writer, Watcher(warn=console.say), choose, working.perform, output.tell)
    if generated.drafts:
        output.tell(generated.drafts)
    if generated.cause:
        console.say(f"{generated.cause} The same command again resumes.")
    working.exit_with(generated.status)
