"""The Judges page's view of a judge against people: published experts, or the team's own."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import agreement, best_judge, boards, frames, leaderboard, panels, ratings, runs, trust, words
from eqdash.analysis.agreement import Agreement, Disagreement
from eqdash.analysis.ratings import ALL, Ratings
from eqdash.benchmarks import experts
from eqdash.charts import agreement as charts
from eqdash.charts import score_chart
from eqdash.charts.scatter import Point
from eqdash.core import lookups
from eqdash.packs import library, shared_rubric
from eqdash.store.results import Results
from eqdash.ui import access, shell, show, text, url
from eqdash.ui import item as draw
from eqdash.ui.show import number
from eqdash.ui.text import Tone
from eqdash.ui.views import judge_tuning, pack_edit

MOST_CRITERIA, MOST_DISAGREEMENTS = 12, 6
KAPPA = "Kappa is 1 for perfect agreement, and 0 for no more than chance."
_TONES: dict[str, Tone] = {"yes": "good", "no": "warning"}
COLUMNS = {
    "criterion": "Criterion",
    "rater": "Rater",
    "against": "Against",
    "n": number("Transcripts", 0),
    "kappa": number("Kappa", 2, "Cohen's, with quadratic weights. It is empty where that can't be told yet."),
    "ci_low": number("95% interval from", 2),
    "ci_high": number("to", 2),
    "bias": number("Bias", 2, "How many points higher the rater scores, on average."),
    "model_r": number("Models' r", 2, "The correlation of the two raters' means for each model."),
    "pairs": number("Pairs of models", 0),
    "reversed": number("Reversed", 0, "Pairs that both tell apart, in opposite ways."),
    "misses": number("Misses", 0, "On a must-pass criterion: the transcripts in which the other side found a miss."),
    "caught": number("Caught", 0, "Those of the misses that the rater found too."),
    "false_alarms": number("False alarms", 0, "Misses that only the rater found."),
}


def view(results: Results, toolbar: DeltaGenerator) -> None:
    benchmark, scores = results.benchmark, ratings.of(results)
    agreements = agreement.of(scores)
    if why := trust.lacking(scores):
        text.headline(f"Does the judge agree with your people on {benchmark.title}?", why)
        _ways_on(results, scores)
        judge_tuning.view(results)
    else:
        _one_judge(results, toolbar, scores, agreements)
    if agreements:
        text.heading("Every rater and criterion")
        show.table(frames.cells(agreement.table(agreements)), f"agreement-{benchmark.name}", COLUMNS)
    show.sources(boards.sources_of(results))


def _ways_on(results: Results, scores: Ratings) -> None:
    name = results.benchmark.name
    with st.container(horizontal=True):
        if not access.read_only() and st.button("Rate some", type="primary", icon=":material/rate_review:"):
            url.go("review", benchmark=name)
        if not access.read_only() and not scores.scores.empty and st.button("Judge them", icon=":material/gavel:"):
            st.session_state["judging"] = name, runs.to_judge(results, [])[-1]
            url.go("runs", benchmark=name)


def _one_judge(results: Results, toolbar: DeltaGenerator, scores: Ratings, agreements: list[Agreement]) -> None:
    benchmark = results.benchmark
    judged = [measured for measured in agreements if measured.is_of_a_judge]
    judges = list(dict.fromkeys(measured.rater for measured in judged))
    on_the_board = [panels.labels(results.judges)[judge] for judge in results.panel if judge in results.judges]
    with toolbar:
        usual = next(
            (
                name
                for name in (*on_the_board, *(row.label for row in leaderboard.summaries(results)))
                if name in judges
            ),
            None,
        )
        judge = url.select("Judge", "checking", judges, usual, width=210)
        own = {measured.criterion: measured for measured in judged if measured.rater == judge}
        own = dict(sorted(own.items(), key=lambda pair: (pair[0] != ALL, pair[1].kappa is None)))
        titles = {criterion: words.clipped(trust.criterion_title(criterion), 90) for criterion in own}
        weakest = min(own, key=lambda criterion: (own[criterion].kappa is None, own[criterion].kappa or 0))
        first = next((criterion for criterion in ("empathy", ALL) if criterion in own), weakest)
        chosen = own[url.select("Criterion", "criterion", titles, first, width=270)]
        _actions(results, chosen)
    has_pairs = not all(measured.is_of_a_judge for measured in agreements)
    if benchmark.name not in experts.RATINGS:
        raters = f"Rated by {words.listing(scores.people)}."
    else:
        raters = boards.dated(results)
    remarks = [trust.leaning(chosen, scores), KAPPA]
    if has_pairs:
        remarks.append(trust.ONE_AGAINST_ONE)
    if benchmark.name in experts.RATINGS and not {"checking", "criterion"} & set(st.query_params):
        _every_judge(results, raters)
        text.heading(trust.sentence(chosen, agreements))
        text.note(" ".join(remarks))
    else:
        text.headline(trust.sentence(chosen, agreements), " ".join([*remarks, raters]))
        is_a_study = benchmark.name in experts.RATINGS
        text.notice(best_judge.by_experts(results) if is_a_study else best_judge.by_raters(agreements))
    judge_tuning.view(results)
    _charts(
        scores,
        agreements,
        [measured for measured in own.values() if measured.kappa is not None][:MOST_CRITERIA],
        chosen,
    )
    others = [measured for measured in own.values() if measured is not chosen]
    text.notice(trust.too_rare_in_words([row for row in others if row.criterion != ALL]), "neutral")
    others = [row for row in others if row.criterion == ALL or not trust.is_too_rare(row)]
    for measured in others[:MOST_CRITERIA]:
        answer = trust.verdict(measured, trust.peoples_own(agreements, measured.criterion)).answer
        text.notice(trust.sentence(measured, agreements), _TONES.get(answer, "neutral"))
    text.note(f"{len(others) - MOST_CRITERIA:,} more criteria are in the table." if others[MOST_CRITERIA:] else "")
    _reversals(results, chosen)
    _disagreements(results, scores, chosen)


def _every_judge(results: Results, source: str) -> None:
    """A published study opens on which of its judges agrees best."""
    text.headline(best_judge.by_experts(results), source)
    rows = [row for row in leaderboard.summaries(results) if row.score is not None]
    clicked = show.chart(score_chart.scores(rows, results.benchmark, {}), "every judge", clickable=True)
    if clicked:
        url.put("checking", clicked[0])
        st.rerun()


def _actions(results: Results, chosen: Agreement) -> None:
    benchmark = results.benchmark
    if access.read_only() or benchmark.name == experts.MENTALALIGN:
        return
    if benchmark.name == experts.LEND_AN_EAR:
        if st.button("Measure your judge", icon=":material/play_arrow:"):
            url.go("runs", benchmark=benchmark.name)
        return
    if st.button("Rate more", icon=":material/rate_review:"):
        url.go("review", benchmark=benchmark.name)
    if benchmark.kind == shared_rubric.KIND:
        judge_tuning.offer(results, chosen.rater)
    if benchmark.name in library.own():
        pack_edit.offer_rewording(benchmark, chosen.criterion)


def _charts(scores: Ratings, agreements: list[Agreement], with_a_kappa: list[Agreement], chosen: Agreement) -> None:
    means = agreement.model_means(scores.both(chosen.criterion, chosen.rater)).to_numpy()
    points = [
        Point(x, y, model.rpartition("/")[2], lookups.model(model.partition("@")[0]).vendor) for model, y, x in means
    ]
    columns = iter(st.columns(bool(with_a_kappa) + (len(points) > 1) or 1, gap="medium"))
    if len(points) > 1:
        with next(columns):
            show.chart(charts.model_means(points, scores.highest), "model means")
            text.note("Each dot is a model. Above the dashed line, the judge is more generous than people.")
    if with_a_kappa:
        with next(columns):
            peoples = {
                measured.criterion: trust.peoples_own(agreements, measured.criterion) for measured in with_a_kappa
            }
            clicked = show.chart(charts.kappas(with_a_kappa, peoples), "kappas", clickable=True)
            if clicked:
                url.put("criterion", clicked[0])
                st.rerun()
            text.note("Diamonds are how far people agree with each other." if any(peoples.values()) else "")


def _reversals(results: Results, chosen: Agreement) -> None:
    if not chosen.reversals:
        return
    text.heading("Pairs that it puts the wrong way round")
    columns = {
        "better": "People prefer",
        "worse": "The judge prefers",
        "peoples_gap": number("People's gap", 2),
        "raters_gap": number("The judge's gap", 2),
    }
    show.table([reversal._asdict() for reversal in chosen.reversals], f"reversed-{results.benchmark.name}", columns)


def _disagreements(results: Results, scores: Ratings, chosen: Agreement) -> None:
    if not (
        disagreements := agreement.largest_disagreements(scores, chosen.criterion, chosen.rater, MOST_DISAGREEMENTS)
    ):
        return
    name = results.benchmark.name
    text.heading("The largest disagreements")
    if name == experts.MENTALALIGN:
        text.note("The published ratings come with no text, so these can't be opened.")
    elif not results.benchmark.fetched:
        shell.offer_fetch(name, "The conversations behind these are public files that eqdash does not ship.")
    for place, disagreement in enumerate(disagreements):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            whose = f", by {disagreement.model}" if disagreement.model else ""
            gave = (
                f"the judge gave {disagreement.rater:.3g} of {scores.highest:g}, and people {disagreement.against:.3g}"
            )
            text.plain(f"Item {disagreement.item}{whose}: {gave}.")
            if name == experts.LEND_AN_EAR and results.benchmark.fetched:
                _published_conversation(results, disagreement, place)
            elif name not in experts.RATINGS and st.button("Read it", key=f"read {place}", icon=":material/forum:"):
                url.go(
                    "items",
                    benchmark=name,
                    model=disagreement.model,
                    item=disagreement.item,
                    show="all",
                    judge=chosen.rater,
                )


def _published_conversation(results: Results, disagreement: Disagreement, place: int) -> None:
    with st.popover("Read it", icon=":material/forum:", key=f"read {place}"):
        draw.scenario(next(item for item in results.benchmark.items() if item.id == disagreement.item))
