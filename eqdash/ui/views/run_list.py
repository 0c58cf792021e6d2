"""The user's runs: progress as it happens, and what can be done with each."""

from functools import partial
from pathlib import Path

import streamlit as st

from eqdash.analysis import leaderboard, runs, words
from eqdash.analysis.frames import Row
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


def _own() -> list[Row]:
    shell.store().refresh()
    return runs.own(shell.store(), shell.problem)


def watch(found: list[Row]) -> None:
    """The list of runs, which keeps itself fresh. `found` is what the rest of the page was drawn from."""
    jobs: list[Job] = st.session_state.setdefault("jobs", [])
    before = [(row["path"], row["state"]) for row in found]
    busy = any(job.running for job in jobs) or any(row["live"] for row in found)
    unused = [found]

    # It looks even when idle, so that a run started in a terminal shows up.
    @st.fragment(run_every=1 if busy else 4)
    @shell.reporting()
    def watching() -> None:
        now = unused.pop() if unused else _own()
        if ended := [job for job in jobs if not job.running]:
            _report(jobs, ended)
        # Drawing the whole page closes an open dialog, so a job's end alone is no reason to.
        if any(job.warnings for job in ended) or [(row["path"], row["state"]) for row in now] != before:
            st.rerun()
        _list(now, jobs)

    watching()


def _list(found: list[Row], jobs: list[Job]) -> None:
    for job in jobs:
        # Once it asks items, its card shows the progress.
        if job.share is None or job.doing.startswith("Downloading"):
            text.progress(job.doing, job.share)
    if not found and not jobs:
        text.note("Runs show here as they go, also those started in a terminal with “eqdash run”.")
    many = len(found) > CARDS
    wanted = url.text_input("Find a run", "run", placeholder="Part of its name or benchmark").casefold() if many else ""
    for row in [row for row in found if wanted in f"{row['run']} {row['benchmark']}".casefold()][:CARDS]:
        _card(row)
    if many:
        show.table(found, "runs", _COLUMNS)


def _report(jobs: list[Job], ended: list[Job]) -> None:
    for job in ended:
        jobs.remove(job)
        for warning in job.warnings:
            text.later(warning, "warning")


def _card(row: Row) -> None:
    path, key = Path(row["path"]), Path(row["path"]).stem
    with st.container(border=True, key=f"run-{key}", gap="xsmall"):
        text.titled(f"{row['model']} on {row['benchmark']}", (row["state"], _TONES.get(row["state"], "warning")))
        if row["live"] or row["left"]:
            st.progress(row["share"])
        errors = f" · {words.count(row['errors'], 'error')}" if row["errors"] else ""
        text.note(f"{row['progress']} items · {row['result']} · cost {row['spent']}{errors} · {row['run']}")
        text.note(row["message"] if row["left"] and row["ending"] in ("failed", "budget") else "")
        for doubt in row["doubts"].splitlines():
            text.notice(doubt, "warning")
        with st.container(horizontal=True), shell.reporting():
            if row["done"] and st.button("Leaderboard", key=f"open {key}", icon=":material/leaderboard:", size="small"):
                url.go(
                    "leaderboard",
                    benchmark=row["benchmark"],
                    shortlist=list(dict.fromkeys([*st.session_state.get("shortlist", [])[-11:], row["label"]])),
                )
            if row["done"] and st.button(
                "Compare", key=f"compare {key}", icon=":material/compare_arrows:", size="small"
            ):
                rivals = [each["label"] for each in _own() if each["benchmark"] == row["benchmark"] and each["done"]]
                url.go("compare", benchmark=row["benchmark"], shortlist=rivals[:6])
            if row["done"] and st.button("Items", key=f"items {key}", icon=":material/forum:", size="small"):
                url.go("items", benchmark=row["benchmark"], model=row["label"])
            if access.read_only():
                return
            if row["live"] and st.button("Stop", key=f"stop {key}", icon=":material/stop:", size="small"):
                writer.ask_to_stop(path)
                text.note("Stopping, once the open calls are in…")
            if (
                not row["live"]
                and row["left"]
                and row["source"] == "measured"
                and st.button("Resume", key=f"resume {key}", icon=":material/play_arrow:", size="small")
            ):
                st.session_state["asking"] = ("resume", row)
                st.rerun()
            if not row["live"] and st.button(
                "Rename, export or delete", key=f"manage {key}", icon=":material/more_horiz:", size="small"
            ):
                st.session_state["asking"] = ("manage", row)
                st.rerun()


def ask() -> None:
    """Open the dialog that a card asked for. Inside the polling fragment it would close on the next tick."""
    what, row = st.session_state.pop("asking", (None, None))
    if what:
        (_resume if what == "resume" else _manage)(row)


@st.dialog("Resume the run")
def _resume(row: Row) -> None:
    with shell.reporting():
        log = RunLog.read(Path(row["path"]))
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
def _manage(row: Row) -> None:
    path, results = Path(row["path"]), shell.store().results(row["benchmark"])
    with shell.reporting():
        with show.toolbar():
            name = st.text_input("Name", row["run"])
            rename = st.button("Rename")
        if rename:
            leaderboard.check_new_name(results, row, name)
            writer.rename(path, name)
            st.rerun()
    text.note("The run file carries its pack, and a colleague can import it.")
    with st.container(horizontal=True):
        run_file = partial(exports.run_file, results, row)
        st.download_button("Run file", run_file, path.name, on_click="ignore", icon=":material/download:")
        for form in exports.FORMATS[:3]:
            data = partial(_results, results, row, form)
            st.download_button(
                form.upper(), data, f"{path.stem}-results.{form}", on_click="ignore", icon=":material/download:"
            )
    with st.popover("Delete", icon=":material/delete:"), shell.reporting():
        text.plain(f"Delete {row['run']} and its {words.count(row['done'], 'answer')}? This can't be undone.")
        if st.button("Yes, delete it", type="primary"):
            writer.delete(path)
            text.later(f"Deleted {row['run']}.")
            st.rerun()


def _results(results: Results, row: Row, form: str) -> bytes:
    return exports.encoded(exports.results_of(results, [leaderboard.resolve(results, row["run"])]), form)
