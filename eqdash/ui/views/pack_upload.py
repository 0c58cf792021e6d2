"""Uploading a pack: saying what its columns hold, mending its mistakes, and seeing what the model will be shown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.uploaded_file_manager import UploadedFile

from eqdash import benchmarks, tasks
from eqdash.analysis import words
from eqdash.core.errors import UserError
from eqdash.core.records import Item
from eqdash.core.run_settings import Settings
from eqdash.core.tables import Grid
from eqdash.packs import check, columns, files, library, merging, shared_rubric, sheets, sources
from eqdash.packs.check import Checked, PackError
from eqdash.packs.columns import Roles
from eqdash.packs.sources import Sheet
from eqdash.scoring import baselines
from eqdash.tasks.layout import Column
from eqdash.ui import item as draw
from eqdash.ui import kinds, shell, show, text, url
from eqdash.workflows import managing

MENDED_AT_ONCE = 12
_LEAVE = "Leave it out"


@dataclass
class Upload:
    """A file as it was read, and the cells that have been typed over since."""

    id: str
    name: str
    # A JSON file is one sheet as it stands. A spreadsheet's need their header found first.
    json_sheet: Sheet | None
    grids: list[Grid]
    # By the sheet's name, the row and the column's place.
    mended: dict[tuple[str, int, int], str] = field(default_factory=dict)


def view(toolbar: DeltaGenerator) -> None:
    text.headline(
        "Decide on your own cases: upload them as a spreadsheet.",
        "CSV, tab-separated text, xlsx, JSON Lines or a JSON list. The file stays on this machine.",
    )
    file = st.file_uploader("Your pack", [suffix[1:] for suffix in files.SUFFIXES], on_change=_forget)
    # Streamlit forgets a file when the visitor looks at another page, and eqdash does not.
    upload = _read(file) if file else st.session_state.get("upload")
    if upload is None:
        _templates()
        return
    if not file:
        show.earlier_upload(upload.name, "saved", _forget)
    left, right = st.columns(2, gap="medium")
    with left, shell.reporting():
        sheet, sheet_name = _sheet(upload)
        key = f"{upload.id} {sheet_name} {sheet.header_row}"
        roles = _roles(sheet, key)
        with right, shell.reporting():
            leaving = f"left out {key}"
            entered = st.text_input(
                f"{sheet.unit.capitalize()}s to leave out", key=leaving, persist_state="session", placeholder="5, 9-12"
            )
            sheet = _as_mended(upload, sheet_name, sheet, entered)
            stray = sheet.is_spreadsheet and sheet.broken
            if stray and st.toggle("Leave out the cells beyond the header", key=f"trim {key}", persist_state="session"):
                sheet = replace(sheet, broken={})
            try:
                checked = check.checked(upload.name, *_with_one_rubric(sheet, roles, key))
            except PackError as error:
                lacking = [columns.roles_of(roles.kind)[role].title.lower() for role in roles.lacking()]
                if lacking:
                    can_type = roles.kind == shared_rubric.KIND and "rubric" in roles.lacking()
                    instead = " Or type the criteria for every item above." if can_type else ""
                    text.notice(f"Say which column holds {words.listing(lacking)}.{instead}", "warning")
                else:
                    _mend(upload, sheet_name, sheet, error, leaving)
            else:
                _save(PurePath(upload.name).stem, checked)
                _preview(checked, sheet.unit)


def _with_one_rubric(sheet: Sheet, roles: Roles, key: str) -> tuple[Sheet, Roles]:
    if roles.kind != shared_rubric.KIND:
        return sheet, roles
    label = "Criteria for every item"
    hint = "One on each line. Start a line with “must:” if it must pass."
    criteria_text = st.text_area(label, key=f"rubric {key}", placeholder=hint, height=68, persist_state="session")
    if criteria_text.strip():
        return shared_rubric.added(sheet, roles, shared_rubric.criteria_in(label, criteria_text))
    return (sheet, roles)


def _forget() -> None:
    st.session_state.pop("upload", None)


def _templates() -> None:
    text.heading("Or start from a template")
    for (kind, layout), place in zip(columns.LAYOUTS.items(), st.columns(len(columns.LAYOUTS)), strict=True):
        with place, st.container(border=True):
            text.note(layout.about)
            with st.container(horizontal=True):
                for form in ("xlsx", "csv"):
                    st.download_button(
                        form,
                        partial(sheets.template, kind, form),
                        f"{kind}-template.{form}",
                        key=f"{kind} {form}",
                        on_click="ignore",
                        icon=":material/download:",
                        size="small",
                    )


def _read(file: UploadedFile) -> Upload:
    kept: Upload | None = st.session_state.get("upload")
    if kept is None or kept.id != file.file_id:
        data = file.getvalue()
        if files.is_json(file.name, data):
            kept = Upload(file.file_id, file.name, files.json_sheet(file.name, data), [])
        elif grids := [grid for grid in files.grids(file.name, data) if grid.rows]:
            kept = Upload(file.file_id, file.name, None, grids)
        else:
            raise UserError(f"{file.name} holds no items.")
        st.session_state["upload"] = kept
    return kept


def _sheet(upload: Upload) -> tuple[Sheet, str]:
    """The sheet that the visitor has chosen, under the header that they have, and its name."""
    if upload.json_sheet:
        return upload.json_sheet, ""
    by_name = {grid.name: grid for grid in upload.grids}
    grid = next((grid for grid in upload.grids if files.header_row(grid)), upload.grids[0])
    with show.toolbar():
        if len(by_name) > 1:
            grid = by_name[
                st.selectbox(
                    "Sheet", by_name, upload.grids.index(grid), key=f"sheet {upload.id}", persist_state="session"
                )
            ]
        located = files.find(upload.name, [grid])
        likely = located.sheet.header_row if located else sources.first_full_row(grid)
        about = "The row that names the columns, or 0 if there is none."
        row = st.number_input(
            "Header row",
            0,
            max(grid.rows),
            likely,
            key=f"top {upload.id} {grid.name}",
            persist_state="session",
            help=about,
        )
    if len(by_name) > 1:
        text.note(f"This workbook has {len(by_name)} sheets, and only the one chosen is read.")
    return located.sheet if located and row == likely else sources.of_grid(upload.name, grid, row), grid.name


def _roles(sheet: Sheet, key: str) -> Roles:
    """A menu for the kind of pack and one for each column, which start from what the header says."""
    abouts = {kind: layout.about for kind, layout in columns.LAYOUTS.items()}
    likely = list(abouts).index(columns.guessed(sheet).kind)
    kind = st.selectbox(
        "Kind of pack", abouts, likely, format_func=abouts.__getitem__, key=f"kind {key}", persist_state="session"
    )
    roles = columns.guessed(sheet, kind)
    # A slip in a name is offered as what it seems to mean.
    slips = {column.place: columns.meant(column, roles) for column in columns.unread(sheet, roles)}
    roles = columns.guessed(replace(sheet, header=[slips.get(n) or name for n, name in enumerate(sheet.header)]), kind)
    roles = Roles(kind, [column._replace(name=name) for column, name in zip(roles.columns, sheet.header, strict=True)])
    unknown = [
        column
        for column in columns.unread(sheet, roles)
        if not st.session_state.get(f"role {key} {kind} {column.place}")
    ]
    if unknown:
        text.notice("eqdash does not know these columns. Say what each holds, or it is left out.", "warning")
    titles = {"": _LEAVE} | {role: about.title for role, about in columns.roles_of(kind).items()}
    choices = {}
    for column in roles.columns:
        example = next((row[column.place] for row in sheet.rows.values() if column.place in row), None)
        if example is not None:
            choices[column.place] = _role(column, example, column in unknown, titles, f"role {key} {kind}")
    return columns.chosen(roles, choices)


def _role(column: Column, example: object, is_unknown: bool, titles: dict[str, str], key: str) -> str:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        name = text.escaped(column.name or f"Column {column.place + 1}")
        flag = text.tag("?", "warning") if is_unknown else ""
        st.html(f'<p class="eq-note">{flag}<b>{name}:</b> {text.escaped(words.clipped(str(example), 60))}</p>')
        return st.selectbox(
            f"Column {column.place + 1}",
            titles,
            list(titles).index(column.role if column.role in titles else ""),
            format_func=titles.__getitem__,
            key=f"{key} {column.place}",
            persist_state="session",
            label_visibility="collapsed",
            width=215,
        )


def _as_mended(upload: Upload, sheet_name: str, sheet: Sheet, left_out: str) -> Sheet:
    parts = [part.strip() for part in re.split("[,;]", left_out) if part.strip()]
    spans = [re.fullmatch(r"(\d{1,7})(?: ?[-–] ?(\d{1,7}))?", part) for part in parts]
    if not all(spans):
        raise UserError(f"Give the {sheet.unit}s to leave out as numbers, such as 5, 9-12.")
    last = max(sheet.rows, default=0)
    ends = [sorted([int(span[1]), int(span[2] or span[1])]) for span in spans if span]
    gone = {row for low, high in ends for row in range(low, min(high, last) + 1)}
    rows = {number: row for number, row in sheet.rows.items() if number not in gone}
    for (name, number, place), entered in upload.mended.items():
        if name == sheet_name and number in rows:
            cells = rows[number] | {place: entered.strip()}
            rows[number] = {column: value for column, value in cells.items() if value != ""}
    return replace(sheet, rows=rows)


def _mend(upload: Upload, sheet_name: str, sheet: Sheet, error: PackError, leaving: str) -> None:
    """Offer each wrong cell for typing over, and the wrong rows for leaving out."""
    rows = sorted({mistake.row for mistake in error.mistakes if mistake.row in sheet.rows})
    text.notice(f"Nothing is stored yet.\n{error}", "bad")
    if 0 < len(rows) < len(sheet.rows):
        listed = ", ".join(filter(None, [st.session_state[leaving].strip(" ,;"), *map(str, rows)]))
        if len(rows) == 1:
            label = f"Leave out this {sheet.unit}"
        else:
            label = f"Leave out these {len(rows):,} {sheet.unit}s"
        st.button(label, on_click=st.session_state.update, args=({leaving: listed},))
    cells = [(mistake.row, mistake.place) for mistake in error.mistakes if mistake.place is not None]
    cells = [(row, place) for row, place in dict.fromkeys(cells) if isinstance(sheet.rows[row].get(place, ""), str)]
    if not cells:
        return
    with st.form("mend"):
        corrections = {}
        for row, place in cells[:MENDED_AT_ONCE]:
            where = f"{sheet.unit.capitalize()} {row}"
            reads = " | ".join(map(str, sheet.rows[row].values()))
            text.note(f"{where}, column {sheet.header[place] or place + 1}. It reads: {words.clipped(reads, 260)}")
            was = str(sheet.rows[row].get(place, ""))
            # A field of one line would drop a cell's line breaks.
            box = st.text_area if "\n" in was else st.text_input
            corrections[sheet_name, row, place] = box(f"{where}, cell {place + 1}", was, label_visibility="collapsed")
        if st.form_submit_button("Check again", type="primary"):
            upload.mended |= corrections
            st.rerun()


def _save(stem: str, checked: Checked) -> None:
    items = checked.items
    text.notice(f"{words.count(len(items), f'{items[0].kind} item')} and no mistakes.", "good")
    pack = benchmarks.of_pack(stem, items)
    for caution in (*checked.cautions, baselines.giveaway(pack), pack.repeats()):
        text.notice(caution, "warning")
    with show.toolbar():
        name = st.text_input("Name of the pack", stem).strip()
        save = st.button("Replace the pack" if name in library.own() else "Save the pack", type="primary")
    if name in library.own():
        text.note("A pack has this name. Its runs stay readable if you replace it.")
        text.notice(_what_would_go(library.items_of(name), items), "warning")
    if save:
        benchmarks.replace_pack(name, items)
        managing.follow_edited_openings(name)
        _forget()
        text.later(f"Saved {name}. Run a few models on it, and then compare them.")
        url.go("scenarios", benchmark=name)


def _what_would_go(kept: Sequence[Item], items: Sequence[Item]) -> str:
    """Names what replacing a pack would take away, so that nothing goes but on purpose."""
    staying = merging.counterparts(items, kept).values()
    in_the_file = shared_rubric.criteria_of(items)
    criteria = [
        f"“{words.clipped(criterion, 60)}”"
        for criterion in shared_rubric.criteria_of(kept)
        if criterion not in in_the_file
    ]
    losses = [words.count(len(kept) - len(staying), "item")] if len(staying) < len(kept) else []
    if criteria:
        losses.append(f"the criteria {words.listing(criteria, 3)}")
    if not losses:
        return ""
    return f"Replacing it takes away what this file lacks: {', and '.join(losses)}."


def _preview(checked: Checked, unit: str) -> None:
    rows = list(checked.by_row)
    with show.toolbar():
        text.heading("What the model will be shown")
        place = st.number_input(f"Item, of {len(rows):,}", 1, len(rows), width=140)
    item = checked.by_row[rows[place - 1]]
    text.note(f"From {unit} {rows[place - 1]}:")
    draw.scenario(item)
    kinds.of(item).reference(item)
    draw.prompt(tasks.task_for(item).messages(item, Settings()))
