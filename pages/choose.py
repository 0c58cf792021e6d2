"""From nothing to a decision on one page: the models, the cases, the cost, and then the run."""

from functools import partial
from pathlib import PurePath

import streamlit as st

from eqdash import benchmarks
from eqdash.analysis import boards, ranking, words
from eqdash.analysis.runs import OwnRun
from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import UserError
from eqdash.packs import files, library
from eqdash.runner import request
from eqdash.runner.request import Request
from eqdash.ui import access, connect, picks, shell, show, text, url
from eqdash.ui.views import job_watch, run_start
from eqdash.workflows.jobs import Job

STARTERS = {
    "starter-conversations": "Hard customer messages",
    "starter-safety": "Crises and pressure, with must-pass criteria",
    "starter-people": "Simulated people",
    "starter-actions": "An agent with tools",
    "starter-awareness": "Questions with right answers (no judge needed)",
    "starter-dialogues": "Reading feelings in dialogues (no judge needed)",
}


def page() -> None:
    if access.read_only():
        text.headline("This is where you run a few models, and decide between them.", access.BROWSE_ONLY)
        offer_the_boards()
        return
    job = job_watch.underway()
    if job:
        job_watch.watch(job, "The result opens", partial(open_the_result, job))
        return
    text.headline("Pick the models and the cases, see the cost, and get a recommendation.")
    if st.query_params.get("connect") == "assistant" and not st.session_state.get("asked for a bot"):
        st.session_state["asked for a bot"] = True
        connect.open_for_a_bot("run")
    first, second, third = st.columns(3, gap="medium", border=True)
    with first:
        text.heading("1. The models")
        with show.toolbar():
            models = connect.models("Models", "run", run_start.MOST_MODELS)
        text.note("Press Connect to paste a key, or your assistant's address. A recommendation takes two or more.")
        offer_the_boards()
    with second:
        text.heading("2. The cases")
        benchmark = cases()
        people, read_feelings = run_start.people_box(benchmark) if benchmark.has_people else ({}, False)
        judges = run_start.judges_box(benchmark, models, needed=True) if benchmark.needs_a_judge else {}
    with third, shell.reporting():
        text.heading("3. The cost")
        is_lacking = {
            "a model": not models,
            "a judge": benchmark.needs_a_judge and not judges,
            "who plays the people": benchmark.has_people and not people,
        }
        lacking = [what for what in is_lacking if is_lacking[what]]
        if lacking:
            text.note(f"Choose {words.listing(lacking)}, and the cost shows here.")
            return
        estimate = st.container()
        tell_policy = run_start.policy_toggle(benchmark, models)
        repeats = run_start.repeats_fields(benchmark)
        race = run_start.race_toggle(benchmark, len(models), judges)
        with st.expander("Prices and budget", type="compact"):
            candidates = run_start.priced(models, "price")
            panel = run_start.priced(judges, "judge price")
            players = run_start.priced(people, "person price")
            budget = run_start.budget_field()
        terms = Request(
            benchmark=benchmark.name,
            candidate=None,
            judges=[request.judge_beside(judge, candidates[0]) for judge in panel],
            person=request.judge_beside(players[0], candidates[0]) if players else None,
            read_feelings=read_feelings,
            budget=budget,
            race=race,
            tell_policy=tell_policy,
            **repeats,
        )
        requests = [terms.model_copy(update={"candidate": candidate}) for candidate in candidates]
        keys = connect.keys_of([*models.values(), *people.values(), *judges.values()])
        with estimate:
            plans = run_start.estimate(requests, keys)
        if st.button("Start", type="primary", icon=":material/play_arrow:"):
            job_watch.start(plans, keys)


def offer_the_boards() -> None:
    if st.button("No key? Use the boards", type="tertiary", icon=":material/leaderboard:"):
        leaders = ranking.front_runners(shell.store().results(boards.MAIN[0]))
        url.go("decide", shortlist=[row.label for row in leaders])


def cases() -> Benchmark:
    own = {name: f"Your pack {name}" for name in library.own()}
    name = url.select("Cases", "benchmark", own | STARTERS, picks.conversations_to_run(), always_named=True)
    benchmark = shell.store().benchmark(name)
    text.note(benchmark.about)
    if st.button("New pack from your documents", icon=":material/note_add:"):
        url.go("scenarios", view="new")
    st.file_uploader(
        "Or a file of your own", [suffix[1:] for suffix in files.SUFFIXES], key="own cases", on_change=take_the_file
    )
    if problem := st.session_state.get("file problem"):
        text.notice(problem, "bad")
        with st.container(horizontal=True):
            if st.button("Say what its columns hold"):
                url.go("scenarios", view="upload")
            if st.button("It is a help desk's export"):
                url.go("scenarios", view="desk")
    return benchmark


def take_the_file() -> None:
    """A sound file becomes a pack at once, under a name that is free."""
    st.session_state.pop("file problem", None)
    file = st.session_state["own cases"]
    if file is None:
        return
    try:
        checked = files.parse(file.name, file.getvalue())
        name = library.free_name(PurePath(file.name).stem, checked.items, benchmarks.built_in())
        library.save(name, checked.items)
    except UserError as error:
        st.session_state["file problem"] = str(error)
        return
    for caution in checked.cautions:
        text.later(caution, "warning")
    url.put("benchmark", name)


def open_the_result(job: Job, own: list[OwnRun]) -> None:
    labels = [run.summary.label for run in own]
    if len(labels) == 1:
        url.go("items", benchmark=own[0].benchmark, model=labels[0])
    rate = job.requests[0].max_miss_rate
    url.go("decide", shortlist=labels, rate=f"{rate:g}" if rate else "")


shell.show(page)
