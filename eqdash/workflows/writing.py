"""Having a model write conversations for a pack: from documents, for an empty cell, around failures, or as variants."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqdash import benchmarks
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Item, folded
from eqdash.packs import documents, library, pack_wide, shared_rubric
from eqdash.packs.documents import Document
from eqdash.report import writing_outcomes
from eqdash.runner import planning
from eqdash.runner.journal_calls import Terms, UnfinishedError, serving
from eqdash.runner.outcomes import Status
from eqdash.runner.plan import ResolvedModel
from eqdash.runner.request import ModelSpec
from eqdash.runner.watcher import InterruptedWorkError, Watcher
from eqdash.runner.writing import forecast as forecasts
from eqdash.runner.writing import grid, orders, rules, variants
from eqdash.runner.writing import journal as journals
from eqdash.runner.writing.asking import WriterCalls
from eqdash.runner.writing.journal import Brief, Wishes, WritingJournal
from eqdash.runner.writing.orders import Order
from eqdash.runner.writing.rules import Rule
from eqdash.runner.writing.steps import Writer
from eqdash.tasks.rubric.item import RubricItem

MOST_LANGUAGES, LONGEST_LANGUAGE = 20, 40


class WriterSpec(NamedTuple):
    """The model that writes and checks, and the terms on which it is called."""

    model: ResolvedModel
    terms: Terms


@dataclass(frozen=True)
class WritingPlan:
    pack: str
    writer: WriterSpec
    # None if only the rules are to be listed.
    order: Order | None
    # For a new pack: what it is written from, and what was asked for.
    brief: Brief | None = None
    wishes: Wishes | None = None
    # A pack to keep before anything is added to it, as when it was given by its file.
    to_save: Benchmark | None = None
    warnings: Sequence[str] = ()


class Written(NamedTuple):
    status: Status
    summary: str
    # Why it stopped early, if it did.
    cause: str = ""
    dollars_spent: float = 0.0


def writer_spec(spec: ModelSpec, terms: Terms, keys: Mapping[str, str], run_code: bool) -> WriterSpec:
    terms.check()
    model = planning.with_its_effort(planning.resolve(spec, keys, run_code))
    if terms.budget is not None:
        planning.require_price(model.target, model.price, "--price")
    return WriterSpec(model, terms)


def wishes_for(pack: str, count: int | None, people: int | None, languages: Sequence[str]) -> Wishes:
    """What is not given is as it was last time."""
    earlier = WritingJournal(pack).wishes or Wishes(count=orders.USUAL_COUNT)
    if count is None:
        count = earlier.count
    if people is None and earlier.people is not None:
        people = min(earlier.people, count)
    return checked_wishes(count, people, languages or earlier.languages)


def checked_wishes(count: int, people: int | None, languages: Sequence[str]) -> Wishes:
    _check_count(count)
    if people is not None and not 0 <= people <= count:
        raise UserError(f"The simulated people are among the {count:,} cases, so ask for 0 to {count:,} of them.")
    names = [" ".join(name.split()) for given in languages for name in given.split(",") if name.strip()]
    if len(names) > MOST_LANGUAGES or any(len(name) > LONGEST_LANGUAGE for name in names):
        raise UserError(f"Name up to {MOST_LANGUAGES} languages, each in up to {LONGEST_LANGUAGE} characters.")
    return Wishes(count=count, people=people, languages=list({folded(name): name for name in names}.values()))


def _check_count(count: int) -> None:
    if not 1 <= count <= orders.MOST_CASES:
        raise UserError(f"Ask for 1 to {orders.MOST_CASES:,} cases.")


def from_documents(
    pack: str, given: Sequence[Document], tools: str, wishes: Wishes | None, writer: WriterSpec
) -> WritingPlan:
    """With no documents, it goes on with those that the pack was begun from. With no wishes, it only lists rules."""
    benchmarks.check_pack_name(pack)
    journal = WritingJournal(pack)
    begun = journal.brief if journal.listed.rules else None
    brief = Brief(documents=[document.name for document in given], policy=documents.as_a_policy(given), tools=tools)
    if begun is None:
        benchmarks.check_unused(pack)
        if not given:
            raise UserError("Give the documents to write from.")
    elif (given and brief.policy != begun.policy) or (tools and tools != begun.tools):
        raise UserError(f"“{pack}” was begun from other documents or tools: choose another name.")
    order = None
    if wishes:
        people = wishes.count // orders.ONE_PERSON_IN if wishes.people is None else wishes.people
        order = orders.OverRules(wishes.count, people, wishes.languages)
    cautions = [document.caution for document in given if document.caution]
    return WritingPlan(pack, writer, order, begun or brief, wishes, warnings=cautions)


def for_a_cell(pack: str, rule: Rule, feeling: str, more: int, writer: WriterSpec) -> WritingPlan:
    _check_count(more)
    present = len(grid.in_a_cell(rule.name, feeling, library.items_of(pack)))
    return WritingPlan(pack, writer, orders.InACell(rule, feeling, present + more))


def more_like(pack: str, failures: Sequence[Item], total: int, writer: WriterSpec) -> WritingPlan:
    """`total` counts those that `pack` already has. A new pack takes the failures' policy and tools."""
    _check_count(total)
    cases = [item for item in failures if isinstance(item, RubricItem)]
    if not cases:
        raise UserError("Choose at least one conversation to write more like.")
    items = library.items_of(pack)
    wide = pack_wide.of(cases)
    if not items:
        benchmarks.check_unused(pack)
    elif items[0].kind != shared_rubric.KIND or pack_wide.of(items) != wide:
        raise UserError(f"“{pack}” has another policy, other tools or another kind of item: choose another name.")
    brief = None if items else Brief(documents=[], policy=wide.judge_policy, tools=wide.offered_tools)
    caution = masking.caution(cases, [writer.model.target.whereabouts])
    return WritingPlan(pack, writer, orders.Like(cases, total), brief, warnings=[caution] if caution else [])


def vary(benchmark: Benchmark, kinds: Sequence[str], writer: WriterSpec) -> WritingPlan:
    """A pack that ships with eqdash is never changed, so its variants go into a copy."""
    if not (benchmark.is_pack and benchmark.kind == shared_rubric.KIND):
        raise UserError(f"Only a pack of conversations can be varied, and {benchmark.name} is none.")
    warnings = [benchmark.caution if benchmark.origin else ""]
    if benchmark.name in benchmarks.built_in():
        copy = f"{benchmark.name.removeprefix('starter-')}-varied"
        warnings.append(f"{benchmark.name} ships with eqdash, so its variants go into a copy named {copy}.")
        if copy not in library.own():
            benchmarks.check_unused(copy)
        benchmark = benchmarks.of_pack(copy, library.items_of(copy) or benchmark.every_item())
    warnings.append(masking.caution(grid.originals(benchmark.items()), [writer.model.target.whereabouts]))
    is_kept_as_it_is = benchmark.origin is None and benchmark.name in library.own()
    plan = WritingPlan(benchmark.name, writer, orders.Vary(variants.kinds_named(kinds)))
    return replace(plan, to_save=None if is_kept_as_it_is else benchmark, warnings=list(filter(None, warnings)))


def forecast(plan: WritingPlan) -> str:
    """What is about to be sent where, and what that takes. Nothing is called or stored."""
    journal = WritingJournal(plan.pack)
    items = plan.to_save.every_item() if plan.to_save else library.items_of(plan.pack)
    return forecasts.of(journal, items, plan.brief, plan.order, plan.writer.model)


def execute(plan: WritingPlan, watcher: Watcher) -> Written:
    """Every reply is kept as it comes, so the same plan again pays only for what is left."""
    with journals.opened(plan.pack) as journal, ExitStack() as servers:
        if journal.damaged:
            watcher.warn(journal.damage)
        _begin(plan, journal)
        writer = Writer(journal, WriterCalls(journal, *plan.writer, watcher, serving(servers, watcher)))
        status, cause = Status.FINISHED, ""
        try:
            if plan.brief and plan.brief.documents:
                writer.list_rules(plan.brief)
            if plan.order and not writer.write(plan.order):
                watcher.warn("There are fewer than you asked for, as the writer kept giving ones that were dropped.")
        except InterruptedWorkError:
            status, cause = Status.STOPPED, "Stopped."
        except UnfinishedError as unfinished:
            status, cause = unfinished.status, str(unfinished)
        return Written(status, _summary(plan, journal, writer), cause, writer.log.cost.known)


def _summary(plan: WritingPlan, journal: WritingJournal, writer: Writer) -> str:
    sentences = []
    if plan.order:
        noun = "variant" if isinstance(plan.order, orders.Vary) else "case"
        sentences.append(writing_outcomes.about_the_cases(journal, writer.tally, noun))
    if plan.brief and journal.listed.rules:
        sentences += writing_outcomes.about_the_rules(journal, only_listed=plan.order is None)
    return " ".join([*sentences, writer.log.spending])


def with_the_budget_left(plan: WritingPlan, earlier_step: Written) -> WritingPlan:
    model, terms = plan.writer
    if terms.budget is None:
        return plan
    left = max(terms.budget - earlier_step.dollars_spent, 0.0)
    return replace(plan, writer=WriterSpec(model, replace(terms, budget=left)))


def _begin(plan: WritingPlan, journal: WritingJournal) -> None:
    if plan.to_save:
        benchmarks.save(plan.to_save)
    if plan.brief and journal.listed.rules and plan.brief != journal.brief:
        raise UserError(f"“{plan.pack}” has just been begun from other documents: choose another name.")
    if plan.brief and plan.brief != journal.brief:
        journal.append(plan.brief)
    if plan.wishes and plan.wishes != journal.wishes:
        journal.append(plan.wishes)


def in_the_background(plan: WritingPlan, watcher: Watcher) -> str:
    written = execute(plan, watcher)
    if written.cause:
        watcher.warn(f"{written.cause} All that was paid for is kept, and asking again goes on from it.")
    return written.summary


def keep_rules(pack: str, chosen: Sequence[Rule]) -> None:
    """Put a person's rules in place of the listed ones. Cases that have been written stay as they are."""
    with journals.opened(pack) as journal:
        edited = [rule for rule in chosen if rule not in journal.listed.rules]
        rules.check_names(chosen)
        for rule in edited:
            rules.check(rule, journal.wide)
        if list(chosen) != journal.listed.rules:
            journal.append(journal.listed.model_copy(update={"rules": list(chosen)}))


def change_rule(pack: str, place: int, **fields: object) -> None:
    """Change some of one rule's fields, and leave whatever a colleague has changed meanwhile."""
    listed = list(WritingJournal(pack).listed.rules)
    old = listed[place]
    if fields.get("is_crisis") and not old.is_crisis:
        # What a model wrote for it does not come along.
        fields["criteria"] = []
    listed[place] = old.model_copy(update=fields)
    keep_rules(pack, listed)


def keep_wishes(pack: str, wishes: Wishes) -> None:
    with journals.opened(pack) as journal:
        journal.append(wishes)


def discard(pack: str) -> None:
    """Give up a pack that has rules and no cases, and free its name."""
    with journals.opened(pack):
        library.set_writing_aside(pack)
