"""An old and a new system prompt side by side in the probe, and from there a run of both."""

from collections.abc import Mapping
from typing import NamedTuple, NoReturn

import streamlit as st

from eqdash.analysis import leaderboard, panels, themes
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.runs import OwnRun
from eqdash.analysis.themes import Count
from eqdash.core.records import digest
from eqdash.runner import batch, forecast, planning, request
from eqdash.runner.request import Request
from eqdash.store.results import Results
from eqdash.ui import connect, shell, show, text, url
from eqdash.ui.connect import Connection
from eqdash.ui.views import job_watch, run_start
from eqdash.workflows import trying

SIDES = ("old prompt", "new prompt")
# A year of real conversations is too many to run by one click, so so large a pack starts on a sample.
_LARGE_PACK, _USUAL_SAMPLE = 500, 100


class Origin(NamedTuple):
    """The run that the reader came from, and the theme's sentence to try, if they came from a theme."""

    row: RunSummary
    suggestion: str


def open_on(results: Results, count: Count) -> NoReturn:
    """Open the probe on the theme's worst failure, or on the one that is being read."""
    items = [failure.item.id for failure in count.failures]
    being_read = st.query_params.get("item", "")
    item = being_read if being_read in items else items[0]
    link = {"from": count.row.exact_name, "theme": count.theme.id, "prompts": "1"}
    url.go("probe", benchmark=results.benchmark.name, item=item, **link)


def origin_in_the_link(results: Results | None) -> Origin | None:
    """On arriving, this also puts that run's model, judge and person in their boxes."""
    name = st.query_params.get("from", "")
    if not (results and name):
        return None
    row = leaderboard.find(results, name)
    if row is None or not row.has_replies:
        url.stale("from", name)
        return None
    if st.session_state.get("probe came from") != row.path:
        st.session_state["probe came from"] = row.path
        _offer_its_models(row)
    counts = themes.of(results, [row]).of_run(row) if results.benchmark.task.judging else []
    linked = [count for count in counts if count.theme.id == st.query_params.get("theme")]
    return Origin(row, themes.suggestion(linked[0]) if linked else "")


def _offer_its_models(row: RunSummary) -> None:
    called = {"probe-judge": [(judge.endpoint, judge.model) for judge in row.panel[:1]]}
    if row.source == "measured":
        called["probe"] = [(row.endpoint, row.model)]
    if row.settings.person:
        called["probe-person"] = [(row.settings.person.endpoint, row.settings.person.model)]
    for slot, models in called.items():
        if models and connect.can_call(*models[0]):
            connect.offer(slot, models)


def fields(origin: Origin | None) -> tuple[str, str]:
    """The old prompt and the new. Each theme keeps what was typed for it."""
    old = origin.row.settings.system if origin else ""
    new = f"{old}\n\n{origin.suggestion}".strip() if origin else ""
    key = digest([old, new])
    left, right = st.columns(2)
    hint = "None. If your assistant has one, paste it here and in the new one."
    with left:
        typed_old = st.text_area("Old system prompt", old, key=f"old {key}", persist_state="session", placeholder=hint)
    with right:
        typed_new = st.text_area("New system prompt", new, key=f"new {key}", persist_state="session")
    if origin and origin.suggestion and origin.suggestion in typed_new:
        text.note(f"Added at its end, as a suggestion that is not yet measured: “{origin.suggestion}”")
    return old if typed_old.strip() == old.strip() else typed_old.strip(), typed_new.strip()


def columns(models: Mapping[str, Connection], prompts: tuple[str, str]) -> tuple[dict[str, Connection], dict[str, str]]:
    """Each column's model and its system prompt, by its title."""
    connections, systems = {}, {}
    for name, connection in models.items():
        for side, prompt in zip(SIDES, prompts, strict=True):
            connections[f"{name}, {side}"], systems[f"{name}, {side}"] = connection, prompt
    return connections, systems


def offer_the_run(
    results: Results,
    origin: Origin | None,
    prompts: tuple[str, str],
    models: Mapping[str, Connection],
    judges: Mapping[str, Connection],
    people: Mapping[str, Connection],
) -> None:
    benchmark = results.benchmark
    text.heading(f"Is it fixed, and did anything else break on {benchmark.title}?")
    if benchmark.has_people and not people:
        with show.toolbar():
            people = connect.models("Who plays the people", "probe-person", 1)
    if not models or (benchmark.needs_a_judge and not judges) or (benchmark.has_people and not people):
        text.note(
            "One conversation can't tell. Choose a model and a judge, and you can run both prompts on every case."
        )
        return
    action = st.container()
    with st.expander("Prices, budget and sample", type="compact"):
        candidates = run_start.priced(models, "price")
        panel, players = run_start.priced(judges, "judge price"), run_start.priced(people, "person price")
        usual = _USUAL_SAMPLE if len(benchmark.items()) > _LARGE_PACK else None
        terms = Request(
            benchmark=benchmark.name,
            candidate=None,
            judges=[request.judge_beside(judge, candidates[0]) for judge in panel if benchmark.needs_a_judge],
            person=request.judge_beside(players[0], candidates[0]) if benchmark.has_people else None,
            budget=run_start.budget_field(key="probe budget", persist_state="session"),
            limit=st.number_input("Items", 1, value=usual, placeholder="All"),
        )
    if prompts[0] == prompts[1]:
        with action:
            text.note("Change the new prompt, and you can run both on every case.")
        return
    with action, shell.reporting():
        keys = connect.keys_of([*models.values(), *judges.values(), *people.values()])
        shell.store().save_pack(benchmark.name)
        plans = batch.prepare(trying.requests_for(terms, candidates, prompts, origin and origin.row, keys), keys)
        with st.container(horizontal=True, vertical_alignment="center"):
            text.note(forecast.in_brief(plans))
            if st.button(f"Run both on {len(plans[0].items):,} cases", type="primary", icon=":material/play_arrow:"):
                job_watch.start(plans, keys)
        for caution in forecast.cautions(plans):
            text.notice(caution.replace(planning.WITH_THE_FLAG, ""), "warning")


def open_the_comparison(own: list[OwnRun]) -> None:
    results, newest = shell.results(own[0].benchmark), own[-1].summary
    labels = panels.labels(results.judges)
    judges = [labels[judge] for judge in results.last_panel_of(newest.key) if judge in labels]
    shortlist = [run.summary.exact_name for run in reversed(own)]
    url.go("compare", benchmark=own[0].benchmark, shortlist=shortlist, judge=judges if len(labels) > 1 else None)
