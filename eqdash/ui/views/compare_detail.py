"""The Compare page's detail: where two models part, what they cost, and the report."""

import streamlit as st

from eqdash.analysis import boards, changes, compare, compare_breakdown, item_detail, items, panels, trust, words
from eqdash.analysis import head_to_head as pairwise
from eqdash.analysis.compare import Pair
from eqdash.analysis.head_to_head import OnItem, PairwiseResult
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import experts
from eqdash.charts import by_topic, dots, scatter
from eqdash.core import masking
from eqdash.report import full
from eqdash.scoring import summary
from eqdash.store.results import Results
from eqdash.ui import access, kinds, notice_first, picks, shell, show, text, url
from eqdash.ui import item as draw
from eqdash.ui.show import number
from eqdash.ui.views import empty_states, inspector, what_changed


def report_button(results: Results, rows: list[RunSummary], absent: list[str]) -> None:
    """The report is on the shortlist, or on the leaders that the page shows while none of it has a result."""
    leaders = [row.label for row in rows] if len(absent) == len(picks.names()) else []
    names = [*picks.names(), *leaders]
    with st.popover("Report", icon=":material/description:", type="primary"):
        titles = picks.benchmarks()
        chosen = st.multiselect(
            "Benchmarks", list(titles), [results.benchmark.name], format_func=titles.__getitem__, select_all=False
        )
        with_text = not st.toggle("Leave out the text of items and replies")
        st.download_button(
            "Download the report",
            lambda: full.html(results.store, names, chosen, with_text),
            "eqdash-report.html",
            "text/html",
            on_click="ignore",
            disabled=not chosen,
            icon=":material/download:",
        )
        text.note("One HTML file that opens offline and prints.")


def _chosen(pairs: list[Pair]) -> Pair:
    """The pair that the URL names by its two models."""
    if len(pairs) == 1:
        return pairs[0]
    by_name = {" and ".join(sorted([pair.a.label, pair.b.label])): pair for pair in pairs}
    titles = {name: f"{pair.a.short} and {pair.b.short}" for name, pair in by_name.items()}
    return by_name[
        url.select("Pair", "pair", titles, clears=["item", "change"], label_visibility="collapsed", width=620)
    ]


def checked_by_people(results: Results, rows: list[RunSummary], pairs: list[Pair]) -> None:
    sentences = trust.behind(results, rows, pairs)
    if not sentences:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        text.notice("\n".join(sentences))
        if st.button("Check the judge", icon=":material/gavel:"):
            url.go("judges", benchmark=results.benchmark.name)


def head_to_head(outcomes: list[PairwiseResult], whose: str) -> None:
    text.heading("Head to head")
    text.note(whose)
    show.chart(dots.win_shares(outcomes), "win shares")
    for outcome in outcomes[:15]:
        text.notice(pairwise.sentence(outcome), "good" if outcome.winner else "neutral")


def what_it_changed(results: Results, pair: Pair) -> bool:
    """Says whether the reader has opened a count, whose items are then shown here."""
    if not changes.can_be_told(results, pair):
        return False
    pair = changes.newer_first(results, pair)
    opened = what_changed.draw(results, pair)
    lines = items.lines(results, pair.a.key)
    in_both = [item for item in opened if item in items.lines(results, pair.b.key)]
    if in_both:
        _stepping(results, (pair.b, pair.a), {item: items.title(lines[item]) for item in in_both}, {}, "Item")
    elif opened:
        empty_states.offer_misses(results, [pair.a], place="changed")
    return bool(opened)


def where(results: Results, pairs: list[Pair], met: list[PairwiseResult]) -> None:
    benchmark = results.benchmark
    text.heading("Where they part")
    pair = _chosen(pairs)
    if len(pairs) > 1 and what_it_changed(results, pair):
        return
    fetched = bool(pair.a.path and pair.b.path)
    charts = {
        "dimension": (
            compare_breakdown.by_dimension(results, pair),
            benchmark.unit if benchmark.runnable else "Sub-score",
        )
    }
    if pair.gap and fetched and benchmark.emotion_error:
        axis = "Mean error (lower is better)" if benchmark.emotion_error == "distance" else "Items missed (%)"
        charts["family of emotions"] = compare_breakdown.by_emotion(results, pair), axis
    charts = {name: chart for name, chart in charts.items() if len(chart[0])}
    for column, (name, (scores, axis)) in zip(st.columns(len(charts) or 1), charts.items(), strict=False):
        with column:
            text.note(f"By {name}, the widest gap first. These smaller gaps are not tested.")
            series = {
                row.short: {words.dimension(topic): value for topic, value in scores[["topic", side]][:13].to_numpy()}
                for side, row in (("a", pair.a), ("b", pair.b))
            }
            show.chart(by_topic.beside(series, axis), f"by {name}")
    choices = {
        transcript_pair.item: transcript_pair
        for outcome in met
        if (outcome.a, outcome.b) == (pair.a, pair.b)
        for transcript_pair in outcome.items
    }
    if choices or (pair.gap and fetched):
        _items(results, pair, choices)
    elif pair.gap:
        shell.offer_fetch(benchmark.name, "The emotions and items where they part need the public files.")
    elif benchmark.name == "eq-bench-4":
        if st.button("Read their conversations side by side", icon=":material/forum:"):
            url.go("items", benchmark=benchmark.name, model=pair.a.label, beside=pair.b.label)
    elif benchmark.name in experts.RATINGS:
        if st.button("See each against the experts", icon=":material/gavel:"):
            url.go("judges", benchmark=benchmark.name, checking=pair.a.label)
    elif not charts:
        text.note("These two have no items or sub-scores in common.")


def _items(results: Results, pair: Pair, choices: dict[str, OnItem]) -> None:
    lines, titles = items.lines(results, pair.a.key), {}
    for item, difference in compare_breakdown.parting_items(results, pair)[["item", "difference"]].to_numpy():
        better = pair.a if difference > 0 else pair.b
        titles[item] = f"{better.short} did better on {items.title(lines[item])}"
    for item, chosen in choices.items():
        if chosen.share != 0.5:
            preferred = pair.a if chosen.share > 0.5 else pair.b
            titles.setdefault(item, f"{preferred.short} was preferred on {items.title(lines[item])}")
    if titles:
        _stepping(results, (pair.a, pair.b), titles, choices, "Items where they part, the widest gap first")
    else:
        text.note("The judge prefers neither on any item." if choices else "They score the same on every item.")


def _telling_repeats(results: Results, sides: tuple[RunSummary, RunSummary], item: str) -> tuple[int, int]:
    """The repeats that show the gap: the best of the run that did better, and the worst of the other."""
    a, b = (items.repeats(results, row.key)[item] for row in sides)
    mean_of_a, mean_of_b = (summary.mean_of_repeats(line.score for line in lines) or 0 for lines in (a, b))
    if mean_of_a > mean_of_b:
        return items.best_repeat(results, sides[0].key, item), b[0].repeat
    return a[0].repeat, items.best_repeat(results, sides[1].key, item)


@st.fragment
@shell.reporting()
def _stepping(
    results: Results,
    sides: tuple[RunSummary, RunSummary],
    titles: dict[str, str],
    choices: dict[str, OnItem],
    label: str,
) -> None:
    """A fragment, so that going to the next item leaves the rest of the page alone."""
    notice_first.require(results.benchmark)
    with show.toolbar():
        chosen = inspector.stepper(titles, label=label)
    shell.redraw_if_changed(results)
    repeats = (1, 1) if chosen in choices else _telling_repeats(results, sides, chosen)
    opened = (
        item_detail.of(results, row, chosen, access.sees_real_text(), repeat)
        for row, repeat in zip(sides, repeats, strict=True)
    )
    details = [detail for detail in opened if detail]
    if any(len(items.repeats(results, row.key).get(chosen, ())) > 1 for row in sides):
        sentences = (
            f"{row.short}: {items.result(results, row.key, chosen)}, and this is repeat {repeat}."
            for row, repeat in zip(sides, repeats, strict=True)
        )
        text.note(" ".join(sentences))
    item = details[0].item
    answers = {row.short: detail.answer for row, detail in zip(sides, details, strict=True)}
    mask = masking.mask_for(items.lines(results, sides[0].key)[chosen].asked, access.sees_real_text())
    is_rated = results.benchmark.task.emotion_error == "distance"
    left, right = st.columns(2, gap="medium") if is_rated else (st.container(), None)
    with left:
        if all(detail.transcript for detail in details):
            kinds.of(item).backstory(item, True)
        else:
            draw.scenario(item, picked=answers)
        if chosen in choices:
            for choice in choices[chosen].choices:
                first = sides[0 if choice.a_first else 1].short
                picked = {1.0: f"chose {sides[0].short}", 0.0: f"chose {sides[1].short}"}.get(
                    choice.share, "called a tie"
                )
                text.note(
                    f"Shown {first} first, {panels.in_words([(choice.judge,)])[0]} {picked}. {mask(choice.reason)}"
                )
    if right:
        with right:
            draw.answer_chart(item, answers, "both")
    for column, row, detail in zip(st.columns(2, gap="medium"), sides, details, strict=True):
        with column:
            text.titled(row.short, draw.grade_of(detail))
            draw.misses(detail)
            if detail.transcript:
                draw.feelings(detail, row.label)
                draw.played(detail)
                draw.verdicts(detail)
            else:
                draw.reply(detail)
            if results.benchmark.task.judging:
                draw.answer_chart(item, {row.short: detail.answer}, row.label)


def cost(results: Results, rows: list[RunSummary]) -> None:
    if all(row.score is None for row in rows):
        return
    values = {
        "per_thousand": {row: compare.cost_per_thousand(row) for row in rows},
        "seconds": {row: row.seconds for row in rows},
        "price": {row: compare.blended_price(row) for row in rows},
    }
    axes = {
        "per_thousand": "Dollars for 1,000 items",
        "seconds": "Median seconds for a reply",
        "price": "List price in dollars for a million tokens",
    }
    known = [name for name in axes if any(values[name][row] and row.score is not None for row in rows)][:2]
    text.heading("Cost and speed")
    if not known:
        text.note("No cost, price or latency is known for these models. A run made here records them.")
        return
    for column, name in zip(st.columns(len(known)), known, strict=True):
        with column:
            size = (scatter.WIDE if len(known) == 1 else scatter.HALF, 300)
            show.chart(
                scatter.labelled(scatter.of_scores(values[name]), (axes[name], results.benchmark.unit), size=size), name
            )
    columns = {
        "label": "Model",
        "score": number(results.benchmark.unit, words.decimals(results.benchmark)),
        "per_thousand": number(
            axes["per_thousand"], 3, "Empty where the price is unknown. The judge's calls are not included."
        ),
        "seconds": number(axes["seconds"], 2),
        "price": number(axes["price"], 2, "Three tokens in to one out."),
        "price_date": "Price date",
    }
    dates = {row: listed.price_date for row, listed in boards.with_prices(rows)}
    table = [vars(row) | {name: values[name][row] for name in values} | {"price_date": dates.get(row)} for row in rows]
    show.table(table, f"costs-{results.benchmark.name}", columns)
