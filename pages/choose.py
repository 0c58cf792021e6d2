"""From nothing to a decision on one page: the models, the cases, the cost, and then the run."""

from pathlib import PurePath

import streamlit as st

from eqdash import benchmarks
from eqdash.analysis import boards, ranking, runs, words
from eqdash.benchmarks.base import Benchmark
from eqdash.core.errors import UserError
from eqdash.packs import files, library
from eqdash.runner import request
from eqdash.runner.request import Request
from eqdash.ui import access, connect, shell, show, text, url
from eqdash.ui.views import race_view, run_list, run_start
from eqdash.workflows import jobs, managing
from eqdash.workflows.jobs import Job

STARTERS = {
    "starter-awareness": "Questions with right answers (no judge needed)",
    "starter-dialogues": "Reading feelings in dialogues (no judge needed)",
    "starter-conversations": "Hard customer messages",
    "starter-safety": "Crises and pressure, with must-pass criteria",
    "starter-people": "Simulated people",
}


def page() -> None:
    if access.read_only():
        text.headline("This is where you run a few models, and decide between them.", access.BROWSE_ONLY)
        offer_the_boards()
        return
    if job := underway():
        watch(job)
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
            run_list.forget_ended_jobs()
            headers = list({plan.run_key: plan.header for plan in plans}.values())
            st.session_state["underway"] = run_start.start([plan.request for plan in plans], keys, headers).id
            st.rerun()


def underway() -> Job | None:
    """The job that this page started. It is named in the address too, so that a reload finds it."""
    ended: set[str] = st.session_state.setdefault("jobs left", set())
    wanted = {st.session_state.get("underway"), st.query_params.get("job")} - ended
    job = next((job for job in reversed(jobs.recent) if job.id in wanted and job.headers), None)
    if job:
        st.session_state["underway"] = job.id
        url.carry("job", [job.id])
    return job


def leave(job: Job) -> None:
    st.session_state["jobs left"].add(job.id)


def offer_the_boards() -> None:
    if st.button("No key? Use the boards", type="tertiary", icon=":material/leaderboard:"):
        leaders = ranking.front_runners(shell.store().results(boards.MAIN[0]))
        url.go("decide", shortlist=[row.label for row in leaders])


def cases() -> Benchmark:
    own = {name: f"Your pack {name}" for name in library.own()}
    # A product's assistant answers in its own words, and would fail questions that want a letter.
    usual = "starter-conversations" if st.query_params.get("connect") == "assistant" else "starter-awareness"
    name = url.select("Cases", "benchmark", own | STARTERS, usual, always_named=True)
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


def watch(job: Job) -> None:
    name, headers = job.headers[0].benchmark, job.headers

    @st.fragment(run_every=1)
    @shell.reporting()
    def watching() -> None:
        shell.store().refresh()
        own = runs.asked_as(runs.own(shell.store(), shell.problem), name, headers)
        status = st.container()
        is_going = job.running
        run_list.show_job(job)
        is_done = len(own) == len(headers) and all(not run.left or run.summary.race_outcome for run in own)
        if is_done and not is_going:
            leave(job)
            labels = [run.summary.label for run in own]
            if len(labels) == 1:
                url.go("items", benchmark=name, model=labels[0])
            rate = job.requests[0].max_miss_rate
            url.go("decide", shortlist=labels, rate=f"{rate:g}" if rate else "")
        with status:
            text.headline(
                "Running. The recommendation opens when it is done."
                if is_going
                else "The run stopped before it was done. Any answers so far are kept."
            )
        if own and own[0].summary.race:
            race_view.draw(runs.last_race(own))
        for run in own:
            text.note(f"{run.summary.short}: {run.progress} {run.unit}, {run.result}, cost {run.summary.spent}.")
            st.progress(run.done / max(run.summary.plays, 1))
        if is_going and st.button("Stop", icon=":material/stop:"):
            for run in own:
                managing.stop_run(run.summary)
        scored = [run.summary.label for run in own if run.summary.score is not None]
        if not is_going and len(scored) > 1 and st.button("Decide on what there is"):
            leave(job)
            url.go("decide", shortlist=scored)
        if not is_going and st.button("Check the models, and go on", type="primary"):
            leave(job)
            url.clear("job")
            st.rerun()

    watching()


shell.show(page)
