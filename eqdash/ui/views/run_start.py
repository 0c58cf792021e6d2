"""The form that starts a run: it first says what the run will take, and then asks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.endpoints import presets, registry
from eqdash.endpoints.reasoning import EFFORTS
from eqdash.packs import library, policies
from eqdash.runner import batch, forecast, planning, request
from eqdash.runner.plan import Plan
from eqdash.runner.request import ModelSpec, Request
from eqdash.runner.resuming import UnfinishedRunError
from eqdash.scoring.racing import FIRST_LOOK
from eqdash.store.home import Header
from eqdash.ui import connect, picks, shell, show, text, url
from eqdash.ui.connect import Connection
from eqdash.ui.views import probe_history
from eqdash.workflows.jobs import Job

MOST_MODELS, MOST_JUDGES = 8, 5


def start(requests: Sequence[Request], keys: Mapping[str, str], headers: Sequence[Header] = ()) -> Job:
    job = Job(requests, keys, headers)
    st.session_state.setdefault("jobs", []).append(job)
    st.toast("Started. Its progress shows at the top of this page.", icon=":material/play_arrow:")
    return job


def form() -> None:
    benchmark = picks.benchmark(
        picks.conversations_to_run(), lambda benchmark: benchmark.runnable, width="stretch", judged=False
    ).benchmark
    text.note(benchmark.about)
    suggested = st.query_params.get("model", "")
    url.clear("model")
    with show.toolbar():
        models = connect.models("Models", "run", MOST_MODELS, suggested)
    people, read_feelings = people_box(benchmark) if benchmark.has_people else ({}, False)
    judges = judges_box(benchmark, models) if benchmark.needs_a_judge else {}
    with st.container(horizontal=True, wrap=False):
        sample = "A sample is the start of the full run, so nothing is paid for twice."
        limit = st.number_input("Items", 1, value=None, placeholder="All", help=sample)
        budget = budget_field()
    tell_policy = policy_toggle(benchmark, models)
    repeats = repeats_fields(benchmark)
    race = race_toggle(benchmark, len(models), judges, limit)
    with st.expander("More settings", type="compact"):
        name = st.text_input("Name of the run").strip() if len(models) == 1 else ""
        candidates, panel = priced(models, "price"), priced(judges, "judge price")
        players = priced(people, "person price")
        settings, params = _settings(benchmark)
    if st.button("Review the run", type="primary", disabled=not models or (benchmark.has_people and not people)):
        if people:
            settings |= {"person": request.judge_beside(players[0], candidates[0]), "read_feelings": read_feelings}
        settings |= repeats | {
            "race": race,
            "tell_policy": tell_policy,
            "limit": limit,
            "budget": budget,
            "name": name,
            "params": request.parsed_params(params),
        }
        settings["judges"] = [request.judge_beside(judge, candidates[0]) for judge in panel]
        requests = [Request(benchmark=benchmark.name, candidate=candidate, **settings) for candidate in candidates]
        confirm(requests, connect.keys_of([*models.values(), *people.values(), *judges.values()]))


def repeats_fields(benchmark: Benchmark) -> dict[str, Any]:
    """Fields of the request. Its own check holds the numbers to their limits, in a sentence."""

    def count_field(label: str, key: str, about: str) -> int | None:
        return st.number_input(
            label, value=None, step=1, placeholder="1", help=about, key=key, persist_state="session", width=135
        )

    of_each = (
        "How often each item is played. The model then varies as it does in a product, "
        "and raising the number later pays only for the rest."
    )
    with show.toolbar():
        fields: dict[str, Any] = {"repeats": count_field("Repeats", "repeats", of_each)}
        if benchmark.has_must_pass:
            of_must_pass = "How often each item with a must-pass criterion is played, if that is more."
            fields["must_repeats"] = count_field("Must-pass repeats", "must repeats", of_must_pass)
            fields["max_miss_rate"] = st.number_input(
                "Miss rate to show (%)",
                value=None,
                step=1.0,
                format="%g",
                placeholder="None",
                help="Before it starts, you are told how many repeats would show a rate this low, and their cost.",
                key="rate to show",
                persist_state="session",
                width=165,
            )
    return fields


def policy_toggle(benchmark: Benchmark, models: Mapping[str, Connection]) -> bool:
    """It starts on only for vendors' bare models. Telling a team's own assistant would hide what its prompt lacks."""
    if not (models and benchmark.tests_rules and policies.of(benchmark.items())):
        return False
    endpoints = {presets.endpoint_of(connection.model, connection.base_url) for connection in models.values()}
    return st.toggle(
        "Tell the models the policy",
        endpoints <= registry.vendors().keys(),
        help="It becomes their system prompt. Leave this off for your own assistant, which has its own.",
    )


def race_toggle(benchmark: Benchmark, models: int, judges: Mapping[str, Connection], limit: int | None = None) -> bool:
    """It is offered only where a race can be run."""
    if models < 2 or not benchmark.task.scores_the_model or (benchmark.needs_a_judge and not judges):
        return False
    if min(len(benchmark.items()) if benchmark.fetched else math.inf, limit or math.inf) <= FIRST_LOOK:
        return False
    about = "The models take the same items together, and each is asked no more once it is sure to lose."
    return st.toggle("Race, to save calls", key="race", persist_state="session", help=about)


def people_box(benchmark: Benchmark) -> tuple[dict[str, Connection], bool]:
    with show.toolbar():
        people = connect.models("Who plays the people", "person", 1)
    text.note("" if people else "Choose a capable model. Runs compare only if the same one plays their people.")
    about = "Its ratings are scored against the person's own, with no judge."
    return people, benchmark.has_feelings and st.toggle("Ask it afterwards how they felt", True, help=about)


def judges_box(benchmark: Benchmark, models: Mapping[str, Connection], needed: bool = False) -> dict[str, Connection]:
    with show.toolbar():
        judges = connect.models("Judges", "judge", MOST_JUDGES)
    probe_history.about_judge(judges, models, benchmark.has_must_pass)
    if needed:
        without = "A judge model scores the replies."
    else:
        without = "With no judge, the replies are kept to be judged later."
    text.note("" if judges else f"{without} Several judges are a panel.")
    return judges


def budget_field(value: float | None = None, label: str = "Budget ($)", **more: Any) -> float | None:
    about = "The work stops here, to within one call, and can be resumed."
    return st.number_input(label, 0.0, value=value, placeholder="None", format="%g", help=about, **more)


def priced(connections: Mapping[str, Connection], key: str) -> list[ModelSpec]:
    """The models with their prices, from a field for each."""
    specs = []
    for name, connection in connections.items():
        text.note(f"The price of {name}, if eqdash does not know it")
        hint = "Dollars for a million tokens in and out: 2.50,10"
        price = st.text_input(
            "Price", key=f"{key} {name}", placeholder=hint, label_visibility="collapsed", persist_state="session"
        )
        specs.append(ModelSpec(model=connection.model, base_url=connection.base_url, price=price))
    return specs


def _settings(benchmark: Benchmark) -> tuple[dict[str, Any], list[str]]:
    """Fields of the request, and the lines of its parameters."""
    system = st.text_area("System prompt", key="run system", persist_state="session").strip()
    reasoning = st.selectbox("Reasoning", EFFORTS, index=None, placeholder="The model's own default")
    cap = st.number_input("Token cap", 1, value=None, placeholder="The benchmark's own", help="Reasoning counts too.")
    params = st.text_area(
        "Other parameters",
        placeholder="top_p=0.9",
        help="One KEY=JSON on each line.",
        height=68,
        key="run params",
        persist_state="session",
    )
    concurrency = st.number_input("Calls at once", 1, 512, value=None, placeholder="8, or 1 for a local model")
    settings = {"system": system, "reasoning": reasoning or "", "max_tokens": cap, "concurrency": concurrency}
    settings["revise"] = benchmark.task.can_revise and st.toggle("Ask for a revision pass")
    settings["rotate"] = bool(benchmark.task.rotations) and not benchmark.rotated and st.toggle("Rotate the options")
    settings["new"] = st.toggle("Start afresh, and don't resume an earlier run")
    return settings, [line for line in params.split("\n") if line.strip()]


def estimate(requests: Sequence[Request], keys: Mapping[str, str]) -> list[Plan]:
    """Say what the requests will take. The plans' own requests have what the user chooses here."""
    shell.store().save_pack(requests[0].benchmark)
    if any(map(masking.is_real, library.items_of(requests[0].benchmark))):
        no_mask = st.toggle("Send the real text as it is written, this once")
        requests = [request.model_copy(update={"no_mask": no_mask}) for request in requests]
    try:
        plans = _prepared(requests, keys)
    except UnfinishedRunError as error:
        text.notice(error.situation, "warning")
        ways = {"new": "Ask it afresh", "resume": "Go on with that run, as nothing has changed"}
        way = st.radio("What should happen?", list(ways), format_func=ways.__getitem__)
        plans = _prepared([_going_on(request, way, keys) for request in requests], keys)
    if any(plan.earlier_run for plan in plans) and st.toggle("It has not changed, so add to its last run"):
        resumed = [
            plan.request.model_copy(update={"resume": True}) if plan.earlier_run else plan.request for plan in plans
        ]
        plans = _prepared(resumed, keys)
    for caution in forecast.cautions(plans):
        text.notice(caution.replace(planning.WITH_THE_FLAG, ""), "warning")
    text.plain(forecast.of(plans))
    return plans


def _prepared(requests: Sequence[Request], keys: Mapping[str, str]) -> list[Plan]:
    with st.spinner("Counting the items"):
        return batch.prepare(requests, keys)


def _going_on(asked: Request, way: str, keys: Mapping[str, str]) -> Request:
    """Only a bot or a function whose own run is unfinished is told which way. The others go on as usual."""
    try:
        batch.prepare([asked.model_copy(update={"race": False})], keys)
    except UnfinishedRunError:
        return asked.model_copy(update={way: True})
    return asked


def review(requests: Sequence[Request], keys: Mapping[str, str], button: str) -> None:
    plans = estimate(requests, keys)
    if st.button(button, type="primary", icon=":material/play_arrow:"):
        start([plan.request for plan in plans], keys)
        st.session_state.pop("judging", None)
        st.rerun()


@st.dialog("Before it starts")
def confirm(requests: list[Request], keys: dict[str, str]) -> None:
    with shell.reporting():
        review(requests, keys, "Start")
