"""Making a pack of scenarios."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from eqdash.core.errors import UserError
from eqdash.endpoints import local
from eqdash.endpoints.presets import Target
from eqdash.runner import planning
from eqdash.runner.generation import scenarios, steps
from eqdash.runner.journal_calls import Terms
from eqdash.runner.outcomes import Status
from eqdash.runner.request import ModelSpec
from eqdash.runner.watcher import InterruptedWorkError, Watcher

MOST_DRAFTS = 200
_Listed = TypeVar("_Listed")


@dataclass(frozen=True)
class GenerateOrder:
    name: str
    dimension: str
    domain: str
    count: int | None
    drafts: int
    draft_only: bool
    budget: float | None
    timeout: float | None
    is_a_dry_run: bool = False


class Generated(NamedTuple):
    status: Status
    # The drafts, numbered, if only those were asked for.
    drafts: str = ""
    # Why it stopped early, if it did.
    cause: str = ""


def generate(
    order: GenerateOrder,
    writer: ModelSpec,
    watcher: Watcher,
    choose: Callable[[str], str],
    perform: Callable[[Watcher, Callable[[], None]], None],
    on_tally: Callable[[str], None],
) -> Generated:
    """`choose` is shown the drafts and numbers those to keep, and `perform` does a long step.

    The tally of what was written and spent is handed over however this ends.
    """
    if not 1 <= order.drafts <= MOST_DRAFTS:
        raise UserError(f"Ask for 1 to {MOST_DRAFTS} drafts.")
    Terms(timeout=order.timeout).check()
    # A mistake in the key or the price shows here, before a local model loads.
    target = planning.resolve(writer, {}, run_code=True).target
    with steps.opened(order.name, order.dimension, order.domain) as journal, ExitStack() as servers:
        if order.is_a_dry_run:
            count = order.count or journal.count or steps.COUNT
            on_tally(steps.forecast(count, len(journal.items), len(journal.checks)) or "There is nothing left to ask.")
            return Generated(Status.FINISHED)

        def serve_a_local_model() -> None:
            nonlocal target
            target = servers.enter_context(local.serving(target, watcher.preparing))

        try:
            if target.local:
                perform(watcher, serve_a_local_model)
            generator = steps.Generator(journal, target, writer.price, order.budget, watcher, order.timeout)
            if not journal.exemplars:
                perform(watcher, lambda: generator.draft(order.drafts))
                drafts = enumerate(journal.drafts, 1)
                listing = "\n".join(f"[{number}] {scenarios.written(draft)}\n" for number, draft in drafts)
                if order.draft_only:
                    return Generated(Status.FINISHED, drafts=listing)
                exemplars = chosen_from(journal.drafts, choose(listing), "exemplars")
                steps.choose(journal, [item.id for item in exemplars])
            perform(watcher, lambda: generator.finish(order.count or journal.count or steps.COUNT))
        except InterruptedWorkError:
            return Generated(Status.STOPPED, cause="Stopped.")
        except steps.StoppedError as stop:
            if stop.budget:
                return Generated(Status.OUT_OF_BUDGET, cause=str(stop))
            return Generated(Status.STOPPED if watcher.interrupts else Status.ERRORS_LEFT, cause=str(stop))
        finally:
            if not journal.is_empty:
                on_tally(steps.tally(journal))
    return Generated(Status.FINISHED)


def chosen_from(listed: Sequence[_Listed], numbers: str, what: str) -> list[_Listed]:
    """Those of a numbered list that a person names, as in "1,3,4" or "all"."""
    numbered = {str(number): one for number, one in enumerate(listed, 1)}
    chosen = list(numbered) if numbers.strip().lower() in ("", "all") else numbers.replace(",", " ").split()
    if not set(chosen) <= numbered.keys():
        raise UserError(f"Give the {what} as numbers from 1 to {len(listed)}, or as all.")
    return [numbered[number] for number in chosen]


def one_step(
    brief: tuple[str, str, str],
    target: Target,
    price: str,
    budget: float | None,
    step: Callable[[steps.Generator], None],
    watcher: Watcher,
) -> None:
    """For the dashboard, which shows each step's result. `brief` is the name, dimension and domain."""
    try:
        with steps.opened(*brief) as journal:
            served = local.kept_running(target, watcher.preparing)
            step(steps.Generator(journal, served, price, budget, watcher))
    except steps.StoppedError as stop:
        watcher.warn(f"{stop} The work so far is kept, and you can go on from it.")
