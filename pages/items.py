"""The items behind a score, worst first."""

from typing import NamedTuple

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import across_runs, item_detail, item_filters, items, leaderboard, misses, notes, panels, words
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks import eq_bench_4, vera_mh
from eqdash.core.records import REAL_TEXT, Item
from eqdash.endpoints import functions, presets
from eqdash.packs.tags import PRESENT
from eqdash.scoring import miss_rates
from eqdash.store.results import Results
from eqdash.tasks import must_pass_criteria
from eqdash.tasks.base import FAIL_LINE
from eqdash.ui import access, connect, kinds, notice_first, picks, shell, show, text, url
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
    more_like_these,
    transcripts,
)

SHOW = {
    "failed": "Failures",
    "all": "All items",
    "unreadable": "Unreadable",
    "refused": "Refused",
    "truncated": "Cut off",
    "error": "Endpoint errors",
}
SHOW_OF_REPEATS = {"flaky": "Flaky"}
SHOW_OF_MUST_PASS = {"missed": "Misses", "unchecked": "Unchecked", "must": "Must-pass"}
COLUMNS = {
    "item": "Item",
    "result": "Result",
    "miss": number("Miss on the emotion"),
    "dimension": "Dimension",
    "tags": "Tagged",
    "doubt": "Note",
    "gist": "Text",
}


class Selection(NamedTuple):
    """One play of each item that the filters keep, the score under which one has failed, and all that in words."""

    found: pd.DataFrame
    line: float
    said: str


def page() -> None:
    toolbar = show.toolbar()
    with toolbar:
        default = "eq-bench-v2" if shell.store().benchmark("eq-bench-v2").fetched else "starter-dialogues"
        results = picks.benchmark(
            default,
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
    runs = [row.label for row in (*shortlist, *leaderboard.summaries(results)) if row.has_scores]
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
    every = items.table(results, row)
    noted = notes.by_item(results, row)
    with toolbar:
        answers, line, summary = selection(results, row, every, others, notes.items_by_tag(noted))
    remarks = [summary, f"{row.source.capitalize()}, {row.date}."]
    if row.clearance.plays:
        remarks.append(f"Misses: {miss_rates.in_words(row.clearance)}.")
    remarks += misses.did_not_vary([row])
    if row.note:
        remarks.append(f"{row.note[0].upper()}{row.note[1:]}.")
    if row.panel:
        remarks.append(f"Judged by {panels.in_words([row.panel])[0]}.")
    if row.settings.revise:
        remarks.append(f"For the whole run, its {'revised' if row.revised else 'first'} pass counts.")
    text.headline(items.headline(results, row, line), " ".join([*remarks, benchmark.disclaimer]).strip())
    with st.container():
        item_notes.counts(notes.items_by_tag(noted))
    notice_first.require(benchmark)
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

    with st.container():
        more_like_these.form(benchmark, answers["asked"].tolist())
    names = answers["item"].tolist()
    repeats = dict(zip(names, answers["repeat"].tolist(), strict=True))
    one_item(results, toolbar, row, {name: items.title(lines[name]) for name in names}, repeats, line)
    with toolbar:
        more_like_these.offer(benchmark)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.heading("All of these items")
        item_notes.offer_saving(results, answers["asked"].tolist(), noted)
    distances = answers["miss"].tolist() if "miss" in answers else [None] * len(answers)
    table = [
        {"item": name, "result": items.result(results, row.key, name, line)}
        | {"dimension": lines[name].dimension, "gist": lines[name].gist}
        | {"tags": ", ".join(dict.fromkeys(note.tag for note in noted.get(name, ()) if note.tag))}
        | {"miss": miss, "doubt": "Strong models fail it too" if name in doubts else ""}
        for name, miss in zip(names, distances, strict=True)
    ]
    inspector.picker(table, f"items-{benchmark.name}", COLUMNS, "item")


def selection(
    results: Results, row: RunSummary, every: pd.DataFrame, others: list[RunSummary], by_tag: dict[str, set[str]]
) -> Selection:
    task, each_item = results.benchmark.task, items.each_item(results, row.key)
    families, emotions = item_filters.topics(each_item)
    default = "failed" if task.scores_the_model and items.fails(results, every).any() else "all"
    shows = SHOW | (SHOW_OF_MUST_PASS if results.benchmark.has_must_pass else {})
    if row.has_repeats:
        shows |= SHOW_OF_REPEATS
    if len(row.panel) > 1:
        shows |= {"split": "Judges split"}
    status = url.select("Show", "show", shows, default, clears=["item"], width=130)
    with url.popover("Filter", icon=":material/filter_list:"):
        family = inspector.narrow("Emotion family", "family", families)
        emotion = inspector.narrow("Emotion", "emotion", emotions)
        dimensions = sorted(set(each_item["dimension"].tolist()) - {""})
        dimension = inspector.narrow("Dimension" if task.scores_the_model else "Writer", "dimension", dimensions)
        criterion = inspector.narrow("Criterion", "criterion", item_filters.criteria_of(each_item))
        tags = {"": "Any"} | {tag: f"{tag} ({len(names):,})" for tag, names in by_tag.items()}
        if by_tag:
            tagged = url.select("Tagged", "tagged", tags, clears=["item"])
        else:
            tagged = url.value_of("tagged", tags)
        text = url.text_input("Item or reply contains", "text", clears=["item"])
        line = FAIL_LINE
        if task.scores_the_model and not task.right_or_wrong:
            line = float(url.select("An item has failed under", "under", list(map(str, range(11))), "5"))
        passed = url.toggle("Only items that the rest of the shortlist passed", "passed", disabled=not others)

    answers, summary = every, shows[status]
    if status == "split":
        answers = every[every["split"]]
    elif status == "missed":
        answers = every[every["has_missed"]]
    elif status == "must":
        answers = every[every["item"].isin([item.id for item in each_item["asked"] if must_pass_criteria(item)])]
    elif status == "flaky":
        failures = items.failures(results, row.key, line)
        answers = every[every["item"].isin([name for name, counts in failures.items() if counts.is_flaky])]
    elif status == "unchecked":
        answers = every[every["item"].isin([unchecked.item for unchecked in row.clearance.lacking_verdicts])]
    elif status == "failed" and criterion:
        answers = item_filters.missing(every, criterion, line)
    elif status != "all":
        answers = every[items.fails(results, every, line) if status == "failed" else every["status"] == status]
    if family or emotion:
        answers = item_filters.about(results, answers, family, emotion)
        summary = f"{summary} on {emotion or family}"
    if dimension:
        answers = answers[answers["dimension"] == dimension]
        summary = f"{summary} in {dimension}"
    if criterion:
        answers = item_filters.on_criterion(answers, criterion)
        summary = f"{summary} judged on “{words.clipped(criterion, 60)}”"
    if tagged:
        answers = answers[answers["item"].isin(by_tag[tagged])]
        summary = f"{summary} tagged “{tagged}”"
    if text:
        answers = item_filters.containing(results, row, answers, text, access.sees_real_text())
        summary = f"{summary} with “{text}”"
    if passed and others:
        answers = answers[answers["item"].isin(across_runs.passed_by(results, others, line))]
        summary += " that the rest of the shortlist passed"
    answers = items.one_for_each_item(answers)
    order = "the widest miss on it first" if "miss" in answers else "worst first"
    return Selection(answers, line, f"{summary}: {len(answers):,}, {order}.")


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
    benchmark = results.benchmark
    if st.query_params.get("model", row.label) != row.label:
        # Another run was ticked among the answers to this item.
        st.rerun()
    with toolbar:
        name = inspector.stepper(titles, known=items.lines(results, row.key))
        worst_repeat = items.lines(results, row.key)[name].repeat
        repeat = item_repeats.choose(results, row, name, repeats.get(name, worst_repeat))
        if benchmark.task.open_question and st.button("Send to the probe", icon=":material/bolt:", type="primary"):
            if row.source == "measured" and (row.endpoint != presets.PYTHON or row.model in functions.offered()):
                connect.suggest("probe", row.endpoint, row.model)
            url.go("probe", benchmark=benchmark.name, item=name.partition("~")[0] if row.settings.rotate else name)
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
        failures = items.failures(results, row.key, line)[name]
        labels: list[tuple[str, Tone]] = [(tag, "neutral") for tag in (item.dimension, *tags_shown(item))]
        if failures.is_of_several:
            labels.insert(0, (failures.in_words(), "bad" if failures.failed else "good"))
        text.titled(f"Item {name}", *labels)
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
        item_notes.on_item(results, row, name)
    with right:
        title = f"{row.short}, repeat {repeat}" if row.has_repeats else row.short
        text.titled(title, draw.grade(item, detail.status, detail.score, line, bool(detail.missed), detail.hitch))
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
