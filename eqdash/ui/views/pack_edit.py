"""One pack as a table that can be edited."""

from collections import Counter
from functools import partial

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash import benchmarks
from eqdash.analysis import frames, words
from eqdash.core.tables import Table
from eqdash.logs import labels
from eqdash.packs import files, library, sheets
from eqdash.report import exports
from eqdash.scoring import baselines
from eqdash.ui import access, picks, shell, show, text, url

EDITABLE = 5000


def view(toolbar: DeltaGenerator) -> None:
    with toolbar:
        pack = picks.pack(lambda each: each.is_pack)
    items, own = pack.items(), pack.name in library.own()
    dimensions = Counter(item.dimension for item in items if item.dimension)
    across = f" across {words.listing(dimensions)}" if dimensions else ""
    checked = f"{sum(item.reviewed for item in items):,} reviewed by a person"
    labelled = f"{sum(item.labelled_by == 'model' for item in items):,} model-labelled"
    invitation = (
        ""
        if library.own() or access.read_only()
        else " Upload a spreadsheet or generate scenarios to make a pack of your own."
    )
    text.headline(
        f"{pack.title} has {words.count(len(items), f'{pack.kind} item')}{across}.",
        f"{labelled}, {checked}.{invitation}",
    )
    text.notice(baselines.giveaway(pack), "warning")
    text.notice(pack.repeats(), "warning")
    with toolbar:
        st.space("stretch")
        with st.popover("Download", icon=":material/download:"):
            for form in ("xlsx", "csv"):
                st.download_button(
                    f"The pack as {form}",
                    partial(sheets.written, items, form),
                    f"{pack.name}.{form}",
                    on_click="ignore",
                )
            st.download_button(
                "The pack as JSON Lines", lambda: files.to_jsonl(items), f"{pack.name}.jsonl", on_click="ignore"
            )
            st.download_button(
                "Its prompts, to answer elsewhere",
                lambda: exports.encoded(exports.prompts(pack), "xlsx"),
                f"{pack.name}-prompts.xlsx",
                on_click="ignore",
            )
        if not access.read_only() and st.button("Run it", type="primary", icon=":material/play_arrow:"):
            url.go("runs", benchmark=pack.name)
    table = sheets.table_of(items[:EDITABLE])
    frame = pd.DataFrame(list(table.rows.values()), columns=table.header, dtype=str)
    if access.read_only() or len(items) > EDITABLE:
        show.table(frames.cells(frame), pack.name, {name: name for name in table.header})
        text.note(
            f"These are the first {EDITABLE:,}. To edit so large a pack, download it and upload it again."
            if len(items) > EDITABLE
            else ""
        )
        return
    edited = st.data_editor(
        frame,
        num_rows="dynamic",
        hide_index=True,
        height=400,
        placeholder="",
        key=f"editor {pack.name} {library.version(items)}",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = (
            pack.name
            if own
            else st.text_input("Save a copy as", f"my-{pack.name.removeprefix('starter-')}", width=260).strip()
        )
        save = st.button("Save", key=f"save {pack.name}", disabled=own and edited.equals(frame))
        if own:
            with st.popover("Delete the pack", icon=":material/delete:"), shell.reporting():
                text.plain(f"Delete {pack.name}? Its runs stay readable, and keep their scores.")
                if st.button("Yes, delete it", type="primary", key=f"delete {pack.name}"):
                    labels.delete_pack(pack.name)
                    text.later(f"Deleted {pack.name}.")
                    st.rerun()
    if save:
        with shell.reporting():
            rows = {number: list(cells) for number, cells in enumerate(edited.fillna("").to_numpy(), 1) if any(cells)}
            changed = sheets.items_of(Table(table.header, rows))
            # A row that was not touched stays the very item it was, so its paid answers still match.
            untouched = {tuple(cells): item for cells, item in zip(table.rows.values(), items, strict=True)}
            changed = [untouched.get(tuple(cells), item) for cells, item in zip(rows.values(), changed, strict=True)]
            if not own:
                benchmarks.check_unused(name)
            library.save(name, changed)
            text.later(f"Saved {name}. Answers to items that did not change are kept.")
            url.go("scenarios", benchmark=name)
