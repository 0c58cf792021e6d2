"""Which judges agree with Chatbot Arena, with experts, and with your own people."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import arena, best_judge, boards, frames, judges, leaderboard, ratings, trust, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import experts, vera_mh
from eqdash.benchmarks.base import Benchmark
from eqdash.charts import scatter
from eqdash.core.records import PEOPLE
from eqdash.store.results import Results
from eqdash.ui import picks, shell, show, text, url
from eqdash.ui.show import number
from eqdash.ui.views import against_arena, against_clinicians, against_people

CLAIM = "That judging stories predicts conversational skill is Symbl.ai's claim, and is not tested here."
FIRST = "judgemark-v1"
METRICS = {
    "judge": "Judge",
    "judgemark": number("Judgemark", 2),
    "ci_low": number("95% interval from"),
    "ci_high": number("to"),
    "recomputed": number("Recomputed", 2, "From the writer means. Two published scores differ for no known reason."),
    "arena_corr": number("Arena-Corr", 2, "Pearson's r between its writer scores and Arena Elo."),
    "eqb_corr": number("EQB-Corr", 2, "Pearson's r between its writer scores and EQ-Bench."),
    "std_dev": number("Spread", 2, "The standard deviation of its writer scores."),
    "self_bias": number("Self-bias", 2, "Points that it gives its own writing beyond what the panel predicts."),
    "family_bias": number("Family bias", 2, "The same for its vendor's other writers."),
    "bias_noise": number("Bias noise ±", 1, "Two standard deviations of the other writers' residuals."),
    "stability": number("Stability", 2),
    "separability": number("Separability", 2),
    "human_corr": number("Agreement with people", 2),
    "cost": number("Cost ($)", 2),
    "source": "Source",
    "date": "Date",
    "note": "Note",
}


def page() -> None:
    toolbar = show.toolbar()
    with toolbar:
        results = picks.benchmark(FIRST, checks_judges, follow=has_figures, judged=False)
    if results.benchmark.name == vera_mh.JUDGES:
        against_clinicians.view(results, toolbar)
        return
    if ratings.can_have(results.benchmark):
        against_people.view(results, toolbar)
        return
    with toolbar:
        views = {"writers": "Writers", "all": "All judges"}
        view = url.switch("View", "view", views) if judges.with_writers(results) else "all"
    name, table = results.benchmark.name, judges.table(results)
    shortlist, absent = leaderboard.shortlisted(results, picks.names())
    picks.lacking(results, absent, "figures as a judge")
    if view == "writers":
        writers(results, toolbar, shortlist)
    else:
        all_judges(results, toolbar, shortlist)
    with st.container(horizontal=True, vertical_alignment="center"):
        best = best_judge.by_experts(shell.results(experts.MENTALALIGN))
        text.notice(f"{trust.published_warning()} {best}", "warning")
        for name_of_study, label in (
            (vera_mh.JUDGES, "On crises"),
            (experts.MENTALALIGN, "Against clinical experts"),
            (experts.LEND_AN_EAR, "Against empathy experts"),
        ):
            if st.button(label, icon=":material/groups:"):
                url.go("judges", benchmark=name_of_study)

    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading("Every judge")
        dates = {"latest": "Latest", "2024-04": "April 2024"}
        if name == FIRST and url.switch("Figures", "figures", dates, label_visibility="collapsed") != "latest":
            table = judges.april_2024(results)
    show.table(frames.cells(table), f"judges-{name}", METRICS)
    files = [f"{name.replace('-', '_')}_{part}.csv" for part in ("scores", "writers")]
    show.sources(boards.sources_of(results, [arena.FILE] if name in arena.SKILLS else files))


def checks_judges(benchmark: Benchmark) -> bool:
    return benchmark.name in (*judges.BENCHMARKS, vera_mh.JUDGES) or ratings.can_have(benchmark)


def has_figures(benchmark: Benchmark) -> bool:
    """A pack that was picked on another page opens here only once people have rated it."""
    return not benchmark.task.judging or PEOPLE in shell.store().results(benchmark.name).judges


def writers(results: Results, toolbar: DeltaGenerator, shortlist: list[RunSummary]) -> None:
    """For up to four judges, the score that each gave every writer."""
    name = results.benchmark.name
    labels = [row.label for row in judges.with_writers(results)]
    with toolbar:
        default = [row.label for row in shortlist if row.label in labels] or labels[:1]
        chosen = url.several("Judges", "judge", labels, default, max_selections=4, wrap=False)
        reference = url.switch("Against", "against", judges.REFERENCES) if name == FIRST else "arena_elo"
    fits = [(leaderboard.resolve(results, label), *judges.writers(results, label, reference)) for label in chosen]
    closest, best, _ = max(fits, key=lambda fitted: fitted[1].r.value if fitted[1].r else -2)
    text.headline(judges.agreement(closest, best, reference), f"{CLAIM} {boards.dated(results)}")
    text.notice(judges.favours_itself(results, [row for row, *_ in fits]), "warning")
    text.note(judges.self_favour_unknown(results, [row for row, *_ in fits]))
    size = (scatter.WIDE, 430) if len(fits) == 1 else (scatter.HALF, 420)
    title, columns = judges.REFERENCES[reference], st.columns(min(len(fits), 2))
    for place, (row, fit, missing) in enumerate(fits):
        with columns[place % 2]:
            if len(fits) > 1:
                text.heading(f"{row.short}: {fit.in_words()}")
            points = frames.typed(fit.points, scatter.Point)
            if points:
                axes = (f"The writer's {title}", "The judge's score for the writer")
                show.chart(scatter.labelled(points, axes, fit=fit, size=size), f"judge-{place}")
            lacking = f"Writers with no {title}: {words.listing(missing, 20)}." if missing else ""
            text.note(f"{lacking} {judges.bias(results, row)}".strip())
            if row.source == "measured":
                text.note("This judge was asked in eqdash's wording, which is not upstream's.")
            if row.has_scores and st.button("Read its verdicts", key=f"verdicts-{place}", icon=":material/forum:"):
                url.go("items", benchmark=name, model=row.label, show="all")


def all_judges(results: Results, toolbar: DeltaGenerator, shortlist: list[RunSummary]) -> None:
    metrics = judges.metrics(results)
    values = {
        "arena_corr": {summary: figures.arena_corr for summary, figures in metrics.items()},
        "cost": {summary: figures.cost or None for summary, figures in metrics.items()},
    }
    across = {"arena_corr": "Arena correlation", "cost": "Cost"}
    across = {
        name: title for name, title in across.items() if any(value is not None for value in values[name].values())
    }
    if results.benchmark.name in arena.SKILLS:
        across["arena_elo"] = "Arena rating"
    with toolbar:
        x = url.switch("Against", "against", across) if len(across) > 1 else next(iter(across))
    if x == "arena_elo":
        against_arena.view(results, shortlist)
        return
    text.headline(judges.headline(results, judges.table(results)), f"{CLAIM} {boards.dated(results)}")
    text.notice(judges.favours_itself(results, list(metrics)), "warning")
    text.note(judges.self_favour_unknown(results, list(metrics)[:1]))
    points = scatter.of_scores(values[x])
    if x == "cost":
        axis = "Dollars for one run (log scale)"
    else:
        axis = "Correlation of its writer scores with Arena Elo"
    show.chart(scatter.labelled(points, (axis, "Judgemark"), log=x == "cost"), "judges")


shell.show(page)
