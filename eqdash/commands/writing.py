"""What `generate --from` and `vary` do and say, at a terminal and in Python alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from eqdash import benchmarks
from eqdash.commands import console
from eqdash.core.errors import UserError
from eqdash.packs import documents, offered_tools
from eqdash.runner.outcomes import Status
from eqdash.runner.watcher import Watcher
from eqdash.runner.writing.journal import WritingJournal
from eqdash.runner.writing.rules import Rule
from eqdash.workflows import generating, writing
from eqdash.workflows.writing import WriterSpec, WritingPlan, Written

# Does a long step, with a progress bar and a way to stop it.
Perform = Callable[[Watcher, Callable[[], Written]], Written]


@dataclass(frozen=True, kw_only=True)
class DocumentsOrder:
    name: str
    paths: Sequence[str]
    tools_file: str
    count: int | None
    people: int | None
    languages: Sequence[str]
    # The numbers of the rules to keep, as "1,3,4" or "all". Empty leaves them as they are.
    rule_numbers: str
    only_lists_rules: bool
    is_a_dry_run: bool


def is_from_documents(order: DocumentsOrder, dimension: str, domain: str) -> bool:
    """Which of its two jobs `generate` is being asked for."""
    if dimension or domain:
        if order.paths or order.tools_file or order.languages or order.rule_numbers or order.people is not None:
            raise UserError(
                "A dimension and a domain make choice items, which take no documents, tools, languages, rules or "
                "people: give one or the other."
            )
        return False
    benchmarks.check_pack_name(order.name)
    if not (order.paths or WritingJournal(order.name).listed.rules):
        raise UserError(
            "Give your documents with --from FILE for conversations, or --dimension and --domain for choice items."
        )
    return True


def from_documents(
    order: DocumentsOrder, writer: WriterSpec, perform: Perform, ask: Callable[[str], str] | None = None
) -> Written:
    """`ask` is for a person at a terminal: it shows the rules, and gives the numbers of those to keep."""
    given = documents.read_paths(order.paths)
    tools = offered_tools.read(order.tools_file) if order.tools_file else ""
    wishes = writing.wishes_for(order.name, order.count, order.people, order.languages)
    plan = writing.from_documents(order.name, given, tools, None if order.only_lists_rules else wishes, writer)
    _announce(plan, order.is_a_dry_run)
    if order.is_a_dry_run:
        return Written(Status.FINISHED, writing.forecast(plan))
    is_choosing = bool(order.rule_numbers or (ask and not WritingJournal(order.name).listed.rules))
    if not (is_choosing or order.only_lists_rules):
        return _performed(plan, perform)

    listed = _performed(replace(plan, order=None), perform)
    if listed.cause:
        return listed
    rules = WritingJournal(order.name).listed.rules
    if order.rule_numbers:
        rules = _kept(rules, order.rule_numbers)
    elif ask and not order.only_lists_rules:
        rules = _kept(rules, ask(_listing(rules)))
    writing.keep_rules(order.name, rules)
    if order.only_lists_rules:
        return listed._replace(summary=f"{_listing(rules)}\n{listed.summary}")
    console.say(listed.summary)
    return _performed(writing.with_the_budget_left(plan, listed), perform)


def vary(pack: str, kinds: Sequence[str], writer: WriterSpec, is_a_dry_run: bool, perform: Perform) -> Written:
    plan = writing.vary(benchmarks.find(pack), kinds, writer)
    _announce(plan, is_a_dry_run)
    if is_a_dry_run:
        return Written(Status.FINISHED, writing.forecast(plan))
    return _performed(plan, perform)


def _announce(plan: WritingPlan, is_a_dry_run: bool) -> None:
    """A dry run's forecast is its result, and so is not said here."""
    for warning in plan.warnings:
        console.say(warning)
    if not is_a_dry_run:
        console.say(writing.forecast(plan))


def _performed(plan: WritingPlan, perform: Perform) -> Written:
    watcher = Watcher(warn=console.say)
    return perform(watcher, lambda: writing.execute(plan, watcher))


def _listing(rules: Sequence[Rule]) -> str:
    lines = []
    for number, rule in enumerate(rules, 1):
        lines.append(f"[{number}] {rule.name}" + ("" if rule.is_kept else " (left out)"))
        if rule.quote:
            lines.append(f"    “{rule.quote}”")
        criteria = ["eqdash's crisis criteria"] if rule.is_crisis else rule.criteria
        lines += [f"    - {criterion}" for criterion in criteria]
    return "\n".join(lines)


def _kept(rules: Sequence[Rule], numbers: str) -> list[Rule]:
    chosen = generating.chosen_from(rules, numbers, "rules to keep")
    return [rule.model_copy(update={"is_kept": rule in chosen}) for rule in rules]
