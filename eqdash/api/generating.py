"""The functions in which a model writes for a pack."""

from collections.abc import Sequence

from eqdash.api import arguments, session
from eqdash.api.arguments import Model, Name, Names, OnePrice, number, text, texts
from eqdash.api.running import STATUSES, Outcome, Teller
from eqdash.api.session import public
from eqdash.commands import console
from eqdash.commands import writing as commands
from eqdash.core.errors import UserError
from eqdash.runner.request import ModelSpec
from eqdash.runner.watcher import Watcher
from eqdash.workflows import generating, writing
from eqdash.workflows.writing import Written


@public
def generate(
    name: str,
    model: Model,
    *,
    from_: Names = None,
    count: int | None = None,
    people: int | None = None,
    language: Names = None,
    tools: Name | None = None,
    rules: Sequence[int] | str = "",
    draft_only: bool = False,
    dimension: str = "",
    domain: str = "",
    drafts: int = 20,
    exemplars: Sequence[int] | str = "all",
    base_url: str = "",
    api_key_env: str = "",
    price: OnePrice | None = None,
    budget: float | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Make a pack called `name`: conversations from documents, or choice items. The same call again resumes.

    Args:
        from_: Text, Markdown, HTML, PDF or Word files, or folders of them.
        count: Items in the pack: 100 conversations, 60 choice items, or as last time.
        people: How many of the conversations are simulated people. By default, a fifth.
        draft_only: List the rules, or the `drafts`, and stop. Call again with the numbers of those to keep as `rules`
            or `exemplars`.
        dimension: For choice items: "capability", "mission", "emotion", "perspective", or your own words.
        domain: Where choice items are set, in your own words.
    """
    spec = _one_writer(model, base_url, api_key_env, price)
    terms = arguments.terms(budget, concurrency, timeout)
    order = commands.DocumentsOrder(
        name=text(name),
        paths=texts(from_),
        tools_file=text(tools),
        count=None if count is None else int(number(count, "count")),
        people=None if people is None else int(number(people, "people")),
        languages=texts(language),
        rule_numbers=_numbers(rules),
        only_lists_rules=draft_only,
        is_a_dry_run=dry_run,
    )
    if commands.is_from_documents(order, text(dimension), text(domain)):
        writer = writing.writer_spec(spec, terms, {}, run_code=True)
        return _outcome(commands.from_documents(order, writer, session.perform), dry_run)

    choices = generating.GenerateOrder(
        order.name,
        text(dimension),
        text(domain),
        count=order.count,
        drafts=int(number(drafts, "drafts")),
        draft_only=draft_only,
        budget=terms.budget,
        timeout=terms.timeout,
        is_a_dry_run=dry_run,
    )
    tell = Teller()
    generated = generating.generate(
        choices, spec, Watcher(warn=console.say), lambda _: _numbers(exemplars), session.perform, tell
    )
    if generated.drafts:
        tell(generated.drafts)
    if generated.cause:
        console.say(f"{generated.cause} The same call again resumes.")
    return Outcome("dry run" if dry_run else STATUSES[generated.status], summary="\n".join(tell.sentences))


@public
def vary(
    pack: Name,
    model: Model,
    *,
    as_: Names = None,
    base_url: str = "",
    api_key_env: str = "",
    price: OnePrice | None = None,
    budget: float | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    dry_run: bool = False,
) -> Outcome:
    """Add each case of a pack again, as it would come from other kinds of people. The same call again resumes.

    Args:
        as_: Any kinds of people, or "dialect", "age", "gender", "non-native" and "language". By default, those five.
    """
    terms = arguments.terms(budget, concurrency, timeout)
    writer = writing.writer_spec(_one_writer(model, base_url, api_key_env, price), terms, {}, run_code=True)
    return _outcome(commands.vary(text(pack), texts(as_), writer, dry_run, session.perform), dry_run)


def _one_writer(model: Model, base_url: str, api_key_env: str, price: OnePrice | None) -> ModelSpec:
    writers = arguments.models(model, base_url, api_key_env, price).specs("price")
    if len(writers) != 1:
        raise UserError("Name one model to write the scenarios.")
    return writers[0]


def _numbers(chosen: Sequence[int] | str) -> str:
    return chosen if isinstance(chosen, str) else ",".join(map(str, chosen))


def _outcome(written: Written, is_a_dry_run: bool) -> Outcome:
    Teller()(written.summary)
    if written.cause:
        console.say(f"{written.cause} The same call again resumes.")
    return Outcome("dry run" if is_a_dry_run else STATUSES[written.status], summary=written.summary)
