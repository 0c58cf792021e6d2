"""Send a scenario to real models and watch them answer."""

from collections.abc import Mapping

import streamlit as st

from eqdash import tasks
from eqdash.analysis import words
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.runner import probe
from eqdash.store.results import Results
from eqdash.ui import access, connect, conversation, kinds, notice_first, picks, shell, show, text, url
from eqdash.ui.connect import Connection
from eqdash.ui.views import custom_scenario, inspector, probe_history, probe_round
from eqdash.ui.views.probe_round import Showing


def page() -> None:
    live = not access.read_only()
    with show.toolbar():
        own = live and url.switch("Scenario", "source", {"pack": "Choose", "own": "Type"}) == "own"
        results, chosen = (None, None) if own else from_a_benchmark()
    is_played = chosen is not None and not tasks.task_for(chosen).is_one_reply(chosen)
    has_a_person = chosen is not None and tasks.task_for(chosen).has_a_person(chosen)
    with show.toolbar():
        models = connect.models("Models", "probe", probe.MOST_MODELS) if live else {}
        with url.popover("Options", icon=":material/tune:"):
            graded = not url.toggle("Ask with no options, in its own words (ungraded)", "open")
            blind = live and url.toggle("Blind: hide the names, and let the room vote", "blind")
            thoughts = has_a_person and url.toggle("Show the person's private thoughts", "thoughts")
            large = url.toggle("Large type, for presenting", "large")
            system = ""
            if live:
                system = st.text_area("System prompt", key="probe system", persist_state="session")
        if has_a_person:
            label = "Show the secret"
        else:
            label = "Show the criteria" if is_played else "Show the right answer"
        showing = Showing(st.toggle(label, key="reveal"), thoughts)
        actions = st.container(horizontal=True, width="content", wrap=False)

    elsewhere = st.container()
    with st.container(key="large" if large else "normal", gap="xsmall" if is_played else "small"):
        across = is_played or len(models) >= 3
        if across:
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
            options = (latest[0].graded or bool(tasks.task_for(item).judging)) if latest else graded
            probe_history.scenario(item, showing.reveal, options)
    with elsewhere:
        probe_history.going_on_elsewhere(latest)
    if live:
        with actions:
            person = helper("Person", ":material/person:") if has_a_person else None
            judged = graded and item is not None and tasks.needs_a_judge(item)
            has_must_pass = bool(item and tasks.must_pass_criteria(item))
            judge = helper("Judge", ":material/gavel:", models, has_must_pass) if judged else None
            asked = None
            if all(played.done for played in latest):
                asked = to_send(scenario, item if graded else None, ready=bool(models and (person or not has_a_person)))
            else:
                st.button("Stop", icon=":material/stop:", on_click=latest[-1].stop)
        if asked and scenario:
            targets = {name: model.target for name, model in models.items()}
            probe_history.save(probe.send(asked, targets, graded, system, judge, person, blind), scenario)
            st.rerun()
        with left:
            probe_history.about_real_text(results, chosen, models, judge)
            text.note(
                "Choose a judge to have the replies graded." if models and judged and not (judge or is_played) else ""
            )
    with right:
        if latest:
            probe_history.replies(latest, showing, models)
        elif models:
            # A recorded grade would give the right answer away before the demo.
            who = words.listing(probe_round.titles(models).values())
            first = "Choose who plays the person, press" if has_a_person and not person else "Press"
            text.headline(f"{first} Send, and watch {who} answer.")
            if item and is_played:
                conversation.opening(item)
        elif results and chosen:
            probe_history.recorded(results, chosen, showing)
        if not models:
            probe_history.how_to_go_live()
    probe_history.history(showing)


def helper(
    title: str, icon: str, judging: Mapping[str, Connection] | None = None, for_must_pass: bool = False
) -> tuple[str, probe.Reach] | None:
    """A model that takes part beside those on show. If it is `judging` some, what is known of it as a judge."""
    with connect.in_a_popover(title, icon, f"probe-{title.lower()}") as chosen:
        if judging is not None:
            probe_history.about_judge(chosen, judging, for_must_pass)
    return next(((name, model.target) for name, model in chosen.items()), None)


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
