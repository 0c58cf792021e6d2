"""The items behind a score, worst first."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import (
    across_runs,
    failures,
    item_detail,
    items,
    items_headline,
    last_used,
    leaderboard,
    misses,
    notes,
    panels,
    themes,
    words,
)
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import eq_bench_4, vera_mh
from eqdash.core import periods
from eqdash.core.records import REAL_TEXT, Item
from eqdash.packs.tags import PRESENT
from eqdash.scoring import miss_rates
from eqdash.store.results import Results
from eqdash.ui import access, kinds, notice_first, picks, shell, show, text, url
from eqdash.ui import item as draw
from eqdash.ui.kinds.rubric import what_it_tests
from eqdash.ui.show import number
from eqdash.ui.text import Tone
from eqdash.ui.views import (
    crisis_conversations,
    empty_states,
    inspector,
    item_clearance,
    item_notes,
    item_repeats,
    item_selection,
    more_like_these,
    theme_edits,
    theme_list,
    transcripts,
)

COLUMNS = {
    "item": "Item",
    "result": "Result",
    "miss": number("Miss on the emotion"),
    "dimension": "Dimension",
    "tags": "Tagged",
    "doubt": "Note",
    "gist": "Text",
}


def page() -> None:
    toolbar = show.toolbar()
    with toolbar:
        public = "eq-bench-v2" if shell.store().benchmark("eq-bench-v2").fetched else "starter-dialogues"
        results = picks.benchmark(
            picks.last_run_on(lambda benchmark: benchmark.runnable, otherwise=public),
            lambda benchmark: benchmark.runnable or benchmark.name in (eq_bench_4.BENCHMARK, vera_mh.MODELS),
            width=190,
            instead="{} has only published totals, with no items, so this shows another benchmark.",
        )
    is_about_a_judge = results.benchmark.name == vera_mh.JUDGES
    if is_about_a_judge or (results.benchmark.name == vera_mh.MODELS and not results.benchmark.runnable):
        crisis_conversations.one_by_one(toolbar, is_about_a_judge)
        return
    shortlist, absent = leaderboard.shortlisted(results, picks.names())
    if results.benchmark.name == eq_bench_4.BENCHMARK:
        transcripts.page(results, toolbar, shortlist, absent)
        return
    absent += [row.label for row in shortlist if not row.has_scores]
    picks.lacking(results, absent, "replies", "Read EQ-Bench 4's conversations")
    every = leaderboard.summaries(results)
    last = last_used.speaking_for(
        results, (row for row in every if row.source in ("measured", "imported") and row.replied)
    )
    runs = [row.label for row in (*shortlist, *filter(None, [last]), *every) if row.has_scores]
    if runs:
        with toolbar:
            row = inspector.model(results, list(dict.fromkeys(runs)))
        one_run(results, toolbar, row, [other for other in shortlist if other.has_scores and other is not row])
    else:
        empty_states.nothing_yet(results)


def one_run(results: Results, toolbar: DeltaGenerator, row: RunSummary, others: list[RunSummary]) -> None:
    benchmark = results.benchmark
    if not row.has_replies:
        text.headline(f"{row.short}'s replies on {benchmark.title} are one download away.", benchmark.about)
    items.check_replies(results, row)
    noted = notes.by_item(results, row)
    with toolbar:
        selection = item_selection.choose(results, row, others, notes.items_by_tag(noted))
    answers, line = selection.answers, selection.line
    remarks = [selection.summary, f"{row.source.capitalize()}, {row.date}."]
    if row.clearance.plays:
        remarks.append(f"Its rate of must-pass misses: {miss_rates.in_words(row.clearance)}.")
    remarks += misses.did_not_vary([row])
    if row.note:
        remarks.append(f"{row.note[0].upper()}{row.note[1:]}.")
    if row.panel:
        remarks.append(f"Judged by {panels.in_words([row.panel])[0]}.")
    if row.settings.revise:
        remarks.append(f"For the whole run, its {'revised' if row.revised else 'first'} pass counts.")
    findings = [of_the_selection(results, row, selection)]
    # Beside one week's count, that of all weeks would read as a contradiction. A must-pass miss is always told.
    if not (findings[0] and selection.period) or row.misses:
        findings.append(items_headline.of(results, row, line))
    text.headline("\n".join(filter(None, findings)), " ".join([*remarks, benchmark.disclaimer]).strip())
    with st.container():
        item_notes.counts(notes.items_by_tag(noted))
    notice_first.require(benchmark)
    with st.container():
        is_the_subject = selection.is_every_failure or selection.period is not None
        theme_list.draw(results, row, selection.grouping, selection.themes, is_the_subject)
    lines, doubts = items.lines(results, row.key), across_runs.doubtful(results, line)
    if answers.empty:
        # An item whose miss was just dismissed has left the filter, and stays on the screen.
        linked = st.query_params.get("item")
        if linked in lines:
            one_item(results, toolbar, row, {linked: items.title(lines[linked])}, {}, line)
        text.notice("No item matches.")
        if st.button("Show all items"):
            url.go("items", benchmark=benchmark.name, model=row.label, show="all")
        return

    names = answers["item"].tolist()
    repeats = dict(zip(names, answers["repeat"].tolist(), strict=True))
    one_item(results, toolbar, row, {name: items.title(lines[name]) for name in names}, repeats, line)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading("All of these items")
        item_notes.offer_saving(results, answers["asked"].tolist(), noted)
        more_like_these.offer(benchmark)
    with st.container():
        more_like_these.form(benchmark, answers["asked"].tolist())
    distances = answers["miss"].tolist() if "miss" in answers else [None] * len(answers)
    table = [
        {"item": name, "result": items.result(results, row.key, name, line)}
        | {"dimension": lines[name].dimension, "gist": lines[name].gist}
        | {"tags": ", ".join(dict.fromkeys(note.tag for note in noted.get(name, ()) if note.tag))}
        | {"miss": miss, "doubt": "Strong models fail it too" if name in doubts else ""}
        for name, miss in zip(names, distances, strict=True)
    ]
    inspector.picker(table, f"items-{benchmark.name}", COLUMNS, "item")


def of_the_selection(results: Results, row: RunSummary, selection: item_selection.Selection) -> str:
    """The finding about the theme or the period that was opened, if one was."""
    when = f"Of {periods.in_words(*selection.period)}, " if selection.period else ""
    if len(selection.themes) == 1 and selection.themes[0].is_a_kind:
        return when + themes.of_one_kind(selection.grouping, selection.themes[0])
    judged = failures.judged_in(results, row, selection.period) if selection.period else []
    if not judged:
        return ""
    if selection.criterion:
        held_to_it = [one for one in judged if one.was_held_to(selection.criterion)]
        missing = sum(selection.criterion in one.missed_criteria for one in held_to_it)
        name = words.clipped(selection.criterion.rstrip("."), 90)
        return f"{when}{missing:,} of the {words.count(len(held_to_it), 'judged conversation')} missed “{name}”."
    with_a_miss = sum(bool(one.missed_criteria) for one in judged)
    return f"{when}{with_a_miss:,} of the {words.count(len(judged), 'judged conversation')} missed a criterion."


@st.fragment
@shell.reporting()
def one_item(
    results: Results,
    toolbar: DeltaGenerator,
    row: RunSummary,
    titles: dict[str, str],
    repeats: dict[str, int],
    line: float,
) -> None:
    """A fragment, so that going to the next item leaves the filters and the table alone.

    `repeats` has, by item, the repeat that the filters found.
    """
    if st.query_params.get("model", row.label) not in (row.label, row.exact_name):
        # Another run was ticked among the answers to this item.
        st.rerun()
    with toolbar:
        name = inspector.stepper(titles, known=items.lines(results, row.key))
        worst_repeat = items.lines(results, row.key)[name].repeat
        repeat = item_repeats.choose(results, row, name, repeats.get(name, worst_repeat))
    shell.redraw_if_changed(results)
    # The box is there either way, so that what follows keeps its place and is not built anew.
    with st.container():
        text.notice(across_runs.doubtful(results, line).get(name, ""), "warning")
    detail = item_detail.of(results, row, name, access.sees_real_text(), repeat)
    assert detail
    item, everyone = detail.item, across_runs.everyone(results, detail.item, line)
    is_judged = results.benchmark.task.judging is not None
    left, right = st.columns([4, 3] if detail.transcript else 2, gap="medium")
    with left:
        of_its_plays = items.failures(results, row.key, line)[name]
        labels: list[tuple[str, Tone]] = [(tag, "neutral") for tag in (item.dimension, *tags_shown(item))]
        if of_its_plays.is_of_several:
            labels.insert(0, (of_its_plays.in_words(), "bad" if of_its_plays.failed else "good"))
        with st.container(horizontal=True, vertical_alignment="center"):
            text.titled(f"Item {name}", *labels)
            offer_the_probe(results, row, name)
        if detail.transcript:
            thoughts = any(message.thought for message in detail.transcript) and url.toggle(
                "Show their private thoughts", "thoughts"
            )
            draw.played(detail, thoughts)
            text.note(what_it_tests(item))
        else:
            draw.scenario(item, picked={"Its answer": detail.answer})
            if is_judged:
                text.note("The reply:")
                draw.reply(detail, with_verdicts=False)
        text.note(draw.label_note(item))
        theme_edits.reassign(results, row, name)
        item_notes.on_item(results, row, name)
    with right:
        title = f"{row.short}, repeat {repeat}" if row.has_repeats else row.short
        text.titled(title, draw.grade_of(detail, line))
        item_clearance.draw_for(results, row, detail)
        draw.feelings(detail, "item")
        others = [run for run in everyone if run.summary is not row]
        draw.answer_chart(item, {"Its answer": detail.answer}, "answer", others)
        if detail.transcript:
            kinds.of(item).backstory(item, True)
            if detail.answer is None:
                kinds.of(item).reference(item)
            draw.checks(detail)
            draw.verdicts(detail)
            draw.calls(detail)
        elif is_judged:
            draw.checks(detail)
            draw.verdicts(detail)
        else:
            draw.reply(detail)
        kinds.of(item).policy(item)
        draw.prompt(detail.prompt)
        item_notes.peoples_ratings(results, row, item, repeat)
    item_repeats.side_by_side_for(results, row, name, line)
    inspector.everyone(results, row, item, everyone, line)


def offer_the_probe(results: Results, row: RunSummary, name: str) -> None:
    benchmark = results.benchmark
    if benchmark.task.open_question and st.button("Send to the probe", icon=":material/bolt:", size="small"):
        item_id = name.partition("~")[0] if row.settings.rotate else name
        link = {"from": row.exact_name} if row.source in ("measured", "imported") else {}
        url.go("probe", benchmark=benchmark.name, item=item_id, **link)


def tags_shown(item: Item) -> list[str]:
    """A value that says nothing by itself, such as a number or "yes", goes with its name."""
    shown = []
    for name, value in list(item.tags.items())[:8]:
        if value == PRESENT or name == REAL_TEXT:
            shown.append(name)
        elif value.isalpha():
            shown.append(value)
        else:
            shown.append(f"{name}: {value}")
    return shown


shell.show(page)
