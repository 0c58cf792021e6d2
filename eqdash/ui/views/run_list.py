"""The user's runs: progress as it happens, and what can be done with each."""

from functools import partial
from pathlib import Path

import streamlit as st

from eqdash.analysis import leaderboard, runs, words
from eqdash.analysis.runs import OwnRun
from eqdash.analysis.standings import Standing
from eqdash.core.errors import UserError
from eqdash.logs import writer
from eqdash.logs.runlog import RunLog
from eqdash.report import exports
from eqdash.runner import plan
from eqdash.runner.jobs import Job
from eqdash.store.database import Results
from eqdash.ui import access, connect, shell, show, text, url
from eqdash.ui.text import Tone
from eqdash.ui.views import run_start

CARDS = 6
_COLUMNS = {
    "run": "Run",
    "benchmark": "Benchmark",
    "state": "State",
    "progress": "Items",
    "result": "Score",
    "spent": "Cost",
    "date": "Date",
}
_TONES: dict[str, Tone] = {
    "Running": "info",
    "Waiting its turn": "neutral",
    "Finished": "good",
    "Sample finished": "good",
    "Failed": "bad",
}


def _own() -> list[OwnRun]:
    shell.store().refresh()
    return runs.own(shell.store(), shell.problem)


def watch(found: list[OwnRun]) -> None:
    """The list of runs, which keeps itself fresh. `found` is what the rest of the page was drawn from."""
    jobs: list[Job] = st.session_state.setdefault("jobs", [])
    before = [(run.standing.path, run.state) for run in found]
    busy = any(job.running for job in jobs) or any(run.live for run in found)
    unused = [found]

    # It looks even when idle, so that a run started in a terminal shows up.
    @st.fragment(run_every=1 if busy else 4)
    @shell.reporting()
    def watching() -> None:
        now = unused.pop() if unused else _own()
        if ended := [job for job in jobs if not job.running]:
            _report(jobs, ended)
        # Drawing the whole page closes an open dialog, so a job's end alone is no reason to.
        if any(job.warnings for job in ended) or [(run.standing.path, run.state) for run in now] != before:
            st.rerun()
        _list(now, jobs)

    watching()


def _list(found: list[OwnRun], jobs: list[Job]) -> None:
    for job in jobs:
        # Once it asks items, its card shows the progress.
        if job.share is None or job.doing.startswith("Downloading"):
            text.progress(job.doing, job.share)
    if not found and not jobs:
        text.note("Runs show here as they go, also those started in a terminal with “eqdash run”.")
    many = len(found) > CARDS
    wanted = url.text_input("Find a run", "run", placeholder="Part of its name or benchmark").casefold() if many else ""
    for run in [run for run in found if wanted in f"{run.standing.run} {run.benchmark}".casefold()][:CARDS]:
        _card(run)
    if many:
        show.table([vars(run.standing) | vars(run) | {"progress": run.progress} for run in found], "runs", _COLUMNS)


def _report(jobs: list[Job], ended: list[Job]) -> None:
    for job in ended:
        jobs.remove(job)
        for warning in job.warnings:
            text.later(warning, "warning")


def _card(run: OwnRun) -> None:
    path, key = Path(run.standing.path), Path(run.standing.path).stem
    with st.container(border=True, key=f"run-{key}", gap="xsmall"):
        text.titled(f"{run.standing.model} on {run.benchmark}", (run.state, _TONES.get(run.state, "warning")))
        if run.live or run.left:
            st.progress(run.done / run.standing.asked)
        errors = f" · {words.count(run.standing.errors, 'error')}" if run.standing.errors else ""
        text.note(f"{run.progress} items · {run.result} · cost {run.standing.spent}{errors} · {run.standing.run}")
        text.note(run.standing.message if run.left and run.standing.ending in ("failed", "budget") else "")
        for doubt in run.standing.doubts.splitlines():
            text.notice(doubt, "warning")
        with st.container(horizontal=True), shell.reporting():
            if run.done and st.button("Leaderboard", key=f"open {key}", icon=":material/leaderboard:", size="small"):
                url.go(
                    "leaderboard",
                    benchmark=run.benchmark,
                    shortlist=list(dict.fromkeys([*st.session_state.get("shortlist", [])[-11:], run.standing.label])),
                )
            if run.done and st.button("Compare", key=f"compare {key}", icon=":material/compare_arrows:", size="small"):
                rivals = [each.standing.label for each in _own() if each.benchmark == run.benchmark and each.done]
                url.go("compare", benchmark=run.benchmark, shortlist=rivals[:6])
            if run.done and st.button("Items", key=f"items {key}", icon=":material/forum:", size="small"):
                url.go("items", benchmark=run.benchmark, model=run.standing.label)
            if access.read_only():
                return
            if run.live and st.button("Stop", key=f"stop {key}", icon=":material/stop:", size="small"):
                writer.ask_to_stop(path)
                text.note("Stopping, once the open calls are in…")
            if (
                not run.live
                and run.left
                and run.standing.source == "measured"
                and st.button("Resume", key=f"resume {key}", icon=":material/play_arrow:", size="small")
            ):
                st.session_state["asking"] = ("resume", run)
                st.rerun()
            if not run.live and st.button(
                "Rename, export or delete", key=f"manage {key}", icon=":material/more_horiz:", size="small"
            ):
                st.session_state["asking"] = ("manage", run)
                st.rerun()


def ask() -> None:
    """Open the dialog that a card asked for. Inside the polling fragment it would close on the next tick."""
    what, run = st.session_state.pop("asking", (None, None))
    if what:
        (_resume if what == "resume" else _manage)(run)


@st.dialog("Resume the run")
def _resume(run: OwnRun) -> None:
    with shell.reporting():
        log = RunLog.read(Path(run.standing.path))
        request, keys = plan.again(log), {}
        for role, endpoint in (("model", log.header.endpoint), ("judge", log.header.settings.judge_endpoint)):
            if endpoint and endpoint != "local":
                typed = st.text_input(
                    f"The {role}'s API key, if it needs one that eqdash does not have",
                    type="password",
                    autocomplete="off",
                )
                text.note(f"It goes to {endpoint}.")
                keys[role] = typed or connect.key_for(endpoint)
                variable = log.start and (log.start.api_key_env if role == "model" else log.start.judge_api_key_env)
                if variable and not keys[role]:
                    raise UserError(f"This run used the key in {variable}: type it here, or resume in a terminal.")
        budget = st.number_input("Budget for this go ($)", 0.0, value=request.budget, placeholder="None", format="%g")
        request = request.model_copy(update={"budget": budget})
        shell.store().keep(request.benchmark)
        text.plain(plan.forecast([plan.make(request, shell.store().benchmark(request.benchmark), keys)]))
        if st.button("Go on", type="primary", icon=":material/play_arrow:"):
            run_start.start([request], [keys])
            st.rerun()


@st.dialog("Rename, export or delete")
def _manage(run: OwnRun) -> None:
    path, results = Path(run.standing.path), shell.store().results(run.benchmark)
    with shell.reporting():
        with show.toolbar():
            name = st.text_input("Name", run.standing.run or "")
            rename = st.button("Rename")
        if rename:
            leaderboard.check_new_name(results, run.standing, name)
            writer.rename(path, name)
            st.rerun()
    text.note("The run file carries its pack, and a colleague can import it.")
    with st.container(horizontal=True):
        run_file = partial(exports.run_file, results, run.standing)
        st.download_button("Run file", run_file, path.name, on_click="ignore", icon=":material/download:")
        for form in exports.FORMATS[:3]:
            data = partial(_results, results, run.standing, form)
            st.download_button(
                form.upper(), data, f"{path.stem}-results.{form}", on_click="ignore", icon=":material/download:"
            )
    with st.popover("Delete", icon=":material/delete:"), shell.reporting():
        text.plain(f"Delete {run.standing.run} and its {words.count(run.done, 'answer')}? This can't be undone.")
        if st.button("Yes, delete it", type="primary"):
            writer.delete(path)
            text.later(f"Deleted {run.standing.run}.")
            st.rerun()


def _results(results: Results, row: Standing, form: str) -> bytes:
    return exports.encoded(exports.results_of(results, [leaderboard.resolve(results, row.label)]), form)
