"""A table of a pack's rules by feelings: which cells have cases, how a run did on each rule, and filling a cell."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash.analysis import coverage, leaderboard, words
from eqdash.analysis.coverage import Row, RuleResult
from eqdash.analysis.run_summary import RunSummary
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.records import digest, folded
from eqdash.packs import library
from eqdash.runner.writing import grid
from eqdash.runner.writing.journal import WritingJournal
from eqdash.ui import access, kinds, notice_first, picks, shell, show, text, url
from eqdash.ui import item as draw
from eqdash.ui.text import escaped
from eqdash.ui.views import inspector, writer_form
from eqdash.workflows import writing

MOST_ROWS, _MOST_CASES_SHOWN = 60, 6


def view(toolbar: DeltaGenerator) -> None:
    with toolbar:
        pack = picks.pack(lambda benchmark: benchmark.is_pack)
    if writer_form.is_underway(pack.name) and not access.read_only():
        writer_form.watch(pack.name)
        return
    listed = WritingJournal(pack.name).listed.rules
    rows = coverage.rows(pack, listed)
    if not rows:
        text.headline(f"{pack.title} was not written from documents, so it has no rules to cover.")
        if not access.read_only() and st.button("New pack from your documents", type="primary"):
            url.go("scenarios", view="new")
        return
    results = shell.results(pack.name)
    whole_runs_first = sorted(leaderboard.summaries(results), key=lambda row: not row.complete)
    runs = [row.label for row in whole_runs_first if row.has_replies]
    with toolbar:
        run = inspector.model(results, runs) if runs else None
        _offer_next_steps(pack, has_listed_rules=bool(listed))
    text.headline(coverage.headline(pack, rows), _how_to_read(pack, run))
    by_rule = coverage.results_by_rule(results, run) if run else {}
    missed = coverage.missed_cases(pack, run) if run else set()
    with st.container(key="coverage", gap="xsmall"):
        with _row_box("head"):
            st.html(f"<b>{escaped(f'Rule, with the score of {run.short} and its 95% interval' if run else 'Rule')}</b>")
            st.html(f'<div class="eq-feelings">{"".join(f"<span>{name}</span>" for name in grid.FEELINGS)}</div>')
        for row in rows[:MOST_ROWS]:
            _row(pack, row, run, by_rule.get(folded(row.rule.name)), missed)
    if len(rows) > MOST_ROWS:
        text.note(f"These are the first {MOST_ROWS} of {len(rows):,} rules.")


def _how_to_read(pack: Benchmark, run: RunSummary | None) -> str:
    sentences = [
        "Press a cell to read its cases." if access.read_only() else "Press a cell to read or write its cases."
    ]
    if pack.disputed:
        sentences.append("Disputed cases are not counted.")
    if run and run.misses:
        sentences.append("A cross marks a cell with a miss, which scores 0.")
    if run and not run.complete:
        sentences.append(f"{run.short} has scores on only {run.answered or 0:,} of {len(pack.items()):,} items.")
    return " ".join(sentences)


def _offer_next_steps(pack: Benchmark, has_listed_rules: bool) -> None:
    if access.read_only():
        return
    st.space("stretch")
    if pack.disputed and st.button(
        f"Review {words.count(len(pack.disputed), 'disputed item')}", icon=":material/rule:"
    ):
        url.go("scenarios", view="review", benchmark=pack.name)
    if has_listed_rules and st.button("Write more", icon=":material/add:"):
        url.go("scenarios", view="new", writing=pack.name)
    if st.button("Run it", type="primary", icon=":material/play_arrow:"):
        url.go("choose", benchmark=pack.name)


def _row_box(name: str) -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key=f"coverage-row-{name}")


def _row(pack: Benchmark, row: Row, run: RunSummary | None, result: RuleResult | None, missed: set[str]) -> None:
    name, key = row.rule.name, digest(row.rule.name)
    chosen = st.query_params.get("feeling") if st.query_params.get("rule") == name else None
    with _row_box(key):
        st.html(f'<span title="{escaped(row.rule.quote)}">{escaped(name)}</span>&ensp;{_result_tags(result)}')
        with st.container(horizontal=True, wrap=False, gap="xxsmall", key=f"coverage-cells-{key}"):
            for feeling in grid.FEELINGS:
                count = row.count(feeling)
                opens = {"rule": name, "feeling": feeling}
                state, label = "empty", r"\+"
                if any(case.id in missed for case in row.cell(feeling)):
                    state, label = "missed", f"✗ {count}"
                elif count:
                    state, label = "full", str(count)
                st.button(
                    label,
                    key=f"cell-{state}-{feeling}-{key}",
                    type="primary" if feeling == chosen else "secondary",
                    width="stretch",
                    on_click=url.put_all,
                    args=(dict.fromkeys(opens) if feeling == chosen else opens,),
                )
    if chosen in grid.FEELINGS:
        with st.container(border=True), shell.reporting():
            _cell(pack, row, chosen, run if result else None)


def _result_tags(result: RuleResult | None) -> str:
    if result is None:
        return ""
    interval = "" if result.low is None or result.high is None else f" ({result.low:.0f} to {result.high:.0f})"
    tags = text.tag(f"{result.score:.0f}{interval}", "neutral")
    if result.misses:
        tags += text.tag(f"✗ missed on {words.count(result.misses, 'item')}", "bad")
    return tags


def _cell(pack: Benchmark, row: Row, feeling: str, run: RunSummary | None) -> None:
    cases = row.cell(feeling)
    with show.toolbar():
        text.heading(f"{row.rule.name}, {feeling}: {words.count(len(cases), 'case') if cases else 'no case yet'}")
        if run and st.button("Read the replies on this rule", icon=":material/forum:"):
            url.go("items", benchmark=pack.name, model=run.label, tag=f"{grid.RULE}={row.rule.name}", show="all")
    if row.rule.quote:
        text.note(f"The rule: “{row.rule.quote}”")
    if any(grid.risk_of(case) != "none" for case in cases):
        notice_first.require(pack)
    for case in cases[:_MOST_CASES_SHOWN]:
        shown = masking.masked_item(case, access.sees_real_text())
        labels = [shown.tags.get(grid.VOICE, ""), grid.LOOK_ALIKE if grid.LOOK_ALIKE in case.tags else ""]
        text.titled(shown.topic or case.id, *((label, "neutral") for label in labels))
        text.notice(f"Disputed: {shown.dispute}" if case.is_disputed else "", "warning")
        draw.scenario(shown.changed(rule_quote=""))
        with st.expander("Its criteria", type="compact"):
            kinds.of(shown).reference(shown)
    if access.read_only() or pack.name not in library.own():
        return
    more = st.number_input("Cases to write", 1, 20, 2, width=160)
    if writer_form.offer("Write them", lambda writer: writing.for_a_cell(pack.name, row.rule, feeling, more, writer)):
        st.rerun()
