"""One pack as a table that can be edited."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash import tasks
from eqdash.analysis import runs, words
from eqdash.benchmarks.base import Benchmark
from eqdash.core import masking
from eqdash.core.errors import UserError
from eqdash.core.records import Item, digest
from eqdash.packs import drafts, editing, files, library, sheets
from eqdash.report import exports
from eqdash.scoring import baselines
from eqdash.ui import access, notice_first, picks, shell, show, text, url
from eqdash.ui.views import pack_draft, pack_policy, pack_tools
from eqdash.workflows import managing

EDITABLE = 5000
MOST_CRITERIA = 400
HOW_TO_MARK = (
    "In the columns on the right, type “yes” under “must 2” if criterion 2 must pass. A negative weight marks a fault."
)


def _headline(pack: Benchmark, items: Sequence[Item]) -> str:
    size = f"{pack.title} has {words.count(len(items), 'case')}"
    if not pack.task.judging:
        return f"{size} with right answers, so it needs no judge."
    must_pass = sum(bool(tasks.must_pass_criteria(item)) for item in items)
    if not must_pass:
        return f"{size}, and no must-pass criterion that would stop a release."
    return f"{size}, with a must-pass criterion on {must_pass:,}."


def view(toolbar: DeltaGenerator) -> None:
    with toolbar:
        pack = picks.pack(lambda benchmark: benchmark.is_pack)
    items = pack.every_item()
    dimensions = Counter(item.dimension for item in items if item.dimension)
    across = f" The dimensions are {words.listing(dimensions)}." if len(dimensions) > 1 else ""
    checked = f"{sum(item.reviewed for item in items):,} reviewed by a person"
    labelled = f"{sum(item.labelled_by == 'model' for item in items):,} model-labelled"
    if library.own() or access.read_only():
        invitation = ""
    else:
        invitation = " For a pack of your own, start one from your documents, or upload a spreadsheet."
    text.headline(_headline(pack, items), f"{labelled}, {checked}.{across}{invitation}")
    text.notice(baselines.giveaway(pack), "warning")
    text.notice(pack.repeats(), "warning")
    text.notice(pack.left_out(), "warning")
    with toolbar:
        st.space("stretch")
        with st.popover("Download", icon=":material/download:"):
            for form in ("xlsx", "csv"):
                st.download_button(
                    f"The pack as {form}",
                    partial(_masked_sheet, items, form),
                    f"{pack.name}.{form}",
                    on_click="ignore",
                )
            st.download_button(
                "The pack as JSON Lines",
                lambda: files.to_jsonl(list(map(masking.masked_item, items))),
                f"{pack.name}.jsonl",
                on_click="ignore",
            )
            st.download_button(
                "Its prompts, to answer elsewhere",
                lambda: exports.encoded(exports.prompts(pack), "xlsx"),
                f"{pack.name}-prompts.xlsx",
                disabled=not all(map(pack.task.is_one_reply, items)),
                on_click="ignore",
            )
        if pack.task.judging and pack.name in library.own() and not access.read_only():
            offer_rewording(pack)
            pack_policy.offer_policy(pack)
            pack_tools.offer_tools(pack)
        run = not access.read_only() and st.button("Run it", type="primary", icon=":material/play_arrow:")
    if run and notice_first.is_due(pack):
        url.go("runs", benchmark=pack.name)
    notice_first.require(pack)
    if access.read_only() or len(items) > EDITABLE:
        _show(pack)
    else:
        _edit(pack, then_run=run)
    if run and len(items) > EDITABLE:
        url.go("runs", benchmark=pack.name)


def _masked_sheet(items: Sequence[Item], form: str) -> bytes:
    return sheets.written(list(map(masking.masked_item, items)), form)


def offer_rewording(pack: Benchmark, first: str = "") -> None:
    """Change one criterion on every item that has it, and go on to have the replies judged again."""
    judging = pack.task.judging
    assert judging
    counts = Counter(criterion for item in pack.every_item() for criterion in judging.criteria(item))
    criteria = sorted(
        (criterion for criterion, _ in counts.most_common(MOST_CRITERIA)), key=lambda criterion: criterion != first
    )
    with st.popover("Reword a criterion", icon=":material/edit:"), shell.reporting():
        criterion = st.selectbox("Criterion to reword", criteria, width=480)
        wording = st.text_area("Its new words", criterion, key=f"reword {digest(criterion)}", persist_state="session")
        text.note(
            f"It is on {words.count(counts[criterion], 'item')}. People's ratings of the other criteria still count."
        )
        with st.container(horizontal=True):
            is_reworded = st.button("Reword it", type="primary")
            is_removed = st.button("Remove it from every item", type="tertiary", icon=":material/delete:")
        if is_removed:
            editing.remove_criterion(pack.name, criterion)
            text.later(f"Removed “{criterion}” from {words.count(counts[criterion], 'item')}.")
            st.rerun()
        if is_reworded and wording != criterion:
            changed = editing.reword(pack.name, criterion, wording)
            text.later(
                f"Reworded on {words.count(changed, 'item')}. Judge again, and rate it again on the Review page."
            )
            with suppress(UserError):
                st.session_state["judging"] = pack.name, runs.to_judge(shell.store().results(pack.name), [])[-1]
                url.go("runs", benchmark=pack.name)
            st.rerun()


def _show(pack: Benchmark) -> None:
    table = sheets.table_of(list(map(masking.masked_item, pack.every_item()[:EDITABLE])))
    rows = [dict(zip(table.header, cells, strict=True)) for cells in table.rows.values()]
    show.table(rows, pack.name, {name: name for name in table.header})
    if len(pack.every_item()) > EDITABLE:
        text.note(f"These are the first {EDITABLE:,}. To edit so large a pack, download it and upload it again.")


def _edit(pack: Benchmark, then_run: bool) -> None:
    is_own, notices = pack.name in library.own(), st.container()
    editor = pack_draft.of_pack(pack.name, pack.every_item())
    draft = editor.draft
    pack_draft.draw(editor)
    if judging := pack.task.judging:
        guarded = sum(bool(judging.must(item)) for item in pack.every_item())
        text.note(f"Items with a must-pass criterion: {guarded:,}. {HOW_TO_MARK}")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        copy = f"my-{pack.name.removeprefix('starter-')}"
        name = pack.name if is_own else st.text_input("Save a copy as", copy, width=260).strip()
        save = st.button("Save", key=f"save {pack.name}", disabled=is_own and not draft.is_edited)
        st.button("Discard the edits", disabled=not draft.is_edited, on_click=pack_draft.discard, args=(draft,))
        pack_draft.offer_columns(editor)
        if is_own:
            _offer_deleting(pack.name)
    if then_run and not draft.is_edited:
        url.go("runs", benchmark=pack.name)
    with notices:
        pack_draft.offer_earlier_edits(editor)
        if draft.base != drafts.rows_of(pack.every_item()):
            changed = f"{pack.name} was changed elsewhere while you edited it."
            text.notice(f"{changed} Your edits are kept, and Save joins them with those.", "warning")
        then = "scenarios" if save else None
        pack_draft.save(editor, name, pack.every_item(), "runs" if then_run else then)


def _offer_deleting(name: str) -> None:
    with st.popover("Delete the pack", icon=":material/delete:"), shell.reporting():
        text.plain(f"Delete {name}? Its runs stay readable, and keep their scores.")
        if st.button("Yes, delete it", type="primary", key=f"delete {name}"):
            managing.delete_pack(name)
            text.later(f"Deleted {name}.")
            st.rerun()
