"""The foot of every form in which a model writes: the writer, what will be sent where, and the button."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from eqdash.core.errors import UserError
from eqdash.endpoints.prices import dollars
from eqdash.runner.journal_calls import Terms
from eqdash.ui import connect, shell, show, text, url
from eqdash.ui.views import run_start, work_progress
from eqdash.workflows import background, writing
from eqdash.workflows.writing import WriterSpec, WritingPlan


def is_underway(pack: str) -> bool:
    return pack in background.underway["writing"]


def watch(pack: str, on_end: Callable[[], None] = lambda: None) -> None:
    text.headline(f"Working on {pack}.\nClosing this tab does not stop it.", "Each reply is kept as it comes.")
    work_progress.watch("writing", pack, on_end)


def choose(label: str) -> WriterSpec | None:
    """The writer with its price and budget. None until one is chosen that can be called."""
    with show.toolbar():
        models = connect.models(label, "writer", 1)
    with st.expander("Price and budget", type="compact"):
        specs = run_start.priced(models, "writer price")
        budget = run_start.budget_field(key="writer budget", persist_state="session")
    if not specs:
        text.note("Choose a strong model, and the cost shows here.")
        return None
    with shell.reporting():
        return writing.writer_spec(specs[0], Terms(budget), connect.keys_of(models.values()), run_code=False)
    return None


def announce(writer: WriterSpec, warnings: Sequence[str], forecast: str) -> None:
    for warning in warnings:
        text.notice(warning, "warning")
    budget = writer.terms.budget
    text.notice(forecast if budget is None else f"{forecast} It stops at your budget of {dollars(budget)}.")


def offer(button: str, plan_with: Callable[[WriterSpec], WritingPlan]) -> WritingPlan | None:
    """Gives the plan if it has just been started."""
    writer = choose("Model that writes and checks")
    if writer is None:
        return None
    with shell.reporting():
        plan = plan_with(writer)
        announce(writer, plan.warnings, writing.forecast(plan))
        if st.button(button, type="primary", icon=":material/edit_note:", key="press-write"):
            if is_underway(plan.pack):
                raise UserError(f"Cases are already being written for {plan.pack}.")
            background.underway["writing"][plan.pack] = background.Work(partial(writing.in_the_background, plan))
            return plan
    return None


def go_and_watch(pack: str, then: str) -> None:
    """For a pack that may not exist yet. `then` is the view of Scenarios that is to show it."""
    st.session_state[f"after writing {pack}"] = then
    url.go("scenarios", view="new", writing=pack)
