"""People rate and vote, blind. Nothing that this page sends to a browser names a model or gives a judge's score."""

import streamlit as st

from eqdash.benchmarks.base import Benchmark
from eqdash.core import limits
from eqdash.review import drawing
from eqdash.review.sessions import RatingSession, VotingSession
from eqdash.ui import access, notice_first, picks, shell, show, text, url
from eqdash.ui.views import review_session, review_sheets

ABOUT = (
    "Transcripts are drawn at random, with the same items for each model. The models' names and the judge's scores "
    "are hidden. Each key press is saved at once, and several people can rate at the same time."
)


def page() -> None:
    toolbar = show.toolbar()
    with toolbar:
        benchmark = picks.benchmark(opens_on(), lambda benchmark: benchmark.task.judging, judged=False).benchmark
    if access.read_only():
        text.headline("This is where people rate conversations blind, to check the judge.", ABOUT)
        text.notice(access.BROWSE_ONLY)
        return
    every_run = drawing.every_run(benchmark)
    logs = drawing.to_draw_from(every_run)
    if not logs:
        nothing_to_rate(benchmark)
        return
    with toolbar:
        if len(logs) > 1:
            mode = url.switch("Task", "task", {"rate": "Rate one", "vote": "Choose between two"})
        else:
            mode = "rate"
        review_sheets.popover(benchmark, every_run)
        if st.button("See the agreement", icon=":material/gavel:"):
            url.go("judges", benchmark=benchmark.name)
    rater = name_given(logs)
    if not rater:
        ask_for_a_name(benchmark, logs)
        return
    with toolbar:
        st.button("Change the name", icon=":material/person:", on_click=url.clear, args=("rater",))
    notice_first.require(benchmark)
    skipped = st.session_state.setdefault(f"skipped by {rater} on {benchmark.name} in {mode}", {})
    if mode == "vote":
        review_session.voting(benchmark, VotingSession(logs, benchmark.items(), rater, skipped))
    else:
        review_session.rating(benchmark, RatingSession(logs, benchmark.items(), rater, skipped))


def opens_on() -> str:
    """The judged pack that has the newest run."""
    store = shell.store()
    judged = picks.benchmarks(lambda benchmark: benchmark.task.judging)
    newest = {name: files[-1].header.created for name, files in store.run_files().items() if name in judged}
    return max(newest, key=newest.__getitem__, default="starter-conversations")


def nothing_to_rate(benchmark: Benchmark) -> None:
    text.headline(f"{benchmark.title} has no replies to rate yet.", ABOUT)
    with st.container(horizontal=True):
        if st.button("Run a model on it", type="primary", icon=":material/play_arrow:"):
            url.go("runs", benchmark=benchmark.name)
        if st.button("Bring a help desk's export", icon=":material/upload:"):
            url.go("scenarios", view="desk")


def name_given(logs: drawing.Runs) -> str:
    """The rater's name. It lives in the URL, so that a reload goes on where the person was."""
    with shell.reporting():
        if entered := st.query_params.get("rater"):
            return drawing.rater_name(entered, logs)
    return ""


def ask_for_a_name(benchmark: Benchmark, logs: drawing.Runs) -> None:
    text.headline("Rate thirty conversations, and see which judge agrees with you.", ABOUT)
    text.note(benchmark.caution)
    with st.form("name", border=False, width=420), st.container(horizontal=True, vertical_alignment="bottom"):
        entered = st.text_input("Your name", max_chars=limits.RATER_NAME)
        start = st.form_submit_button("Start", type="primary")
    if start:
        url.put_all({"rater": drawing.rater_name(entered, logs), "benchmark": benchmark.name})
        st.rerun()


shell.show(page)
