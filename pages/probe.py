"""Send a scenario to real models and watch them answer."""

import streamlit as st

from eqdash import tasks
from eqdash.analysis import words
from eqdash.core.records import Item
from eqdash.runner import probe
from eqdash.store.database import Results
from eqdash.ui import access, connect, picks, shell, show, text, url
from eqdash.ui.views import custom_scenario, inspector, probe_history


def page() -> None:
    live = not access.read_only()
    with show.toolbar():
        own = live and url.switch("Scenario", "source", {"pack": "Choose", "own": "Type"}) == "own"
        results, chosen = (None, None) if own else from_a_benchmark()
    with show.toolbar():
        models = connect.models("Models", "probe", probe.MOST_MODELS) if live else {}
        with st.popover("Options", icon=":material/tune:"):
            graded = not url.toggle("Ask with no options, in its own words (ungraded)", "open")
            large = url.toggle("Large type, for presenting", "large")
            system = st.text_area("System prompt", key="probe system", persist_state="session") if live else ""
        reveal = st.toggle("Show the right answer", key="reveal")
        actions = st.container(horizontal=True, width="content", wrap=False)

    with st.container(key="large" if large else "normal"):
        left, right = (
            st.columns([2, 3], gap="medium") if len(models) < 3 else (st.container(key="across"), st.container())
        )
    with left:
        scenario = chosen or custom_scenario.scenario()
        latest = probe_history.latest(scenario)
        # After a shuffle, the options show in the order that the models saw.
        item = (latest[0].item if latest else None) or (None if isinstance(scenario, str) else scenario)
        if item and (chosen or latest):
            probe_history.scenario(
                item, reveal, options=(latest[0].graded or bool(tasks.of(item).judging)) if latest else graded
            )
        judges = {}
        if live and graded and item and tasks.of(item).judging:
            with actions, st.popover("Judge", icon=":material/gavel:"):
                judges = connect.models("Judge", "probe-judge", 1)
                probe_history.about_judge(judges, models)
            text.note("Choose a judge to have the replies graded." if models and not judges else "")
    if live:
        with actions:
            asked = to_send(scenario, item if graded else None, ready=bool(models))
        if asked and scenario:
            judge = next(((name, each.target) for name, each in judges.items()), None)
            targets = {name: each.target for name, each in models.items()}
            probe_history.keep(probe.send(asked, targets, graded, system, judge), scenario)
            st.rerun()
    with right:
        if latest:
            probe_history.replies(latest, reveal, models)
        elif models:
            # A recorded grade would give the right answer away before the demo.
            text.headline(f"Press Send, and watch {words.listing(probe_history.titles(models).values())} answer.")
        elif results and chosen:
            probe_history.recorded(results, chosen, reveal)
        if not models:
            probe_history.how_to_go_live()
    probe_history.history(reveal)


def from_a_benchmark() -> tuple[Results, Item]:
    results = picks.benchmark(
        "starter-awareness", lambda each: each.task.open_question, follow=lambda each: each.fetched, judged=False
    )
    scenarios = probe.distinct(results.benchmark.items(), st.query_params.get("item"))
    dimensions = {item.dimension: words.dimension(item.dimension) for item in scenarios.values() if item.dimension}
    dimension = (
        url.select("Dimension", "dimension", {"": "All"} | dimensions, clears=["item"], width=170) if dimensions else ""
    )
    name = inspector.stepper(probe.titles(scenarios, dimension), known=scenarios, label="Scenario to send")
    # A new scenario's right answer starts hidden.
    if st.session_state.get("reveal of") != (results.benchmark.name, name):
        st.session_state.update({"reveal of": (results.benchmark.name, name), "reveal": False})
    return results, scenarios[name]


def to_send(scenario: Item | str | None, shown: Item | None, ready: bool) -> Item | str | None:
    """The buttons, and what the one just pressed asks for."""
    send = st.button("Send", type="primary", icon=":material/send:", disabled=not ready)
    shuffled = tasks.of(shown).shuffled if shown else None
    if shuffled and st.button("Shuffle and ask again", icon=":material/shuffle:", disabled=not ready):
        return shuffled(shown)
    return scenario if send else None


shell.show(page)
