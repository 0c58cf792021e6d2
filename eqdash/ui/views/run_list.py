"""The user's runs: progress as it happens, and what can be done with each."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from eqdash.analysis import misses, panels, runs, words
from eqdash.analysis.runs import OwnRun
from eqdash.ui import access, shell, show, text, url
from eqdash.ui.text import Tone
from eqdash.ui.views import empty_states, race_view, run_dialogs
from eqdash.workflows import jobs, managing
from eqdash.workflows.jobs import Job

CARDS = 6
_OUTDATED = "Its pack has changed since, so it is not ranked. Only the items that changed need to be asked again."
_COLUMNS = {
    "run": "Run",
    "benchmark": "Benchmark",
    "state": "State",
    "progress": "Items",
    "misses": "Must-pass missed",
    "result": "Score",
    "spent": "Cost",
    "date": "Date",
}
_TONES: dict[str, Tone] = {
    "Running": "info",
    "Waiting its turn": "neutral",
    "Not judged yet": "info",
    "Partly judged": "info",
    "Finished": "good",
    "Sample finished": "good",
    "Won the race": "good",
    "Dropped out": "neutral",
    "Failed": "bad",
}


def _own() -> list[OwnRun]:
    shell.store().refresh()
    return runs.own(shell.store(), shell.problem)


def _jobs() -> list[Job]:
    """This tab's jobs, and any that are still going from before a reload or from another tab."""
    own: list[Job] = st.session_state.setdefault("jobs", [])
    own += [job for job in jobs.recent if job.running and job not in own]
    return own


def _keep_fresh(draw: Callable[[list[OwnRun]], None], own_runs: list[OwnRun]) -> None:
    """Draw from the runs that the page found, and then again from the newest, over and over.

    It never has the whole page drawn again. That would close an open dialog, and drop a click made at that moment.
    """
    busy = any(job.running for job in _jobs()) or any(run.live for run in own_runs)
    unused = [own_runs]

    # It looks even when idle, so that a run started in a terminal shows up.
    @st.fragment(run_every=1 if busy else 4)
    @shell.reporting()
    def watching() -> None:
        draw(unused.pop() if unused else _own())

    watching()


def headline(own_runs: list[OwnRun]) -> None:
    _keep_fresh(lambda now: text.headline(runs.headline(now)), own_runs)


def watch(own_runs: list[OwnRun]) -> None:
    forget_ended_jobs()
    _keep_fresh(_list, own_runs)


def forget_ended_jobs() -> None:
    """An ended job's warnings stay until the visitor next does something."""
    st.session_state["jobs"] = [job for job in _jobs() if not job.reported]


def show_job(job: Job) -> None:
    """Show a job's warnings, and any download."""
    is_running = job.running
    # While it runs, these say why it waits.
    for warning in dict.fromkeys(job.warnings):
        text.notice(warning, "warning")
    if not is_running:
        job.reported = True
    # Once it asks items, its card shows the progress.
    elif job.share is None or job.doing.startswith("Downloading"):
        text.progress(job.doing, job.share)


def _list(own_runs: list[OwnRun]) -> None:
    # The cards keep their places whatever this holds, and so their buttons are not made anew under a click.
    with st.container(key="jobs"):
        for job in _jobs():
            show_job(job)
        if not own_runs and not _jobs():
            text.note("Runs show here as they go, also those started in a terminal with “eqdash run”.")
    with st.container(key="the last race"):
        if racers := runs.last_race(own_runs):
            race_view.draw(racers)
            _after_the_race(racers)
    many = len(own_runs) > CARDS
    wanted = ""
    if many:
        wanted = url.text_input("Find a run", "run", placeholder="Part of its name or benchmark").casefold()
    for run in [run for run in own_runs if wanted in f"{run.summary.run} {run.benchmark}".casefold()][:CARDS]:
        _card(run)
    if many:
        show.table([run.cells for run in own_runs], "runs", _COLUMNS)


def _after_the_race(racers: list[OwnRun]) -> None:
    if any(run.live for run in racers):
        return
    if all(run.summary.race_outcome for run in racers):
        if st.button("Decide", type="primary", icon=":material/task_alt:", key="decide after the race"):
            url.go("decide", shortlist=[run.summary.label for run in racers])
    elif not access.read_only() and st.button("Go on with the race", type="primary", icon=":material/play_arrow:"):
        st.session_state["asking"] = (run_dialogs.resume_the_race, racers)
        st.rerun()


def _card(run: OwnRun) -> None:
    summary, key = run.summary, Path(run.summary.path).stem
    with st.container(border=True, key=f"run-{key}", gap="xsmall"):
        text.titled(f"{summary.title} on {run.benchmark}", *_tags(run))
        if run.live or run.left:
            st.progress(run.done / summary.plays)
        facts = [
            f"{run.progress} {run.unit}",
            f"must-pass missed on {misses.counted(summary)}" if summary.misses is not None else "",
            run.result,
            f"judged by {panels.in_words([summary.panel])[0]}" if summary.panel else "",
            f"cost {summary.spent}",
            f"{summary.reasoning_tokens:,} reasoning tokens" if summary.reasoning_tokens else "",
            words.count(summary.errors, "error") if summary.errors else "",
            summary.differs,
            summary.run,
        ]
        text.note(" · ".join(filter(None, facts)))
        text.note(summary.message if run.left and summary.ending in ("failed", "budget") else "")
        text.note(summary.race_why if summary.race_outcome == "dropped" else "")
        text.note(_OUTDATED if summary.outdated and not run.live else "")
        for doubt in (*summary.warnings.splitlines(), *misses.did_not_vary([summary])):
            text.notice(doubt, "warning")
        with st.container(horizontal=True), shell.reporting():
            if summary.replied:
                _links(run, key)
            if not access.read_only():
                _actions(run, key)


def _tags(run: OwnRun) -> list[tuple[str, Tone]]:
    """A run that has missed or is unchecked is never green, however far it came."""
    summary, tone = run.summary, _TONES.get(run.state, "warning")
    flag = misses.flag(summary) if summary.misses or not run.live else ""
    if not flag:
        return [(run.state, tone)]
    clearance: tuple[str, Tone] = (f"✗ {flag.capitalize()}", "bad") if summary.misses else (flag, "warning")
    return [clearance, (run.state, "neutral" if tone == "good" else tone)]


def _links(run: OwnRun, key: str) -> None:
    label = run.summary.label
    if run.summary.misses:
        title = f"Read the {misses.number_of(run.summary)}"
        if st.button(title, key=f"miss-{key}", icon=":material/error:", size="small"):
            empty_states.open_misses(run.benchmark, run.summary)
    if run.summary.is_of_a_help_desk and st.button(
        "Week by week", key=f"weeks {key}", icon=":material/timeline:", size="small", type="primary"
    ):
        url.go("leaderboard", benchmark=run.benchmark, view="trend")
    if st.button("Leaderboard", key=f"open {key}", icon=":material/leaderboard:", size="small"):
        shortlist = [*st.session_state.get("shortlist", [])[-11:], label]
        url.go("leaderboard", benchmark=run.benchmark, shortlist=list(dict.fromkeys(shortlist)))
    if st.button("Compare", key=f"compare {key}", icon=":material/compare_arrows:", size="small"):
        rivals = [other.summary.label for other in _own() if other.benchmark == run.benchmark and other.summary.replied]
        url.go("compare", benchmark=run.benchmark, shortlist=rivals[:6])
    if st.button("Items", key=f"items {key}", icon=":material/forum:", size="small"):
        url.go("items", benchmark=run.benchmark, model=label)


def _actions(run: OwnRun, key: str) -> None:
    def pressed(title: str, icon: str) -> bool:
        return st.button(title, key=f"{icon} {key}", icon=f":material/{icon}:", size="small")

    if run.live:
        if pressed("Stop", "stop"):
            managing.stop_run(run.summary)
            text.note("Stopping, once the open calls are in…")
        return
    judge = "Judge again" if run.summary.panel else "Judge"
    resume = "Finish it" if run.summary.stopped_by_race else "Resume"
    if run.can_resume and pressed("Catch up" if run.summary.outdated else resume, "play_arrow"):
        st.session_state["asking"] = (run_dialogs.resume, run)
        st.rerun()
    if run.takes_a_judge and run.summary.replied and pressed(judge, "gavel"):
        st.session_state["judging"] = run.benchmark, run.summary
        st.rerun()
    if pressed("Rename, export or delete", "more_horiz"):
        st.session_state["asking"] = (run_dialogs.manage, run)
        st.rerun()


def ask() -> None:
    """Open the dialog that a card asked for. Inside the polling fragment it would close on the next tick."""
    dialog, run = st.session_state.pop("asking", (None, None))
    if dialog:
        dialog(run)
