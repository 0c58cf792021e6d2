"""Following the runs that a page has started, until they are done and the next page opens."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st

from eqdash.analysis import runs
from eqdash.analysis.runs import OwnRun
from eqdash.runner.plan import Plan
from eqdash.ui import shell, text, url
from eqdash.ui.views import race_view, run_list, run_start
from eqdash.workflows import jobs, managing
from eqdash.workflows.jobs import Job


def _of_this_page() -> str:
    return f"underway on {st.session_state.get('page')}"


def start(plans: Sequence[Plan], keys: Mapping[str, str]) -> None:
    run_list.forget_ended_jobs()
    headers = list({plan.run_key: plan.header for plan in plans}.values())
    st.session_state[_of_this_page()] = run_start.start([plan.request for plan in plans], keys, headers).id
    st.rerun()


def underway() -> Job | None:
    """The job that this page started. It is named in the address too, so that a reload finds it."""
    # A second tab that already watches the job goes on to its result too, so each tab notes those that it has left.
    ended: set[str] = st.session_state.setdefault("jobs left", set())
    linked = {job.id for job in jobs.recent if job.id == st.query_params.get("job") and not job.was_followed}
    wanted = {st.session_state.get(_of_this_page()), *linked} - ended
    job = next((job for job in reversed(jobs.recent) if job.id in wanted and job.headers), None)
    if job:
        st.session_state[_of_this_page()] = job.id
        url.carry("job", [job.id])
    return job


def _leave(job: Job) -> None:
    st.session_state["jobs left"].add(job.id)
    job.was_followed = True


def watch(job: Job, what_opens: str, open_it: Callable[[list[OwnRun]], None]) -> None:
    """`open_it` is given the job's runs, in their order."""

    @st.fragment(run_every=1)
    @shell.reporting()
    def watching() -> None:
        is_going = job.running
        shell.store().refresh()
        own = runs.asked_as(runs.own(shell.store(), shell.problem), job.headers[0].benchmark, job.headers)
        status = st.container()
        run_list.show_job(job)
        is_done = len(own) == len(job.headers) and all(not run.left or run.summary.race_outcome for run in own)
        if is_done and not is_going and not job.has_failed:
            _leave(job)
            open_it(own)
        with status:
            stopped = "The run stopped before it was done.\nAny answers so far are kept."
            text.headline(f"Running.\n{what_opens} when it is done." if is_going else stopped)
        _progress(own)
        if is_going and st.button("Stop", icon=":material/stop:"):
            for run in own:
                managing.stop_run(run.summary)
        scored = [run for run in own if run.summary.score is not None]
        if not is_going and len(scored) > 1 and st.button("Go on with what there is"):
            _leave(job)
            open_it(scored)
        if not is_going and st.button("Check the models, and go on", type="primary"):
            _leave(job)
            url.clear("job")
            st.rerun()

    watching()


def _progress(own: list[OwnRun]) -> None:
    if own and own[0].summary.race:
        race_view.draw(runs.last_race(own))
    for run in own:
        text.note(f"{run.summary.short}: {run.progress} {run.unit}, {run.result}, cost {run.summary.spent}.")
        st.progress(run.done / max(run.summary.plays, 1))
