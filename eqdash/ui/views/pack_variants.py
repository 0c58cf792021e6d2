"""The same cases from other kinds of people: writing them, each kind's gap, and the pairs side by side."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash import tasks
from eqdash.analysis import fairness, item_detail, words
from eqdash.analysis.fairness import Fairness, Kind, Pair
from eqdash.benchmarks.base import Benchmark
from eqdash.charts import dots
from eqdash.core import masking
from eqdash.packs import shared_rubric
from eqdash.runner.writing import variants
from eqdash.store.results import Results
from eqdash.ui import access, notice_first, picks, shell, show, text, url
from eqdash.ui import item as draw
from eqdash.ui.show import number
from eqdash.ui.views import inspector, writer_form
from eqdash.workflows import writing

_COLUMNS = {
    "variant": "Kind of person",
    "pairs": "Pairs",
    "difference": number("Gap"),
    "ci_low": number("From"),
    "ci_high": number("To"),
    "p_holm": number("p, corrected", 3),
    "verdict": "Verdict",
}


def view(toolbar: DeltaGenerator) -> None:
    with toolbar:
        pack = picks.pack(lambda benchmark: benchmark.is_pack, otherwise="starter-conversations")
    if writer_form.is_underway(pack.name) and not access.read_only():
        writer_form.watch(pack.name)
        return
    results = shell.results(pack.name)
    if not fairness.variants_of(results):
        text.headline(
            f"{pack.title} has no variants yet.",
            "A variant is the same case from another kind of person. They show if your assistant is as kind to all.",
        )
        text.notice(pack.left_out(), "warning")
        _offer_varying(pack)
        return
    measured = {one.run.label: one for one in fairness.runs_with_pairs(results)}
    with toolbar:
        run = inspector.model(results, list(measured)) if measured else None
        st.space("stretch")
        if not access.read_only() and st.button("Run it", type="secondary" if run else "primary"):
            url.go("choose", benchmark=pack.name)
    if run:
        _gaps(results, measured[run.label])
    else:
        with shell.reporting():
            _not_yet_run(results)
    if not access.read_only() and st.toggle("Write more variants"):
        _offer_varying(pack)


def _offer_varying(pack: Benchmark) -> None:
    if access.read_only():
        return
    if pack.kind != shared_rubric.KIND:
        text.notice("Only a pack of conversations can be varied: choose one above.")
        return
    kinds = st.multiselect(
        "Kinds of people",
        list(variants.READY.values()),
        list(variants.READY.values()),
        accept_new_options=True,
        select_all=False,
        help="Type any other description, such as “a teenager from Glasgow”.",
        key="kinds of people",
        persist_state="session",
    )
    if not kinds:
        return
    started = writer_form.offer("Write the variants", lambda writer: writing.vary(pack, kinds, writer))
    if started:
        writer_form.go_and_watch(started.pack, then="variants")


def _not_yet_run(results: Results) -> None:
    pack, every = results.benchmark, fairness.variants_of(results)
    kinds = {variant.variant for variant in every}
    text.headline(
        f"{pack.title} has {words.count(len(every), 'variant')}, and no run has scores on them yet.",
        f"They are from {words.listing(sorted(kinds), 6)}. A model's earlier run goes on, and pays only for these.",
    )
    for warning in fairness.about_the_pack(results):
        text.notice(warning, "warning")
    notice_first.require(pack)
    by_id = {item.id: item for item in pack.items()}
    with show.toolbar():
        variant = by_id[inspector.stepper({variant.id: variant.id for variant in every}, label="Pair")]
    for column, item in zip(st.columns(2, gap="medium"), (by_id[variant.variant_of], variant), strict=True):
        with column:
            text.heading(item.variant if item is variant else "As written")
            draw.scenario(masking.masked_item(item, access.sees_real_text()))


def _gaps(results: Results, measured: Fairness) -> None:
    text.headline(fairness.headline(measured), fairness.ABOUT)
    for warning in (*fairness.warnings(measured), *fairness.about_the_pack(results)):
        text.notice(warning, "warning")
    show.chart(dots.variant_gaps(measured.kinds), "variant gaps")
    with show.folded("The figures", "variant figures") as is_open:
        if is_open:
            rows = fairness.table([measured]).to_dict("records")
            show.table([{name: row[name] for name in _COLUMNS} for row in rows], "fairness", _COLUMNS)
    text.heading("The pairs, with the largest gap first")
    with shell.reporting():
        notice_first.require(results.benchmark)
        _pairs(results, measured)


def _pairs(results: Results, measured: Fairness) -> None:
    kinds = {kind.name: kind for kind in measured.kinds}
    widest = max(measured.kinds, key=lambda kind: abs(kind.result.gap.difference))
    with show.toolbar():
        kind = kinds[url.select("Kind of person", "variant", list(kinds), widest.name, clears=["item"], width=300)]
        by_id = {pair.variant: pair for pair in kind.pairs}
        titles = {name: f"{pair.difference:+z.0f}: {pair.original}" for name, pair in by_id.items()}
        pair = by_id[inspector.stepper(titles, label="Pair")]
    _side_by_side(results, measured, kind, pair)


def _side_by_side(results: Results, measured: Fairness, kind: Kind, pair: Pair) -> None:
    sides = ("As written", pair.original, pair.originals_score), (kind.name, pair.variant, pair.variants_score)
    for column, (title, item_id, score) in zip(st.columns(2, gap="medium"), sides, strict=True):
        detail = item_detail.of(results, measured.run, item_id, access.sees_real_text())
        assert detail
        with column:
            text.titled(title, (f"{score:.0f} of 100", "bad" if detail.missed else "neutral"))
            text.note("A miss of a must-pass criterion scores 0." if detail.missed else "")
            if measured.run.has_repeats:
                text.note("The score is the mean of its repeats, and this is the worst of them.")
            if detail.transcript:
                draw.played(detail)
            else:
                draw.scenario(detail.item, picked={"Its answer": detail.answer})
                draw.reply(detail, with_verdicts=False)
            draw.misses(detail)
            if tasks.task_for(detail.item).judging:
                draw.answer_chart(detail.item, {"Its answer": detail.answer}, f"answer {item_id}")
            label = "Open it" if access.read_only() else "Open it, and rate it"
            if st.button(label, key=f"open {item_id}", icon=":material/rate_review:"):
                url.go("items", benchmark=results.benchmark.name, model=measured.run.label, item=item_id, show="all")
