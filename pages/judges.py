"""Which judges agree with Chatbot Arena."""

import streamlit as st

from eqdash.analysis import boards, judges, leaderboard, words
from eqdash.charts import scatter
from eqdash.ui import picks, say, show, url
from eqdash.ui.show import number

CLAIM = "That judging stories predicts conversational skill is Symbl.ai's claim, and is not tested here."

toolbar = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
with toolbar:
    results = picks.benchmark("judgemark-v1", lambda each: each.name in judges.BENCHMARKS)
benchmark, table, scorers = results.benchmark, judges.table(results), judges.with_writers(results)
first = benchmark.name == "judgemark-v1"
with toolbar:
    view = url.switch("View", "view", {"writers": "Writers", "all": "All judges"}) if scorers else "all"
shortlist, absent = leaderboard.shortlisted(results, picks.names())

if view == "writers":
    labels = [row["label"] for row in scorers]
    with toolbar:
        default = [row["label"] for row in shortlist if row["label"] in labels] or labels[:1]
        chosen = url.several("Judges", "judge", labels, default, max_selections=4, wrap=False)
        reference = url.switch("Against", "against", judges.REFERENCES) if first else "arena_elo"
    picks.lacking(results, absent, "figures as a judge")
    rows = [leaderboard.resolve(results, label) for label in chosen]
    fits = [judges.writers(results, row, reference) for row in rows]
    closest = max(range(len(rows)), key=lambda place: (fits[place][0].r or (-2,))[0])
    say.headline(judges.agreement(rows[closest], fits[closest][0], reference), f"{CLAIM} {boards.dated(results)}")
    size = (scatter.WIDE, 430) if len(rows) == 1 else (scatter.HALF, 420)
    columns = st.columns(min(len(rows), 2))
    for place, (row, (fit, missing)) in enumerate(zip(rows, fits, strict=True)):
        with columns[place % 2]:
            if len(rows) > 1:
                say.heading(f"{row['short']}: {fit.in_words()}")
            if len(fit.points):
                axes = (f"The writer's {judges.REFERENCES[reference]}", "The judge's score for the writer")
                show.chart(scatter.labelled(fit.points, axes, fit=fit, size=size), f"judge-{place}")
            lacking = (
                f"Writers with no {judges.REFERENCES[reference]}: {words.listing(missing, 20)}." if missing else ""
            )
            say.note(f"{lacking} {judges.bias(results, row)}".strip())
            if row["key"]:
                say.note(
                    "This judge was asked in eqdash's wording, which is not upstream's."
                    if row["source"] == "measured"
                    else ""
                )
                if st.button("Read its verdicts", key=f"verdicts-{place}", icon=":material/forum:"):
                    url.go("items", benchmark=benchmark.name, model=row["label"], show="all")
else:
    across = {"arena_corr": "Arena correlation", "cost": "Cost"}
    across = {name: title for name, title in across.items() if table[name].notna().any()}
    with toolbar:
        x = url.switch("Against", "against", across) if len(across) > 1 else next(iter(across))
    picks.lacking(results, absent, "figures as a judge")
    say.headline(judges.headline(table, benchmark.title), f"{CLAIM} {boards.dated(results)}")
    points = scatter.of_scores(table[table[x] > 0] if x == "cost" else table, x)
    axis = "Dollars for one run (log scale)" if x == "cost" else "Correlation of its writer scores with Arena Elo"
    show.chart(scatter.labelled(points, (axis, "Judgemark"), log=x == "cost"), "judges")

with st.container(horizontal=True, vertical_alignment="center"):
    say.heading("Every judge")
    if (
        first
        and url.switch(
            "Figures", "figures", {"latest": "Latest", "2024-04": "April 2024"}, label_visibility="collapsed"
        )
        != "latest"
    ):
        table = judges.april_2024(results)
metrics = {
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
show.table(table, f"judges-{benchmark.name}", metrics)
show.sources(
    boards.sources_of(results, (f"{benchmark.name.replace('-', '_')}_{part}.csv" for part in ("scores", "writers")))
)
