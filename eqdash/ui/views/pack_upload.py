"""Uploading a pack, and mending its mistakes on the page."""

from functools import partial
from pathlib import PurePath

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from eqdash import benchmarks
from eqdash.analysis import words
from eqdash.core import tables
from eqdash.core.records import Item
from eqdash.core.tables import Table
from eqdash.packs import columns, files, library, sheets, templates
from eqdash.packs.check import PackError
from eqdash.scoring import baselines
from eqdash.ui import item as draw
from eqdash.ui import shell, show, text, url

MENDED_AT_ONCE = 12
_LEAVE, _SHOW = "Leave it out", "Part of the question"
_KINDS = {
    "choice": "Choice: a question, its options and the right one.",
    "ratings": "Ratings: a dialogue, and how strongly one character feels a few emotions.",
    "rubric": "Rubric: a conversation, and the criteria that a judge scores the reply on.",
}


def view(toolbar: DeltaGenerator) -> None:
    text.headline(
        "Decide on your own cases: upload them as a spreadsheet.",
        "CSV, tab-separated text, xlsx or JSON Lines. The file stays on this machine.",
    )
    left, right = st.columns([3, 2], gap="medium")
    with right, st.container(border=True):
        text.heading("Start from a template")
        for kind, about in _KINDS.items():
            text.note(about)
            with st.container(horizontal=True):
                for form in ("xlsx", "csv"):
                    st.download_button(
                        form,
                        partial(templates.template, kind, form),
                        f"{kind}-template.{form}",
                        key=f"{kind} {form}",
                        on_click="ignore",
                        icon=":material/download:",
                        size="small",
                    )
    with left, shell.reporting():
        if upload := st.file_uploader("Your pack", [suffix[1:] for suffix in files.SUFFIXES]):
            kept = st.session_state.get("upload")
            if not kept or kept[0] != upload.file_id:
                kept = st.session_state["upload"] = (upload.file_id, files.sheet(upload.name, upload.getvalue()))
            items = _mended(upload.name, _mapped(kept[1])) if kept[1] else files.parse(upload.name, upload.getvalue())
            if items:
                _save(PurePath(upload.name).stem, items)


def _mapped(table: Table) -> Table:
    """The table under the names that the user gives to the columns which eqdash does not know."""
    mapped, keys = Table(list(table.header), table.rows), list(map(columns.key, table.header))
    if unread := columns.unread(table):
        text.notice("eqdash does not know these columns. Say what each holds, or it is left out.", "warning")
    slips = {place: columns.meant(name, table) for place, name in unread.items()}
    free = [name for name in columns.SCENE if name not in keys] if columns.kind(keys) == "choice" else []
    # Slips come first, as mending "emotoin 3" gives "rating 3" a use too.
    for place in sorted(unread, key=lambda place: not slips[place]):
        if place not in columns.unread(mapped):
            continue
        uses = [
            slips[place],
            _LEAVE,
            _SHOW if free else "",
            *(each for each in ("id", "dimension") if each not in keys),
        ]
        example = tables.padded(table, next(iter(table.rows)))[place]
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.note(f"{unread[place]}: {words.clipped(example, 60)}")
            use = st.selectbox(f"Column {place + 1}", list(filter(None, uses)), label_visibility="collapsed", width=220)
        mapped.header[place] = "" if use == _LEAVE else free.pop(0) if use == _SHOW else use
    return mapped


def _mended(file: str, table: Table) -> list[Item]:
    """The table's items, or none while it has a mistake. Until then, each wrong cell is offered for typing over."""
    try:
        return sheets.items_of(file, table)
    except PackError as error:
        text.notice(f"Nothing is stored yet.\n{error}", "bad")
        cells = list(
            dict.fromkeys((m.row, m.column) for m in error.mistakes if m.row in table.rows and m.column in table.header)
        )
    if not cells:
        text.note("Mend the file, and upload it again.")
        return []
    with st.form("mend"):
        typed = {}
        for row, column in cells[:MENDED_AT_ONCE]:
            cell = tables.padded(table, row)
            text.note(f"Row {row}, column {column}. The row reads: {words.clipped(' | '.join(cell), 260)}")
            place = table.header.index(column)
            typed[row, place] = st.text_input(f"Row {row}, cell {place + 1}", cell[place], label_visibility="collapsed")
        if st.form_submit_button("Check again", type="primary"):
            for (row, place), mended in typed.items():
                tables.padded(table, row)[place] = mended
            st.rerun()
    return []


def _save(stem: str, items: list[Item]) -> None:
    text.notice(f"{words.count(len(items), f'{items[0].kind} item')} and no mistakes.", "good")
    pack = benchmarks.of_pack(stem, items)
    text.notice(baselines.giveaway(pack), "warning")
    text.notice(pack.repeats(), "warning")
    with show.toolbar():
        name = st.text_input("Name of the pack", stem).strip()
        save = st.button("Replace the pack" if name in library.own() else "Save the pack", type="primary")
    text.note("A pack has this name. Its runs stay readable if you replace it." if name in library.own() else "")
    if save:
        benchmarks.check_pack_name(name)
        library.save(name, items)
        text.later(f"Saved {name}. Run a few models on it, and then compare them.")
        url.go("scenarios", benchmark=name)
    text.heading("Its first item")
    draw.scenario(items[0])
