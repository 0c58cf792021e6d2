"""Send a scenario to real models and watch them answer."""

from collections.abc import Mapping
from typing import NamedTuple

import streamlit as st

from eqdash import tasks
from eqdash.analysis import words
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest
from eqdash.runner import probe
from eqdash.store.results import Results
from eqdash.ui import access, connect, conversation, kinds, notice_first, picks, shell, show, text, url
from eqdash.ui.connect import Connection
from eqdash.ui.views import custom_scenario, inspector, job_watch, probe_history, probe_round, two_prompts
from eqdash.ui.views.probe_round import Showing
from eqdash.ui.views.two_prompts import Origin


class Options(NamedTuple):
    graded: bool
    blind: bool
    thoughts: bool
    large: bool
    has_two_prompts: bool
    system: str


def page() -> None:
    live = not access.read_only()
    job = job_watch.underway() if live else None
    if job:
        job_watch.watch(job, "What was fixed and what broke opens", two_prompts.open_the_comparison)
        return
    with show.toolbar():
        own = live and url.switch("Scenario", "source", {"pack": "Choose", "own": "Type"}) == "own"
        results, chosen = (None, None) if own else from_a_benchmark()
    origin = two_prompts.origin_in_the_link(results) if live else None
    is_played = chosen is not None and not tasks.task_for(chosen).is_one_reply(chosen)
    has_a_person = chosen is not None and tasks.task_for(chosen).has_a_person(chosen)
    with show.toolbar():
        most = probe.MOST_MODELS // 2 if st.query_params.get("prompts") == "1" else probe.MOST_MODELS
        models = connect.models("Models", "probe", most) if live else {}
        options = choose_options(live, has_a_person, origin)
        if has_a_person:
            label = "Show the secret"
        else:
            label = "Show the criteria" if is_played else "Show the right answer"
        showing = Showing(st.toggle(label, key="reveal"), options.thoughts)
        actions = st.container(horizontal=True, width="content", wrap=False)
    prompts = two_prompts.fields(origin) if options.has_two_prompts else None
    columns, systems = models, dict.fromkeys(models, options.system)
    if prompts:
        columns, systems = two_prompts.columns(models, prompts)
    elsewhere = st.container()
    with st.container(key="large" if options.large else "normal", gap="xsmall" if is_played else "small"):
        if is_played or prompts or len(columns) >= 3:
            left, right = (st.container(key="across"), st.container())
        else:
            left, right = st.columns([2, 3], gap="medium")
    with left:
        text.note(results.benchmark.caution if results else "")
        scenario = chosen or custom_scenario.scenario()
        latest = probe_history.latest(scenario)
        # After a shuffle, the options show in the order that the models saw.
        item = (latest[0].item if latest else None) or (None if isinstance(scenario, str) else scenario)
        if item and has_a_person:
            kinds.of(item).backstory(item, showing.reveal)
        elif item and is_played and showing.reveal:
            kinds.of(item).reference(item)
        elif item and not is_played and (chosen or latest):
            with_options = (latest[0].graded or bool(tasks.task_for(item).judging)) if latest else options.graded
            probe_history.scenario(item, showing.reveal, with_options)
    with elsewhere:
        probe_history.going_on_elsewhere(latest)
    people: Mapping[str, Connection] = {}
    judges: Mapping[str, Connection] = {}
    if live:
        with actions:
            if has_a_person:
                people = helper("Person", ":material/person:")
            judged = options.graded and item is not None and tasks.needs_a_judge(item)
            if judged or (prompts and results and results.benchmark.needs_a_judge):
                judges = helper("Judge", ":material/gavel:", models, bool(item and tasks.must_pass_criteria(item)))
            asked = None
            if all(played.done for played in latest):
                is_ready = bool(models and (people or not has_a_person))
                asked = to_send(scenario, item if options.graded else None, is_ready)
            else:
                st.button("Stop", icon=":material/stop:", on_click=latest[-1].stop)
        if asked and scenario:
            targets = {name: model.target for name, model in columns.items()}
            sent = probe.send(asked, targets, options.graded, systems, first(judges), first(people), options.blind)
            probe_history.save(sent, scenario)
            st.rerun()
        with left:
            probe_history.about_real_text(results, chosen, models, first(judges))
            if models and judged and not (judges or is_played):
                text.note("Choose a judge to have the replies graded.")
    with right:
        if latest:
            probe_history.replies(latest, showing, columns)
        elif models:
            # A recorded grade would give the right answer away before the demo.
            who = words.listing(probe_round.titles(models).values())
            press = "Choose who plays the person, press" if has_a_person and not people else "Press"
            text.headline(f"{press} Send, and watch {who} answer{' under each prompt' if prompts else ''}.")
            if item and is_played:
                conversation.opening(item)
        elif results and chosen:
            probe_history.recorded(results, chosen, showing)
        if not models:
            probe_history.how_to_go_live()
    if prompts and results:
        two_prompts.offer_the_run(results, origin, prompts, models, judges, people)
    probe_history.history(showing)


def choose_options(live: bool, has_a_person: bool, origin: Origin | None) -> Options:
    with url.popover("Options", icon=":material/tune:"):
        graded = not url.toggle("Ask with no options, in its own words (ungraded)", "open")
        has_two_prompts = live and url.toggle("Try an old and a new system prompt", "prompts")
        blind = live and not has_two_prompts and url.toggle("Blind: hide the names, and let the room vote", "blind")
        thoughts = has_a_person and url.toggle("Show the person's private thoughts", "thoughts")
        large = url.toggle("Large type, for presenting", "large")
        system = ""
        if live and not has_two_prompts:
            its_own = origin.row.settings.system if origin else ""
            key = f"probe system {digest(its_own)}" if its_own else "probe system"
            system = st.text_area("System prompt", its_own, key=key, persist_state="session")
    return Options(graded, blind, thoughts, large, has_two_prompts, system)


def helper(
    title: str, icon: str, judging: Mapping[str, Connection] | None = None, for_must_pass: bool = False
) -> Mapping[str, Connection]:
    """A model that takes part beside those on show. If it is `judging` some, what is known of it as a judge."""
    with connect.in_a_popover(title, icon, f"probe-{title.lower()}") as chosen:
        if judging is not None:
            probe_history.about_judge(chosen, judging, for_must_pass)
    return chosen


def first(models: Mapping[str, Connection]) -> tuple[str, probe.Reach] | None:
    return next(((name, model.target) for name, model in models.items()), None)


def from_a_benchmark() -> tuple[Results, Item]:
    results = picks.benchmark(
        "starter-people",
        lambda benchmark: benchmark.task.open_question,
        follow=lambda benchmark: benchmark.fetched,
        judged=False,
    )
    notice_first.require(results.benchmark)
    if not results.benchmark.items():
        raise UserError(results.benchmark.left_out())
    scenarios = probe.distinct(results.benchmark.items(), st.query_params.get("item"))
    dimensions = {item.dimension: words.dimension(item.dimension) for item in scenarios.values() if item.dimension}
    dimension = ""
    if dimensions:
        dimension = url.select("Dimension", "dimension", {"": "All"} | dimensions, clears=["item"], width=170)
    name = inspector.stepper(probe.titles(scenarios, dimension), known=scenarios, label="Scenario to send")
    # A new scenario's right answer starts hidden.
    if st.session_state.get("reveal of") != (results.benchmark.name, name):
        st.session_state.update({"reveal of": (results.benchmark.name, name), "reveal": False})
    # The probe is for showing to a room, and is what the models get, so real text is always masked here.
    return results, masking.masked_item(scenarios[name])


def to_send(scenario: Item | str | None, shown: Item | None, ready: bool) -> Item | str | None:
    """The buttons, and what the one just pressed asks for."""
    send = st.button("Send", type="primary", icon=":material/send:", disabled=not ready)
    shuffled = tasks.task_for(shown).shuffled if shown else None
    if shuffled and st.button("Shuffle and ask again", icon=":material/shuffle:", disabled=not ready):
        return shuffled(shown)
    return scenario if send else None


shell.show(page)
