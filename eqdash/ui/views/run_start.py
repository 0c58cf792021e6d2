"""The form that starts a run: it first says what the run will take, and then asks."""

from collections.abc import Mapping, Sequence

import streamlit as st

from eqdash.runner import batch, plan
from eqdash.runner.jobs import Job
from eqdash.runner.plan import Request
from eqdash.ui import connect, picks, shell, show, text, url
from eqdash.ui.views import probe_history


def start(requests: Sequence[Request], keys: Sequence[Mapping[str, str]]) -> None:
    st.session_state.setdefault("jobs", []).append(Job(requests, keys))
    st.toast("Started. Its progress shows at the top of this page.", icon=":material/play_arrow:")


def form() -> None:
    benchmark = picks.benchmark("starter-awareness", lambda each: each.kind, width="stretch").benchmark
    text.note(benchmark.about)
    suggested = st.query_params.get("model", "")
    url.clear("model")
    with show.toolbar():
        models = connect.models("Models", "run", 8, suggested)
    judges = {}
    if benchmark.kind == "rubric":
        with show.toolbar():
            judges = connect.models("Judge", "judge", 1)
        probe_history.about_judge(judges, models)
    with st.container(horizontal=True, wrap=False):
        limit = st.number_input(
            "Items",
            1,
            value=None,
            placeholder="All",
            help="A sample is the start of the full run, so nothing is paid for twice.",
        )
        budget = st.number_input(
            "Budget ($)",
            0.0,
            value=None,
            placeholder="None",
            format="%g",
            help="The run stops here, to within one call, and can be resumed.",
        )
    with st.expander("More settings", type="compact"):
        prices = {}
        for name in models:
            text.note(f"The price of {name}, if eqdash does not know it")
            hint = "Dollars for a million tokens in and out: 2.50,10"
            prices[name] = st.text_input("Price", key=f"price {name}", placeholder=hint, label_visibility="collapsed")
        judge_price = st.text_input("The judge's price") if judges else ""
        system = st.text_area("System prompt")
        cap = st.number_input(
            "Token cap", 1, value=None, placeholder="The benchmark's own", help="Reasoning counts too."
        )
        concurrency = st.number_input("Calls at once", 1, 512, value=None, placeholder="8, or 1 for a local model")
        revise = benchmark.kind == "ratings" and st.toggle("Ask for a revision pass")
        rotate = benchmark.kind == "choice" and not benchmark.rotated and st.toggle("Rotate the options")
        new = st.toggle("Start afresh, and don't resume an earlier run")
    judge = next(iter(judges.values()), connect.Connection(""))
    requests = [
        Request(
            benchmark=benchmark.name,
            model=model.model,
            base_url=model.base_url,
            judge=judge.model,
            judge_base_url=judge.base_url,
            price=prices[name],
            judge_price=judge_price,
            limit=limit,
            budget=budget,
            system=system.strip(),
            max_tokens=cap,
            concurrency=concurrency,
            revise=revise,
            rotate=rotate,
            new=new,
        )
        for name, model in models.items()
    ]
    if st.button("Review the run", type="primary", disabled=not requests):
        _confirm(requests, [{"model": model.key, "judge": judge.key} for model in models.values()])


@st.dialog("Before it starts")
def _confirm(requests: list[Request], keys: list[dict[str, str]]) -> None:
    with shell.reporting():
        shell.store().keep(requests[0].benchmark)
        with st.spinner("Counting the items"):
            todo = [each for request, own in zip(requests, keys, strict=True) for each in batch.prepare([request], own)]
        for caution in dict.fromkeys(caution for each in todo for caution in batch.cautions(each)):
            text.notice(caution, "warning")
        text.plain(plan.forecast(todo))
        if st.button("Start", type="primary", icon=":material/play_arrow:"):
            start(requests, keys)
            st.rerun()
