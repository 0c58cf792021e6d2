"""Send a scenario to real models and watch them answer."""

import streamlit as st

from eqdash import probe
from eqdash.analysis import words
from eqdash.records import ChoiceItem, Item
from eqdash.ui import access, connect, picks, say, url
from eqdash.ui.views import inspector, rounds, typed

live = not access.read_only()
scenario: Item | str | None = None

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with toolbar:
    own = live and url.switch("Scenario", "source", {"pack": "Choose", "own": "Type"}) == "own"
    if not own:
        results = picks.benchmark(
            "starter-awareness", lambda each: each.kind not in (None, "judging"), follow=lambda each: each.fetched
        )
if not own:
    scenarios = probe.distinct(results.benchmark.items(), st.query_params.get("item"))
    with toolbar:
        dimensions = list(dict.fromkeys(item.dimension for item in scenarios.values() if item.dimension))
        dimension = (
            url.select(
                "Dimension",
                "dimension",
                {"": "All"} | {each: words.dimension(each) for each in dimensions},
                clears=["item"],
                width=170,
            )
            if dimensions
            else ""
        )
        scenario = scenarios[
            inspector.stepper(probe.titles(scenarios, dimension), known=scenarios, label="Scenario to send")
        ]

with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
    models = connect.models("Models", "probe", probe.MOST_MODELS) if live else {}
    with st.popover("Options", icon=":material/tune:"):
        graded = not url.toggle("Ask with no options, in its own words (ungraded)", "open")
        large = url.toggle("Large type, for presenting", "large")
        system = st.text_area("System prompt", key="probe system", persist_state="session") if live else ""
    reveal = st.toggle("Show the right answer", key=f"reveal {'typed' if own else probe.question(scenario or '')}")
    actions = st.container(horizontal=True, width="content", wrap=False)

with st.container(key="large" if large else "normal"):
    left, right = st.columns([2, 3], gap="medium") if len(models) < 3 else (st.container(), st.container())
    with left:
        if own:
            scenario = typed.scenario()
        latest = rounds.latest(scenario)
        # After a shuffle, the options show in the order that the models saw.
        shown = latest[0].item if latest and latest[0].item else scenario
        if shown and not isinstance(shown, str) and (not own or latest):
            rounds.scenario(shown, reveal, options=graded if not latest else latest[0].graded or shown.kind == "rubric")
        judges = {}
        if live and shown and not isinstance(shown, str) and shown.kind == "rubric" and graded:
            with actions, st.popover("Judge", icon=":material/gavel:"):
                judges = connect.models("Judge", "judge", 1)
                rounds.about_judge(judges, models)
            say.note("" if judges or not models else "Choose a judge to have the replies graded.")
    with actions:
        send = live and st.button(
            "Send", type="primary", icon=":material/send:", disabled=not (models and (own or scenario))
        )
        again = (
            live
            and graded
            and isinstance(shown, ChoiceItem)
            and st.button("Shuffle and ask again", icon=":material/shuffle:", disabled=not models)
        )
    if scenario and (send or again):
        rounds.send(
            probe.shuffled(shown) if again and isinstance(shown, ChoiceItem) else scenario,
            models,
            graded,
            system,
            judges,
        )
        st.rerun()
    with right:
        if latest:
            rounds.replies(latest, reveal, models)
        elif models:
            # A recorded grade would give the right answer away before the demo.
            say.headline(f"Press Send, and watch {words.listing(name.rpartition('/')[2] for name in models)} answer.")
        elif not own and shown and not isinstance(shown, str):
            rounds.recorded(results, shown, reveal)
        if not models:
            rounds.how_to_go_live()
rounds.history(reveal)
