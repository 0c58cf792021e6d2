"""“Tune this judge” on the Judges page: starting it, watching it, and editing or dropping what it kept."""

from functools import partial

import streamlit as st

from eqdash.analysis import leaderboard, panels, runs
from eqdash.analysis import tuning as wording
from eqdash.core.errors import UserError
from eqdash.core.records import digest
from eqdash.runner.journal_calls import Terms
from eqdash.runner.tuning.journal import Trial, Tuning
from eqdash.store.results import Results
from eqdash.ui import access, connect, shell, show, text, url
from eqdash.ui.views import run_start, work_progress
from eqdash.workflows import background, tuning

METHOD = (
    "A model reads where the judge and your people disagreed on half of the rated items, and drafts guidance. "
    "That is kept only if the judge then agrees better on the other half, and catches no fewer misses. "
    "Your criteria keep their words, so people's ratings still count."
)
_JUDGE, _WRITER = "judge to tune", "guidance writer"


def offer(results: Results, judge_label: str) -> None:
    if not st.button("Tune this judge", icon=":material/tune:"):
        return
    labels = panels.labels(results.judges)
    connect.offer(_JUDGE, [(judge.endpoint, judge.model) for judge, label in labels.items() if label == judge_label])
    st.session_state["tuning"] = results.benchmark.name
    st.rerun()


def view(results: Results) -> None:
    """Whichever applies: the work under way, the form that starts it, or what came of the last."""
    pack = results.benchmark.name
    if pack in background.underway["tuning"] and not access.read_only():
        _watch(pack)
        return
    if st.session_state.get("tuning") == pack and not access.read_only():
        _form(results)
    with shell.reporting():
        latest = None if tuning.why_not(results) else tuning.latest(pack)
        if latest:
            _outcome(results, latest)


def _form(results: Results) -> None:
    with st.container(border=True, key="tuning form"), shell.reporting():
        text.heading("Tune a judge to your people")
        text.note(METHOD)
        if st.button("Close", icon=":material/close:", type="tertiary"):
            del st.session_state["tuning"]
            st.rerun()
        with show.toolbar():
            judges = connect.models("Judge to tune", _JUDGE, 1)
        with show.toolbar():
            writers = connect.models("Model that drafts, if not the judge", _WRITER, 1)
        with st.expander("Price and budget", type="compact"):
            judge_specs = run_start.priced(judges, "tuning price")
            writer_specs = run_start.priced(writers, "writer price")
            budget = run_start.budget_field()
        if not judge_specs:
            raise UserError(tuning.why_not(results) or "Choose the judge to tune.")
        keys = connect.keys_of([*judges.values(), *writers.values()])
        plan = tuning.plan(results, judge_specs[0], next(iter(writer_specs), None), Terms(budget), keys, run_code=False)
        for warning in plan.warnings:
            text.notice(warning, "warning")
        text.plain(tuning.forecast(plan))
        if st.button("Start tuning", type="primary"):
            background.underway["tuning"][plan.pack] = background.Work(partial(tuning.in_the_background, plan))
            del st.session_state["tuning"]
            st.rerun()


def _watch(pack: str) -> None:
    with st.container(border=True):
        text.heading("Tuning the judge. Closing this tab does not stop it.")
        work_progress.watch("tuning", pack, on_end=lambda: st.session_state.update({"just tuned": pack}))


def _outcome(results: Results, latest: Tuning) -> None:
    pack = results.benchmark.name
    needs_judging = any(row.outdated for row in leaderboard.summaries(results))
    is_news = st.session_state.get("just tuned") == pack or (
        needs_judging and any(trial.kept for trial in latest.trials)
    )
    with st.expander(f"The last tuning of {text.as_label(latest.judge)}", expanded=is_news, icon=":material/tune:"):
        text.heading(wording.headline(latest.judge, latest.trials))
        for trial in latest.trials:
            text.notice(wording.in_words(trial), "good" if trial.in_the_pack else "neutral")
            if trial.edited_to is not None:
                text.note(
                    "It was edited since, and those figures are for the draft."
                    if trial.edited_to
                    else "It was dropped."
                )
            if trial.in_the_pack:
                _guidance(pack, trial)
        if any(trial.kept for trial in latest.trials) and not access.read_only():
            text.note("A change of guidance needs new verdicts. Agreement leaves out the ratings that it came from.")
            if st.button("Judge again", type="primary", icon=":material/gavel:"):
                st.session_state["judging"] = pack, runs.to_judge(results, [])[-1]
                url.go("runs", benchmark=pack)


def _guidance(pack: str, trial: Trial) -> None:
    if access.read_only():
        text.plain(trial.in_the_pack)
        return
    key = digest([pack, trial.criterion, trial.in_the_pack])
    new = st.text_area(
        "Its guidance", trial.in_the_pack, height="content", key=f"guidance {key}", persist_state="session"
    )
    with st.container(horizontal=True):
        is_saved = st.button("Save the guidance", key=f"save {key}")
        is_dropped = st.button("Drop it", key=f"drop {key}", type="tertiary", icon=":material/delete:")
    if is_dropped or (is_saved and new != trial.in_the_pack):
        tuning.edit(pack, trial.criterion, "" if is_dropped else new)
        text.later("Dropped the guidance." if is_dropped else "Saved the guidance.")
        st.rerun()
