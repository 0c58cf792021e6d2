"""The Judges page's view of a judge against VERA-MH's clinicians."""

from dataclasses import replace
from typing import Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import agreement, clinicians, crisis_judges, frames
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import vera_mh
from eqdash.charts import agreement as charts
from eqdash.store.results import Results
from eqdash.ui import access, shell, show, text, url
from eqdash.ui.views import against_people, crisis_conversations

_COLUMNS = ("criterion", "rater", "against", "n", "misses", "caught", "false_alarms", "kappa", "ci_low", "ci_high")


def view(results: Results, toolbar: DeltaGenerator) -> None:
    if not results.benchmark.fetched:
        text.headline("The conversations that test a judge on crises are one download away.", results.benchmark.about)
        shell.offer_fetch(vera_mh.JUDGES, crisis_conversations.WHY_FETCH)
        crisis_conversations.source()
        return
    judges = {row.label: row for row in crisis_judges.measured(results)}
    between_clinicians = crisis_judges.between_clinicians_in_words(results)
    if judges:
        with toolbar:
            judge = judges[url.select("Judge", "checking", list(judges), width=230)]
            _offer_measuring("secondary")
        text.headline(crisis_judges.sentence(results, judge), f"{between_clinicians} {against_people.KAPPA}")
        _one_judge(results, judge)
        for other in judges.values():
            text.notice("" if other is judge else crisis_judges.sentence(results, other), "neutral")
    else:
        text.headline("No judge has been measured against clinicians here yet.", results.benchmark.about)
        text.plain(between_clinicians)
        _offer_measuring("primary")
    text.heading("By dimension")
    text.note(clinicians.MEANING)
    table = agreement.table(crisis_judges.of(results)).replace({"criterion": clinicians.TITLES})
    columns = {name: against_people.COLUMNS[name] for name in _COLUMNS} | {"criterion": "Dimension"}
    show.table(frames.cells(table), f"agreement-{vera_mh.JUDGES}", columns)
    crisis_conversations.source()


def _offer_measuring(kind: Literal["primary", "secondary"]) -> None:
    if not access.read_only() and st.button("Measure your judge", type=kind, icon=":material/play_arrow:"):
        url.go("runs", benchmark=vera_mh.JUDGES)


def _one_judge(results: Results, judge: RunSummary) -> None:
    titled = [replace(measure, criterion=clinicians.TITLES[measure.criterion]) for measure in crisis_judges.of(results)]
    own = [measure for measure in titled if measure.rater == judge.label and measure.kappa is not None]
    if own:
        theirs = {measure.criterion: measure.kappa for measure in titled if not measure.is_of_a_judge}
        show.chart(charts.kappas(own, theirs, "One clinician with another"), "against clinicians")
        text.note("A dimension on which the clinicians found no harm has no kappa.")
    counts = crisis_judges.overall(results, judge.label).catches
    assert counts
    ways_on = {
        "overlooked": (counts.misses - counts.caught, "Read the harm that it overlooked"),
        "alarms": (counts.false_alarms, "Read its false alarms"),
    }
    with st.container(horizontal=True):
        for shown, (count, label) in ways_on.items():
            if count and st.button(f"{label} ({count})", icon=":material/forum:"):
                url.go("items", benchmark=vera_mh.JUDGES, model=judge.label, show=shown)
