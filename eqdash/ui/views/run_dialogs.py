"""What can be done with one run: resume it, have it judged, rename, export or delete it."""

from functools import partial
from pathlib import Path

import streamlit as st

from eqdash.analysis import leaderboard, runs, trend, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.analysis.runs import OwnRun
from eqdash.core.errors import UserError
from eqdash.endpoints import presets
from eqdash.report import exports
from eqdash.runner.request import Request, key_name
from eqdash.store.results import Results
from eqdash.ui import connect, shell, show, text
from eqdash.ui.views import probe_history, run_start
from eqdash.workflows import judging, managing, resuming


@st.dialog("Resume the run")
def resume(run: OwnRun) -> None:
    _go_on([run], race=False)


@st.dialog("Finish the runs")
def finish(chosen: list[OwnRun]) -> None:
    _go_on(chosen, race=False, whole=True)


@st.dialog("Go on with the race")
def resume_the_race(racers: list[OwnRun]) -> None:
    _go_on(racers, race=True)


@shell.reporting()
def _go_on(chosen: list[OwnRun], race: bool, whole: bool = False) -> None:
    # By endpoint and model, the variable that held its key.
    requests, variables = [], dict[tuple[str, str], str]()
    for run in chosen:
        request, key_variables = resuming.of(run.summary, asks_candidate=race or whole or run.asks_candidate)
        requests.append(request)
        variables |= key_variables
    keys = {key_name(*called): _key_for(*called, variable) for called, variable in variables.items()}
    budget = run_start.budget_field(requests[0].budget, "Budget for this go ($)")
    changes = {"budget": budget, "race": race, **({"limit": None} if whole else {})}
    run_start.review([request.model_copy(update=changes) for request in requests], keys, "Go on")


def _key_for(endpoint: str, model: str, variable: str) -> str:
    if endpoint in (presets.LOCAL, presets.PYTHON):
        return ""
    label = "Its API key, if it needs one that eqdash does not have"
    text.note(f"This run calls {model} at {endpoint}.")
    entered = st.text_input(label, type="password", autocomplete="off", key=f"resume key {endpoint} {model}")
    key = entered or connect.key_for(endpoint, model)
    if variable and not key:
        raise UserError(f"This run used the key in {variable}: type it here, or resume in a terminal.")
    return key


def judge_again(benchmark: str, summary: RunSummary) -> None:
    """The form to judge a run again. It is in the page and not in a dialog, since connecting a judge opens one."""
    with st.container(border=True, key="judge again"), shell.reporting():
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.headline(f"Choose a judge for {summary.short} on {benchmark}.")
            if st.button("Close", icon=":material/close:", type="tertiary"):
                del st.session_state["judging"]
                st.rerun()
        text.note("Only judges are called, and none twice on the same reply and criteria.")
        if summary.is_of_a_help_desk and len(summary.panel) == 1:
            # Weeks can only be compared under one judge.
            last_judge = summary.panel[0]
            if connect.can_call(last_judge.endpoint, last_judge.model):
                connect.suggest("again", last_judge.endpoint, last_judge.model)
        with show.toolbar():
            judges = connect.models("Judges to ask", "again", run_start.MOST_JUDGES)
        probe_history.about_judge(judges, {}, shell.store().benchmark(benchmark).has_must_pass)
        others = [run for run in runs.to_judge(shell.store().results(benchmark), []) if run.run_id != summary.run_id]
        also = bool(others) and st.toggle(f"And the {words.count(len(others), 'other run')} on this pack", True)
        about = "The judges choose between each two runs' conversations, in both orders, and score neither."
        pairwise = also and st.toggle("Head to head", help=about)
        sample = None
        if summary.is_of_a_help_desk:
            about = "They are drawn at random. Raising the number later pays only for the rest."
            last_sample = trend.last_sample(shell.store().results(benchmark))
            sample = st.number_input("Conversations of each week", 1, value=last_sample, placeholder="All", help=about)
        with st.expander("Price and budget", type="compact"):
            panel = run_start.priced(judges, "again price")
            terms = Request(benchmark=benchmark, candidate=None, judges=panel, sample=sample)
            budget = run_start.budget_field(label="Budget for the judges ($)")
        if st.button("Review the judging", type="primary", disabled=not judges):
            managing.follow_edited_openings(benchmark)
            chosen = [summary, *(others if also else ())]
            requests = judging.requests_for(chosen, terms.model_copy(update={"budget": budget}), pairwise)
            run_start.confirm(requests, connect.keys_of(judges.values()))


@st.dialog("Rename, export or delete")
def manage(run: OwnRun) -> None:
    summary = run.summary
    path = Path(run.summary.path)
    results = shell.store().results(run.benchmark)
    with shell.reporting():
        with show.toolbar():
            name = st.text_input("Name", summary.run or "")
            rename = st.button("Rename")
        if rename:
            managing.rename_run(results, summary, name)
            st.rerun()
    text.note("The run file carries its pack and its judgments, and a colleague can import it.")
    with st.container(horizontal=True):
        run_file = partial(managing.run_file, results, summary)
        st.download_button("Run file", run_file, path.name, on_click="ignore", icon=":material/download:")
        for form in exports.FORMATS[:3]:
            data = partial(_results, results, summary, form)
            st.download_button(
                form.upper(), data, f"{path.stem}-results.{form}", on_click="ignore", icon=":material/download:"
            )
    with st.popover("Delete", icon=":material/delete:"), shell.reporting():
        text.plain(
            f"Delete {summary.run} and its {words.count(summary.plays_replied, 'answer')}? This can't be undone."
        )
        if st.button("Yes, delete it", type="primary"):
            managing.delete_run(summary)
            text.later(f"Deleted {summary.run}.")
            st.rerun()


def _results(results: Results, summary: RunSummary, form: str) -> bytes:
    return exports.encoded(exports.results_of(results, [leaderboard.resolve(results, summary.label)]), form)
