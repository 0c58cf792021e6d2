"""The command that makes a pack of scenarios."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from eqdash.commands import console
from eqdash.core.errors import UserError
from eqdash.endpoints import local
from eqdash.runner import batch, plan
from eqdash.runner.generation import scenarios, steps
from eqdash.runner.request import ModelSpec
from eqdash.runner.watcher import Watcher
from eqdash.tasks.choice.item import ChoiceItem

MOST_DRAFTS = 200


@dataclass(frozen=True)
class Order:
    name: str
    dimension: str
    domain: str
    count: int | None
    drafts: int
    draft_only: bool
    budget: float | None
    timeout: float | None


def generate(
    order: Order,
    writer: ModelSpec,
    choose: Callable[[str], str],
    perform: Callable[[Watcher, Callable[[], None]], None],
    tell: Callable[[str], None],
) -> int:
    """Give the exit status. `choose` is shown the drafts and numbers those to keep, and `perform` does a long step."""
    if not 1 <= order.drafts <= MOST_DRAFTS:
        raise UserError(f"Ask for 1 to {MOST_DRAFTS} drafts.")
    if order.timeout is not None and order.timeout <= 0:
        raise UserError("The timeout must be above zero.")
    # A mistake in the key or the price shows here, before a local model loads.
    target, watcher = plan.party(writer, {}, run_code=True).target, Watcher(warn=console.say)
    with steps.opened(order.name, order.dimension, order.domain) as journal, ExitStack() as stack:
        with console.progress() as progress:
            target = stack.enter_context(local.serving(target, progress))
        generator = steps.Generator(journal, target, writer.price, order.budget, watcher, order.timeout)
        try:
            if not journal.exemplars:
                perform(watcher, lambda: generator.draft(order.drafts))
                listed = "\n".join(f"[{n}] {scenarios.written(item)}\n" for n, item in enumerate(journal.drafts, 1))
                if order.draft_only:
                    tell(listed)
                    return batch.DONE
                steps.choose(journal, _kept(journal.drafts, choose(listed)))
            perform(watcher, lambda: generator.finish(order.count or journal.count or steps.COUNT))
        except steps.StoppedError as stop:
            console.say(f"{stop} The same command again resumes.")
            return batch.BUDGET if stop.budget else batch.INTERRUPTED if watcher.interrupts else batch.ERRORS_LEFT
        finally:
            if not journal.is_empty:
                tell(steps.tally(journal))
    return batch.DONE


def _kept(drafts: Sequence[ChoiceItem], typed: str) -> list[str]:
    numbered = {str(number): item.id for number, item in enumerate(drafts, 1)}
    chosen = list(numbered) if typed.strip().lower() in ("", "all") else typed.replace(",", " ").split()
    if not set(chosen) <= numbered.keys():
        raise UserError(f"Give the exemplars as numbers from 1 to {len(drafts)}, or as all.")
    return [numbered[number] for number in chosen]
