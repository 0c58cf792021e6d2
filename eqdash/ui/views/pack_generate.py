"""Generating a pack as AwareLLM did, a step at a time."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash import benchmarks
from eqdash.core.errors import UserError
from eqdash.packs import library
from eqdash.runner.generation import journal, scenarios, steps
from eqdash.runner.generation.journal import Journal
from eqdash.ui import connect, shell, text, url
from eqdash.ui import item as draw
from eqdash.ui.views import work_progress
from eqdash.workflows import background, generating

Begin = Callable[[tuple[str, str, str], Callable[[steps.Generator], None]], None]
METHOD = (
    "A strong model drafts, you choose exemplars, it writes more from three at a time, "
    "and each label is checked in every order of its options."
)


def view(toolbar: DeltaGenerator) -> None:
    # One whose pack was deleted has nothing left to go on with.
    in_use = {*library.own(), *library.being_generated()}
    current = [name for name in journal.names() if name in in_use]
    underway = background.underway["generating"]
    names = list(dict.fromkeys([*current, *underway]))
    with toolbar:
        name = url.select(
            "Generation", "generation", {"": "A new one"} | dict(zip(names, names, strict=True)), width=220
        )
        models = connect.models("Model that writes and checks", "writer", 1)
        with st.popover("Budget", icon=":material/payments:"):
            budget = st.number_input("Dollars for each step", 0.0, value=None, placeholder="None", format="%g")
            price = st.text_input("Price", placeholder="Dollars for a million tokens in and out: 2.50,10")

    def begin(brief: tuple[str, str, str], step: Callable[[steps.Generator], None]) -> None:
        if not models:
            raise UserError("Choose the model that writes, above.")
        target = next(iter(models.values())).target()
        underway[brief[0]] = background.Work(partial(generating.one_step, brief, target, price, budget, step))
        # The other views should open on the pack that is being made.
        url.put_all({"generation": brief[0], "benchmark": None})
        st.session_state["picked"] = brief[0]
        st.rerun()

    if name in underway:
        text.headline(f"Working on {name}.\nClosing this tab does not stop it.", METHOD)
        work_progress.watch("generating", name)
        return
    stored = Journal(name) if name else None
    if not stored or not stored.brief:
        _brief(begin)
    elif not stored.exemplars:
        _exemplars(stored, begin)
    else:
        text.headline(f"Step 4 of 4: review what was written for {name}.", steps.tally(stored))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if stored.has_its_pack and st.button("Review the pack", type="primary", icon=":material/rule:"):
                url.go("scenarios", view="review", benchmark=name)
            count = _count(stored)
            more = st.button("Go on generating")
            text.note(steps.forecast(count, len(stored.items), len(stored.checks)))
        if more:
            begin((name, "", ""), lambda generator: generator.finish(count))


def _count(journal: Journal) -> int:
    start, key = steps.count_to_go_on_with(journal), f"count {journal.name}"
    return st.number_input("Scenarios in all", 1, steps.MOST, start, width=160, key=key, persist_state="session")


def _brief(begin: Begin) -> None:
    text.headline("Step 1 of 4: say what the scenarios should test, and where they are set.", METHOD)
    with st.container(horizontal=True):
        name = st.text_input("Name of the new pack", key="new pack", persist_state="session").strip()
        dimension = st.selectbox(
            "Dimension", scenarios.DIMENSIONS, accept_new_options=True, help="Pick one of AwareLLM's, or type your own."
        )
    domain = st.text_area(
        "Domain",
        key="new domain",
        persist_state="session",
        placeholder="A help desk for a pet insurer, whose customers are often grieving or worried about money",
    )
    if st.button("Draft scenarios", type="primary"):
        with shell.reporting():
            benchmarks.check_unused(name)
            if name in background.underway["generating"]:
                raise UserError(f"A pack named “{name}” is being generated: choose another name.")
            if not domain.strip():
                raise UserError("Describe the domain that the scenarios are set in.")
            begin((name, dimension or "", domain), lambda generator: generator.draft())


def _exemplars(journal: Journal, begin: Begin) -> None:
    text.headline(
        "Step 2 of 4: keep the drafts that are pertinent and clear.\nThe rest will be made like them.",
        steps.tally(journal),
    )
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    kept = []
    columns = st.columns(2)
    for place, item in enumerate(journal.drafts):
        with columns[place % 2], st.container(border=True):
            if st.checkbox(
                "Keep as an exemplar", True, key=f"exemplar {journal.name} {item.id}", persist_state="session"
            ):
                kept.append(item.id)
            draw.scenario(item)
    with controls:
        count = _count(journal)
        generate = st.button("Generate and check", type="primary", disabled=not kept)
        more = st.button("Draft more")
        text.note(steps.forecast(count, len(kept)))

    def finish(generator: steps.Generator) -> None:
        steps.choose(generator.journal, kept)
        generator.finish(count)

    if generate or more:
        begin(
            (journal.name, "", ""), finish if generate else lambda generator: generator.draft(len(journal.drafts) + 10)
        )
