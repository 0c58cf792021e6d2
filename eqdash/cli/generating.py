"""The commands in which a model writes for a pack."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from eqdash.cli import output, working
from eqdash.cli.running import BaseUrl, Budget, Concurrency, DryRun, KeyVariable, Timeout
from eqdash.commands import console
from eqdash.runner.watcher import Watcher

if TYPE_CHECKING:
    from eqdash.runner.request import ModelSpec
    from eqdash.workflows.generating import GenerateOrder
    from eqdash.workflows.writing import Written

Price = Annotated[str, Option(metavar="IN,OUT", help="Dollars for a million tokens in and out.")]
Writer = Annotated[str, Option("--model", "-m", help="ENDPOINT:MODEL that writes and checks. Use a strong one.")]


def generate(
    name: Annotated[str, Argument(help="The new pack's name.")],
    model: Writer,
    more_documents: Annotated[list[str] | None, Argument(hidden=True, metavar="")] = None,
    documents: Annotated[
        list[str] | None,
        Option("--from", metavar="FILE...", help="Text, Markdown, HTML, PDF or Word files, or folders of them."),
    ] = None,
    count: Annotated[
        int | None, Option(min=1, max=2000, help="Items in the pack: 100 conversations, 60 choices, or as last time.")
    ] = None,
    people: Annotated[int | None, Option(min=0, help="How many of them are simulated people: a fifth.")] = None,
    language: Annotated[
        list[str] | None, Option(help="A language to write in; repeat it. Else the documents'.")
    ] = None,
    tools: Annotated[str, Option(metavar="FILE", help="The assistant's tools, for checks on its actions.")] = "",
    rules: Annotated[str, Option(help="The rules to keep, as 1,3,4 or all. A terminal asks.")] = "",
    draft_only: Annotated[bool, Option("--draft-only", help="List the rules, or the drafts, and stop.")] = False,
    dimension: Annotated[
        str, Option(help="For choice items: capability, mission, emotion, perspective, or your own words.")
    ] = "",
    domain: Annotated[str, Option(help="Where choice items are set, in your own words.")] = "",
    drafts: Annotated[int, Option(min=1, max=200, help="How many drafts to choose exemplars from.")] = 20,
    exemplars: Annotated[str, Option(help="The drafts to keep, as 1,3,4 or all. A terminal asks.")] = "",
    base_url: BaseUrl = "",
    api_key_env: KeyVariable = "",
    budget: Budget = None,
    price: Price = "",
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
) -> None:
    """Write conversations from your documents, or choice items on a dimension. The same command again resumes."""
    from eqdash.commands import writing as commands
    from eqdash.runner.journal_calls import Terms
    from eqdash.runner.request import ModelSpec
    from eqdash.workflows import generating, writing

    spec = ModelSpec(model=model, base_url=base_url, api_key_env=api_key_env, price=price)
    order = commands.DocumentsOrder(
        name=name,
        paths=[*(documents or ()), *(more_documents or ())],
        tools_file=tools,
        count=count,
        people=people,
        languages=language or (),
        rule_numbers=rules,
        only_lists_rules=draft_only,
        is_a_dry_run=dry_run,
    )
    if commands.is_from_documents(order, dimension, domain):
        writer = writing.writer_spec(spec, Terms(budget, concurrency, timeout), {}, run_code=True)
        ask = _ask_for_rules if sys.stdin.isatty() else None
        _finish(commands.from_documents(order, writer, working.perform, ask))
    else:
        choices = generating.GenerateOrder(name, dimension, domain, count, drafts, draft_only, budget, timeout, dry_run)
        _generate_choices(choices, spec, exemplars)


def vary(
    pack: Annotated[str, Argument(help="A pack of conversations, by its name or its file.")],
    model: Writer,
    kinds: Annotated[
        list[str] | None,
        Option(
            "--as",
            metavar="TEXT",
            help="Any kind of person, or dialect, age, gender, non-native or language; repeat it. Else those five.",
        ),
    ] = None,
    base_url: BaseUrl = "",
    api_key_env: KeyVariable = "",
    budget: Budget = None,
    price: Price = "",
    concurrency: Concurrency = None,
    timeout: Timeout = None,
    dry_run: DryRun = False,
) -> None:
    """Add each case again as it would come from other kinds of people. The same command again resumes."""
    from eqdash.commands import writing as commands
    from eqdash.runner.journal_calls import Terms
    from eqdash.runner.request import ModelSpec
    from eqdash.workflows import writing

    spec = ModelSpec(model=model, base_url=base_url, api_key_env=api_key_env, price=price)
    writer = writing.writer_spec(spec, Terms(budget, concurrency, timeout), {}, run_code=True)
    _finish(commands.vary(pack, kinds or (), writer, dry_run, working.perform))


def _ask_for_rules(listing: str) -> str:
    console.say(listing)
    return str(typer.prompt("Which should be tested? Give their numbers", "all", err=True))


def _finish(written: "Written") -> None:
    output.tell(written.summary)
    if written.cause:
        console.say(f"{written.cause} The same command again resumes.")
    working.exit_with(written.status)


def _generate_choices(order: "GenerateOrder", writer: "ModelSpec", exemplars: str) -> None:
    from eqdash.workflows import generating

    def choose(listed: str) -> str:
        if not exemplars and sys.stdin.isatty():
            console.say(listed)
            return str(typer.prompt("Which are pertinent and clear? Give their numbers", "all", err=True))
        if not exemplars:
            console.say("Nobody is here to choose exemplars, so all drafts are kept; --exemplars chooses.")
        return exemplars

    generated = generating.generate(order, writer, Watcher(warn=console.say), choose, working.perform, output.tell)
    if generated.drafts:
        output.tell(generated.drafts)
    if generated.cause:
        console.say(f"{generated.cause} The same command again resumes.")
    working.exit_with(generated.status)
